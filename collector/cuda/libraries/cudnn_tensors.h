// What both of cuDNN's interfaces describe.
#pragma once

#include <algorithm>
#include <vector>

#include "collector/cuda/libraries/operands.h"

namespace ridgeline::cuda {

struct CudnnTensor {
  std::vector<int64_t> sizes;
  std::optional<DataType> type;
};

// Sizes are in the order of batch, channels and space, whatever the layout. A gradient stands for its tensor.
struct CudnnConvolution {
  CudnnTensor input;
  CudnnTensor weights;
  CudnnTensor output;

  [[nodiscard]] bool is_sound() const {
    const size_t rank = weights.sizes.size();
    return weights.type && rank >= 3 && input.sizes.size() == rank && output.sizes.size() == rank &&
           output.sizes[1] > 0;
  }
  // The weights are applied once at each place of the output.
  [[nodiscard]] double flops() const {
    return 2 * volume_of(output.sizes) / static_cast<double>(output.sizes[1]) * volume_of(weights.sizes);
  }
  // A stride longer than the kernel skips some of it.
  [[nodiscard]] double share_of_input() const {
    double share = 1;
    for (size_t axis = 2; axis < input.sizes.size(); ++axis)
      share *= std::min(
          1.0, volume_of(std::array{output.sizes[axis], weights.sizes[axis]}) / static_cast<double>(input.sizes[axis]));
    return share;
  }
};

}  // namespace ridgeline::cuda
