#include "analyzer/sources/xprof/xprof_events.h"

#include <fmt/format.h>

#include "analyzer/base/json.h"
#include "analyzer/base/text.h"
#include "analyzer/model/programs/scanning.h"
#include "analyzer/sources/common/call_roles.h"
#include "analyzer/sources/common/event_tables.h"

namespace ridgeline {
namespace {

// Of "regs:128 static_shared:0 grid:256,1,1".
std::string_view detail_of(std::string_view details, std::string_view key) {
  return scanning::before(scanning::after(details, key), " ");
}

int64_t number_in_details(std::string_view details, std::string_view key) {
  return size_or_unknown(scanning::leading_integer(detail_of(details, key)).value_or(kUnknown));
}

LaunchShape shape_in_details(std::string_view details) {
  const auto number = [&](std::string_view key) { return number_in_details(details, key); };
  const auto sizes = [&](std::string_view key) {
    const std::vector<int64_t> given = scanning::integers_in(detail_of(details, key));
    return given.size() == 3 ? Dimensions{given[0], given[1], given[2]} : kUnknownDimensions;
  };
  return {.grid = sizes("grid:"),
          .block = sizes("block:"),
          .registers = number("regs:"),
          .shared_bytes = value_or(plus(number("static_shared:"), number("dynamic_shared:")), number("group_mem:")),
          .local_bytes = number("private_mem:")};
}

std::string_view details_of_fill(const XprofEvent& event) {
  return !event.text("Memset_details").empty() ? event.text("Memset_details") : event.text("memset_details");
}

// By its name too, since some releases give no details.
std::optional<WorkKind> kind_of_transfer(const XprofEvent& event) {
  if (!event.text("memcpy_details").empty() || event.name.starts_with("Memcpy")) return WorkKind::memcpy;
  if (!details_of_fill(event).empty() || event.name.starts_with("Memset")) return WorkKind::memset;
  return std::nullopt;
}

}  // namespace

std::string_view XprofEvent::text(std::string_view stat) const {
  const auto found = std::ranges::find(stats, stat, [](const auto& each) { return each.first; });
  return found != stats.end() ? std::string_view(found->second) : "";
}

int64_t XprofEvent::number(std::string_view stat) const {
  return scanning::leading_integer(text(stat)).value_or(kUnknown);
}

// Some of a GPU's rows, such as "XLA Ops" and "Steps", are worked out from its streams.
XprofRow::XprofRow(std::string_view plane, std::string_view line) {
  if (!holds(plane, "/device:")) return;
  device = scanning::leading_integer(scanning::after(plane, "/device:GPU:")).value_or(kUnknown);
  const bool is_derived =
      std::ranges::any_of(std::array{"Ops", "Modules", "Steps", "Name Scope", "Source", "Launch", "TraceMe"},
                          [&](const char* word) { return holds(line, word); });
  kind = !known(device)                 ? Kind::unknown_device
         : line.starts_with("Stream #") ? Kind::stream
         : is_derived                   ? Kind::derived
                                        : Kind::unknown_device;
}

void XprofEvents::add(const XprofRow& row, int64_t id, std::string_view row_name, const XprofEvent& event,
                      const HloModule* module) {
  // Its Chrome trace keeps so much of a thread's id.
  const int64_t tid = static_cast<uint32_t>(id);
  switch (row.kind) {
    case XprofRow::Kind::thread: return add_on_host(trace_.thread(tid, scanning::before(row_name, "/")), event);
    case XprofRow::Kind::stream: return add_work(trace_.stream(row.device, id), event, module);
    case XprofRow::Kind::unknown_device: return trace_.count(Anomaly::unknown_device_events);
    case XprofRow::Kind::derived: return;
  }
}

void XprofEvents::add_work(Id track, const XprofEvent& event, const HloModule* module) {
  const std::string_view copy = event.text("memcpy_details");
  const std::string_view kernel = without_descriptor_ending(event.name);
  const std::optional<WorkKind> transfer = kind_of_transfer(event);
  const Config config = transfer ? trace_.transfer(*transfer, fmt::format("{} {}", event.name, copy))
                                 : trace_.kernel(kernel, shape_in_details(event.text("kernel_details")));
  const auto if_set = [&](const char* stat) { return event.number(stat) > 0 ? event.number(stat) : kUnknown; };
  const WorkEvent work{
      .correlation = event.number("correlation_id"),
      .bytes = value_or(number_in_details(copy, "size:"), number_in_details(details_of_fill(event), "num_bytes:")),
      .graph_node = if_set("cuda_graph_node_id"),
      .graph = if_set("cuda_graph_id")};
  // Under XLA, "tf_op" may be only the word XlaModule, and "name" has the stack.
  const std::string_view stack = holds(event.text("name"), "/") ? event.text("name") : event.text("tf_op");
  streams_.try_emplace(track, trace_)
      .first->second.add({track, event.times, config, work}, {module, kernel, event.text("hlo_op"), stack});
}

// On NVIDIA's GPUs a call is named after the work that it starts.
void XprofEvents::add_call(Id thread, const XprofEvent& event) {
  std::string name(scanning::before(event.name, " (CudaGraph"));
  const bool is_hips = name.starts_with("hip");
  const bool is_cudas = (name.starts_with("cu") && !holds(name, "_")) || name.ends_with("_v2");
  CallRole role = role_of_call(name);
  if (const std::optional<WorkKind> transfer = kind_of_transfer(event); transfer && !is_hips) {
    role = CallRole::copy;
    if (!holds(event.text("memcpy_details"), "async:0")) name += "Async";
  } else if (role == CallRole::other && !is_hips && !is_cudas) {
    std::tie(name, role) = std::pair("cuLaunchKernel", CallRole::launch);
  }
  trace_.add_call(thread, event.times, name, is_hips ? "hip_runtime" : "cuda_driver", role,
                  event.number("correlation_id"));
}

void XprofEvents::add_on_host(Id thread, const XprofEvent& event) {
  if (known(event.number("correlation_id"))) return add_call(thread, event);
  if (event.name.starts_with('$'))
    return trace_.add_slice(thread, event.times,
                            trace_.label(SliceKind::generic, event.name.substr(1), "python_function"));
  Json arguments = Json::object();
  for (const auto& [stat, value] : event.stats) {
    // Those with an underscore link events for XProf's own use.
    if (!stat.starts_with('_')) arguments[std::string(stat)] = value;
  }
  const int64_t step = event.number("step_num");
  const SliceKind kind = event.times.start == event.times.end ? SliceKind::mark : SliceKind::range;
  const std::string name = known(step) ? fmt::format("{}: step {}", event.name, step) : std::string(event.name);
  trace_.add_slice(thread, event.times, trace_.label(kind, name, "user_annotation"),
                   arguments.empty() ? kUnknown : trace_.writer().arguments(dumped(arguments)));
}

void XprofEvents::finish() {
  for (auto& [track, operators] : streams_) operators.finish();
}

}  // namespace ridgeline
