#include "analyzer/model/costs/stated_work.h"

#include <cmath>

#include "analyzer/base/json.h"
#include "analyzer/model/costs/cost_models.h"
#include "analyzer/store/arguments.h"

namespace ridgeline {
namespace {

bool is_amount(double value) { return value >= 0 && std::isfinite(value); }

}  // namespace

void add_stated_work(std::string& arguments, const Work& work) {
  constexpr double kLargestInteger = 9e18;
  Json stated = Json::object();
  for (const auto& [key, amount] : {std::pair{"flops", work.flops}, {"bytes", work.bytes}}) {
    if (amount && is_amount(*amount))
      stated[key] = *amount < kLargestInteger ? Json(std::llround(*amount)) : Json(*amount);
  }
  if (stated.empty()) return;
  stated["type"] = name_of(work.type);
  stated["product"] = work.is_product;
  add_member(arguments, kWorkKey, dumped(stated));
}

std::optional<Work> stated_work_in(const std::string& arguments) {
  if (arguments.find(kWorkKey) == std::string::npos) return std::nullopt;
  const Json stated = member(parsed_json(with_numbers(arguments, kNoArgumentNumbers)), kWorkKey);
  const auto amount = [&](const char* key) {
    const Json value = member(stated, key);
    return value.is_number() && is_amount(value.get<double>()) ? std::optional(value.get<double>()) : std::nullopt;
  };
  const std::optional<NumberType> type = number_type_named(text_of(member(stated, "type")));
  if (!type || (!amount("flops") && !amount("bytes"))) return std::nullopt;
  return Work{amount("flops"), amount("bytes"), *type, member(stated, "product") == true};
}

bool accounts_for(const std::string& caller, bool has_stated_work, const std::string& library_call) {
  // PyTorch's own operators say more of a collective, and no model of a product knows that an operand is sparse.
  if (means(library_call, Meaning::library_collective)) return !means(caller, Meaning::instruction);
  if (means(library_call, Meaning::sparse_product) || means(library_call, Meaning::instruction)) return false;
  return has_cost_model(caller) || has_stated_work;
}

}  // namespace ridgeline
