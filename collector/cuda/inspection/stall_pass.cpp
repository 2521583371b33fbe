// Samples where the warps of one launch stall, with CUPTI's PC sampling, and finds their source lines.
#include <cupti_pcsampling.h>

#include <bit>
#include <map>
#include <mutex>
#include <span>
#include <vector>

#include "collector/cuda/inspection/passes.h"
#include "collector/cuda/profiling/cupti_calls.h"
#include "collector/spool/stream.h"

#define RIDGELINE_PC_SAMPLING(function, Parameters, ...)                                        \
  counters::call_cupti(cupti().library, #function, RIDGELINE_SYMBOL(cupti().library, function), \
                       Parameters{.size = Parameters##Size, __VA_ARGS__})

namespace ridgeline::cuda {
namespace {

constexpr size_t kMostBytesOfModules = 512 << 20;
constexpr size_t kPlacesReadAtOnce = 4096;
constexpr size_t kMostStallsKept = 128;
constexpr size_t kHardwareBufferBytes = 64 << 20;

struct ModulesWithLines {
  std::mutex mutex;
  std::map<uint64_t, std::string> by_checksum;
  size_t bytes = 0;
};

// The file is empty if it is unknown.
std::pair<std::string, int64_t> line_at(const CUpti_PCSamplingPCData& place) {
  auto& modules = spool::immortal<ModulesWithLines>();
  std::unique_lock lock(modules.mutex);
  const auto module = modules.by_checksum.find(uint64_t{place.cubinCrc});
  if (module == modules.by_checksum.end()) return {};
  lock.unlock();
  CUpti_GetSassToSourceCorrelationParams found{.size = CUpti_GetSassToSourceCorrelationParamsSize,
                                               .cubin = module->second.data(),
                                               .functionName = place.functionName,
                                               .cubinSize = module->second.size(),
                                               .pcOffset = place.pcOffset};
  if (RIDGELINE_SYMBOL(cupti().library, cuptiGetSassToSourceCorrelation)(&found) != CUPTI_SUCCESS) return {};
  const std::unique_ptr<char, decltype(&std::free)> file(found.fileName, std::free), folder(found.dirName, std::free);
  if (file == nullptr || *file == 0 || found.lineNumber == 0) return {};
  const bool is_whole = *file == '/' || folder == nullptr || *folder == 0;
  return {(is_whole ? "" : std::string(folder.get()) + "/") + file.get(), found.lineNumber};
}

class StallPass : public Pass {
 public:
  explicit StallPass(CUcontext context) : context_(context) {
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingEnable, CUpti_PCSamplingEnableParams, .ctx = context_);
  }
  StallPass(const StallPass&) = delete;
  StallPass& operator=(const StallPass&) = delete;

  // The range profiler crashes if this is still enabled.
  ~StallPass() override {
    spool::guarded(
        [&] { RIDGELINE_PC_SAMPLING(cuptiPCSamplingDisable, CUpti_PCSamplingDisableParams, .ctx = context_); });
  }

  void configure(int64_t longest_kernel_ns) {
    // The period is a power of two in cycles. Reading the samples takes time, so long kernels are sampled less often.
    constexpr int64_t kNsForEachCycleOfPeriod = 2000;
    constexpr uint32_t kShortestPeriod = 9, kLongestPeriod = 24;
    const auto period =
        static_cast<uint32_t>(std::bit_width(static_cast<uint64_t>(longest_kernel_ns / kNsForEachCycleOfPeriod)));
    std::vector<uint32_t> reasons = read_reasons();
    counts_.resize(kPlacesReadAtOnce * reasons.size());
    for (size_t i = 0; i < places_.size(); ++i)
      places_[i] = {.size = sizeof(CUpti_PCSamplingPCData), .stallReason = counts_.data() + i * reasons.size()};
    data_ = {.size = sizeof(data_), .collectNumPcs = places_.size(), .pPcData = places_.data()};
    auto settings = std::to_array<CUpti_PCSamplingConfigurationInfo>({
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_PERIOD,
         {},
         {.samplingPeriodData = {std::clamp(period, kShortestPeriod, kLongestPeriod)}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_STALL_REASON,
         {},
         {.stallReasonData = {reasons.size(), reasons.data()}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_COLLECTION_MODE,
         {},
         {.collectionModeData = {CUPTI_PC_SAMPLING_COLLECTION_MODE_CONTINUOUS}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_ENABLE_START_STOP_CONTROL, {}, {.enableStartStopControlData = {1}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_SAMPLING_DATA_BUFFER, {}, {.samplingDataBufferData = {&data_}}},
        {CUPTI_PC_SAMPLING_CONFIGURATION_ATTR_TYPE_HARDWARE_BUFFER_SIZE,
         {},
         {.hardwareBufferSizeData = {kHardwareBufferBytes}}},
    });
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingSetConfigurationAttribute, CUpti_PCSamplingConfigurationInfoParams,
                          .ctx = context_, .numAttributes = settings.size(),
                          .pPCSamplingConfigurationInfo = settings.data());
  }

  void before_launch() override {
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingStart, CUpti_PCSamplingStartParams, .ctx = context_);
  }

  Findings after_launch(inspected::Counts& /*counts*/) override {
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingStop, CUpti_PCSamplingStopParams, .ctx = context_);
    // Stopping has already filled the buffer, and asking for more overwrites it.
    Samples samples;
    do {
      add_samples(samples);
      data_.totalNumPcs = 0;
      RIDGELINE_PC_SAMPLING(cuptiPCSamplingGetData, CUpti_PCSamplingGetDataParams, .ctx = context_,
                            .pcSamplingData = &data_);
    } while (data_.totalNumPcs > 0);
    return {.stalls = packed(samples)};
  }

 private:
  using Samples =
      std::map<std::pair<std::pair<std::string, int64_t>, std::string_view>, int64_t>;  // by line and reason

  std::vector<uint32_t> read_reasons() {
    constexpr std::string_view kPrefix = "smsp__pcsamp_warps_issue_stalled_";
    size_t count = 0;
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingGetNumStallReasons, CUpti_PCSamplingGetNumStallReasonsParams, .ctx = context_,
                          .numStallReasons = &count);
    std::vector<uint32_t> indices(count);
    std::vector<std::array<char, CUPTI_STALL_REASON_STRING_SIZE>> texts(count);
    std::vector<char*> names(count);
    std::ranges::transform(texts, names.begin(), [](auto& text) { return text.data(); });
    RIDGELINE_PC_SAMPLING(cuptiPCSamplingGetStallReasons, CUpti_PCSamplingGetStallReasonsParams, .ctx = context_,
                          .numStallReasons = count, .stallReasonIndex = indices.data(), .stallReasons = names.data());
    for (size_t i = 0; i < count; ++i) {
      // The others count some of the same samples again.
      if (const std::string_view name = names[i]; name.starts_with(kPrefix) && !name.ends_with("_not_issued"))
        reasons_[indices[i]] = name.substr(kPrefix.size());
    }
    return indices;
  }

  void add_samples(Samples& samples) const {
    for (const CUpti_PCSamplingPCData& place :
         std::span(places_).first(std::min(size_t{data_.totalNumPcs}, places_.size()))) {
      const std::pair<std::string, int64_t> line = line_at(place);
      for (const CUpti_PCSamplingStallReason& each : std::span(place.stallReason, size_t{place.stallReasonCount})) {
        if (const auto reason = reasons_.find(uint32_t{each.pcSamplingStallReasonIndex}); reason != reasons_.end())
          samples[{line, reason->second}] += each.samples;
      }
    }
  }

  // The rare ones lose their lines.
  static std::string packed(const Samples& samples) {
    std::vector<std::pair<Samples::key_type, int64_t>> sorted(samples.begin(), samples.end());
    std::ranges::sort(sorted, std::greater{}, [](const auto& each) { return std::tie(each.second, each.first); });
    Samples kept;
    for (size_t i = 0; auto& [key, count] : sorted) {
      if (i++ >= kMostStallsKept) key.first = {};
      kept[key] += count;
    }
    std::string bytes;
    for (const auto& [key, count] : kept) {
      spool::pack(bytes, spool::StallDescription{key.first.second, count});
      spool::pack_text(bytes,
                       std::string_view(key.first.first).substr(0, spool::kMaxDefinitionBytes / 2 / kMostStallsKept));
      spool::pack_text(bytes, key.second);
    }
    return bytes;
  }

  CUcontext context_;
  std::map<uint32_t, std::string> reasons_;
  std::vector<CUpti_PCSamplingPCData> places_{kPlacesReadAtOnce};
  std::vector<CUpti_PCSamplingStallReason> counts_;
  CUpti_PCSamplingData data_{};
};

}  // namespace

void keep_lines_of(const CUpti_ModuleResourceData& module) {
  const std::string_view image(module.pCubin, module.cubinSize);
  const auto checksum = reinterpret_cast<decltype(&cuptiGetCubinCrc)>(dlsym(cupti().library, "cuptiGetCubinCrc"));
  CUpti_GetCubinCrcParams found{.size = CUpti_GetCubinCrcParamsSize, .cubinSize = image.size(), .cubin = image.data()};
  if (checksum == nullptr || image.find(".debug_line") == std::string_view::npos || checksum(&found) != CUPTI_SUCCESS)
    return;
  auto& modules = spool::immortal<ModulesWithLines>();
  const std::lock_guard lock(modules.mutex);
  if (modules.bytes + image.size() <= kMostBytesOfModules &&
      modules.by_checksum.try_emplace(found.cubinCrc, image).second)
    modules.bytes += image.size();
}

std::unique_ptr<Pass> new_stall_pass(CUcontext context, int64_t longest_kernel_ns) {
  counters::start_profiling_apis(cupti().library);
  auto pass = std::make_unique<StallPass>(context);
  pass->configure(longest_kernel_ns);
  return pass;
}

}  // namespace ridgeline::cuda
