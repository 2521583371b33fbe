// The `diff` report: what changed between two runs, or two parts of one.
#include <fmt/ranges.h>

#include <charconv>

#include "analyzer/analysis/diff/comparison.h"
#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/model/kernels/short_names.h"
#include "analyzer/reports/columns.h"
#include "analyzer/reports/context.h"
#include "analyzer/reports/words/diff_words.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/render.h"

namespace ridgeline {
namespace {

using Pair = Comparison::Pair;

int64_t rounded(double ns) { return std::llround(ns); }

// The cells of one side of a pair, per step or per call. They are unknown if that side lacks it.
struct SideCells {
  SideCells(const Profile::Entry* entry, const Profile& profile, double mean_ns, bool per_step) {
    if (entry == nullptr) return;
    ns = rounded(mean_ns);
    const double count = per_step ? profile.steps : std::max(entry->per_call.count, 1.0);
    launches = entry->launches / count;
    if (entry->bytes) bytes = *entry->bytes / count;
    if (entry->tensor_cores) tensor_cores = *entry->tensor_cores;
    dtypes = dtypes_cell(entry->inputs);
    first_type = text_or_unknown(first_type_in_words(entry->inputs));
  }

  Value ns, launches, bytes, tensor_cores, dtypes, first_type;
};

Value list_of(const std::vector<std::string>& names) {
  std::vector<std::string> quoted;
  for (const std::string& name : names) quoted.push_back(json_quoted(name));
  return Structured{fmt::format("[{}]", fmt::join(quoted, ","))};
}

// Both figures if they differ.
std::string both(const Value& before, const Value& after, Unit unit) {
  const auto words = [&](const Value& value) {
    if (const auto* flag = std::get_if<bool>(&value)) return std::string(*flag ? "yes" : "no");
    const auto* number = std::get_if<double>(&value);
    return unit == Unit::count && number != nullptr ? fmt::format("{:g}", std::round(10 * *number) / 10)
                                                    : for_people(value, unit);
  };
  if (before.index() == 0 || after.index() == 0)
    return before.index() + after.index() == 0 ? "" : words(before.index() == 0 ? after : before);
  return words(before) == words(after) ? words(after) : words(before) + " > " + words(after);
}

void describe_pair(RowBuilder row, const Comparison& changes, const Pair& pair) {
  const ComparedPhase& phase = pair.phase != nullptr ? *pair.phase : *changes.phases[0];
  const auto shown_if_several = [&](const auto& value_of_phase) {
    const auto differs = [&](const auto& each) { return value_of_phase(*each) != value_of_phase(*changes.phases[0]); };
    return pair.phase == nullptr && std::ranges::any_of(changes.phases, differs) ? Shown::if_known : Shown::never;
  };
  const SideCells before(pair.before, phase.before, pair.time.before, changes.is_per_step());
  const SideCells after(pair.after, phase.after, pair.time.after, changes.is_per_step());
  const Profile::Entry* either = pair.after != nullptr ? pair.after : pair.before;
  if (pair.after != nullptr) row.stands_for(std::make_shared<Members>(pair.after->members));
  row.add("rank", value_of(phase.rank), Unit::none, "Rank", shown_if_several(std::mem_fn(&ComparedPhase::rank)))
      .add("phase", std::string(name_of(phase.phase)), Unit::none, "Phase",
           shown_if_several(std::mem_fn(&ComparedPhase::phase)))
      .add("name", pair.name)
      .add("short_name", pair.short_name, Unit::name, "Name")
      .add("shapes", either != nullptr ? shapes_cell(either->inputs, either->message_bytes, TypesShown::none) : Value(),
           Unit::description, "Shapes", Shown::if_known)
      .add("before_ns", before.ns, Unit::ns, "Before")
      .add("after_ns", after.ns, Unit::ns, "After")
      .add("change_ns", rounded(pair.time.change()), Unit::ns, "Change", Shown::if_room)
      .add("spread_ns", rounded(pair.time.spread))
      .add("error_ns", rounded(pair.time.error))
      .add("verdict", name_of(pair.change(), kChangeNames), Unit::none, "Verdict")
      .add_for_people("Type", both(before.first_type, after.first_type, Unit::none), Unit::none, Shown::if_room)
      .add_for_people("Tensor cores", both(before.tensor_cores, after.tensor_cores, Unit::none), Unit::none,
                      Shown::unless_cramped)
      .add_for_people("Launches", both(before.launches, after.launches, Unit::count), Unit::none, Shown::if_room)
      .add_for_people("Bytes", both(before.bytes, after.bytes, Unit::bytes), Unit::none, Shown::if_room);
  const auto add_side = [&](const std::string& side, const Profile::Entry* entry, const SideCells& cells) {
    row.add(side + "_dtypes", cells.dtypes)
        .add(side + "_kernels", list_of(kernels_of(entry)))
        .add(side + "_launches", cells.launches)
        .add(side + "_bytes", cells.bytes)
        .add(side + "_tensor_cores", cells.tensor_cores);
  };
  add_side("before", pair.before, before);
  add_side("after", pair.after, after);
}

std::vector<std::string> swaps_in_words(const std::vector<Pair>& pairs) {
  constexpr size_t kMostRowsDescribed = 4;
  constexpr size_t kLongestName = 48;
  std::vector<std::string> lines;
  for (const Pair& pair : pairs) {
    if (kernels_of(pair.before).empty() || kernels_of(pair.after).empty()) continue;
    const std::vector<std::string> gone = kernels_of(pair.before, pair.after);
    const std::vector<std::string> come = kernels_of(pair.after, pair.before);
    if (gone.empty() && come.empty()) continue;
    if (lines.size() >= kMostRowsDescribed) {
      lines.emplace_back("  --format json has the kernels of every row.");
      break;
    }
    std::vector<std::string> names;
    for (const auto* kernels : {&gone, &come}) names.push_back(kernels->empty() ? "nothing" : kernels->front());
    names = fit_names(short_names(names), kLongestName);
    const auto more = [](size_t count) { return count > 1 ? fmt::format(" and {} more", count - 1) : ""; };
    std::string line = fmt::format("  {}: {}{} gave way to {}{}", pair.short_name, names[0], more(gone.size()),
                                   names[1], more(come.size()));
    if (std::ranges::count(lines, line) == 0) lines.push_back(std::move(line));
  }
  if (!lines.empty()) lines.insert(lines.begin(), "Kernels that were swapped:");
  return lines;
}

void add_estimates(RowBuilder& row, const Estimate& gpu, const Estimate& step, const Estimate& idle) {
  for (const auto& [measure, time] : {std::pair{"", &gpu}, {"step_", &step}, {"idle_", &idle}}) {
    row.add(fmt::format("before_{}ns", measure), rounded(time->before))
        .add(fmt::format("after_{}ns", measure), rounded(time->after))
        .add(fmt::format("{}error_ns", measure), time->freedom > 0 ? Value(rounded(time->error)) : Value())
        .add(fmt::format("{}verdict", measure), name_of(time->verdict(), kChangeNames));
  }
}

Table totals_of_comparison(const Comparison& changes) {
  const ComparedPhase& lead = *changes.phases[0];
  int64_t steps_before = 0;
  int64_t steps_after = 0;
  const Table phases = table_of(changes.phases, {}, [&](RowBuilder row, const std::unique_ptr<ComparedPhase>& each) {
    const ComparedPhase& phase = each != nullptr ? *each : lead;
    row.add("rank", value_of(phase.rank)).add("phase", std::string(name_of(phase.phase)));
    add_estimates(row, phase.gpu, phase.step, phase.idle);
    row.add("before_steps", phase.steps_before)
        .add("after_steps", phase.steps_after)
        .add("paired_by", name_of(phase.paired_by, kPairingNames));
    if (each == nullptr || phase.process != lead.process) return;
    steps_before += phase.steps_before;
    steps_after += phase.steps_after;
  });
  return table_of_one_row([&](RowBuilder row) {
    add_estimates(row, changes.gpu, changes.step, changes.idle);
    row.add("per", std::string(changes.is_per_step() ? "step" : "call"))
        .add("rank", value_of(lead.rank))
        .add("before_steps", steps_before)
        .add("after_steps", steps_after)
        .add("sampled", changes.is_sampled)
        .add("phases", Structured{as_json_array(phases)});
  });
}

// A part of a trace is a range's name, whose calls are then the steps, a time as FROM:TO, or steps=A:B.
std::pair<Filter, StepOptions> part_of_trace(const ReportContext& context, const char* flag, size_t trace) {
  ReportArguments arguments = context.request.arguments;
  const std::optional<std::string> part = context.text(flag);
  const std::vector<std::string> times =
      Pattern("^([0-9.][0-9a-z.]*)?:([0-9.][0-9a-z.]*)?$").groups_in(part.value_or(""));
  constexpr std::string_view kNumbers = "steps=";
  const bool has_numbers = part && part->starts_with(kNumbers);
  const bool is_range = part && times.empty() && !has_numbers;
  if (has_numbers) arguments["--steps"] = part->substr(kNumbers.size());
  if (is_range) arguments["--step"] = *part;
  if (!times.empty() && !times[1].empty()) arguments["--from"] = times[1];
  if (!times.empty() && !times[2].empty()) arguments["--to"] = times[2];
  StepOptions steps = step_options_of(arguments);
  // What lies between two ranges belongs to neither.
  steps.omits_gaps = is_range;
  Filter filter = filter_of(arguments, context.request.traces.at(trace).time);
  filter.is_as_drawn = context.filter(trace).is_as_drawn;
  return {filter, steps};
}

std::optional<double> gate_percent(const ReportContext& context) {
  const std::optional<std::string> text = context.text("--fail-above");
  if (!text) return std::nullopt;
  double percent = -1;
  const auto [end, error] =
      std::from_chars(text->data() + (text->starts_with('+') ? 1 : 0), text->data() + text->size(), percent);
  if (end != text->data() + text->size() || std::isnan(percent) || percent < 0)
    throw Error("--fail-above needs a percentage of 0 or more, such as 5.");
  return percent;
}

enum class Gate { both, gpu, step };

// A trace that lost GPU work looks faster than its program was.
std::string why_it_cannot_pass(const Trace& trace, const char* side) {
  using enum Anomaly;
  constexpr std::array kLossesOnTheHost{operators_not_recorded, memory_not_recorded, too_many_open_slices};
  for (const Warning& warning : trace.header().warnings) {
    if (warning.is_loss &&
        std::ranges::none_of(kLossesOnTheHost, [&](Anomaly each) { return info(each).code == warning.code; }))
      return fmt::format("{} may lack GPU work ({}), so the gate cannot pass it. Record it again.", side, warning.code);
  }
  return "";
}

std::string why_the_gate_fails(ReportContext& context, const Comparison& changes, double percent) {
  const auto gate = context.choice<Gate>("--gate");
  if (gate == Gate::gpu && changes.pairs.empty())
    return "Neither run has GPU work, so --gate gpu has nothing to judge.";
  for (const std::unique_ptr<ComparedPhase>& phase : changes.phases) {
    // A run without steps is timed once, with whatever its host does to set it up.
    const bool by_step = gate == Gate::step || (gate == Gate::both && changes.is_per_step());
    const char* measure = gate != Gate::step && phase->gpu.is_slower_by(percent) ? "GPU"
                          : by_step && phase->step.is_slower_by(percent)         ? "Step"
                                                                                 : nullptr;
    if (measure == nullptr || !phase->can_be_judged()) continue;
    return fmt::format("{} time grew by more than {}%{}.", measure, percent, where_in_words(changes, *phase));
  }
  for (const Comparison::Unmatched& each : changes.unmatched) {
    if (!each.phase && known(each.rank))
      return unmatched_in_words(each) + " The gate needs the same ranks on both sides.";
  }
  const std::string of_after = why_it_cannot_pass(context.trace(context.request.traces.size() - 1), "AFTER");
  return of_after.empty() ? why_it_cannot_pass(context.trace(0), "BEFORE") : of_after;
}

Report make_diff(ReportContext& context) {
  const size_t last = context.request.traces.size() - 1;
  if (last == 0 && !(context.has("--before") && context.has("--after")))
    throw Error("diff needs two traces, or one with --before and --after.");
  const std::optional<double> gate = gate_percent(context);
  const auto [before_filter, before_steps] = part_of_trace(context, "--before", 0);
  const auto [after_filter, after_steps] = part_of_trace(context, "--after", last);
  const Comparison changes =
      compare({Selection(context.trace(0), before_filter), before_steps},
              {Selection(context.trace(last), after_filter), after_steps}, context.choice<DiffRows>("--by"));
  Report report{table_of(changes.pairs, context.rows,
                         [&](RowBuilder row, const Pair& pair) { describe_pair(row, changes, pair); }),
                totals_of_comparison(changes),
                {conclusion_of_comparison(changes), Rows{}, Notes{Notes::Role::remark, swaps_in_words(changes.pairs)}}};
  report.if_empty = "Neither run has GPU work.";
  if (gate) report.failed_gate = why_the_gate_fails(context, changes, *gate);
  return report;
}

}  // namespace

ReportKind diff_report() {
  const ReportOptions own{
      {.flag = "--before",
       .help = "Only this range of BEFORE, a time such as 1s:2s, or steps such as steps=3:5",
       .value_name = "PART"},
      {.flag = "--after", .help = "The same, of AFTER", .value_name = "PART"},
      {.flag = "--fail-above",
       .help = "Exit with 1 if step time or GPU time really grew by more than this",
       .value_name = "PERCENT"},
      {.flag = "--gate",
       .help = "The time that --fail-above judges: both (default), gpu or step",
       .kind = ReportOption::Kind::choice,
       .choices = {{"both", "Both", Gate::both}, {"gpu", "GPU time", Gate::gpu}, {"step", "Step time", Gate::step}}},
      {.flag = "--by",
       .help = "A row per operator and shapes (default), or per operator",
       .kind = ReportOption::Kind::choice,
       .choices = {{"shape", "By shapes", DiffRows::by_shape}, {"name", "By name", DiffRows::by_name}}}};
  return {"diff",
          "Diff",
          "What changed between two traces, or two parts of one",
          make_diff,
          joined({own, row_options(), event_options(), all_steps_option()}),
          ReportKind::Traces::before_and_after};
}

}  // namespace ridgeline
