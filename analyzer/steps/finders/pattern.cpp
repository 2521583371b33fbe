// Steps are the turns of the loop that the launches repeat, or the operators if nothing is launched.

#include <algorithm>
#include <map>

#include "analyzer/steps/finder.h"
#include "analyzer/steps/finders/outer_loop.h"
#include "analyzer/steps/thresholds.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

// Without launches there is only the order in which work ran, and that repeats only within a stream.
std::optional<int32_t> sole_stream_to_follow(Actions actions) {
  std::map<int32_t, int64_t> counts;
  for (const Action& action : actions) {
    if (action.type != Action::Type::work || action.is_transfer) continue;
    if (action.track >= 0) return std::nullopt;
    ++counts[action.stream];
  }
  if (counts.empty()) return std::nullopt;
  return std::ranges::max_element(counts, {}, [](const auto& entry) { return entry.second; })->first;
}

class LaunchSequence {
 public:
  explicit LaunchSequence(const Search& search) : search_(search), actions_(search.actions) {
    const bool launches = std::ranges::count(actions_, Action::Type::work, &Action::type) > 0;
    if (!launches && !search.outline.events.work.empty()) return;
    const std::optional<int32_t> stream = sole_stream_to_follow(actions_);
    for (size_t i = 0; i < actions_.size(); ++i) {
      const Action& action = actions_[i];
      if (stream && action.type == Action::Type::work && action.track < 0 && action.stream != *stream) continue;
      // A wait that follows another, or follows no work at all, tells nothing.
      if (action.type == Action::Type::wait && !symbols_.empty() && symbols_.back().name != kWait)
        add({kWait, true}, i);
      // Managed memory migrates in copies that the program did not ask for.
      if (action.type == Action::Type::work && (action.track >= 0 || !action.is_transfer))
        add({.name = action.symbol, .is_boundary = action.is_transfer, .is_input = action.is_input}, i);
      const bool loads = action.type == Action::Type::loading;
      if (!launches && (loads || action.type == Action::Type::op))
        add({.name = action.symbol, .is_boundary = loads, .is_input = loads}, i);
    }
  }

  std::vector<HostStep> steps() {
    const std::vector<Repeat> repeats = loops();
    if (search_.place == Search::Place::whole) {
      const std::vector<size_t> turns = turns_of_outer_loop(symbols_, repeats);
      for (size_t i = 1; i < turns.size(); ++i) add_step(turns[i - 1], turns[i]);
      if (!turns.empty()) return std::move(steps_);
    }
    size_t done = 0;
    for (const Repeat& repeat : repeats) {
      add_rest(done, repeat.first, done > 0 ? &repeat : nullptr);
      for (done = repeat.first; done < repeat.end(); done += repeat.period) add_step(done, done + repeat.period);
    }
    if (steps_.empty()) return {};
    // The last turn may be cut short.
    const bool is_a_turn = done < symbols_.size() && symbols_[done].name == symbols_[done - repeats.back().period].name;
    add_rest(done, symbols_.size(), is_a_turn ? &repeats.back() : nullptr);
    return std::move(steps_);
  }

 private:
  static constexpr uint64_t kWait = 0;

  void add(Symbol symbol, size_t position) {
    // A step likelier begins after a wait than after any pause.
    constexpr int64_t kWorthOfAWait = 1'000'000'000;
    if (!positions_.empty()) {
      symbol.pause_before = actions_[position].from - actions_[positions_.back()].to +
                            (symbols_.back().name == kWait ? kWorthOfAWait : 0);
    }
    symbols_.push_back(symbol);
    positions_.push_back(position);
  }

  [[nodiscard]] bool has_kernel(size_t first, size_t end) const {
    return !std::ranges::all_of(std::span(symbols_).subspan(first, end - first), &Symbol::is_boundary);
  }

  [[nodiscard]] std::vector<Repeat> loops() const {
    const bool is_whole = search_.place == Search::Place::whole;
    std::vector<Repeat> repeats = find_repeats(symbols_, is_whole && search_.follows_a_step ? Start::step : Start::run);
    const bool any_kernel = has_kernel(0, symbols_.size());
    std::erase_if(repeats, [&](const Repeat& repeat) {
      const auto turn = std::span(symbols_).subspan(repeat.first, repeat.period);
      // Weights on their way to or from the device are no steps. Nor are layers, where the steps are something else.
      return (!has_kernel(repeat.first, repeat.first + repeat.period) && (any_kernel || !is_whole)) ||
             (!is_whole && std::ranges::none_of(turn, &Symbol::is_boundary));
    });
    return repeats;
  }

  [[nodiscard]] int64_t working_ns(size_t first, size_t end) const {
    int64_t total_ns = 0;
    for (size_t i = first; i < end; ++i) {
      const Action& action = actions_[positions_[i]];
      accumulate(total_ns, action.type == Action::Type::op ? action.to - action.from : action.gpu_ns);
    }
    return total_ns;
  }

  // What lies beside a loop is a step if it goes on with that loop, or is too much to be setting up or clearing away.
  void add_rest(size_t first, size_t end, const Repeat* continued) {
    if (search_.place != Search::Place::whole || !has_kernel(first, end)) return;
    if (continued != nullptr ||
        working_ns(first, end) > share_of(working_ns(0, symbols_.size()), threshold::kShareOfALoneStep))
      add_step(first, end);
  }

  void add_step(size_t first, size_t end) {
    const int64_t since_ns = steps_.empty() ? search_.time.from : steps_.back().time.to;
    size_t start = positions_[first];
    while (start > (first > 0 ? positions_[first - 1] + 1 : 0) && actions_[start].is_inside) --start;
    // A graph's nodes share one launch, which only one step can have.
    const int64_t last_ns = actions_[positions_[end - 1]].to;
    const int64_t end_ns = end < symbols_.size() ? std::min(last_ns, actions_[positions_[end]].from) : last_ns;
    if (end_ns > std::max(actions_[positions_[first]].from, since_ns))
      steps_.push_back({{std::max(actions_[start].from, since_ns), end_ns}});
  }

  const Search& search_;
  Actions actions_;
  std::vector<Symbol> symbols_;
  std::vector<size_t> positions_;  // of their actions
  std::vector<HostStep> steps_;
};

// They are over before the model's first call, which may be the last of them.
bool only_make_weights(Actions actions, const std::vector<HostStep>& steps) {
  const auto first_call = std::ranges::find_if(actions, [](const Action& each) { return each.model != 0; });
  return first_call != actions.end() && steps[steps.size() - 2].time.to <= first_call->from;
}

// They follow closely on a language model's only lookup of tokens.
bool are_layers(Actions actions, const std::vector<HostStep>& steps) {
  const auto looks_up = [](const Action& each) { return each.lookup != nullptr; };
  const auto lookup = std::ranges::find_if(actions, looks_up);
  return lookup != actions.end() && steps.size() <= threshold::kMostLayers &&
         std::ranges::none_of(actions_in(actions, {steps[1].time.from}), looks_up) &&
         actions_in(actions, {lookup->from, steps[0].time.from}).size() < 2 * actions_in(actions, steps[1].time).size();
}

std::vector<HostStep> steps_of_pattern(const Search& search) {
  // Making a model's weights is a loop too. And where modules are known, an evaluation would have called one.
  const bool is_whole = search.place == Search::Place::whole;
  if (search.place == Search::Place::before_steps || (!is_whole && search.outline.has_models)) return {};
  std::vector<HostStep> steps = LaunchSequence(search).steps();
  if (steps.size() > 1 && (only_make_weights(search.actions, steps) || are_layers(search.actions, steps)))
    steps.clear();
  return steps;
}

}  // namespace

StepFinder pattern_finder() { return {"pattern", Marking::repetition, steps_of_pattern}; }

}  // namespace ridgeline
