#include "analyzer/model/costs/step_lengths.h"

#include <algorithm>
#include <cmath>

#include "analyzer/base/json.h"
#include "analyzer/store/arguments.h"

namespace ridgeline {
namespace {

constexpr const char* kLengthsKey = "Step lengths";

double rounded(double value) {
  constexpr int kBits = 8;
  int exponent = 0;
  const double fraction = std::frexp(value, &exponent);
  return std::ldexp(std::round(std::ldexp(fraction, kBits)), exponent - kBits);
}

}  // namespace

std::string as_arguments(const SequenceLengths& lengths) {
  return dumped(Json{{kLengthsKey, {rounded(lengths.queries), rounded(lengths.keys), rounded(lengths.scores)}}});
}

std::optional<SequenceLengths> step_lengths_in(const std::string& arguments) {
  if (arguments.find(kLengthsKey) == std::string::npos) return std::nullopt;
  const Json sums = member(parsed_json(with_numbers(arguments, kNoArgumentNumbers)), kLengthsKey);
  if (!sums.is_array() || sums.size() != 3 || !std::ranges::all_of(sums, &Json::is_number)) return std::nullopt;
  return SequenceLengths{sums[0].get<double>(), sums[1].get<double>(), sums[2].get<double>()};
}

}  // namespace ridgeline
