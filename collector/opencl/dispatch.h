// The layer below this one, and small helpers for calling it.
#pragma once

#include <CL/cl_icd.h>

#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "collector/spool/session.h"
#include "collector/spool/thread.h"

namespace ridgeline::opencl {

// The collector calls OpenCL only through this table, so it never records itself.
inline cl_icd_dispatch next{};

// Each fills in the entries of the layer's own table that its file handles.
void hook_commands(cl_icd_dispatch& table);
void hook_kernels(cl_icd_dispatch& table);
void hook_memory(cl_icd_dispatch& table);
void hook_programs(cl_icd_dispatch& table);
void hook_queues(cl_icd_dispatch& table);
void hook_transfers(cl_icd_dispatch& table);
void hook_wait_lists(cl_icd_dispatch& table);

// `getter` is a clGet...Info function, and `arguments` are those before its size.
template <class Value, class Getter, class... Arguments>
std::optional<Value> query(Getter getter, Arguments... arguments) {
  Value value{};
  // NOLINTNEXTLINE(bugprone-sizeof-expression): handles are pointers
  return getter(arguments..., sizeof(Value), static_cast<void*>(&value), nullptr) == CL_SUCCESS ? std::optional(value)
                                                                                                : std::nullopt;
}

template <class Getter, class... Arguments>
std::string query_text(Getter getter, Arguments... arguments) {
  size_t size = 0;
  if (getter == nullptr || getter(arguments..., 0, nullptr, &size) != CL_SUCCESS) return {};
  std::string text(size, '\0');
  if (getter(arguments..., size, text.data(), nullptr) != CL_SUCCESS) return {};
  return text.substr(0, text.find('\0'));
}

// What the collector knows of OpenCL objects. An entry outlives its object until a new one gets the same handle.
template <class Handle, class Value>
class Registry {
 public:
  void set(Handle handle, Value value) {
    const std::lock_guard lock(mutex_);
    // Swapped, so that the old value is destroyed outside the lock.
    std::swap(values_[handle], value);
  }
  // A default Value if there is none.
  Value get(Handle handle) {
    const std::lock_guard lock(mutex_);
    const auto found = values_.find(handle);
    return found != values_.end() ? found->second : Value{};
  }
  Value take(Handle handle) {
    const std::lock_guard lock(mutex_);
    auto node = values_.extract(handle);
    return node ? std::move(node.mapped()) : Value{};
  }

 private:
  std::mutex mutex_;
  std::unordered_map<Handle, Value> values_;
};

// Above CUDA's 32-bit ids, for a process that uses both.
inline int64_t new_correlation() {
  static std::atomic<int64_t> last{int64_t{1} << 32};
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

// Records a call that enqueues nothing. `call` makes the real one and returns its status.
template <class Call>
cl_int host_call(CallRole role, std::string_view name, const Call& call, const char* options = nullptr) {
  int64_t key = 0;
  if (spool::recording()) {
    spool::guarded([&] {
      spool::Thread& thread = spool::this_thread();
      key = new_correlation();
      thread.begin_call(spool::Api::opencl, role, thread.sites.name_with_site(name).bytes, key,
                        spool::limited(options));
    });
  }
  const cl_int status = call();
  if (key != 0) spool::guarded([&] { spool::this_thread().end_call(key, status, spool::limited(options)); });
  return status;
}

// The same for a function that returns an object, and gives its status through the pointer that `call` is passed.
template <class Call>
auto creating_call(CallRole role, std::string_view name, cl_int* status_out, const Call& call,
                   const char* options = nullptr) {
  decltype(call(status_out)) object = nullptr;
  const auto create = [&] {
    cl_int status = CL_SUCCESS;
    object = call(&status);
    return status;
  };
  const cl_int status = host_call(role, name, create, options);
  if (status_out != nullptr) *status_out = status;
  return object;
}

}  // namespace ridgeline::opencl
