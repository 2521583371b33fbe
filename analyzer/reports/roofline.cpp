// The `roofline` report.

#include <fmt/ranges.h>

#include <cmath>

#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/charts/chart.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/kernel_columns.h"
#include "analyzer/reports/words/inspection_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/reports/words/roofline_words.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

using Kind = RooflineRow::Kind;

// A whole number where it is one, so that programs can compare counts exactly.
Value amount(std::optional<double> value) {
  constexpr double kLargestInteger = 9e18;
  return value && *value == std::floor(*value) && *value < kLargestInteger ? Value(static_cast<int64_t>(*value))
                                                                           : value_of(value);
}

// The rate that its bound is about.
std::string achieved(const RooflineRow& row) {
  const Work& work = row.performance.work;
  if (row.kind == Kind::collective)
    return row.per_second(row.bus_bytes) ? for_people(*row.per_second(row.bus_bytes), Unit::bytes_per_s) + " bus" : "";
  const bool is_arithmetic = row.verdict.least_ns || row.verdict.beats_memory ? row.verdict.compute_takes_longer
                                                                              : work.is_product || !work.bytes;
  const std::optional<double> rate = is_arithmetic ? row.per_second(work.flops) : row.bandwidth();
  if (!rate || (!is_arithmetic && row.basis == Basis::footprint && !row.verdict.least_ns)) return "";
  return for_people(*rate, is_arithmetic ? Unit::flops_per_s : Unit::bytes_per_s);
}

std::string notes_on(const RooflineRow& row, bool has_several_bases) {
  std::vector<std::string> notes;
  if (has_several_bases && row.basis != Basis::modelled && row.basis != Basis::unknown)
    notes.emplace_back(kBasisNames.at(static_cast<size_t>(row.basis)));
  if (row.verdict.fits_in_cache == true && (row.kind == Kind::kernel || row.verdict.beats_memory)) {
    notes.emplace_back(row.verdict.is_held_to_cache ? "cache's roof" : "fits in cache");
  }
  if (row.performance.work.type == NumberType::tf32) notes.emplace_back("tf32");
  if (row.verdict.lacks_blocks) notes.emplace_back("few blocks");
  if (row.may_spill()) notes.emplace_back("spill");
  // A model needs no measurement.
  if (row.basis != Basis::modelled || row.measurement.status <= Sampling::not_sampled)
    notes.push_back(note_on(row.measurement.status));
  std::erase(notes, "");
  return fmt::to_string(fmt::join(notes, "; "));
}

void add_row_identity(RowBuilder& row, const Trace& trace, const RooflineRow& each) {
  constexpr std::array kKinds{"operator", "kernel", "collective"};
  const Config config = each.kind == Kind::kernel ? each.kernels[0].config : Config{};
  row.add("name", each.name)
      .add("short_name", each.short_name, Unit::name, "Name")
      .add("kind", name_of(each.kind, kKinds))
      .add_for_people("Sizes", sizes_in_words(trace, each), Unit::description, Shown::if_known)
      .add("shapes", shapes_cell(each.inputs, each.message_bytes))
      .add("dtypes", dtypes_cell(each.inputs))
      .add("build_options", text_or_unknown(trace.text(config.build_options)))
      .add("grid", value_of(config.shape.grid))
      .add("block", value_of(config.shape.block))
      .add("global", value_of(config.shape.global))
      .add("buffer_bytes", buffer_sizes_cell(trace.text(config.buffer_sizes)))
      .add("device_id", value_of(each.device))
      .add("longest_kernel", each.kernels.empty() ? Value() : trace.text(each.kernels[0].config.name));
}

void add_measurement(RowBuilder& row, const RooflineRow& each) {
  const Measurement& found = each.measurement;
  const double least_bytes = each.basis != Basis::measured ? each.performance.work.bytes.value_or(0) : 0;
  row.add("counters", name_of(found.status, kSamplingNames))
      .add("measured_bytes", amount(found.bytes))
      .add("measured_flops", amount(found.flops))
      .add("measured_bytes_per_s", value_of(each.per_second(found.bytes)), Unit::bytes_per_s, "Measured",
           Shown::if_ample_room)
      .add("traffic_ratio", found.bytes && least_bytes > 0 ? Value(*found.bytes / least_bytes) : Value(), Unit::number,
           "Traffic", Shown::if_known)
      .add("tensor_pipe_active", value_of(found.tensor_share), Unit::fraction, "Tensor", Shown::if_ample_room);
}

Table roofline_totals(const Roofline& roofline) {
  return table_of_one_row([&](RowBuilder row) {
    row.add("kernel_ns", roofline.totals.computing_ns)
        .add("covered_ns", roofline.totals.covered_ns)
        .add("coverage", ratio(roofline.totals.covered_ns, roofline.totals.computing_ns));
    add_time_by_bound(row, roofline);
  });
}

Table roofline_table(const Trace& trace, const Roofline& roofline, const RowFilter& filter) {
  const std::vector<RooflineRow>& rows = roofline.rows;
  const bool has_several_bases = std::ranges::any_of(
      rows, [&](const RooflineRow& row) { return row.basis != rows[0].basis && row.basis != Basis::unknown; });

  // Operators need the room for their shapes.
  const bool shows_both_rates =
      std::ranges::all_of(rows, [](const RooflineRow& row) { return row.kind == Kind::kernel; });
  const Shown rates = shows_both_rates ? Shown::unless_cramped : Shown::if_ample_room;
  const auto describe = [&](RowBuilder row, const RooflineRow& each) {
    const Work& work = each.performance.work;
    const Verdict& verdict = each.verdict;
    row.stands_for(roofline.members_of(each));
    add_row_identity(row, trace, each);
    row.add("calls", each.performance.calls, Unit::count, "Calls", Shown::unless_cramped)
        .add("gpu_ns", each.performance.gpu_ns, Unit::ns, "GPU time")
        .add("kernel_ns", each.kernel_ns)
        .add("waiting_ns", each.waiting_ns)
        .add("least_ns", value_of(verdict.least_ns))
        .add("excess_ns", value_of(each.excess_ns()), Unit::ns, "Excess", Shown::unless_cramped)
        .add("bound", name_of(verdict.bound, kBoundNames), Unit::none, "Bound")
        .add("cause", cause_cell(each.kernel_at_fault()), Unit::none, "Cause", Shown::if_known)
        .add("efficiency", value_of(each.efficiency()), Unit::fraction, "Of roof", Shown::if_known)
        .add_for_people("Achieved", achieved(each), Unit::bytes_per_s,
                        shows_both_rates ? Shown::never : Shown::unless_cramped)
        .add("flops", amount(work.flops))
        .add("bytes", amount(work.bytes))
        .add("flops_per_s", value_of(each.per_second(work.flops)), Unit::flops_per_s, "Compute", rates)
        .add("bytes_per_s", value_of(each.bandwidth()), Unit::bytes_per_s, "Bandwidth", rates)
        .add("intensity", value_of(each.intensity()), Unit::number, "FLOP/B", Shown::if_ample_room)
        .add("type", work.flops ? Value(std::string(name_of(work.type))) : Value(), Unit::none, "Type",
             Shown::if_ample_room)
        .add("basis", name_of(each.basis, kBasisNames))
        .add("roof", text_or_unknown(roof_in_words(each)))
        .add("peak_flops_per_s", value_of(verdict.peak_flops_per_s))
        .add("peak_bytes_per_s", value_of(verdict.peak_bytes_per_s))
        .add("fits_in_cache", verdict.fits_in_cache ? Value(*verdict.fits_in_cache) : Value())
        .add("bus_bytes_per_s", value_of(each.per_second(each.bus_bytes)), Unit::bytes_per_s, "Bus",
             Shown::if_ample_room)
        .add("local_bytes", value_of(each.local_bytes()));
    add_line(row, trace.site_of_path(each.longest_path), Shown::if_ample_room);
    add_measurement(row, each);
    const std::string notes = notes_on(each, has_several_bases);
    row.add("notes", Structured{notes.empty() ? "null" : json_quoted(notes), notes}, Unit::none, "Notes",
            Shown::unless_cramped)
        .add("hint", text_or_unknown(each.problem.empty() ? command_for_work(trace, each) : problem_in_words(each)));
  };
  return table_of(rows, filter, describe);
}

std::shared_ptr<const Figure> figure_of_roofline(const Trace& trace, Roofline roofline,
                                                 const std::optional<std::string>& match) {
  if (match) {
    std::erase_if(roofline.rows, [pattern = Pattern(*match)](const RooflineRow& row) {
      return !pattern.is_in(row.name) && !pattern.is_in(row.short_name);
    });
  }
  auto figure = std::make_shared<RooflineFigure>();
  figure->charts = roofline_charts(trace, roofline);
  for (const RooflineRow& row : roofline.rows) figure->members.push_back(roofline.members_of(row));
  return figure;
}

Report make_roofline(ReportContext& context) {
  constexpr size_t kWidthOfAllColumns = 190;
  const Selection selection = context.selection();
  Roofline roofline = roofline_of(selection, context.request.declared);
  Report report{
      .totals = roofline_totals(roofline),
      .blocks = {conclusion_of(coverage_in_words(roofline)), Rows{}, footing(roofline_footing(selection, roofline))},
      .if_empty = "No kernels.",
      .width_without_terminal = kWidthOfAllColumns};
  // From here on, nothing asks which row has a piece of work.
  std::erase_if(roofline.rows, [](const RooflineRow& row) { return row.kind == Kind::autotuning; });
  report.table = roofline_table(selection.trace(), roofline, context.rows);
  if (context.request.wants_figure)
    report.figure = figure_of_roofline(selection.trace(), std::move(roofline), context.rows.match);
  return report;
}

}  // namespace

ReportKind roofline_report() {
  return {.name = "roofline",
          .title = "Roofline",
          .help = "What bounds each operator and kernel, and how far it is from that",
          .make = make_roofline,
          .options = joined({row_options(), event_options()}),
          .takes_work = true};
}

}  // namespace ridgeline
