#include "analyzer/sources/rocm/rocm_events.h"

#include <fmt/format.h>

#include "analyzer/base/text.h"
#include "analyzer/sources/common/call_roles.h"
#include "analyzer/sources/common/event_tables.h"

namespace ridgeline {

Device device_of_agent(const Json& agent, const std::string& host) {
  const auto number = [](const Json& object, const char* key, int64_t unit = 1) {
    constexpr int64_t kLargest = int64_t{1} << 44;
    const int64_t value = number_of(member_in(object, key));
    return value > 0 && value < kLargest ? value * unit : kUnknown;
  };
  // 90402 is gfx942.
  const int64_t version = number(agent, "gfx_target_version");
  Device device{.api = "HIP",
                .name = text_of(member_in(agent, "product_name")),
                .properties = {.sms = number(agent, "cu_count"),
                               .compute_major = known(version) ? version / 10000 : kUnknown,
                               .compute_minor = known(version) ? version / 100 % 100 : kUnknown,
                               .clock_khz = number(agent, "max_engine_clk_fcompute", 1000),
                               .warp_size = number(agent, "wave_front_size"),
                               .threads_per_block = number(agent, "workgroup_max_size"),
                               .shared_bytes_per_sm = number(agent, "lds_size_in_kb", 1024)}};
  for (const Json& bank : member_in(agent, "mem_banks"))
    device.properties.memory_bytes = std::max(device.properties.memory_bytes, number(bank, "size_in_bytes"));
  if (const int64_t id = number(agent, "gpu_id"); known(id) && !host.empty())
    device.identity = fmt::format("{}/{}", host, id);
  return device;
}

RocmKernel::RocmKernel(std::string_view symbol, int64_t vector_registers, int64_t accumulators)
    : name(without_descriptor_ending(symbol)),
      registers(plus(size_or_unknown(vector_registers), value_or(size_or_unknown(accumulators), 0))) {}

void add_rocm_kernel(ForeignTrace& trace, const RocmWork& work, const RocmKernel& kernel, LaunchShape shape) {
  shape.registers = kernel.registers;
  for (int64_t* size : {&shape.shared_bytes, &shape.local_bytes}) *size = size_or_unknown(*size);
  trace.add_work(trace.stream(work.device, work.stream), work.times,
                 trace.kernel(kernel.name, with_grid_in_blocks(shape)), {.correlation = work.correlation});
}

void add_rocm_copy(ForeignTrace& trace, RocmWork work, const RocmCopy& copy) {
  work.device = value_or(copy.from, copy.to);
  // A copy within the host is no work of a GPU's.
  if (!known(work.device)) return;
  const bool is_between_gpus = known(copy.from) && known(copy.to) && copy.from != copy.to;
  trace.add_work(trace.stream(work.device, work.stream), work.times,
                 trace.transfer(WorkKind::memcpy, is_between_gpus ? "PtoP" : copy.operation),
                 {.correlation = work.correlation, .bytes = copy.bytes});
}

void add_rocm_call(ForeignTrace& trace, const RocmCall& call) {
  if (call.kind.starts_with("HIP_RUNTIME_API")) {
    return trace.add_call(trace.thread(call.tid), call.times, call.name, "hip_runtime", role_of_call(call.name),
                          call.correlation);
  }
  if (call.kind.starts_with("MARKER_CORE")) {
    const bool is_mark = call.name == "roctxMarkA" || call.times.start == call.times.end;
    const bool is_of_process = call.name == "roctxProcessRangeA" || holds(call.name, "RangeSt");
    return trace.add_annotation(is_of_process ? trace.async_track() : trace.thread(call.tid), call.times,
                                is_mark ? SliceKind::mark : SliceKind::range,
                                call.message.empty() ? call.name : call.message, "roctx");
  }
  // Without HIP's calls, a copy names the call of HSA that made it.
  const bool starts_copy = call.name.starts_with("hsa_amd_memory_async_copy");
  trace.add_slice(trace.thread(call.tid), call.times, trace.label(SliceKind::generic, call.name, call.kind), kUnknown,
                  starts_copy ? call.correlation : kUnknown);
}

}  // namespace ridgeline
