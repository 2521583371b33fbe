#include "collector/cuda/libraries/rebinding.h"

#include <dlfcn.h>
#include <link.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <span>

namespace ridgeline::cuda {
namespace {

// Nothing is unloaded meanwhile. `visit` returns whether it has seen enough.
template <class Visit>
void for_each_object(Visit visit) {
  dl_iterate_phdr(
      [](dl_phdr_info* object, size_t /*size*/, void* data) { return (*static_cast<Visit*>(data))(*object) ? 1 : 0; },
      &visit);
}

std::span<const ElfW(Phdr)> parts_of(const dl_phdr_info& object) { return {object.dlpi_phdr, object.dlpi_phnum}; }

// False if the word is not the object's, or its page cannot be made writable.
bool overwrite(const dl_phdr_info& object, uintptr_t& word, uintptr_t value) {
  const auto page_bytes = static_cast<uintptr_t>(sysconf(_SC_PAGESIZE));
  const auto address = reinterpret_cast<uintptr_t>(&word);
  const uintptr_t page = address / page_bytes * page_bytes;
  int protection = PROT_NONE;
  bool is_sealed = false;  // by the loader, once it has linked the object
  for (const ElfW(Phdr) & part : parts_of(object)) {
    const uintptr_t start = object.dlpi_addr + part.p_vaddr;
    if (part.p_type == PT_LOAD && address - start < part.p_memsz)
      protection =
          PROT_READ | ((part.p_flags & PF_W) != 0 ? PROT_WRITE : 0) | ((part.p_flags & PF_X) != 0 ? PROT_EXEC : 0);
    if (part.p_type == PT_GNU_RELRO) is_sealed = page + page_bytes > start && page + page_bytes <= start + part.p_memsz;
  }
  if (is_sealed) protection &= ~PROT_WRITE;
  if (protection == PROT_NONE || mprotect(std::bit_cast<void*>(page), page_bytes, protection | PROT_WRITE) != 0)
    return false;
  std::atomic_ref(word).store(value);
  mprotect(std::bit_cast<void*>(page), page_bytes, protection);
  return true;
}

// Those that name a symbol, of which there are far fewer.
std::array<std::span<const ElfW(Rela)>, 2> relocations_of(const dl_phdr_info& object) {
  std::map<ElfW(Sxword), uintptr_t> entries;
  for (const ElfW(Phdr) & part : parts_of(object)) {
    if (part.p_type != PT_DYNAMIC) continue;
    for (const auto* entry = std::bit_cast<const ElfW(Dyn)*>(object.dlpi_addr + part.p_vaddr); entry->d_tag != DT_NULL;
         ++entry)
      entries[entry->d_tag] = entry->d_un.d_val;
  }
  const auto table = [&](ElfW(Sxword) start, ElfW(Sxword) bytes) {
    // The loader adds the object's address, unless these entries are read-only.
    const uintptr_t address = entries[start] + (entries[start] < object.dlpi_addr ? object.dlpi_addr : 0);
    return std::span(std::bit_cast<const ElfW(Rela)*>(address), entries[bytes] / sizeof(ElfW(Rela)));
  };
  const std::span<const ElfW(Rela)> data = table(DT_RELA, DT_RELASZ);
  return {table(DT_JMPREL, DT_PLTRELSZ), data.subspan(std::min(data.size(), entries[DT_RELACOUNT]))};
}

bool holds_an_address(const ElfW(Rela) & relocation) {
  const auto type = ELF64_R_TYPE(relocation.r_info);
  constexpr std::array<uint32_t, 6> kTypes{R_X86_64_JUMP_SLOT,  R_X86_64_GLOB_DAT,  R_X86_64_64,
                                           R_AARCH64_JUMP_SLOT, R_AARCH64_GLOB_DAT, R_AARCH64_ABS64};
  return std::ranges::count(kTypes, type) > 0 && relocation.r_offset % sizeof(uintptr_t) == 0;
}

}  // namespace

uint64_t objects_ever_loaded() {
  uint64_t count = 0;
  for_each_object([&](const dl_phdr_info& object) {
    count = object.dlpi_adds;
    return true;
  });
  return count;
}

std::vector<std::string> loaded_objects() {
  std::vector<std::string> paths;
  for_each_object([&](const dl_phdr_info& object) {
    paths.emplace_back(object.dlpi_name);
    return false;
  });
  return paths;
}

bool redefine(void* function, const std::string& name, void* replacement) {
  Dl_info place{};
  void* entry = nullptr;
  // Two names may share their code, and then only one is found.
  if (dladdr1(function, &place, &entry, RTLD_DL_SYMENT) == 0 || entry == nullptr || place.dli_sname != name)
    return false;
  bool is_done = false;
  for_each_object([&](const dl_phdr_info& object) {
    return is_done = overwrite(object, static_cast<ElfW(Sym)*>(entry)->st_value,
                               reinterpret_cast<uintptr_t>(replacement) - object.dlpi_addr);
  });
  return is_done;
}

void relink(const std::vector<std::string>& objects, const std::map<void*, void*>& replacements) {
  for_each_object([&](const dl_phdr_info& object) {
    // A newer one may be half linked, on another thread.
    if (std::ranges::count(objects, std::string_view(object.dlpi_name)) == 0) return false;
    for (const std::span<const ElfW(Rela)> relocations : relocations_of(object)) {
      for (const ElfW(Rela) & relocation : relocations) {
        if (!holds_an_address(relocation)) continue;
        uintptr_t& word = *std::bit_cast<uintptr_t*>(object.dlpi_addr + relocation.r_offset);
        if (const auto found = replacements.find(std::bit_cast<void*>(word)); found != replacements.end())
          overwrite(object, word, reinterpret_cast<uintptr_t>(found->second));
      }
    }
    return false;
  });
}

}  // namespace ridgeline::cuda
