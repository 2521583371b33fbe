#include "collector/launcher/counters/image_reader.h"

#include <sched.h>

#include <cmath>
#include <future>
#include <utility>

#include "schemas/sampled.h"

namespace ridgeline::counters {
namespace {

// Evaluating a sample takes half of the default interval. Half of the cores are left to the program.
int evaluating_threads() {
  constexpr int kMost = 3;
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof(cores), &cores) == 0 ? std::clamp(CPU_COUNT(&cores) / 2, 1, kMost) : 1;
}

int64_t unix_offset_ns() {
  const int64_t before_ns = spool::now_ns();
  const int64_t unix_ns = std::chrono::system_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
  return unix_ns - (before_ns + spool::now_ns()) / 2;
}

}  // namespace

ImageReader::ImageReader(void* cupti, const cuda::DeviceFacts& device, Metrics metrics)
    : cupti_(cupti), metrics_(std::move(metrics)), writer_(device), unix_offset_ns_(unix_offset_ns()) {
  for (int i = 0; i < evaluating_threads(); ++i) evaluators_.push_back(metrics_.chip.new_evaluator());
}

void ImageReader::evaluate(const Image& image, std::span<Sample> samples, size_t first_index,
                           const Evaluator& evaluator) {
  size_t index = first_index;
  for (Sample& sample : samples) {
    sample.values.resize(metrics_.names.size());
    RIDGELINE_CUPTI(cupti_, cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params,
                    .pHostObject = evaluator.get(), .pCounterDataImage = image.data(),
                    .counterDataImageSize = image.size(), .rangeIndex = index++, .ppMetricNames = metrics_.names.data(),
                    .numMetrics = metrics_.names.size(), .pMetricValues = sample.values.data());
  }
}

void ImageReader::read(CUpti_PmSampling_Object* sampler, const Image& image, size_t count, int64_t since_ns) {
  std::vector<Sample> samples;
  for (size_t index = 0; index < count; ++index) {
    const auto times =
        RIDGELINE_CUPTI(cupti_, cuptiPmSamplingCounterDataGetSampleInfo,
                        CUpti_PmSampling_CounterData_GetSampleInfo_Params, .pPmSamplingObject = sampler,
                        .pCounterDataImage = image.data(), .counterDataImageSize = image.size(), .sampleIndex = index);
    samples.push_back({static_cast<int64_t>(times.startTimestamp) - unix_offset_ns_,
                       static_cast<int64_t>(times.endTimestamp) - unix_offset_ns_});
  }
  std::vector<std::future<void>> parts;
  for (size_t i = 0; i < evaluators_.size(); ++i) {
    const size_t first = count * i / evaluators_.size();
    const auto part = std::span(samples).subspan(first, count * (i + 1) / evaluators_.size() - first);
    parts.push_back(
        std::async(std::launch::async, [&, part, first, i] { evaluate(image, part, first, evaluators_[i]); }));
  }
  for (std::future<void>& part : parts) part.get();
  for (const Sample& sample : samples) {
    // The first reaches back to whenever the monitors were last read.
    if (sample.start_ns >= since_ns) write(sample);
  }
}

void ImageReader::write(const Sample& sample) {
  const int64_t length_ns = sample.end_ns - sample.start_ns;

  if (length_ns <= 0 || !std::ranges::all_of(sample.values, [](double value) { return std::isfinite(value); })) return;
  if (sample.start_ns - length_ns / 2 > covered_until_ns_) end_coverage();
  if (std::abs(length_ns - written_interval_ns_) > length_ns / 4) {
    writer_.write(sampled::kIntervalNs, sample.start_ns, static_cast<double>(written_interval_ns_ = length_ns));
  }
  for (const Track& track : metrics_.tracks)
    writer_.write(track.name, sample.start_ns, metrics_.value_of(track, sample.values, length_ns));
  covered_until_ns_ = sample.end_ns;
}

void ImageReader::end_coverage() {
  if (std::exchange(written_interval_ns_, 0) != 0) writer_.write(sampled::kIntervalNs, covered_until_ns_, 0);
}

}  // namespace ridgeline::counters
