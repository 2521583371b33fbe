// The entry points of an ICD loader layer, named by OPENCL_LAYERS.
#include <CL/cl_layer.h>
#include <dlfcn.h>

#include <algorithm>
#include <cstring>

#include "collector/opencl/dispatch.h"

namespace ridgeline::opencl {
namespace {

constexpr cl_uint kKnownEntries = sizeof(cl_icd_dispatch) / sizeof(void*);

cl_icd_dispatch layer{};

// The collector's thread and exit handler call into the loader even after the program has closed it.
void pin_library_of(const void* address) {
  Dl_info library{};
  if (dladdr(address, &library) != 0) dlopen(library.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}

// The program calls an extension's functions directly, past every layer.
void* noting_commands(const char* name, void* function) {
  if (function != nullptr && name != nullptr && std::string_view(name).starts_with("clEnqueue")) {
    spool::guarded([&] { spool::note(Anomaly::opencl_extension_commands, name); });
  }
  return function;
}

void hook_extensions(cl_icd_dispatch& table) {
  table.clGetExtensionFunctionAddress = [](const char* name) {
    return noting_commands(name, next.clGetExtensionFunctionAddress(name));
  };
  table.clGetExtensionFunctionAddressForPlatform = [](cl_platform_id platform, const char* name) {
    return noting_commands(name, next.clGetExtensionFunctionAddressForPlatform(platform, name));
  };
}

cl_int initialize(cl_uint entries, const cl_icd_dispatch* target, cl_uint* own_entries, const cl_icd_dispatch** own) {
  if (target == nullptr || own_entries == nullptr || own == nullptr) return CL_INVALID_VALUE;
  // A second loader in the process would send its calls through the first one's table.
  static std::atomic<bool> initialized{false};
  if (!spool::attach(spool::kOpenClCollector) || initialized.exchange(true)) return CL_INVALID_OPERATION;
  *own_entries = std::min(entries, kKnownEntries);
  std::memcpy(&next, target, *own_entries * sizeof(void*));
  pin_library_of(reinterpret_cast<const void*>(next.clGetPlatformIDs));
  layer = next;
  for (const auto hook : {hook_commands, hook_extensions, hook_kernels, hook_memory, hook_programs, hook_queues,
                          hook_transfers, hook_wait_lists}) {
    hook(layer);
  }
  *own = &layer;
  return CL_SUCCESS;
}

}  // namespace
}  // namespace ridgeline::opencl

extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  constexpr std::string_view kName{"Ridgeline", sizeof("Ridgeline")};
  std::string_view answer = kName;
  if (param_name == CL_LAYER_API_VERSION) {
    answer = {reinterpret_cast<const char*>(&kVersion), sizeof(kVersion)};
  } else if (param_name != 0x4241) {  // CL_LAYER_NAME, which older headers lack
    return CL_INVALID_VALUE;
  }
  if (param_value != nullptr) {
    if (param_value_size < answer.size()) return CL_INVALID_VALUE;
    answer.copy(static_cast<char*>(param_value), answer.size());
  }
  if (param_value_size_ret != nullptr) *param_value_size_ret = answer.size();
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  return ridgeline::opencl::initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}

// Newer Khronos loaders skip a layer that lacks this.
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret, const cl_properties* /*properties*/) {
  return ridgeline::opencl::initialize(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
}
