// A Triton kernel's IR, with only what bears on its work.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "schemas/number_types.h"

namespace ridgeline {

struct TritonOperation {
  std::string name;  // "scf.for", or "^bb1" for the start of a block
  // Numbers of values. A loop's operands are its variable, its bounds and step, and pairs of a carried value and its
  // first.
  std::vector<size_t> results;
  std::vector<size_t> operands;
  std::vector<std::string> words;  // that follow its name: a constant, a comparison, an axis, or the blocks to go to
  std::vector<std::vector<TritonOperation>> regions;

  double product_flops = 0;
  double other_flops = 0;
  double bytes_read = 0;  // through its first operand
  double bytes_written = 0;
};

struct TritonKernel {
  struct Parameter {
    size_t value;
    std::string name;  // empty before Triton 3.5
  };

  std::vector<Parameter> parameters;
  std::vector<TritonOperation> body;
  size_t values = 0;
  std::optional<NumberType> product_type;
  bool has_doubles = false;
};

// Nothing if the text is not one whole kernel.
std::optional<TritonKernel> parse_triton_ir(std::string_view text);

}  // namespace ridgeline
