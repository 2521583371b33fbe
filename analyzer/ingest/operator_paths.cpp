#include "analyzer/ingest/operator_paths.h"

#include <algorithm>
#include <utility>

namespace ridgeline {

Id OperatorPaths::path_of(const std::vector<LiveSlices::Handle>& scopes, LiveSlices::Handle innermost,
                          const WorkRow& work) {
  const bool counts = known(work.duration) && writer_.stays_on_device(work.config);
  Id path = kUnknown;
  for (const LiveSlices::Handle scope : scopes) {
    LiveSlices::Slice& slice = slices_[scope];
    if (slice.kind != SliceKind::op) continue;
    Id arguments = sizing_arguments(slice.row.arguments);
    if (served_.needs_lengths(slice.name))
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
  const bool attends = std::ranges::any_of(names, [&](Id name) { return served_.needs_lengths(name); });
  const Id lengths = attends ? served_.around(scopes).lengths : kUnknown;
  if (!known(lengths)) return captured_path;
  std::vector<OperatorLevel> levels;
  for (Id level = captured_path; known(level); level = levels.back().caller)
    levels.push_back(writer_.captured_level(level));
  Id path = kUnknown;
  for (size_t i = levels.size(); i-- > 0;) {
    if (served_.needs_lengths(names[i])) levels[i].arguments = writer_.merged_arguments(levels[i].arguments, lengths);
    levels[i].caller = path;
    path = writer_.operator_level(levels[i]);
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
