#include "analyzer/model/declared/expression.h"

#include <fmt/ranges.h>
#include <muParser.h>
#include <sched.h>

#include <array>
#include <cmath>
#include <ranges>

#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"

namespace ridgeline {
namespace {

// muParser brings libgomp, which under OMP_PROC_BIND pins the main thread to one core as it loads. A recorded program
// would inherit that, so the cores are noted before any library starts, and restored after.
std::array<cpu_set_t, 8> given_cores;
bool has_given_cores = false;

void note_cores(int /*count*/, char** /*arguments*/, char** /*environment*/) {
  has_given_cores = sched_getaffinity(0, sizeof(given_cores), given_cores.data()) == 0;
}
[[gnu::used, gnu::section(".preinit_array")]] constexpr auto kNoteCores = note_cores;

[[gnu::constructor]] void restore_cores() {
  if (has_given_cores) sched_setaffinity(0, sizeof(given_cores), given_cores.data());
}

}  // namespace

struct Expression::Compiled {
  mu::Parser parser;
  NamedValues variables;
};

Expression::Expression(const std::string& text) : text_(text), compiled_(std::make_shared<Compiled>()) {
  static const Pattern kAssignment("(^|[^<>!=])=([^=]|$)");
  if (kAssignment.is_in(text))
    throw Error("'{}' is not one expression. Separate fields with semicolons, and compare with ==.", text);
  mu::Parser& parser = compiled_->parser;
  try {
    parser.DefineFun("ceil", +[](double value) { return std::ceil(value); });
    parser.DefineFun("floor", +[](double value) { return std::floor(value); });
    parser.SetExpr(text);
    for (const auto& [name, unused] : mu::varmap_type(parser.GetUsedVar()))
      parser.DefineVar(name, &compiled_->variables[name]);
    parser.Eval();
  } catch (const mu::ParserError& error) {
    throw Error("'{}' is not an expression: {}", text, error.GetMsg());
  }
  if (parser.GetNumResults() != 1) throw Error("'{}' is not one expression. Write numbers without commas.", text);
}

double Expression::value(const NamedValues& values) const {
  for (auto& [name, variable] : compiled_->variables) {
    const auto found = values.find(name);
    if (values.empty()) throw Error("'{}' has no value, since no inputs were recorded.", name);
    if (found == values.end())
      throw Error("'{}' has no value. Those that have one are {}.", name, fmt::join(values | std::views::keys, ", "));
    variable = found->second;
  }
  return compiled_->parser.Eval();
}

}  // namespace ridgeline
