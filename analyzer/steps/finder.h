// What a way of finding steps must provide. finders/registry.cpp lists them all.
#pragma once

#include <functional>
#include <set>

#include "analyzer/steps/outline.h"

namespace ridgeline {

// A step on the host's clock.
struct HostStep {
  TimeRange time;             // of what is surely its own
  Id marker = 0;              // the name of the slice that marks it
  uint64_t model = 0;         // that it calls, if a finder tells its steps apart by that
  Phase phase = Phase::loop;  // if the finder knows better
  int64_t tokens = 0;
  bool stands_alone = false;  // the time before it is never part of it

  // Finders leave these as they are.
  int64_t since_ns = kUnknown;  // its start, with the time before it that it takes in
  int64_t finder = 0;
};

// What earlier stretches of the same process have shown.
struct FinderMemory {
  uint64_t closing_optimizer = 0;
  int64_t table_of_tokens = 0;  // its size
  uint64_t generating_model = 0;
  std::set<uint64_t> training_programs;
  int64_t cut_call_ns = kForever;  // the start of a call that the end of the trace cuts short
};

using NameTest = std::function<bool(std::string_view)>;

struct Search {
  // Between and before steps that a better finder has found, there may be an evaluation.
  enum class Place { whole, between_steps, before_steps };

  const HostOutline& outline;
  TimeRange time;
  Actions actions;  // those in that time
  Place place;
  FinderMemory& memory;
  const NameTest& is_wanted;  // empty unless the user named the ranges
  bool follows_a_step;        // one ended where its time begins
  bool ends_run;
};

// How a finder's steps relate to what the program says.
enum class Marking {
  whole_step,
  end_of_step,
  backward_pass,
  forward_pass,  // of a language model
  call,          // of a model or a compiled function
  repetition,    // there are no marks, only the pattern of launches
  none,          // nothing repeats, so the run is one step
};

struct StepFinder {
  const char* name;  // the JSON's step_source
  Marking marking;
  // The steps in order, without overlap. The last ends at kForever if its mark is still open.
  std::vector<HostStep> (*find)(const Search&);

  [[nodiscard]] bool needs_marks() const { return marking == Marking::whole_step || marking == Marking::end_of_step; }
};

// In the order in which they are tried. The first takes the ranges that the user names, and the last takes a whole run.
const std::vector<StepFinder>& step_finders();

}  // namespace ridgeline
