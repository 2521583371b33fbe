// What `prof-run --inspect` counts in one launch of a kernel. The names are public, and docs/kernels.md explains them.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <limits>
#include <string_view>

namespace ridgeline::inspected {

// Of the overhead slices that hold the findings, and of their track.
inline constexpr std::string_view kSliceName = "Inspecting a kernel";

// Memory is moved in sectors.
inline constexpr double kSectorBytes = 32;
inline constexpr double kWarpThreads = 32;

// clang-format off
#define RIDGELINE_COUNTS(COUNT) \
  COUNT(fp32_adds) COUNT(fp32_multiplies) COUNT(fp32_multiply_adds) COUNT(fp64_adds) COUNT(fp64_multiplies) \
  COUNT(fp64_multiply_adds) COUNT(fp16_adds) COUNT(fp16_multiplies) COUNT(fp16_multiply_adds) COUNT(conversions) \
  COUNT(instructions) COUNT(thread_instructions) COUNT(loads) COUNT(load_bytes) COUNT(load_sectors) COUNT(stores) \
  COUNT(store_bytes) COUNT(store_sectors) COUNT(async_loads) COUNT(async_load_bytes) COUNT(async_load_sectors) \
  COUNT(bulk_copies) COUNT(global_reductions) COUNT(global_atomics) COUNT(shared_accesses) COUNT(shared_atomics) \
  COUNT(local_accesses) COUNT(local_sectors) COUNT(memory_read_bytes) COUNT(memory_written_bytes) COUNT(l2_sectors) \
  COUNT(bank_conflicts) COUNT(tensor_instructions) COUNT(tensor_pipe_halves) COUNT(warp_cycles) COUNT(active_cycles) \
  COUNT(atomic_unit_cycles) COUNT(l2_cycles) COUNT(tensor_fp64_flops) COUNT(tensor_tf32_flops) \
  COUNT(tensor_fp16_flops) COUNT(tensor_bf16_flops) COUNT(tensor_fp8_flops) COUNT(tensor_fp4_flops) \
  COUNT(tensor_int8_flops)
// clang-format on

#define RIDGELINE_AS_ENUMERATOR(name) name,
#define RIDGELINE_AS_TEXT(name) #name,
enum class Count : int64_t { RIDGELINE_COUNTS(RIDGELINE_AS_ENUMERATOR) };
inline constexpr std::array kCountNames{RIDGELINE_COUNTS(RIDGELINE_AS_TEXT)};
#undef RIDGELINE_AS_TEXT
#undef RIDGELINE_AS_ENUMERATOR
#undef RIDGELINE_COUNTS

// Launches of one kernel and size are taken to do the same work if their times are this near.
inline bool are_alike(double a_ns, double b_ns) { return std::abs(a_ns - b_ns) <= 0.15 * std::fmax(a_ns, b_ns) + 1000; }

// NaN where nothing was counted.
class Counts {
 public:
  Counts() { values_.fill(std::numeric_limits<double>::quiet_NaN()); }

  double& operator[](Count count) { return values_.at(static_cast<size_t>(count)); }
  double operator[](Count count) const { return values_.at(static_cast<size_t>(count)); }
  [[nodiscard]] bool has(Count count) const { return !std::isnan((*this)[count]); }
  [[nodiscard]] double or_zero(Count count) const { return has(count) ? (*this)[count] : 0; }

  // The compiler also loads constants with a multiply-add of halves, which runs on the tensor pipe.
  [[nodiscard]] bool uses_tensor_cores() const {
    using enum Count;
    const double halves =
        has(tensor_pipe_halves) ? or_zero(tensor_pipe_halves) : or_zero(fp16_multiply_adds) / kWarpThreads;
    const double others = or_zero(tensor_instructions) - halves;
    return others > kWarpThreads && others > or_zero(instructions) / 1000 && others > halves / 4;
  }

 private:
  std::array<double, kCountNames.size()> values_;
};

}  // namespace ridgeline::inspected
