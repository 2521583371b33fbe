#include "analyzer/model/programs/triton_ir.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyzer/model/operators/tensor.h"
#include "analyzer/model/programs/scanning.h"

namespace ridgeline {
namespace {

constexpr size_t kDeepestRegions = 32;
constexpr int64_t kMostResults = 1024;

// The first in a text, through pointers and descriptors: "tensor<64x32x!tt.ptr<f16>>".
struct TritonType {
  Sizes sizes;
  std::string_view element;

  explicit TritonType(std::string_view text) {
    while (!text.empty() && element.empty()) {
      if (const std::optional<int64_t> size = scanning::leading_integer(text)) {
        sizes.push_back(*size);
        scanning::take_until(text, 'x');
        continue;
      }
      const std::string_view word = text.substr(0, text.find_first_of("<>(), "));
      if (!word.starts_with('!') && word != "tensor") element = word;
      text.remove_prefix(std::min(text.size(), word.size() + 1));
    }
  }

  // A boolean takes a byte.
  [[nodiscard]] double bytes() const {
    const Sizes numbers = scanning::integers_in(element);
    return numbers.empty() ? NAN : volume_of(sizes) * std::ceil(static_cast<double>(numbers[0]) / 8);
  }
};

NumberType type_of_triton_product(std::string_view element, std::string_view line) {
  if (element == "f32")
    return scanning::contains(line, "= tf32")   ? NumberType::tf32
           : scanning::contains(line, "= bf16") ? NumberType::bf16
                                                : NumberType::fp32;
  if (element.starts_with("f8")) return NumberType::fp8;
  if (element == "f16") return NumberType::fp16;
  return element == "bf16" ? NumberType::bf16 : element == "f64" ? NumberType::fp64 : NumberType::int8;
}

bool is_real_arithmetic(std::string_view name) {
  constexpr std::array kNames{"arith.addf",      "arith.subf",      "arith.mulf",    "arith.divf",
                              "arith.negf",      "arith.cmpf",      "arith.maxnumf", "arith.minnumf",
                              "arith.maximumf",  "arith.minimumf",  "tt.clampf",     "tt.extern_elementwise",
                              "tt.precise_sqrt", "tt.precise_divf", "tt.reduce",     "tt.scan"};
  return name.starts_with("math.") || std::ranges::count(kNames, name) > 0;
}

class TritonParser {
 public:
  explicit TritonParser(std::string_view text) : rest_(text) {}

  TritonKernel parse() {
    std::string_view line;
    while (!(line = scanning::trim(scanning::take_until(rest_, '\n'))).starts_with("tt.func public"))
      require(!rest_.empty());
    for (line = scanning::after(line, "%"); !line.empty();) {
      const std::string_view parameter = scanning::take_until(line, '%');
      const std::string_view name = scanning::before(scanning::after(parameter, "loc(\""), "\"");
      // Without a name, a location is a file's.
      const bool is_name = !scanning::contains(parameter, std::string(name) + "\":");
      kernel_.parameters.push_back({value_named(scanning::before(parameter, ":")), std::string(is_name ? name : "")});
    }
    kernel_.body = parse_region(0, line);
    kernel_.values = values_.size();
    return std::move(kernel_);
  }

 private:
  size_t value_named(std::string_view name) {
    return values_.try_emplace(std::string(name), values_.size()).first->second;
  }

  // "%a, %b:2" names three values.
  std::vector<size_t> values_in(std::string_view text, bool are_results) {
    std::vector<size_t> values;
    for (text = scanning::after(text, "%"); !text.empty();) {
      const std::string_view part = scanning::take_until(text, '%');
      const std::string name(part.substr(0, part.find_first_of(" ,:()[]")));
      const int64_t count = are_results ? scanning::leading_integer(scanning::after(part, ":")).value_or(0) : 0;
      require(count <= kMostResults);
      if (count <= 0) values.push_back(value_named(name));
      for (int64_t i = 0; i < count; ++i) values.push_back(value_named(name + "#" + std::to_string(i)));
    }
    return values;
  }

  // `closing` receives the line that ends it.
  std::vector<TritonOperation> parse_region(size_t depth, std::string_view& closing) {
    require(depth < kDeepestRegions);
    std::vector<TritonOperation> operations;
    for (;;) {
      require(!rest_.empty());
      const std::string_view line = scanning::trim(scanning::before(scanning::take_until(rest_, '\n'), " loc("));
      if (line.starts_with('}')) {
        closing = line;
        return operations;
      }
      if (line.starts_with('^')) {
        operations.push_back({std::string(line.substr(0, line.find_first_of(":(")))});
      } else if (!line.empty()) {
        operations.push_back(parse_operation(line, depth));
      }
    }
  }

  TritonOperation parse_operation(std::string_view line, size_t depth) {
    TritonOperation operation;
    if (line.starts_with('%')) {
      operation.results = values_in(scanning::before(line, " = "), true);
      line = scanning::after(line, " = ");
    }
    if (line.starts_with('"')) line.remove_prefix(1);
    operation.name = line.substr(0, line.find_first_of(" (\""));
    operation.operands = values_in(line, false);
    for (std::string_view words = scanning::after(line, " "); !words.empty();) {
      const std::string_view word = scanning::take_until(words, ' ');
      if (operation.words.empty() || word.starts_with('^'))
        operation.words.emplace_back(word.substr(0, word.find_first_of(",(")));
    }
    std::string_view last = line;
    while (last.ends_with('{')) operation.regions.push_back(parse_region(depth + 1, last));
    if (const size_t colon = last.rfind(" : "); colon != scanning::kNowhere)
      add_amounts(operation, line, last.substr(colon + 3));
    return operation;
  }

  void add_amounts(TritonOperation& operation, std::string_view line, std::string_view types) {
    const std::string& name = operation.name;
    const TritonType first(types);
    if (name == "tt.dot") {
      const TritonType right(scanning::after(types, " * "));
      require(!right.sizes.empty());
      operation.product_flops = 2 * volume_of(first.sizes) * static_cast<double>(right.sizes.back());
      kernel_.product_type = type_of_triton_product(first.element, line);
    } else if (name == "tt.dot_scaled" || name == "tt.call") {
      operation.product_flops = NAN;
      if (name == "tt.call") operation.bytes_read = NAN;
    } else if (is_real_arithmetic(name)) {
      operation.other_flops = volume_of(first.sizes);
      kernel_.has_doubles = kernel_.has_doubles || first.element == "f64";
    } else if (name.ends_with("load") || name == "tt.descriptor_gather") {
      operation.bytes_read =
          scanning::contains(types, "-> ") ? TritonType(scanning::after(types, "-> ")).bytes() : first.bytes();
    } else if (name.ends_with("store")) {
      operation.bytes_written = first.bytes();
    } else if (name.starts_with("tt.atomic") || name == "tt.descriptor_reduce") {
      operation.bytes_read = operation.bytes_written = first.bytes();
    } else if (name == "tt.descriptor_scatter") {
      operation.bytes_written = NAN;
    }
  }

  std::string_view rest_;
  std::map<std::string, size_t> values_;
  TritonKernel kernel_;
};

}  // namespace

std::optional<TritonKernel> parse_triton_ir(std::string_view text) {
  try {
    return TritonParser(text).parse();
  } catch (const Unmodelled&) {
    return std::nullopt;
  }
}

}  // namespace ridgeline
