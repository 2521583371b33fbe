#include "collector/cuda/profiling/passes.h"

#include <algorithm>
#include <span>

namespace ridgeline::counters {

Evaluator Chip::new_evaluator() const {
  const auto made = RIDGELINE_CUPTI(cupti, cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params,
                                    .profilerType = profiler, .pChipName = name.c_str());
  return {made.pHostObject,
          [destroy = RIDGELINE_SYMBOL(cupti, cuptiProfilerHostDeinitialize)](CUpti_Profiler_Host_Object* object) {
            CUpti_Profiler_Host_Deinitialize_Params parameters{
                .structSize = kOldestSize<CUpti_Profiler_Host_Deinitialize_Params>, .pHostObject = object};
            destroy(&parameters);
          }};
}

std::vector<uint8_t> Chip::configuration_for(std::vector<const char*> metrics) const {
  const Evaluator evaluator = new_evaluator();
  try {
    RIDGELINE_CUPTI(cupti, cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params,
                    .pHostObject = evaluator.get(), .ppMetricNames = metrics.data(), .numMetrics = metrics.size());
  } catch (const CuptiFailure&) {
    return {};
  }
  std::vector<uint8_t> image(RIDGELINE_CUPTI(cupti, cuptiProfilerHostGetConfigImageSize,
                                             CUpti_Profiler_Host_GetConfigImageSize_Params,
                                             .pHostObject = evaluator.get())
                                 .configImageSize);
  RIDGELINE_CUPTI(cupti, cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params,
                  .pHostObject = evaluator.get(), .configImageSize = image.size(), .pConfigImage = image.data());
  const auto counted =
      RIDGELINE_CUPTI(cupti, cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params,
                      .configImageSize = image.size(), .pConfigImage = image.data());
  if (counted.numOfPasses != 1) image.clear();
  return image;
}

Chip chip_of(void* cupti, CUpti_ProfilerType profiler, size_t device) {
  const char* chip =
      RIDGELINE_CUPTI(cupti, cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, .deviceIndex = device).pChipName;
  const auto supported = RIDGELINE_CUPTI(cupti, cuptiProfilerHostGetSupportedChips,
                                         CUpti_Profiler_Host_GetSupportedChips_Params, .pPriv = nullptr);
  if (chip == nullptr ||
      std::ranges::count(std::span(supported.ppChipNames, supported.numChips), std::string_view(chip)) == 0) {
    throw cuda::Unavailable(path_of(cupti) +
                            " does not know the counters of this GPU. Give a newer CUPTI with --cupti.");
  }
  return {cupti, profiler, chip};
}

}  // namespace ridgeline::counters
