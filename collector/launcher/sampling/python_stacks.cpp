#include "collector/launcher/sampling/python_stacks.h"

#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"

namespace ridgeline::launcher {

// Offsets in CPython's structures on 64-bit Linux, from each release's headers.
struct PythonLayout {
  int minor;
  uint64_t interpreter, first_thread;
  uint64_t pthread, frame;
  std::optional<uint64_t> frame_in_c_frame;
  uint64_t caller, code, instruction;
  uint64_t file, name, first_line, lines, bytecode;
  uint64_t ascii_text;
};

namespace {

constexpr auto kPythonLayouts = std::to_array<PythonLayout>({
    {10, 32, 8, 176, 24, std::nullopt, 24, 32, 96, 104, 112, 40, 120, 0, 48},
    {11, 40, 16, 152, 56, 8, 48, 32, 56, 112, 120, 72, 136, 184, 48},
    {12, 40, 72, 136, 56, 0, 8, 0, 56, 112, 120, 68, 136, 192, 40},
    {13, 632, 7344, 152, 72, std::nullopt, 8, 0, 56, 112, 120, 68, 136, 200, 40},
    {14, 808, 7344, 152, 72, std::nullopt, 8, 0, 56, 112, 120, 68, 136, 208, 40},
});
constexpr uint64_t kNextThread = 8, kObjectLength = 16, kTextState = 32, kBytesData = 32;
// The GIL lies this near the start of the runtime's state, where no other lock that threads wait for does.
constexpr uint64_t kBytesUpToGil = 128 << 10;
constexpr size_t kMostPythonFrames = 400, kMostPythonThreads = 1000, kLongestPythonText = 4096,
                 kLongestLineTable = 1 << 20;

// glibc keeps a thread's id in what pthread_t points to.
uint64_t offset_of_thread_id() {
  const auto* own = std::bit_cast<const pid_t*>(pthread_self());
  constexpr size_t kFurthest = 256;
  return (std::find(own, own + kFurthest, syscall(SYS_gettid)) - own) * sizeof(pid_t);
}

// Pairs of a length in bytes and a change of line.
int64_t line_in_python_3_10(std::string_view table, int64_t line, int64_t position) {
  for (int64_t end = 0; table.size() >= 2 && end <= 2 * position; table.remove_prefix(2)) {
    end += static_cast<uint8_t>(table[0]);
    line += static_cast<int8_t>(table[1]) != INT8_MIN ? static_cast<int8_t>(table[1]) : 0;
  }
  return line;
}

// An entry's first byte has its top bit set, then its kind, then its length less one. Kinds 10 to 12 hold the change of
// line themselves, and in 13 and 14 it follows, in groups of six bits with the sign lowest.
int64_t line_in_later_python(std::string_view table, int64_t line, int64_t position) {
  for (size_t at = 0; at < table.size() && position >= 0; ++at) {
    const auto first = static_cast<uint8_t>(table[at]);
    if (first < 0x80) continue;
    const int kind = first >> 3 & 15;
    position -= (first & 7) + 1;
    if (kind >= 10 && kind <= 12) line += kind - 10;
    int64_t change = 0;
    for (size_t next = at + 1, shift = 0; (kind == 13 || kind == 14) && next < table.size() && shift < 36;
         ++next, shift += 6) {
      change |= int64_t{table[next] & 63} << shift;
      if ((table[next] & 64) == 0) break;
    }
    line += (change & 1) != 0 ? -(change >> 1) : change >> 1;
  }
  return line;
}

bool is_users_python(const std::string& file) {
  static const Pattern kInstalled("/(site|dist)-packages/|/lib(64)?/python3|/torchinductor_|/ridgeline/python/|^<");
  return !kInstalled.is_in(file) || file.starts_with("<ipython");
}

}  // namespace

std::optional<PythonStacks> PythonStacks::find(LoadedCode& code) {
  // A letter after the number marks a build with other layouts, such as one without the GIL.
  static const Pattern kRelease(R"(^(lib)?python3\.([0-9]+)($|\.so))");
  const std::optional<LoadedCode::Symbol> runtime =
      code.find("_PyRuntime", [](const std::string& file) { return kRelease.is_in(file); });
  if (!runtime) return std::nullopt;
  const auto* layout = std::ranges::find(kPythonLayouts, std::stoi(kRelease.groups_in(runtime->file)[2].substr(0, 3)),
                                         &PythonLayout::minor);
  return layout != kPythonLayouts.end() ? std::optional(PythonStacks(*layout, *runtime)) : std::nullopt;
}

std::map<pid_t, uint64_t> PythonStacks::threads(ProcessMemory& memory) {
  static const uint64_t kThreadId = offset_of_thread_id();
  code_.clear();
  std::map<pid_t, uint64_t> found;
  uint64_t thread = memory.at(memory.at(runtime_ + layout_->interpreter) + layout_->first_thread);
  for (size_t count = 0; thread != 0 && count < kMostPythonThreads; thread = memory.at(thread + kNextThread), ++count) {
    if (const auto id = memory.at<pid_t>(memory.at(thread + layout_->pthread) + kThreadId); id > 0) found[id] = thread;
  }
  return found;
}

bool PythonStacks::is_gil(uint64_t futex) const { return futex - runtime_ < kBytesUpToGil; }

// The GIL's state is its interval, its last holder, two more words, and the condition that holds the futex.
bool PythonStacks::holds_gil(uint64_t thread, uint64_t futex, ProcessMemory& memory) {
  constexpr uint64_t kHolderBeforeCondition = 24;
  for (uint64_t within = 0; thread != 0 && within < sizeof(pthread_cond_t); within += sizeof(uint64_t)) {
    if (memory.at((futex & ~uint64_t{7}) - within - kHolderBeforeCondition) == thread) return true;
  }
  return false;
}

std::string PythonStacks::text_at(uint64_t object, ProcessMemory& memory) const {
  const auto state = memory.at<uint8_t>(object + kTextState);
  const uint64_t length = memory.at(object + kObjectLength), width = state >> 2 & 7;
  const bool is_compact = (state & 32) != 0, is_ascii = (state & 64) != 0;
  if (!is_compact || length > kLongestPythonText || width == 0 || width > 4) return {};
  const uint64_t start = object + layout_->ascii_text + (is_ascii ? 0 : layout_->minor < 12 ? 24 : 16);
  const std::string units = memory.bytes_at(start, length * width);
  if (is_ascii) return valid_utf8(units);
  std::u32string wide(units.size() / width, 0);
  for (size_t i = 0; i < wide.size(); ++i) std::memcpy(&wide[i], &units[i * width], width);
  // Python keeps a path's undecodable bytes as surrogates.
  std::ranges::replace_if(wide, [](char32_t c) { return (c >= 0xd800 && c < 0xe000) || c > 0x10ffff; }, U'\ufffd');
  return fs::path(wide).string();
}

const PythonStacks::Code& PythonStacks::code_at(uint64_t address, ProcessMemory& memory) {
  const auto [entry, is_new] = code_.try_emplace(address);
  Code& code = entry->second;
  if (!is_new) return code;
  code = {text_at(memory.at(address + layout_->file), memory), text_at(memory.at(address + layout_->name), memory),
          memory.at<int32_t>(address + layout_->first_line)};
  code.is_own = !code.file.empty() && !code.function.empty() && is_users_python(code.file);
  const uint64_t table = memory.at(address + layout_->lines);
  if (code.is_own)
    code.lines =
        memory.bytes_at(table + kBytesData, std::min<uint64_t>(memory.at(table + kObjectLength), kLongestLineTable));
  return code;
}

std::optional<SampledStack> PythonStacks::stack_of(uint64_t thread, ProcessMemory& memory) {
  uint64_t frame = memory.at(thread + layout_->frame);
  if (layout_->frame_in_c_frame) frame = memory.at(frame + *layout_->frame_in_c_frame);
  SampledStack stack;
  bool is_nameless = false;
  for (size_t depth = 0; frame != 0; frame = memory.at(frame + layout_->caller)) {
    if (++depth > kMostPythonFrames) return stack.own_frames.empty() ? std::nullopt : std::optional(stack);
    // From 3.14 on, its lowest bits are flags.
    const uint64_t address = memory.at(frame + layout_->code) & ~uint64_t{7};
    const Code& code = code_at(address, memory);
    // Frames that C code enters through have no code of the program's.
    if (code.function.empty() || code.file.empty() || code.file == "<shim>" || code.file == "__init__") continue;
    if (stack.leaf.empty()) stack.leaf = code.function;
    if (!code.is_own) continue;
    const int64_t position =
        layout_->minor == 10
            ? memory.at<int32_t>(frame + layout_->instruction)
            : static_cast<int64_t>(memory.at(frame + layout_->instruction) - address - layout_->bytecode) / 2;
    const int64_t line =
        (layout_->minor == 10 ? line_in_python_3_10 : line_in_later_python)(code.lines, code.first_line, position);
    // A comprehension is part of the function that it is written in.
    if (is_nameless) stack.own_frames.back().function = code.function;
    if (!is_nameless) stack.own_frames.push_back({code.file, line, code.function});
    is_nameless = code.function.ends_with("comp>") || code.function == "<genexpr>";
  }
  // A generator that has just yielded has no caller.
  return is_nameless ? std::nullopt : std::optional(stack);
}

}  // namespace ridgeline::launcher
