// The configurations that a program launches, what they cost, and which of them are worth inspecting.
#pragma once

#include <regex.h>

#include <memory>
#include <mutex>
#include <optional>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "collector/cuda/kernel_arguments.h"
#include "schemas/inspected.h"

namespace ridgeline::cuda {

// A kernel with its sizes, at one place in the program's order. A library gives many problems the same sizes, and the
// launch before tells most of them apart.
struct Configuration {
  int64_t number = 0;
  std::string symbol;
  CUcontext context = nullptr;
  size_t hash_of_sizes = 0;
  bool follows_itself = false;

  int64_t last_launch = 0;  // counted over all configurations
  int64_t longest_pause = 0;
  // Since the last kernel that was new.
  int64_t era = 0;
  int64_t launches = 0;
  int64_t gpu_ns = 0;

  std::vector<int64_t> recent_ns;
  CUpti_ActivityKernel9 last_record{};

  bool is_judged = false;
  size_t next_pass = 0;
  inspected::Counts counts;
};

// Records come from another thread than launches, and CUPTI is never called under this lock.
class Configurations {
 public:
  using Handle = std::shared_ptr<Configuration>;

  // `pattern` is for demangled names. If it is empty, the costliest kernels are wanted.
  explicit Configurations(const char* pattern);

  Handle add_launch(const Launch& launch, const CUpti_CallbackData& call);
  void add_record(const CUpti_ActivityKernel9& kernel);
  // Its record then tells nothing of its usual time.
  void forget_launch(uint32_t correlation);

  // It keeps coming back while no new kernel appears, so warm-up seems to be over.
  [[nodiscard]] bool calls_for_choice(const Configuration& configuration) const;
  [[nodiscard]] int choices_since_new_kernel() const { return choices_; }
  // It has been away for much longer than ever before.
  [[nodiscard]] bool has_left(const Configuration& configuration) const;
  // Those of the context that lack some of the passes. Every launch so far should have had its record.
  std::vector<Handle> choose(CUcontext context, size_t passes);
  // Its last record, with the median of its recent times.
  [[nodiscard]] CUpti_ActivityKernel9 usual_record(const Configuration& configuration) const;
  // Whether a graph runs this kernel, and has not been seen to before.
  bool is_new_in_graph(const CUpti_ActivityKernel9& kernel);
  void clear();

 private:
  void start_era();
  [[nodiscard]] bool is_wanted(const Configuration& configuration) const;

  mutable std::mutex mutex_;
  std::optional<regex_t> pattern_;
  std::unordered_map<size_t, Handle> by_place_;
  std::unordered_map<uint32_t, std::pair<Handle, int64_t>> in_flight_;  // by correlation, with the era
  std::unordered_set<size_t> symbols_;
  std::unordered_set<size_t> in_graphs_;
  int64_t launches_ = 0;
  int64_t era_ = 0;
  int64_t start_of_era_ = 0;
  int64_t shortest_era_ = 0;  // in launches
  int choices_ = 0;           // in this era
};

}  // namespace ridgeline::cuda
