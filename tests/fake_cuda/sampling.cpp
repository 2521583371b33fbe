// CUPTI's PM sampling, for a GPU that always reads 1,000 bytes and runs 10 FMA instructions a nanosecond.
// FAKE_COUNTERS names a fault, and FAKE_METRICS lists the metrics that fit into a pass. Like CUPTI 12.6, it refuses
// the larger structs of later releases.
#include <cupti_pmsampling.h>
#include <cupti_profiler_host.h>
#include <cupti_profiler_target.h>
#include <cupti_target.h>
#include <dlfcn.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdlib>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "inspecting.h"

namespace {

struct Image {
  uint64_t first_ns;
  uint64_t interval_ns;
  size_t samples;
  size_t room;
};

uint64_t interval_ns = 0;
uint64_t decoded_until_ns = 0;
uint64_t stopped_ns = 0;
int decodes = 0;
bool knows_image_size = false;

uint64_t now_ns() { return std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1); }

bool is_asked(std::string_view behaviour) {
  const char* asked = std::getenv("FAKE_COUNTERS");
  return asked != nullptr && asked == behaviour;
}

bool is_offered(const char* metric) {
  const char* listed = std::getenv("FAKE_METRICS");
  const std::string offered = listed != nullptr
                                  ? listed
                                  : "dram__bytes_op_read.sum dram__bytes_op_write.sum sm__inst_executed_pipe_fma.sum "
                                    "sm__pipe_tensor_cycles_active_realtime.sum "
                                    "sm__pipe_tensor_cycles_active_realtime.avg.pct_of_peak_sustained_elapsed";
  return (" " + offered + " ").find(std::string(" ") + metric + " ") != std::string::npos;
}

// The memory's bus moves 2,000 bytes a cycle. It is rated at 2 GHz, but runs at 1 GHz where its cycles are counted.
double value_of(std::string_view metric, double ns) {
  const std::map<std::string_view, double> values{{"dram__bytes_op_read.sum", 1000 * ns},
                                                  {"dram__cycles_elapsed.avg", ns},
                                                  {"dram__read_throughput.avg.pct_of_peak_sustained_elapsed", 50},
                                                  {"dramc__read_throughput.avg.pct_of_peak_sustained_elapsed", 25},
                                                  {"sm__inst_executed_pipe_fma.sum", 10 * ns},
                                                  {"sm__inst_executed_pipe_fmaheavy_realtime.sum", 7 * ns},
                                                  {"sm__inst_executed_pipe_fmalite_realtime.sum", 3 * ns}};
  return values.contains(metric) ? values.at(metric) : 0;
}

const Image& image_at(const uint8_t* bytes) { return *reinterpret_cast<const Image*>(bytes); }

template <class Change>
CUptiResult succeed(const Change& change) {
  change();
  return CUPTI_SUCCESS;
}

}  // namespace

// As the real one does, it opens its library of metrics by name alone.
CUptiResult cuptiProfilerInitialize(CUpti_Profiler_Initialize_Params* /*call*/) {
  void* library = dlopen("libnvperf_host.so", RTLD_LAZY);
  return library != nullptr && dlsym(library, "fake_metrics_library") != nullptr ? CUPTI_SUCCESS
                                                                                 : CUPTI_ERROR_NOT_INITIALIZED;
}

CUptiResult cuptiProfilerHostInitialize(CUpti_Profiler_Host_Initialize_Params* call) {
  // Like CUPTI 13.2, it reads one field further.
  if (reinterpret_cast<const uint64_t*>(call)[6] != 0) std::abort();
  if (call->profilerType == CUPTI_PROFILER_TYPE_RANGE_PROFILER) call->pHostObject = range_evaluator();
  return call->structSize == 48 && !is_asked("invalid") ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiProfilerHostGetSupportedChips(CUpti_Profiler_Host_GetSupportedChips_Params* call) {
  static constexpr std::array<const char*, 2> kChips{"OLD", "FAKE"};
  return succeed([&] { call->ppChipNames = kChips.data(), call->numChips = is_asked("new_chip") ? 1 : 2; });
}

CUptiResult cuptiProfilerHostDeinitialize(CUpti_Profiler_Host_Deinitialize_Params* /*call*/) { return CUPTI_SUCCESS; }
CUptiResult cuptiProfilerHostGetConfigImage(CUpti_Profiler_Host_GetConfigImage_Params* /*call*/) {
  return CUPTI_SUCCESS;
}

CUptiResult cuptiDeviceGetChipName(CUpti_Device_GetChipName_Params* call) {
  return succeed([&] { call->pChipName = "FAKE"; });
}

CUptiResult cuptiProfilerHostConfigAddMetrics(CUpti_Profiler_Host_ConfigAddMetrics_Params* call) {
  return std::ranges::all_of(std::span(call->ppMetricNames, call->numMetrics),
                             call->pHostObject == range_evaluator() ? is_range_metric : is_offered)
             ? CUPTI_SUCCESS
             : CUPTI_ERROR_INVALID_PARAMETER;
}

CUptiResult cuptiProfilerHostGetConfigImageSize(CUpti_Profiler_Host_GetConfigImageSize_Params* call) {
  return succeed([&] { call->configImageSize = 1; });
}

CUptiResult cuptiProfilerHostGetNumOfPasses(CUpti_Profiler_Host_GetNumOfPasses_Params* call) {
  return succeed([&] { call->numOfPasses = 1; });
}

CUptiResult cuptiPmSamplingEnable(CUpti_PmSampling_Enable_Params* /*call*/) {
  if (is_asked("busy")) return CUPTI_ERROR_HARDWARE_BUSY;
  return is_asked("denied") ? CUPTI_ERROR_INSUFFICIENT_PRIVILEGES : CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingDisable(CUpti_PmSampling_Disable_Params* /*call*/) {
  return succeed([] { knows_image_size = false; });
}

CUptiResult cuptiPmSamplingSetConfig(CUpti_PmSampling_SetConfig_Params* call) {
  if (call->structSize != 60) return CUPTI_ERROR_INVALID_PARAMETER;
  return succeed([&] { interval_ns = call->samplingInterval; });
}

CUptiResult cuptiPmSamplingGetCounterDataSize(CUpti_PmSampling_GetCounterDataSize_Params* call) {
  return succeed([&] { call->counterDataSize = sizeof(Image) + call->maxSamples, knows_image_size = true; });
}

CUptiResult cuptiPmSamplingCounterDataImageInitialize(CUpti_PmSampling_CounterDataImage_Initialize_Params* call) {
  *reinterpret_cast<Image*>(call->pCounterData) = {.room = call->counterDataSize - sizeof(Image)};
  return knows_image_size ? CUPTI_SUCCESS : CUPTI_ERROR_INVALID_OPERATION;
}

CUptiResult cuptiPmSamplingStart(CUpti_PmSampling_Start_Params* /*call*/) {
  return succeed([] { decoded_until_ns = now_ns(), stopped_ns = 0; });
}

CUptiResult cuptiPmSamplingStop(CUpti_PmSampling_Stop_Params* /*call*/) {
  return succeed([] { stopped_ns = now_ns(); });
}

// As the real one does, it drops the records that do not fit.
CUptiResult cuptiPmSamplingDecodeData(CUpti_PmSampling_DecodeData_Params* call) {
  if (++decodes == 2 && is_asked("overflow")) return CUPTI_ERROR_OUT_OF_MEMORY;
  if (is_asked("silent")) return CUPTI_SUCCESS;
  auto& image = *reinterpret_cast<Image*>(call->pCounterDataImage);
  if (image.samples == 0) image.first_ns = decoded_until_ns, image.interval_ns = interval_ns;
  const size_t waiting = ((stopped_ns != 0 ? stopped_ns : now_ns()) - decoded_until_ns) / interval_ns;
  decoded_until_ns += waiting * interval_ns;
  const bool fits = image.samples + waiting <= image.room;
  image.samples = fits ? image.samples + waiting : image.room;
  call->decodeStopReason = fits ? CUPTI_PM_SAMPLING_DECODE_STOP_REASON_END_OF_RECORDS
                                : CUPTI_PM_SAMPLING_DECODE_STOP_REASON_COUNTER_DATA_FULL;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiPmSamplingGetCounterDataInfo(CUpti_PmSampling_GetCounterDataInfo_Params* call) {
  return succeed([&] { call->numCompletedSamples = image_at(call->pCounterDataImage).samples; });
}

CUptiResult cuptiPmSamplingCounterDataGetSampleInfo(CUpti_PmSampling_CounterData_GetSampleInfo_Params* call) {
  const Image& image = image_at(call->pCounterDataImage);
  call->startTimestamp = image.first_ns + call->sampleIndex * image.interval_ns;
  call->endTimestamp = call->startTimestamp + image.interval_ns;
  return CUPTI_SUCCESS;
}

CUptiResult cuptiProfilerHostEvaluateToGpuValues(CUpti_Profiler_Host_EvaluateToGpuValues_Params* call) {
  for (size_t i = 0; i < call->numMetrics; ++i) {
    call->pMetricValues[i] =
        call->pHostObject == range_evaluator()
            ? range_value_of(call->ppMetricNames[i], call->pCounterDataImage)
            : value_of(call->ppMetricNames[i], static_cast<double>(image_at(call->pCounterDataImage).interval_ns));
  }
  return CUPTI_SUCCESS;
}
