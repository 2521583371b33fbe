#include "analyzer/reports/words/memory_words.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "analyzer/analysis/memory/holders.h"
#include "analyzer/base/text.h"

namespace ridgeline {
namespace {

// "aten::mm (model.py:41)"
std::string caller_in_words(const Trace& trace, Id label) {
  if (!known(label)) return "code outside any operator";
  const std::string place = trace.site_of_label(label).place();
  return allocating_operator(trace, label) + (place.empty() ? "" : " (" + place + ")");
}

std::string peak_of_pool_in_words(const Trace& trace, const Pool& pool) {
  const std::string share = pool.capacity_bytes > 0 && pool.has_totals
                                ? fmt::format(" ({} of {})", format_share(pool.peak_bytes, pool.capacity_bytes),
                                              format_bytes(pool.capacity_bytes))
                                : "";
  const Id label = pool.peak_allocation.value_or(MemoryRow{}).label;
  return fmt::format("{}: the peak is {} {}{}, at {}{}.", pool_in_words(trace.header(), pool),
                     format_bytes(pool.peak_bytes),
                     pool.is_drivers   ? "allocated"
                     : pool.has_totals ? "of tensors"
                                       : "more than at the start",
                     share, format_duration(pool.peak_ns), known(label) ? " in " + caller_in_words(trace, label) : "");
}

std::string refusal_in_words(const Trace& trace, const Pool& pool, const MemoryRow& refusal) {
  return fmt::format("{}: out of memory at {}. {} asked for {} while tensors held {}.",
                     pool_in_words(trace.header(), pool), format_duration(refusal.start),
                     caller_in_words(trace, refusal.label), format_bytes(refusal.refused_bytes),
                     format_bytes(refusal.in_use));
}

std::string why_it_was_refused(const Pool& pool, int64_t wanted_bytes) {
  if (!known(pool.reserved_bytes)) return {};
  if (pool.capacity_bytes > 0 && wanted_bytes > pool.capacity_bytes - pool.in_use_bytes)
    return fmt::format("Together that is more than the device's {}.", format_bytes(pool.capacity_bytes));
  if (const int64_t spare_bytes = pool.reserved_bytes - pool.in_use_bytes; spare_bytes >= wanted_bytes) {
    return fmt::format(
        "PyTorch had {} more reserved, but not in one piece. Try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True.",
        format_bytes(spare_bytes));
  }
  if (pool.capacity_bytes <= 0) return fmt::format("PyTorch had reserved {}.", format_bytes(pool.reserved_bytes));
  return fmt::format(
      "PyTorch had reserved {} of the device's {}. {}", format_bytes(pool.reserved_bytes),
      format_bytes(pool.capacity_bytes),
      wanted_bytes > pool.capacity_bytes - pool.reserved_bytes
          ? "Its spare part was in pieces; try PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True."
          : "Contexts, libraries or other processes had the rest, or set_per_process_memory_fraction denied it.");
}

}  // namespace

std::string pool_in_words(const Header& header, const Pool& pool) {
  const Id own = header.tracks.at(pool.track).process;
  std::string device = known(pool.gpu) ? fmt::format("GPU {}", pool.gpu) : "CPU";
  const auto is_anothers = [&](const Track& track) { return track.kind == TrackKind::memory && track.process != own; };
  if (std::ranges::none_of(header.tracks, is_anothers)) return device;
  const Process& process = header.processes.at(own);
  const int64_t rank = header.sources.at(process.source).rank;
  return known(rank) && known(pool.gpu) ? fmt::format("{} of rank {}", device, rank)
                                        : fmt::format("{} of process {}", device, process.pid);
}

std::vector<std::string> story_of(const Trace& trace, const Pool& pool) {
  std::vector<std::string> lines;
  if (pool.last_refusal && pool.ran_out)
    lines = {refusal_in_words(trace, pool, *pool.last_refusal),
             why_it_was_refused(pool, pool.last_refusal->refused_bytes)};
  if (!pool.ran_out || pool.peak_bytes > pool.in_use_bytes) lines.push_back(peak_of_pool_in_words(trace, pool));
  if (!pool.ran_out && known(pool.reserved_bytes)) {
    lines.push_back(fmt::format("PyTorch had reserved {} then{}.", format_bytes(pool.reserved_bytes),
                                pool.peak_reserved_bytes > pool.reserved_bytes
                                    ? ", and " + format_bytes(pool.peak_reserved_bytes) + " at most"
                                    : ""));
  }
  if (pool.last_refusal && !pool.ran_out)
    lines.push_back(refusal_in_words(trace, pool, *pool.last_refusal) + " The program went on.");
  std::erase(lines, "");
  return lines;
}

std::vector<std::string> growth_in_words(const Trace& trace, const std::optional<MemoryGrowth>& growth) {
  constexpr size_t kMostHolders = 3;
  if (!growth || growth->bytes_per_step == 0) return {};
  const Header& header = trace.header();
  const Track& track = header.tracks.at(growth->track);
  std::vector<std::string> lines{fmt::format("{}: memory grows by {} a step, from {} to {}.",
                                             pool_in_words(header, {.track = growth->track, .gpu = track.ordinal}),
                                             format_bytes(growth->bytes_per_step), format_bytes(growth->first_bytes),
                                             format_bytes(growth->last_bytes))};
  // What makes PyTorch's cache ask for a block is seldom what keeps it full.
  if (known(track.device)) {
    if (header.has_operators() && header.source == "recording")
      lines[0] += " prof-run --memory shows the lines that hold it.";
    return lines;
  }
  std::vector<std::string> holders;
  for (const MemoryGrowth::Holder& holder : growth->holders) {
    if (holders.size() == kMostHolders || 20 * holder.bytes_per_step < growth->bytes_per_step) break;
    const std::string place = holder.line.place();
    holders.push_back(fmt::format("{} from {}{}", format_bytes(holder.bytes_per_step), holder.operator_name,
                                  place.empty() ? "" : " (" + place + ")"));
  }
  if (!holders.empty()) lines.push_back(fmt::format("Each step keeps {}.", fmt::join(holders, ", ")));
  return lines;
}

std::string memory_in_brief(const Selection& selection) {
  if (std::ranges::none_of(selection.trace().header().tracks, is_of_pytorchs_memory)) return {};
  const std::vector<Pool> pools = pools_of(selection, 1);
  return pools.empty() ? "" : story_of(selection.trace(), pools[0]).at(0);
}

}  // namespace ridgeline
