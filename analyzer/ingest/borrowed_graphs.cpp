#include "analyzer/ingest/borrowed_graphs.h"

#include <algorithm>
#include <utility>

namespace ridgeline {

void BorrowedGraphs::add(Graph graph) {
  std::vector<Graph>& alike = graphs_[graph.paths.size()][graph.tokens];
  // Another file with the same is another rank's.
  if (alike.empty() || alike[0].file == graph.file) alike.push_back(std::move(graph));
}

void BorrowedGraphs::note_launch(Id track, int64_t correlation) {
  if (empty()) return;
  const size_t* early = early_work_.find(correlation);
  replays_of_file_.try_emplace(correlation, Replay{track, correlation, early != nullptr ? *early : 0});
}

void BorrowedGraphs::note_work(int64_t correlation) {
  if (const auto found = replays_of_file_.find(correlation); found != replays_of_file_.end()) {
    ++found->second.nodes;
  } else if (!empty()) {
    const size_t* early = early_work_.find(correlation);
    early_work_.set(correlation, early != nullptr ? *early + 1 : 1);
  }
}

void BorrowedGraphs::end_file() {
  for (const auto& [correlation, replay] : std::exchange(replays_of_file_, {})) replays_.push_back(replay);
  early_work_ = RecentMap<int64_t, size_t>(kMostEarlyWork);
}

void BorrowedGraphs::settle(const std::vector<Id>& tracks) {
  for (Replay& replay : replays_) replay.track = tracks.at(replay.track);
  std::ranges::sort(replays_);
}

const BorrowedGraphs::Graph* BorrowedGraphs::replayed_by(Id track, int64_t correlation, const Step& step) {
  const auto replay = std::ranges::lower_bound(replays_, Replay{track, correlation, 0});
  if (replay == replays_.end() || replay->track != track || replay->correlation != correlation) return nullptr;
  const auto by_tokens = graphs_.find(replay->nodes);
  if (by_tokens == graphs_.end() || (step.tokens == 0 && by_tokens->second.size() > 1)) return nullptr;
  const auto fitting = by_tokens->second.lower_bound(step.tokens);
  if (fitting == by_tokens->second.end()) return nullptr;
  const std::vector<Graph>& alike = fitting->second;
  if (std::ranges::all_of(alike, [&](const Graph& each) { return each.paths == alike[0].paths; })) return alike.data();
  Progress& progress = progress_by_track_[track];
  if (progress.step != step.id) progress = {step.id};
  const size_t position = progress.replays_by_nodes[replay->nodes]++;
  return known(step.id) && position < alike.size() ? &alike[position] : nullptr;
}

}  // namespace ridgeline
