// Every rule of advice, with its words.
#pragma once

#include "analyzer/analysis/advice/findings.h"

namespace ridgeline {

struct WordedRule {
  const char* name;
  Rule rule;
  // By the names that a finding's `why` and `fix` give. phrases.h describes their form. A framework may have its own.
  std::map<std::string_view, std::string_view> phrases;
};

// A finding's `rule` is a position in this.
const std::vector<WordedRule>& rulebook();

// Applies them all.
Advice advice_of(const ProcessSteps& run, const Roofline& roofline);

}  // namespace ridgeline
