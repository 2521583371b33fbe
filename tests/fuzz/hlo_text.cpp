// Any text is an instruction with or without work, and a place or none. Two empty lines part its three texts.
#include <cstdlib>

#include "analyzer/model/programs/hlo_operator.h"
#include "analyzer/model/programs/scanning.h"
#include "analyzer/model/programs/xla_site.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ridgeline;
  constexpr std::string_view kParting = "\n\n\n";
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  const std::string_view rest = scanning::after(text, kParting);
  const std::string_view locations = scanning::after(rest, kParting);
  const HloOperator found = operator_of_hlo(scanning::before(text, kParting), scanning::before(rest, kParting));
  if (found.work && (found.work->flops.value_or(0) < 0 || found.work->bytes.value_or(0) < 0)) std::abort();
  site_of_xla_instruction(found.name_stack, locations, locations);
  return 0;
}
