// Fourier transforms. A complex one of N points counts as 5 N log2(N) FLOPs, and a real one as half of that.
#include <cmath>

#include "analyzer/model/costs/models.h"

namespace ridgeline::models {
namespace {

// (input, dimensions, normalisation, ...). The last of those dimensions is the one that a real transform halves.
Work fourier_transform(const OperatorCall& call) {
  const Tensor& input = call.tensor(0);
  const Sizes dimensions = call.optional_integers(1).value_or(Sizes{});
  require(!dimensions.empty() && input.elements() > 0);
  const bool from_real = call.name().ends_with("r2c");
  const bool to_real = call.name().ends_with("c2r");
  const double last = input.size(dimensions.back());
  const double output_last = to_real                     ? static_cast<double>(call.integer(3))
                             : from_real && call.flag(3) ? std::floor(last / 2) + 1
                                                         : last;
  double points = to_real ? output_last / last : 1;
  const double elements = input.elements() * points;
  for (const int64_t dimension : dimensions) points *= input.size(dimension);
  const double output_bytes = input.dense_bytes() / last * output_last * (from_real ? 2 : to_real ? 0.5 : 1);
  return {std::round((from_real || to_real ? 2.5 : 5) * elements * std::log2(points)),
          input.bytes_to_read() + output_bytes, input.type.in_arithmetic()};
}

}  // namespace

Models transforms_models() {
  Models models;
  models.add(kAten, "_fft_c2c _fft_r2c _fft_c2r", fourier_transform);
  return models;
}

}  // namespace ridgeline::models
