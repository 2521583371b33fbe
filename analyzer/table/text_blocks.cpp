#include "analyzer/table/text_blocks.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <cmath>
#include <sstream>
#include <utility>

#include "analyzer/base/text.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/text_tables.h"

namespace ridgeline {
namespace {

using Lines = std::vector<std::string>;

Lines block_lines(const Conclusion& conclusion) {
  if (conclusion.sentence.empty()) return {};
  Lines lines = conclusion.basis;
  lines.insert(lines.begin(), conclusion.sentence);
  return lines;
}

Lines block_lines(const Bars& bars) {
  constexpr int kBarCells = 16;
  Lines lines;
  size_t label_width = 8;
  for (const Bars::Bar& bar : bars.bars) label_width = std::max(label_width, bar.label.size() + 1);
  for (const Bars::Bar& bar : bars.bars) {
    const auto cells = std::lround(kBarCells * static_cast<double>(bar.ns) / static_cast<double>(bars.longest_ns()));
    const std::string line = fmt::format("  {:<{}}{:>8}  {:<{}}  {}", bar.label, label_width, format_duration(bar.ns),
                                         std::string(std::max(cells, 0L), '#'), kBarCells, bar.detail);
    lines.push_back(line.substr(0, line.find_last_not_of(' ') + 1));
    if (!bar.bounds.empty()) lines.push_back("    bound by  " + bar.bounds);
    if (!bar.functions.empty()) lines.push_back("    waits for  " + bar.functions);
  }
  if (!bars.note.empty()) lines.push_back("  " + bars.note);
  return lines;
}

Lines block_lines(const Findings& findings) {
  Lines lines;
  for (const Findings::Entry& entry : findings.entries) {
    const std::string saving = entry.saving_ns ? format_duration(*entry.saving_ns) : "";
    if (findings.are_the_rows) {
      if (!lines.empty()) lines.emplace_back();
      lines.push_back(fmt::format("{}. {}", entry.place, entry.rule) +
                      (saving.empty() ? "" : fmt::format(": saves about {}, or {}", saving, entry.share)));
      lines.push_back("   Why  " + entry.why);
      lines.push_back("   Fix  " + entry.fix);
    } else {
      if (lines.empty()) lines.push_back(findings.title);
      lines.push_back(fmt::format("  {}. {:>8}  {}", entry.place, saving.empty() ? "" : "~" + saving, entry.why));
      lines.push_back(fmt::format("{:15}{}", "", entry.fix));
    }
  }
  return lines;
}

Lines block_lines(const Topics& block) {
  constexpr size_t kWidestTopic = 28;
  Lines topics;
  for (const auto& [topic, text] : block.paragraphs) topics.push_back(printable(topic));
  topics = fit_names(topics, kWidestTopic);
  size_t width = 0;
  for (const std::string& topic : topics) width = std::max(width, topic.size());
  Lines lines = block.heading;
  for (size_t i = 0; i < topics.size(); ++i)
    lines.push_back(fmt::format("  {:<{}}  {}", topics[i], width, block.paragraphs[i].second));
  return lines;
}

Lines block_lines(const Notes& notes) { return notes.lines; }
Lines block_lines(const Rows& /*rows*/) { return {}; }
Lines block_lines(const TopRows& /*rows*/) { return {}; }

// A line that is laid out in columns continues under its last one.
void write_line(const std::string& line, size_t width, std::ostream& out) {
  const std::string text = printable(line);
  const size_t gap = text.rfind("  ");
  const size_t indent = gap == std::string::npos ? 0 : width_of(text.substr(0, gap + 2));
  out << wrapped(text, width, indent > 0 && indent < width / 2 ? indent : 2) << '\n';
}

// A block's lines, without a footing that has no rows to explain, and with a count of the findings past the limit.
Lines lines_in_report(const Report& report, const Block& block) {
  const auto* notes = std::get_if<Notes>(&block);
  if (notes != nullptr && notes->role == Notes::Role::footing && report.table.rows.empty()) return {};
  Lines lines = lines_of(block);
  const auto* findings = std::get_if<Findings>(&block);
  if (findings != nullptr && findings->are_the_rows && report.table.rows_past_limit > 0)
    lines.insert(lines.end(), {"", rows_past_limit(report.table)});
  return lines;
}

void write_rows(const Report& report, size_t width, std::ostream& out) {
  if (report.table.rows.empty()) {
    if (!report.if_empty.empty()) out << wrapped(printable(report.if_empty), width) << '\n';
    return;
  }
  const Lines dropped = write_table(report.table, width, out);
  if (report.table.rows_past_limit > 0) out << rows_past_limit(report.table) << '\n';
  if (!dropped.empty())
    out << wrapped(fmt::format("No room for: {}. --format csv has them.", fmt::join(dropped, ", ")), width) << '\n';
}

}  // namespace

std::string rows_past_limit(const Table& table) {
  return counted(static_cast<int64_t>(table.rows_past_limit), "more row") + "; --limit 0 shows all.";
}

Lines lines_of(const Block& block) {
  return std::visit([](const auto& each) { return block_lines(each); }, block);
}

void write_text(const Report& report, size_t width, std::ostream& out) {
  const char* separator = "";
  for (const Block& block : report.blocks) {
    std::ostringstream text;
    for (const std::string& line : lines_in_report(report, block)) write_line(line, width, text);
    if (const auto* rows = std::get_if<Rows>(&block); rows != nullptr && !rows->is_left_out_of_text)
      write_rows(report, width, text);
    if (const auto* top = std::get_if<TopRows>(&block); top != nullptr && !top->table.rows.empty())
      write_table(top->table, width, text);
    if (!text.view().empty()) out << std::exchange(separator, "\n") << text.view();
  }
  if (!report.warnings.empty()) out << '\n';
  for (const Warning& warning : report.warnings) out << wrapped(for_people(warning), width) << '\n';
}

}  // namespace ridgeline
