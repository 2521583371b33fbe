// cuDNN's older functions for convolutions.
#include "collector/cuda/libraries/cudnn_tensors.h"
#include "collector/cuda/libraries/hooks.h"

namespace ridgeline::cuda {
namespace {

// The positions of the descriptors, whichever of them is the result.
struct ConvolutionForm {
  const char* name;
  size_t input;
  size_t weights;
  size_t output;
};

constexpr auto kConvolutionForms = std::to_array<ConvolutionForm>({{"cudnnConvolutionForward", 2, 4, 11},
                                                                   {"cudnnConvolutionBiasActivationForward", 2, 4, 16},
                                                                   {"cudnnConvolutionBackwardData", 11, 2, 4},
                                                                   {"cudnnConvolutionBackwardFilter", 2, 11, 4}});

}  // namespace

void hook_cudnn(Library& library) {
  const Library::Getter of_tensor = library.getter("cudnnGetTensorNdDescriptor");
  const Library::Getter of_filter = library.getter("cudnnGetFilterNdDescriptor");
  for (const ConvolutionForm& form : kConvolutionForms) {
    library.add_operator(form.name, form.name, [=](const Arguments& given, DescribedCall& call) {
      const auto read = [&](size_t position) {
        constexpr int kMostDimensions = 8;
        std::array<int, kMostDimensions> sizes{};
        std::array<int, kMostDimensions> strides{};
        int type = -1, rank = 0, format = 0;
        if (const void* descriptor = given.pointer(position); descriptor != nullptr && position == form.weights) {
          of_filter(descriptor, kMostDimensions, &type, &format, &rank, sizes.data());
        } else if (descriptor != nullptr) {
          of_tensor(descriptor, kMostDimensions, &type, &rank, sizes.data(), strides.data());
        }
        return CudnnTensor{{sizes.begin(), sizes.begin() + std::clamp(rank, 0, kMostDimensions)}, cudnn_type(type)};
      };
      const CudnnConvolution convolution{read(form.input), read(form.weights), read(form.output)};
      if (!convolution.is_sound()) return;
      Operands operands(call.inputs);
      operands.add(convolution.input.type, convolution.input.sizes, convolution.share_of_input());
      for (const CudnnTensor* tensor : {&convolution.weights, &convolution.output})
        operands.add(tensor->type, tensor->sizes);
      operands.state_work(convolution.flops(), convolution.weights.type->number, true);
    });
  }
  hook_cudnn_graphs(library);
}

}  // namespace ridgeline::cuda
