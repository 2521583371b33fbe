// Kernels: their arguments, and the commands that run them.
#include <algorithm>
#include <cstring>

#include "collector/opencl/commands.h"
#include "collector/opencl/memory.h"
#include "collector/opencl/programs.h"
#include "collector/spool/beats.h"

namespace ridgeline::opencl {
namespace {

using spool::ArgumentKind;

// Of a larger argument passed by value, only the size is kept.
constexpr size_t kLargestScalarBytes = 128;

struct Argument {
  spool::ArgumentDescription description;
  std::string name;
  std::string type;
  std::string value;
};

// OpenCL forbids setting a kernel's arguments while another thread uses it, but allows enqueuing it from several.
struct Kernel {
  std::string name;
  std::string program_digest;
  std::string build_options;
  std::vector<Argument> arguments;

  std::mutex describing;
  Description last_description;  // null once an argument has changed
  LaunchShape last_shape;
  const Device* local_memory_device = nullptr;  // null once a __local argument has changed
  int64_t local_memory_bytes = kUnknown;
};

using Kernels = Registry<cl_kernel, std::shared_ptr<Kernel>>;

std::shared_ptr<Kernel> adopt(cl_kernel handle) {
  auto kernel = std::make_shared<Kernel>();
  kernel->name = query_text(next.clGetKernelInfo, handle, CL_KERNEL_FUNCTION_NAME);
  const Program program =
      program_of(query<cl_program>(next.clGetKernelInfo, handle, CL_KERNEL_PROGRAM).value_or(nullptr));
  kernel->program_digest = program.digest();
  kernel->build_options = program.options;
  kernel->arguments.resize(query<cl_uint>(next.clGetKernelInfo, handle, CL_KERNEL_NUM_ARGS).value_or(0));
  for (cl_uint i = 0; i < kernel->arguments.size(); ++i) {
    kernel->arguments[i].name = query_text(next.clGetKernelArgInfo, handle, i, CL_KERNEL_ARG_NAME);
    kernel->arguments[i].type = query_text(next.clGetKernelArgInfo, handle, i, CL_KERNEL_ARG_TYPE_NAME);
  }
  spool::immortal<Kernels>().set(handle, kernel);
  return kernel;
}

std::shared_ptr<Kernel> kernel_of(cl_kernel handle) {
  std::shared_ptr<Kernel> kernel = spool::immortal<Kernels>().get(handle);
  return kernel != nullptr ? kernel : adopt(handle);
}

void remember_argument(cl_kernel handle, cl_uint index, ArgumentKind kind, int64_t bytes, std::string_view value = {}) {
  const std::shared_ptr<Kernel> kernel = kernel_of(handle);
  const std::lock_guard lock(kernel->describing);
  Argument& argument = kernel->arguments.at(index);
  if (argument.description.kind == kind && argument.description.bytes == bytes && argument.value == value) return;
  argument.description = {kind, bytes};
  argument.value = value;
  kernel->last_description = nullptr;
  if (kind == ArgumentKind::local) kernel->local_memory_device = nullptr;
}

cl_int set_argument(cl_kernel kernel, cl_uint index, size_t size, const void* value) {
  const cl_int status = next.clSetKernelArg(kernel, index, size, value);
  if (status != CL_SUCCESS) return status;
  spool::guarded([&] {
    const auto bytes = static_cast<int64_t>(size);
    if (value == nullptr) {
      // __local memory, unless the runtime can tell us that it is a null buffer.
      const auto space = query<cl_kernel_arg_address_qualifier>(next.clGetKernelArgInfo, kernel, index,
                                                                CL_KERNEL_ARG_ADDRESS_QUALIFIER);
      if (space.value_or(CL_KERNEL_ARG_ADDRESS_LOCAL) != CL_KERNEL_ARG_ADDRESS_LOCAL) {
        return remember_argument(kernel, index, ArgumentKind::buffer, 0);
      }
      return remember_argument(kernel, index, ArgumentKind::local, bytes);
    }
    const void* handle = nullptr;
    if (size == sizeof(handle)) std::memcpy(static_cast<void*>(&handle), value, size);
    const int64_t buffer_bytes = handle != nullptr ? size_of_memory_object(handle) : kUnknown;
    if (known(buffer_bytes)) return remember_argument(kernel, index, ArgumentKind::buffer, buffer_bytes);
    remember_argument(kernel, index, ArgumentKind::scalar, bytes,
                      {static_cast<const char*>(value), size <= kLargestScalarBytes ? size : 0});
  });
  return status;
}

cl_int set_svm_argument(cl_kernel kernel, cl_uint index, const void* pointer) {
  const cl_int status = next.clSetKernelArgSVMPointer(kernel, index, pointer);
  if (status == CL_SUCCESS) {
    spool::guarded([&] { remember_argument(kernel, index, ArgumentKind::buffer, svm_bytes_from(pointer)); });
  }
  return status;
}

LaunchShape shape_of(cl_uint dimensions, const size_t* global, const size_t* local) {
  LaunchShape shape;
  for (cl_uint axis = 0; axis < 3; ++axis) {
    const bool given = axis < dimensions;
    shape.global[axis] = !given ? 1 : global != nullptr ? static_cast<int64_t>(global[axis]) : 0;
    if (local == nullptr) continue;
    shape.block[axis] = given ? std::max<int64_t>(static_cast<int64_t>(local[axis]), 1) : 1;
    shape.grid[axis] = (shape.global[axis] + shape.block[axis] - 1) / shape.block[axis];
  }
  return shape;
}

Work describe_launch(cl_kernel handle, const Queue& queue, LaunchShape shape) {
  const std::shared_ptr<Kernel> kernel = kernel_of(handle);
  const std::lock_guard lock(kernel->describing);
  if (kernel->local_memory_device != queue.device) {
    const auto bytes =
        query<cl_ulong>(next.clGetKernelWorkGroupInfo, handle, queue.device->handle, CL_KERNEL_LOCAL_MEM_SIZE);
    kernel->local_memory_bytes = bytes ? static_cast<int64_t>(*bytes) : kUnknown;
    kernel->local_memory_device = queue.device;
  }
  shape.shared_bytes = kernel->local_memory_bytes;
  if (kernel->last_description != nullptr && shape == kernel->last_shape) return {kernel->last_description};

  std::string description;
  spool::pack(description, spool::WorkDescription{.kind = WorkKind::kernel, .shape = shape});
  for (const std::string* text : {&kernel->name, &kernel->program_digest, &kernel->build_options}) {
    spool::pack_text(description, *text);
  }
  for (const Argument& argument : kernel->arguments) {
    spool::pack(description, argument.description);
    for (const std::string* text : {&argument.name, &argument.type, &argument.value}) {
      spool::pack_text(description, *text);
    }
  }
  kernel->last_shape = shape;
  kernel->last_description = std::make_shared<const spool::HashedBytes>(std::move(description));
  return {kernel->last_description};
}

cl_int enqueue_range(cl_command_queue queue, cl_kernel kernel, cl_uint dimensions, const size_t* offset,
                     const size_t* global, const size_t* local, cl_uint waits, const cl_event* wait_list,
                     cl_event* program_event) {
  const cl_int status = enqueue(
      "clEnqueueNDRangeKernel", CallRole::launch, queue, {waits, wait_list}, program_event,
      [&](cl_event* event) {
        return next.clEnqueueNDRangeKernel(queue, kernel, dimensions, offset, global, local, waits, wait_list, event);
      },
      [&](const Queue& state) { return describe_launch(kernel, state, shape_of(dimensions, global, local)); });
  if (spool::wants_beats() && status == CL_SUCCESS)
    spool::guarded([&] { spool::beat_after_launch(spool::Control::key_of(kernel_of(kernel)->name)); });
  return status;
}

cl_int enqueue_task(cl_command_queue queue, cl_kernel kernel, cl_uint waits, const cl_event* wait_list,
                    cl_event* program_event) {
  constexpr size_t kOne = 1;
  return enqueue(
      "clEnqueueTask", CallRole::launch, queue, {waits, wait_list}, program_event,
      [&](cl_event* event) { return next.clEnqueueTask(queue, kernel, waits, wait_list, event); },
      [&](const Queue& state) { return describe_launch(kernel, state, shape_of(1, &kOne, &kOne)); });
}

cl_int enqueue_native(cl_command_queue queue, void(CL_CALLBACK* function)(void*), void* arguments, size_t size,
                      cl_uint count, const cl_mem* buffers, const void** places, cl_uint waits,
                      const cl_event* wait_list, cl_event* program_event) {
  return enqueue(
      "clEnqueueNativeKernel", CallRole::launch, queue, {waits, wait_list}, program_event,
      [&](cl_event* event) {
        return next.clEnqueueNativeKernel(queue, function, arguments, size, count, buffers, places, waits, wait_list,
                                          event);
      },
      [](const Queue&) { return Work{describe({.kind = WorkKind::kernel}, "Native kernel")}; });
}

cl_kernel create_kernel(cl_program program, const char* name, cl_int* status) {
  cl_kernel handle = next.clCreateKernel(program, name, status);
  if (handle != nullptr) spool::guarded([&] { adopt(handle); });
  return handle;
}

cl_int create_all_kernels(cl_program program, cl_uint room, cl_kernel* kernels, cl_uint* count_out) {
  cl_uint count = 0;
  cl_uint* counted = count_out != nullptr ? count_out : &count;
  const cl_int status = next.clCreateKernelsInProgram(program, room, kernels, counted);
  if (status == CL_SUCCESS && kernels != nullptr) {
    for (cl_uint i = 0; i < std::min(room, *counted); ++i) spool::guarded([&] { adopt(kernels[i]); });
  }
  return status;
}

cl_kernel clone_kernel(cl_kernel source, cl_int* status) {
  cl_kernel handle = next.clCloneKernel(source, status);
  if (handle != nullptr) spool::guarded([&] { adopt(handle)->arguments = kernel_of(source)->arguments; });
  return handle;
}

}  // namespace

void hook_kernels(cl_icd_dispatch& table) {
  table.clCreateKernel = create_kernel;
  table.clCreateKernelsInProgram = create_all_kernels;
  table.clCloneKernel = clone_kernel;
  table.clSetKernelArg = set_argument;
  table.clSetKernelArgSVMPointer = set_svm_argument;
  table.clEnqueueNDRangeKernel = enqueue_range;
  table.clEnqueueTask = enqueue_task;
  table.clEnqueueNativeKernel = enqueue_native;
}

}  // namespace ridgeline::opencl
