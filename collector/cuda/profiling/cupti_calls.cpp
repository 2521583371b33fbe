#include "collector/cuda/profiling/cupti_calls.h"

#include <link.h>

#include <filesystem>

namespace ridgeline::counters {
namespace {

constexpr const char* kMetricsLibrary = "libnvperf_host.so";

// Null if the result does not tell.
const char* cause_of(CUptiResult result) {
  // The headers of 12.6 lack these.
  constexpr int kMig = 43;
  constexpr int kSli = 44;
  constexpr int kWsl = 45;
  switch (static_cast<int>(result)) {
    case CUPTI_ERROR_INSUFFICIENT_PRIVILEGES:
      return "The driver keeps the GPU's counters for administrators. Run as root, start the container with "
             "--cap-add=SYS_ADMIN, or put `options nvidia NVreg_RestrictProfilingToAdminUsers=0` in "
             "/etc/modprobe.d/nvidia-profiling.conf and reboot.";
    case CUPTI_ERROR_HARDWARE_BUSY: return "Another profiler, or DCGM, is using the GPU's counters. Stop or pause it.";
    case CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED:
      return "Another profiler or a debugger is attached to prof-run. Run without it.";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES:
      return "The host of this virtual GPU has not enabled profiling for it.";
    case CUPTI_ERROR_VIRTUALIZED_DEVICE_NOT_SUPPORTED: return "This virtual GPU offers no counters.";
    case CUPTI_ERROR_CONFIDENTIAL_COMPUTING_NOT_SUPPORTED: return "Confidential computing hides the GPU's counters.";
    case CUPTI_ERROR_CMP_DEVICE_NOT_SUPPORTED: return "A mining processor offers no counters.";
    case kMig: return "Counters need a whole GPU, and this one is divided by MIG.";
    case kSli: return "A GPU offers no counters while SLI is on.";
    case kWsl: return "This WSL offers no counters.";
    default: return nullptr;
  }
}

std::string explain(void* cupti, const std::string& function, CUptiResult result) {
  if (const char* cause = cause_of(result)) return cause;
  const char* name = nullptr;
  RIDGELINE_SYMBOL(cupti, cuptiGetResultString)(result, &name);
  std::string text = function + " of " + path_of(cupti) + " gave " + (name != nullptr ? name : std::to_string(result));
  // Only these reach for the hardware before anything is measured.
  const bool needs_hardware = function == "cuptiProfilerInitialize" || function.ends_with("Enable") ||
                              function.ends_with("SetConfig") || function == "cuptiPCSamplingStart" ||
                              function == "cuptiRangeProfilerStart";
  if (!needs_hardware || result == CUPTI_ERROR_INVALID_PARAMETER) return text + ". Try another CUPTI with --cupti.";
  return text +
         ", which does not tell the cause. That CUPTI may not suit the driver, another profiler or DCGM may hold the "
         "counters, or a sandbox may hide them.";
}

}  // namespace

CuptiFailure::CuptiFailure(void* cupti, const char* function, CUptiResult result)
    : Unavailable(explain(cupti, function, result)) {}

std::string path_of(void* cupti) {
  link_map* entry = nullptr;
  return dlinfo(cupti, RTLD_DI_LINKMAP, static_cast<void*>(&entry)) == 0 ? entry->l_name : "CUPTI";
}

void start_profiling_apis(void* cupti) {
  const std::filesystem::path path = path_of(cupti);
  if (dlsym(cupti, "cuptiPmSamplingEnable") == nullptr) {
    throw cuda::Unavailable("Counters need CUPTI from CUDA 12.6 or later, and " + path.string() +
                            " is older. Give another with --cupti.");
  }
  // CUPTI opens this by its bare name, which would find another release's or none, unless its own is already loaded.
  if (dlopen((path.parent_path() / kMetricsLibrary).c_str(), RTLD_LAZY) == nullptr) {
    throw cuda::Unavailable(std::string("Counters need the ") + kMetricsLibrary + " that comes with CUPTI, beside " +
                            path.string() + ". Give a whole copy of CUPTI with --cupti.");
  }
  RIDGELINE_CUPTI(cupti, cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, .pPriv = nullptr);
}

}  // namespace ridgeline::counters
