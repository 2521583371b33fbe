// The events that a row of a report stands for.
#pragma once

#include <algorithm>
#include <map>
#include <memory>
#include <set>

#include "analyzer/base/time_range.h"
#include "analyzer/store/keys.h"
#include "analyzer/store/rows.h"

namespace ridgeline {

// What an event is an instance of.
struct Subject {
  Id label = kUnknown;  // a slice's own, or that of the work's innermost operator
  Id config = kUnknown;
  Id device = kUnknown;
  Id path = 0;

  [[nodiscard]] bool is_work() const { return known(config); }
};

// One collective, on each rank that takes part.
struct Meeting {
  std::map<int64_t, TimeRange> times;  // by rank
  int64_t last_rank = kUnknown;        // to arrive

  [[nodiscard]] TimeRange extent() const {
    TimeRange all{kForever, kUnknown};
    for (const auto& [rank, time] : times) all = {std::min(all.from, time.from), std::max(all.to, time.to)};
    return all;
  }
  // A rank's time in it beyond that of the last.
  [[nodiscard]] int64_t wait_ns(int64_t rank) const {
    return length_of(times.at(rank)) - length_of(times.at(last_rank));
  }
};

struct Members {
  std::set<Id> labels;            // with their own GPU work; kUnknown for work that has no operator
  std::set<PathKey> work;         // the path is kUnknown if any will do
  std::optional<TimeRange> time;  // a step, or a stretch that shows these events
  std::shared_ptr<const Meeting> meeting;

  void add_work(const ConfigKey& key) { work.insert({key.config, key.device, kUnknown}); }
  void add_work(const PathKey& key) { work.insert(key); }
  [[nodiscard]] bool has_events() const { return !labels.empty() || !work.empty(); }
  [[nodiscard]] bool has_slices() const { return !labels.empty() && known(*labels.rbegin()); }
  [[nodiscard]] bool has(const Subject& subject) const {
    return labels.contains(subject.label) || work.contains({subject.config, subject.device, kUnknown}) ||
           work.contains({subject.config, subject.device, subject.path});
  }
  // For rows of one report, perhaps of different times.
  [[nodiscard]] bool overlaps(const Members& other) const {
    return std::ranges::any_of(labels, [&](Id label) { return other.labels.contains(label); }) ||
           std::ranges::any_of(work, [&](const auto& each) { return other.work.contains(each); });
  }
};

}  // namespace ridgeline
