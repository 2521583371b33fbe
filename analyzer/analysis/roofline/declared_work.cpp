#include "analyzer/analysis/roofline/declared_work.h"

#include <fmt/format.h>

#include <cmath>

#include "analyzer/base/error.h"
#include "analyzer/base/json.h"
#include "analyzer/base/signature.h"
#include "analyzer/model/kernels/decoded_names.h"

namespace ridgeline {
namespace {

// Where the type is not known, as in a kernel with C linkage, what a user names is a size: a signed integer.
std::optional<double> integer_in_hex(const std::string& hex) {
  if (hex.size() != 8 && hex.size() != 16) return std::nullopt;
  const uint64_t digits = std::strtoull(hex.c_str(), nullptr, 16);
  if (hex.size() == 8) return static_cast<int32_t>(__builtin_bswap32(static_cast<uint32_t>(digits)));
  return static_cast<double>(static_cast<int64_t>(__builtin_bswap64(digits)));
}

std::optional<double> value_of_argument(const Json& argument) {
  const Json value = member(argument, text_of(member(argument, "kind")) == "scalar" ? "value" : "bytes");
  return value.is_number() ? value.get<double>() : integer_in_hex(text_of(member(argument, "hex")));
}

// An argument's own name wins over ours.
NamedValues values_of(const Trace& trace, const Config& config, const Json& arguments) {
  NamedValues values;
  const auto add_sizes = [&](const std::string& prefix, const Dimensions& sizes, const char* total) {
    if (!known(sizes[0])) return;
    values[total] = 1;
    for (size_t axis = 0; axis < sizes.size(); ++axis)
      values[total] *= values[prefix + "xyz"[axis]] = static_cast<double>(sizes.at(axis));
  };
  const LaunchShape& shape = config.shape;
  Dimensions global = shape.global;
  for (size_t axis = 0; axis < global.size() && !known(shape.global[0]); ++axis) {
    if (shape.grid.at(axis) < 0 || shape.block.at(axis) < 0 ||
        __builtin_mul_overflow(shape.grid.at(axis), shape.block.at(axis), &global.at(axis)))
      global[0] = kUnknown;
  }
  add_sizes("grid_", shape.grid, "blocks");
  add_sizes("block_", shape.block, "block_threads");
  add_sizes("global_", global, "threads");
  if (const std::optional<double> footprint = footprint_of(trace, config)) values["footprint"] = *footprint;
  for (size_t position = 0; position < arguments.size(); ++position) {
    const std::optional<double> value = value_of_argument(arguments[position]);
    if (!value) continue;
    values[fmt::format("arg{}", position)] = *value;
    if (const std::string name = text_of(member(arguments[position], "name")); !name.empty()) values[name] = *value;
  }
  return values;
}

NumberType type_of(const std::string& name, const Json& arguments) {
  std::vector<std::string> types = parameter_types(name);
  for (const Json& argument : arguments) types.push_back(text_of(member(argument, "type")));
  return type_of_pointers(types).value_or(NumberType::fp32);
}

DeclaredTotals evaluate(const Declaration& declaration, const NamedValues& values, NumberType usual_type) {
  const auto amount = [&](const std::optional<Expression>& expression) -> std::optional<double> {
    if (!expression) return std::nullopt;
    const double value = expression->value(values);
    if (!std::isfinite(value) || value < 0)
      throw Error("'{}' gives {}, which is no amount of work.", expression->text(), value);
    return value;
  };
  try {
    return {{amount(declaration.flops), amount(declaration.bytes), declaration.type.value_or(usual_type)}};
  } catch (const Error& problem) {
    return {.problem = problem.what()};
  }
}

DeclaredTotals evaluate(const Trace& trace, const Declaration& declaration, const ArgumentsKey& launch) {
  const Config config = trace.config(launch.work.config);
  Json arguments = member(parsed_json(trace.text(launch.arguments)), "arguments");
  if (!arguments.is_array()) arguments = Json::array();
  DeclaredTotals work =
      evaluate(declaration, values_of(trace, config, arguments), type_of(trace.text(config.name), arguments));
  work.lacks_arguments = !work.problem.empty() && arguments.empty();
  return work;
}

}  // namespace

std::optional<double> footprint_of(const Trace& trace, const Config& config) {
  const Json sizes = parsed_json(trace.text(config.buffer_sizes));
  if (!sizes.is_array() || sizes.empty() || !std::ranges::all_of(sizes, &Json::is_number_unsigned)) return std::nullopt;
  double bytes = 0;
  for (const Json& size : sizes) bytes += size.get<double>();
  return bytes;
}

DeclaredTotals declared_work_of(const Declaration& declaration, const OperatorCall& call) {
  NamedValues values;
  std::optional<NumberType> type;
  for (size_t position = 0; position < call.inputs(); ++position) {
    const std::string name = fmt::format("arg{}", position);
    try {
      if (const Sizes numbers = call.optional_integers(position).value_or(Sizes{}); numbers.size() == 1)
        values[name] = static_cast<double>(numbers[0]);
      const Tensor& tensor = call.tensor(position);
      if (!type) type = tensor.type.in_products;
      values["footprint"] += values[name] = tensor.bytes_to_read();
      values[name + "_elements"] = tensor.elements();
      for (int64_t axis = 0; axis < tensor.rank(); ++axis) values[fmt::format("{}_{}", name, axis)] = tensor.size(axis);
    } catch (const Unmodelled&) {
      continue;
    }
  }
  return evaluate(declaration, values, type.value_or(NumberType::fp32));
}

KeyedMap<PathKey, DeclaredTotals> declared_totals(const WholeCalls& calls,
                                                  const KeyedMap<PathKey, const Declaration*>& declared) {
  constexpr size_t kMostRemembered = 100'000;
  KeyedMap<PathKey, DeclaredTotals> totals;
  if (declared.empty()) return totals;
  KeyedMap<ArgumentsKey, DeclaredTotals> evaluated;
  calls.for_each_set_of_arguments([&](const ArgumentsKey& key, int64_t launches) {
    const auto declaration = declared.find(key.work);
    if (declaration == declared.end()) return;
    if (evaluated.size() >= kMostRemembered) evaluated.clear();
    const auto [entry, is_new] = evaluated.try_emplace(key);
    if (is_new) entry->second = evaluate(calls.trace(), *declaration->second, key);
    const DeclaredTotals& each = entry->second;
    DeclaredTotals& sum = totals.try_emplace(key.work, DeclaredTotals{{.type = each.work.type}}).first->second;
    if (!sum.problem.empty()) return;
    if (!each.problem.empty()) sum = each;
    add_times(sum.work.flops, each.work.flops, launches);
    add_times(sum.work.bytes, each.work.bytes, launches);
  });
  return totals;
}

}  // namespace ridgeline
