// A trace as a viewer reads it.
#pragma once

#include <memory>

#include "analyzer/query/members.h"
#include "analyzer/steps/roles.h"
#include "analyzer/timeline/lane_reader.h"
#include "analyzer/timeline/step_index.h"
#include "analyzer/timeline/track_tree.h"

namespace ridgeline {

// What is worked out once for a trace, and shared among threads.
struct Outline {
  explicit Outline(const Trace& trace);

  Header header;
  TimeRange time;  // never empty
  StepIndex steps;
  TrackTree tree;
  std::vector<AwaitedPassRow> awaited_passes;
  std::unordered_map<Id, std::string> kernel_names;  // short ones, by configuration
};

// Not for use from two threads at once; open one for each.
class Timeline {
 public:
  Timeline(const fs::path& file, std::shared_ptr<const Outline> outline)
      : trace_(file), outline_(std::move(outline)), lanes_(trace_) {}

  [[nodiscard]] const Trace& trace() const { return trace_; }
  [[nodiscard]] const Outline& outline() const { return *outline_; }
  LaneReader& lanes() { return lanes_; }

  [[nodiscard]] Subject subject_of(Id lane, SubjectCode code) const;
  [[nodiscard]] Subject subject_of(const PathKey& work) const;
  [[nodiscard]] std::string full_name(const Subject& subject) const;
  // Printable.
  [[nodiscard]] std::string short_name(const Subject& subject) const;
  [[nodiscard]] std::string short_name(const EventRef& event) const {
    return short_name(subject_of(event.lane, event.subject));
  }
  // A slice's own; for work, that of its operator or else its launch.
  [[nodiscard]] Site site_of(const Subject& subject) const;
  Account account_of(SubjectCode work) { return roles_.of_config(config_in(work)).account; }

 private:
  Trace trace_;
  std::shared_ptr<const Outline> outline_;
  LaneReader lanes_;
  Roles roles_{trace_};
};

inline EventRef event_of(const WorkRow& work) {
  return {work.lane, work.start, work.id, work.end(), code_of_work(work.config, work.path)};
}

inline EventRef event_of(const SliceRow& slice, const Header& header) {
  return {slice.lane, slice.start, slice.id, known(slice.duration) ? slice.end() : header.end_ns, slice.label};
}

}  // namespace ridgeline
