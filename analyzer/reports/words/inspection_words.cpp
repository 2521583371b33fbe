#include "analyzer/reports/words/inspection_words.h"

#include <fmt/ranges.h>

#include "analyzer/analysis/advice/rules/kernel.h"
#include "analyzer/analysis/inspection/counted_work.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/advice/phrases.h"

namespace ridgeline {
namespace {

using inspected::Count;

std::string share_in_words(double share) { return fmt::format("{:.0f}%", 100 * share); }

void add_lines(const InspectedKernel& kernel, const std::string& library, Paragraphs& all) {
  constexpr size_t kMostLines = 3;
  constexpr double kLeastShare = 0.05;
  for (size_t i = 0; i < std::min(kernel.lines.size(), kMostLines) && (i == 0 || kernel.lines[i].share >= kLeastShare);
       ++i) {
    const StalledLine& line = kernel.lines[i];
    all.emplace_back(i == 0 ? "Lines" : "",
                     fmt::format("{}: {} of its warps' time, mostly {}", Site{line.file, line.line}.place(),
                                 share_in_words(line.share), stall_in_words(kernel, line.stall)));
  }
  if (!kernel.lines.empty()) return;
  const auto most = std::ranges::max_element(kernel.by_stall, {}, [](const auto& each) { return each.second; });
  all.emplace_back("Stalls", most == kernel.by_stall.end()
                                 ? "Too few were sampled."
                                 : fmt::format("Its warps spend {} of their time {}.{}", share_in_words(most->second),
                                               stall_in_words(kernel, most->first),
                                               library.empty() ? " Compile with -lineinfo to see the lines." : ""));
}

std::string counts_in_words(const InspectedKernel& kernel, const DeviceProperties& device) {
  const inspected::Counts& counts = kernel.counts;
  std::vector<std::string> amounts;
  for (size_t type = 0; const double flops : flops_by_type(kernel)) {
    if (flops > 0) amounts.push_back(fmt::format("{} of {}", format_scaled(flops, "FLOP"), kNumberTypeNames.at(type)));
    ++type;
  }
  if (counts.uses_tensor_cores() && kernel.work && !kernel.work->flops)
    amounts.emplace_back("tensor FLOPs of a type that no measured launch counted");
  std::string text = fmt::format(
      "A launch does {}. It asks for {}; {} pass through the L2 cache and {} through memory.",
      amounts.empty() ? "no floating-point arithmetic" : fmt::to_string(fmt::join(amounts, " and ")),
      format_bytes(requested_bytes_of(counts)),
      format_bytes(inspected::kSectorBytes * counts.or_zero(Count::l2_sectors)), format_bytes(memory_bytes_of(counts)));
  if (const double occupancy = achieved_occupancy_of(counts, device); !std::isnan(occupancy))
    text += fmt::format(" Its achieved occupancy is {}.", share_in_words(occupancy));
  return text;
}

std::string absence_in_words(Sampling status) {
  if (status == Sampling::in_graph)
    return "It runs from a CUDA graph, where single kernels cannot be measured. Inspect a run without graphs.";
  if (status == Sampling::too_few_launches)
    return "It was launched too few times. Measuring takes about ten launches with the same sizes.";
  return "Costlier kernels came first, or the counters were not available. Run more steps, or choose it with "
         "`prof-run --inspect-kernel PATTERN`.";
}

}  // namespace

std::string stall_in_words(const InspectedKernel& kernel, const std::string& stall) {
  static const std::map<std::string_view, const char*> kStallsInWords{
      {"long_scoreboard", "waiting for memory"},
      {"short_scoreboard", "waiting for shared memory, a constant or a slow operation"},
      {"lg_throttle", "queueing for memory"},
      {"mio_throttle", "queueing for shared memory or a slow unit"},
      {"tex_throttle", "queueing for the texture unit"},
      {"math_pipe_throttle", "queueing for arithmetic"},
      {"drain", "waiting at the end for earlier writes"},
      {"barrier", "waiting for other warps"},
      {"membar", "waiting at a memory fence"},
      {"wait", "waiting for the last instruction's result"},
      {"selected", "running"},
      {"not_selected", "ready, while other warps run"},
      {"branch_resolving", "waiting for a branch"},
      {"no_instructions", "waiting for instructions to be fetched"},
      {"imc_miss", "waiting for a constant"},
      {"sleeping", "sleeping"},
      {"gmma", "waiting for the tensor cores"},
      {"warpgroup_arrive", "waiting for its warpgroup"}};
  if (kernel.config.shape.shared_bytes == 0 && (stall == "short_scoreboard" || stall == "mio_throttle"))
    return fmt::format("waiting for a slow unit or a constant ({})", stall);
  return kStallsInWords.contains(stall) ? fmt::format("{} ({})", kStallsInWords.at(stall), stall) : stall;
}

Paragraphs inspection_in_words(const Device& device, const RooflineRow::Kernel& kernel, const std::string& library) {
  if (kernel.inspection == Sampling::no_counters) return {};
  Paragraphs all;
  const bool is_counted = kernel.inspected != nullptr && kernel.inspected->work;
  if (!is_counted) all.emplace_back("Not inspected", absence_in_words(kernel.inspection));
  if (kernel.inspected == nullptr) return all;
  const Diagnosis* diagnosis = kernel.diagnosis();
  const Finding finding = diagnosis != nullptr ? finding_about(*kernel.inspected, device.properties, "It") : Finding{};
  if (diagnosis != nullptr) {
    all.emplace_back("Cause", phrase_of_rule("kernel", finding.why, finding.facts) + ".");
  } else if (is_counted) {
    all.emplace_back("Cause", "The counts show none of the usual faults.");
  }
  add_lines(*kernel.inspected, library, all);
  if (diagnosis != nullptr) {
    all.emplace_back(
        "Fix",
        library.empty()
            ? phrase_of_rule("kernel", finding.fix, finding.facts)
            : fmt::format("The kernel is from {}, so try other sizes, types or layouts for its inputs.", library));
    all.emplace_back("If mended", fmt::format("It could take as little as {}.",
                                              format_duration(diagnosis->share_left * kernel.inspected->usual_ns)));
  }
  if (is_counted) {
    all.emplace_back("Counted", counts_in_words(*kernel.inspected, device.properties) +
                                    (kernel.inspection == Sampling::launches_differ
                                         ? " Its launches differ in time, so this may not hold for all."
                                         : ""));
  }
  return all;
}

std::string note_on(Sampling status) {
  if (status == Sampling::no_counters || status == Sampling::measured) return {};
  std::string note = kSamplingNames.at(static_cast<size_t>(status));
  std::ranges::replace(note, '_', ' ');
  return note;
}

std::string command_to_inspect(const Trace& trace, const RooflineRow& row) {
  const Device& device = trace.header().devices.at(row.device);
  const bool could = device.api == "CUDA" && !row.kernels.empty() &&
                     row.kernels[0].inspection == Sampling::no_counters && device.properties.warp_size != 64;
  return could ? "prof-run --inspect -- PROGRAM" : "";
}

std::string hint_to_inspect(const Trace& trace, const Roofline& roofline, bool includes_unknown) {
  constexpr int64_t kPartsOfKernelTime = 10;
  const RooflineRow* costliest = nullptr;
  for (const RooflineRow& row : roofline.rows) {
    const bool is_unexplained =
        row.verdict.bound == Bound::neither ||
        (includes_unknown && row.verdict.bound == Bound::unknown && row.kind == RooflineRow::Kind::kernel);
    if (is_unexplained && row.kind != RooflineRow::Kind::autotuning &&
        row.kernel_ns > (costliest != nullptr ? costliest->kernel_ns : roofline.totals.kernel_ns / kPartsOfKernelTime))
      costliest = &row;
  }
  const std::string command = costliest != nullptr ? command_to_inspect(trace, *costliest) : "";
  if (command.empty()) return {};
  return fmt::format("{} takes {} of the kernel time, {}: {}", costliest->short_name,
                     format_share(costliest->kernel_ns, roofline.totals.kernel_ns),
                     costliest->verdict.bound == Bound::neither ? "far below both roofs. To find out why"
                                                                : "and its bound is unknown. To measure it",
                     command);
}

}  // namespace ridgeline
