// Takes some configurations through all passes, with another launch for each. Changing the pass takes 200 ms, so all of
// them have one pass before any has the next.
#pragma once

#include "collector/cuda/inspection/configurations.h"
#include "collector/cuda/inspection/passes.h"

namespace ridgeline::cuda {

// Throws Unavailable if this build has none.
size_t all_passes();

class Round {
 public:
  Round(const Configurations& all, std::vector<Configurations::Handle> chosen);

  // Lets go of those that are no longer launched. They may be chosen again.
  bool is_over();
  [[nodiscard]] bool wants(const Configuration& configuration) const;

  // For a launch that it wants. The GPU is idle at both. The first returns false if there is nothing to count.
  bool before_launch();
  Findings after_launch(Configuration& configuration);

 private:
  [[nodiscard]] size_t due_pass() const;

  const Configurations& all_;
  std::vector<Configurations::Handle> waiting_;
  CUcontext context_;
  std::unique_ptr<Pass> pass_;
  size_t position_ = SIZE_MAX;  // of that
};

}  // namespace ridgeline::cuda
