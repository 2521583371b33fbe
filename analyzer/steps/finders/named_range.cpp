// Steps are the ranges that the user names with --step.

#include "analyzer/steps/finders/marks.h"

namespace ridgeline {

StepFinder named_range_finder() {
  const auto find = [](const Search& search) {
    if (!search.is_wanted) return std::vector<HostStep>();
    std::unordered_map<Id, bool> by_name;
    Marks marks;
    for (const HostSlice& slice : search.outline.events.slices_starting_in({kUnknown, search.time.to})) {
      const auto [entry, is_new] = by_name.try_emplace(slice.role->name_id);
      if (is_new) entry->second = search.is_wanted(slice.role->name);
      if (entry->second) marks.push_back(&slice);
    }
    return steps_inside(search, marks);
  };
  return {"range", Marking::whole_step, find};
}

}  // namespace ridgeline
