// What changed between two runs, or two parts of one.
#pragma once

#include "analyzer/analysis/diff/profile.h"

namespace ridgeline {

struct DiffSide {
  const Selection& selection;
  StepOptions steps;
};

// The steps of one phase of one rank or process.
struct ComparedPhase {
  int64_t rank = kUnknown;
  size_t process = 0;  // counting from 0
  Phase phase = Phase::loop;
  bool is_main = false;  // of its process
  PairedBy paired_by = PairedBy::nothing;
  int64_t steps_before = 0;
  int64_t steps_after = 0;
  int64_t left_out = 0;  // steps that are like no other
  Estimate step, gpu, idle, launches;
  std::optional<IdleCause> cause;  // of most of the change in idle time
  Profile before, after;

  // One or two steps say nothing of the noise, which is excused only where they are all there is.
  [[nodiscard]] bool can_be_judged() const { return is_main || std::min(steps_before, steps_after) > 2; }
};

struct Comparison {
  // An operator with its shapes, or a kernel. Its times are per step if both runs have steps, and else per call.
  struct Pair {
    std::string name;
    std::string short_name;
    const ComparedPhase* phase = nullptr;
    const Profile::Entry* before = nullptr;
    const Profile::Entry* after = nullptr;
    Estimate time;

    [[nodiscard]] Change change() const {
      return before == nullptr ? Change::added : after == nullptr ? Change::removed : time.verdict();
    }
  };

  // What only one side has.
  struct Unmatched {
    bool is_before;
    int64_t rank;
    std::optional<Phase> phase;  // or else the whole process
  };

  // The mean length of a checkpoint, or the total of the pauses for each step, on each side.
  struct Interlude {
    Phase phase;
    Estimate time;
  };

  std::vector<std::unique_ptr<ComparedPhase>> phases;  // the worst real change first
  std::vector<Pair> pairs;                             // the largest real change first
  std::vector<Unmatched> unmatched;
  std::vector<Interlude> interludes;
  // Over all the phases of the first one's process.
  Estimate step, gpu, idle;
  bool before_has_steps = false;
  bool after_has_steps = false;
  bool is_sampled = false;  // the rows are of only some of the steps

  [[nodiscard]] bool is_per_step() const { return before_has_steps && after_has_steps; }
};

// Throws if a side has nothing to compare, or the two have different loops for steps.
Comparison compare(const DiffSide& before, const DiffSide& after, DiffRows rows);

// The kernels of an entry that `other` lacks, longest first. Either may be null.
std::vector<std::string> kernels_of(const Profile::Entry* entry, const Profile::Entry* other = nullptr);

}  // namespace ridgeline
