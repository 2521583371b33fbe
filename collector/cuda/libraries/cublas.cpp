// cuBLAS, at all three levels. FLOPs are the leading terms of the usual counts, and a complex multiply-add is 8.
#include <algorithm>
#include <ranges>

#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/libraries/operands.h"

namespace ridgeline::cuda {
namespace {

// A letter of `arguments` says what each one after the handle is:
//   m n k    sizes            b  the batch         l u    the diagonals below and above, in a band
//   t        transposed       s  the side          B      beta
//   X Y Z    operands' types  x y  their strides in a batch    C  the compute type
// Other sizes follow from those:
//   i o      a matrix-vector product's input and output      a  the side of the square matrix
//   w        the width of a band      p  the elements of a packed triangle
// An operand is its sizes and a letter for its use, which for a triangle of it is a capital:
//   r w      read or written      u  both      b  written, and also read unless beta is 0      z  read unless beta is 0
struct Routine {
  std::string_view names;  // without the letters for types
  std::string_view arguments;
  std::string_view operands;
  std::string_view flops;  // the sizes to multiply
  double factor;
  double complex_factor = 4 * factor;
};

constexpr auto kRoutines = std::to_array<Routine>({
    {"axpy", "n", "n:r n:u", "n", 2},
    {"AxpyEx", "n...X..Y", "n:r n:u", "n", 2},
    {"scal", "n", "n:u", "n", 1, 6},
    {"sscal dscal", "n", "n:u", "n", 1, 2},
    {"ScalEx", "n...X", "n:u", "n", 1, 6},
    {"copy", "n", "n:r n:w", "n", 0},
    {"CopyEx", "n.X..Y", "n:r n:w", "n", 0},
    {"swap", "n", "n:u n:u", "n", 0},
    {"SwapEx", "n.X..Y", "n:u n:u", "n", 0},
    {"dot dotu dotc", "n", "n:r n:r", "n", 2},
    {"DotEx DotcEx", "n.X..Y", "n:r n:r", "n", 2},
    {"nrm2", "n", "n:r", "n", 2, 4},
    {"Nrm2Ex", "n.X", "n:r", "n", 2, 4},
    {"asum amax amin", "n", "n:r", "n", 1, 2},
    {"AsumEx IamaxEx IaminEx", "n.X", "n:r", "n", 1, 2},
    {"rot rotm", "n", "n:u n:u", "n", 6, 20},
    {"srot drot", "n", "n:u n:u", "n", 6, 12},
    {"RotEx RotmEx", "n.X..Y", "n:u n:u", "n", 6, 20},

    {"gemv", "tmn.....B", "mn:r i:r o:b", "mn", 2},
    {"gemvBatched", "tmn.....B..b", "mn:r i:r o:b", "mn", 2},
    {"gemvStridedBatched", "tmn...x..yB...b", "mn:r i:r o:b", "mn", 2},
    {"gbmv", "tmnlu.....B", "wn:r i:r o:b", "wn", 2},
    {"symv hemv", ".n.....B", "nn:R n:r n:b", "nn", 2},
    {"sbmv hbmv", ".nu.....B", "wn:r n:r n:b", "wn", 4},
    {"spmv hpmv", ".n....B", "p:r n:r n:b", "nn", 2},
    {"trmv trsv", "...n", "nn:R n:u", "nn", 1},
    {"tbmv tbsv", "...nu", "wn:r n:u", "wn", 2},
    {"tpmv tpsv", "...n", "p:r n:u", "nn", 1},
    {"ger geru gerc", "mn", "m:r n:r mn:u", "mn", 2},
    {"syr her", ".n", "n:r nn:U", "nn", 1},
    {"spr hpr", ".n", "n:r p:u", "nn", 1},
    {"syr2 her2", ".n", "n:r n:r nn:U", "nn", 2},
    {"spr2 hpr2", ".n", "n:r n:r p:u", "nn", 2},

    {"gemm gemm3m", "..mnk.....B", "mk:r kn:r mn:b", "mnk", 2},
    {"gemmBatched gemm3mBatched", "..mnk.....B..b", "mk:r kn:r mn:b", "mnk", 2},
    {"gemmStridedBatched gemm3mStridedBatched", "..mnk...x..yB...b", "mk:r kn:r mn:b", "mnk", 2},
    {"gemmEx gemm3mEx", "..mnk..X..Y.B.Z", "mk:r kn:r mn:b", "mnk", 2},
    {"GemmEx", "..mnk..X..Y.B.Z.C", "mk:r kn:r mn:b", "mnk", 2},
    {"GemmBatchedEx", "..mnk..X..Y.B.Z.bC", "mk:r kn:r mn:b", "mnk", 2},
    {"GemmStridedBatchedEx", "..mnk..X.x.Y.yB.Z..bC", "mk:r kn:r mn:b", "mnk", 2},
    {"symm hemm", "s.mn.....B", "aa:R mn:r mn:b", "amn", 2},
    {"syrk herk", "..nk...B", "nk:r nn:B", "nnk", 1},
    {"syrkx herkx", "..nk.....B", "nk:r nk:r nn:B", "nnk", 1},
    {"syr2k her2k", "..nk.....B", "nk:r nk:r nn:B", "nnk", 2},
    {"trmm", "s...mn", "aa:R mn:r mn:w", "amn", 1},
    {"trsm", "s...mn", "aa:R mn:u", "amn", 1},
    {"trsmBatched", "s...mn.....b", "aa:R mn:u", "amn", 1},
    {"dgmm", "smn", "mn:r a:r mn:w", "mn", 1, 6},
    {"geam", "..mn...B", "mn:r mn:z mn:w", "mn", 3, 14},
    {"getrfBatched", "n....b", "nn:u", "nnn", 2.0 / 3},
    {"getriBatched", "n......b", "nn:r nn:w", "nnn", 4.0 / 3},
    {"getrsBatched", ".nk......b", "nn:r nk:u", "nnk", 2},
});

struct Prefix {
  std::string_view letters;
  int64_t type;
};
// The routines without one take their types as arguments.
constexpr auto kPrefixes = std::to_array<Prefix>({{"S", kFloat},
                                                  {"D", kDouble},
                                                  {"C", kComplexFloat},
                                                  {"Z", kComplexDouble},
                                                  {"H", kHalf},
                                                  {"Is", kFloat},
                                                  {"Id", kDouble},
                                                  {"Ic", kComplexFloat},
                                                  {"Iz", kComplexDouble},
                                                  {"Sc", kComplexFloat},
                                                  {"Dz", kComplexDouble},
                                                  {"", kFloat}});

// The values of one call, by their letters.
class BlasCall {
 public:
  BlasCall(const Routine& routine, const Arguments& arguments, int64_t type, bool is_wide) {
    for (const char letter : {'b', 'x', 'y'}) at(letter) = 1;
    for (const char letter : {'X', 'Y', 'Z'}) at(letter) = type;
    for (size_t position = 1; const char letter : routine.arguments) {
      const bool is_size = std::string_view("mnkblu").find(letter) != std::string_view::npos;
      const bool is_word = (is_size && is_wide) || letter == 'x' || letter == 'y' || letter == 'B';
      at(letter) = is_word ? arguments.wide(position) : arguments.narrow(position);
      ++position;
    }
    at('i') = at(at('t') != 0 ? 'm' : 'n');
    at('o') = at(at('t') != 0 ? 'n' : 'm');
    at('a') = at(at('s') != 0 ? 'n' : 'm');
    at('w') = at('l') + at('u') + 1;
    at('p') = static_cast<int64_t>(static_cast<uint64_t>(at('n')) * static_cast<uint64_t>(at('n') + 1) / 2);
  }

  int64_t& at(char letter) { return values_.at(static_cast<size_t>(letter)); }

 private:
  std::array<int64_t, 128> values_{};
};

DataType type_of_beta(const Routine& routine, BlasCall& call, int64_t type) {
  constexpr int64_t kComputeHalf = 64;
  if (routine.arguments.ends_with('C')) {
    const bool is_half = call.at('C') == kHalf || call.at('C') / 2 == kComputeHalf / 2;
    const int64_t output = call.at('Z');
    type = is_half ? kHalf : output == kDouble || output == kComplexFloat || output == kComplexDouble ? output : kFloat;
  }
  // A Hermitian update takes a real one, so of a symmetric one only the real part is read.
  if (routine.operands.ends_with(":B") && type >= kComplexFloat) type -= kComplexFloat;
  return cuda_type(type).value();
}

double passes_over(char use, bool has_beta) {
  const double share = use >= 'A' && use <= 'Z' ? 0.5 : 1;
  switch (use | ('a' - 'A')) {
    case 'u': return 2 * share;
    case 'b': return (has_beta ? 2 : 1) * share;
    case 'z': return has_beta ? 1 : 0;
    default: return share;
  }
}

void describe_blas(const Routine& routine, BlasCall& call, bool has_beta, std::string& inputs) {
  Operands operands(inputs);
  const bool is_batched = routine.arguments.find('b') != std::string_view::npos;
  for (size_t number = 0; const auto word : std::views::split(routine.operands, ' ')) {
    const std::string_view operand(word.begin(), word.end());
    std::array<int64_t, 3> sizes{};
    size_t rank = 0;
    // With a stride of 0, the whole batch shares it.
    if (is_batched) sizes.at(rank++) = number < 2 && call.at("xy"[number]) == 0 ? 1 : call.at('b');
    for (const char letter : operand.substr(0, operand.find(':'))) sizes.at(rank++) = call.at(letter);
    operands.add(cuda_type(call.at("XYZ"[number++])), std::span(sizes).first(rank),
                 passes_over(operand.back(), has_beta));
  }
  const std::optional<DataType> type = cuda_type(call.at('X'));
  if (!type) return;
  double flops = (type->is_complex ? routine.complex_factor : routine.factor) * static_cast<double>(call.at('b'));
  for (const char letter : routine.flops) flops *= static_cast<double>(call.at(letter));
  operands.state_work(flops, type_in_products(call.at('C'), type->number), routine.flops.size() == 3);
}

// (handle, two arrays of transpositions, arrays of m, n and k, ...). They are all in the host's memory.
template <class Size>
Library::Describe grouped_product(std::optional<int64_t> given_type) {
  return [=](const Arguments& arguments, DescribedCall& call) {
    const size_t count_at = given_type ? 14 : 17;
    const std::optional<DataType> type = cuda_type(given_type.value_or(arguments.narrow(8)));
    const std::optional<DataType> output = cuda_type(given_type.value_or(arguments.narrow(15)));
    const auto groups = static_cast<Size>(arguments.wide(count_at));
    const auto is_given = [&](size_t position) { return arguments.pointer(position) != nullptr; };
    if (!type || !is_given(3) || !is_given(4) || !is_given(5) || !is_given(count_at + 1)) return;
    Operands operands(call.inputs);
    double flops = 0;
    for (Size group = 0; group < groups; ++group) {
      const auto of = [&](size_t position) { return int64_t{arguments.pointer<Size>(position)[group]}; };
      const int64_t batch = of(count_at + 1);
      operands.add(type, {batch, of(3), of(5)});
      operands.add(type, {batch, of(5), of(4)});
      operands.add(output, {batch, of(3), of(4)});
      flops += 2 * volume_of(std::array{batch, of(3), of(4), of(5)});
    }
    operands.state_work(flops, type->number, true);
  };
}

void hook_routine(Library& library, const Routine& routine, const std::string& name, int64_t type) {
  const Library::Getter pointer_mode = library.getter("cublasGetPointerMode_v2");
  // Where both exist, the name without "_v2" is the old interface, which has no handle.
  const std::string symbol = library.getter((name + "_v2").c_str()).address != nullptr ? name + "_v2" : name;
  for (const bool is_wide : {false, true}) {
    library.add_operator(symbol + (is_wide ? "_64" : ""), name,
                         [=, &routine](const Arguments& arguments, DescribedCall& call) {
                           BlasCall values(routine, arguments, type, is_wide);
                           int is_on_device = 1;
                           if (values.at('B') != 0 && arguments.pointer(0) != nullptr)
                             pointer_mode(arguments.pointer(0), &is_on_device);
                           const bool has_beta =
                               is_on_device == 0 &&
                               !type_of_beta(routine, values, type).is_zero(std::bit_cast<const void*>(values.at('B')));
                           describe_blas(routine, values, has_beta, call.inputs);
                         });
  }
}

}  // namespace

void hook_cublas(Library& library) {
  for (const Routine& routine : kRoutines) {
    for (const auto stem : std::views::split(routine.names, ' ')) {
      for (const Prefix& prefix : kPrefixes) {
        const std::string name = "cublas" + std::string(prefix.letters) + std::string(stem.begin(), stem.end());
        if (library.getter((name + "_v2").c_str()).address != nullptr ||
            library.getter(name.c_str()).address != nullptr)
          hook_routine(library, routine, name, prefix.type);
      }
    }
  }
  for (const auto& [name, type] : {std::pair<std::string, std::optional<int64_t>>{"cublasSgemmGroupedBatched", kFloat},
                                   {"cublasDgemmGroupedBatched", kDouble},
                                   {"cublasGemmGroupedBatchedEx", std::nullopt}}) {
    library.add_operator(name, name, grouped_product<int32_t>(type));
    library.add_operator(name + "_64", name, grouped_product<int64_t>(type));
  }
}

}  // namespace ridgeline::cuda
