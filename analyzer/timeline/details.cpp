#include "analyzer/timeline/details.h"

#include <fmt/format.h>

#include <sstream>

#include "analyzer/base/json.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/kernel_columns.h"
#include "analyzer/reports/words/kernel_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/timeline/ruler.h"

namespace ridgeline {
namespace {

constexpr size_t kLongestValue = 4000;
constexpr size_t kMostArguments = 200;
constexpr size_t kMostLinksToWork = 8;
constexpr size_t kLongestGlance = 90;

std::string shapes_of(const Trace& trace, Id label) {
  const std::string text = shapes_in_words(Operators(trace).of(label).shapes);

  return text == "-" ? "" : text;
}

class Describer {
 public:
  Describer(Timeline& timeline, const EventRef& event)
      : timeline_(timeline),
        trace_(timeline.trace()),
        event_(event),
        subject_(timeline.subject_of(event.lane, event.subject)) {}

  Details describe(const Roofline* roofline) {
    details_ = {timeline_.short_name(subject_), subject_};
    subject_.is_work() ? add_work(row_of<WorkRow>(trace_, event_), roofline)
                       : add_slice(row_of<SliceRow>(trace_, event_));
    std::erase_if(details_.sections, [](const Details::Section& section) { return section.facts.empty(); });
    return std::move(details_);
  }

 private:
  void begin(std::string title) { details_.sections.push_back({std::move(title)}); }

  // What is unknown is left out.
  void add(const std::string& name, const std::string& value, const std::optional<EventRef>& link = {}) {
    if (value.empty()) return;
    const bool is_cut = value.size() > kLongestValue;
    details_.sections.back().facts.push_back(
        {printable(name), printable(is_cut ? valid_utf8(value.substr(0, kLongestValue)) + "..." : value), link});
  }
  void add(const std::string& name, const Value& value, Unit unit) {
    if (value.index() != 0) add(name, for_people(value, unit));
  }
  void add_time(const std::string& name, int64_t ns) {
    if (known(ns)) add(name, exact_duration(ns));
  }
  void add_link(const std::string& name, const std::optional<EventRef>& event) {
    if (event) add(name, timeline_.short_name(timeline_.subject_of(event->lane, event->subject)), event);
  }
  void add_track() {
    const TrackTree& tree = timeline_.outline().tree;
    add("Track", tree.path_of(tree.places.at(event_.lane).node));
  }

  void add_site(const Site& site) {
    if (!site.file.empty()) add("Source", fmt::format("{}:{}", site.file, site.line));
    add("Module", site.module);
  }
  void add_stack(Id label) {
    begin("Python stack, from the innermost");
    std::istringstream frames(trace_.site_of_label(label).stack);
    for (std::string frame; details_.sections.back().facts.size() < kMostArguments && std::getline(frames, frame, ';');)
      add({}, frame);
  }

  void add_arguments(const std::string& json) {
    const Json arguments = parsed_json(json);
    if (!arguments.is_object()) return;
    for (const auto& [key, value] : arguments.items()) {
      if (details_.sections.back().facts.size() == kMostArguments)
        return add({}, "There are more; prof-analyze sql has them all.");
      add(key, value.is_string() ? text_of(value) : dumped(value));
    }
  }

  void add_slice(const SliceRow& row) {
    const Label label = trace_.label(row.label);
    begin({});
    if (label.kind != SliceKind::mark)
      add("Duration", known(row.duration) ? exact_duration(row.duration) : "unfinished");
    if (row.child_ns > 0 && known(row.duration)) add_time("Self", std::max<int64_t>(0, row.duration - row.child_ns));
    add_time("Start", row.start);
    add("Shapes", shapes_of(trace_, row.label));
    add_site(trace_.site_of_label(row.label));
    add("Category", trace_.text(label.category));
    add("Domain", trace_.text(label.domain));
    if ((row.flags & kFailed) != 0) add("Result", "failed");
    add_track();
    if (known(row.parent)) add_link("Inside", slice_around(timeline_, row.lane, row.start, row.parent));
    if (const std::optional<EventRef> forward = forward_operator_of(timeline_, row)) {
      add_link("Forward", forward);
      details_.arrows.push_back({forward->lane, forward->start, row.lane, row.start});
    }
    add_launched_work(row);
    for (const Arrow& arrow : flows_of(timeline_, event_)) details_.arrows.push_back(arrow);
    begin("Arguments");
    add_arguments(trace_.text(label.tensors));
    add_arguments(with_numbers(trace_.text(row.arguments), row.numbers));
    add_stack(row.label);
  }

  void add_launched_work(const SliceRow& row) {
    begin("GPU work");
    add("Launches", value_of(row.gpu_count), Unit::count);
    add_time("GPU time", row.gpu_ns);
    const std::vector<WorkRow> work = work_launched_in(timeline_, row);
    for (size_t i = 0; i < work.size(); ++i) {
      const WorkRow& each = work[i];
      details_.arrows.push_back(arrow_to(each));
      if (i == kMostLinksToWork) add({}, "and more");
      if (i >= kMostLinksToWork) continue;
      add_link(format_duration(each.duration),
               EventRef{each.lane, each.start, each.id, each.end(), code_of_work(each.config, each.path)});
    }
  }

  void add_work(const WorkRow& row, const Roofline* roofline) {
    const Config config = trace_.config(row.config);
    const RooflineRow* owner = roofline != nullptr ? roofline->row_of(subject_) : nullptr;
    begin({});
    add_time("Duration", row.duration);
    add_time("Start", row.start);
    add_operator(row);
    if (config.kind == WorkKind::kernel) {
      add_configuration(config);
    } else {
      add_transfer(row, config);
    }
    if (owner != nullptr && owner->kind != RooflineRow::Kind::autotuning) add_bound(*owner);
    add_launch(row);
    add_track();
    if (config.kind == WorkKind::kernel) add_explanation(config, owner);
    begin("Arguments");
    if (const std::string name = timeline_.full_name(subject_); printable(name) != details_.title)
      add("Full name", name);
    add("Build options", trace_.text(config.build_options));
    add("Graph", value_of(row.graph), Unit::none);
    add_arguments(with_numbers(trace_.text(row.arguments), {row.external_id}));
    add_stack(row.op_label);
  }

  void add_operator(const WorkRow& row) {
    if (!known(row.op_label)) return add_site(trace_.site_of_path(row.path));
    const std::string name = trace_.text(trace_.label(row.op_label).name);
    if (known(row.op)) {
      add("Operator", name, slice_around(timeline_, row.launch_lane, row.start - row.launch_lead, row.op));
    } else {
      add("Operator", name + ", when its graph was captured");
    }
    add("Shapes", shapes_of(trace_, row.op_label));
    add_site(trace_.site_of_label(row.op_label));
    if (row.pass == Pass::forward) return;
    if (const Value pass = name_of(row.pass, kPassNames); pass.index() != 0) {
      add("Pass", std::get<std::string>(pass) +
                      (known(row.forward_label) ? " of " + trace_.text(trace_.label(row.forward_label).name) : ""));
    }
  }

  void add_configuration(const Config& config) {
    add("Global size", value_of(config.shape.global), Unit::dimensions);
    add("Grid", value_of(config.shape.grid), Unit::dimensions);
    add("Block", value_of(config.shape.block), Unit::dimensions);
    add("Buffers", buffer_sizes_cell(trace_.text(config.buffer_sizes)), Unit::byte_list);
    const Occupancy occupancy = occupancy_of(config.shape, trace_.header().devices.at(subject_.device).properties);
    if (!occupancy.fraction) return;
    std::string limiter = for_people(limiter_cell(occupancy), Unit::none);
    std::ranges::replace(limiter, '_', ' ');
    add("Occupancy", for_people(*occupancy.fraction, Unit::fraction) + ", limited by " + limiter);
  }

  void add_transfer(const WorkRow& row, const Config& config) {
    add("Direction", name_of(config.direction, kDirectionNames), Unit::none);
    add("Memory", name_of(config.memory, kMemoryKindNames), Unit::none);
    add("Size", value_of(row.bytes), Unit::bytes);
    if (known(row.bytes) && config.memory != MemoryKind::mapped)
      add("Rate", ratio(row.bytes, row.duration, 1e9), Unit::bytes_per_s);
  }

  void add_bound(const RooflineRow& owner) {
    const std::string bound = kBoundNames.at(static_cast<size_t>(owner.verdict.bound));
    if (!owner.efficiency()) return add("Bound", bound);
    add("Bound",
        fmt::format("{}; {} reaches {}{} of its roof over {}", bound,
                    owner.kind == RooflineRow::Kind::op ? owner.short_name : "it",
                    owner.basis == Basis::footprint ? "at most " : "", for_people(*owner.efficiency(), Unit::fraction),
                    counted(owner.performance.calls, "call")));
  }

  void add_launch(const WorkRow& row) {
    if (!known(row.launch)) return add("Launch", "not in the trace");
    add_link("Launch", launch_of(timeline_, row));
    const int64_t parts = trace_.parts_of_launch(row.launch);
    add("Launch time", exact_duration(row.launch_duration) + (parts > 1 ? ", shared by " + format_count(parts) : ""));
    add_time("Queue time", std::max<int64_t>(0, row.launch_lead - row.launch_duration));
    add_time("Delay", row.delay_ns);
    details_.arrows.push_back(arrow_to(row));
  }

  void add_explanation(const Config& config, const RooflineRow* owner) {
    const KernelName name = decode_kernel_name(trace_.text(config.name));
    if (owner != nullptr) {
      const auto own = std::ranges::find_if(owner->kernels, [&](const RooflineRow::Kernel& each) {
        return each.inspection != Sampling::no_counters && each.config.name == config.name &&
               each.config.shape.grid == config.shape.grid;
      });
      const Launches launches =
          launches_of(trace_, *owner, own != owner->kernels.end() ? *own : RooflineRow::Kernel{config}, name);
      begin("How it uses the device");
      const Lesson lesson = launches.kernel.inspected != nullptr ? Lesson::left_out : Lesson::given;
      for (const auto& [topic, text] : launches_in_words(trace_, launches, name, lesson)) add(topic, text);
    }
    begin("What its name says");
    add({}, origin_in_words(name));
    for (const auto& [part, meaning] : parts_in_words(name)) add(part, meaning);
  }

  Timeline& timeline_;
  const Trace& trace_;
  const EventRef& event_;
  Subject subject_;
  Details details_;
};

}  // namespace

Details details_of(Timeline& timeline, const EventRef& event, const Roofline* roofline) {
  return Describer(timeline, event).describe(roofline);
}

std::vector<std::string> glance_at(Timeline& timeline, const EventRef& event) {
  const Trace& trace = timeline.trace();
  const Subject subject = timeline.subject_of(event.lane, event.subject);
  const bool is_unfinished = !subject.is_work() && !known(row_of<SliceRow>(trace, event).duration);
  std::vector<std::string> lines{
      timeline.short_name(subject),
      fmt::format("{} at {}", is_unfinished ? "Unfinished, begun" : format_duration(event.end - event.start),
                  exact_duration(event.start))};
  if (known(subject.label)) {
    const std::string owner = subject.is_work() ? trace.text(trace.label(subject.label).name) + " " : "";
    if (const std::string line = owner + shapes_of(trace, subject.label); !line.empty())
      lines.push_back(printable(line));
  }
  const Site site = known(subject.label) ? trace.site_of_label(subject.label) : trace.site_of_path(subject.path);
  if (!site.file.empty()) lines.push_back(printable(site.place()));
  for (std::string& line : lines) line = fit_names({line}, kLongestGlance)[0];
  return lines;
}

std::vector<std::string> glance_at(Timeline& timeline, const TrackNode& counter, int64_t time_ns) {
  const std::optional<double> value = timeline.lanes().value_at(counter.lanes[0], time_ns);
  const bool is_sampled = !known(counter.validity) || timeline.lanes().value_at(counter.validity, time_ns) > 0;
  if (!value || !is_sampled || time_ns > timeline.outline().time.to) return {};
  return {counter.name, counter.in_words(*value) + " at " + exact_duration(time_ns)};
}

}  // namespace ridgeline
