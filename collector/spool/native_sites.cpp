#include "collector/spool/native_sites.h"

#include <dlfcn.h>
#include <link.h>
#include <unwind.h>

#include <bit>
#include <filesystem>
#include <span>
#include <utility>

namespace ridgeline::spool {
namespace {

// The program's own line is within this many frames of a launch.
constexpr size_t kMostFrames = 48;
constexpr size_t kMostSites = 4096;
constexpr size_t kMostSitesOfOneDepth = 256;

struct UnwoundFrame {
  uintptr_t return_address;
  const uintptr_t* stack;  // at its call
};

struct LoadedCode {
  uintptr_t address;
  const char* path = nullptr;
  uintptr_t bias = 0;
};

LoadedCode code_at(uintptr_t address) {
  LoadedCode found{address};
  const auto look = [](dl_phdr_info* object, size_t /*size*/, void* data) {
    auto& code = *static_cast<LoadedCode*>(data);
    for (const ElfW(Phdr) & part : std::span(object->dlpi_phdr, object->dlpi_phnum)) {
      if (part.p_type != PT_LOAD || code.address - object->dlpi_addr - part.p_vaddr >= part.p_memsz) continue;
      code = {code.address, object->dlpi_name, object->dlpi_addr};
      return 1;
    }
    return 0;
  };
  dl_iterate_phdr(look, &found);
  return found;
}

std::string description_of(std::span<const UnwoundFrame> frames) {
  const char* collector = code_at(reinterpret_cast<uintptr_t>(description_of)).path;
  std::string description;
  pack(description, SiteDescription{kUnknown});
  for (int text = 0; text < 3; ++text) pack_text(description, "");
  const char* last_path = nullptr;
  for (const UnwoundFrame& frame : frames) {
    const LoadedCode code = code_at(frame.return_address);
    if (code.path == nullptr || code.path == collector) continue;
    pack(description, NativeFrame{frame.return_address - code.bias});
    std::error_code ignored;
    // The program itself has no name among the loaded objects.
    pack_text(description,
              std::exchange(last_path, code.path) == code.path
                  ? ""
                  : std::filesystem::canonical(*code.path != 0 ? code.path : "/proc/self/exe", ignored).string());
  }
  return description;
}

bool is_interpreted() {
  static const bool kIsInterpreted =
      dlsym(RTLD_DEFAULT, "Py_IsInitialized") != nullptr || dlsym(RTLD_DEFAULT, "jl_init") != nullptr;
  return kIsInterpreted;
}

}  // namespace

// From the innermost, so an outer place is read only if the frames that lead to it are there.
[[gnu::no_sanitize_address]] bool NativeSites::Site::is_on_stack() const {
  for (const ReturnAddress& each : returns) {  // NOLINT(readability-use-anyofallof): that would be sanitized
    if (*each.place != each.value) return false;
  }
  return true;
}

[[gnu::no_sanitize_address]] NativeSites::Site NativeSites::unwind(const uintptr_t* stack_top) {
  const int program_errno = errno;
  std::vector<UnwoundFrame> frames;
  frames.reserve(kMostFrames);
  const auto add = [](_Unwind_Context* context, void* data) {
    auto& found = *static_cast<std::vector<UnwoundFrame>*>(data);
    found.push_back({_Unwind_GetIP(context), std::bit_cast<const uintptr_t*>(_Unwind_GetCFA(context))});
    return found.size() < kMostFrames ? _URC_NO_REASON : _URC_END_OF_STACK;
  };
  _Unwind_Backtrace(add, &frames);
  Site site;
  for (size_t i = 1; i < frames.size(); ++i) {
    if (frames[i].stack <= stack_top) continue;
    // It is at the top of the callee's frame on x86, and anywhere in it on Arm.
    const uintptr_t* place = frames[i].stack - 1;
    while (place >= frames[i - 1].stack && *place != frames[i].return_address) --place;
    // What cannot be recognised later must not be told.
    if (place < frames[i - 1].stack) frames.resize(i);
    if (i < frames.size()) site.returns.push_back({place, frames[i].return_address});
  }
  site.description = HashedBytes(description_of(frames));
  errno = program_errno;
  return site;
}

[[gnu::noinline]] NativeSites::Site* NativeSites::find_site() {
  if (is_interpreted()) return nullptr;
  if (count_ >= kMostSites) *this = {};
  const auto* stack_top = static_cast<const uintptr_t*>(__builtin_frame_address(0));
  Depth& depth = by_depth_[stack_top];
  for (size_t tried = 0; tried < depth.sites.size(); ++tried) {
    if (depth.sites[depth.last].is_on_stack()) return &depth.sites[depth.last];
    if (++depth.last == depth.sites.size()) depth.last = 0;
  }
  if (depth.sites.size() >= kMostSitesOfOneDepth) depth.sites.clear();
  ++count_;
  depth.last = depth.sites.size();
  return &depth.sites.emplace_back(unwind(stack_top));
}

const HashedBytes* NativeSites::find() {
  const Site* site = find_site();
  return site != nullptr ? &site->description : nullptr;
}

const HashedBytes& NativeSites::name_with_site(std::string_view name) {
  Site* site = find_site();
  if (site == nullptr) {
    const auto found = plain_names_.find(name.data());
    return found != plain_names_.end() ? found->second : plain_names_[name.data()] = HashedBytes(std::string(name));
  }
  if (std::exchange(site->name, name.data()) != name.data())
    site->named = HashedBytes(std::string(name) + '\0' + site->description.bytes);
  return site->named;
}

const HashedBytes& NativeSites::name_with_site(const HashedBytes& name) {
  return is_interpreted() ? name : name_with_site(name.bytes);
}

}  // namespace ridgeline::spool
