// cuDNN's graphs of operations. A plan cannot be asked what it computes, so descriptors are followed as they are
// filled in: tensors make operations, those make a graph, and engines and plans inherit the graph that they came from.
#include <memory>
#include <mutex>
#include <set>
#include <unordered_map>

#include "collector/cuda/libraries/cudnn_tensors.h"
#include "collector/cuda/libraries/hooks.h"

namespace ridgeline::cuda {
namespace {

// Values of cudnnBackendAttributeName_t.
enum GraphAttribute {
  kPointwiseMode = 0,
  kPointwiseSettings = 750,
  kOperations = 801,
  kTensorType = 901,
  kTensorSizes = 902,
  kTensorId = 906,
  kIsVirtual = 907,
  kIsByValue = 908,
  kRaggedOffsets = 913,
  kProductLeft = 1520,
  kProductOutput = 1522,
  kFirstProductLength = 1525,
  kLastProductLength = 1527,
  kQuery = 2800,
  kKey = 2801,
  kAttentionOutput = 2803,
  kLastPlainAttentionInput = 2805,
};
constexpr int64_t kDescriptorsType = 15;
enum PointwiseMode { kFirstComparison = 300, kGreaterOrEqual = 303, kLastComparison = 305 };

struct ConvolutionAttributes {
  const char* name;
  int input;
  int weights;
  int output;
};
constexpr auto kConvolutionAttributes = std::to_array<ConvolutionAttributes>(
    {{"convolution", 704, 703, 705}, {"input_gradient", 710, 709, 711}, {"weight_gradient", 716, 715, 717}});

// Any descriptor, with only what bears on the work.
struct GraphPart {
  CudnnTensor tensor;
  int64_t id = 0;
  bool is_in_memory = true;
  int64_t pointwise_mode = -1;
  std::map<int64_t, std::shared_ptr<const GraphPart>> parts;  // by attribute
  std::shared_ptr<const DescribedCall> graph;

  [[nodiscard]] const GraphPart* part(int64_t attribute) const {
    const auto found = parts.find(attribute);
    return found != parts.end() ? found->second.get() : nullptr;
  }
  [[nodiscard]] CudnnTensor tensor_at(int64_t attribute) const {
    return part(attribute) != nullptr ? part(attribute)->tensor : CudnnTensor{};
  }
};

struct GraphParts {
  std::mutex mutex;
  std::unordered_map<const void*, GraphPart> by_descriptor;
  std::map<std::string, spool::HashedBytes> names;
};

class GraphWork {
 public:
  void add(const GraphPart& operation) {
    for (const ConvolutionAttributes& each : kConvolutionAttributes) {
      const CudnnConvolution convolution{operation.tensor_at(each.input), operation.tensor_at(each.weights),
                                         operation.tensor_at(each.output)};
      if (!convolution.is_sound()) continue;
      add_product(each.name, convolution.flops(), convolution.weights);
      add_tensor(*operation.part(each.input), convolution.share_of_input());
    }
    if (const CudnnTensor left = operation.tensor_at(kProductLeft); !left.sizes.empty()) {
      const CudnnTensor output = operation.tensor_at(kProductOutput);
      if (products_ == 0) is_square_ = output.sizes.size() >= 2 && output.sizes.back() == output.sizes.end()[-2];
      add_product(products_ == 0   ? "product"
                  : products_ == 1 ? "attention"
                                   : "attention_gradients",
                  2 * volume_of(output.sizes) * static_cast<double>(left.sizes.back()), left);
    }
    if (const CudnnTensor query = operation.tensor_at(kQuery), key = operation.tensor_at(kKey); key.sizes.size() == 4) {
      const double widths = volume_of(query.sizes) + volume_of(operation.tensor_at(kAttentionOutput).sizes);
      add_product("attention", 2 * widths * static_cast<double>(key.sizes[2]), query);
    }
    const GraphPart* settings = operation.part(kPointwiseSettings);
    if (settings != nullptr && settings->pointwise_mode >= kFirstComparison &&
        settings->pointwise_mode <= kLastComparison)
      comparisons_.push_back(settings->pointwise_mode);
    for (const auto& [attribute, part] : operation.parts) {
      depends_on_data_ = depends_on_data_ || part->part(kRaggedOffsets) != nullptr ||
                         (attribute >= kFirstProductLength && attribute <= kLastProductLength) ||
                         attribute > kLastPlainAttentionInput;
      add_tensor(*part, 1);
    }
  }

  DescribedCall finish(std::map<std::string, spool::HashedBytes>& names) {
    const std::string name = std::string("cudnn::") + kind_;
    DescribedCall call{&names.try_emplace(name, name).first->second};
    Operands operands(call.inputs);
    for (const auto& [tensor, share] : tensors_) operands.add(tensor.type, tensor.sizes, share);
    // Attention is masked by comparing rows with columns. One comparison makes it causal, and more make a window.
    const bool is_masked = products_ > 1 && !comparisons_.empty();
    const bool is_causal = is_masked && is_square_ && comparisons_ == std::vector<int64_t>{kGreaterOrEqual};
    const bool knows_flops = type_ && (!is_masked || is_causal);
    if (!depends_on_data_)
      operands.state_work(!knows_flops ? -1
                          : is_causal  ? flops_ / 2
                                       : flops_,
                          type_.value_or(NumberType::fp32), products_ > 0);
    return call;
  }

 private:
  void add_product(const char* kind, double flops, const CudnnTensor& operand) {
    if (products_++ == 0 && operand.type) type_ = operand.type->number;
    kind_ = kind;
    flops_ += flops;
  }

  void add_tensor(const GraphPart& part, double share) {
    if (!part.tensor.sizes.empty() && part.is_in_memory && ids_.insert(part.id).second)
      tensors_.emplace_back(part.tensor, share);
  }

  const char* kind_ = "graph";
  int products_ = 0;
  double flops_ = 0;
  std::optional<NumberType> type_;
  bool is_square_ = false;
  bool depends_on_data_ = false;
  std::vector<int64_t> comparisons_;
  std::set<int64_t> ids_;
  std::vector<std::pair<CudnnTensor, double>> tensors_;
};

void link_parts(GraphParts& all, GraphPart& own, int64_t attribute, std::span<const void* const> others) {
  GraphWork work;
  for (const void* descriptor : others) {
    const auto found = all.by_descriptor.find(descriptor);
    if (found == all.by_descriptor.end()) continue;
    if (attribute == kOperations) {
      work.add(found->second);
    } else if (found->second.graph != nullptr) {
      own.graph = found->second.graph;
    } else {
      own.parts[attribute] = std::make_shared<GraphPart>(found->second);
    }
  }
  if (attribute == kOperations) own.graph = std::make_shared<DescribedCall>(work.finish(all.names));
}

// (descriptor, attribute, type, count, values)
void follow_setting(const Arguments& given) {
  if (given.wide(3) <= 0 || given.pointer(4) == nullptr) return;
  auto& all = spool::immortal<GraphParts>();
  const std::lock_guard lock(all.mutex);
  GraphPart& own = all.by_descriptor[given.pointer(0)];
  const auto count = static_cast<size_t>(given.wide(3));
  const int64_t attribute = given.narrow(1);
  if (given.narrow(2) == kDescriptorsType)
    return link_parts(all, own, attribute, {given.pointer<const void*>(4), count});
  if (attribute == kPointwiseMode) own.pointwise_mode = *given.pointer<int32_t>(4);
  if (attribute == kTensorType) own.tensor.type = cudnn_type(*given.pointer<int32_t>(4));
  if (attribute == kTensorSizes) own.tensor.sizes.assign(given.pointer<int64_t>(4), given.pointer<int64_t>(4) + count);
  if (attribute == kTensorId) own.id = *given.pointer<int64_t>(4);
  if ((attribute == kIsVirtual || attribute == kIsByValue) && *given.pointer<char>(4) != 0) own.is_in_memory = false;
}

// (descriptor, attribute, type, room, where the count goes, values). Heuristics fill in engines' configurations so.
void follow_getting(const Arguments& given) {
  if (given.narrow(2) != kDescriptorsType || given.pointer(5) == nullptr) return;
  auto& all = spool::immortal<GraphParts>();
  const std::lock_guard lock(all.mutex);
  const auto found = all.by_descriptor.find(given.pointer(0));
  if (found == all.by_descriptor.end() || found->second.graph == nullptr) return;
  const std::shared_ptr<const DescribedCall> graph = found->second.graph;
  const int64_t count =
      given.pointer(4) != nullptr ? std::min(given.wide(3), *given.pointer<int64_t>(4)) : given.wide(3);
  for (int64_t i = 0; i < count; ++i) all.by_descriptor[given.pointer<const void*>(5)[i]].graph = graph;
}

}  // namespace

void hook_cudnn_graphs(Library& library) {
  library.add_follower("cudnnBackendSetAttribute", follow_setting);
  library.add_follower("cudnnBackendGetAttribute", follow_getting);
  // Beforehand, since afterwards another thread may have been given its address.
  library.add_forerunner("cudnnBackendDestroyDescriptor", [](const Arguments& given) {
    auto& all = spool::immortal<GraphParts>();
    const std::lock_guard lock(all.mutex);
    all.by_descriptor.erase(given.pointer(0));
  });
  // (handle, plan, ...)
  for (const char* name : {"cudnnBackendExecute", "cudnnBackendPopulateCudaGraph"}) {
    library.add_operator(name, "cudnn::graph", [](const Arguments& given, DescribedCall& call) {
      auto& all = spool::immortal<GraphParts>();
      const std::lock_guard lock(all.mutex);
      const auto found = all.by_descriptor.find(given.pointer(1));
      if (found != all.by_descriptor.end() && found->second.graph != nullptr) call = *found->second.graph;
    });
  }
}

}  // namespace ridgeline::cuda
