#include "collector/cuda/kernel_arguments.h"

#include <cstdlib>
#include <map>
#include <memory>
#include <mutex>
#include <sstream>
#include <unordered_map>
#include <utility>
#include <vector>

#include "collector/cuda/local_memory.h"
#include "collector/spool/session.h"
#include "collector/spool/stream.h"

namespace ridgeline::cuda {
namespace {

constexpr size_t kLargestScalarBytes = 64;
// Launches that fail or are captured never ask for theirs.
constexpr size_t kMostWaiting = 100'000;

struct Wanted {
  std::vector<std::string> symbol_parts;

  Wanted() {
    const char* list = secure_getenv(spool::kArgumentsVariable);
    std::istringstream parts(list != nullptr ? list : "");
    for (std::string part; std::getline(parts, part, ',');) symbol_parts.push_back(part);
  }
};

struct Parameter {
  size_t offset = 0;
  size_t size = 0;
};
using Parameters = std::shared_ptr<const std::vector<Parameter>>;

struct Signatures {
  using ParameterInfo = CUresult(CUfunction, size_t position, size_t* offset, size_t* size);
  ParameterInfo* of_function = reinterpret_cast<ParameterInfo*>(dlsym(cupti().driver, "cuFuncGetParamInfo"));
  ParameterInfo* of_kernel = reinterpret_cast<ParameterInfo*>(dlsym(cupti().driver, "cuKernelGetParamInfo"));
  std::mutex mutex;
  std::unordered_map<CUfunction, Parameters> by_function;
  uintptr_t unloaded = 0;  // modules, when these were learnt

  std::vector<Parameter> ask_driver(CUfunction function) const {
    std::vector<Parameter> parameters;
    if (of_function == nullptr || of_kernel == nullptr) return parameters;
    Parameter next;
    auto* const ask = of_function(function, 0, &next.offset, &next.size) == CUDA_SUCCESS ? of_function : of_kernel;
    while (ask(function, parameters.size(), &next.offset, &next.size) == CUDA_SUCCESS) parameters.push_back(next);
    return parameters;
  }

  Parameters of(CUfunction function) {
    std::unique_lock lock(mutex);
    if (const uintptr_t now = modules_unloaded(); std::exchange(unloaded, now) != now) by_function.clear();
    if (const auto found = by_function.find(function); found != by_function.end()) return found->second;
    lock.unlock();
    Parameters parameters = std::make_shared<std::vector<Parameter>>(ask_driver(function));
    lock.lock();
    return by_function[function] = std::move(parameters);
  }
};

struct Waiting {
  std::mutex mutex;
  std::map<uint32_t, std::string> by_correlation;
};

const char* packed_values(void** extra) {
  for (; extra != nullptr && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
    if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER)
      return static_cast<const char*>(extra[1]);  // NOLINT(performance-no-int-to-ptr)
  }
  return nullptr;
}

}  // namespace

void for_each_argument(const Launch& launch, const std::function<void(std::string_view)>& visit) {
  const char* packed = packed_values(launch.extra);
  if (launch.function == nullptr || (launch.values == nullptr && packed == nullptr)) return;
  const Parameters parameters = spool::immortal<Signatures>().of(launch.function);
  for (size_t position = 0; const Parameter& parameter : *parameters) {
    const char* value =
        launch.values != nullptr ? static_cast<const char*>(launch.values[position++]) : packed + parameter.offset;
    if (value == nullptr) return;
    visit({value, parameter.size});
  }
}

bool wants_arguments() { return !spool::immortal<Wanted>().symbol_parts.empty(); }

void remember_arguments(uint32_t correlation, const Launch& launch, const char* symbol) {
  const auto is_in_symbol = [&](const std::string& part) { return std::strstr(symbol, part.c_str()) != nullptr; };
  if (symbol == nullptr || std::ranges::none_of(spool::immortal<Wanted>().symbol_parts, is_in_symbol)) return;
  std::string description;
  for_each_argument(launch, [&](std::string_view value) {
    spool::pack(description, spool::ArgumentDescription{spool::ArgumentKind::scalar, std::ssize(value)});
    spool::pack_text(description, "");
    spool::pack_text(description, "");
    spool::pack_text(description, value.size() <= kLargestScalarBytes ? value : "");
  });
  auto& waiting = spool::immortal<Waiting>();
  const std::lock_guard lock(waiting.mutex);
  if (waiting.by_correlation.size() >= kMostWaiting) waiting.by_correlation.erase(waiting.by_correlation.begin());
  // Of several launches inside one call, none can be told from the others.
  if (const auto [entry, is_new] = waiting.by_correlation.try_emplace(correlation, description); !is_new)
    entry->second.clear();
}

std::string take_arguments(uint32_t correlation) {
  auto& waiting = spool::immortal<Waiting>();
  const std::lock_guard lock(waiting.mutex);
  auto node = waiting.by_correlation.extract(correlation);
  return node ? std::move(node.mapped()) : "";
}

}  // namespace ridgeline::cuda
