#include "analyzer/analysis/waiting/host_activities.h"

namespace ridgeline {
namespace {

struct OpenActivities {
  std::vector<std::pair<int64_t, HostActivity>> open;  // with their ends

  void close_until(int64_t time_ns, std::vector<HostActivity>& all) {
    while (!open.empty() && open.back().first <= time_ns) {
      const int64_t end_ns = open.back().first;
      open.pop_back();
      all.push_back(open.empty() ? HostActivity{} : open.back().second);
      all.back().from = end_ns;
    }
  }

  void add(const SliceRow& slice, const SliceRole& role, std::vector<HostActivity>& all) {
    close_until(slice.start, all);
    HostActivity inner = open.empty() ? HostActivity{} : open.back().second;
    inner.from = slice.start;
    inner.cause = std::min(inner.cause, role.cause);
    if (inner.outermost == nullptr) inner.outermost = &slice;
    inner.innermost = &slice;
    if (role.kind == SliceKind::op) inner.innermost_operator = &slice;
    inner.is_backward = inner.is_backward || role.pass == Pass::backward;
    open.emplace_back(std::min(slice.end(), open.empty() ? kForever : open.back().first), inner);
    all.push_back(inner);
  }
};

}  // namespace

HostActivities::HostActivities(const Trace& trace, const Excerpt& excerpt, Roles& roles)
    : samples(trace, excerpt.process, excerpt.time) {
  const Header& header = trace.header();
  std::unordered_map<Id, OpenActivities> threads;
  for (const SliceRow& slice : excerpt.slices) {
    const SliceRole& role = roles.of(slice);
    const Id thread = header.lanes.at(slice.lane).track;
    if ((role.cause == IdleCause::host_other && role.kind != SliceKind::call) ||
        header.tracks[thread].kind != TrackKind::thread)
      continue;
    std::vector<HostActivity>& all = by_thread_[thread];
    if (all.empty()) all.emplace_back();
    if (!known(first_thread_) || header.tracks[thread].number == header.processes[excerpt.process].pid)
      first_thread_ = thread;
    threads[thread].add(slice, role, all);
  }
  for (auto& [thread, each] : threads) {
    std::vector<HostActivity>& all = by_thread_[thread];
    each.close_until(kForever - 1, all);
    for (size_t i = 0; i + 1 < all.size(); ++i) all[i].to = all[i + 1].from;
  }
}

void HostActivities::for_each(Id thread, TimeRange time,
                              const std::function<void(const HostActivity&, TimeRange)>& visit) const {
  static const std::vector<HostActivity> kUnseen(1);
  const auto found = by_thread_.find(value_or(thread, first_thread_));
  const std::vector<HostActivity>& all = found != by_thread_.end() ? found->second : kUnseen;
  for (auto each = std::prev(std::ranges::upper_bound(all, time.from, {}, &HostActivity::from));
       each != all.end() && each->from < time.to; ++each) {
    const TimeRange part{std::max(each->from, time.from), std::min(each->to, time.to)};
    if (part.from < part.to) visit(*each, part);
  }
}

}  // namespace ridgeline
