#include "analyzer/export/html/page.h"

#include <html/assets.h>

#include "analyzer/analysis/ranks/rank_result.h"
#include "analyzer/base/text.h"
#include "analyzer/export/html/blocks.h"
#include "analyzer/export/html/step_timeline.h"
#include "analyzer/export/markup.h"
#include "analyzer/reports/registry.h"
#include "analyzer/reports/words/step_words.h"

namespace ridgeline {
namespace {

constexpr size_t kMostBytesOfPage = 4'800'000;

class PageWriter {
 public:
  explicit PageWriter(const ReportRequest& request) : request_(request), trace_(*request.traces.back().open) {}

  std::string write() {
    if (request_.traces.size() > 1) add_diff();
    add_summary();
    add_timelines();
    add_phases();
    add_report("steps", {{"--limit", "300"}});
    if (has_several_ranks(trace_)) add_report("ranks");
    for (const char* name : {"idle", "modules", "roofline", "ops", "kernels", "copies"}) add_report(name);
    const std::string title = as_markup(name_of_input(request_.traces.back()), 200);
    // The policy lets the page load nothing, whatever a fault might let into it.
    return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8"><meta name="generator" content="Ridgeline">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'; img-src data:">
<meta name="viewport" content="width=device-width, initial-scale=1"><link rel="icon" href="data:,">
<title>{0} - Ridgeline</title><style>{1}{2}</style></head>
<body class="ridgeline"><nav>{3}</nav><main><h1>{0}</h1>
{4}{5}</main><div id="tip" hidden></div><script>{6}</script></body></html>
)",
                       title, kReportStyle, kPageStyle, links_, html_of_warnings(trace_.header().warnings), sections_,
                       kPageScript);
  }

 private:
  static std::string name_of_input(const ReportRequest::Input& input) {
    return fs::weakly_canonical(input.path).filename();
  }

  [[nodiscard]] Report report_of(const char* name, ReportArguments arguments) const {
    ReportRequest own = request_;
    if (name != std::string_view("diff")) own.traces = {request_.traces.back()};
    own.arguments = std::move(arguments);
    own.audience = Audience::terminal;
    own.wants_figure = true;
    return run_report(report_named(name), own);
  }

  void add_section(std::string_view id, std::string_view title, const std::string& html) {
    const bool has_room = sections_.size() + html.size() < kMostBytesOfPage;
    links_ += fmt::format(R"(<a href="#{}">{}</a>)", id, title);
    sections_ += fmt::format("<section id=\"{}\"><h2>{}</h2>\n{}</section>\n", id, title,
                             has_room ? html : "<p>It is left out, for lack of room.</p>");
  }

  // Unless it has no rows.
  void add_report(const char* name, const ReportArguments& arguments = {{"--limit", std::to_string(kMostRowsInHtml)}}) {
    Report report = report_of(name, arguments);
    // The summary has said what the main steps take.
    if (name == std::string_view("steps") && report.block<Bars>() != nullptr)
      report.blocks.erase(report.blocks.begin(), report.blocks.begin() + 2);
    if (!report.table.rows.empty()) add_section(name, report_named(name).title, html_of_blocks(report));
  }

  void add_diff() {
    const std::string sides =
        fmt::format("<p class=faint>Before is {}. After is {}, which the rest of this page is about.</p>\n",
                    as_markup(name_of_input(request_.traces[0])), as_markup(name_of_input(request_.traces[1])));
    std::vector<Warning> of_before = request_.traces[0].open->header().warnings;
    std::erase_if(of_before, [](const Warning& each) { return !each.is_loss; });
    add_section("diff", "What changed",
                sides + html_of_blocks(report_of("diff", {{"--limit", std::to_string(kMostRowsInHtml)}})) +
                    (of_before.empty() ? "" : "<p>In the trace from before:</p>" + html_of_warnings(of_before)));
  }

  // With all findings, or with why there is none.
  void add_summary() {
    Report summary = report_of("summary", {});
    Report advice = report_of("advice", {});
    std::erase_if(advice.blocks, [](const Block& block) {
      return std::holds_alternative<Conclusion>(block) || std::holds_alternative<Rows>(block);
    });
    const auto findings = std::ranges::find_if(
        summary.blocks, [](const Block& block) { return std::holds_alternative<Findings>(block); });
    summary.blocks.insert(summary.blocks.erase(findings), advice.blocks.begin(), advice.blocks.end());
    add_section("summary", "Summary", html_of_blocks(summary));
  }

  void add_phases() {
    if (!steps_) return;
    Bars bars;
    for (size_t i = 0; i < kPhaseNames.size(); ++i) {
      const auto phase = static_cast<Phase>(i);
      const auto [count, total_ns] = steps_->totals()[phase];
      const std::string name = phase == Phase::loop ? "the loop" : phase_name_in_words(phase, trace_.header());
      if (total_ns > 0)
        bars.bars.push_back({consists_of_steps(phase) ? name + ", " + counted(count, "step") : name, total_ns});
    }
    add_section("phases", "Phases", html_of_blocks({.blocks = {bars}}));
  }

  void add_timelines() {
    if (!steps_ || steps_->main() == nullptr) return;
    Timeline timeline(trace_.database().path(), std::make_shared<Outline>(trace_));
    const Step& usual = nearest_to_median(*steps_->main());
    const Step& slowest = steps_->main()->slowest[0];
    const auto html_of_step = [&](const char* what, const Step& step) {
      const std::string which = steps_->repeats() ? fmt::format("{}: step {}", what, step.number) : "The run";
      return fmt::format("<h3>{}, {}</h3>\n{}", which, format_duration(length_of(step.run)),
                         html_of_timeline(timeline, step));
    };
    add_section("timeline", "Timeline",
                html_of_step("A usual step", usual) + (slowest.is_step() && slowest.number != usual.number
                                                           ? html_of_step("The slowest steady step", slowest)
                                                           : ""));
  }

  const ReportRequest& request_;
  const Trace& trace_;
  Selection all_{trace_, {}};
  std::optional<ProcessSteps> steps_ = steps_of_main_process(all_, {});
  std::string links_;
  std::string sections_;
};

}  // namespace

std::string html_page_of(const ReportRequest& request) { return PageWriter(request).write(); }

}  // namespace ridgeline
