// Commands that move or fill memory.
#include <map>
#include <tuple>

#include "collector/opencl/commands.h"
#include "collector/opencl/memory.h"

namespace ridgeline::opencl {
namespace {

using Region = const size_t*;

// OpenCL does not say whether the host's memory is pinned.
Work copy(Direction direction, int64_t bytes) {
  const MemoryKind memory = direction == Direction::dtod ? MemoryKind::device : MemoryKind::unknown;
  return {describe({.kind = WorkKind::memcpy, .direction = direction, .memory = memory}, ""), bytes};
}

Work fill(int64_t bytes) { return {describe({.kind = WorkKind::memset, .memory = MemoryKind::device}, ""), bytes}; }

Work mapping(std::string_view name, Direction direction, int64_t bytes) {
  return {describe({.kind = WorkKind::memcpy, .direction = direction, .memory = MemoryKind::mapped}, name), bytes};
}

int64_t bytes_of(size_t size) { return static_cast<int64_t>(size); }
int64_t bytes_of(Region region) { return bytes_of(region[0] * region[1] * region[2]); }

int64_t bytes_of(cl_mem image, Region region) {
  const auto element = query<size_t>(next.clGetImageInfo, image, CL_IMAGE_ELEMENT_SIZE);
  return element ? bytes_of(*element) * bytes_of(region) : kUnknown;
}

// An unmap is given only the pointer, so the size is kept from the map.
class Mappings {
 public:
  void add(const void* pointer, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    sizes_.emplace(pointer, bytes);
  }
  int64_t take(const void* pointer) {
    const std::lock_guard lock(mutex_);
    const auto node = sizes_.extract(pointer);
    return node ? node.mapped() : kUnknown;
  }

 private:
  std::mutex mutex_;
  std::multimap<const void*, int64_t> sizes_;
};

Work map(const void* pointer, int64_t bytes) {
  spool::immortal<Mappings>().add(pointer, bytes);
  return mapping("Map", Direction::dtoh, bytes);
}

Work unmap(const void* pointer) { return mapping("Unmap", Direction::htod, spool::immortal<Mappings>().take(pointer)); }

Work svm_copy(const void* destination, const void* source, size_t size) {
  const bool to_device = known(svm_bytes_from(destination));
  const Direction from_host = to_device ? Direction::htod : Direction::htoh;
  const Direction from_device = to_device ? Direction::dtod : Direction::dtoh;
  return copy(known(svm_bytes_from(source)) ? from_device : from_host, bytes_of(size));
}

Work migration(cl_mem_migration_flags flags, int64_t bytes) {
  return mapping("Migrate", (flags & CL_MIGRATE_MEM_OBJECT_HOST) != 0 ? Direction::dtoh : Direction::htod, bytes);
}

Work migrate_objects(cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags) {
  int64_t bytes = 0;
  for (cl_uint i = 0; i < count; ++i) bytes += value_or(size_of_memory_object(objects[i]), 0);
  return migration(flags, bytes);
}

Work migrate_svm(cl_uint count, const void** pointers, const size_t* sizes, cl_mem_migration_flags flags) {
  int64_t bytes = 0;
  for (cl_uint i = 0; i < count; ++i) {
    bytes += sizes != nullptr && sizes[i] != 0 ? bytes_of(sizes[i]) : value_or(svm_bytes_from(pointers[i]), 0);
  }
  return migration(flags, bytes);
}

// For a function whose first parameter is the queue and whose last are the wait list and the event. `describe_work`
// gets the arguments between them.
template <class... Arguments, class Describe>
cl_int transfer(std::string_view name, cl_int (*function)(cl_command_queue, Arguments...),
                const Describe& describe_work, cl_command_queue queue, std::type_identity_t<Arguments>... given) {
  std::tuple arguments{queue, given...};
  cl_event*& event_argument = std::get<sizeof...(Arguments)>(arguments);
  return enqueue(
      name, CallRole::copy, queue,
      {std::get<sizeof...(Arguments) - 2>(arguments), std::get<sizeof...(Arguments) - 1>(arguments)}, event_argument,
      [&](cl_event* event) {
        event_argument = event;
        return std::apply(function, arguments);
      },
      [&](const Queue&) { return describe_work(given...); });
}

// The two map functions return the pointer, and give their status after the event.
template <class Call, class Size>
void* map_memory(std::string_view name, cl_command_queue queue, WaitList wait_list, cl_event* program_event,
                 cl_int* status_out, const Call& call, const Size& size) {
  void* pointer = nullptr;
  const cl_int status = enqueue(
      name, CallRole::copy, queue, wait_list, program_event,
      [&](cl_event* event) {
        cl_int result = CL_SUCCESS;
        pointer = call(event, &result);
        return result;
      },
      [&](const Queue&) { return map(pointer, size()); });
  if (status_out != nullptr) *status_out = status;
  return pointer;
}

void* map_buffer(cl_command_queue queue, cl_mem buffer, cl_bool blocking, cl_map_flags flags, size_t offset,
                 size_t size, cl_uint waits, const cl_event* wait_list, cl_event* program_event, cl_int* status_out) {
  const auto call = [&](cl_event* event, cl_int* status) {
    return next.clEnqueueMapBuffer(queue, buffer, blocking, flags, offset, size, waits, wait_list, event, status);
  };
  return map_memory("clEnqueueMapBuffer", queue, {waits, wait_list}, program_event, status_out, call,
                    [&] { return bytes_of(size); });
}

void* map_image(cl_command_queue queue, cl_mem image, cl_bool blocking, cl_map_flags flags, Region origin,
                Region region, size_t* row_pitch, size_t* slice_pitch, cl_uint waits, const cl_event* wait_list,
                cl_event* program_event, cl_int* status_out) {
  const auto call = [&](cl_event* event, cl_int* status) {
    return next.clEnqueueMapImage(queue, image, blocking, flags, origin, region, row_pitch, slice_pitch, waits,
                                  wait_list, event, status);
  };
  return map_memory("clEnqueueMapImage", queue, {waits, wait_list}, program_event, status_out, call,
                    [&] { return bytes_of(image, region); });
}

}  // namespace

void hook_transfers(cl_icd_dispatch& table) {
// `parameters` are the function's after the queue, as far as `work` needs them.
#define RIDGELINE_UNPACK(...) __VA_ARGS__
#define RIDGELINE_HOOK(name, parameters, work)                                                                  \
  table.name = [](auto... arguments) -> cl_int {                                                                \
    return transfer(#name, next.name, [](RIDGELINE_UNPACK parameters, auto...) { return work; }, arguments...); \
  }
  using enum Direction;
  RIDGELINE_HOOK(clEnqueueReadBuffer, (cl_mem, cl_bool, size_t, size_t size), copy(dtoh, bytes_of(size)));
  RIDGELINE_HOOK(clEnqueueWriteBuffer, (cl_mem, cl_bool, size_t, size_t size), copy(htod, bytes_of(size)));
  RIDGELINE_HOOK(clEnqueueCopyBuffer, (cl_mem, cl_mem, size_t, size_t, size_t size), copy(dtod, bytes_of(size)));
  RIDGELINE_HOOK(clEnqueueReadBufferRect, (cl_mem, cl_bool, Region, Region, Region box), copy(dtoh, bytes_of(box)));
  RIDGELINE_HOOK(clEnqueueWriteBufferRect, (cl_mem, cl_bool, Region, Region, Region box), copy(htod, bytes_of(box)));
  RIDGELINE_HOOK(clEnqueueCopyBufferRect, (cl_mem, cl_mem, Region, Region, Region box), copy(dtod, bytes_of(box)));
  RIDGELINE_HOOK(clEnqueueFillBuffer, (cl_mem, const void*, size_t, size_t, size_t size), fill(bytes_of(size)));

  RIDGELINE_HOOK(clEnqueueReadImage, (cl_mem image, cl_bool, Region, Region box), copy(dtoh, bytes_of(image, box)));
  RIDGELINE_HOOK(clEnqueueWriteImage, (cl_mem image, cl_bool, Region, Region box), copy(htod, bytes_of(image, box)));
  RIDGELINE_HOOK(clEnqueueCopyImage, (cl_mem image, cl_mem, Region, Region, Region box),
                 copy(dtod, bytes_of(image, box)));
  RIDGELINE_HOOK(clEnqueueCopyImageToBuffer, (cl_mem image, cl_mem, Region, Region box),
                 copy(dtod, bytes_of(image, box)));
  RIDGELINE_HOOK(clEnqueueCopyBufferToImage, (cl_mem, cl_mem image, size_t, Region, Region box),
                 copy(dtod, bytes_of(image, box)));
  RIDGELINE_HOOK(clEnqueueFillImage, (cl_mem image, const void*, Region, Region box), fill(bytes_of(image, box)));

  RIDGELINE_HOOK(clEnqueueSVMMemcpy, (cl_bool, void* to, const void* from, size_t size), svm_copy(to, from, size));
  RIDGELINE_HOOK(clEnqueueSVMMemFill, (void*, const void*, size_t, size_t size), fill(bytes_of(size)));
  RIDGELINE_HOOK(clEnqueueSVMMap, (cl_bool, cl_map_flags, void* pointer, size_t size), map(pointer, bytes_of(size)));
  RIDGELINE_HOOK(clEnqueueSVMUnmap, (void* pointer), unmap(pointer));
  RIDGELINE_HOOK(clEnqueueSVMMigrateMem,
                 (cl_uint count, const void** pointers, const size_t* sizes, cl_mem_migration_flags flags),
                 migrate_svm(count, pointers, sizes, flags));

  RIDGELINE_HOOK(clEnqueueUnmapMemObject, (cl_mem, void* pointer), unmap(pointer));
  RIDGELINE_HOOK(clEnqueueMigrateMemObjects, (cl_uint count, const cl_mem* objects, cl_mem_migration_flags flags),
                 migrate_objects(count, objects, flags));
#undef RIDGELINE_HOOK
#undef RIDGELINE_UNPACK
  table.clEnqueueMapBuffer = map_buffer;
  table.clEnqueueMapImage = map_image;
}

}  // namespace ridgeline::opencl
