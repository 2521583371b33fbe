#include "analyzer/model/frameworks/registry.h"

#include "analyzer/base/registry.h"
#include "schemas/spool.h"

namespace ridgeline {

#define FRAMEWORK(name) RIDGELINE_REGISTERED(Framework, name##_framework)

const std::vector<Framework>& frameworks() {
  // clang-format off
  static const std::vector<Framework> kFrameworks{
      FRAMEWORK(pytorch),
      FRAMEWORK(tensorflow),
      FRAMEWORK(xla),
      FRAMEWORK(onnx),
      FRAMEWORK(vllm),
      FRAMEWORK(sglang),
      FRAMEWORK(cuda_libraries),
  };
  // clang-format on
  return kFrameworks;
}

bool NamePattern::fits(std::string_view name) const {
  switch (place) {
    case Place::whole: return name == text;
    case Place::start: return name.starts_with(text);
    case Place::end: return name.ends_with(text);
    case Place::end_before_number: return name.substr(0, name.find_last_not_of("0123456789") + 1).ends_with(text);
    case Place::anywhere: break;
  }
  return name.find(text) != std::string_view::npos;
}

const NamePattern* pattern_of(std::string_view name, Meaning meaning) {
  static const auto kByMeaning = [] {
    std::array<std::vector<NamePattern>, kMeanings> all;
    for (const Framework& framework : frameworks()) {
      for (const auto& [each, patterns] : framework.names)
        std::ranges::copy(patterns, std::back_inserter(all.at(static_cast<size_t>(each))));
    }
    return all;
  }();
  const std::vector<NamePattern>& patterns = kByMeaning.at(static_cast<size_t>(meaning));
  const auto found = std::ranges::find_if(patterns, [&](const NamePattern& pattern) { return pattern.fits(name); });
  return found != patterns.end() ? &*found : nullptr;
}

std::string_view without_prefix(std::string_view name, Meaning meaning) {
  const NamePattern* pattern = pattern_of(name, meaning);
  return pattern != nullptr && pattern->place == NamePattern::Place::start ? name.substr(pattern->text.size()) : name;
}

Pass pass_opened_by(std::string_view name) {
  if (means(name, Meaning::builtin)) return Pass::forward;
  if (means(name, Meaning::optimizer)) return Pass::optimizer;
  if (means(name, Meaning::compiling) || means(name, Meaning::autotuning)) return Pass::compilation;
  return means(name, Meaning::backward) ? Pass::backward : Pass::forward;
}

const Framework* framework_of(std::string_view name) {
  // A word such as "conv" may be anywhere in any framework's names, so it does not tell whose they are.
  const auto tells = [&](const NamePattern& pattern) {
    return pattern.place != NamePattern::Place::anywhere && pattern.fits(name);
  };
  const auto found = std::ranges::find_if(frameworks(), [&](const Framework& framework) {
    return std::ranges::any_of(framework.names,
                               [&](const auto& entry) { return std::ranges::any_of(entry.second, tells); });
  });
  return found != frameworks().end() ? &*found : nullptr;
}

const Framework* server_of(std::string_view name) {
  const auto is_its_step = [&](const auto& entry) {
    return entry.first == Meaning::served_step &&
           std::ranges::any_of(entry.second, [&](const NamePattern& pattern) { return pattern.fits(name); });
  };
  const auto found = std::ranges::find_if(
      frameworks(), [&](const Framework& each) { return std::ranges::any_of(each.names, is_its_step); });
  return found != frameworks().end() ? &*found : nullptr;
}

std::optional<ServedBatch> batch_named(std::string_view name) {
  const Framework* server = server_of(name);
  return server != nullptr ? server->read_batch(name) : std::nullopt;
}

const Framework* framework_of_custom_operators() {
  const auto found = std::ranges::find_if(frameworks(), &Framework::has_custom_operators);
  return found != frameworks().end() ? &*found : nullptr;
}

}  // namespace ridgeline
