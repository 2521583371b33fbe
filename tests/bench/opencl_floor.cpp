// The least that any OpenCL timeline costs: a layer that times each launch, takes its event and reads the event's
// stamps, but stores nothing. It knows only what the storm needs: one thread, and a clFinish after each batch.
#include <CL/cl_layer.h>

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <vector>

#include "schemas/spool.h"

namespace {

cl_icd_dispatch next{};
cl_icd_dispatch layer{};
std::vector<cl_event> in_flight;

cl_command_queue create_queue(cl_context context, cl_device_id device, cl_command_queue_properties flags,
                              cl_int* status) {
  return next.clCreateCommandQueue(context, device, flags | CL_QUEUE_PROFILING_ENABLE, status);
}

cl_int launch(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset, const size_t* global,
              const size_t* local, cl_uint waits, const cl_event* wait_list, cl_event* /*program_event*/) {
  ridgeline::spool::now_ns();
  const cl_int status = next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list,
                                                    &in_flight.emplace_back());
  ridgeline::spool::now_ns();
  return status;
}

cl_int finish(cl_command_queue queue) {
  cl_int status = next.clFinish(queue);
  for (cl_event event : in_flight) {
    for (cl_profiling_info stamp = CL_PROFILING_COMMAND_QUEUED; stamp <= CL_PROFILING_COMMAND_END; ++stamp) {
      cl_ulong time = 0;
      status = std::min(status, next.clGetEventProfilingInfo(event, stamp, sizeof(time), &time, nullptr));
    }
    next.clReleaseEvent(event);
  }
  in_flight.clear();
  return status;
}

}  // namespace

extern "C" {

cl_int clGetLayerInfo(cl_layer_info param_name, size_t param_value_size, void* param_value,
                      size_t* param_value_size_ret) {
  constexpr cl_layer_api_version kVersion = CL_LAYER_API_VERSION_100;
  if (param_name != CL_LAYER_API_VERSION) return CL_INVALID_VALUE;
  if (param_value_size >= sizeof(kVersion)) std::memcpy(param_value, &kVersion, sizeof(kVersion));
  if (param_value_size_ret != nullptr) *param_value_size_ret = sizeof(kVersion);
  return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                   const cl_icd_dispatch** layer_dispatch_ret) {
  *num_entries_ret = std::min<cl_uint>(num_entries, sizeof(cl_icd_dispatch) / sizeof(void*));
  std::memcpy(&next, target_dispatch, *num_entries_ret * sizeof(void*));
  layer = next;
  layer.clCreateCommandQueue = create_queue;
  layer.clEnqueueNDRangeKernel = launch;
  layer.clFinish = finish;
  *layer_dispatch_ret = &layer;
  std::fputs("The floor is loaded.\n", stderr);
  return CL_SUCCESS;
}

// Newer Khronos loaders skip a layer that lacks this.
cl_int clInitLayerWithProperties(cl_uint num_entries, const cl_icd_dispatch* target_dispatch, cl_uint* num_entries_ret,
                                 const cl_icd_dispatch** layer_dispatch_ret, const cl_properties* /*properties*/) {
  return clInitLayer(num_entries, target_dispatch, num_entries_ret, layer_dispatch_ret);
}
}
