// A product runs without the tensor cores that could take it.

#include "analyzer/analysis/advice/findings.h"
#include "analyzer/analysis/advice/rules/kernel_savings.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

// The share of the peak that a well-tuned product reaches.
constexpr double kReachOfProducts = 0.7;

bool is_poorly_aligned(const std::string& kernel) {
  return std::ranges::any_of(std::array{"align1", "align2"}, [&](const char* word) {
    const size_t at = kernel.find(word);
    return at != std::string::npos && std::isdigit(static_cast<unsigned char>(kernel[at + 6])) == 0;
  });
}

// An operator's longest kernel may be a helper, such as the sum for a bias.
const WorkRow* longest_product_of(const StepEvidence& step, const GpuCall& call) {
  const WorkRow* longest = nullptr;
  for (const WorkRow* work : call.work) {
    const KernelName& name = step.names.of(step.events.roles.of(*work).config.name);
    const bool multiplies =
        name.role || name.tensor_cores == true || (name.tensor_cores && !name.library.starts_with("ATen"));
    if (multiplies && (longest == nullptr || work->running_ns() > longest->running_ns())) longest = work;
  }
  return longest;
}

// Without shapes, a library's product of float32 that fills the GPU for long is taken to be as near its peak as usual.
void add_product_without_shapes(const StepEvidence& step, const GpuCall& call, KernelSavings& savings) {
  constexpr int64_t kShortestNs = 100'000;
  const Config& config = step.events.roles.of(*call.work[0]).config;
  const KernelName& name = step.names.of(config.name);
  const Roofs& roofs = *call.row->roofs;
  if (name.role != TiledOutput::Role::product || name.tensor_cores != false || name.type != NumberType::fp32 ||
      !known(name.tile[0]) || call.gpu_ns < kShortestNs || blocks_of(config.shape) < step.device().properties.sms ||
      !roofs.peak(NumberType::tf32) || !roofs.peak(NumberType::fp32))
    return;
  savings.add({&call, 1}, roofs.peak(NumberType::fp32)->per_s / roofs.peak(NumberType::tf32)->per_s,
              {.facts = {{"kernel", call.row->short_name}}, .why = "why_by_name", .fix = "use_tf32"});
}

Finding find_tensor_cores(const StepEvidence& step) {
  KernelSavings savings(step);
  for (const GpuCall& call : step.calls) {
    if (call.row != nullptr && call.row->kind == RooflineRow::Kind::kernel)
      add_product_without_shapes(step, call, savings);
    if (call.row == nullptr || call.row->kind != RooflineRow::Kind::op || !call.row->performance.work.is_product)
      continue;
    const WorkRow* product = longest_product_of(step, call);
    if (product == nullptr) continue;
    const RooflineRow& row = *call.row;
    const Work& work = row.performance.work;
    const Id kernel = step.events.roles.of(*product).config.name;
    const bool is_narrow = work.type == NumberType::fp16 || work.type == NumberType::bf16;
    const bool is_misaligned = is_narrow && is_poorly_aligned(step.trace.text(kernel));
    if ((step.names.of(kernel).tensor_cores != false && !is_misaligned) ||
        (!is_narrow && work.type != NumberType::fp32))
      continue;
    const bool has_tf32 = row.roofs->peak(NumberType::tf32).has_value();
    const NumberType type = is_narrow ? work.type : has_tf32 ? NumberType::tf32 : NumberType::fp16;
    const std::optional<double> better_ns =
        tuned_ns(row, per_call(row, work.flops), per_call(row, work.bytes), type, kReachOfProducts);
    // What its bytes or its few blocks bound gains nothing from faster arithmetic.
    if (!better_ns || (row.verdict.bound == Bound::latency) || (!is_narrow && row.verdict.bound != Bound::compute))
      continue;
    const bool is_convolution = means(row.name, Meaning::convolution);
    const char* fix = is_narrow        ? (is_convolution ? "pad_channels" : "pad_sizes")
                      : !has_tf32      ? "use_half"
                      : is_convolution ? "use_tf32_in_convolutions"
                                       : "use_tf32";
    savings.add({&call, 1}, *better_ns / static_cast<double>(gpu_ns_of({&call, 1})),
                {.facts = {{"operator", row.short_name}, {"shapes", row.inputs}},
                 .why = is_misaligned ? "why_misaligned" : "why",
                 .fix = fix});
  }
  return savings.finding();
}

}  // namespace

Rule tensor_cores_rule() { return {find_tensor_cores}; }

}  // namespace ridgeline
