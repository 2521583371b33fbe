#include "analyzer/analysis/diff/rows.h"

#include <algorithm>

#include "analyzer/base/stable_sort.h"
#include "analyzer/model/kernels/short_names.h"

namespace ridgeline {
namespace {

using Pair = Comparison::Pair;

template <class Visit>
void spread_over(size_t size, size_t most, const Visit& visit) {
  const size_t count = std::min(size, std::max<size_t>(most, 1));
  for (size_t i = 0; i < count; ++i) visit((2 * i + 1) * size / (2 * count));
}

// A call with out= has the same inputs and then its output.
void join_out_variants(std::map<Profile::Key, Pair>& pairs) {
  for (auto shorter = pairs.begin(); shorter != pairs.end(); ++shorter) {
    const auto& [name, shapes] = shorter->first;
    Pair& pair = shorter->second;
    if (shapes.size() <= 2 || (pair.before != nullptr && pair.after != nullptr)) continue;
    const std::string start = shapes.substr(0, shapes.size() - 1) + ",";
    const auto longer = pairs.lower_bound({name, start});
    if (longer == pairs.end() || longer->first.first != name || !longer->first.second.starts_with(start)) continue;
    const Pair& other = longer->second;
    if ((pair.before != nullptr ? other.before : other.after) != nullptr) continue;
    (pair.before == nullptr ? pair.before : pair.after) = pair.before == nullptr ? other.before : other.after;
    pairs.erase(longer);
  }
}

Estimate time_of(const Pair& pair, const std::vector<double>& weights, bool per_step) {
  const auto moments = [&](const Profile& profile, const Profile::Entry* entry, size_t match) {
    Moments own;
    if (entry != nullptr && !per_step) return entry->per_call;
    if (entry != nullptr && entry->per_step.contains(match)) own = entry->per_step.at(match);
    // A step without it counts as 0.
    own.count = per_step && profile.steps_by_match.contains(match) ? profile.steps_by_match.at(match) : 0;
    return own;
  };
  std::vector<MatchedValues> values;
  for (size_t match = 0; match < (per_step ? weights.size() : 1); ++match)
    values.push_back({moments(pair.phase->before, pair.before, match), moments(pair.phase->after, pair.after, match),
                      weights.at(match)});
  return estimate_of(values);
}

}  // namespace

RowSteps::RowSteps(const Pairing& pairing, size_t most) {
  const size_t each = most / std::min(pairing.matches.size(), most);
  spread_over(pairing.matches.size(), most, [&](size_t position) {
    const StepMatch& match = pairing.matches[position];
    spread_over(match.before.size(), each,
                [&](size_t i) { before.emplace_back(pairing.before[match.before[i]], weights.size()); });
    spread_over(match.after.size(), each,
                [&](size_t i) { after.emplace_back(pairing.after[match.after[i]], weights.size()); });
    weights.push_back(match.weight());
  });
}

std::vector<Pair> pairs_of(const ComparedPhase& phase, const std::vector<double>& weights, bool per_step) {
  std::map<Profile::Key, Pair> by_key;
  for (const Profile* side : {&phase.before, &phase.after}) {
    for (const auto& [key, entry] : side->entries) {
      Pair& pair = by_key.try_emplace(key, Pair{key.first, entry.short_name, &phase}).first->second;
      (side == &phase.before ? pair.before : pair.after) = &entry;
    }
  }
  join_out_variants(by_key);
  std::vector<Pair> pairs;
  for (auto& [key, pair] : by_key) {
    pair.time = time_of(pair, weights, per_step);
    pair.time.chance_allowed = phase.gpu.chance_allowed / static_cast<double>(by_key.size());
    pairs.push_back(std::move(pair));
  }
  return pairs;
}

void finish_pairs(std::vector<Pair>& pairs) {
  std::vector<std::string> names;
  for (const Pair& pair : pairs) names.push_back(pair.name);
  names = short_names(names);
  for (size_t i = 0; i < pairs.size(); ++i) {
    if (pairs[i].short_name.empty()) pairs[i].short_name = names[i];
  }
  sort_stably(pairs, std::greater{}, [](const Pair& pair) {
    const bool is_real = pair.change() != Change::same;
    const auto steps = static_cast<double>(pair.phase->steps_before + pair.phase->steps_after);
    return std::pair(is_real, steps * (is_real ? std::abs(pair.time.change()) : pair.time.after));
  });
}

}  // namespace ridgeline
