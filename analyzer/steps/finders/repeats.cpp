#include "analyzer/steps/finders/repeats.h"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

constexpr size_t kMostAnchors = 12;
// An anchor may come several times in a step.
constexpr size_t kMostAnchorsPerPeriod = 6;
constexpr int kMostLoops = 6;

// A longest stretch in which each symbol equals the one a period later.
struct PeriodicStretch {
  size_t first;
  size_t end;
  size_t period;

  [[nodiscard]] size_t turns() const { return (end - first) / period; }
};

struct Candidate {
  std::vector<PeriodicStretch> runs;
  size_t covered = 0;
  size_t turns = 0;
  bool has_boundary = true;
  bool waits_each_turn = true;  // for its own kernels

  [[nodiscard]] bool may_be_layers() const { return !has_boundary && turns <= threshold::kMostLayers * runs.size(); }
};

class RepeatFinder {
 public:
  RepeatFinder(std::span<const Symbol> symbols, Start start) : symbols_(symbols), start_(start) {}

  std::vector<Repeat> find() {
    search(0, symbols_.size(), 0);
    std::ranges::sort(found_, {}, &Repeat::first);
    return found_;
  }

 private:
  // The places of a few symbols, the rarest first, and one for each count.
  [[nodiscard]] std::vector<std::vector<size_t>> anchors_in(size_t first, size_t end) const {
    std::unordered_map<uint64_t, std::vector<size_t>> places;
    for (size_t i = first; i < end; ++i) places[symbols_[i].name].push_back(i);
    std::map<size_t, std::vector<size_t>> by_count;
    std::map<size_t, size_t> symbols_by_count;
    for (auto& [name, own] : places) {
      if (own.size() < 2) continue;
      ++symbols_by_count[own.size()];
      std::vector<size_t>& kept = by_count[own.size()];
      if (kept.empty() || own.front() > kept.front()) kept = std::move(own);
    }
    std::vector<std::vector<size_t>> anchors;
    for (auto& [count, own] : by_count) anchors.push_back(std::move(own));
    if (anchors.size() <= 2 * kMostAnchors) return anchors;
    // Start-up has many rare symbols, so the counts that most symbols share are tried too.
    std::stable_sort(anchors.begin() + kMostAnchors, anchors.end(), [&](const auto& a, const auto& b) {
      return symbols_by_count[a.size()] > symbols_by_count[b.size()];
    });
    anchors.resize(2 * kMostAnchors);
    return anchors;
  }

  // Whether it is only several turns of a loop whose second turn begins at one of `places`.
  [[nodiscard]] bool has_shorter_period(size_t first, size_t length, std::span<const size_t> places) const {
    return std::ranges::any_of(places, [&](size_t second) {
      const size_t rest = first + length - second;
      return length % (second - first) == 0 &&
             std::ranges::equal(symbols_.subspan(first, rest), symbols_.subspan(second, rest), {}, &Symbol::name,
                                &Symbol::name);
    });
  }

  [[nodiscard]] Candidate candidate_of(const std::vector<size_t>& places, size_t stride, size_t first,
                                       size_t end) const {
    Candidate candidate;
    for (size_t i = 0; i + stride < places.size();) {
      const size_t period = places[i + stride] - places[i];
      if (has_shorter_period(places[i], period, std::span(places).subspan(i + 1, stride - 1))) {
        ++i;
        continue;
      }
      PeriodicStretch run{places[i], places[i] + period, period};
      while (run.end < end && symbols_[run.end].name == symbols_[run.end - period].name) ++run.end;
      while (run.first > first && symbols_[run.first - 1].name == symbols_[run.first - 1 + period].name) --run.first;
      ++i;
      if (run.turns() < 2) continue;
      candidate.runs.push_back(run);
      candidate.covered += run.turns() * period;
      candidate.turns += run.turns();
      candidate.has_boundary =
          candidate.has_boundary && std::ranges::any_of(symbols_.subspan(run.first, period), &Symbol::is_boundary);
      const auto turn = symbols_.subspan(run.first, period);
      candidate.waits_each_turn =
          candidate.waits_each_turn && !std::ranges::all_of(turn, &Symbol::is_boundary) &&
          std::ranges::any_of(turn, [](const Symbol& each) { return each.is_boundary && !each.is_input; });
      first = run.end;
      while (i < places.size() && places[i] < first) ++i;
    }
    return candidate;
  }

  // A long turn followed by a short one looks like two short ones, which begin inside the long one.
  [[nodiscard]] bool cuts_an_inner_loop(const PeriodicStretch& run, size_t first) const {
    if (run.first == first || symbols_[run.first - 1].is_boundary) return false;
    return std::ranges::count(symbols_.subspan(run.first, run.period), symbols_[run.first - 1].name, &Symbol::name) > 0;
  }

  [[nodiscard]] std::optional<Candidate> best_in(size_t first, size_t end) const {
    const auto merit = [&](const Candidate& each) {
      const bool convinces = each.has_boundary && each.turns >= threshold::kTurnsOfAConvincingLoop * each.runs.size() &&
                             2 * each.covered >= end - first;
      const bool is_inside_steps = each.runs.size() > 1 && each.may_be_layers();
      // A last turn that is cut short must not hand the win to the loop inside the turns.
      const bool lacks_only_a_turn =
          each.has_boundary && 3 * each.covered >= 2 * (end - first) && !cuts_an_inner_loop(each.runs.front(), first);
      return std::tuple(convinces, convinces && each.waits_each_turn ? each.turns : 0,
                        3 * each.covered >= end - first && !is_inside_steps, lacks_only_a_turn, each.covered,
                        each.turns);
    };
    std::optional<Candidate> best;
    for (const std::vector<size_t>& places : anchors_in(first, end)) {
      for (size_t stride = 1; stride <= kMostAnchorsPerPeriod; ++stride) {
        Candidate candidate = candidate_of(places, stride, first, end);
        const bool covers_most = 10 * candidate.covered >= 9 * (end - first) && !candidate.may_be_layers();
        if (!candidate.runs.empty() && (!best || merit(candidate) > merit(*best))) best = std::move(candidate);
        if (covers_most) break;
      }
    }
    return best;
  }

  // Where the run does not hold whole turns, they begin at its longest pause.
  [[nodiscard]] Repeat repeat_of(const PeriodicStretch& run) const {
    const size_t spare = run.first > 0 || start_ == Start::run ? (run.end - run.first) % run.period : 0;
    const auto pause_at = [&](size_t offset) {
      return symbols_[run.first + (run.turns() - 1) * run.period - (offset > 0 ? run.period - offset : 0)].pause_before;
    };
    size_t best = 0;
    for (size_t offset = 1; offset <= spare && offset < run.period; ++offset) {
      if (pause_at(offset) > pause_at(best)) best = offset;
    }
    return {run.first + best, run.period, (run.end - run.first - best) / run.period};
  }

  void search(size_t first, size_t end, int kinds) {
    const std::optional<Candidate> best = kinds < kMostLoops ? best_in(first, end) : std::nullopt;
    if (!best || 3 * best->covered < end - first) return;
    const auto has_kernel = [&](size_t from, size_t to) {
      return !std::ranges::all_of(symbols_.subspan(from, to - from), &Symbol::is_boundary);
    };
    const bool is_enclosed = has_kernel(first, best->runs.front().first) && has_kernel(best->runs.back().end, end);
    const bool may_be_layers = (!best->has_boundary && kinds > 0) || (best->may_be_layers() && is_enclosed);
    // A few waits in a row, or a sweep of short loops, do not make steps of what a longer loop left over.
    if (may_be_layers || ((kinds > 0 || !best->has_boundary) && best->turns < 3 * best->runs.size())) return;
    for (const PeriodicStretch& run : best->runs) {
      const Repeat repeat = found_.emplace_back(repeat_of(run));
      search(first, repeat.first, kinds + 1);
      first = repeat.end();
    }
    search(first, end, kinds + 1);
  }

  std::span<const Symbol> symbols_;
  Start start_;
  std::vector<Repeat> found_;
};

}  // namespace

std::vector<Repeat> find_repeats(std::span<const Symbol> symbols, Start start) {
  return RepeatFinder(symbols, start).find();
}

}  // namespace ridgeline
