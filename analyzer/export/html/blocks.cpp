#include "analyzer/export/html/blocks.h"

#include <html/assets.h>

#include "analyzer/base/text.h"
#include "analyzer/export/html/figures.h"
#include "analyzer/export/markup.h"
#include "analyzer/reports/charts/colours.h"
#include "analyzer/reports/words/step_words.h"
#include "analyzer/table/for_people.h"

namespace ridgeline {
namespace {

constexpr size_t kLongestCell = 160;
constexpr size_t kMostBytesOfBlock = 120'000;
constexpr size_t kMostBytesOfBlocks = 200'000;
constexpr const char* kLeftOut = "<p class=faint>The rest is left out. prof-analyze prints it all.</p>\n";

std::string html_paragraph(const std::string& text, const char* style = "") {
  return text.empty() ? "" : fmt::format("<p class=\"{}\">{}</p>\n", style, as_markup(text));
}

// Joins the items' HTML for as long as there is room.
template <class Items, class Write>
std::string joined_html(const Items& items, const Write& write, size_t most_bytes = kMostBytesOfBlock / 4) {
  std::string html;
  for (const auto& item : items) {
    if (html.size() > most_bytes) return html + kLeftOut;
    html += write(item);
  }
  return html;
}

std::string html_of_cell(const Table& table, const Row& row, size_t column, bool is_numeric) {
  const Value& value = row[column];
  const std::string text = for_people(value, table.columns[column].unit);
  std::string attributes = is_numeric ? " class=number" : "";
  if (const auto* integer = std::get_if<int64_t>(&value)) attributes += fmt::format(" data-value={}", *integer);
  if (const auto* real = std::get_if<double>(&value); real != nullptr && std::isfinite(*real))
    attributes += fmt::format(" data-value={:.6g}", *real);
  const std::optional<size_t> full = table.columns[column].key == "short_name" ? table.find("name") : std::nullopt;
  if (const std::string whole = full ? for_people(row[*full], Unit::none) : text; whole != text || text.size() > 50)
    attributes += fmt::format(" title=\"{}\"", as_markup(whole, 2 * kLongestCell));
  return fmt::format("<td{}>{}", attributes, as_markup(text, kLongestCell));
}

std::string html_of_table(const Table& table) {
  if (table.rows.empty()) return "";
  std::vector<std::pair<size_t, bool>> columns;
  std::string html = "<div class=rows><table><thead><tr>";
  for (size_t i = 0; i < table.columns.size(); ++i) {
    const bool is_numeric = table.is_numeric(i);
    // A figure in words would not sort, and there is room for the columns that it restates.
    const bool restates = is_numeric && table.columns[i].is_for_people && table.find("flops_per_s");
    if (!table.shows(i) || restates) continue;
    columns.emplace_back(i, is_numeric);
    html += fmt::format("<th{}>{}", is_numeric ? " class=number" : "", as_markup(table.columns[i].title, kLongestCell));
  }
  html += "<tbody>\n";
  size_t shown = 0;
  for (; shown < table.rows.size() && html.size() < kMostBytesOfBlock; ++shown) {
    html += "<tr>";
    for (const auto& [column, is_numeric] : columns) html += html_of_cell(table, table.rows[shown], column, is_numeric);
    html += '\n';
  }
  const auto left_out = static_cast<int64_t>(table.rows.size() - shown + table.rows_past_limit);
  return html + "</table></div>\n" +
         html_paragraph(
             left_out > 0 ? counted(left_out, "more row") + (left_out > 1 ? " are" : " is") + " left out." : "",
             "faint");
}

std::string html_of_bar(const Bars::Bar& bar, int64_t longest_ns) {
  std::string parts;
  std::string keys;
  const auto add_parts = [&](const std::vector<int64_t>& times, const auto& colours, const auto& name_of_part) {
    for (size_t i = 0; i < times.size(); ++i) {
      if (times[i] > 0) parts += fmt::format(R"(<span style="flex:{};background:{}"></span>)", times[i], colours.at(i));
      if (times[i] > bar.ns / 50) keys += html_of_key(colours.at(i), name_of_part(i) + " " + format_duration(times[i]));
    }
  };
  if (!bar.bounds.empty()) {
    keys = "Bound by: ";
    add_parts(bar.ns_by_bound, kBoundColours, [](size_t i) { return std::string(kBoundNames.at(i)); });
  }
  add_parts(bar.ns_by_cause, kIdleCauseColours, [](size_t i) { return in_words(static_cast<IdleCause>(i)); });
  std::string html =
      fmt::format(R"(<span>{}</span><span class=time>{}</span><span class=bar style="width:{:.2f}%{}">{}</span>)",
                  as_markup(bar.label), format_duration(bar.ns),
                  100 * static_cast<double>(bar.ns) / static_cast<double>(longest_ns),
                  bar.account ? std::string(";background:") + kAccountColours.at(*bar.account) : "", parts);
  for (const std::string& about : {keys, as_markup(bar.ns_by_cause.empty() ? bar.detail : ""),
                                   as_markup(bar.functions.empty() ? "" : "Waits for " + bar.functions)}) {
    if (!about.empty()) html += "<span class=about>" + about + "</span>";
  }
  return html + '\n';
}

class BlockHtml {
 public:
  explicit BlockHtml(const Report& report) : report_(report) {}

  std::string operator()(const Conclusion& conclusion) const {
    return html_paragraph(conclusion.sentence, "conclusion") +
           joined_html(conclusion.basis, [](const std::string& line) { return html_paragraph(line, "faint"); });
  }

  std::string operator()(const Bars& bars) const {
    if (bars.bars.empty()) return "";
    return "<div class=bars>\n" +
           joined_html(bars.bars, [&](const Bars::Bar& bar) { return html_of_bar(bar, bars.longest_ns()); }) +
           "</div>\n" + html_paragraph(bars.note, "faint");
  }

  std::string operator()(const Findings& findings) const {
    if (findings.entries.empty()) return "";
    const auto item = [](const Findings::Entry& entry) {
      const std::string saving =
          entry.saving_ns
              ? fmt::format("<b>Saves about {}, or {}.</b> ", format_duration(*entry.saving_ns), as_markup(entry.share))
              : "";
      return fmt::format("<li value={}><p>{}{}</p><p><b>Fix:</b> {}</p>\n", entry.place, saving, as_markup(entry.why),
                         as_markup(entry.fix));
    };
    return "<h3>" + as_markup(findings.title) + "</h3><ol>\n" + joined_html(findings.entries, item) + "</ol>\n";
  }

  std::string operator()(const Rows& rows) const {
    if (report_.table.rows.empty()) return html_paragraph(report_.if_empty);
    return (report_.figure ? html_of_figure(*report_.figure) : "") +
           (rows.is_left_out_of_text ? "" : html_of_table(report_.table));
  }

  std::string operator()(const TopRows& top) const { return html_of_table(top.table); }

  std::string operator()(const Topics& topics) const {
    const auto topic = [](const auto& entry) {
      return "<dt class=faint>" + as_markup(entry.first) + "<dd>" + as_markup(entry.second) + '\n';
    };
    return joined_html(topics.heading, [](const std::string& line) { return "<h3>" + as_markup(line) + "</h3>\n"; }) +
           "<dl>\n" + joined_html(topics.paragraphs, topic) + "</dl>\n";
  }

  std::string operator()(const Notes& notes) const {
    if (notes.role == Notes::Role::footing && report_.table.rows.empty()) return "";
    return joined_html(notes.lines, [&](const std::string& line) {
      return html_paragraph(line, notes.role == Notes::Role::remark ? "" : "faint");
    });
  }

 private:
  const Report& report_;
};

}  // namespace

std::string html_of_key(std::string_view colour, std::string_view meaning) {
  return fmt::format(R"(<span class=key><i style="background:{}"></i>{}</span> )", colour, as_markup(meaning));
}

std::string html_of_blocks(const Report& report) {
  return joined_html(
      report.blocks, [&](const Block& block) { return std::visit(BlockHtml(report), block); }, kMostBytesOfBlocks);
}

std::string html_of_warnings(const std::vector<Warning>& warnings) {
  return joined_html(warnings, [](const Warning& each) {
    return html_paragraph(for_people(each), each.is_loss ? "loss" : "warning");
  });
}

std::string html_fragment_of(const Report& report) {
  // Jupyter would take dollar signs for mathematics.
  return fmt::format("<style>{}</style>\n<div class=\"ridgeline tex2jax_ignore mathjax_ignore\">\n{}{}</div>\n",
                     kReportStyle, html_of_blocks(report), html_of_warnings(report.warnings));
}

}  // namespace ridgeline
