#include "analyzer/sources/other_formats.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/common/input_file.h"
#include "analyzer/sources/xprof/xplane_source.h"
#include "analyzer/store/sqlite.h"

namespace ridgeline {
namespace {

using namespace std::string_view_literals;

constexpr size_t kTarMagicOffset = 257;
constexpr size_t kLongestPointer = 1024;

struct Packing {
  std::string_view magic;
  const char* what;
  const char* command;
};
constexpr auto kPackings = std::to_array<Packing>({{"PK\3\4", "a zip archive", "unzip"},
                                                   {"PK\5\6", "a zip archive", "unzip"},
                                                   {"7z\xbc\xaf\x27\x1c", "a 7z archive", "7z x"},
                                                   {"Rar!\x1a\x07", "a RAR archive", "unrar x"},
                                                   {"\xfd\x37zXZ", "compressed with xz", "xz -dk"},
                                                   {"BZh", "compressed with bzip2", "bzip2 -dk"},
                                                   {"\x04\x22\x4d\x18", "compressed with LZ4", "lz4 -d"},
                                                   {"\x1f\x8b", "compressed twice", "gzip -d"}});

bool is_html(std::string_view start) {
  std::string head(start.substr(0, kLongestPointer));
  for (char& c : head) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const size_t first = head.find_first_not_of(" \t\r\n\xef\xbb\xbf");
  return first != std::string::npos && head[first] == '<' && (holds(head, "<!doctype html") || holds(head, "<html"));
}

// Nothing but field 1, again and again, each time with its length. That field's tag is also a line break.
bool is_list_of_packets(std::string_view start) {
  const auto is_binary = [](unsigned char c) { return c < ' ' && std::isspace(c) == 0; };
  if (!start.starts_with('\n') || std::ranges::none_of(start.substr(0, kLongestPointer), is_binary)) return false;
  constexpr int kPacketsThatTell = 4;
  size_t at = 0;
  int packets = 0;
  for (; packets < kPacketsThatTell && at < start.size(); ++packets) {
    if (start[at++] != '\n') return false;
    size_t length = 0;
    for (int shift = 0; at < start.size() && shift <= 28; shift += 7) {
      length |= static_cast<size_t>(start[at] & 0x7f) << shift;
      if ((start[at++] & 0x80) == 0) break;
    }
    at += length;
  }
  return packets > 1 || at == start.size();
}

std::optional<OtherFormat> placeholder_of(const fs::path& path, std::string_view start) {
  std::error_code no_link;
  const std::string target = fs::exists(path, no_link) ? "" : fs::read_symlink(path, no_link).string();
  const bool is_short = start.size() < kLongestPointer;
  if (holds(target, "annex/objects/") || start.starts_with("/annex/objects/") ||
      (is_short && start.starts_with('.') && holds(start, ".git/annex/objects/")))
    return {
        {"a git-annex pointer, not the file itself", "Fetch that with: git annex get " + shell_quoted(path.string())}};
  if (!target.empty()) return {{"a link to " + target + ", which is missing", "Copy the file that it points to."}};
  if (is_short && start.starts_with("version https://") && holds(start, "\noid sha256:"))
    return {{"a Git LFS pointer, not the file itself", "Fetch that, in its repository, with: git lfs pull"}};
  if (is_html(start))
    return {
        {"an HTML page", "If it was downloaded, the link led to a page or a login. Download the raw file instead."}};
  return std::nullopt;
}

std::optional<OtherFormat> archive_of(const fs::path& path, std::string_view start) {
  const auto unpacked_by = [&](const char* what, const char* command) {
    return OtherFormat{what, fmt::format("Unpack it, and give the trace or the folder in it: {} {}", command,
                                         shell_quoted(path.string()))};
  };
  const std::string_view tar_magic = start.substr(std::min(kTarMagicOffset, start.size()));
  if (tar_magic.starts_with("ustar\0"sv) || tar_magic.starts_with("ustar  \0"sv))
    return unpacked_by("a tar archive", "tar -xf");
  if (start.starts_with("PK\3\4") && holds(start.substr(0, kLongestPointer), "/data.pkl"))
    return {{"a checkpoint from torch.save", "Record the program that uses it: prof-run -- python PROGRAM"}};
  const auto packing =
      std::ranges::find_if(kPackings, [&](const Packing& each) { return start.starts_with(each.magic); });
  if (packing == kPackings.end()) return std::nullopt;
  const std::string ending = path.extension();
  if (path.stem().extension() == ".tar" || ending == ".txz" || ending == ".tbz" || ending == ".tbz2")
    return OtherFormat{fmt::format("a tar archive, {}", packing->what), unpacked_by("", "tar -xf").remedy};
  return unpacked_by(packing->what, packing->command);
}

std::optional<OtherFormat> profile_of(const fs::path& path, std::string_view start) {
  const std::string name = shell_quoted(path.string());
  const std::string ending = path.extension();
  // An export may have been given its report's name.
  if (is_sqlite(start) || looks_like_xplane(start) || (looks_like_json(start) && !is_list_of_packets(start)))
    return std::nullopt;
  if (start.starts_with("NVIDIA Tegra Profiler Report") || ending == ".nsys-rep" || ending == ".qdrep") {
    return {
        {"a report in a format that only Nsight Systems reads", "Convert it with: nsys export --type sqlite " + name}};
  }
  if (start.starts_with("NVR\0"sv) || ending == ".ncu-rep") {
    return {{"a report of Nsight Compute, which has counters of single kernels and no timeline",
             "Open it with ncu-ui, or record the program with: prof-run --counters -- PROGRAM"}};
  }
  if (holds(path.filename().string(), ".xplane.pb")) {
    return {{"named like a profile of JAX or TensorFlow, but has no events or is damaged",
             "Copy it again, or record the program with: prof-run -- PROGRAM"}};
  }
  if (is_list_of_packets(start)) {
    return {
        {"a Perfetto trace in protobuf", "Convert it with Perfetto's tool: traceconv json " + name + " trace.json"}};
  }
  // A pickle starts with its protocol's number.
  if (start.size() > 2 && start[0] == '\x80' && start[1] >= 2 && start[1] <= 5) {
    if (!holds(start, "segments") && !holds(start, "device_traces"))
      return {
          {"a Python pickle", "Save a trace with torch.profiler's export_chrome_trace, or record one with prof-run."}};
    return {{"a pickle of PyTorch's memory snapshot",
             "Open it at https://pytorch.org/memory_viz, or record the program with: prof-run --memory -- PROGRAM"}};
  }
  return std::nullopt;
}

}  // namespace

std::optional<OtherFormat> other_format_of(const fs::path& path) {
  std::string start;
  try {
    start = InputFile(path).read();
  } catch (const Error&) {
    return placeholder_of(path, {});
  }
  // Placeholders first, since they have the names of what they stand for.
  for (const auto recognise : {placeholder_of, archive_of, profile_of}) {
    if (std::optional<OtherFormat> format = recognise(path, start)) return format;
  }
  return std::nullopt;
}

void refuse_other_format(const fs::path& path) {
  if (const std::optional<OtherFormat> format = other_format_of(path))
    throw Error("{} is {}. {}", path.string(), format->what, format->remedy);
}

std::string name_and_format_of(const fs::path& path) {
  const std::optional<OtherFormat> format = other_format_of(path);
  return path.filename().string() + (format ? " (" + format->what + ")" : "");
}

}  // namespace ridgeline
