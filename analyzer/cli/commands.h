// What prof-analyze does, given its parsed options.
#pragma once

#include <functional>
#include <optional>

#include "analyzer/reports/report_kind.h"
#include "analyzer/table/render.h"

namespace ridgeline::cli {

struct Options {
  std::vector<std::string> inputs;
  ReportArguments arguments;
  Format format = Format::text;
  bool is_html = false;  // in place of text
  std::vector<std::string> work;
  std::string query;
  std::string svg;
  std::string output;
  bool force = false;
};

// Returns false if the report's gate fails.
bool print_report(const ReportKind& kind, const Options& options);
void save_rank_results(const Options& options);
void print_sql(const Options& options);
void write_page(const Options& options);
void export_trace(const Options& options);
void import_trace(const Options& options);

}  // namespace ridgeline::cli
