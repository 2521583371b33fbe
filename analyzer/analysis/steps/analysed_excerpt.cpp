#include "analyzer/analysis/steps/analysed_excerpt.h"

namespace ridgeline {
namespace {

Events events_of(const Excerpt& excerpt, const Header& header, Roles& roles) {
  Events events;
  for (const SliceRow& row : excerpt.slices) events.slices.push_back(HostSlice::of(row, header));
  for (const WorkRow& row : excerpt.work) events.work.push_back(DeviceWork::of(row, header));
  events.find_roles(roles);
  return events;
}

}  // namespace

AnalysedExcerpt::AnalysedExcerpt(const Trace& trace, Roles& known_roles, Excerpt rows)
    : excerpt(std::move(rows)),
      roles(known_roles),
      events(events_of(excerpt, trace.header(), roles)),
      accounts(events),
      cost(events, trace.header()),
      trace_(trace) {}

const HostActivities& AnalysedExcerpt::host() const {
  if (!host_) host_.emplace(trace_, excerpt, roles);
  return *host_;
}

}  // namespace ridgeline
