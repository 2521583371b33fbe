// The programs and libraries in another process, through libdw: their symbols, and how to unwind through them.
#pragma once

#include <elfutils/libdwfl.h>

#include <functional>

#include "analyzer/sources/spool/thread_samples.h"
#include "collector/launcher/sampling/symbol_table.h"

namespace ridgeline::launcher {

// Of a thread at one moment, by DWARF's numbers.
struct NativeState {
  std::map<int, uint64_t> registers;
  uint64_t pc = 0;
  std::function<std::optional<uint64_t>(uint64_t)> word_at;
};

class LoadedCode {
 public:
  explicit LoadedCode(pid_t pid);

  // Of the first file whose name `is_wanted` and that has the symbol.
  struct Symbol {
    std::string file;
    uint64_t address;
    uint64_t start_of_file;
  };
  std::optional<Symbol> find(std::string_view name, const std::function<bool(const std::string&)>& is_wanted);

  // It ends before the first frame in the file that holds `interpreter`, an address.
  SampledStack stack_of(const NativeState& state, uint64_t interpreter = 0);

 private:
  struct Place {
    std::string symbol;
    std::vector<SourceLine> own_lines;
  };

  void read_files();
  const SymbolTable& symbols_of(Dwfl_Module* module);
  const Place& place_at(uint64_t address);

  pid_t pid_;
  std::string program_;
  std::unique_ptr<Dwfl, decltype(&dwfl_end)> dwfl_;
  const NativeState* state_ = nullptr;  // while it is unwound
  bool can_unwind_ = false;
  int64_t read_files_ns_ = 0;
  NativeLines lines_;
  std::map<std::string, std::shared_ptr<const SymbolTable>> symbols_;  // by file
  std::unordered_map<uint64_t, Place> places_;
};

}  // namespace ridgeline::launcher
