#include "analyzer/reports/summary/step_work.h"

#include <numeric>

#include "analyzer/analysis/operators/modules.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/words/device_words.h"
#include "analyzer/reports/words/roofline_words.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

// As when a library's model is called from one line, which then tells its operators no further apart.
bool modules_tell_more(const Trace& trace, const StepWork& work) {
  TimeBySite lines;
  TimeBySite modules;
  int64_t all_ns = 0;
  for (const StepWork::Operator& each : work.operators) {
    for (const auto& [line, ns] : each.ns_by_site(trace, OperatorGrouping::source)) accumulate(lines[line], ns);
    for (const auto& [module, ns] : each.ns_by_site(trace, OperatorGrouping::module)) accumulate(modules[module], ns);
    accumulate(all_ns, each.gpu_ns);
  }
  return lines[costliest_of(lines)] > all_ns / 2 && modules[{}] < all_ns / 2 && modules.size() > 2;
}

}  // namespace

Bars bars_of_step(const StepGroup& steps, const StepWork& work) {
  const double kernel_ns = std::accumulate(work.compute_by_bound.begin(), work.compute_by_bound.end(), 0.0);
  return ledger_bars(steps, [&](Account account, Bars::Bar& bar) {
    if (account == Account::compute && kernel_ns > 0) {
      // Kernels that overlap share the time that they cover.
      TimeByBound times = work.compute_by_bound;
      for (int64_t& ns : times) ns = std::llround(static_cast<double>(ns) * static_cast<double>(bar.ns) / kernel_ns);
      bar.bounds = split_by_bound(times);
      bar.ns_by_bound.assign(times.begin(), times.end());
    }
    if (account == Account::copy && !work.copies.empty()) {
      const auto& [kind, most] =
          *std::ranges::max_element(work.copies, {}, [](auto& entry) { return entry.second.ns; });
      bar.detail = (work.copies.size() > 1 ? "most: " : "") +
                   copy_in_words(kind.first, kind.second, work.mean(most.bytes), most.bytes, most.ns);
    }
  });
}

Table operators_per_step(const Trace& trace, const StepWork& work) {
  constexpr size_t kMostRows = 7;
  std::vector<StepWork::Operator> rows = work.operators;
  int64_t all_ns = 0;
  for (const StepWork::Operator& each : rows) accumulate(all_ns, each.gpu_ns);
  if (rows.size() > kMostRows) {
    StepWork::Operator rest{counted(std::ssize(rows) - kMostRows + 1, "other"), 0, 0, {}, {}, {}, {}};
    for (; rows.size() >= kMostRows; rows.pop_back()) {
      rest.calls += rows.back().calls;
      accumulate(rest.gpu_ns, rows.back().gpu_ns);
    }
    rows.push_back(rest);
  }
  const bool shows_modules = modules_tell_more(trace, work);
  const auto place_of = [&](const StepWork::Operator& each) {
    const std::string module =
        shows_modules ? costliest_module(each.ns_by_site(trace, OperatorGrouping::module)).module : "";
    return !module.empty() ? module : costliest_of(each.ns_by_site(trace, OperatorGrouping::source)).place();
  };
  return table_of(rows, {}, [&](RowBuilder row, const StepWork::Operator& each) {
    const auto* bound = std::ranges::max_element(each.ns_by_bound);
    const bool is_arithmetic = each.arithmetic_ns > each.gpu_ns / 2;
    const std::optional<double> amount = is_arithmetic ? each.flops : each.bytes;
    const auto gpu_ns = static_cast<double>(std::max<int64_t>(each.gpu_ns, 1));
    row.add("name", each.name, Unit::name, "Operator, per step")
        .add("calls", std::round(10 * each.calls / work.steps) / 10, Unit::none, "Calls")
        .add("gpu_ns", work.mean(each.gpu_ns), Unit::ns, "GPU time")
        .add("share", ratio(each.gpu_ns, all_ns), Unit::fraction, "Share")
        .add_for_people("Bound", *bound > 0 ? kBoundNames.at(bound - each.ns_by_bound.data()) : "")
        .add_for_people(
            "Achieved",
            amount ? for_people(1e9 * *amount / gpu_ns, is_arithmetic ? Unit::flops_per_s : Unit::bytes_per_s) : "",
            Unit::bytes_per_s, Shown::unless_cramped)
        .add("efficiency", each.least_ns ? Value(*each.least_ns / gpu_ns) : Value(), Unit::fraction, "Of roof",
             Shown::if_known)
        .add_for_people(shows_modules ? "Costliest module" : "Costliest line", place_of(each), Unit::description,
                        Shown::if_known)
        .add_for_people("Costliest sizes", each.longest != nullptr ? sizes_in_words(trace, *each.longest) : "",
                        Unit::description, Shown::if_room);
  });
}

}  // namespace ridgeline
