// cuFFT. A plan cannot be asked for its sizes, so they are kept as it is made.
#include <cmath>
#include <mutex>
#include <vector>

#include "collector/cuda/libraries/hooks.h"
#include "collector/cuda/libraries/operands.h"

namespace ridgeline::cuda {
namespace {

struct Plans {
  std::mutex mutex;
  std::map<int64_t, std::string> inputs;  // by handle
};

// A complex transform of N points is counted as 5 N log2(N) FLOPs, and a real one as half of that.
void keep_plan(int64_t plan, std::vector<int64_t> sizes, int64_t batch, const std::array<int64_t, 2>& types) {
  const double points = volume_of(sizes);
  const std::optional<DataType> input = cuda_type(types[0]);
  const std::optional<DataType> output = cuda_type(types[1]);
  std::string inputs;
  if (input && output && !sizes.empty()) {
    const bool is_real = !input->is_complex || !output->is_complex;
    if (batch != 1) sizes.insert(sizes.begin(), batch);
    Operands operands(inputs);
    for (const DataType& type : {*input, *output}) {
      std::vector<int64_t> own = sizes;
      if (is_real && type.is_complex) own.back() = own.back() / 2 + 1;
      operands.add(type, own);
    }
    operands.state_work(std::round((is_real ? 2.5 : 5) * static_cast<double>(batch) * points * std::log2(points)),
                        input->number, false);
  }
  auto& plans = spool::immortal<Plans>();
  const std::lock_guard lock(plans.mutex);
  plans.inputs[plan] = std::move(inputs);
}

// Of the input and the output, from the bits of a cufftType.
std::array<int64_t, 2> types_of_transform(int64_t code) {
  const int64_t real = (code & 0x40) != 0 ? kDouble : kFloat;
  const int64_t complex = real == kDouble ? kComplexDouble : kComplexFloat;
  return {(code & 0x2) != 0 ? real : complex, (code & 0x4) != 0 ? real : complex};
}

template <class Size>
std::vector<int64_t> sizes_of_many(const Arguments& arguments) {
  return {arguments.pointer<Size>(2), arguments.pointer<Size>(2) + arguments.narrow(1)};
}

void follow_plans(Library& library, const std::string& start, int64_t (*plan_of)(const Arguments&)) {
  library.add_follower(start + "1d", [=](const Arguments& given) {
    keep_plan(plan_of(given), {given.narrow(1)}, given.narrow(3), types_of_transform(given.narrow(2)));
  });
  library.add_follower(start + "2d", [=](const Arguments& given) {
    keep_plan(plan_of(given), {given.narrow(1), given.narrow(2)}, 1, types_of_transform(given.narrow(3)));
  });
  library.add_follower(start + "3d", [=](const Arguments& given) {
    keep_plan(plan_of(given), {given.narrow(1), given.narrow(2), given.narrow(3)}, 1,
              types_of_transform(given.narrow(4)));
  });
  library.add_follower(start + "Many", [=](const Arguments& given) {
    keep_plan(plan_of(given), sizes_of_many<int32_t>(given), given.narrow(10), types_of_transform(given.narrow(9)));
  });
}

}  // namespace

void hook_cufft(Library& library) {
  follow_plans(library, "cufftPlan", [](const Arguments& given) { return int64_t{*given.pointer<int32_t>(0)}; });
  follow_plans(library, "cufftMakePlan", [](const Arguments& given) { return given.narrow(0); });
  library.add_follower("cufftMakePlanMany64", [](const Arguments& given) {
    keep_plan(given.narrow(0), sizes_of_many<int64_t>(given), given.wide(10), types_of_transform(given.narrow(9)));
  });
  library.add_follower("cufftXtMakePlanMany", [](const Arguments& given) {
    keep_plan(given.narrow(0), sizes_of_many<int64_t>(given), given.wide(11), {given.narrow(6), given.narrow(10)});
  });
  library.add_forerunner("cufftDestroy", [](const Arguments& given) {
    auto& plans = spool::immortal<Plans>();
    const std::lock_guard lock(plans.mutex);
    plans.inputs.erase(given.narrow(0));
  });
  for (const char* name : {"cufftExecC2C", "cufftExecR2C", "cufftExecC2R", "cufftExecZ2Z", "cufftExecD2Z",
                           "cufftExecZ2D", "cufftXtExec"}) {
    library.add_operator(name, name, [](const Arguments& given, DescribedCall& call) {
      auto& plans = spool::immortal<Plans>();
      const std::lock_guard lock(plans.mutex);
      if (const auto found = plans.inputs.find(given.narrow(0)); found != plans.inputs.end())
        call.inputs = found->second;
    });
  }
}

}  // namespace ridgeline::cuda
