#include "collector/launcher/sampling/symbol_table.h"

#include <algorithm>
#include <tuple>

namespace ridgeline::launcher {

uint64_t start_of(Dwfl_Module* module) {
  Dwarf_Addr start = 0;
  dwfl_module_info(module, nullptr, &start, nullptr, nullptr, nullptr, nullptr, nullptr);
  return start;
}

SymbolTable::SymbolTable(Dwfl_Module* module) {
  const uint64_t start = start_of(module);
  for (int i = dwfl_module_getsymtab(module); i-- > 0;) {
    GElf_Sym symbol{};
    GElf_Addr address = 0;
    if (dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr) != nullptr &&
        GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_size > 0)
      functions_.push_back({address - start, static_cast<uint32_t>(symbol.st_size), i});
  }
  // Of several names for one function the last counts, since global ones follow the local ones.
  std::ranges::sort(functions_, {}, [](const Function& each) { return std::tie(each.offset, each.position); });
}

const char* SymbolTable::name_at(Dwfl_Module* module, uint64_t address) const {
  const uint64_t offset = address - start_of(module);
  const auto next = std::ranges::upper_bound(functions_, offset, {}, &Function::offset);
  if (next == functions_.begin() || offset - next[-1].offset >= next[-1].size) return nullptr;
  GElf_Sym symbol{};
  return dwfl_module_getsym(module, next[-1].position, &symbol, nullptr);
}

}  // namespace ridgeline::launcher
