// The `steps` report.
#include "analyzer/base/text.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/reports/charts/step_figure.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/step_columns.h"
#include "analyzer/reports/words/memory_words.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/steps/stored_events.h"

namespace ridgeline {
namespace {

// Goes through the rows of every process: its steps, or the stretches of a phase that has none.
class ListedSteps {
 public:
  explicit ListedSteps(const std::vector<ProcessSteps>& runs) : runs_(runs) {}

  // Null after the last.
  const Step* next() {
    for (; position_ < runs_.size(); ++position_, cursor_.reset()) {
      if (!cursor_) cursor_.emplace(run());
      while (const Step* step = cursor_->next()) {
        if (step->is_step() || (lists_gaps(run()) && step->part == 0)) return step;
      }
    }
    return nullptr;
  }
  [[nodiscard]] const ProcessSteps& run() const { return runs_.at(position_); }
  [[nodiscard]] const Process& process() const { return run().trace().header().processes.at(run().process()); }
  [[nodiscard]] int64_t rank() const { return run().trace().header().sources.at(process().source).rank; }

  [[nodiscard]] size_t count() const {
    size_t rows = 0;
    for (const ProcessSteps& each : runs_) rows += each.totals().rows;
    if (runs_.empty() || !lists_gaps(runs_[0])) return rows;
    for (ListedSteps all(runs_); all.next() != nullptr;) ++rows;
    return rows;
  }

 private:
  static bool lists_gaps(const ProcessSteps& run) {
    return run.options().phase && !consists_of_steps(*run.options().phase);
  }

  const std::vector<ProcessSteps>& runs_;
  size_t position_ = 0;
  std::optional<ProcessSteps::Cursor> cursor_;
};

// A reason that explains little of a step is not named as if it were the cause.
std::string warm_up_in_words(const Step& step) {
  const bool is_partial = step.warm_up_ns > 0 && 2 * step.warm_up_ns < length_of(step.run);
  return in_words(step.warm_up) + (is_partial ? " " + format_duration(step.warm_up_ns) : "");
}

Table steps_table(const Trace& trace, const std::vector<ProcessSteps>& runs, const RowFilter& filter) {
  Ledger all;
  bool has_devices = false;
  bool has_kinds = false;
  bool has_gpu = runs.empty();
  bool has_host = runs.empty();
  for (const ProcessSteps& run : runs) {
    all.add(run.totals().ledger);
    has_devices = has_devices || run.totals().devices > 1 || (runs.size() > 1 && trace.header().devices.size() > 1);
    has_kinds = has_kinds || run.totals().groups.size() > 1 || run.options().phase;
    has_host = has_host || !lanes_of_process(trace, run.process(), false).empty();
    has_gpu = has_gpu || !lanes_of_process(trace, run.process(), true).empty();
  }
  const auto shown_if = [](bool matters) { return matters ? Shown::if_known : Shown::never; };
  const auto describe = [&](RowBuilder row, const Step& step, int64_t rank, int64_t pid) {
    const bool has_name = step.marker != 0 && step_finders().at(step.finder).marking == Marking::whole_step;
    row.stands_for(std::make_shared<Members>(Members{.time = step.time}))
        .add("step", step.number > 0 ? Value(step.number) : Value(), Unit::none, "Step", Shown::if_known)
        .add("name", has_name ? Value(trace.text(step.marker)) : Value())
        .add("rank", value_of(rank), Unit::none, "Rank", shown_if(runs.size() > 1))
        .add("pid", value_of(pid))
        .add("device", value_of(known(step.device) ? trace.header().devices[step.device].ordinal : kUnknown),
             Unit::none, "GPU", shown_if(has_devices))
        .add("phase", std::string(name_of(step.phase())))
        .add("kind", step.is_steady() ? Value(kind_in_words(step)) : Value(), Unit::none, "Kind", shown_if(has_kinds))
        .add("warmup", step.warm_up != WarmUp::none)
        .add("start_ns", step.time.from, Unit::time, "Start", Shown::if_room)
        .add("span_ns", step.ledger.span_ns(), Unit::ns, "Span")
        .add("compute_ns", step.ledger[Account::compute], Unit::ns, "Compute", shown_if(has_gpu))
        .add("communication_ns", step.ledger[Account::communication], Unit::ns, "Communication",
             shown_if(all[Account::communication] > 0))
        .add("copy_ns", step.ledger[Account::copy], Unit::ns, "Copy",
             shown_if(all[Account::copy] > 0 || (has_gpu && all.span_ns() == 0)))
        .add("idle_ns", step.ledger[Account::idle], Unit::ns, "Idle", shown_if(has_gpu))
        .add("idle_by_cause", causes_cell(step.ledger.idle_by_cause), Unit::none, "Most of it",
             has_host ? Shown::unless_cramped : Shown::never)
        .add("launches", step.launches, Unit::count, "Launches", has_gpu ? Shown::if_ample_room : Shown::never)
        .add("tokens", step.tokens > 0 ? Value(step.tokens) : Value(), Unit::count, "Tokens", Shown::if_known)
        .add("padded_tokens", step.padding > 0 ? Value(step.tokens + step.padding) : Value(), Unit::count, "Padded to",
             Shown::if_known)
        .add("recording_ns", step.recording_ns)
        .add("warmup_reason", text_or_unknown(in_words(step.warm_up)))
        .add("warmup_reason_ns", step.warm_up_ns > 0 ? Value(step.warm_up_ns) : Value())
        .add_for_people("Warm-up", warm_up_in_words(step), Unit::none, Shown::if_known);
  };
  ListedSteps listed(runs);
  const auto next = [&](RowBuilder row) {
    const Step* step = listed.next();
    if (step != nullptr) describe(row, *step, listed.rank(), listed.process().pid);
    return step != nullptr;
  };
  return filtered_table(listed.count(), [&](RowBuilder row) { describe(row, {}, kUnknown, kUnknown); }, next, filter);
}

// Of the steps that the table has.
std::shared_ptr<const Figure> figure_of_steps(const std::vector<ProcessSteps>& runs, const Table& table) {
  std::map<size_t, std::shared_ptr<const Members>> members;
  for (const Row& row : table.rows) members[row.item] = row.members;
  auto figure = std::make_shared<StepFigure>();
  ListedSteps listed(runs);
  for (size_t item = 0; figure->bars.size() < members.size(); ++item) {
    const Step* step = listed.next();
    if (step == nullptr) break;
    if (!members.contains(item)) continue;
    std::string title =
        step->number > 0 ? fmt::format("step {}", step->number) : "the time from " + format_duration(step->time.from);
    if (runs.size() > 1 && known(listed.rank())) title += fmt::format(" of rank {}", listed.rank());
    figure->bars.push_back({title, step->ledger, step->lacks_host == 0, warm_up_in_words(*step), members[item]});
  }
  return figure;
}

std::string how_steps_were_found(const ProcessSteps& run, const StepGroup& group) {
  const std::string marker = group.last.marker != 0 ? run.trace().text(group.last.marker) : "";
  switch (group.finder().marking) {
    case Marking::whole_step:
      if (!run.options().marker && batch_named(marker))
        return "A step is one pass over a batch of requests, as the server names it, with the sampling that follows.";
      return fmt::format("Steps are the ranges named {}.",
                         run.options().marker.value_or(std::string(without_number(marker))));
    case Marking::end_of_step: return fmt::format("A step ends with {}.", marker);
    case Marking::backward_pass: return "A step is one backward pass, with what usually comes before and after it.";
    case Marking::forward_pass: return "A step is one pass of the language model. Time between requests is a pause.";
    case Marking::call: return "A step is one call of the model, with what usually comes before and after it.";
    case Marking::repetition: return "Steps are the pattern that repeats. --step names a range that marks them.";
    case Marking::none: break;
  }
  return run.is_whole_run() ? "A run without repetition is one step." : "";
}

Report make_steps(ReportContext& context) {
  const Selection selection(context.trace(), context.filter());
  const std::vector<ProcessSteps> runs = steps_of_each_process(selection, context.steps);
  const std::optional<MemoryGrowth> growth = runs.empty() ? std::nullopt : growth_of(runs[0]);
  const bool may_have_products =
      !runs.empty() && !selection.filter().range && selection.trace().header().has_operators();
  const Utilisations utilisations =
      may_have_products ? utilisations_of(runs[0], roofline_of(selection, context.request.declared)) : Utilisations{};
  Report report{.table = steps_table(selection.trace(), runs, context.rows),
                .totals = totals_of_steps(runs.empty() ? nullptr : runs.data(), growth, utilisations),
                .if_empty = context.steps.phase
                                ? fmt::format("There is no {} phase here.", name_of(*context.steps.phase))
                                : kNoSteps};
  if (context.request.wants_figure) report.figure = figure_of_steps(runs, report.table);
  if (runs.empty() || runs[0].main() == nullptr) return report;
  const ProcessSteps& first = runs[0];
  report.blocks.clear();
  for (const StepGroup& group : first.totals().groups)
    report.blocks.insert(report.blocks.end(), {conclusion_of_steps(first, group, utilisations), ledger_bars(group)});
  Notes remarks{Notes::Role::remark, slowest_in_words(first.totals())};
  std::ranges::move(growth_in_words(first.trace(), growth), std::back_inserter(remarks.lines));
  Notes method = footing({how_steps_were_found(first, *first.main())});
  std::erase(method.lines, "");
  report.blocks.insert(report.blocks.end(), {remarks, Rows{}, method});
  return report;
}

}  // namespace

ReportKind steps_report() {
  return {"steps", "Steps", "Where each step's time went", make_steps,
          joined({row_options(), event_options(), all_steps_option()})};
}

}  // namespace ridgeline
