// What a report is made from: its parsed options, and its traces, which are opened when it asks for them.
#pragma once

#include "analyzer/analysis/steps/steps.h"
#include "analyzer/reports/options.h"
#include "analyzer/reports/report_kind.h"
#include "analyzer/table/table.h"

namespace ridgeline {

class ReportContext {
 public:
  // Throws if an argument makes no sense, so that nobody waits for an import to hear of it.
  ReportContext(const ReportKind& kind, const ReportRequest& asked);

  const ReportRequest& request;
  const RowFilter rows;
  const StepOptions steps;

  [[nodiscard]] bool has(const char* flag) const { return request.arguments.contains(flag); }
  [[nodiscard]] std::optional<std::string> text(const char* flag) const { return argument(request.arguments, flag); }
  template <class Enum>
  [[nodiscard]] Enum choice(const char* flag) const {
    return static_cast<Enum>(chosen_value(flag));
  }
  // It ignores --steps and --phase, and is for reports that pass `steps` on.
  [[nodiscard]] Filter filter(size_t position = 0) const;

  const Trace& trace(size_t position = 0);
  // The events of the first trace that the options select.
  Selection selection();

  // The traces that the report asked for, each once.
  [[nodiscard]] std::vector<const Trace*> traces_used() const;

 private:
  [[nodiscard]] int chosen_value(const char* flag) const;

  const ReportKind& kind_;
  std::map<size_t, const Trace*> used_;
  std::vector<std::unique_ptr<Trace>> opened_;
};

}  // namespace ridgeline
