#include "analyzer/ingest/launch_table.h"

namespace ridgeline {
namespace {

// However large their graphs, this many launches may be running side by side.
constexpr size_t kLaunchesAlwaysKept = 16;

}  // namespace

void LaunchTable::add(Id process, const SliceRow& call, CallRole role, Scopes scopes) {
  const Key key{call.correlation, process};
  if (const auto found = by_key_.find(key); found != by_key_.end()) {
    const Launch& outer = *found->second;
    // A driver call inside the runtime call that made it.
    if (call.start >= outer.start && call.end() <= outer.start + outer.duration) {
      for (const LiveSlices::Handle scope : scopes.slices) slices_.release(scope);
      return;
    }
    retire(found->second);
  }
  waiting_.launches.push_back({.key = key,
                               .id = call.id,
                               .lane = call.lane,
                               .start = call.start,
                               .duration = call.duration,
                               .label = call.label,
                               .is_graph = role == CallRole::graph_launch,
                               .must_start_work = (call.flags & kMustStartWork) != 0,
                               .scopes = std::move(scopes)});
  if (role == CallRole::graph_launch && !borrowed_.empty()) {
    const ServedSteps::Step step = steps_.around(waiting_.launches.back().scopes.slices);
    waiting_.launches.back().borrowed =
        borrowed_.replayed_by(writer_.header().lanes[call.lane].track, call.correlation, {step.id, step.tokens});
  }
  waiting_.load += load_of(waiting_.launches.back());
  by_key_.emplace(key, std::prev(waiting_.launches.end()));
  trim(waiting_);
}

Id LaunchTable::borrowed_path(Id process, int64_t correlation) const {
  const auto found = borrowed_.empty() ? by_key_.end() : by_key_.find({correlation, process});
  if (found == by_key_.end()) return kUnknown;
  const Launch& launch = *found->second;
  const bool has_node = launch.borrowed != nullptr && launch.parts.size() < launch.borrowed->paths.size();
  return has_node ? launch.borrowed->paths[launch.parts.size()] : kUnknown;
}

bool LaunchTable::join(Id process, WorkRow& work, ConfigKey key, bool ran) {
  const auto found = by_key_.find({work.correlation, process});
  if (found == by_key_.end()) return false;
  Launch& launch = *found->second;
  work.launch = launch.id;
  work.launch_lane = launch.lane;
  work.launch_lead = work.start - launch.start;
  work.launch_duration = launch.duration;
  work.launch_position = std::ssize(launch.parts);
  std::optional<LiveSlices::Handle> innermost_operator;
  for (size_t position = 0; const LiveSlices::Handle scope : launch.scopes.slices) {
    const bool is_waiting = position++ < launch.scopes.of_waiting_thread;
    if (ran) slices_.credit_work(scope, work, !is_waiting && !paths_.has_name(work.path, slices_[scope].name));
    if (slices_[scope].kind == SliceKind::op) innermost_operator = scope;
  }
  if (known(work.path)) work.path = paths_.replayed(work.path, launch.scopes.slices);
  if (innermost_operator) slices_.give_work(*innermost_operator, work);
  if (known(work.op)) work.path = paths_.path_of(launch.scopes.slices, *innermost_operator, work);
  if (launch.scopes.is_compilers_trial && !known(work.op)) {
    work.op_label = kUnknown;
    work.pass = Pass::compilation;
  }
  // A graph's launch does not tell where its nodes come from.
  if (!known(work.op_label) &&
      (launch.scopes.is_compilers_trial || (!launch.is_graph && known(writer_.site_of_label(launch.label)))))
    work.path = writer_.operator_level(
        {.label = launch.label, .pass = launch.scopes.is_compilers_trial ? Pass::compilation : Pass::forward});

  Queue& from = queue_of(launch);
  from.load -= load_of(launch);
  launch.parts.push_back({work.start, key});
  Queue& to = queue_of(launch);
  to.load += load_of(launch);
  to.launches.splice(to.launches.end(), from.launches, found->second);
  trim(to);
  return true;
}

void LaunchTable::finish() {
  for (Queue* queue : {&served_, &served_graphs_, &waiting_}) {
    while (!queue->launches.empty()) retire(queue->launches.begin());
  }
}

LaunchTable::Queue& LaunchTable::queue_of(const Launch& launch) {
  if (launch.parts.empty()) return waiting_;
  return launch.is_graph ? served_graphs_ : served_;
}

void LaunchTable::trim(Queue& queue) {
  while (queue.load > queue.capacity && queue.launches.size() > kLaunchesAlwaysKept) retire(queue.launches.begin());
}

void LaunchTable::retire(std::list<Launch>::iterator launch) {
  const int64_t parts = std::ssize(launch->parts);
  if (parts == 0 && launch->must_start_work) writer_.header().count(Anomaly::launches_without_work);
  if (parts > 1) writer_.write(SharedLaunchRow{launch->id, parts});
  for (int64_t position = 0; position < parts; ++position) {
    const Part& part = launch->parts[position];
    writer_.tiles().add_launch_share(part.start, part.key, launch_share(launch->duration, position, parts));
  }
  for (const LiveSlices::Handle scope : launch->scopes.slices) slices_.release(scope);
  Queue& queue = queue_of(*launch);
  queue.load -= load_of(*launch);
  by_key_.erase(launch->key);
  queue.launches.erase(launch);
}

}  // namespace ridgeline
