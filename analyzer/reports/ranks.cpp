// The `ranks` report.

#include <fmt/format.h>

#include "analyzer/analysis/ranks/job_results.h"
#include "analyzer/analysis/ranks/waits.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/base/text.h"
#include "analyzer/base/warnings.h"
#include "analyzer/reports/context.h"

namespace ridgeline {
namespace {

std::string who_waits(const Waits& waits) {
  if (waits.ranks.size() < 2) return "There is one rank here. Give the folder that has every rank's trace.";
  const std::string ranks = counted(std::ssize(waits.ranks), "rank");
  if (waits.collectives == 0) return ranks + ", with no collective or message in common, so their waits are unknown.";
  const std::string start = fmt::format("{} share {}.", ranks, counted(waits.collectives, "collective"));
  if (waits.missing_ranks)
    return fmt::format("{} The straggler is unknown, because the job has {} besides.", start,
                       counted(waits.missing_ranks->count, "rank"));
  if (!waits.straggler) return start + " No single rank holds the others up.";
  return fmt::format(
      "{} Rank {} is the straggler: it is the last to reach {} of them, and causes {:.0f}% of all waiting.", start,
      waits.straggler->rank, format_count(waits.straggler->times_last), 100 * waits.straggler->share);
}

Value waits_for(const Waits::Rank& rank) {
  const auto most = std::ranges::max_element(rank.wait_by_rank, {}, [](const auto& entry) { return entry.second; });
  return most != rank.wait_by_rank.end() && most->second > 0 ? Value(most->first) : Value();
}

// Files are read one by one rather than merged, so that a job of any size fits.
RankResults results_of_ranks(const ReportContext& context) {
  const ReportRequest& request = context.request;
  const TimeRange time = context.filter().time;
  if (const Trace* open = request.traces.at(0).open)
    return {rank_results(*open, time, context.steps.reads_all), open->header().warnings};
  std::vector<fs::path> paths;
  for (const ReportRequest::Input& input : request.traces) paths.push_back(input.path);
  return rank_results(request.files.list(paths), request.files, time, context.steps.reads_all, request.progress);
}

enum class RankRows { by_rank, by_collective };

struct NamedMeeting {
  std::string name;
  std::shared_ptr<const Meeting> meeting = std::make_shared<Meeting>();
  int64_t wait_ns = 0;  // summed over its ranks
};

// A series' key starts with its kernel's name, or says whose messages they are.
NamedMeeting named_meeting(std::string_view series, Meeting meeting) {
  NamedMeeting named{std::string(series.substr(0, series.find_first_of("([")))};
  for (const auto& [rank, time] : meeting.times) accumulate(named.wait_ns, meeting.wait_ns(rank));
  named.meeting = std::make_shared<Meeting>(std::move(meeting));
  return named;
}

Table table_of_collectives(std::vector<NamedMeeting> meetings, const RowFilter& filter) {
  sort_stably(meetings, std::greater{}, &NamedMeeting::wait_ns);
  return table_of(meetings, filter, [](RowBuilder row, const NamedMeeting& each) {
    const Meeting& meeting = *each.meeting;
    const TimeRange last = known(meeting.last_rank) ? meeting.times.at(meeting.last_rank) : TimeRange{0, 0};
    row.stands_for(std::make_shared<Members>(Members{.time = meeting.extent(), .meeting = each.meeting}))
        .add("name", each.name, Unit::name, "Collective")
        .add("last_rank", value_of(meeting.last_rank), Unit::none, "Last to arrive")
        .add("caused_wait_ns", each.wait_ns, Unit::ns, "Others wait")
        .add("duration_ns", length_of(last), Unit::ns, "Without waiting")
        .add("ranks", std::ssize(meeting.times), Unit::count, "Ranks")
        .add("start_ns", last.from, Unit::time, "Arrived at");
  });
}

Table table_of_ranks(const Waits& waits, const RowFilter& filter) {
  const bool has_gpu =
      std::ranges::any_of(waits.ranks, [](const Waits::Rank& each) { return known(each.result.exposed_ns); });
  return table_of(waits.ranks, filter, [&](RowBuilder row, const Waits::Rank& each) {
    const RankResult& result = each.result;
    row.add("rank", value_of(result.rank), Unit::none, "Rank")
        .add("host", text_or_unknown(result.host), Unit::description, "Host", Shown::if_room)
        .add("span_ns", result.span_ns, Unit::ns, "Span", Shown::if_room)
        .add("kernel_ns", result.kernel_ns, Unit::ns, "Kernels", has_gpu ? Shown::if_ample_room : Shown::never)
        .add("compute_ns", result.compute_ns, Unit::ns, "Compute")
        .add("communication_ns", result.communication_ns, Unit::ns, "Communication")
        .add("exposed_ns", value_of(result.exposed_ns))
        .add("overlap",
             known(result.exposed_ns) ? ratio(result.communication_ns - result.exposed_ns, result.communication_ns)
                                      : Value(),
             Unit::fraction, "Overlap", Shown::if_known)
        .add("wait_ns", value_of(each.wait_ns), Unit::ns, "Waits")
        .add("waits_for", waits_for(each), Unit::none, "Mostly for rank")
        .add("times_last", each.times_last, Unit::count, "Times last", Shown::if_room)
        .add("caused_wait_ns", known(each.wait_ns) ? Value(each.caused_ns) : Value(), Unit::ns, "Others wait");
  });
}

Report make_ranks(ReportContext& context) {
  RankResults results = results_of_ranks(context);
  const bool lists_collectives = context.choice<RankRows>("--by") == RankRows::by_collective;
  std::vector<NamedMeeting> meetings;
  const MeetingVisitor list = [&](std::string_view series, Meeting meeting) {
    meetings.push_back(named_meeting(series, std::move(meeting)));
  };
  const Waits waits = waits_of(std::move(results.ranks), lists_collectives ? list : nullptr);
  // A file's own count leaves out the ranks that the other files have.
  std::erase_if(results.warnings, [](const Warning& each) { return each.code == info(Anomaly::ranks_missing).code; });
  if (waits.missing_ranks) results.warnings.push_back(*waits.missing_ranks);
  const bool is_cut = std::ranges::any_of(waits.ranks, [](const Waits::Rank& each) { return each.result.is_cut; });
  const Table totals = table_of_one_row([&](RowBuilder row) {
    row.add("ranks", std::ssize(waits.ranks))
        .add("collectives", waits.collectives)
        .add("straggler", waits.straggler ? Value(waits.straggler->rank) : Value())
        .add("sampled", is_cut);
  });
  Conclusion conclusion{waits.ranks.empty() ? "" : who_waits(waits)};
  if (is_cut)
    conclusion.basis.emplace_back(
        "Only each rank's start was read, as its span says. Give --all-steps for all of it, or --from for another "
        "part.");
  return {
      .table = lists_collectives ? table_of_collectives(std::move(meetings), context.rows)
                                 : table_of_ranks(waits, context.rows),
      .totals = totals,
      .blocks = {conclusion, Rows{}, footing({"In each collective, a rank waits until the last rank arrives."})},
      .if_empty = lists_collectives ? "No collective lines up between ranks." : "No rank has GPU work or operators.",
      .warnings = std::move(results.warnings)};
}

}  // namespace

ReportKind ranks_report() {
  const ReportOptions rows{
      {.flag = "--by",
       .help = "A row per rank (default), or per collective with the rank that came last",
       .kind = ReportOption::Kind::choice,
       .title = "Rows",
       .choices = {{"rank", "By rank", RankRows::by_rank}, {"collective", "By collective", RankRows::by_collective}}}};
  return {"ranks",
          "Ranks",
          "Compute, communication, and which rank waits for which",
          make_ranks,
          joined({row_options(), time_options(), rows, all_steps_option()}),
          ReportKind::Traces::many};
}

}  // namespace ridgeline
