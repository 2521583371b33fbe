#include "analyzer/steps/finders/outer_loop.h"

#include <algorithm>
#include <map>
#include <set>
#include <unordered_map>

#include "analyzer/steps/events.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

struct Occurrences {
  size_t count = 0;
  size_t first = 0;
  size_t last = 0;
  bool is_boundary = false;
};

// The kernels that come equally often all through the run. Each turn of some loop launches each of them once.
struct LoopLevel {
  size_t turns = 0;
  size_t kernels = 0;
  size_t first = SIZE_MAX;
};

std::vector<LoopLevel> levels_of(const std::unordered_map<uint64_t, Occurrences>& all, size_t length) {
  std::map<size_t, LoopLevel> by_count;
  for (const auto& [name, own] : all) {
    if (own.is_boundary || own.count < threshold::kTurnsOfAConvincingLoop || 3 * (own.last - own.first) < 2 * length)
      continue;
    LoopLevel& level = by_count[own.count];
    level = {own.count, level.kernels + 1, std::min(level.first, own.first)};
  }
  std::vector<LoopLevel> levels;
  for (const auto& [count, level] : by_count) levels.push_back(level);
  return levels;
}

std::vector<size_t> turns_of(const LoopLevel& level, std::span<const Symbol> symbols,
                             const std::unordered_map<uint64_t, Occurrences>& all) {
  std::vector<size_t> starts;
  for (size_t i = level.first; i < symbols.size(); ++i) {
    if (symbols[i].name != symbols[level.first].name) continue;
    size_t start = i;
    while (start > 0 && symbols[start - 1].is_input) --start;
    starts.push_back(start);
  }
  // The last turn has only what the one before it has.
  std::set<uint64_t> usual;
  for (size_t i = starts[starts.size() - 2]; i < starts.back(); ++i) {
    if (all.at(symbols[i].name).count + 1 >= level.turns) usual.insert(symbols[i].name);
  }
  size_t end = starts.back() + 1;
  while (end < symbols.size() && usual.contains(symbols[end].name)) ++end;
  starts.push_back(end);
  return starts;
}

// A diagnostic after every so many turns is read back at once. A step's own kernels lead on to its inner loop.
bool feeds_inner_loop(std::span<const Symbol> turn, const LoopLevel& level,
                      const std::unordered_map<uint64_t, Occurrences>& all) {
  const auto feeds = [&](const Symbol& own, const Symbol& next) {
    return !own.is_boundary && !next.is_boundary && all.at(own.name).count < 2 * level.turns &&
           all.at(next.name).count >= 2 * level.turns;
  };
  return std::ranges::adjacent_find(turn, feeds) != turn.end();
}

}  // namespace

std::vector<size_t> turns_of_outer_loop(std::span<const Symbol> symbols, const std::vector<Repeat>& exact) {
  size_t exact_turns = 0;
  size_t covered = 0;
  size_t with_input = 0;
  for (const Repeat& repeat : exact) {
    const auto turn = symbols.subspan(repeat.first, repeat.period);
    exact_turns += repeat.count;
    covered += repeat.count * repeat.period;
    with_input += std::ranges::any_of(turn, &Symbol::is_input) ? repeat.count : 0;
  }
  std::unordered_map<uint64_t, Occurrences> all;
  for (size_t i = 0; i < symbols.size(); ++i) {
    Occurrences& own = all.try_emplace(symbols[i].name, Occurrences{0, i, i, symbols[i].is_boundary}).first->second;
    ++own.count;
    own.last = i;
  }
  // A loop that takes new input in each turn is the program's own, and one around it is only epochs.
  const bool are_inner_turns = 2 * with_input < exact_turns;
  const bool are_few = 3 * covered < 2 * symbols.size();
  std::vector<size_t> best;
  size_t best_kernels = 0;
  constexpr size_t kMostLevels = 12;
  std::vector<LoopLevel> levels = levels_of(all, symbols.size());
  levels.resize(std::min(levels.size(), kMostLevels));
  for (const LoopLevel& level : levels) {
    const bool holds_them = are_inner_turns && 2 * level.turns <= exact_turns;
    if (level.kernels < best_kernels || !(holds_them || are_few)) continue;
    std::vector<size_t> starts = turns_of(level, symbols, all);
    size_t bounded = 0;
    std::vector<int64_t> lengths;
    for (size_t i = 1; i < starts.size(); ++i) {
      bounded += std::ranges::any_of(symbols.subspan(starts[i - 1], starts[i] - starts[i - 1]), &Symbol::is_boundary);
      lengths.push_back(static_cast<int64_t>(starts[i] - starts[i - 1]));
    }
    // Kernels that come in bursts are another loop beside the first, not around it.
    if (2 * lower_median(lengths) * std::ssize(lengths) < static_cast<int64_t>(starts.back() - starts.front()))
      continue;
    const bool varies = std::set(lengths.begin(), lengths.end()).size() > 3;
    const bool is_a_step = varies || feeds_inner_loop(symbols.subspan(starts[1], starts[2] - starts[1]), level, all);
    if (holds_them ? is_a_step : bounded + 1 >= level.turns)
      std::tie(best, best_kernels) = std::pair(std::move(starts), level.kernels);
  }
  return best;
}

}  // namespace ridgeline
