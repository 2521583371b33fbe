#include "analyzer/reports/context.h"

#include "analyzer/base/error.h"

namespace ridgeline {

ReportContext::ReportContext(const ReportKind& kind, const ReportRequest& asked)
    : request(asked),
      rows(row_filter_of(asked.arguments, asked.audience == Audience::terminal ? kind.brief_rows : 0)),
      steps(step_options_of(asked.arguments)),
      kind_(kind) {
  filter_of(request.arguments);
}

int ReportContext::chosen_value(const char* flag) const {
  const auto option = std::ranges::find(kind_.options, std::string_view(flag), &ReportOption::flag);
  if (option == kind_.options.end()) throw std::logic_error(fmt::format("{} has no option {}", kind_.name, flag));
  const std::string wanted = text(flag).value_or(option->choices.at(0).name);
  const auto chosen = std::ranges::find(option->choices, wanted, &ReportOption::Choice::name);
  if (chosen == option->choices.end()) throw Error("{} cannot be '{}'.", flag, wanted);
  return chosen->value;
}

const Trace& ReportContext::trace(size_t position) {
  if (!used_.contains(position)) {
    const ReportRequest::Input& input = request.traces.at(position);
    const Trace* trace = input.open != nullptr
                             ? input.open
                             : opened_.emplace_back(request.files.open(input.path, request.progress)).get();
    used_.emplace(position, trace);
  }
  return *used_.at(position);
}

Filter ReportContext::filter(size_t position) const {
  Filter filter = filter_of(request.arguments, request.traces.at(position).time);
  filter.is_as_drawn = request.audience == Audience::viewer && !filter.time.is_everything();
  return filter;
}

Selection ReportContext::selection() {
  return {trace(), filter_with_steps(trace(), request.arguments, filter(), kind_.is_about_host)};
}

std::vector<const Trace*> ReportContext::traces_used() const {
  std::vector<const Trace*> traces;
  std::set<fs::path> files;
  for (const auto& [position, trace] : used_) {
    if (files.insert(trace->database().path()).second) traces.push_back(trace);
  }
  return traces;
}

}  // namespace ridgeline
