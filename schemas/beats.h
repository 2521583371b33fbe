// The cheap clock of `prof-run --steps`. A beat is something that may happen once in each step. Each process counts
// its beats in a file of the spool, whose zeros are its first state.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace ridgeline::spool {

// The file is named after the pid.
inline constexpr const char* kBeatsExtension = ".beats";

// From the best sign of a step.
enum class BeatSource : uint32_t { named_range, usual_range, optimizer, xla_module, other_range, wait, launch };

// Such beats stand for a step however unevenly they come.
constexpr bool marks_steps(BeatSource source) { return source <= BeatSource::optimizer; }

// Hearing every launch slows a program that the host limits, so it is a last resort.
enum class WantedBeats : uint32_t { none, cheap, all };

struct Beats {
  struct Series {
    std::atomic<uint64_t> key;  // 0 while it is free
    std::atomic<BeatSource> source;
    std::atomic<uint64_t> count;
    std::array<std::atomic<int64_t>, 16> times_ns;  // of the latest, by their number from 0

    [[nodiscard]] int64_t time_of(uint64_t number) const { return times_ns.at(number % times_ns.size()); }
  };
  // The process opens and closes its own part of a window, so that it holds whole steps.
  enum class Gate : uint32_t { none, armed, open, closed };

  std::atomic<Gate> gate;
  std::atomic<uint64_t> gate_key;
  std::atomic<uint64_t> gate_count;  // of that series, at which the gate next moves
  std::atomic<uint64_t> gate_steps;
  std::array<Series, 4096> series;
};

}  // namespace ridgeline::spool
