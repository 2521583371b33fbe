// Tells prof-run's step clock what the program repeats.
#pragma once

#include <bit>

#include "collector/spool/session.h"

namespace ridgeline::spool {

inline WantedBeats wanted_beats() { return control().wanted_beats.load(std::memory_order_relaxed); }
inline bool wants_beats() { return wanted_beats() != WantedBeats::none; }

constexpr uint64_t mixed_key(uint64_t key, uint64_t more) { return (std::rotl(key, 29) ^ more) * 0x9e3779b97f4a7c15; }

// Beats with one key are a series. A beat may start or end the recording of this process.
void beat(BeatSource source, uint64_t key);
// Call it before the range is recorded.
void beat_at_start_of_range(std::string_view name);
// Call it after the launch.
void beat_after_launch(uint64_t kernel);

}  // namespace ridgeline::spool
