#include "analyzer/reports/words/roofline_words.h"

#include <fmt/ranges.h>

#include <set>

#include "analyzer/analysis/devices/throttling.h"
#include "analyzer/analysis/kernels/kernel_groups.h"
#include "analyzer/base/signature.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/model/costs/cost_models.h"
#include "analyzer/reports/words/device_words.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/store/sampled_totals.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

using Kind = RooflineRow::Kind;
using Lines = std::vector<std::string>;

constexpr size_t kMostCommands = 3;
constexpr int64_t kPartsWorthSaying = 200;

std::string peak_in_words(const Roof& roof, NumberType type) {
  return fmt::format("{} {}", format_scaled(roof.per_s, "FLOP/s"), name_of(type));
}

std::string model_of(const Device& device) { return device.name.empty() ? "the GPU" : device.name; }

bool any_row(const Roofline& roofline, const std::function<bool(const RooflineRow&)>& test) {
  return std::ranges::any_of(roofline.rows,
                             [&](const RooflineRow& row) { return row.kind != Kind::autotuning && test(row); });
}

bool takes_declared_work(const RooflineRow& row) {
  const bool lacks_work =
      row.basis == Basis::unknown || (row.basis == Basis::footprint && !row.performance.work.flops) ||
      (row.basis == Basis::modelled && row.verdict.bound == Bound::unknown && !row.performance.work.flops);
  return lacks_work && !row.kernels.empty() && row.kind != Kind::collective && row.kind != Kind::autotuning;
}

// Without shapes, its kernels' grids say more of its size.
bool declares_operator(const RooflineRow& row) { return row.kind == Kind::op && !row.inputs.empty(); }

bool lacks_only_shapes(const RooflineRow& row) {
  return row.kind == Kind::op && row.basis == Basis::unknown && row.inputs.empty() && has_cost_model(row.name);
}

void add_caveats(const Roofline& roofline, Lines& lines) {
  struct Caveat {
    const char* text;
    bool (*applies)(const RooflineRow&);
    bool is_needed = false;
  };
  std::vector<Caveat> caveats;
  const auto add = [&](const char* text, bool (*applies)(const RooflineRow&)) { caveats.push_back({text, applies}); };
  add("Neither: it is far below both roofs, so something else holds it back, such as scattered accesses, atomics or "
      "too few threads. `prof-analyze explain` shows how it fills the GPU.",
      [](const RooflineRow& row) { return row.verdict.bound == Bound::neither && row.kernel_at_fault() == nullptr; });
  add("Cause: what --inspect found. `prof-analyze explain` has the evidence, the lines and the fix.",
      [](const RooflineRow& row) { return row.kernel_at_fault() != nullptr; });
  add("In graph: a kernel that runs from a CUDA graph cannot be inspected.", [](const RooflineRow& row) {
    return row.measurement.status == Sampling::in_graph && row.basis != Basis::modelled;
  });
  add("Footprint: the bytes are all of the memory that the kernel was given, counted once. It may touch less, or both "
      "read and write it, so its rate is only a guide.",
      [](const RooflineRow& row) { return row.basis == Basis::footprint; });
  add("A row that fits in cache and beats the memory's roof needs the cache's, which `prof-run --calibrate` measures.",
      [](const RooflineRow& row) { return row.verdict.beats_memory && !row.verdict.least_ns; });
  add("Above 100%, less was done than counted: one tensor was passed twice, a cache helped, or the method saves "
      "operations.",
      [](const RooflineRow& row) { return row.basis == Basis::modelled && row.efficiency() > 1.05; });
  add("Some operators have no shapes in this trace. Record with prof-run, or give torch.profiler record_shapes=True, "
      "which still omits long lists of tensors.",
      lacks_only_shapes);
  add("Spill: the kernel uses local memory, probably for registers that did not fit.",
      [](const RooflineRow& row) { return row.may_spill(); });
  add("Traffic: measured bytes over the least needed. Above 1, some were moved again; below 1, the cache served the "
      "rest.",
      [](const RooflineRow& row) { return row.measurement.bytes && row.basis != Basis::measured; });
  add("Measured FLOPs count each instruction of the FMA pipe as a multiply-add, so for mixed code they are an upper "
      "bound.",
      [](const RooflineRow& row) {
        return row.basis == Basis::measured && row.performance.bytes_are_traffic &&
               row.performance.work.type == NumberType::fp32;
      });
  add("Too short: a kernel must last two --counter-intervals to be measured.", [](const RooflineRow& row) {
    return row.measurement.status == Sampling::too_short && row.basis == Basis::unknown;
  });
  for (const RooflineRow& row : roofline.rows) {
    for (Caveat& caveat : caveats)
      caveat.is_needed = caveat.is_needed || (row.kind != Kind::autotuning && caveat.applies(row));
  }
  for (const Caveat& caveat : caveats) {
    if (caveat.is_needed) lines.emplace_back(caveat.text);
  }
}

bool lacks_operators_of_graphs(const Selection& selection, const Roofline& roofline) {
  const Trace& trace = selection.trace();
  const int64_t unknown_ns = roofline.totals.computing_ns - roofline.totals.covered_ns;
  if (trace.header().source != "kineto" || 10 * unknown_ns <= roofline.totals.computing_ns) return false;
  const auto has_operator = [&](const auto& entry) {
    return entry.first.path > 0 && known(trace.operator_path(entry.first.path).front().operator_label);
  };
  const auto launches_graph = [&](const auto& entry) {
    return trace.label(entry.first.label).role == CallRole::graph_launch;
  };
  return std::ranges::any_of(selection.slice_totals(bit(SliceKind::call), Medians::unneeded), launches_graph) &&
         std::ranges::none_of(selection.indirect_work_totals(), has_operator);
}

void add_unknown_work(const Trace& trace, const Roofline& roofline, Lines& lines) {
  std::vector<const RooflineRow*> rows;
  std::set<std::string> problems;
  for (const RooflineRow& row : roofline.rows) {
    if (!row.problem.empty() && problems.insert(row.short_name).second) {
      lines.push_back(
          fmt::format("The work declared for {} cannot be used: {}", row.short_name, problem_in_words(row)));
    }
    if (row.problem.empty() && takes_declared_work(row) && !lacks_only_shapes(row)) rows.push_back(&row);
  }
  for (const Declaration& declaration : roofline.unused) {
    lines.push_back(fmt::format(
        "--work names '{}', but no operator, or kernel that lacks a cost model, is called that.", declaration.kernel));
  }
  sort_stably(rows, std::greater{}, &RooflineRow::kernel_ns);
  Lines commands;
  std::set<std::string_view> names;
  for (const RooflineRow* row : rows) {
    if (commands.size() >= kMostCommands) break;
    if (!names.insert(row->name).second) continue;
    const std::string command = "  " + command_for_work(trace, *row);
    if (std::ranges::count(commands, command) == 0) commands.push_back(command);
  }
  if (commands.empty()) return;
  lines.push_back(fmt::format("To supply the work that is unknown, longest first (expressions may use {}):",
                              declares_operator(*rows[0])
                                  ? "an operator's inputs: arg0_elements, arg1_0 for a size, and so on"
                                  : "threads, blocks, grid_x, arg0 and so on"));
  lines.insert(lines.end(), commands.begin(), commands.end());
  if (const std::string command = command_to_inspect(trace, *rows[0]); !command.empty() && !has_samples(trace.header()))
    lines.push_back("Or measure it on an NVIDIA GPU: " + command);
}

}  // namespace

std::string split_by_bound(const TimeByBound& ns_by_bound) {
  std::vector<std::pair<int64_t, Bound>> times;
  for (size_t i = 0; i < kBoundNames.size(); ++i) {
    if (ns_by_bound.at(i) > 0) times.emplace_back(ns_by_bound.at(i), static_cast<Bound>(i));
  }
  if (times.size() == 1 && times[0].second == Bound::unknown) return {};
  std::ranges::sort(times, std::greater{});
  Lines parts;
  for (const auto& [ns, bound] : times)
    parts.push_back(fmt::format("{}{} {}", kBoundNames.at(static_cast<size_t>(bound)),
                                bound == Bound::neither ? " roof" : "", format_duration(ns)));
  return fmt::to_string(fmt::join(parts, ", "));
}

std::string split_by_bound(const Roofline& roofline) {
  const std::string split = split_by_bound(roofline.totals.by_bound);
  return split.empty() || roofline.totals.autotuning_ns == 0
             ? split
             : split + "; compiling " + format_duration(roofline.totals.autotuning_ns);
}

Lines roofs_in_words(const Device& device, const Roofs& roofs, const std::function<bool(NumberType)>& is_wanted) {
  std::map<std::string, Lines> by_source;
  if (roofs.memory) by_source[roofs.memory->source].push_back(format_scaled(roofs.memory->per_s, "B/s"));
  for (size_t i = 0; i < roofs.peaks.size(); ++i) {
    const auto type = static_cast<NumberType>(i);
    if (roofs.peak(type) && is_wanted(type))
      by_source[roofs.peak(type)->source].push_back(peak_in_words(*roofs.peak(type), type));
  }
  Lines lines;
  for (const auto& [source, values] : by_source)
    lines.push_back(fmt::format("Roofs of {} ({}): {}.", model_of(device), source, fmt::join(values, ", ")));
  return lines;
}

Lines roofs_in_words(const Header& header, const Roofline& roofline) {
  Lines lines;
  for (const auto& [id, roofs] : roofline.roofs) {
    const Device& device = header.devices.at(id);
    const auto is_wanted = [&, model = id](NumberType type) {
      return roofline.totals.types_used.contains({model, type});
    };
    std::ranges::move(roofs_in_words(device, roofs, is_wanted), std::back_inserter(lines));
    Lines missing;
    if (!roofs.memory) missing.emplace_back("memory");
    for (size_t i = 0; i < kNumberTypeNames.size(); ++i) {
      if (!roofs.peaks.at(i) && is_wanted(static_cast<NumberType>(i))) missing.emplace_back(kNumberTypeNames.at(i));
    }
    if (missing.empty()) continue;
    lines.push_back(
        fmt::format("No roof is known for {} on {}. Run `prof-run --calibrate` on its machine, then record there.",
                    fmt::join(missing, " or "), model_of(device)));
  }
  return lines;
}

std::string roof_in_words(const RooflineRow& row) {
  const std::optional<Roof> roof = row.bounding_roof();
  if (!roof) return {};
  if (row.verdict.compute_takes_longer)
    return fmt::format("{} ({})", peak_in_words(*roof, row.performance.work.type), roof->source);
  return fmt::format("{} {} ({})", format_scaled(roof->per_s, "B/s"), row.verdict.is_held_to_cache ? "cache" : "memory",
                     roof->source);
}

std::string sizes_in_words(const Trace& trace, const RooflineRow& row) {
  if (row.message_bytes) return format_bytes(*row.message_bytes);
  if (row.kind != Kind::kernel) return shapes_in_words(row.inputs, TypesShown::when_they_change);
  const Config& config = row.kernels[0].config;
  const auto sizes = [](const Dimensions& dimensions) { return for_people(value_of(dimensions), Unit::dimensions); };
  const std::optional<Numbers> buffers = buffer_sizes_of(trace.text(config.buffer_sizes));
  if (buffers && known(config.shape.global[0]))
    return fmt::format("{}; {} items", for_people(*buffers, Unit::byte_list), sizes(config.shape.global));
  if (!known(config.shape.grid[0])) return "";
  return fmt::format("<<<{}, {}>>>{}", sizes(config.shape.grid), sizes(config.shape.block),
                     buffers ? " " + for_people(*buffers, Unit::byte_list) : "");
}

std::string problem_in_words(const RooflineRow& row) {
  return row.problem +
         (row.lacks_arguments
              ? " A CUDA kernel's arguments are recorded when prof-run --work names it, unless a graph replays it."
              : "");
}

void add_time_by_bound(RowBuilder& row, const Roofline& roofline) {
  const TimeByBound times = roofline.totals.by_bound;
  for (size_t i = 0; i < times.size(); ++i) row.add(fmt::format("{}_bound_ns", kBoundNames.at(i)), times.at(i));
  row.add("compiling_ns", roofline.totals.autotuning_ns).add("waiting_ns", roofline.totals.waiting_ns);
}

std::string command_for_work(const Trace& trace, const RooflineRow& row) {
  if (!takes_declared_work(row)) return {};
  if (declares_operator(row))
    return fmt::format("prof-analyze roofline TRACE --work {}", shell_quoted(row.name + ": flops=...; bytes=..."));
  const Signature signature = signature_of(trace.text(row.kernels[0].config.name));
  // CUTLASS runs every kernel through a function or two.
  const bool is_generic =
      signature.function.starts_with("Kernel") && signature.template_arguments.find_first_of(" ,") == std::string::npos;
  const std::string declaration =
      shell_quoted(signature.function + (is_generic ? signature.template_arguments : "") + ": flops=...; bytes=...");
  // Only a recording can add a CUDA kernel's arguments.
  const bool needs_recording =
      trace.header().source == "recording" && trace.header().devices.at(row.device).api == "CUDA";
  return needs_recording ? fmt::format("prof-run --work {} -- PROGRAM", declaration)
                         : fmt::format("prof-analyze roofline TRACE --work {}", declaration);
}

Lines coverage_in_words(const Roofline& roofline) {
  const int64_t all_ns = roofline.totals.computing_ns;
  if (all_ns == 0) return {};
  Lines shares;
  for (size_t i = 0; i < static_cast<size_t>(Basis::unknown); ++i) {
    const int64_t ns = roofline.totals.by_basis.at(i);
    if (ns > 0) shares.push_back(fmt::format("{} {}", format_share(ns, all_ns), kBasisNames.at(i)));
  }
  Lines lines{shares.empty() ? fmt::format("None of the {} of kernel time has a known bound.", format_duration(all_ns))
                             : fmt::format("Work is known for {} of the {} of kernel time: {}.",
                                           format_share(roofline.totals.covered_ns, all_ns), format_duration(all_ns),
                                           fmt::join(shares, ", "))};
  if (const int64_t ns = roofline.totals.unbounded_footprint_ns; 100 * ns >= all_ns)
    lines[0] += fmt::format(" For {} a footprint gives no bound.", format_share(ns, all_ns));
  if (const int64_t ns = roofline.totals.half_known_ns; 100 * ns >= all_ns)
    lines[0] += fmt::format(" For {} only FLOPs or only bytes are known, and give no bound.", format_share(ns, all_ns));
  if (const int64_t ns = roofline.totals.roofless_ns; 100 * ns >= all_ns)
    lines[0] += fmt::format(" For {}{} the work is known, but a roof is missing.", shares.empty() ? "" : "another ",
                            format_share(ns, all_ns));
  if (roofline.totals.by_bound.at(static_cast<size_t>(Bound::communication)) > 0)
    lines[0] += " That leaves out communication.";
  if (const std::string split = split_by_bound(roofline); !split.empty()) lines.push_back("Bound by: " + split + ".");
  return lines;
}

Lines roofline_footing(const Selection& selection, const Roofline& roofline) {
  const Trace& trace = selection.trace();
  Lines lines;
  if (any_row(roofline, [](const RooflineRow& row) { return row.verdict.least_ns.has_value(); }))
    lines.emplace_back("Excess is the time above the least that the roofs allow.");
  std::ranges::move(roofs_in_words(trace.header(), roofline), std::back_inserter(lines));
  for (Id device = 0; device < std::ssize(trace.header().devices); ++device) {
    std::string text = throttling_in_words(trace.header().devices[device], throttling_of(selection, device));
    if (!text.empty()) lines.push_back(std::move(text));
  }

  const int64_t autotuning_ns = roofline.totals.autotuning_ns;
  if (autotuning_ns > 0)
    lines.push_back(fmt::format("Left out: {} of kernels that a compiler tried out.", format_duration(autotuning_ns)));
  if (kPartsWorthSaying * roofline.totals.waiting_ns > roofline.totals.kernel_ns)
    lines.push_back(fmt::format("Left out: {} in which kernels had started early and waited for the one before.",
                                format_duration(roofline.totals.waiting_ns)));
  add_caveats(roofline, lines);
  if (std::string hint = hint_to_inspect(trace, roofline, /*includes_unknown=*/false); !hint.empty())
    lines.push_back(std::move(hint));
  if (lacks_operators_of_graphs(selection, roofline)) {
    lines.emplace_back(
        "torch.profiler does not know the operators of kernels that a graph replays. Record with prof-run, or give the "
        "folder that also has the trace of the graphs' capture (docs/servers.md).");
  }
  add_unknown_work(trace, roofline, lines);
  return lines;
}

}  // namespace ridgeline
