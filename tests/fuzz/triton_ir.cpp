// Any text is a kernel or none, and following a kernel ends soon, with amounts that are not negative.
#include <cstdlib>

#include "analyzer/model/programs/triton_work.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  using namespace ridgeline;
  const std::optional<TritonKernel> kernel = parse_triton_ir({reinterpret_cast<const char*>(data), size});
  if (!kernel) return 0;
  // Most kernels take three tensors and then numbers.
  auto inputs = std::make_shared<std::vector<OperatorInput>>();
  std::vector<std::string> names;
  for (const TritonKernel::Parameter& parameter : kernel->parameters) {
    if (!names.empty() && names.back() == parameter.name) continue;
    inputs->push_back(names.size() < 3 ? OperatorInput{"float", Sizes{512, 512}} : OperatorInput{"Scalar"});
    names.push_back(parameter.name);
  }
  const OperatorCall call({"triton::any", inputs}, std::vector<std::string>(names.size(), "512"));
  const Work work = work_of_triton_launch(*kernel, names, call, {static_cast<int64_t>(1) << size % 24, 8, 1});
  if (work.flops.value_or(0) < 0 || work.bytes.value_or(0) < 0) std::abort();
  return 0;
}
