#include "analyzer/steps/finders/calls.h"

#include <algorithm>
#include <map>
#include <optional>

#include "analyzer/steps/finders/marks.h"
#include "analyzer/steps/thresholds.h"
#include "analyzer/store/distribution.h"

namespace ridgeline {
namespace {

// The actions of one thread in one module, up to an operator outside it. It may be several calls in a row.
using Visit = std::vector<size_t>;

std::map<uint64_t, std::vector<Visit>> visits_by_module(Actions actions) {
  std::map<uint64_t, std::vector<Visit>> visits;
  std::unordered_map<int32_t, std::pair<uint64_t, size_t>> latest;  // by track
  for (size_t i = 0; i < actions.size(); ++i) {
    const Action& action = actions[i];
    const bool is_node = action.type == Action::Type::work && action.model != 0;
    if (!is_node && action.type != Action::Type::op && action.type != Action::Type::loading) continue;
    auto& [model, position] = latest[action.track];
    const bool goes_on = std::exchange(model, action.model) == action.model;
    if (model == 0) continue;
    std::vector<Visit>& own = visits[model];
    if (!goes_on) {
      position = own.size();
      own.emplace_back();
    }
    own[position].push_back(i);
  }
  return visits;
}

// Where each call of a visit begins in it. Most operators come once in a call, as their sites tell them apart.
std::vector<size_t> starts_of_calls(Actions actions, const Visit& visit) {
  std::unordered_map<uint64_t, int64_t> counts;
  for (const size_t i : visit) ++counts[actions[i].symbol];
  std::vector<int64_t> each;
  for (const auto& [symbol, count] : counts) each.push_back(count);
  const int64_t calls = quantile_of(each, 0.25);
  std::vector<size_t> starts{0};
  if (calls < 2) return starts;
  const auto anchor = std::ranges::find(visit, calls, [&](size_t i) { return counts[actions[i].symbol]; });
  const auto lead = static_cast<size_t>(anchor - visit.begin());
  for (size_t i = lead + 1, last = lead; i < visit.size(); ++i) {
    if (actions[visit[i]].symbol != actions[*anchor].symbol) continue;
    const size_t start = std::max(i - lead, std::exchange(last, i) + 1);
    // The nodes of one launch cannot be in two steps.
    if (!actions[visit[start]].is_inside) starts.push_back(start);
  }
  return starts;
}

size_t end_of_call(Actions actions, size_t last) {
  size_t end = last + 1;
  while (end < actions.size() && actions[end].is_inside) ++end;
  return end;
}

Actions between(Actions actions, const ModelCall& call, const ModelCall& next) {
  return actions.subspan(call.end, next.first - call.end);
}

int64_t length_of(Actions actions, const ModelCall& call) {
  return end_of(actions.subspan(call.first, call.end - call.first), actions[call.first].from) -
         actions[call.first].from;
}

// How many of the actions between two calls belong to each.
struct Margins {
  Margins(Actions actions, const std::vector<ModelCall>& calls) {
    std::vector<int64_t> lengths;
    std::vector<int64_t> counts;
    std::vector<int64_t> leads;
    for (size_t i = 0; i < calls.size(); ++i) {
      lengths.push_back(length_of(actions, calls[i]));
      if (i == 0 || calls[i].step.stands_alone) continue;
      size_t first = calls[i].first;
      while (first > calls[i - 1].end && !actions[first - 1].trains) --first;
      counts.push_back(static_cast<int64_t>(calls[i].first - calls[i - 1].end));
      leads.push_back(
          static_cast<int64_t>(calls[i].first - likeliest_start(actions, first, calls[i].first, lengths[i])));
    }
    const auto usual = static_cast<size_t>(lower_median(counts));
    before = std::min(static_cast<size_t>(lower_median(leads)), usual);
    after = usual - before;
    call_ns = lower_median(lengths);
  }

  [[nodiscard]] bool are_usual(size_t count) const { return 2 * count <= 3 * (before + after) + 4; }

  size_t before;
  size_t after;
  int64_t call_ns;
};

// Where one pause between two calls dwarfs the others, the program waited for its next input, however much it then does
// to prepare it.
std::optional<size_t> after_a_clear_pause(Actions actions, size_t first, size_t last, int64_t call_ns) {
  constexpr int64_t kClearness = 4;
  const Actions link = actions.subspan(first, last - first + 1);
  const auto is_more_than_a_link = [](const Action& each) {
    return each.model != 0 || each.trains || each.type == Action::Type::saving || each.type == Action::Type::loading;
  };
  if (std::ranges::any_of(link.first(link.size() - 1), is_more_than_a_link)) return std::nullopt;
  const auto longest = std::ranges::max_element(link, {}, &Action::pause_ns);
  const auto rivals =
      std::ranges::count_if(link, [&](const Action& each) { return kClearness * each.pause_ns > longest->pause_ns; });
  if (rivals > 1 || longest->is_inside || 10 * longest->pause_ns < call_ns) return std::nullopt;
  return first + (longest - link.begin());
}

}  // namespace

std::vector<ModelCall> calls_of_main_module(Actions actions) {
  const std::map<uint64_t, std::vector<Visit>> all = visits_by_module(actions);
  const auto main = std::ranges::max_element(all, {}, [&](const auto& entry) {
    size_t count = 0;
    for (const Visit& visit : entry.second) count += end_of_call(actions, visit.back()) - visit.front();
    return count;
  });
  if (main == all.end()) return {};
  const std::vector<Visit>& visits = main->second;
  // A program that calls forward() itself has no outermost module, and its blocks look like calls in a row.
  const bool repeats = visits.size() >= 3;
  const bool may_be_layers = repeats && std::ranges::any_of(all, [&](const auto& other) {
                               return &other != &*main && 2 * other.second.size() >= visits.size();
                             });
  const size_t most_kept_together = may_be_layers ? threshold::kMostLayers : repeats ? threshold::kMostCallsInAStep : 1;
  std::vector<ModelCall> calls;
  for (const Visit& visit : visits) {
    std::vector<size_t> starts = starts_of_calls(actions, visit);
    if (starts.size() <= most_kept_together) starts = {0};
    starts.push_back(visit.size());
    for (size_t i = 1; i < starts.size(); ++i)
      calls.push_back({visit[starts[i - 1]], end_of_call(actions, visit[starts[i] - 1]), {.model = main->first}});
  }
  std::ranges::sort(calls, {}, &ModelCall::first);
  // Calls on several threads may overlap.
  for (size_t i = 1; i < calls.size(); ++i) {
    calls[i].end = std::max(calls[i].end, calls[i - 1].end);
    calls[i - 1].end = std::min(calls[i - 1].end, calls[i].first);
  }
  return calls;
}

void drop_calls_cut_short(const Search& search, std::vector<ModelCall>& calls) {
  if (calls.size() < 3 || search.place != Search::Place::whole) return;
  const auto size_of = [](const ModelCall& call) { return static_cast<int64_t>(call.end - call.first); };
  const int64_t smallest = size_of(std::ranges::min(std::span(calls).subspan(1, calls.size() - 2), {}, size_of));
  const auto is_short = [&](const ModelCall& call) {
    return size_of(call) < share_of(smallest, 1 - threshold::kShareOfVariation);
  };
  const size_t link = calls.back().first - calls[calls.size() - 2].end;
  if (search.ends_run && search.actions.size() - calls.back().end <= link && is_short(calls.back())) {
    search.memory.cut_call_ns = search.actions[calls.back().first].from;
    calls.pop_back();
  }
  if (!search.follows_a_step && calls.front().first <= link && is_short(calls.front())) calls.erase(calls.begin());
}

std::vector<ModelCall> joined_if_alternating(Actions actions, const std::vector<ModelCall>& calls) {
  // What follows each call, and how much speaks for a step's end there.
  std::vector<std::pair<std::pair<bool, size_t>, uint64_t>> links;
  for (size_t i = 1; i < calls.size(); ++i) {
    const Actions link = between(actions, calls[i - 1], calls[i]);
    uint64_t symbols = 0;
    for (const Action& action : link) symbols += action.symbol;
    const auto takes_input = [](const Action& each) { return each.is_input || each.type == Action::Type::loading; };
    links.push_back({{std::ranges::any_of(link, takes_input), link.size()}, symbols});
  }
  for (size_t period = 2; period <= threshold::kMostCallsInAStep && 4 * period <= links.size(); ++period) {
    int64_t in_order = 0;
    for (size_t i = period; i < links.size(); ++i) {
      const auto earlier = std::span(links).subspan(i - period, period);
      in_order += earlier[0] == links[i] && std::ranges::count(earlier, links[i]) == 1 ? 1 : 0;
    }
    if (in_order < share_of(static_cast<int64_t>(links.size() - period), threshold::kShareInOrder)) continue;
    std::set inner(links.begin() + static_cast<ptrdiff_t>(period), links.begin() + static_cast<ptrdiff_t>(2 * period));
    inner.erase(std::prev(inner.end()));
    if (inner.empty() || inner.rbegin()->first.first) break;
    std::vector<ModelCall> joined{calls[0]};
    for (size_t i = 1; i < calls.size(); ++i)
      inner.contains(links[i - 1]) ? void(joined.back().end = calls[i].end) : joined.push_back(calls[i]);
    return joined;
  }
  return calls;
}

std::vector<HostStep> steps_around(Actions actions, const std::vector<ModelCall>& calls) {
  if (calls.empty()) return {};
  const Margins margins(actions, calls);
  const auto is_foreign = [&](size_t i) {
    return actions[i].type == Action::Type::saving || (actions[i].model != 0 && margins.before + margins.after == 0);
  };
  // Where a series of calls begins or ends, a long pause ends a margin early.
  const auto first_of = [&](const ModelCall& call, size_t earliest, bool follows_its_like) {
    size_t first = call.first;
    for (size_t left = call.step.stands_alone ? 0 : margins.before; left > 0 && first > earliest; --left, --first) {
      if (is_foreign(first - 1) || (!follows_its_like && actions[first].pause_ns > margins.call_ns)) break;
    }
    while (first < call.first && actions[first].is_inside) ++first;
    return first;
  };
  std::vector<HostStep> steps;
  size_t first = first_of(calls[0], 0, false);
  for (size_t i = 0; i < calls.size(); ++i) {
    const ModelCall* next = i + 1 < calls.size() ? &calls[i + 1] : nullptr;
    const size_t limit = next != nullptr ? next->first : actions.size();
    const bool may_go_on = next != nullptr && !next->step.stands_alone;
    const std::optional<size_t> clear =
        may_go_on ? after_a_clear_pause(actions, calls[i].end, limit, margins.call_ns) : std::nullopt;
    const bool goes_on = clear || (may_go_on && margins.are_usual(limit - calls[i].end));
    size_t end = clear ? *clear : goes_on ? first_of(*next, calls[i].end, true) : calls[i].end;
    for (size_t left = goes_on ? 0 : margins.after; end < limit; ++end, left -= left > 0 ? 1 : 0) {
      const bool is_own = left > 0 && !is_foreign(end) && actions[end].pause_ns <= margins.call_ns;
      if (!is_own && !actions[end].is_inside) break;
    }
    const size_t next_first = next == nullptr ? 0 : goes_on ? end : first_of(*next, end, false);
    const int64_t end_ns = end_of(actions.subspan(first, end - first), actions[first].from);
    HostStep& step = steps.emplace_back(calls[i].step);
    step.time = {actions[first].from, end < actions.size() ? std::min(end_ns, actions[end].from) : end_ns};
    first = next_first;
  }
  return steps;
}

bool hold_most_of(Actions actions, const std::vector<HostStep>& steps) {
  const auto gpu_ns = [](Actions part) {
    int64_t total_ns = 0;
    for (const Action& action : part) accumulate(total_ns, action.gpu_ns);
    return total_ns;
  };
  int64_t count = 0;
  int64_t own_ns = 0;
  for (const HostStep& step : steps) {
    const Actions own = actions_in(actions, step.time);
    count += std::ssize(own);
    accumulate(own_ns, gpu_ns(own));
  }
  return count > share_of(std::ssize(actions), threshold::kShareInSteps) ||
         own_ns > share_of(gpu_ns(actions), threshold::kShareInSteps);
}

}  // namespace ridgeline
