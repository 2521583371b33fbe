// What a program did, in the order in which its host did it, without the detail inside operators. Finders read this.
#pragma once

#include "analyzer/steps/events.h"

namespace ridgeline {

struct Action {
  // An `op` is an outermost operator, and a `program` a run of a whole compiled function. `loading`, `saving` and
  // `compiling` stand for the operators inside them, and the last two for their GPU work too.
  enum class Type : uint8_t { op, program, work, wait, loading, saving, compiling, evaluation_mode };

  int64_t from = 0;
  int64_t to = 0;
  int64_t pause_ns = 0;  // since all earlier actions ended
  int64_t gpu_ns = 0;
  uint64_t symbol = 0;
  uint64_t model = 0;  // the outermost module of a forward pass, or the compiled function; 0 if there is none
  const TokenLookup* lookup = nullptr;
  int32_t track = -1;
  int32_t stream = -1;
  Type type = Type::op;
  bool is_inside = false;  // an operator, a program or a graph's launch that began earlier
  bool trains = false;     // it is part of a backward pass or of an optimiser
  bool is_backward = false;
  bool has_gradients = false;
  bool applies_weights = false;
  bool attends = false;
  bool is_compiled = false;
  bool is_transfer = false;  // a copy to or from the host
  bool is_input = false;     // an upload of more than a few scalars
};

using Actions = std::span<const Action>;

inline Actions actions_in(Actions actions, TimeRange time) { return part_in(actions, time, &Action::from); }
// When the last of them ends, or `since_ns` if that is later.
int64_t end_of(Actions actions, int64_t since_ns);

struct HostOutline {
  // Of the events that start in this time.
  HostOutline(const Events& all, TimeRange starts);

  const Events& events;
  TimeRange time;
  std::vector<Action> actions;
  std::vector<const HostSlice*> cues;  // with those that began earlier
  bool has_models = false;
};

}  // namespace ridgeline
