// Gives the work on one stream of a JAX or TensorFlow profile its operators.
//
// The profile names the instruction of an eager kernel, but of a graph's kernels only the graph. There a fusion is
// known by its kernel's name. Twins share a kernel and libraries name their own, so those are told by the program's
// schedule.
#pragma once

#include "analyzer/sources/common/foreign_trace.h"
#include "analyzer/sources/xprof/hlo_module.h"

namespace ridgeline {

struct XprofWork {
  Id track;
  ForeignTrace::Times times;
  Config config;
  WorkEvent work;
};

// What the profile says of the operator of some work. Any of it may be missing.
struct StatedOperator {
  const HloModule* module = nullptr;
  std::string_view kernel;
  std::string_view instruction;
  std::string_view name_stack;  // JAX's, or TensorFlow's "scope/name:Type"
};

class StreamOperators {
 public:
  explicit StreamOperators(ForeignTrace& trace) : trace_(trace) {}

  // In the stream's order.
  void add(XprofWork work, const StatedOperator& stated);
  void finish() { end_launch(); }

 private:
  using Launcher = HloModule::Launcher;

  void add_from_graph(XprofWork work, const Launcher& named);
  void end_launch();
  void place_waiting(std::span<const Launcher> libraries);
  OperatorLevel level_of(const Launcher& launcher, bool has_site);
  OperatorLevel level_of(const HloOperator& found, const Site& site, Pass pass);
  OperatorLevel level_without_program(const StatedOperator& stated);
  void pass_on(XprofWork work, std::optional<OperatorLevel> level, bool starts_call);

  ForeignTrace& trace_;
  const HloModule* module_ = nullptr;
  const Launcher* last_ = nullptr;  // null unless the place in the schedule is certain
  bool is_at_start_ = true;         // of the program, as far as is known
  int64_t launch_ = kUnknown;
  bool last_is_in_launch_ = false;
  std::vector<XprofWork> waiting_;      // of this launch, since its last fusion
  const Launcher* inferred_ = nullptr;  // the running call, if only the schedule told it
  // Of the last eager call.
  std::string operator_;
  Id first_work_ = kUnknown;
  std::map<std::pair<const Launcher*, bool>, OperatorLevel> levels_;
};

}  // namespace ridgeline
