// What every report returns, and what the terminal and the viewer both render.
#pragma once

#include <algorithm>
#include <memory>

#include "analyzer/base/warnings.h"
#include "analyzer/table/table.h"

namespace ridgeline {

// The answer, in one sentence.
struct Conclusion {
  std::string sentence;
  std::vector<std::string> basis;  // a line each
};

struct Bars {
  struct Bar {
    std::string label;
    int64_t ns = 0;
    std::string detail;
    std::string bounds;                // its time by bound, in words; empty if none is known
    std::vector<int64_t> ns_by_bound;  // the same, in the order of the roofline's bounds
    std::optional<size_t> account;     // its position in a step's ledger
    std::vector<int64_t> ns_by_cause;  // of idle time, in the ledger's order; empty if they are unknown
    std::string functions;             // that it waits for, in words
  };
  std::vector<Bar> bars;
  std::string note;

  // The time of the longest bar, or 1 if none has any.
  [[nodiscard]] int64_t longest_ns() const {
    int64_t longest = 1;
    for (const Bar& bar : bars) longest = std::max(longest, bar.ns);
    return longest;
  }
};

struct Findings {
  struct Entry {
    size_t place = 0;  // from 1
    std::string rule;
    std::optional<double> saving_ns;
    std::string share;  // "12% of a step"
    std::string why;
    std::string fix;
    std::shared_ptr<const Members> members;
  };
  std::string title;
  std::vector<Entry> entries;
  bool are_the_rows = false;  // so text gives each a paragraph, in place of the table
};

// Where the report's table goes. A report without this block keeps its table for programs and the viewer.
struct Rows {
  bool is_left_out_of_text = false;  // because the top rows before it say more
};

// A small table for a terminal, which leads into the report's own.
struct TopRows {
  Table table;
};

// A topic, and what there is to say about it.
using Paragraphs = std::vector<std::pair<std::string, std::string>>;

struct Topics {
  std::vector<std::string> heading;
  Paragraphs paragraphs;
};

struct Notes {
  enum class Role {
    context,  // what the report is about
    remark,
    footing,  // how to read the rows, so it is left out if there are none
  };
  Role role;
  std::vector<std::string> lines;
};

using Block = std::variant<Conclusion, Bars, Findings, Rows, TopRows, Topics, Notes>;

// Something to draw. Each report that has one derives its own kind.
struct Figure {
  virtual ~Figure() = default;
};

// Further members of the JSON, each with its value as JSON.
using Sections = std::vector<std::pair<std::string, std::string>>;

struct Report {
  Table table;
  std::optional<Table> totals;        // one row
  std::vector<Block> blocks{Rows{}};  // for people, in order
  std::string if_empty;               // what people are told in place of an empty table
  std::vector<Warning> warnings;
  std::shared_ptr<const Figure> figure;
  std::string failed_gate;       // why the command should fail, if it should
  bool is_about_totals = false;  // so CSV, which holds one table, gives them
  size_t width_without_terminal = 120;
  Sections sections;

  // The first of this type, or null.
  template <class Kind>
  Kind* block() {
    for (Block& each : blocks) {
      if (auto* found = std::get_if<Kind>(&each)) return found;
    }
    return nullptr;
  }

  Notes* notes(Notes::Role role) {
    for (Block& each : blocks) {
      if (auto* found = std::get_if<Notes>(&each); found != nullptr && found->role == role) return found;
    }
    return nullptr;
  }
};

inline Notes footing(std::vector<std::string> lines) { return {Notes::Role::footing, std::move(lines)}; }

// The first line is the conclusion, and the others are its basis.
inline Conclusion conclusion_of(const std::vector<std::string>& lines) {
  return lines.empty() ? Conclusion{} : Conclusion{lines[0], {lines.begin() + 1, lines.end()}};
}

}  // namespace ridgeline
