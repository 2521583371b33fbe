// The details of a pass, a range, a module or an operator on a stream.
#include <fmt/ranges.h>

#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/timeline/details_writer.h"

namespace ridgeline {

void describe(const PickedPart& picked, DetailsWriter& writer) {
  constexpr size_t kMostOwners = 6;
  constexpr int64_t kMostWorkRead = 200'000;
  struct Owner {
    std::string name;
    int64_t ns = 0;
    EventRef longest;
  };
  const Trace& trace = writer.trace;
  const ModelPart& part = picked.part;
  std::map<std::string, Owner> by_name;
  int64_t launches = 0;
  int64_t gpu_ns = 0;
  std::optional<WorkRow> first;
  Trace::Cursor<WorkRow> cursor(trace, writer.timeline.outline().tree.nodes.at(picked.node).lanes, part.time);
  for (std::optional<WorkRow> work; launches < kMostWorkRead && (work = cursor.next()); ++launches) {
    if (!first) first = work;
    const bool names_operators = part.level.tier != ModelTier::op && known(work->op_label);
    Owner& owner = by_name[names_operators ? trace.text(trace.label(work->op_label).name)
                                           : writer.timeline.short_name(event_of(*work))];
    if (!known(owner.longest.lane) || work->duration > owner.longest.end - owner.longest.start)
      owner.longest = event_of(*work);
    accumulate(owner.ns, work->running_ns());
    accumulate(gpu_ns, work->running_ns());
  }
  writer.details.title = printable(part.name);
  writer.add("On the GPU", format_duration(length_of(part.time)));
  writer.add("Work", fmt::format("{} in {}{}", format_duration(gpu_ns), cursor.next() ? "its first " : "",
                                 counted(launches, "launch", "launches")));
  if (!first) return;
  writer.details.child = event_of(*first);
  writer.details.launch_or_work = launch_of(writer.timeline, *first);
  if (part.level.tier == ModelTier::op) {
    if (known(first->op))
      writer.details.parent = slice_around(writer.timeline, first->launch_lane, launch_time(*first), first->op);
    writer.add("Shapes", shapes_of(trace, first->op_label));
    writer.add_site(trace.site_of_work(*first));
  } else if (part.level.tier == ModelTier::module) {
    std::vector<std::string> levels = levels_of_module(trace.site_of_work(*first).module);
    levels.resize(std::min<size_t>(levels.size(), part.level.depth + 1));
    writer.add("Module", fmt::to_string(fmt::join(levels, " > ")));
  }
  if (part.range) writer.details.parent = part.range;
  writer.add_link("On the host", writer.details.parent);
  std::vector<Owner> owners;
  for (auto& [name, owner] : by_name) owners.push_back({name, owner.ns, owner.longest});
  sort_stably(owners, std::greater{}, &Owner::ns);
  owners.resize(std::min(owners.size(), kMostOwners));
  writer.begin("What takes longest");
  for (const Owner& owner : owners) writer.add(format_duration(owner.ns), owner.name, owner.longest);
}

}  // namespace ridgeline
