#include "collector/cuda/local_memory.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

// Up to this, CUPTI may report more registers than the driver does.
constexpr int kFewestRegisters = 32;

std::atomic<uintptr_t> unloaded_modules{0};

struct LoadedFunctions {
  std::mutex mutex;
  std::map<std::pair<size_t, int>, int64_t> local_bytes;  // by the symbol's hash and the registers
};

std::pair<size_t, int> key_of(std::string_view symbol, int registers) {
  return {std::hash<std::string_view>{}(symbol), std::max(registers, kFewestRegisters)};
}

int attribute_of(CUfunction function, CUcontext context, CUfunction_attribute which) {
  int value = -1;
  if (cupti().function_attribute(&value, which, function) == CUDA_SUCCESS) return value;
  uint32_t ordinal = 0;
  const bool answered = cupti().device_id(context, &ordinal) == CUPTI_SUCCESS &&
                        cupti().kernel_attribute(&value, which, reinterpret_cast<CUkernel>(function),
                                                 static_cast<CUdevice>(ordinal)) == CUDA_SUCCESS;
  return answered ? value : -1;
}

// Keeps the launch path free of locks. A collision only repeats the question.
bool seen_before(CUfunction function, const char* symbol) {
  thread_local std::array<uintptr_t, 1021> recent{};
  const uintptr_t pair =
      reinterpret_cast<uintptr_t>(function) * 31 + reinterpret_cast<uintptr_t>(symbol) + unloaded_modules;
  return std::exchange(recent[pair % recent.size()], pair) == pair;
}

}  // namespace

void learn_local_memory(CUfunction function, const char* symbol, CUcontext context) {
  if (function == nullptr || symbol == nullptr || seen_before(function, symbol)) return;
  const int bytes = attribute_of(function, context, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES);
  const int registers = attribute_of(function, context, CU_FUNC_ATTRIBUTE_NUM_REGS);
  if (bytes < 0 || registers < 0) return;
  auto& functions = spool::immortal<LoadedFunctions>();
  const std::lock_guard lock(functions.mutex);
  int64_t& stored = functions.local_bytes.try_emplace(key_of(symbol, registers), bytes).first->second;
  if (stored != bytes) stored = kUnknown;
}

void on_module_unloaded() { ++unloaded_modules; }

uintptr_t modules_unloaded() { return unloaded_modules; }

int64_t local_bytes_of(std::string_view symbol, int registers) {
  auto& functions = spool::immortal<LoadedFunctions>();
  const std::lock_guard lock(functions.mutex);
  const auto found = functions.local_bytes.find(key_of(symbol, registers));
  return found != functions.local_bytes.end() ? found->second : kUnknown;
}

}  // namespace ridgeline::cuda
