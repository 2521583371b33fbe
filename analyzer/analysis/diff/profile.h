// One side of a comparison: the GPU time of some steps, by what did it.
#pragma once

#include "analyzer/analysis/diff/pairing.h"
#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/analysis/steps/steps.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/query/members.h"

namespace ridgeline {

enum class DiffRows { by_shape, by_name, by_kernel };

struct Profile {
  struct Entry {
    std::string short_name;
    InputShapes inputs;
    std::optional<double> message_bytes;  // of a collective
    // Of the steps that have it, by their matches.
    std::map<size_t, Moments> per_step;
    Moments per_call;
    // Totals over the steps.
    double launches = 0;
    std::optional<double> bytes;
    std::map<std::string, int64_t> ns_by_kernel;
    std::optional<bool> tensor_cores;
    Members members;
  };
  // A name and shapes, without types.
  using Key = std::pair<std::string, std::string>;

  std::map<Key, Entry> entries;
  std::map<size_t, double> steps_by_match;
  double steps = 0;
};

// Each with the position of its match.
using ChosenSteps = std::vector<std::pair<ComparedStep, size_t>>;

Profile profile_of(const ProcessSteps& run, ChosenSteps steps, const Roofline& roofline, DiffRows rows);

}  // namespace ridgeline
