// Every number that decides where steps are and what they are. docs/steps.md has them as a table. After changing one,
// run the benchmark `finders`.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ridgeline::threshold {

// Finding steps.

// Ranges with a step's usual name are steps if they hold this share of what happens from one to the next.
inline constexpr double kShareInsideRange = 0.75;
// Optimisers take turns, or calls of a model alternate, if this share of them keeps to the order.
inline constexpr double kShareInOrder = 0.8;
inline constexpr size_t kMostOptimizerStepsInARound = 16;
inline constexpr size_t kMostCallsInAStep = 4;
// Calls of a model, or turns of a loop, are the steps if they hold this share of the events or of the GPU time.
inline constexpr double kShareInSteps = 0.5;
// A model that looks up a history and one candidate in every step does not generate.
inline constexpr int64_t kDecodesPerPrefill = 2;
// A loop that turns this often is taken for the steps even inside a longer one, such as epochs.
inline constexpr size_t kTurnsOfAConvincingLoop = 5;
// A repetition with no wait or copy in it may be a model's layers, up to this many turns.
inline constexpr size_t kMostLayers = 128;
// An upload of this size is new input, rather than a solver's scalar.
inline constexpr int64_t kBytesOfInput = 1024;
// What lies before or after a loop is a step of its own if it has this share of the GPU time.
inline constexpr double kShareOfALoneStep = 0.25;

// What lies between steps.

// A step may have this share more or fewer events than the usual one.
inline constexpr double kShareOfVariation = 0.15;
// A pause is longer than both of these, and comes before at most this share of the steps.
inline constexpr int64_t kStepsInAPause = 3;
inline constexpr int64_t kShortestPauseNs = 20'000'000;
inline constexpr double kShareOfStepsWithPauses = 0.1;
// A program waits for requests if the gaps' upper quartile is this many times the lower, and their median this share of
// a step.
inline constexpr int64_t kSpreadOfWaits = 2;
inline constexpr double kShareOfAWait = 0.25;

// Warm-up and kinds.

// A sign of warm-up counts if it takes this share of the step.
inline constexpr double kShareOfASign = 0.02;
// What goes on for more steps than this, and in most of them, is not warm-up.
inline constexpr size_t kLongestWarmUp = 10;
// A first step is slow if the GPU idles for this many usual steps more than usual.
inline constexpr double kStepsOfASlowStart = 1;
// Steps of unknown meaning are of one kind if they share this much of their operators' or kernels' names.
inline constexpr double kLikenessOfAKind = 0.6;
inline constexpr size_t kMostKinds = 8;

}  // namespace ridgeline::threshold
