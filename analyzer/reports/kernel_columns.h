// What the reports with a row for each kernel share.
#pragma once

#include "analyzer/analysis/kernels/kernel_groups.h"
#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/model/kernels/occupancy.h"
#include "analyzer/reports/report_kind.h"
#include "analyzer/table/table.h"

namespace ridgeline {

// --by
ReportOptions kernel_grouping_option();

// Its names, its program and its calls.
void add_kernel_identity(RowBuilder& row, const KernelGroup& group);
// `file` and `line`, and both together for people.
void add_line(RowBuilder& row, const Site& site, Shown shown);
// The sizes of its launches, and their occupancy.
void add_configuration(RowBuilder& row, const KernelGroup& group);

// From the stored form.
Value buffer_sizes_cell(std::string_view stored);
Value limiter_cell(const Occupancy& occupancy);

// The kernel may be null.
Value cause_cell(const RooflineRow::Kernel* kernel);

}  // namespace ridgeline
