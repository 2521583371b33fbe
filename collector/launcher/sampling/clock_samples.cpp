#include "collector/launcher/sampling/clock_samples.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <cstring>

#include "analyzer/base/files.h"

namespace ridgeline::launcher {
namespace {

// The frame pointer, the stack pointer and the instruction pointer, by the kernel's numbers and by DWARF's. On Arm the
// link register lies between the first two.
#if defined(__x86_64__)
constexpr uint64_t kSampledRegisters = 0b111 << 6;
constexpr std::array kDwarfRegisters{6, 7};
#else
constexpr uint64_t kSampledRegisters = uint64_t{0b1111} << 29;
constexpr std::array kDwarfRegisters{29, 30, 31};
#endif

constexpr uint32_t kStackBytes = 8192;
constexpr size_t kRingBytes = 64 << 10;

size_t bytes_of_page() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

ClockSamples::ClockSamples(pid_t tid, int64_t period_ns) : period_ns_(period_ns) {
  perf_event_attr wanted{.type = PERF_TYPE_SOFTWARE, .size = sizeof(wanted), .config = PERF_COUNT_SW_TASK_CLOCK};
  wanted.sample_period = period_ns;
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = kSampledRegisters;
  wanted.sample_stack_user = kStackBytes;
  wanted.exclude_kernel = wanted.exclude_hv = wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  // The mapping keeps it alive.
  const Descriptor event(static_cast<int>(syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC)));
  void* ring = mmap(nullptr, bytes_of_page() + kRingBytes, PROT_READ | PROT_WRITE, MAP_SHARED, event.number(), 0);
  if (ring != MAP_FAILED) ring_ = static_cast<char*>(ring);
}

ClockSamples::~ClockSamples() {
  if (ring_ != nullptr) munmap(ring_, bytes_of_page() + kRingBytes);
}

std::optional<NativeState> ClockSamples::take() {
  if (ring_ == nullptr) return std::nullopt;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring_);
  const auto* ring = reinterpret_cast<const uint64_t*>(ring_ + bytes_of_page());
  const auto word_at = [&](uint64_t offset) { return ring[offset % kRingBytes / sizeof(uint64_t)]; };
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  words_.clear();
  for (uint64_t tail = control.data_tail; tail < head;) {
    const auto header = std::bit_cast<perf_event_header>(word_at(tail));
    if (header.type == PERF_RECORD_SAMPLE) words_.resize(header.size / sizeof(uint64_t));
    for (size_t i = 0; header.type == PERF_RECORD_SAMPLE && i < words_.size(); ++i)
      words_[i] = word_at(tail + i * sizeof(uint64_t));
    tail += std::max<uint64_t>(header.size, sizeof(header));
  }
  std::atomic_ref(control.data_tail).store(head, std::memory_order_release);
  // The header, the time, the ABI, the registers, the room for the stack, the stack, and how much of it there is.
  constexpr size_t kStackAt = kDwarfRegisters.size() + 5;
  if (words_.size() <= kStackAt || words_[2] != PERF_SAMPLE_REGS_ABI_64) return std::nullopt;
  NativeState state{.pc = words_[kStackAt - 2]};
  for (size_t i = 0; i < kDwarfRegisters.size(); ++i) state.registers[kDwarfRegisters.at(i)] = words_[3 + i];
  change_ns_ = static_cast<int64_t>(words_[1]) - period_ns_ / 2;
  const size_t copied = std::min(words_.back() / sizeof(uint64_t), words_.size() - kStackAt - 1);
  state.word_at = [this, copied, top = words_[kStackAt - 3]](uint64_t address) {
    const uint64_t position = (address - top) / sizeof(uint64_t);
    return position < copied ? std::optional(words_[kStackAt + position]) : std::nullopt;
  };
  return state;
}

NativeState state_of_blocked(uint64_t stack_pointer, uint64_t pc,
                             std::function<std::optional<uint64_t>(uint64_t)> word_at) {
  return {{{kDwarfRegisters.back(), stack_pointer}}, pc, std::move(word_at)};
}

}  // namespace ridgeline::launcher
