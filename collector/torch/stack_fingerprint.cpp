#include "collector/torch/stack_fingerprint.h"

#include <atomic>
#include <bit>
#include <span>
#include <vector>

#include "collector/spool/session.h"
#include "collector/torch/safe_memory.h"

namespace ridgeline::torch {
namespace {

constexpr size_t kStateWordsToSearch = 64;
// From 3.14 on, a frame's references have flags in these bits.
constexpr int64_t kAddressBits = ~int64_t{3};

// Positions count 64-bit words.
struct FrameLayout {
  size_t innermost = 0;                  // in a thread's state
  std::optional<size_t> in_indirection;  // 3.11 and 3.12 keep it in a struct which that word points to
  size_t code = 0;
  size_t caller = 0;
  size_t first_variable = 0;
  size_t instruction = 0;  // its low half is an index, or part of an address
  int64_t module_call = 0;
};
std::atomic<const FrameLayout*> learnt{nullptr};

int64_t address_of(const PyReference& object) { return reinterpret_cast<int64_t>(object.get()); }

// What Python's API says of a frame.
struct KnownFrame {
  explicit KnownFrame(PyObject* frame)
      : code(address_of(PyReference(python().code_of(frame)))),
        first_variable(address_of(self_of(frame))),
        instruction(python().number_of(owned(python().attribute(frame, "f_lasti")).get())) {}

  int64_t code;
  int64_t first_variable;
  int64_t instruction;  // in bytes
};

template <class Predicate>
std::optional<size_t> find_word(const Predicate& matches) {
  for (size_t word = 0; word < kStateWordsToSearch; ++word) {
    if (matches(word)) return word;
  }
  return std::nullopt;
}

// One of the two test calls.
class Sighting {
 public:
  Sighting() : inner_(python().borrow_frame()), outer_(PyReference(python().caller_of(python().borrow_frame())).get()) {
    const SafeMemory memory;
    const auto thread = reinterpret_cast<int64_t>(python().this_thread());
    find_word([&](size_t word) {
      layout_ = {.innermost = word};
      const int64_t pointer = memory.read(thread, word).value_or(0);
      if (is_inner_frame(memory, pointer)) return true;
      for (const size_t member : {0, 1}) {
        layout_.in_indirection = member;
        if (is_inner_frame(memory, memory.read(pointer, member).value_or(0))) return true;
      }
      return false;
    });
  }

  // The instruction is the word that moved as far as Python says, in bytes or in code units.
  [[nodiscard]] std::optional<FrameLayout> compare_with(const Sighting& earlier) const {
    const auto moved = static_cast<uint32_t>(inner_.instruction - earlier.inner_.instruction);
    for (size_t word = 0; moved != 0 && word < std::min(words_.size(), earlier.words_.size()); ++word) {
      if (const uint32_t change = words_[word] - earlier.words_[word]; change == moved || change == moved / 2) {
        FrameLayout layout = layout_;
        layout.instruction = word;
        return layout;
      }
    }
    return std::nullopt;
  }

 private:
  bool is_inner_frame(const SafeMemory& memory, int64_t frame) {
    const auto holds = [&](int64_t address, size_t word, int64_t object) {
      return object != 0 && (memory.read(address, word).value_or(0) & kAddressBits) == object;
    };
    if (!memory.read(frame)) return false;
    const auto code = find_word([&](size_t word) { return holds(frame, word, inner_.code); });
    const auto variable = find_word([&](size_t word) { return code && holds(frame, word, inner_.first_variable); });
    if (!code || !variable) return false;
    const auto caller = find_word([&](size_t word) {
      const int64_t other = word < *variable ? memory.read(frame, word).value_or(0) : 0;
      return holds(other, *code, outer_.code) && holds(other, *variable, outer_.first_variable);
    });
    if (!caller || *code > *variable) return false;
    layout_.code = *code;
    layout_.first_variable = *variable;
    layout_.caller = *caller;
    for (size_t word = 0; word < *variable; ++word) words_.push_back(memory.read<uint32_t>(frame, word).value_or(0));
    return true;
  }

  KnownFrame inner_;
  KnownFrame outer_;
  FrameLayout layout_;
  std::vector<uint32_t> words_;  // the low halves of those before the variables; none if the frame was not found
};

uint64_t mixed(uint64_t hash, uint64_t word) { return (std::rotl(hash, 29) ^ word) * 0x9e3779b97f4a7c15; }

}  // namespace

void learn_frames(const PyObject* module_call) {
  auto& first = spool::immortal<std::optional<Sighting>>();
  if (!first) {
    first.emplace();
  } else if (std::optional<FrameLayout> layout = Sighting().compare_with(*first)) {
    layout->module_call = reinterpret_cast<int64_t>(module_call);
    learnt = new FrameLayout(*layout);
  }
}

std::optional<uint64_t> fingerprint_of_stack(const void* python_thread, FrameAddresses& last) {
  const FrameLayout* layout = learnt.load(std::memory_order_acquire);
  if (layout == nullptr) return std::nullopt;
  for (const int64_t* frame : std::span(last.frames).first(last.count)) {
    __builtin_prefetch(frame + layout->code);
    __builtin_prefetch(frame + layout->first_variable);
  }
  int64_t innermost = static_cast<const int64_t*>(python_thread)[layout->innermost];
  if (layout->in_indirection) innermost = at_address<int64_t>(innermost)[*layout->in_indirection];
  uint64_t hash = 0;
  size_t count = 0;
  for (const auto* frame = at_address<int64_t>(innermost); frame != nullptr;
       frame = at_address<int64_t>(frame[layout->caller])) {
    if (count < last.frames.size()) last.frames[count++] = frame;
    const int64_t code = frame[layout->code] & kAddressBits;
    hash = mixed(hash, code + (static_cast<uint64_t>(frame[layout->instruction]) << 44));
    if (code == layout->module_call) hash = mixed(hash, frame[layout->first_variable] & kAddressBits);
  }
  last.count = count;
  return hash;
}

}  // namespace ridgeline::torch
