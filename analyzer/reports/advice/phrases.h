// Turns a finding's facts into sentences, and into JSON.
#pragma once

#include "analyzer/analysis/advice/finding.h"
#include "analyzer/analysis/steps/steps.h"
#include "analyzer/table/report.h"

namespace ridgeline {

// "{name}" in a phrase stands for that fact. A count may also be "{name:block/blocks}", or "{name:times}" for "once"
// and "3 times".
std::string filled_in(std::string_view phrase, const Facts& facts);

// Whole sentences, in the words of the finding's framework if it has any. The first names the line to blame.
// For a program without a framework.
std::string phrase_of_rule(std::string_view rule, std::string_view phrase, const Facts& facts);

std::string why_in_words(const Finding& finding);
std::string fix_in_words(const Finding& finding);

std::string json_of(const Facts& facts);

// `step_ns` is the mean step without a profiler.
Table findings_table(const std::vector<Finding>& findings, int64_t step_ns, const RowFilter& filter);

// `findings` are those of `run`, best first, and `shown` are positions among them.
Findings findings_block(const ProcessSteps& run, const std::vector<Finding>& findings,
                        const std::vector<size_t>& shown);

}  // namespace ridgeline
