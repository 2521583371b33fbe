// Reads the stacks of CPython 3.10 to 3.14 from outside, without the GIL.
#pragma once

#include "collector/launcher/sampling/loaded_code.h"
#include "collector/launcher/sampling/process_memory.h"

namespace ridgeline::launcher {

struct PythonLayout;

class PythonStacks {
 public:
  // Nothing if the process has no Python that can be read.
  static std::optional<PythonStacks> find(LoadedCode& code);

  // The address of each thread's state, by its id. It also forgets code that may have been freed.
  std::map<pid_t, uint64_t> threads(ProcessMemory& memory);
  // Nothing if it was torn.
  std::optional<SampledStack> stack_of(uint64_t thread, ProcessMemory& memory);
  [[nodiscard]] bool is_gil(uint64_t futex) const;
  // `futex` is that of another thread, which waits for the GIL.
  static bool holds_gil(uint64_t thread, uint64_t futex, ProcessMemory& memory);
  [[nodiscard]] uint64_t start_of_file() const { return start_of_file_; }

 private:
  struct Code {
    std::string file;
    std::string function;
    int32_t first_line = 0;
    std::string lines;  // as CPython encodes them
    bool is_own = false;
  };

  PythonStacks(const PythonLayout& layout, const LoadedCode::Symbol& runtime)
      : layout_(&layout), runtime_(runtime.address), start_of_file_(runtime.start_of_file) {}
  std::string text_at(uint64_t object, ProcessMemory& memory) const;
  const Code& code_at(uint64_t address, ProcessMemory& memory);

  const PythonLayout* layout_;
  uint64_t runtime_;
  uint64_t start_of_file_;
  std::unordered_map<uint64_t, Code> code_;
};

}  // namespace ridgeline::launcher
