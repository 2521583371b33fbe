#include "analyzer/model/programs/triton_work.h"

#include <algorithm>
#include <cmath>
#include <span>
#include <valarray>

#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

// A loop whose turns differ is followed through so many, and beyond that sampled. A prime keeps out of step with tiles.
constexpr int64_t kMostTurnsFollowed = 2053;
constexpr int64_t kMostOperationsFollowed = 2'000'000;
constexpr size_t kAxes = 3;

// A bit for each axis of the grid and then each enclosing loop.
using Variables = uint64_t;

struct TritonValue {
  std::optional<int64_t> number;
  Variables depends_on = 0;
  std::optional<size_t> points_into;  // an input
};

// NaN is unknown.
struct TritonAmounts {
  enum Position : size_t { kProducts, kOthers, kStrayBytes, kFirstInput };
  std::valarray<double> all;  // each input has its bytes read, and then written
  Variables depends_on = 0;

  void add(const TritonAmounts& other, double times) {
    for (size_t i = 0; i < all.size(); ++i) all[i] += other.all[i] != 0 ? other.all[i] * times : 0;
    depends_on |= other.depends_on;
  }
};

std::optional<int64_t> compare_integers(std::string_view how, int64_t a, int64_t b) {
  if (how.starts_with('u') && (a < 0 || b < 0)) return std::nullopt;
  if (how == "eq" || how == "ne") return (a == b) == (how == "eq");
  return (how.ends_with('e') && a == b) || (scanning::contains(how, "l") ? a < b : a > b);
}

std::optional<int64_t> combine_integers(const TritonOperation& operation, int64_t a, int64_t b) {
  const std::string_view name = scanning::after(operation.name, "arith.");
  int64_t result = 0;
  if (name == "addi") return !__builtin_add_overflow(a, b, &result) ? std::optional(result) : std::nullopt;
  if (name == "subi") return !__builtin_sub_overflow(a, b, &result) ? std::optional(result) : std::nullopt;
  if (name == "muli") return !__builtin_mul_overflow(a, b, &result) ? std::optional(result) : std::nullopt;
  if (name == "cmpi") return compare_integers(operation.words.at(0), a, b);
  if (name == "andi") return a & b;
  if (name == "ori") return a | b;
  if (name == "xori") return a ^ b;
  if (name.ends_with("ui") && (a < 0 || b < 0)) return std::nullopt;
  if (name == "minsi" || name == "minui") return std::min(a, b);
  if (name == "maxsi" || name == "maxui") return std::max(a, b);
  if ((name == "divsi" || name == "divui") && b > 0) return a / b;
  if ((name == "remsi" || name == "remui") && b > 0) return a % b;
  if ((name == "shrsi" || name == "shrui") && b >= 0 && b < 64) return a >> b;
  if (name == "shli" && b >= 0 && b < 32 && a >= 0 && a <= INT32_MAX) return a << b;
  return std::nullopt;
}

class TritonFollower {
 public:
  TritonFollower(const TritonKernel& kernel, size_t inputs, const Dimensions& grid)
      : kernel_(kernel), values_(kernel.values), inputs_(inputs), grid_(grid) {}

  void set_parameter(size_t value, const TritonValue& given) { values_.at(value) = given; }

  TritonAmounts launch(size_t axis = 0) {
    if (axis == kAxes) return follow(kernel_.body, kAxes);
    return sum_over(grid_.at(axis), axis, [&](int64_t turn) {
      program_.at(axis) = turn;
      return launch(axis + 1);
    });
  }

 private:
  using Operations = std::span<const TritonOperation>;

  [[nodiscard]] TritonAmounts nothing() const {
    return {std::valarray<double>(TritonAmounts::kFirstInput + 2 * inputs_)};
  }

  // One turn stands for all, unless its amounts depended on the variable.
  template <class Turn>
  TritonAmounts sum_over(int64_t turns, size_t variable, const Turn& amounts_of) {
    TritonAmounts sum = nothing();
    if (turns <= 0) return sum;
    const Variables own = Variables{1} << variable;
    const TritonAmounts first = amounts_of(0);
    const int64_t followed = (first.depends_on & own) != 0 ? std::min(turns, kMostTurnsFollowed) : 1;
    const double weight = static_cast<double>(turns) / static_cast<double>(followed);
    if (followed == 1) sum.add(first, weight);
    for (int64_t i = 0; followed > 1 && i < followed; ++i)
      sum.add(amounts_of(static_cast<int64_t>((static_cast<double>(i) + 0.5) * weight)), weight);
    sum.depends_on &= ~own;
    return sum;
  }

  // `depth` is the number of the next loop's variable.
  TritonAmounts follow(Operations operations, size_t depth) {
    TritonAmounts sum = nothing();
    for (size_t at = 0; at < operations.size(); ++at) {
      const TritonOperation& operation = operations[at];
      require(++followed_ < kMostOperationsFollowed);
      if (operation.name == "tt.return") break;
      if (operation.name.starts_with("cf.")) {
        sum.add(jump(operation, operations.subspan(at + 1), depth), 1);
        break;
      }
      if (operation.name == "scf.for") {
        sum.add(loop(operation, depth), 1);
      } else if (operation.name == "scf.if") {
        sum.add(choose_region(operation, depth), 1);
      } else if (operation.name == "scf.while") {
        sum.add(repeat_while(operation, depth), 1);
      } else {
        count(operation, sum);
        evaluate(operation);
      }
    }
    return sum;
  }

  const TritonValue& operand(const TritonOperation& operation, size_t position) {
    require(position < operation.operands.size());
    return values_[operation.operands[position]];
  }

  template <class Branch>
  TritonAmounts choose(TritonValue condition, const Branch& amounts_of) {
    TritonAmounts amounts = amounts_of(condition.number.value_or(1) != 0 ? 0 : 1);
    amounts.depends_on |= condition.depends_on;
    if (condition.number) return amounts;
    const TritonAmounts other = amounts_of(1);
    amounts.all[amounts.all != other.all] = NAN;
    amounts.depends_on |= other.depends_on;
    return amounts;
  }

  // An early return becomes a jump, which only ever goes forward.
  TritonAmounts jump(const TritonOperation& operation, Operations later, size_t depth) {
    constexpr size_t kMostJumps = 64;
    require(++open_jumps_ < kMostJumps);
    const bool is_conditional = operation.name == "cf.cond_br";
    TritonAmounts amounts = choose(is_conditional ? operand(operation, 0) : TritonValue{1}, [&](size_t branch) {
      const size_t word = is_conditional ? branch + 1 : 0;
      require(word < operation.words.size());
      const auto block = std::ranges::find(later, operation.words[word], &TritonOperation::name);
      require(block != later.end());
      return follow({block, later.end()}, depth);
    });
    --open_jumps_;
    return amounts;
  }

  TritonAmounts choose_region(const TritonOperation& choice, size_t depth) {
    const TritonValue condition = operand(choice, 0);
    return choose(condition, [&](size_t branch) {
      if (branch >= choice.regions.size() || choice.regions[branch].empty()) return nothing();
      TritonAmounts amounts = follow(choice.regions[branch], depth);
      for (size_t i = 0; i < choice.results.size(); ++i) {
        TritonValue& result = values_[choice.results[i]] = operand(choice.regions[branch].back(), i);
        result.depends_on |= condition.depends_on;
        if (!condition.number) result.number.reset();
      }
      return amounts;
    });
  }

  // A value that is carried from turn to turn keeps pointing where it did, but its number is not followed.
  void carry(const TritonOperation& loop, size_t first) {
    for (size_t at = first, i = 0; at + 1 < loop.operands.size(); at += 2, ++i) {
      values_[loop.operands[at]] = {.points_into = operand(loop, at + 1).points_into};
      if (i < loop.results.size()) values_[loop.results[i]] = values_[loop.operands[at]];
    }
  }

  TritonAmounts repeat_while(const TritonOperation& loop, size_t depth) {
    carry(loop, 0);
    TritonAmounts amounts = nothing();
    for (const std::vector<TritonOperation>& region : loop.regions) amounts.add(follow(region, depth), NAN);
    return amounts;
  }

  TritonAmounts loop(const TritonOperation& loop, size_t depth) {
    const TritonValue from = operand(loop, 1), to = operand(loop, 2), step = operand(loop, 3);
    require(loop.regions.size() == 1 && depth < 8 * sizeof(Variables));
    carry(loop, 4);
    const Variables of_bounds = from.depends_on | to.depends_on | step.depends_on;
    const auto turn = [&](std::optional<int64_t> value) {
      values_[loop.operands[0]] = {value, Variables{1} << depth | of_bounds};
      return follow(loop.regions[0], depth + 1);
    };
    static constexpr int64_t kLargestBound = int64_t{1} << 52;
    const auto is_known = [](const TritonValue& value) {
      return value.number > -kLargestBound && value.number < kLargestBound;
    };
    TritonAmounts amounts = nothing();
    if (is_known(from) && is_known(to) && is_known(step) && step.number > 0) {
      amounts = sum_over((*to.number - *from.number + *step.number - 1) / *step.number, depth,
                         [&](int64_t i) { return turn(*from.number + i * *step.number); });
      amounts.depends_on |= of_bounds;
    } else {
      amounts.add(turn(std::nullopt), NAN);
      amounts.depends_on &= ~(Variables{1} << depth);
    }
    return amounts;
  }

  void count(const TritonOperation& operation, TritonAmounts& sum) {
    sum.all[TritonAmounts::kProducts] += operation.product_flops;
    sum.all[TritonAmounts::kOthers] += operation.other_flops;
    if (operation.bytes_read == 0 && operation.bytes_written == 0) return;
    const std::optional<size_t> input = operation.operands.empty() ? std::nullopt : operand(operation, 0).points_into;
    sum.all[input ? TritonAmounts::kFirstInput + 2 * *input : TritonAmounts::kStrayBytes] += operation.bytes_read;
    sum.all[input ? TritonAmounts::kFirstInput + 2 * *input + 1 : TritonAmounts::kStrayBytes] +=
        operation.bytes_written;
  }

  std::optional<int64_t> number_of_result(const TritonOperation& operation, Variables& depends_on) {
    const std::string& name = operation.name;
    const std::string_view word = operation.words.empty() ? "" : std::string_view(operation.words[0]);
    if (name == "arith.constant") {
      if (word == "true" || word == "false") return word == "true";
      return scanning::contains(word, ".") ? std::nullopt : scanning::leading_integer(word);
    }
    if (name == "tt.get_program_id" || name == "tt.get_num_programs") {
      const size_t axis = word == "x" ? 0 : word == "y" ? 1 : 2;
      if (name == "tt.get_num_programs") return grid_.at(axis);
      depends_on |= Variables{1} << axis;
      return program_.at(axis);
    }
    if (!name.starts_with("arith.") || word.empty() || operation.operands.empty() || !operand(operation, 0).number)
      return std::nullopt;
    const int64_t first = *operand(operation, 0).number;
    if (name == "arith.extsi" || name == "arith.extui" || name == "arith.trunci" || name == "arith.index_cast")
      return first;
    if (name == "arith.select") return operand(operation, first != 0 ? 1 : 2).number;
    if (operation.operands.size() != 2 || !operand(operation, 1).number) return std::nullopt;
    return combine_integers(operation, first, *operand(operation, 1).number);
  }

  void evaluate(const TritonOperation& operation) {
    if (operation.results.empty()) return;
    TritonValue result;
    for (const size_t source : operation.operands) {
      result.depends_on |= values_[source].depends_on;
      // What is loaded is data, even if it is an address.
      if (!result.points_into && operation.bytes_read == 0) result.points_into = values_[source].points_into;
    }
    result.number = number_of_result(operation, result.depends_on);
    if (!result.number) result.depends_on = 0;
    for (const size_t value : operation.results) values_[value] = result;
  }

  const TritonKernel& kernel_;
  std::vector<TritonValue> values_;
  size_t inputs_;
  Dimensions grid_;
  Dimensions program_{};
  int64_t followed_ = 0;
  size_t open_jumps_ = 0;
};

// A descriptor becomes several parameters of one name, of which the first is its memory.
void bind_triton_parameters(const TritonKernel& kernel, const std::vector<std::string>& names, const OperatorCall& call,
                            TritonFollower& follower) {
  std::vector<size_t> unbound;
  for (size_t input = 0; input < std::min(names.size(), call.inputs()); ++input) {
    if (names[input] != "-") unbound.push_back(input);
  }
  const bool goes_by_position = unbound.size() == kernel.parameters.size();
  for (const TritonKernel::Parameter& parameter : kernel.parameters) {
    const auto found = std::ranges::find_if(unbound, [&](size_t input) {
      return parameter.name.empty() ? goes_by_position : names[input] == parameter.name;
    });
    if (found == unbound.end()) continue;
    const Sizes number = call.optional_integers(*found).value_or(Sizes{});
    follower.set_parameter(
        parameter.value,
        {.number = number.size() == 1 ? std::optional(number[0]) : std::nullopt,
         .points_into = call.optional_tensor(*found) != nullptr ? std::optional(*found) : std::nullopt});
    unbound.erase(found);
  }
}

}  // namespace

Work work_of_triton_launch(const TritonKernel& kernel, const std::vector<std::string>& names, const OperatorCall& call,
                           const Dimensions& grid) {
  const NumberType plain_type = kernel.has_doubles ? NumberType::fp64 : NumberType::fp32;
  Work work{.type = kernel.product_type.value_or(plain_type), .is_product = kernel.product_type.has_value()};
  try {
    constexpr int64_t kLargestGrid = int64_t{1} << 32;
    require(std::ranges::all_of(grid, [](int64_t size) { return size >= 0 && size < kLargestGrid; }));
    TritonFollower follower(kernel, call.inputs(), grid);
    bind_triton_parameters(kernel, names, call, follower);
    const std::valarray<double> all = follower.launch().all;
    double bytes = all[TritonAmounts::kStrayBytes] != 0 ? NAN : 0;
    for (size_t at = TritonAmounts::kFirstInput; at < all.size(); ++at) {
      // Each element counts once, however often it is loaded.
      if (all[at] != 0)
        bytes += std::isnan(all[at])
                     ? NAN
                     : std::min(all[at], call.tensor((at - TritonAmounts::kFirstInput) / 2).bytes_to_read());
    }
    const double flops = all[all[TritonAmounts::kProducts] != 0 ? TritonAmounts::kProducts : TritonAmounts::kOthers];
    if (std::isfinite(flops)) work.flops = std::round(flops);
    if (std::isfinite(bytes)) work.bytes = std::round(bytes);
    return work;
  } catch (const Unmodelled&) {
    return work;
  }
}

}  // namespace ridgeline
