#include "analyzer/analysis/waiting/host_parts.h"

#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {

void for_each_host_part(const AnalysedExcerpt& events, Id thread, TimeRange time,
                        const std::function<void(const HostPart&)>& visit) {
  const HostActivities& host = events.host();
  host.for_each(thread, time, [&](const HostActivity& activity, TimeRange whole) {
    const auto add = [&](const HostSample* sample, Id track, TimeRange part, const HostSample* waiting = nullptr) {
      visit({&activity, sample, track, length_of(part), length_of(whole), waiting, part.from});
    };
    const bool loads = activity.cause == IdleCause::data_loading;
    if (loads || activity.outermost == nullptr)
      return host.samples.follow(thread, whole, loads ? TimeRange{} : TimeRange{activity.from, activity.to}, loads,
                                 add);
    host.samples.for_each(thread, whole, add);
  });
}

std::string_view operator_of(const HostActivity& activity, Roles& roles) {
  return activity.outermost != nullptr ? without_prefix(roles.of(*activity.outermost).name, Meaning::backward_wrapper)
                                       : "";
}

}  // namespace ridgeline
