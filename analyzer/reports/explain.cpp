// The `explain` report: what a kernel's name means, and how each of its configurations uses the GPU.
#include <fmt/ranges.h>

#include "analyzer/analysis/inspection/counted_work.h"
#include "analyzer/analysis/inspection/inspections.h"
#include "analyzer/base/text.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/kernel_columns.h"
#include "analyzer/reports/words/kernel_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

Notes more_than_shown(size_t count, std::string_view singular, std::string_view plural = {}) {
  return {Notes::Role::remark, {counted(static_cast<int64_t>(count), singular, plural) + "; --limit 0 shows all."}};
}

void explain_kernel(const Trace& trace, const ChosenKernel& subject, size_t most_configurations, Lesson& lesson,
                    std::vector<Block>& blocks) {
  blocks.emplace_back(Conclusion{fmt::format("Kernel {}: {}", subject.group.number, subject.group.short_name),
                                 {origin_in_words(subject.name)}});
  blocks.emplace_back(Topics{{}, parts_in_words(subject.name)});
  const size_t count = subject.configurations.size();
  for (size_t i = 0; i < std::min(count, most_configurations); ++i) {
    const RooflineRow::Kernel& kernel = subject.configurations[i].kernel;
    const auto ns = static_cast<double>(kernel.gpu_ns);
    const std::string heading = fmt::format(
        "{}{}, {} each, {} in all", count > 1 ? fmt::format("Configuration {} of {}: ", i + 1, count) : "",
        counted(kernel.calls, "call"), format_duration(ns / static_cast<double>(kernel.calls)), format_duration(ns));
    blocks.emplace_back(Topics{
        {heading},
        launches_in_words(trace, subject.configurations[i], subject.name, std::exchange(lesson, Lesson::left_out))});
  }
  if (count > most_configurations)
    blocks.emplace_back(more_than_shown(count - most_configurations, "more configuration"));
}

Value parts_for_programs(const KernelName& name) {
  std::vector<std::string> parts;
  for (const auto& [text, meaning] : name.parts) {
    parts.push_back(fmt::format(R"({{"text":{},"meaning":{}}})", json_quoted(text),
                                meaning.empty() ? "null" : json_quoted(meaning)));
  }
  return Structured{fmt::format("[{}]", fmt::join(parts, ","))};
}

void add_inspection(RowBuilder& row, const RooflineRow::Kernel& kernel, const DeviceProperties& device) {
  static const InspectedKernel kNone;
  const InspectedKernel& found = kernel.inspected != nullptr ? *kernel.inspected : kNone;
  const auto if_counted = [&](double amount) { return found.work && !std::isnan(amount) ? Value(amount) : Value(); };
  const Table lines = table_of(found.lines, {}, [](RowBuilder own, const StalledLine& line) {
    own.add("file", line.file).add("line", line.line).add("share", line.share).add("stall", line.stall);
  });
  row.add("inspection", name_of(kernel.inspection, kSamplingNames))
      .add("cause", cause_cell(&kernel))
      .add("mended_ns", found.diagnosis ? Value(found.diagnosis->share_left * found.usual_ns) : Value())
      .add("lines", Structured{as_json_array(lines)})
      .add("flops", value_of(found.work ? found.work->flops : std::nullopt))
      .add("requested_bytes", if_counted(requested_bytes_of(found.counts)))
      .add("l2_bytes", if_counted(inspected::kSectorBytes * found.counts[inspected::Count::l2_sectors]))
      .add("memory_bytes", if_counted(memory_bytes_of(found.counts)))
      .add("achieved_occupancy", if_counted(achieved_occupancy_of(found.counts, device)));
}

Table configurations_table(const Header& header, const std::vector<ChosenKernel>& subjects, const RowFilter& filter) {
  static const ChosenKernel kNothing;
  static const RooflineRow kNoOwner;
  struct Item {
    const ChosenKernel* subject = &kNothing;
    Launches launches{&kNoOwner};
  };
  std::vector<Item> items;
  for (const ChosenKernel& subject : subjects) {
    for (const Launches& launches : subject.configurations) items.push_back({&subject, launches});
  }
  return table_of(items, filter, [&](RowBuilder row, const Item& item) {
    const KernelName& name = item.subject->name;
    const auto& [owner, kernel, occupancy, tiling] = item.launches;
    const LaunchShape& shape = kernel.config.shape;
    row.stands_for(std::make_shared<Members>(item.subject->group.members))
        .add("row", item.subject->group.number, Unit::none, "#")
        .add("name", item.subject->group.name)
        .add("short_name", item.subject->group.short_name, Unit::name, "Kernel")
        .add("library", text_or_unknown(name.library))
        .add("operation", text_or_unknown(name.operation))
        .add("type", name.type ? Value(std::string(name_of(*name.type))) : Value())
        .add("tile", value_of(name.tile))
        .add("stages", value_of(name.stages))
        .add("layout", text_or_unknown(name.layout))
        .add("tensor_cores", name.tensor_cores ? Value(*name.tensor_cores) : Value())
        .add("parts", parts_for_programs(name))
        .add("operator", owner->kind != RooflineRow::Kind::kernel ? Value(owner->name) : Value())
        .add("shapes", shapes_cell(owner->inputs, owner->message_bytes))
        .add("calls", kernel.calls, Unit::count, "Calls")
        .add("total_ns", kernel.gpu_ns, Unit::ns, "Total")
        .add("mean_ns", ratio(kernel.gpu_ns, kernel.calls))
        .add("grid", value_of(shape.grid), Unit::dimensions, "Grid")
        .add("block", value_of(shape.block), Unit::dimensions, "Block")
        .add("global", value_of(shape.global))
        .add("blocks", value_of(blocks_of(shape)))
        .add("registers", value_of(shape.registers))
        .add("shared_bytes", value_of(shape.shared_bytes))
        .add("local_bytes", value_of(shape.local_bytes))
        .add("warps_per_block", value_of(occupancy.warps_per_block))
        .add("sms_used", value_of(occupancy.sms_used))
        .add("blocks_per_sm", value_of(occupancy.blocks_per_sm))
        .add("occupancy", value_of(occupancy.fraction))
        .add("limiter", limiter_cell(occupancy))
        .add("waves", value_of(occupancy.waves))
        .add("wave_waste", value_of(occupancy.wave_waste()))
        .add("tile_fill", tiling ? Value(tiling->fill) : Value())
        .add("bound", name_of(owner->verdict.bound, kBoundNames));
    add_inspection(row, kernel,
                   known(owner->device) ? header.devices.at(owner->device).properties : DeviceProperties{});
  });
}

Report make_explanation(ReportContext& context) {
  // The viewer takes every row, but could not lay out words for thousands.
  constexpr size_t kMostInViewer = 24;
  const Selection selection = context.selection();
  const Roofline roofline = roofline_of(selection, context.request.declared);
  const std::vector<ChosenKernel> subjects = choose_kernels(selection, roofline, context.text("KERNEL").value());
  Report report{.table = configurations_table(selection.trace().header(), subjects, context.rows), .blocks = {}};
  const size_t limit = context.rows.limit != 0                        ? context.rows.limit
                       : context.request.audience == Audience::viewer ? kMostInViewer
                                                                      : SIZE_MAX;
  // Each kernel that is shown gets at least its longest configuration.
  const size_t shown = std::min(limit, subjects.size());
  // Someone who inspects kernels knows what a warp is.
  Lesson lesson =
      context.has("--lesson") || !was_inspected(selection.trace().header()) ? Lesson::given : Lesson::left_out;
  for (size_t i = 0; i < shown; ++i)
    explain_kernel(selection.trace(), subjects[i], limit / shown, lesson, report.blocks);
  if (shown < subjects.size())
    report.blocks.emplace_back(more_than_shown(subjects.size() - shown, "more kernel matches", "more kernels match"));
  return report;
}

}  // namespace

ReportKind explain_report() {
  const ReportOption kernel{.flag = "KERNEL",
                            .help = "A row number from `kernels`, a kernel or operator, or a regular expression",
                            .title = "Kernel",
                            .example = "1"};
  return {.name = "explain",
          .title = "Explain",
          .help = "What a kernel's name means, how it uses the GPU, and why it is slow",
          .make = make_explanation,
          .options = joined({{kernel,
                              {.flag = "--lesson",
                               .help = "Say what grids, warps and waves are, also for an inspected kernel",
                               .kind = ReportOption::Kind::toggle,
                               .title = "Explain the terms"}},
                             limit_option(),
                             event_options()}),
          .brief_rows = 4,
          .takes_work = true};
}

}  // namespace ridgeline
