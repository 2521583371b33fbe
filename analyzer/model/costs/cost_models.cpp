#include "analyzer/model/costs/cost_models.h"

#include <cmath>
#include <sstream>

#include "analyzer/base/registry.h"
#include "analyzer/model/costs/models.h"

namespace ridgeline {
namespace models {

void Models::add(std::string_view scope, const std::string& names, const Model& model) {
  std::istringstream words(names);
  for (std::string name; words >> name;) {
    name.insert(0, scope);
    const bool is_start = name.ends_with('*');
    name.resize(is_start ? name.size() - 1 : name.find_last_not_of('_') + 1);
    if (!(is_start ? by_start_.emplace(name, model).second : by_name_.emplace(name, model).second))
      throw std::logic_error(name + " has two cost models");
  }
}

const Model* Models::find(std::string_view name) const {
  while (name.ends_with('_')) name.remove_suffix(1);
  if (const auto found = by_name_.find(name); found != by_name_.end()) return &found->second;
  const auto found = std::ranges::find_if(by_start_, [&](const auto& entry) { return name.starts_with(entry.first); });
  return found != by_start_.end() ? &found->second : nullptr;
}

void Models::merge(Models other) {
  by_name_.merge(other.by_name_);
  by_start_.merge(other.by_start_);
  if (!other.by_name_.empty()) throw std::logic_error(other.by_name_.begin()->first + " has two cost models");
  if (!other.by_start_.empty()) throw std::logic_error(other.by_start_.begin()->first + "* has two cost models");
}

#define FAMILY(name) RIDGELINE_REGISTERED(Models, name##_models)

const Models& all() {
  static const Models kAll = [] {
    Models models;
    models.merge(FAMILY(attention));
    models.merge(FAMILY(convolutions));
    models.merge(FAMILY(indexing));
    models.merge(FAMILY(inductor));
    models.merge(FAMILY(layers));
    models.merge(FAMILY(onnx));
    models.merge(FAMILY(optimizers));
    models.merge(FAMILY(pointwise));
    models.merge(FAMILY(products));
    models.merge(FAMILY(recurrent));
    models.merge(FAMILY(reductions));
    models.merge(FAMILY(serving));
    models.merge(FAMILY(transforms));
    return models;
  }();
  return kAll;
}

}  // namespace models

bool has_cost_model(const std::string& name) { return models::all().find(name) != nullptr; }

std::optional<Work> modelled_work(const OperatorCall& call) {
  const models::Model* model = models::all().find(call.name());
  if (model == nullptr || call.inputs() == 0) return std::nullopt;
  try {
    Work work = (*model)(call);
    for (const double amount : {work.flops.value_or(0), work.bytes.value_or(0)})
      require(amount >= 0 && std::isfinite(amount));
    return work;
  } catch (const Unmodelled&) {
    return std::nullopt;
  }
}

}  // namespace ridgeline
