#include "analyzer/reports/kernel_columns.h"

#include "analyzer/reports/columns.h"

namespace ridgeline {

ReportOptions kernel_grouping_option() {
  return {{.flag = "--by",
           .help = "A row per name, per name and OpenCL program (default), or per launch configuration",
           .kind = ReportOption::Kind::choice,
           .title = "Rows",
           .choices = {{"program", "By name and program", KernelGrouping::program},
                       {"name", "By name", KernelGrouping::name},
                       {"config", "By configuration", KernelGrouping::config}}}};
}

void add_kernel_identity(RowBuilder& row, const KernelGroup& group) {
  row.stands_for(std::make_shared<Members>(group.members))
      .add("name", group.name)
      .add("short_name", group.short_name, Unit::name, "Kernel")
      .add("program", text_or_unknown(group.program))
      .add("build_options", text_or_unknown(group.build_options))
      .add("calls", group.totals.calls, Unit::count, "Calls");
}

void add_line(RowBuilder& row, const Site& site, Shown shown) {
  row.add("file", text_or_unknown(site.file))
      .add("line", site.file.empty() ? Value() : value_of(site.line))
      .add_for_people("Costliest line", site.place(), Unit::description, shown);
}

void add_configuration(RowBuilder& row, const KernelGroup& group) {
  const LaunchShape& shape = group.shape;
  const Occupancy occupancy = occupancy_of(shape, group.device);
  row.add("global", value_of(shape.global), Unit::dimensions, "Global", Shown::if_known)
      .add("grid", value_of(shape.grid), Unit::dimensions, "Grid")
      .add("block", value_of(shape.block), Unit::dimensions, "Block")
      .add("buffer_bytes", buffer_sizes_cell(group.buffer_sizes), Unit::byte_list, "Buffers", Shown::if_room)
      .add("occupancy", value_of(occupancy.fraction), Unit::fraction, "Occupancy", Shown::if_room)
      .add("limiter", limiter_cell(occupancy), Unit::none, "Limiter", Shown::if_room)
      .add("registers", value_of(shape.registers), Unit::count, "Regs", Shown::if_room)
      .add("shared_bytes", value_of(shape.shared_bytes), Unit::bytes, "Shared", Shown::if_room)
      .add("waves", value_of(occupancy.waves), Unit::number, "Waves", Shown::if_room)
      .add("sms_used", value_of(occupancy.sms_used), Unit::count, "SMs", Shown::if_room)
      .add("local_bytes", value_of(shape.local_bytes))
      .add("warps_per_block", value_of(occupancy.warps_per_block))
      .add("blocks_per_sm", value_of(occupancy.blocks_per_sm));
}

Value buffer_sizes_cell(std::string_view stored) {
  std::optional<std::vector<int64_t>> sizes = buffer_sizes_of(stored);
  return sizes ? Value(std::move(*sizes)) : Value();
}

Value limiter_cell(const Occupancy& occupancy) {
  return occupancy.limiter ? name_of(*occupancy.limiter, kLimiterNames) : Value();
}

Value cause_cell(const RooflineRow::Kernel* kernel) {
  const Diagnosis* diagnosis = kernel != nullptr ? kernel->diagnosis() : nullptr;
  return diagnosis != nullptr ? Value(std::string(kCauseNames.at(static_cast<size_t>(diagnosis->cause)))) : Value();
}

}  // namespace ridgeline
