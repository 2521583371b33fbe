#include "collector/cuda/lingering.h"

#include <algorithm>
#include <atomic>
#include <deque>
#include <mutex>
#include <optional>

#include "collector/spool/session.h"

namespace ridgeline::cuda {
namespace {

struct UnrecordedCalls {
  uint32_t first;
  std::optional<uint32_t> end;

  // Correlation ids wrap around.
  [[nodiscard]] bool contain(uint32_t correlation) const {
    return end ? correlation - first < *end - first : static_cast<int32_t>(correlation - first) >= 0;
  }
};

struct Lingering {
  std::atomic<bool> has_recorded_graph{false};  // since recording last began
  std::atomic<bool> is_paused{false};           // after such a recording
  std::atomic<bool> lingers{false};
  std::atomic<bool> has_lingered{false};
  std::mutex mutex;
  std::deque<UnrecordedCalls> pauses;
};

}  // namespace

bool needs_tracing(bool is_recorded, bool launches_graph, uint32_t correlation) {
  constexpr size_t kMostPauses = 256;
  auto& state = spool::immortal<Lingering>();
  if (is_recorded ? state.is_paused.load() : state.has_recorded_graph.load()) {
    const std::lock_guard lock(state.mutex);
    if (is_recorded && state.is_paused.exchange(false)) state.pauses.back().end = correlation;
    if (!is_recorded && state.has_recorded_graph.exchange(false) && !state.is_paused.exchange(true)) {
      state.pauses.push_back({correlation, std::nullopt});
      if (state.pauses.size() > kMostPauses) state.pauses.pop_front();
      state.has_lingered = true;
    }
    state.lingers = state.is_paused.load();
  }
  if (is_recorded && launches_graph) state.has_recorded_graph = true;
  return is_recorded || state.lingers;
}

bool take_if_unrecorded(uint32_t correlation) {
  auto& state = spool::immortal<Lingering>();
  if (!state.has_lingered || correlation == 0) return false;
  const std::lock_guard lock(state.mutex);
  // Records come in order, so the recorded graphs have been delivered.
  if (state.is_paused && state.pauses.back().contain(correlation)) state.lingers = false;
  return std::ranges::any_of(state.pauses, [&](const UnrecordedCalls& each) { return each.contain(correlation); });
}

void stop_lingering() { spool::immortal<Lingering>().lingers = false; }

}  // namespace ridgeline::cuda
