// The details of a slice, or of a piece of GPU work.
#include "analyzer/base/json.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/kernel_columns.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/kernel_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/timeline/dependencies.h"
#include "analyzer/timeline/details_writer.h"
#include "analyzer/timeline/meetings.h"
#include "analyzer/timeline/ruler.h"

namespace ridgeline {
namespace {

constexpr size_t kMostLinksToWork = 8;
constexpr int64_t kMostEventsReplayedForOne = 200'000;

void add_track(const EventRef& event, DetailsWriter& out) {
  const TrackTree& tree = out.timeline.outline().tree;
  out.add("Track", tree.path_of(tree.places.at(event.lane).node));
}

void add_arguments(const std::string& json, DetailsWriter& out) {
  const Json arguments = parsed_json(json);
  if (!arguments.is_object()) return;
  for (const auto& [key, value] : arguments.items()) {
    if (out.is_section_full()) return out.add({}, "There are more; prof-analyze sql has them all.");
    out.add(key, value.is_string() ? text_of(value) : dumped(value));
  }
}

void add_launched_work(const SliceRow& row, DetailsWriter& out) {
  out.begin("GPU work");
  out.add("Launches", value_of(row.gpu_count), Unit::count);
  out.add_time("GPU time", row.gpu_ns);
  const std::vector<WorkRow> work = work_launched_in(out.timeline, row);
  for (size_t i = 0; i < work.size(); ++i) {
    out.details.arrows.push_back(arrow_to(work[i]));
    if (i == kMostLinksToWork) out.add({}, "and more");
    if (i < kMostLinksToWork) out.add_link(format_duration(work[i].duration), event_of(work[i]));
  }
  if (!work.empty()) out.details.launch_or_work = event_of(work[0]);
}

void describe_slice(const EventRef& event, DetailsWriter& out) {
  const Trace& trace = out.trace;
  const auto row = row_of<SliceRow>(trace, event);
  const Label label = trace.label(row.label);
  const bool is_sample = label.kind == SliceKind::sample;
  if (label.kind != SliceKind::mark)
    out.add("Duration", known(row.duration) ? exact_duration(row.duration) : "unfinished");
  if (row.child_ns > 0 && known(row.duration)) out.add_time("Self", std::max<int64_t>(0, row.duration - row.child_ns));
  out.add(is_sample ? "State" : "Category", trace.text(label.category));
  out.add(is_sample ? "Innermost" : "Domain", trace.text(label.domain));
  out.add("Shapes", shapes_of(trace, row.label));
  out.add_site(trace.site_of_label(row.label));
  if ((row.flags & kFailed) != 0) out.add("Result", "failed");
  out.begin("Its place");
  out.add_time("Start", row.start);
  add_track(event, out);
  if (known(row.parent)) out.details.parent = slice_around(out.timeline, row.lane, row.start, row.parent);
  out.add_link("Inside", out.details.parent);
  if (const std::optional<EventRef> forward = forward_operator_of(out.timeline, row)) {
    out.add_link("Forward", forward);
    out.details.arrows.push_back({forward->lane, forward->start, row.lane, row.start});
  }
  add_launched_work(row, out);
  const std::optional<EventRef> inner = first_child_of(out.timeline, row);
  out.details.child = inner ? inner : out.details.launch_or_work;
  for (const Arrow& arrow : flows_of(out.timeline, event)) out.details.arrows.push_back(arrow);
  out.add_stack(trace.site_of_label(row.label));
  out.begin("Arguments");
  add_arguments(trace.text(label.tensors), out);
  add_arguments(with_numbers(trace.text(row.arguments), row.numbers), out);
}

void add_operator(const WorkRow& row, DetailsWriter& out) {
  const Trace& trace = out.trace;
  if (!known(row.op_label)) return out.add_site(trace.site_of_path(row.path));
  const std::string name = trace.text(trace.label(row.op_label).name);
  if (known(row.op)) out.details.parent = slice_around(out.timeline, row.launch_lane, launch_time(row), row.op);
  out.add("Operator", known(row.op) ? name : name + ", when its graph was captured", out.details.parent);
  out.add("Shapes", shapes_of(trace, row.op_label));
  out.add_site(trace.site_of_label(row.op_label));
  if (row.pass == Pass::forward) return;
  if (const Value pass = name_of(row.pass, kPassNames); pass.index() != 0) {
    out.add("Pass", std::get<std::string>(pass) +
                        (known(row.forward_label) ? " of " + trace.text(trace.label(row.forward_label).name) : ""));
  }
}

void add_configuration(const Config& config, DetailsWriter& out) {
  out.add("Global size", value_of(config.shape.global), Unit::dimensions);
  out.add("Grid", value_of(config.shape.grid), Unit::dimensions);
  out.add("Block", value_of(config.shape.block), Unit::dimensions);
  out.add("Buffers", buffer_sizes_cell(out.trace.text(config.buffer_sizes)), Unit::byte_list);
  const Occupancy occupancy =
      occupancy_of(config.shape, out.trace.header().devices.at(out.details.subject.device).properties);
  if (!occupancy.fraction) return;
  std::string limiter = for_people(limiter_cell(occupancy), Unit::none);
  std::ranges::replace(limiter, '_', ' ');
  out.add("Occupancy", for_people(*occupancy.fraction, Unit::fraction) + ", limited by " + limiter);
}

void add_transfer(const WorkRow& row, const Config& config, DetailsWriter& out) {
  out.add("Direction", name_of(config.direction, kDirectionNames), Unit::none);
  out.add("Memory", name_of(config.memory, kMemoryKindNames), Unit::none);
  out.add("Size", value_of(row.bytes), Unit::bytes);
  if (known(row.bytes) && config.memory != MemoryKind::mapped)
    out.add("Rate", ratio(row.bytes, row.duration, 1e9), Unit::bytes_per_s);
}

void add_bound(const RooflineRow& owner, DetailsWriter& out) {
  const std::string bound = kBoundNames.at(static_cast<size_t>(owner.verdict.bound));
  if (!owner.efficiency()) return out.add("Bound", bound);
  out.add("Bound",
          fmt::format("{}; {} reaches {}{} of its roof over {}", bound,
                      owner.kind == RooflineRow::Kind::op ? owner.short_name : "it",
                      owner.basis == Basis::footprint ? "at most " : "",
                      for_people(*owner.efficiency(), Unit::fraction), counted(owner.performance.calls, "call")));
}

void add_launch(const WorkRow& row, DetailsWriter& out) {
  if (!known(row.launch)) return out.add("Launch", "not in the trace");
  out.details.launch_or_work = launch_of(out.timeline, row);
  if (!out.details.parent) out.details.parent = out.details.launch_or_work;
  out.add_link("Launch", out.details.launch_or_work);
  const int64_t parts = out.trace.parts_of_launch(row.launch);
  out.add("Launch time", exact_duration(row.launch_duration) + (parts > 1 ? ", shared by " + format_count(parts) : ""));
  out.add_time("Queue time", std::max<int64_t>(0, row.launch_lead - row.launch_duration));
  out.add_time("Delay", row.delay_ns);
  out.details.arrows.push_back(arrow_to(row));
}

void add_stream_waits(const EventRef& event, DetailsWriter& out) {
  const TrackTree& tree = out.timeline.outline().tree;
  const auto on_its_stream = [&](const EventRef& work) {
    return out.timeline.short_name(work) + " on " + tree.nodes[tree.places[work.lane].node].name;
  };
  // What it holds up may be the first work of the next step.
  const TimeRange time{event.start, event.end + std::max<int64_t>(event.end - event.start, 1)};
  for (const StreamWait& wait : dependencies_in(out.timeline, tree.device_of(event.lane), time, CriticalPath::unwanted,
                                                kMostEventsReplayedForOne)
                                    .waits) {
    if (wait.waiting == event)
      out.add("Waits for", on_its_stream(wait.awaited) + ", for " + format_duration(wait.ns), wait.awaited);
    if (wait.awaited == event)
      out.add("Holds up", on_its_stream(wait.waiting) + ", for " + format_duration(wait.ns), wait.waiting);
    if (wait.waiting == event || wait.awaited == event) out.details.arrows.push_back(wait.arrow());
  }
}

void add_meeting(const EventRef& event, DetailsWriter& out) {
  out.details.meeting = meeting_of(out.timeline, event);
  if (!out.details.meeting) return;
  const Meeting& meeting = *out.details.meeting;
  const int64_t wait_ns = event.end - event.start - length_of(meeting.times.at(meeting.last_rank));
  out.add("Last to arrive",
          fmt::format("Rank {}, of {}", meeting.last_rank, counted(std::ssize(meeting.times), "rank")));
  out.add("Waits for it", wait_ns > 0 ? format_duration(wait_ns) : "");
}

// On the lines of the file that has the most.
void show_stalls(const InspectedKernel& kernel, DetailsWriter& out) {
  constexpr double kLeastShareNoted = 0.02;
  if (kernel.lines.empty()) return;
  std::map<int64_t, std::string> notes;
  for (const StalledLine& each : kernel.lines) {
    if (each.file == kernel.lines[0].file && each.share >= kLeastShareNoted)
      notes[each.line] = printable(
          fmt::format("{:.0f}% of its warps' time, mostly {}", 100 * each.share, stall_in_words(kernel, each.stall)));
  }
  out.show_source({kernel.lines[0].file, kernel.lines[0].line}, notes);
}

Launches launches_like(const Config& config, const RooflineRow& owner, const KernelName& name, const Trace& trace) {
  const auto own = std::ranges::find_if(owner.kernels, [&](const RooflineRow::Kernel& each) {
    return each.inspection != Sampling::no_counters && each.config.name == config.name &&
           each.config.shape.grid == config.shape.grid;
  });
  return launches_of(trace, owner, own != owner.kernels.end() ? *own : RooflineRow::Kernel{config}, name);
}

void describe_work(const EventRef& event, DetailsWriter& out) {
  const Trace& trace = out.trace;
  const auto row = row_of<WorkRow>(trace, event);
  const Config config = trace.config(row.config);
  const bool is_kernel = config.kind == WorkKind::kernel;
  const RooflineRow* owner = out.request.roofline ? out.request.roofline->row_of(out.details.subject) : nullptr;
  const KernelName name = is_kernel ? decode_kernel_name(trace.text(config.name)) : KernelName{};
  if (is_kernel) out.details.kernel = printable(trace.text(config.name));
  out.add_time("Duration", row.duration);
  add_meeting(event, out);
  add_stream_waits(event, out);
  Paragraphs lesson;
  if (is_kernel && owner != nullptr) {
    const Launches launches = launches_like(config, *owner, name, trace);
    const InspectedKernel* inspected = launches.kernel.inspected.get();
    lesson = launches_in_words(trace, launches, name, inspected != nullptr ? Lesson::left_out : Lesson::given);
    if (inspected != nullptr) {
      // What was found out leads.
      out.add(lesson[0].first, lesson[0].second);
      lesson.erase(lesson.begin());
      show_stalls(*inspected, out);
    }
  }
  if (owner != nullptr && owner->kind != RooflineRow::Kind::autotuning) add_bound(*owner, out);
  add_operator(row, out);
  out.begin(is_kernel ? "Its launch" : "Its transfer");
  is_kernel ? add_configuration(config, out) : add_transfer(row, config, out);
  add_launch(row, out);
  out.add_time("Start", row.start);
  add_track(event, out);
  out.begin("How it uses the device");
  for (const auto& [topic, text] : lesson) out.add(topic, text);
  if (is_kernel) {
    out.begin("What its name says");
    out.add({}, origin_in_words(name));
    for (const auto& [part, meaning] : parts_in_words(name)) out.add(part, meaning);
  }
  out.begin("Arguments");
  if (const std::string full = trace.text(config.name); printable(full) != out.details.title)
    out.add("Full name", full);
  out.add("Build options", trace.text(config.build_options));
  out.add("Graph", value_of(row.graph), Unit::none);
  add_arguments(with_numbers(trace.text(row.arguments), {row.external_id}), out);
  out.add_stack(trace.site_of_label(row.op_label));
}

}  // namespace

void describe(const EventRef& event, DetailsWriter& writer) {
  writer.details.subject = writer.timeline.subject_of(event.lane, event.subject);
  writer.details.title = writer.timeline.short_name(event);
  writer.details.subject.is_work() ? describe_work(event, writer) : describe_slice(event, writer);
}

}  // namespace ridgeline
