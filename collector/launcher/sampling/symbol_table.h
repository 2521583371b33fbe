// Finds the function at an address by bisection. libdw's own search reads every symbol, and PyTorch has 300,000.
#pragma once

#include <elfutils/libdwfl.h>

#include <cstdint>
#include <vector>

namespace ridgeline::launcher {

uint64_t start_of(Dwfl_Module* module);

// It holds for every process that has loaded the same file.
class SymbolTable {
 public:
  explicit SymbolTable(Dwfl_Module* module);

  // Null if there is none.
  [[nodiscard]] const char* name_at(Dwfl_Module* module, uint64_t address) const;

 private:
  struct Function {
    uint64_t offset;
    uint32_t size;
    int32_t position;  // among the file's symbols
  };

  std::vector<Function> functions_;
};

}  // namespace ridgeline::launcher
