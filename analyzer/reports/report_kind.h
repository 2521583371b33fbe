// What a report must say of itself. The command line and the viewer's panes are built from this.
#pragma once

#include "analyzer/base/progress.h"
#include "analyzer/base/time_range.h"
#include "analyzer/model/declared/declarations.h"
#include "analyzer/store/trace.h"
#include "analyzer/store/trace_files.h"
#include "analyzer/table/report.h"

namespace ridgeline {

struct ReportOption {
  enum class Kind { text, toggle, choice };
  struct Choice {
    template <class Enum>
    Choice(const char* own_name, const char* own_title, Enum own_value)
        : name(own_name), title(own_title), value(static_cast<int>(own_value)) {}
    const char* name;
    const char* title;
    int value;
  };

  const char* flag;  // without dashes, it is an argument that must be given
  const char* help;
  Kind kind = Kind::text;
  const char* title = nullptr;  // of its control in a pane; null if the viewer has its own way to do the same
  const char* value_name = "";
  const char* example = "";
  std::vector<Choice> choices;  // the default first
  std::vector<std::string> excludes;
  bool may_repeat = false;  // and then its values are the lines of one text

  [[nodiscard]] bool is_required() const { return flag[0] != '-'; }
};

using ReportOptions = std::vector<ReportOption>;

class ReportContext;

struct ReportKind {
  enum class Traces { one, before_and_after, many };

  const char* name;
  const char* title;  // of its pane
  const char* help;
  Report (*make)(ReportContext&);
  ReportOptions options;
  Traces traces = Traces::one;
  size_t brief_rows = 20;      // the default of --limit in a terminal
  bool is_about_host = false;  // so --steps selects the host's time, which may be far ahead of the GPU's
  bool takes_work = false;     // --work
};

// By flag. A toggle that is on has an empty value.
using ReportArguments = std::map<std::string, std::string>;

enum class Audience {
  program,
  terminal,  // which gets the top rows, unless --limit says otherwise
  viewer,
};

struct ReportRequest {
  struct Input {
    fs::path path;
    const Trace* open = nullptr;  // if the caller has it open, and then `path` is not used
    TimeRange time;               // --from and --to override it
  };
  std::vector<Input> traces;
  ReportArguments arguments;
  Declarations declared;
  TraceFiles files;
  ImportProgress progress = [](std::string_view, double) {};
  Audience audience = Audience::program;
  bool wants_figure = false;
};

}  // namespace ridgeline
