#include "collector/spool/beats.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "collector/spool/thread.h"
#include "schemas/step_names.h"

namespace ridgeline::spool {
namespace {

using Gate = Beats::Gate;

std::atomic<Beats*> own_beats{nullptr};
std::atomic<uint32_t> window_without_beats{0};  // in which the file could not be had, counted from 1

[[maybe_unused]] const bool kForgetsBeatsAtFork =
    pthread_atfork(nullptr, nullptr, [] { own_beats = nullptr, window_without_beats = 0; }) == 0;

// Every collector of a process maps the same file. Null if there is none.
Beats* beats_of_process(bool may_create) {
  if (Beats* mapped = own_beats.load(std::memory_order_acquire)) return mapped;
  const uint32_t window = control().window + 1;
  if (window_without_beats == window) return nullptr;
  const std::string path = directory() + "/" + std::to_string(getpid()) + kBeatsExtension;
  const int file = open(path.c_str(), O_RDWR | O_CLOEXEC | (may_create ? O_CREAT : 0), S_IRUSR | S_IWUSR);
  void* memory = file >= 0 && posix_fallocate(file, 0, sizeof(Beats)) == 0
                     ? mmap(nullptr, sizeof(Beats), PROT_READ | PROT_WRITE, MAP_SHARED, file, 0)
                     : MAP_FAILED;
  if (file >= 0) close(file);
  if (memory != MAP_FAILED) return own_beats = static_cast<Beats*>(memory);
  window_without_beats = window;
  return nullptr;
}

// Null if its part of the table is full.
Beats::Series* series_of(Beats& beats, uint64_t key) {
  constexpr size_t kMostProbes = 32;
  for (size_t i = 0; i < kMostProbes; ++i) {
    Beats::Series& series = beats.series.at(((key >> 32) + i) % beats.series.size());
    uint64_t held = series.key.load(std::memory_order_relaxed);
    if (held == key || (held == 0 && (series.key.compare_exchange_strong(held, key) || held == key))) return &series;
  }
  return nullptr;
}

void move_gate(Beats& beats, BeatSource source, uint64_t count, int64_t time_ns) {
  Control& shared = control();
  if (Gate armed = Gate::armed; beats.gate.compare_exchange_strong(armed, Gate::open)) {
    beats.gate_count = count + beats.gate_steps;
    int64_t none = kUnknown;
    shared.first_capture_ns.compare_exchange_strong(none, time_ns);
    ++shared.open_capture_ranges;
    if (source == BeatSource::optimizer) this_thread().mark(kAfterOptimizer, time_ns);
  } else if (Gate open = Gate::open; beats.gate.compare_exchange_strong(open, Gate::closed)) {
    shared.last_capture_end_ns = time_ns;
    --shared.open_capture_ranges;
  }
}

}  // namespace

bool is_in_own_steps() {
  const Beats* beats = beats_of_process(false);
  const Gate gate = beats != nullptr ? beats->gate.load(std::memory_order_relaxed) : Gate::none;
  return gate == Gate::none || gate == Gate::open;
}

void beat(BeatSource source, uint64_t key) {
  if (!wants_beats() || (control().step_range != 0) != (source == BeatSource::named_range)) return;
  key = mixed_key(key, static_cast<uint64_t>(source)) | 1;
  Beats* beats = beats_of_process(true);
  Beats::Series* series = beats != nullptr ? series_of(*beats, key) : nullptr;
  if (series == nullptr) return;
  // Threads that share a series may lose a beat, which only makes it look less even.
  const uint64_t before = series->count.load(std::memory_order_relaxed);
  const int64_t time_ns = now_ns();
  series->source.store(source, std::memory_order_relaxed);
  series->times_ns.at(before % series->times_ns.size()).store(time_ns, std::memory_order_relaxed);
  series->count.store(before + 1, std::memory_order_release);
  if (key == beats->gate_key && before + 1 >= beats->gate_count) move_gate(*beats, source, before + 1, time_ns);
}

void beat_at_start_of_range(std::string_view name) {
  if (!wants_beats()) return;
  const std::string_view stem = without_number(name);
  if (const uint64_t named = control().step_range; named != 0) {
    if (named == Control::key_of(stem) || named == Control::key_of(name)) beat(BeatSource::named_range, named);
    return;
  }
  // Its number tells compiled functions of one name apart.
  if (name.starts_with(kXlaModule)) return beat(BeatSource::xla_module, Control::key_of(name));
  const bool is_usual = is_usual_step_name(name) || name.starts_with(kProfilerStep);
  beat(is_usual ? BeatSource::usual_range : BeatSource::other_range, Control::key_of(stem));
}

// With the kernel before it, since one kernel may have several places in a step.
void beat_after_launch(uint64_t kernel) {
  thread_local uint64_t previous = 0;
  if (wanted_beats() == WantedBeats::all) beat(BeatSource::launch, mixed_key(std::exchange(previous, kernel), kernel));
}

}  // namespace ridgeline::spool
