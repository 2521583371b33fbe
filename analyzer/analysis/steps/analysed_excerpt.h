// An excerpt with what its events mean, what each thread and device was doing, and what recording it cost.
#pragma once

#include "analyzer/analysis/steps/excerpt.h"
#include "analyzer/analysis/waiting/host_activities.h"
#include "analyzer/steps/ledger.h"
#include "analyzer/steps/recording_cost.h"

namespace ridgeline {

struct AnalysedExcerpt {
  AnalysedExcerpt(const Trace& trace, Roles& known_roles, Excerpt rows);
  AnalysedExcerpt(const AnalysedExcerpt&) = delete;
  AnalysedExcerpt& operator=(const AnalysedExcerpt&) = delete;
  ~AnalysedExcerpt() = default;

  Excerpt excerpt;
  Roles& roles;
  Events events;
  Accounts accounts;
  RecordingCost cost;

  [[nodiscard]] const Header& header() const { return trace_.header(); }
  [[nodiscard]] const HostActivities& host() const;

 private:
  const Trace& trace_;
  mutable std::optional<HostActivities> host_;  // made when it is first needed
};

}  // namespace ridgeline
