#include "collector/cuda/inspection/round.h"

#include <algorithm>

namespace ridgeline::cuda {
namespace {

// Stalls come first: after a kernel's code has been patched for counting, sampling may not recognise it.
constexpr size_t kFirstCounterPass = 1, kFirstTensorPass = 3;

bool lacks_tensor_flops(const inspected::Counts& counts) {
  using enum inspected::Count;
  const std::array kinds{tensor_fp64_flops, tensor_tf32_flops, tensor_fp16_flops, tensor_bf16_flops,
                         tensor_fp8_flops,  tensor_fp4_flops,  tensor_int8_flops};
  return counts.uses_tensor_cores() &&
         std::ranges::none_of(kinds, [&](inspected::Count kind) { return counts[kind] > 0; });
}

}  // namespace

#ifdef RIDGELINE_HAS_PROFILING
size_t all_passes() { return kFirstCounterPass + counter_passes(); }
#else
size_t all_passes() {
  throw Unavailable("This Ridgeline was built without the CUPTI headers of CUDA 12.6, which --inspect needs.");
}
void keep_lines_of(const CUpti_ModuleResourceData& /*module*/) {}
std::unique_ptr<Pass> new_stall_pass(CUcontext /*context*/, int64_t /*longest_kernel_ns*/) { return nullptr; }
std::unique_ptr<Pass> new_counter_pass(CUcontext /*context*/, size_t /*position*/) { return nullptr; }
#endif

Round::Round(const Configurations& all, std::vector<Configurations::Handle> chosen)
    : all_(all), waiting_(std::move(chosen)), context_(waiting_.at(0)->context) {}

bool Round::is_over() {
  std::erase_if(waiting_, [&](const Configurations::Handle& each) {
    if (each->next_pass >= all_passes()) return true;
    each->is_judged = !all_.has_left(*each);
    return !each->is_judged;
  });
  return waiting_.empty();
}

size_t Round::due_pass() const {
  size_t first = SIZE_MAX;
  for (const Configurations::Handle& each : waiting_) first = std::min(first, each->next_pass);
  return first;
}

bool Round::wants(const Configuration& configuration) const {
  return configuration.next_pass == due_pass() &&
         std::ranges::any_of(waiting_,
                             [&](const Configurations::Handle& each) { return each.get() == &configuration; });
}

bool Round::before_launch() {
  while (position_ != due_pass() && due_pass() < all_passes()) {
    pass_.reset();
    position_ = due_pass();
    int64_t longest_ns = 0;
    for (const Configurations::Handle& each : waiting_) {
      const CUpti_ActivityKernel9 usual = all_.usual_record(*each);
      longest_ns = std::max(longest_ns, static_cast<int64_t>(usual.end - usual.start));
    }
    pass_ = position_ < kFirstCounterPass ? new_stall_pass(context_, longest_ns)
                                          : new_counter_pass(context_, position_ - kFirstCounterPass);
    for (const Configurations::Handle& each : waiting_)
      each->next_pass += pass_ == nullptr && each->next_pass == position_ ? 1 : 0;
  }
  if (pass_ != nullptr) pass_->before_launch();
  return pass_ != nullptr;
}

Findings Round::after_launch(Configuration& configuration) {
  Findings findings = pass_->after_launch(configuration.counts);
  configuration.next_pass = std::max(configuration.next_pass, position_ + 1);
  if (configuration.next_pass >= kFirstTensorPass && !lacks_tensor_flops(configuration.counts))
    configuration.next_pass = all_passes();
  return findings;
}

}  // namespace ridgeline::cuda
