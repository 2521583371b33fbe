#include "analyzer/base/registry.h"

#include "analyzer/steps/finder.h"

namespace ridgeline {

#define FINDER(name) RIDGELINE_REGISTERED(StepFinder, name##_finder)

// Steps are stored with their finder's position, so raise kDerivedVersion with any change.
const std::vector<StepFinder>& step_finders() {
  // clang-format off
  static const std::vector<StepFinder> kFinders{
      FINDER(named_range),
      FINDER(served_step),
      FINDER(profiler_step),
      FINDER(usual_range),
      FINDER(optimizer),
      FINDER(xla_module),
      FINDER(backward_pass),
      FINDER(generation),
      FINDER(forward_call),
      FINDER(pattern),
      FINDER(whole_run),
  };
  // clang-format on
  return kFinders;
}

}  // namespace ridgeline
