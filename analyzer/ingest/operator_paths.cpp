#include "analyzer/ingest/operator_paths.h"

#include <algorithm>
#include <utility>

namespace ridgeline {

Id OperatorPaths::path_of(const std::vector<LiveSlices::Handle>& scopes, LiveSlices::Handle innermost,
                          const WorkRow& work) {
  const bool counts = known(work.duration) && writer_.stays_on_device(work.config);
  // Only the innermost attention gets the lengths, since its own inputs may show that they do not hold.
  const auto attention = std::find_if(scopes.rbegin(), scopes.rend(), [&](LiveSlices::Handle scope) {
    return slices_[scope].kind == SliceKind::op && served_.needs_lengths(slices_[scope].name);
  });
  Id path = kUnknown;
  for (const LiveSlices::Handle scope : scopes) {
    LiveSlices::Slice& slice = slices_[scope];
    if (slice.kind != SliceKind::op) continue;
    Id arguments = sizing_arguments(slice.row.arguments);
    if (attention != scopes.rend() && scope == *attention)
      arguments = writer_.merged_arguments(arguments, served_.around(scopes).lengths);
    path = writer_.operator_level(
        {.caller = path,
         .label = slice.row.label,
         .arguments = arguments,
         .is_first_node = counts && !std::exchange(slice.has_work, true),
         .operator_label = slice.row.label,
         .pass = slice.pass,
         .is_first_own_work = scope == innermost && counts && !std::exchange(slice.has_own_work, true)});
  }
  return path;
}

bool OperatorPaths::has_name(Id captured_path, Id name) {
  return known(captured_path) && std::ranges::count(names_on(captured_path), name) > 0;
}

Id OperatorPaths::replayed(Id captured_path, const std::vector<LiveSlices::Handle>& scopes) {
  const std::vector<Id>& names = names_on(captured_path);
  const auto attention = std::ranges::find_if(names, [&](Id name) { return served_.needs_lengths(name); });
  const Id lengths = attention != names.end() ? served_.around(scopes).lengths : kUnknown;
  if (!known(lengths)) return captured_path;
  std::vector<OperatorLevel> levels{writer_.captured_level(captured_path)};
  while (std::ssize(levels) <= attention - names.begin())
    levels.push_back(writer_.captured_level(levels.back().caller));
  levels.back().arguments = writer_.merged_arguments(levels.back().arguments, lengths);
  Id path = levels.back().caller;
  for (; !levels.empty(); levels.pop_back()) {
    levels.back().caller = path;
    path = writer_.operator_level(levels.back());
  }
  return path;
}

const std::vector<Id>& OperatorPaths::names_on(Id captured_path) {
  const auto [names, is_new] = names_by_captured_path_.try_emplace(captured_path);
  for (Id level = captured_path; is_new && known(level); level = writer_.captured_level(level).caller)
    names->second.push_back(writer_.stored_label(writer_.captured_level(level).label).name);
  return names->second;
}

Id OperatorPaths::sizing_arguments(Id arguments) {
  constexpr size_t kMostRemembered = 100'000;
  if (!known(arguments)) return kUnknown;
  if (sizing_arguments_.size() >= kMostRemembered) sizing_arguments_.clear();
  const auto [entry, is_new] = sizing_arguments_.try_emplace(arguments);
  if (is_new) entry->second = writer_.arguments(arguments_that_size_work(writer_.stored_text(arguments)));
  return entry->second;
}

}  // namespace ridgeline
