#include "analyzer/reports/advice/phrases.h"

#include <fmt/ranges.h>

#include "analyzer/analysis/operators/modules.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/advice/rulebook.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

std::string fact_in_words(const Amount& amount) {
  switch (amount.unit) {
    case Amount::Unit::count: return format_count(std::llround(amount.value));
    case Amount::Unit::id: return std::to_string(std::llround(amount.value));
    case Amount::Unit::number: return fmt::format("{:.2f}", amount.value);
    case Amount::Unit::ns:
    case Amount::Unit::ns_in_step: return format_duration(amount.value);
    case Amount::Unit::bytes: return format_bytes(amount.value);
    case Amount::Unit::bytes_per_s: break;
  }
  return format_bytes(amount.value) + "/s";
}

std::string fact_in_words(const std::string& name) { return name; }
std::string fact_in_words(const InputShapes& shapes) { return shapes_in_words(shapes, TypesShown::when_they_change); }
std::string fact_in_words(const Chain& chain) {
  return fmt::format("{}{}", fmt::join(chain.names, " then "), chain.goes_on ? " and more" : "");
}

// "aten::item at train.py:9 (3), aten::to": the commonest few.
std::string fact_in_words(const Tally& tally) {
  constexpr size_t kMostNamed = 3;
  std::map<std::string, int64_t> counts;
  for (const auto& [caller, count] : tally)
    counts[caller.first + (caller.second.file.empty() ? "" : " at " + caller.second.place())] += count;
  std::vector<std::pair<std::string, int64_t>> sorted(counts.begin(), counts.end());
  sort_stably(sorted, std::greater{}, [](const auto& entry) { return entry.second; });
  std::vector<std::string> parts;
  for (const auto& [name, count] : std::span(sorted).first(std::min(kMostNamed, sorted.size())))
    parts.push_back(count > 1 && sorted.size() > 1 ? fmt::format("{} ({})", name, format_count(count)) : name);
  return fmt::format("{}{}", fmt::join(parts, ", "), sorted.size() > kMostNamed ? " and others" : "");
}

std::string fact_in_words(const Ranking& ranking) {
  std::vector<std::string> parts;
  for (const auto& [name, site] : ranking) parts.push_back(name + (site.file.empty() ? "" : " at " + site.place()));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string placeholder_in_words(std::string_view placeholder, const Facts& facts) {
  const size_t colon = placeholder.find(':');
  const Fact& fact = facts.at(std::string(placeholder.substr(0, colon)));
  if (colon == std::string_view::npos) return std::visit([](const auto& each) { return fact_in_words(each); }, fact);
  const int64_t count = std::llround(std::get<Amount>(fact).value);
  const std::string_view nouns = placeholder.substr(colon + 1);
  if (nouns == "times") return count == 1 ? "once" : format_count(count) + " times";
  return counted(count, nouns.substr(0, nouns.find('/')), nouns.substr(nouns.find('/') + 1));
}

std::string phrase_of(const Finding& finding, std::string_view phrase) {
  const WordedRule& rule = rulebook().at(finding.rule);
  if (finding.framework != nullptr) {
    const auto own = finding.framework->phrases.find(fmt::format("{}.{}", rule.name, phrase));
    if (own != finding.framework->phrases.end()) return filled_in(own->second, finding.facts);
  }
  return filled_in(rule.phrases.at(phrase), finding.facts);
}

std::string fact_as_json(const Amount& amount) {
  if (!std::isfinite(amount.value)) return "null";
  return amount.unit == Amount::Unit::number ? fmt::to_string(amount.value) : fmt::format("{:.0f}", amount.value);
}

std::string fact_as_json(const std::string& name) { return json_quoted(name); }
std::string fact_as_json(const InputShapes& shapes) { return shapes.empty() ? "null" : shapes.lists().sizes; }

std::string fact_as_json(const Chain& chain) {
  std::vector<std::string> names;
  for (const std::string& name : chain.names) names.push_back(json_quoted(name));
  return fmt::format("[{}]", fmt::join(names, ","));
}

std::string fact_as_json(const Ranking& ranking) {
  return as_json_array(table_of(ranking, {}, [](RowBuilder row, const Ranking::value_type& entry) {
    row.add("name", entry.first);
    add_source(row, entry.second);
  }));
}

std::string fact_as_json(const Tally& tally) {
  return as_json_array(table_of(tally, {}, [](RowBuilder row, const Tally::value_type& entry) {
    row.add("name", entry.first.first);
    add_source(row, entry.first.second);
    row.add("count", entry.second);
  }));
}

}  // namespace

std::string filled_in(std::string_view phrase, const Facts& facts) {
  std::string text;
  for (size_t open; (open = phrase.find('{')) != std::string_view::npos;) {
    const size_t close = phrase.find('}', open);
    if (close == std::string_view::npos) break;
    text.append(phrase.substr(0, open)).append(placeholder_in_words(phrase.substr(open + 1, close - open - 1), facts));
    phrase.remove_prefix(close + 1);
  }
  return text.append(phrase);
}

std::string phrase_of_rule(std::string_view rule, std::string_view phrase, const Facts& facts) {
  return filled_in(std::ranges::find(rulebook(), rule, &WordedRule::name)->phrases.at(phrase), facts);
}

std::string why_in_words(const Finding& finding) {
  std::string why = phrase_of(finding, finding.why);
  if (finding.occurrences > 1) why += fmt::format(", {} times", finding.occurrences);
  if (finding.other_cases > 0) why += fmt::format("; {} like it", counted(finding.other_cases, "other"));
  std::vector<std::string> places;
  if (const std::string line = finding.source().place(); !line.empty() && why.find(line) == std::string::npos) {
    const int64_t others = std::ssize(finding.ns_by_line) - 1;
    places.push_back(line + (others > 0 ? " and " + counted(others, "other line") : ""));
  }
  if (const ModuleShare most = costliest_module(finding.ns_by_module); most.share > 0.5 && !most.module.empty())
    places.push_back("in " + most.module);
  return places.empty() ? why + "." : fmt::format("{} ({}).", why, fmt::join(places, ", "));
}

std::string fix_in_words(const Finding& finding) { return phrase_of(finding, finding.fix); }

std::string json_of(const Facts& facts) {
  std::vector<std::string> members;
  for (const auto& [name, fact] : facts)
    members.push_back(json_quoted(name) + ":" + std::visit([](const auto& each) { return fact_as_json(each); }, fact));
  return fmt::format("{{{}}}", fmt::join(members, ","));
}

Table findings_table(const std::vector<Finding>& findings, int64_t step_ns, const RowFilter& filter) {
  return table_of(findings, filter, [&](RowBuilder row, const Finding& finding) {
    const auto saving_ns = static_cast<int64_t>(finding.saving_ns);
    const auto if_promised = [&](const Value& value) { return finding.is_promised ? value : Value(); };
    const bool exists = finding.saving_ns > 0;
    row.stands_for(std::make_shared<Members>(finding.members))
        .add("rule", std::string(rulebook().at(finding.rule).name), Unit::none, "Rule")
        .add("saving_ns", if_promised(saving_ns), Unit::ns, "Saving")
        .add("share", if_promised(ratio(saving_ns, step_ns)), Unit::fraction, "Of a step")
        .add("evidence", exists ? why_in_words(finding) : "")
        .add("fix", exists ? fix_in_words(finding) : "")
        .add("start_ns", finding.members.time.value_or(TimeRange{}).from)
        .add("end_ns", finding.members.time.value_or(TimeRange{}).to);
    add_source(row, finding.source());
    row.add("facts", Structured{json_of(finding.facts)});
  });
}

Findings findings_block(const ProcessSteps& run, const std::vector<Finding>& findings,
                        const std::vector<size_t>& shown) {
  Findings block{fmt::format("Fix first (estimated saving{}; savings overlap)", run.repeats() ? " per step" : "")};
  if (shown.empty()) return block;
  if (std::ranges::none_of(findings, &Finding::is_promised))
    block.title = "Fix first (a replay of the step is too far off to estimate savings)";
  const int64_t step_ns = run.main()->unrecorded_mean_ns();
  for (const size_t position : shown) {
    const Finding& finding = findings.at(position);
    block.entries.push_back({position + 1, rulebook().at(finding.rule).name,
                             finding.is_promised ? std::optional(finding.saving_ns) : std::nullopt,
                             fmt::format("{} of {}", format_share(static_cast<int64_t>(finding.saving_ns), step_ns),
                                         run.repeats() ? "a step" : "the run"),
                             why_in_words(finding), fix_in_words(finding), std::make_shared<Members>(finding.members)});
  }
  return block;
}

}  // namespace ridgeline
