#include "collector/launcher/sampling/clock_samples.h"

#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <atomic>
#include <bit>

#include "analyzer/base/files.h"

namespace ridgeline::launcher {
namespace {

// The frame pointer, the stack pointer and the instruction pointer, by the kernel's numbers and by DWARF's. On Arm the
// link register lies between the first two.
#if defined(__x86_64__)
constexpr uint64_t kSampledRegisters = 0b111 << 6;
constexpr std::array kDwarfRegisters{6, 7};
constexpr int kDwarfInstructionPointer = 16;
#else
constexpr uint64_t kSampledRegisters = uint64_t{0b1111} << 29;
constexpr std::array kDwarfRegisters{29, 30, 31};
#endif

constexpr uint32_t kStackBytes = 8192;
// A record has the header, the time, the ABI, the registers, the room for the stack, the stack, and how much of it
// there is. The room is smaller where the stack begins near the end of the address space.
constexpr size_t kWordOfStack = kDwarfRegisters.size() + 5;
constexpr size_t kRecordBytes = (kWordOfStack + 1) * sizeof(uint64_t) + kStackBytes;

size_t bytes_of_page() { return static_cast<size_t>(sysconf(_SC_PAGESIZE)); }

}  // namespace

ClockSamples::ClockSamples(pid_t tid, int64_t period_ns, size_t samples_kept)
    : ring_bytes_(std::bit_ceil(std::max(samples_kept * kRecordBytes, bytes_of_page()))) {
  perf_event_attr wanted{.type = PERF_TYPE_SOFTWARE, .size = sizeof(wanted), .config = PERF_COUNT_SW_TASK_CLOCK};
  wanted.sample_period = period_ns;
  wanted.sample_type = PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  wanted.sample_regs_user = kSampledRegisters;
  wanted.sample_stack_user = kStackBytes;
  wanted.exclude_hv = wanted.use_clockid = 1;
  wanted.clockid = CLOCK_MONOTONIC;
  const auto open = [&](bool excludes_kernel) {
    wanted.exclude_kernel = excludes_kernel ? 1 : 0;
    return static_cast<int>(syscall(SYS_perf_event_open, &wanted, tid, -1, -1, PERF_FLAG_FD_CLOEXEC));
  };
  const int with_kernel = open(false);
  sees_system_calls_ = with_kernel >= 0;
  // The mapping keeps it alive.
  const Descriptor event(sees_system_calls_ ? with_kernel : open(true));
  for (; event && ring_bytes_ > kRecordBytes; ring_bytes_ /= 2) {
    void* ring = mmap(nullptr, bytes_of_page() + ring_bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, event.number(), 0);
    if (ring == MAP_FAILED) continue;
    ring_ = static_cast<char*>(ring);
    return;
  }
}

ClockSamples::~ClockSamples() {
  if (ring_ != nullptr) munmap(ring_, bytes_of_page() + ring_bytes_);
}

void ClockSamples::take_until(int64_t time_ns, const std::function<void(const ClockSample&)>& visit) {
  if (ring_ == nullptr) return;
  auto& control = *reinterpret_cast<perf_event_mmap_page*>(ring_);
  const auto* ring = reinterpret_cast<const uint64_t*>(ring_ + bytes_of_page());
  const uint64_t head = std::atomic_ref(control.data_head).load(std::memory_order_acquire);
  for (uint64_t tail = control.data_tail; tail < head;) {
    const auto word = [&](size_t position) {
      return ring[(tail / sizeof(uint64_t) + position) % (ring_bytes_ / sizeof(uint64_t))];
    };
    const auto header = std::bit_cast<perf_event_header>(word(0));
    has_lost_some_ = has_lost_some_ || header.type == PERF_RECORD_LOST;
    if (header.type == PERF_RECORD_SAMPLE && header.size > kWordOfStack * sizeof(uint64_t) &&
        word(2) == PERF_SAMPLE_REGS_ABI_64) {
      if (static_cast<int64_t>(word(1)) > time_ns) return;
      ClockSample sample{
          static_cast<int64_t>(word(1)), {.pc = word(kWordOfStack - 2)}, std::exchange(has_lost_some_, false)};
      for (size_t i = 0; i < kDwarfRegisters.size(); ++i) sample.state.registers[kDwarfRegisters.at(i)] = word(3 + i);
#if defined(__x86_64__)
      // The rule for unwinding from a call's stub needs it.
      sample.state.registers[kDwarfInstructionPointer] = sample.state.pc;
#endif
      const uint64_t top = word(kWordOfStack - 3), copied = word(header.size / sizeof(uint64_t) - 1);
      sample.state.word_at = [&](uint64_t address) {
        return address - top < copied ? std::optional(word(kWordOfStack + (address - top) / sizeof(uint64_t)))
                                      : std::nullopt;
      };
      visit(sample);
    }
    tail += std::max<uint64_t>(header.size, sizeof(header));
    std::atomic_ref(control.data_tail).store(tail, std::memory_order_release);
  }
}

NativeState state_of_blocked(uint64_t stack_pointer, uint64_t pc,
                             std::function<std::optional<uint64_t>(uint64_t)> word_at) {
  return {{{kDwarfRegisters.back(), stack_pointer}}, pc, std::move(word_at)};
}

}  // namespace ridgeline::launcher
