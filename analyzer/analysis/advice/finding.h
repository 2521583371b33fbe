// A change that would shorten a step, with the numbers behind it. reports/advice/rulebook.cpp has the words.
#pragma once

#include <concepts>
#include <variant>

#include "analyzer/model/frameworks/framework.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/query/members.h"
#include "analyzer/store/distribution.h"
#include "analyzer/store/sites.h"

namespace ridgeline {

struct Amount {
  enum class Unit { count, id, number, ns, ns_in_step, bytes, bytes_per_s };
  double value;
  Unit unit;
  auto operator<=>(const Amount&) const = default;
};

namespace fact {
inline Amount count(std::integral auto count) { return {static_cast<double>(count), Amount::Unit::count}; }
inline Amount id(int64_t id) { return {static_cast<double>(id), Amount::Unit::id}; }
inline Amount number(double number) { return {number, Amount::Unit::number}; }
inline Amount ns(auto ns) { return {static_cast<double>(ns), Amount::Unit::ns}; }
// A finding gives its mean over all steps, as it does its saving.
inline Amount ns_in_step(auto ns) { return {static_cast<double>(ns), Amount::Unit::ns_in_step}; }
inline Amount bytes(double bytes) { return {bytes, Amount::Unit::bytes}; }
inline Amount bytes_per_s(double rate) { return {rate, Amount::Unit::bytes_per_s}; }
}  // namespace fact

// Operators that run one after another; the first few, if there are many.
struct Chain {
  std::vector<std::string> names;
  bool goes_on = false;
  auto operator<=>(const Chain&) const = default;
};

// How often something was called, by its name and the line that called it.
using Tally = std::map<std::pair<std::string, Site>, int64_t>;

// Names with their lines, the weightiest first.
using Ranking = std::vector<std::pair<std::string, Site>>;

// A std::string is a name from the trace.
using Fact = std::variant<Amount, std::string, Chain, Tally, Ranking, InputShapes>;
using Facts = std::map<std::string, Fact>;

struct Finding {
  double saving_ns = 0;  // per step; a finding without any is none
  Facts facts;
  // Which of its rule's phrases say why, and what to do.
  std::string_view why = "why";
  std::string_view fix = "fix";
  const Framework* framework = nullptr;  // whose words to use; null for a plain CUDA or OpenCL program
  // Its facts are of the case that saves most. These count that case, and the other cases.
  int64_t occurrences = 1;
  int64_t other_cases = 0;
  Members members;        // the events that it is about, and a step that shows it
  TimeBySite ns_by_line;  // the time of those events
  TimeBySite ns_by_module;
  bool is_promised = true;  // or else its saving only ranks it, since the replay is too far off
  size_t rule = 0;          // its position among the rules

  void blame(const Site& site, int64_t ns) {
    accumulate(ns_by_module[{.module = site.module}], ns);
    if (!site.file.empty()) accumulate(ns_by_line[site.only_line()], ns);
  }

  // The line that is most to blame; empty if none is known.
  [[nodiscard]] Site source() const { return costliest_of(ns_by_line); }
};

}  // namespace ridgeline
