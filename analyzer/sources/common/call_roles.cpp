#include "analyzer/sources/common/call_roles.h"

#include <cctype>

#include "analyzer/base/text.h"
#include "schemas/cuda_calls.h"

namespace ridgeline {
namespace {

bool names_a_launch(std::string_view name) { return holds(name, "Launch") && holds(name, "Kernel"); }

// Of the Unified Runtime and Level Zero, under PyTorch on Intel's GPUs.
CallRole role_of_intel_call(std::string_view name) {
  if (names_a_launch(name)) return CallRole::launch;
  if (name.starts_with("urEnqueueUSMMemcpy") || name.starts_with("urEnqueueUSMFill") ||
      name.starts_with("zeCommandListAppendMemory"))
    return CallRole::copy;
  if (name == "urEventWait" || name == "urQueueFinish" || name.ends_with("Synchronize")) return CallRole::wait;
  const bool is_of_memory = name.starts_with("urUSM") || name.starts_with("zeMem");
  return is_of_memory && (holds(name, "Free") || (holds(name, "Alloc") && !holds(name, "Get"))) ? CallRole::allocation
                                                                                                : CallRole::other;
}

}  // namespace

// ROCm's calls mirror CUDA's, and OpenCL's come from Ridgeline's own export.
CallRole role_of_call(std::string_view name) {
  if (name.starts_with("hip")) {
    if (holds(name, "Launch") && name.ends_with("Kernel")) return CallRole::launch;
    return role_of_cuda_call("cuda" + std::string(name.substr(3))).value_or(CallRole::other);
  }
  if (name.starts_with("clEnqueue"))
    return name.ends_with("Kernel") || name.ends_with("Task") ? CallRole::launch : CallRole::copy;
  if (name.starts_with("ur") || name.starts_with("ze")) return role_of_intel_call(name);
  return role_of_cuda_call(without_version_suffixes(name))
      .value_or(names_a_launch(name) ? CallRole::launch : CallRole::other);
}

void describe_copy(std::string_view name, Config& config) {
  std::string letters;
  for (const unsigned char c : name) {
    if (c != '_') letters += static_cast<char>(std::tolower(c));
  }
  using enum Direction;
  // An A is an array on the device, and Intel's M is the host's own memory.
  static const std::vector<std::pair<Direction, std::vector<std::string_view>>> kSpellings{
      {htod, {"htod", "htoa", "h2d", "m2d", "hosttodevice"}},
      {dtoh, {"dtoh", "atoh", "d2h", "d2m", "devicetohost"}},
      {dtod, {"dtod", "atoa", "atod", "dtoa", "d2d", "devicetodevice"}},
      {htoh, {"htoh", "h2h", "m2m", "hosttohost"}},
      {ptop, {"ptop", "p2p"}},
  };
  for (const auto& [direction, words] : kSpellings) {
    if (std::ranges::any_of(words, [&](std::string_view word) { return holds(letters, word); }))
      config.direction = direction;
  }
  if (config.direction == dtod || config.direction == ptop) config.memory = MemoryKind::device;
  if (holds(letters, "pinned")) config.memory = MemoryKind::pinned;
  if (holds(letters, "managed")) config.memory = MemoryKind::managed;
  if (holds(letters, "pageable")) config.memory = MemoryKind::pageable;
}

LaunchShape with_grid_in_blocks(LaunchShape shape) {
  shape.global = shape.grid;
  for (size_t axis = 0; axis < shape.grid.size(); ++axis) {
    if (shape.global.at(axis) <= 0 || shape.block.at(axis) <= 0) return {};
    shape.grid.at(axis) = (shape.global.at(axis) - 1) / shape.block.at(axis) + 1;
  }
  return shape;
}

}  // namespace ridgeline
