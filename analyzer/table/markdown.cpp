#include "analyzer/table/markdown.h"

#include <fmt/ranges.h>

#include <cmath>
#include <ostream>

#include "analyzer/base/text.h"
#include "analyzer/table/for_people.h"
#include "analyzer/table/text_blocks.h"

namespace ridgeline {
namespace {

std::string as_markdown(const std::string& given) {
  const std::string text = printable(given);
  const size_t first = std::min(text.find_first_not_of(' '), text.size());
  std::string markdown;
  // The depth of a tree's row.
  for (size_t i = 0; i < first; ++i) markdown += "&nbsp;";
  for (size_t i = first; i < text.size(); ++i) {
    const std::string_view before(text.data() + first, i - first);
    const std::string_view rest = std::string_view(text).substr(i);
    const bool starts_link = rest.starts_with("://") || (text[i] == '.' && before.ends_with("www"));
    const bool starts_list = before.find_first_not_of("0123456789") == std::string_view::npos && rest.size() > 1 &&
                             rest[1] == ' ' && holds(before.empty() ? "-+" : ".)", rest.substr(0, 1));
    // Inside a word, an underscore means nothing.
    const bool is_in_word = text[i] == '_' && i > 0 && std::isalnum(static_cast<unsigned char>(text[i - 1])) != 0 &&
                            std::isalnum(static_cast<unsigned char>(text[i + 1])) != 0;
    if (starts_link || starts_list || (holds("\\`*_[]<>|&~#!$@", rest.substr(0, 1)) && !is_in_word)) markdown += '\\';
    markdown += text[i];
  }
  return markdown;
}

class MarkdownWriter {
 public:
  MarkdownWriter(const Report& report, std::ostream& out) : report_(report), out_(out) {}

  void operator()(const Conclusion& conclusion) {
    if (conclusion.sentence.empty()) return;
    out_ << "**" << as_markdown(conclusion.sentence) << "**\n\n";
    write_lines(conclusion.basis);
  }

  void operator()(const Bars& bars) {
    constexpr int kBarCells = 16;
    if (bars.bars.empty()) return;
    out_ << "| | Time | | Of which |\n|---|---:|---|---|\n";
    for (const Bars::Bar& bar : bars.bars) {
      std::string cells;
      for (auto i = std::lround(kBarCells * static_cast<double>(bar.ns) / static_cast<double>(bars.longest_ns()));
           i > 0; --i)
        cells += "█";
      std::vector<std::string> about{bar.detail, bar.bounds.empty() ? "" : "bound by " + bar.bounds,
                                     bar.functions.empty() ? "" : "waits for " + bar.functions};
      std::erase(about, "");
      out_ << fmt::format("| {} | {} | {} | {} |\n", as_markdown(bar.label), format_duration(bar.ns), cells,
                          as_markdown(fmt::to_string(fmt::join(about, "; "))));
    }
    out_ << '\n';
    write_lines({bars.note});
  }

  void operator()(const Findings& findings) {
    if (findings.entries.empty()) return;
    out_ << "**" << as_markdown(findings.title) << "**\n\n";
    for (const Findings::Entry& entry : findings.entries) {
      const std::string saving =
          entry.saving_ns ? fmt::format(": saves about {}, or {}", format_duration(*entry.saving_ns), entry.share) : "";
      const std::string number = fmt::format("{}. ", entry.place);
      out_ << fmt::format("{}**{}.** {}\n{:{}}- Fix: {}\n", number, as_markdown(entry.rule + saving),
                          as_markdown(entry.why), "", number.size(), as_markdown(entry.fix));
    }
    out_ << '\n';
    if (findings.are_the_rows && report_.table.rows_past_limit > 0) write_lines({rows_past_limit(report_.table)});
  }

  void operator()(const Rows& rows) {
    if (rows.is_left_out_of_text) return;
    report_.table.rows.empty() ? write_lines({report_.if_empty}) : write_rows_of(report_.table);
    if (report_.table.rows_past_limit > 0) write_lines({rows_past_limit(report_.table)});
  }

  void operator()(const TopRows& top) {
    if (!top.table.rows.empty()) write_rows_of(top.table);
  }

  void operator()(const Topics& topics) {
    write_lines(topics.heading);
    for (const auto& [topic, text] : topics.paragraphs)
      out_ << (topic.empty() ? "  - " : "- **" + as_markdown(topic) + ":** ") << as_markdown(text) << '\n';
    out_ << '\n';
  }

  void operator()(const Notes& notes) {
    if (notes.role != Notes::Role::footing || !report_.table.rows.empty()) write_lines(notes.lines);
  }

 private:
  void write_lines(const std::vector<std::string>& lines) {
    for (const std::string& line : lines) {
      if (const size_t first = line.find_first_not_of(' '); first != std::string::npos)
        out_ << as_markdown(line.substr(first)) << "\n\n";
    }
  }

  // A pull request is narrow, so the columns that matter least stay out.
  void write_rows_of(const Table& table) {
    constexpr size_t kWidestCell = 60;
    std::vector<size_t> columns;
    for (size_t i = 0; i < table.columns.size(); ++i) {
      if (table.shows(i) && table.columns[i].shown != Shown::if_ample_room) columns.push_back(i);
    }
    for (const size_t i : columns) out_ << "| " << as_markdown(table.columns[i].title) << ' ';
    out_ << "|\n";
    for (const size_t i : columns) out_ << (table.is_numeric(i) ? "|---:" : "|---");
    out_ << "|\n";
    std::vector<std::string> lines(table.rows.size());
    for (const size_t i : columns) {
      const Unit unit = table.columns[i].unit;
      std::vector<std::string> cells;
      for (const Row& row : table.rows) cells.push_back(for_people(row[i], unit));
      if (unit == Unit::name) cells = fit_names(cells, kWidestCell);
      for (size_t row = 0; row < cells.size(); ++row)
        lines[row] +=
            "| " + as_markdown(unit == Unit::description ? cut_to_width(cells[row], kWidestCell) : cells[row]) + ' ';
    }
    for (const std::string& line : lines) out_ << line << "|\n";
    out_ << '\n';
  }

  const Report& report_;
  std::ostream& out_;
};

}  // namespace

void write_markdown(const Report& report, std::ostream& out) {
  MarkdownWriter writer(report, out);
  for (const Block& block : report.blocks) std::visit(writer, block);
  if (!report.failed_gate.empty()) out << "> **The gate fails.** " << as_markdown(report.failed_gate) << "\n\n";
  for (const Warning& warning : report.warnings) out << "> " << as_markdown(for_people(warning)) << "\n\n";
}

}  // namespace ridgeline
