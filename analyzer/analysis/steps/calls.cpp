#include "analyzer/analysis/steps/calls.h"

#include <unordered_map>

namespace ridgeline {

namespace {

// What a piece of work is to its operator's call, which includes the work of the operators that it calls.
enum class Part { first, further, by_helper };

Part part_of(const Trace& trace, const WorkRow& work, const RooflineRow& row) {
  const std::vector<OperatorLevel> path = trace.operator_path(work.path);
  for (auto level = path.rbegin(); level != path.rend() && row.basis == Basis::declared; ++level) {
    if (operator_name(trace, trace.label(level->label)) == row.name)
      return level->is_first_node != 0 ? Part::first : Part::further;
  }
  const OperatorLevel innermost = path.at(0);
  if (operator_name(trace, trace.label(innermost.operator_label)) != row.name) return Part::by_helper;
  return innermost.is_first_own_work != 0 ? Part::first : Part::further;
}

}  // namespace

std::vector<GpuCall> calls_of(const Trace& trace, const Roofline& roofline, std::span<const WorkRow> launched,
                              Id device) {
  std::vector<GpuCall> calls;
  std::unordered_map<Id, Part> parts;                     // by path
  std::unordered_map<const RooflineRow*, size_t> latest;  // each row's last call that has started
  for (const WorkRow& work : launched) {
    if (trace.header().track_of(work.lane).device != device) continue;
    const RooflineRow* row = roofline.row_of({kUnknown, work.config, device, value_or(work.path, 0)});
    const bool is_of_operator = row != nullptr && row->kind == RooflineRow::Kind::op;
    if (is_of_operator && !parts.contains(work.path)) parts[work.path] = part_of(trace, work, *row);
    const Part part = is_of_operator ? parts[work.path] : Part::first;
    const bool follows_own = is_of_operator && !calls.empty() && calls.back().row == row;
    size_t position = calls.size() - 1;
    // The operators that a call has run in between may have rows of their own.
    if (part == Part::further && latest.contains(row)) {
      position = latest[row];
    } else if (!follows_own || (part == Part::first && calls.back().is_counted)) {
      position = calls.size();
      calls.push_back({.row = row, .is_counted = false});
    }
    if (part == Part::first) {
      calls[position].is_counted = true;
      latest[row] = position;
    }
    calls[position].work.push_back(&work);
    accumulate(calls[position].gpu_ns, work.running_ns());
  }
  return calls;
}

}  // namespace ridgeline
