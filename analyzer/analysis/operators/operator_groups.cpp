#include "analyzer/analysis/operators/operator_groups.h"

#include <tuple>

#include "analyzer/analysis/operators/modules.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

class OperatorGroups {
 public:
  OperatorGroups(const Selection& selection, OperatorGrouping grouping)
      : trace_(selection.trace()), grouping_(grouping), is_as_drawn_(selection.filter().is_as_drawn) {
    if (trace_.header().has_operators()) {
      const int64_t kinds = bit(SliceKind::op) | bit(SliceKind::range) | bit(SliceKind::call);
      for (const auto& [key, totals] : selection.slice_totals(kinds, Medians::unneeded)) add_slices(key.label, totals);
    }
    if (is_as_drawn_) {
      for (const auto& [key, totals] : selection.path_totals()) {
        const bool has_operator = key.path > 0 && known(trace_.operator_path(key.path)[0].operator_label);
        add_by_path(has_operator ? key.path : kUnknown, {totals.calls, totals.gpu_ns + totals.waiting_ns});
      }
    } else {
      for (const auto& [key, totals] : selection.indirect_work_totals()) add_by_path(key.path, totals);
    }
    if (grouping == OperatorGrouping::source) {
      for (const auto& [key, totals] : selection.path_totals()) move_to_its_launch(key.path, totals);
    }
  }

  std::vector<OperatorGroup> take() {
    std::vector<OperatorGroup> groups;
    groups.reserve(groups_.size());
    while (!groups_.empty()) {
      auto entry = groups_.extract(groups_.begin());
      OperatorGroup& group = groups.emplace_back(std::move(entry.mapped()));
      std::tie(group.name, group.kind, group.inputs, group.site) = std::move(entry.key());
    }
    return groups;
  }

 private:
  OperatorGroup& group_of(Id label_id) {
    const Label label = trace_.label(label_id);
    OperatorGroup& group =
        groups_[{operator_name(trace_, label), label.kind,
                 grouping_ == OperatorGrouping::shape ? operators_.of(label_id).shapes : InputShapes{},
                 site_for(trace_, label_id, grouping_)}];
    group.members.labels.insert(label_id);
    return group;
  }

  void add_slices(Id label_id, const SliceTotals& totals) {
    if (!counts_in_operator_table(trace_.label(label_id).kind) || totals.as_operator.calls == 0) return;
    OperatorGroup& group = group_of(label_id);
    OperatorTotals own = totals.as_operator;
    // The work that these calls launched may run long after.
    if (is_as_drawn_) own.gpu_ns = own.self_gpu_ns = 0;
    group.totals.merge(own);
    group.unfinished += totals.calls - totals.duration.count;
  }

  // The work is the innermost operator's own, and part of the total of each level around it.
  void add_by_path(Id innermost, const IndirectWorkTotals& work) {
    if (!known(innermost)) return add_without_operator(work);
    bool is_owned = false;
    std::set<const OperatorGroup*> credited;
    for (const OperatorLevel& level : trace_.operator_path(innermost)) {
      OperatorGroup& group = group_of(level.label);
      if (trace_.label(level.label).kind == SliceKind::op && !std::exchange(is_owned, true))
        accumulate(group.totals.self_gpu_ns, work.gpu_ns);
      if (!credited.insert(&group).second) continue;
      accumulate(group.totals.gpu_ns, work.gpu_ns);
      if (level.is_first_node != 0) accumulate(group.replayed_calls, work.calls);
    }
  }

  void add_without_operator(const IndirectWorkTotals& work) {
    OperatorGroup& group = groups_[{}];
    group.totals.merge({.calls = work.calls, .self_gpu_ns = work.gpu_ns, .gpu_ns = work.gpu_ns});
    group.members.labels = {kUnknown};
  }

  // A native program's own kernels have no operator, but the calls that launch them have lines.
  void move_to_its_launch(Id path, const PathTotals& work) {
    const Id label = path > 0 ? trace_.operator_path(path)[0].label : kUnknown;
    if (!known(label) || trace_.label(label).kind != SliceKind::call || !known(trace_.label(label).site)) return;
    const int64_t ns = work.gpu_ns + work.waiting_ns;
    group_of(label).totals.merge(
        {.calls = trace_.header().has_operators() ? 0 : work.calls, .self_gpu_ns = ns, .gpu_ns = ns});
    groups_[{}].totals.merge({.calls = -work.calls, .self_gpu_ns = -ns, .gpu_ns = -ns});
    if (groups_[{}].totals.calls <= 0) groups_.erase(groups_.find({}));
  }

  const Trace& trace_;
  OperatorGrouping grouping_;
  bool is_as_drawn_;
  Operators operators_{trace_};
  std::map<std::tuple<std::string, std::optional<SliceKind>, InputShapes, Site>, OperatorGroup> groups_;
};

}  // namespace

OperatorTable group_operators(const Selection& selection, OperatorGrouping grouping) {
  OperatorTable table{OperatorGroups(selection, grouping).take()};
  table.is_as_drawn = selection.filter().is_as_drawn;
  for (const OperatorGroup& group : table.groups) {
    table.all.merge(group.totals);
    table.has_replays = table.has_replays || group.replayed_calls > 0;
    table.has_compiling = table.has_compiling || pass_opened_by(group.name) == Pass::compilation;
  }
  sort_stably(table.groups, std::greater{},
              [](const OperatorGroup& group) { return std::pair(group.totals.self_gpu_ns, group.totals.self_cpu_ns); });
  return table;
}

std::vector<SiteGroup> group_by_site(const OperatorTable& table) {
  std::map<Site, SiteGroup> by_site;
  for (const OperatorGroup& group : table.groups) {
    if (group.site == Site{}) continue;
    const Site site{group.site.file, group.site.line, with_layers_merged(group.site.module)};
    // The first that comes is the costliest.
    by_site.try_emplace(site, SiteGroup{site, {}, group.name}).first->second.totals.merge(group.totals);
  }
  std::vector<SiteGroup> sites;
  for (auto& [site, group] : by_site) sites.push_back(std::move(group));
  sort_stably(sites, std::greater{}, [&](const SiteGroup& group) {
    return table.has_gpu() ? group.totals.self_gpu_ns : group.totals.self_cpu_ns;
  });
  return sites;
}

}  // namespace ridgeline
