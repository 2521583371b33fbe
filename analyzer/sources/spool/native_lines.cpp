#include "analyzer/sources/spool/native_lines.h"

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "analyzer/base/files.h"
#include "analyzer/base/text.h"

namespace ridgeline {

namespace {

using Scopes = std::unique_ptr<Dwarf_Die, decltype(&std::free)>;

std::string text_or_empty(const char* text) { return text != nullptr ? text : ""; }

std::string path_in_unit(Dwarf_Die& unit, const char* file) {
  Dwarf_Attribute folder{};
  return file == nullptr
             ? ""
             : (fs::path(text_or_empty(dwarf_formstring(dwarf_attr(&unit, DW_AT_comp_dir, &folder)))) / file)
                   .lexically_normal()
                   .string();
}

SourceLine caller_of_inlined(Dwarf_Die& unit, Dwarf_Die& inlined) {
  Dwarf_Attribute attribute{};
  Dwarf_Word file = 0;
  Dwarf_Word line = 0;
  Dwarf_Files* files = nullptr;
  if (dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_file, &attribute), &file) != 0 ||
      dwarf_formudata(dwarf_attr(&inlined, DW_AT_call_line, &attribute), &line) != 0 ||
      dwarf_getsrcfiles(&unit, &files, nullptr) != 0)
    return {};
  return {path_in_unit(unit, dwarf_filesrc(files, file, nullptr, nullptr)), static_cast<int64_t>(line)};
}

// One for each function that is inlined there, from the innermost.
std::vector<SourceLine> lines_in_unit(Dwarf_Die& unit, Dwarf_Addr address) {
  Dwarf_Line* row = dwarf_getsrc_die(&unit, address);
  int number = 0;
  if (row == nullptr || dwarf_lineno(row, &number) != 0) return {};
  std::vector<SourceLine> lines{{path_in_unit(unit, dwarf_linesrc(row, nullptr, nullptr)), number}};
  Dwarf_Die* found = nullptr;
  if (dwarf_getscopes(&unit, address, &found) <= 0) return lines;
  const Scopes innermost(found, std::free);
  // The first call goes on to where an inlined function was defined. This one gives where it was called.
  const int count = dwarf_getscopes_die(innermost.get(), &found);
  const Scopes scopes(count > 0 ? found : nullptr, std::free);
  for (Dwarf_Die& scope : std::span(scopes.get(), std::max(count, 0))) {
    const int tag = dwarf_tag(&scope);
    if (tag != DW_TAG_subprogram && tag != DW_TAG_inlined_subroutine) continue;
    lines.back().function = text_or_empty(dwarf_diename(&scope));
    if (tag == DW_TAG_subprogram) break;
    lines.push_back(caller_of_inlined(unit, scope));
  }
  return lines;
}

bool is_users_line(const SourceLine& line) {
  const auto starts = [&](const char* start) { return line.file.starts_with(start); };
  const auto has = [&](const char* part) { return holds(line.file, part); };
  return !line.file.empty() && line.line > 0 &&
         std::ranges::none_of(std::array{"/usr/include/", "/usr/lib/", "/usr/local/include/", "/usr/local/cuda"},
                              starts) &&
         std::ranges::none_of(
             std::array{"/include/c++/", "/include/crt/", "/include/cuda", "/include/CL/", "/thrust/", "/cub/",
                        "/cccl/", "-linux/include/", "/site-packages/", "/sysdeps/", "/nptl/", "/csu/", ".stub.c"},
             has);
}

// NCCL and some Python packages come with lines of their own.
bool is_vendors_library(const fs::path& path) {
  const std::string name = path.filename();
  return holds(path.native(), "-packages/") || holds(path.native(), "/lib-dynload/") ||
         std::ranges::any_of(
             std::array{"libnccl", "libcublas", "libcudnn", "libcufft", "libcusparse", "libcusolver", "libcuda",
                        "libnvshmem", "libtorch", "libc10", "libOpenCL", "libpocl", "libridgeline"},
             [&](const char* start) { return name.starts_with(start); });
}

}  // namespace

struct NativeLines::File {
  explicit File(const std::string& path) : descriptor(open_file(path, O_RDONLY | O_NONBLOCK)) {
    // Read rather than mapped, since the program may be rebuilt while it runs.
    std::error_code ignored;
    if (descriptor && fs::is_regular_file(path, ignored))
      elf.reset(elf_begin(descriptor.number(), ELF_C_READ, nullptr));
    if (elf != nullptr) dwarf.reset(dwarf_begin_elf(elf.get(), DWARF_C_READ, nullptr));
    if (dwarf != nullptr) return;
    elf.reset();
    descriptor = Descriptor();
  }

  // Not every compiler writes the table of units by address, so each unit is asked.
  const std::vector<SourceLine>& lines_at(uint64_t address) {
    const auto [entry, is_new] = lines.try_emplace(address);
    Dwarf_CU* next = nullptr;
    for (Dwarf_Die unit{}; is_new && dwarf != nullptr && entry->second.empty() &&
                           dwarf_get_units(dwarf.get(), next, &next, nullptr, nullptr, &unit, nullptr) == 0;) {
      if (dwarf_haspc(&unit, address) == 1) entry->second = lines_in_unit(unit, address);
    }
    return entry->second;
  }

  Descriptor descriptor;
  std::unique_ptr<Elf, decltype(&elf_end)> elf{nullptr, elf_end};
  std::unique_ptr<Dwarf, decltype(&dwarf_end)> dwarf{nullptr, dwarf_end};
  std::map<uint64_t, std::vector<SourceLine>> lines;
};

NativeLines::NativeLines() { elf_version(EV_CURRENT); }
NativeLines::~NativeLines() = default;

const std::vector<SourceLine>& NativeLines::lines_at(const StackFrame& frame) {
  static const std::vector<SourceLine> kNone;
  if (is_vendors_library(frame.path)) return kNone;
  std::unique_ptr<File>& file = files_[frame.path];
  if (file == nullptr) file = std::make_unique<File>(frame.path);
  // The call is the instruction before the one that it returns to.
  return file->lines_at(frame.return_address - 1);
}

std::vector<SourceLine> NativeLines::users_lines_at(const StackFrame& frame) {
  std::vector<SourceLine> lines;
  std::ranges::copy_if(lines_at(frame), std::back_inserter(lines), is_users_line);
  return lines;
}

bool NativeLines::has_lines(const std::string& path) const {
  const auto found = files_.find(path);
  return found != files_.end() && found->second->dwarf != nullptr;
}

Site NativeLines::site_of(std::span<const StackFrame> frames) {
  std::string stub;  // the last that was passed; its name holds its kernel's
  for (const StackFrame& frame : frames) {
    for (const SourceLine& line : lines_at(frame)) {
      const std::string name = line.function.substr(0, line.function.find('<'));
      if (name.find("__device_stub_") != std::string::npos) {
        stub += name;
        continue;
      }
      if (!is_users_line(line)) continue;
      // nvcc makes a host function of the kernel's name and line, which only calls the stub.
      if (std::exchange(stub, "").find(fmt::format("{}{}", name.size(), name)) == std::string::npos || name.empty())
        return {line.file, line.line};
    }
  }
  return {};
}

}  // namespace ridgeline
