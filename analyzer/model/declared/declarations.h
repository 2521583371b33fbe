// Work that a user declares for kernels and operators, with --work. schemas/work.schema.json describes the file.
#pragma once

#include <optional>
#include <vector>

#include "analyzer/model/declared/expression.h"
#include "schemas/number_types.h"

namespace ridgeline {

struct Declaration {
  std::string kernel;  // a function's name, in which * matches anything
  std::optional<Expression> flops;
  std::optional<Expression> bytes;
  std::optional<NumberType> type;
};
using Declarations = std::vector<Declaration>;

// Each is a file's name, or "KERNEL: flops=EXPRESSION; bytes=EXPRESSION; type=TYPE". Throws.
Declarations read_declarations(const std::vector<std::string>& texts);

// As the file has them; empty for none.
std::string json_of(const Declarations& declarations);
Declarations parse_declarations(const std::string& json);

// The last that names this kernel, or null.
const Declaration* declaration_for(const Declarations& declarations, const std::string& kernel_name,
                                   const std::string& build_options);

// The last that names this operator in full, or null.
const Declaration* declaration_for_operator(const Declarations& declarations, const std::string& name);

// Text that the symbol of every kernel that it names holds, mangled or not.
std::string symbol_part_of(const Declaration& declaration);

}  // namespace ridgeline
