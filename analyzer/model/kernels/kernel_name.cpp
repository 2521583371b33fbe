#include "analyzer/model/kernels/kernel_name.h"

#include <fmt/format.h>

#include "analyzer/base/pattern.h"
#include "analyzer/base/signature.h"
#include "analyzer/model/kernels/name_schemes.h"

namespace ridgeline {
namespace {

struct KnownFunction {
  KnownFunction(const char* expression, const char* in_library, const char* does, const char* means)
      : pattern(expression), library(in_library), operation(does), meaning(means) {}

  Pattern pattern;  // in its scope and name
  const char* library;
  const char* operation;
  const char* meaning;
};

constexpr const char* kAten = "ATen, PyTorch's own kernels";

// The first that fits is taken. An empty meaning adds nothing to the operation.
const std::vector<KnownFunction>& known_functions() {
  // clang-format off
  static const std::vector<KnownFunction> kFunctions{
    {"^at::native::vectorized_elementwise_kernel", kAten, "a pointwise operator", "for dense tensors: each thread loads several neighbouring elements at once"},
    {"^at::native::unrolled_elementwise_kernel", kAten, "a pointwise operator", "for dense tensors that are unaligned or need converting, so without wide loads"},
    {"^at::native::(legacy::)?elementwise_kernel", kAten, "a pointwise operator", "for strided or broadcast tensors: it computes each element's address, the slowest of ATen's three ways"},
    {"^at::native::reduce_kernel", kAten, "a reduction", "sums, means, norms and extremes all run through it"},
    {"multi_tensor_apply_kernel", kAten, "one operator on a list of tensors", "foreach operators and fused optimisers run through it"},
    {"^at::native::CatArrayBatchedCopy", kAten, "concatenation", ""},
    {"^at::native::distribution_", kAten, "random numbers", ""},
    {"^at::native::fused_dropout", kAten, "dropout", ""},
    {"^at::native::.*([Ll]ayer_?[Nn]orm|RowwiseMoments|GammaBeta)", kAten, "a part of a normalisation", ""},
    {"^at::native::.*batch_norm", kAten, "a part of a batch normalisation", ""},
    {"^(at::native::.*[Ss]oft[Mm]ax|softmax_warp_)", kAten, "softmax, or its gradient", ""},
    {"^at::native::.*(pool|adaptive_average)", kAten, "pooling, or its gradient", ""},
    {"^at::native::.*nll_loss", kAten, "the negative log-likelihood loss, or its gradient", ""},
    {"^at::native::.*conv_depthwise", kAten, "a depthwise convolution, or one of its gradients", ""},
    {"^at::native::.*([tT]op[kK]|[sS]ort)", kAten, "a part of sorting or selecting", ""},
    {"^(at::native::)?elementwise_kernel_with_index", kAten, "a tensor of numbers made from their positions, as in arange", ""},
    {"^at::native::.*([iI]ndex|gather|scatter|[eE]mbedding)", kAten, "indexing", "it reads or writes the places that a tensor of indices names"},
    {"^at::(native|cuda)::", kAten, "", ""},
    {"flash_fwd_(splitkv_)?kernel", "FlashAttention", "attention", "forward, a tile at a time, never storing the scores"},
    {"flash_bwd_dq_dk_dv", "FlashAttention", "attention's gradients", "backward, recomputing the scores"},
    {"flash_(fwd|bwd)_", "FlashAttention", "a small step before or after attention's main kernel", ""},
    {"splitKreduce_kernel", "cuBLAS", "the end of a matrix product", "adds up the partial sums of a product whose shared dimension K was split among blocks"},
    {"^(internal::)?gemv|gemvx::", "cuBLAS", "a product of a matrix and a vector", "it reads each element once, so memory bounds it"},
    {"^gemmk1_kernel", "cuBLAS", "a matrix product whose shared dimension K is 1", ""},
    {"^sgemm_largek", "cuBLAS", "a matrix product with a small output and a long shared dimension K", ""},
    {"^cublasLt::|^epilogue::impl::", "cuBLAS", "a step after a matrix product", ""},
    {"nchwToNhwcKernel", "cuDNN", "a change of layout", "to channels last, which tensor cores need. A model in torch.channels_last avoids it"},
    {"nhwcToNchwKernel", "cuDNN", "a change of layout", "back to channels first. A model in torch.channels_last avoids it"},
    {"nhwcAddPaddingKernel", "cuDNN", "padding", "it rounds the channels up to a multiple that tensor cores take"},
    {"(implicit|explicit|precomputed)_convolve_sgemm", "cuDNN", "a convolution", "the general fallback: a matrix product on the ordinary arithmetic units, not on tensor cores"},
    {"wgrad_alg[01]_engine", "cuDNN", "a convolution's gradient for its weights", "the general fallback, without tensor cores"},
    {"dgrad(2d)?_(alg1|engine)", "cuDNN", "a convolution's gradient for its input", "the general fallback, without tensor cores"},
    {"^cudnn::winograd", "cuDNN", "a part of a convolution", "a transform for Winograd's method, which needs fewer multiplications for small filters"},
    {"^fft[123]d_(r2c|c2r)", "cuDNN", "a part of a convolution", "a Fourier transform, which turns the convolution into products"},
    {"^cudnn::.*(bn_fw|batchnorm_fw)", "cuDNN", "batch normalisation", ""},
    {"^cudnn::.*(bn_bw|batchnorm_bw)", "cuDNN", "batch normalisation's gradients", ""},
    {"^(cask_)?cudnn[a-z_]*::", "cuDNN", "", ""},
    {"^cutlass[_a-z0-9]*::|^_ZN[0-9]+cutlass", "CUTLASS", "", ""},
    {"cub::.*RadixSort", "CUB", "a part of a radix sort", ""},
    {"cub::.*Scan", "CUB", "a part of a scan, such as a running sum", ""},
    {"cub::", "CUB", "", ""},
  };
  // clang-format on
  return kFunctions;
}

// Its template arguments, cut at every bracket and comma.
std::vector<std::string> words_of(const std::string& template_arguments) {
  std::vector<std::string> words;
  for (size_t at = 0; at < template_arguments.size();) {
    const size_t end = std::min(template_arguments.find_first_of("<>(),*", at), template_arguments.size());
    std::string word = template_arguments.substr(at, end - at);
    word.erase(0, word.find_first_not_of(' '));
    word = word.substr(0, word.find(" const"));
    if (!word.empty()) words.push_back(word.substr(word.rfind(':') + 1));
    at = end + 1;
  }
  return words;
}

// Integers among template arguments are mostly the types of indices.
void add_template_arguments(const Signature& signature, KernelName& name) {
  static const Pattern kWrapper(
      "^(gpu_kernel|TensorIterator|TensorList|.*naryFunctor$|ReduceOp$|func_wrapper|FusedOptimizerTensorList)");
  static const Pattern kFunctor("Functor|_kernel|Ops$|_functor|_cuda|Epilogue");
  const std::vector<std::string> words = words_of(signature.template_arguments);
  const auto functor = std::ranges::find_if(
      words, [&](const std::string& word) { return kFunctor.is_in(word) && !kWrapper.is_in(word); });
  if (name.library == kAten && functor != words.end())
    name.parts.push_back({*functor, "what it applies to the elements"});
  if (signature.function == "vectorized_elementwise_kernel" && !words.empty())
    name.parts.push_back({words[0], "elements in each load"});
  for (const std::string& word : words) {
    const std::optional<ElementType> type = element_type_named(word);
    if (!type || type->category < ElementType::Category::real) continue;
    name.type = type->in_products;
    name.parts.push_back(
        {word, fmt::format("a template argument, probably the type of its data: {}", name_of(*name.type))});
    return;
  }
}

// Some of cuDNN's are too long to demangle, but their parts can be read as they are.
void add_cutlass_templates(const std::string& text, KernelName& name) {
  static const Pattern kTile("GemmShape(ILi|<)([0-9]{1,4})(ELi|, )([0-9]{1,4})(ELi|, )([0-9]{1,4})");
  if (const auto groups = kTile.groups_in(text); !groups.empty()) {
    name.tile = {std::stoll(groups[2]), std::stoll(groups[4]), std::stoll(groups[6])};
    name.parts.push_back(
        {groups[0],
         fmt::format("each block computes a {}x{} tile of the output, in steps of {} along the shared dimension K",
                     groups[2], groups[4], groups[6])});
  }
  const auto has = [&](const char* word, const char* meaning) {
    if (text.find(word) == std::string::npos) return false;
    name.parts.push_back({word, meaning});
    return true;
  };
  if (has("ImplicitGemmConvolution", "a convolution or one of its gradients, computed as a matrix product"))
    name.operation = "a convolution, or one of its gradients";
  if (has("MmaTensorOp", "runs on tensor cores")) name.by_warpgroups = false;
  if (has("GMMA", "runs on tensor cores, by Hopper's warpgroup instructions")) name.by_warpgroups = true;
  if (name.by_warpgroups) name.tensor_cores = true;
  if (has("tfloat32_t", "multiplies fp32 data as tf32")) name.type = NumberType::tf32;
}

}  // namespace

KernelName decode_kernel_name(const std::string& full_name) {
  const Signature signature = signature_of(full_name);
  const std::vector<std::string> arguments = words_of(signature.template_arguments);
  KernelName name;
  if (decode_words(signature.function, name) || (arguments.size() == 1 && decode_words(arguments[0], name)))
    return name;

  const std::string qualified = signature.scope + signature.function;
  const auto function =
      std::ranges::find_if(known_functions(), [&](const KnownFunction& each) { return each.pattern.is_in(qualified); });
  name.parts.push_back({signature.function});
  if (function != known_functions().end()) {
    name.library = function->library;
    name.operation = function->operation;
    name.parts[0].meaning = *function->meaning != 0 ? function->meaning : function->operation;
  }
  static const Pattern kConverts("nchwToNhwcKernel|nhwcToNchwKernel");
  static const Pattern kSlowerWithChannelsFirst(
      "batch_norm_(backward|collect_statistics|transform_input)_kernel|_pool_(for|back)ward_nchw");
  name.converts_layout = kConverts.is_in(qualified);
  name.has_faster_twin_for_channels_last = kSlowerWithChannelsFirst.is_in(qualified);
  add_template_arguments(signature, name);
  if (name.library == "CUTLASS") add_cutlass_templates(full_name, name);
  if (name.library == "FlashAttention" && name.operation.starts_with("attention")) {
    name.tensor_cores = true;
    name.by_warpgroups = false;
  }
  if (name.parts[0].meaning.find("general fallback") != std::string::npos ||
      (name.library == kAten && !name.operation.empty()))
    name.tensor_cores = false;
  return name;
}

bool is_sparse_kernel(const std::string& name) {
  static const Pattern kSparse("(cu|roc|hip)sparse|(^|::|_)(csr|coo|bsr|csc)(mm|mv|gemm)|sparse_?gemm|::apply::sparse");
  const Signature signature = signature_of(name);
  return kSparse.is_in(signature.scope + signature.function);
}

std::optional<ElementType> element_type_of_kernel(const std::string& name) {
  const std::vector<std::string> words = words_of(signature_of(name).template_arguments);
  for (size_t i = 0; i < words.size(); ++i) {
    // The lists of a converting copy differ in type.
    if (words[i] == "CopyFunctor" && i + 2 < words.size() && words[i + 1] != words[i + 2]) return std::nullopt;
    // Kernels that only move data know only its size.
    if (words[i] == "OpaqueType" && i + 1 < words.size())
      return ElementType{.bytes = std::strtod(words[i + 1].c_str(), nullptr)};
    if (const std::optional<ElementType> type = element_type_named(words[i])) return type;
  }
  return std::nullopt;
}

}  // namespace ridgeline
