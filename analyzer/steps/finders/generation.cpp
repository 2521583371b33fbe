// For a language model that generates, each forward pass is a step. A pass over a prompt is prefill, and a pass over
// one new token is decode.

#include <algorithm>
#include <map>

#include "analyzer/steps/finders/calls.h"
#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

HostStep pass_of(const TokenLookup& lookup) {
  return {.phase = lookup.tokens == 1 ? Phase::decode : Phase::prefill,
          .tokens = lookup.sequences * lookup.tokens,
          .stands_alone = lookup.tokens != 1};
}

bool generates(const std::vector<ModelCall>& passes, bool has_generated) {
  const int64_t prefills =
      std::ranges::count(passes, true, [](const ModelCall& each) { return each.step.stands_alone; });
  return has_generated ? !passes.empty()
                       : prefills > 0 && std::ssize(passes) - prefills >= threshold::kDecodesPerPrefill * prefills;
}

// A window of a long answer has no prefill. A recommender looks up single ids too, but has nothing to attend to then.
bool only_decodes(Actions actions, const std::vector<ModelCall>& passes) {
  const auto actions_of = [&](const ModelCall& pass) { return actions.subspan(pass.first, pass.end - pass.first); };
  const auto reads_a_prompt = [](const Action& each) { return each.lookup != nullptr && each.lookup->tokens > 1; };
  const auto decodes = [&](const ModelCall& pass) {
    return !pass.step.stands_alone && std::ranges::none_of(actions_of(pass), reads_a_prompt);
  };
  return !passes.empty() && std::ranges::all_of(passes, decodes) &&
         std::ranges::any_of(actions_of(passes[0]), &Action::attends);
}

// Each runs from its lookup to its last layer.
std::vector<ModelCall> passes_over(Actions actions, int64_t table_size) {
  std::vector<ModelCall> passes;
  bool has_layers = true;
  for (size_t i = 0; i < actions.size(); ++i) {
    const Action& action = actions[i];
    // Positions may have a table of the same size.
    if (action.lookup != nullptr && action.lookup->table_size == table_size && has_layers) {
      size_t first = i;
      while (first > (passes.empty() ? 0 : passes.back().end) && actions[first].is_inside) --first;
      if (!actions[first].is_inside) passes.push_back({first, i + 1, pass_of(*action.lookup)});
      has_layers = actions[first].is_inside;
    }
    if (passes.empty()) continue;
    has_layers = has_layers || action.applies_weights;
    if (action.applies_weights || (action.is_inside && passes.back().end == i)) passes.back().end = i + 1;
  }
  if (!has_layers && !passes.empty()) passes.pop_back();
  return passes;
}

std::vector<ModelCall> passes_by_lookups(const Search& search) {
  std::set<int64_t, std::greater<>> tables;
  for (const Action& action : search.actions) {
    if (action.lookup != nullptr) tables.insert(action.lookup->table_size);
  }
  constexpr int kMostTables = 4;
  for (int tried = 0; const int64_t table : tables) {
    if (++tried > kMostTables) break;
    std::vector<ModelCall> passes = passes_over(search.actions, table);
    if (!generates(passes, table == search.memory.table_of_tokens) && !only_decodes(search.actions, passes)) continue;
    search.memory.table_of_tokens = table;
    return passes;
  }
  return {};
}

// A compiled pass hides its lookup. It is a decode if the same model's prefill is not compiled, as in Transformers.
std::vector<ModelCall> passes_by_calls(const Search& search) {
  const Actions actions = search.actions;
  if (std::ranges::none_of(actions, &Action::is_compiled)) return {};
  std::vector<ModelCall> calls = calls_of_main_module(actions);
  if (calls.empty()) return {};
  const uint64_t model = calls[0].step.model;
  int64_t sequences = 0;
  for (ModelCall& call : calls) {
    const Actions own = actions.subspan(call.first, call.end - call.first);
    const auto lookup = std::ranges::find_if(own, [](const Action& each) { return each.lookup != nullptr; });
    if (lookup == own.end() && std::ranges::none_of(own, &Action::is_compiled)) return {};
    if (lookup != own.end()) sequences = lookup->lookup->sequences;
    call.step = pass_of(lookup != own.end() ? *lookup->lookup : TokenLookup{0, sequences, 1});
  }
  // One eager call and then compiled ones may be a check of the compiler, unless each result is read and fed back.
  const int64_t reads = std::ranges::count(actions, Action::Type::wait, &Action::type);
  const bool has_prompts =
      std::ranges::count(calls, true, [](const ModelCall& each) { return each.step.stands_alone; }) > 1;
  const bool has_generated = model == search.memory.generating_model;
  if (!generates(calls, has_generated) || (!has_generated && !has_prompts && reads < std::ssize(calls))) return {};
  search.memory.generating_model = model;
  return calls;
}

std::vector<HostStep> steps_of_generation(const Search& search) {
  if (std::ranges::any_of(search.actions, &Action::is_backward)) return {};
  std::vector<ModelCall> passes = passes_by_calls(search);
  if (passes.empty()) passes = passes_by_lookups(search);
  drop_calls_cut_short(search, passes);
  return steps_around(search.actions, passes);
}

}  // namespace

StepFinder generation_finder() { return {"generation", Marking::forward_pass, steps_of_generation}; }

}  // namespace ridgeline
