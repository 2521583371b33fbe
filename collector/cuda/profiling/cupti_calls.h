// Calls CUPTI's profiling APIs, and says why one failed.
#pragma once

#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_range_profiler.h>
#include <cupti_result.h>
#include <cupti_target.h>

#include <array>
#include <string>

#include "collector/cuda/driver/library.h"

// Every call of these APIs takes one struct that starts with its size. Gives the struct back with its results.
#define RIDGELINE_CUPTI(library, function, Parameters, ...)    \
  ::ridgeline::counters::call_cupti(                           \
      library, #function, RIDGELINE_SYMBOL(library, function), \
      Parameters{.structSize = ::ridgeline::counters::kOldestSize<Parameters>, __VA_ARGS__})

namespace ridgeline::counters {

// A struct's size in CUPTI 12.6. Later releases accept it, but a release refuses the size of a later one, which is
// what the headers' own macros may give.
template <class Parameters>
extern const size_t kOldestSize;
#define RIDGELINE_ENDS_WITH(Parameters, field) \
  template <>                                  \
  inline constexpr size_t kOldestSize<Parameters> = CUPTI_PROFILER_STRUCT_SIZE(Parameters, field)
// NOLINTBEGIN(bugprone-sizeof-expression)
RIDGELINE_ENDS_WITH(CUpti_Device_GetChipName_Params, pChipName);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_CounterDataImage_Initialize_Params, pCounterData);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_CounterData_GetSampleInfo_Params, endTimestamp);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_DecodeData_Params, overflow);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_Disable_Params, pPmSamplingObject);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_Enable_Params, pPmSamplingObject);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_GetCounterDataInfo_Params, numCompletedSamples);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_GetCounterDataSize_Params, counterDataSize);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_SetConfig_Params, triggerMode);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_Start_Params, pPmSamplingObject);
RIDGELINE_ENDS_WITH(CUpti_PmSampling_Stop_Params, pPmSamplingObject);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_ConfigAddMetrics_Params, numMetrics);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_Deinitialize_Params, pHostObject);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_EvaluateToGpuValues_Params, pMetricValues);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_GetConfigImageSize_Params, configImageSize);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_GetConfigImage_Params, pConfigImage);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_GetNumOfPasses_Params, numOfPasses);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_GetSupportedChips_Params, ppChipNames);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Host_Initialize_Params, pHostObject);
RIDGELINE_ENDS_WITH(CUpti_Profiler_Initialize_Params, pPriv);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_CounterDataImage_Initialize_Params, pCounterData);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_DecodeData_Params, numOfRangeDropped);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_Disable_Params, pRangeProfilerObject);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_Enable_Params, pRangeProfilerObject);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_GetCounterDataInfo_Params, numTotalRanges);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_GetCounterDataSize_Params, counterDataSize);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_SetConfig_Params, targetNestingLevel);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_Start_Params, pRangeProfilerObject);
RIDGELINE_ENDS_WITH(CUpti_RangeProfiler_Stop_Params, isAllPassSubmitted);
// NOLINTEND(bugprone-sizeof-expression)
#undef RIDGELINE_ENDS_WITH

struct CuptiFailure : cuda::Unavailable {
  CuptiFailure(void* cupti, const char* function, CUptiResult result);
};

template <class Parameters>
Parameters call_cupti(void* cupti, const char* name, CUptiResult (*function)(Parameters*), Parameters parameters) {
  // CUPTI 13.2 reads a field that it added even if the size leaves it out, and crashes unless that is null.
  struct {
    Parameters known;
    std::array<uint64_t, 8> later_fields{};
  } padded{parameters};
  if (const CUptiResult result = function(&padded.known); result != CUPTI_SUCCESS)
    throw CuptiFailure(cupti, name, result);
  return padded.known;
}

std::string path_of(void* cupti);

// Comes before any other call. Throws Unavailable.
void start_profiling_apis(void* cupti);

}  // namespace ridgeline::counters
