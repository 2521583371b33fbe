#include "analyzer/sources/chrome/capture_trace.h"

#include <algorithm>
#include <map>

#include "analyzer/base/json.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/parallel_parser.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/common/call_roles.h"

namespace ridgeline {
namespace {

// An operator, or a call that adds a node to the graph.
struct Captured {
  int64_t start;
  int64_t end;
  Id label;  // kUnknown for a call
  Id arguments;
  int64_t rows;  // of an operator's first input
  int64_t correlation;
};

struct Capture {
  int64_t end = kForever;
  // Work on several streams is not replayed in the order of its capture.
  bool has_branches = false;
  std::vector<Captured> events;
};

int64_t rows_of_first_input(const std::string& tensors) {
  const Json sizes = member(parsed_json(tensors), kSizesKey);
  return sizes.is_array() && !sizes.empty() && sizes[0].is_array() && sizes[0].size() > 1 ? number_of(sizes[0][0])
                                                                                          : kUnknown;
}

class CaptureTrace {
 public:
  CaptureTrace(const fs::path& path, TraceWriter& writer) : path_(path), writer_(writer) {}

  // Most of such a file is warm-up, so a first pass finds the times that matter.
  std::vector<BorrowedGraphs::Graph> read(const std::function<void(double)>& progress) {
    scan([this](const ChromeEvent& event) { note_edge(event); }, [&](double part) { progress(part / 2); });
    for (auto& [thread, captures] : captures_) {
      for (auto& [start, capture] : captures) {
        if (const auto end = ends_[thread].upper_bound(start); end != ends_[thread].end()) capture.end = *end;
      }
    }
    scan([this](const ChromeEvent& event) { add(event); }, [&](double part) { progress((1 + part) / 2); });
    std::vector<BorrowedGraphs::Graph> graphs;
    for (auto& [thread, captures] : captures_) {
      for (auto& [start, capture] : captures) {
        if (capture.end != kForever && !capture.has_branches) graphs.push_back(graph_of(capture.events));
      }
    }
    return graphs;
  }

 private:
  void scan(const std::function<void(const ChromeEvent&)>& take, std::function<void(double)> progress) {
    ParallelParser parser([&](const ChromeEvent& event) {
      if (event.phase == 'X' && known(event.start_ns) && event.duration_ns >= 0) take(event);
    });
    JsonScanner(path_, {[&](std::string_view text) { parser.add(text); },
                        [](std::string_view) { return false; },
                        {},
                        std::move(progress)})
        .scan();
    parser.finish();
  }

  void note_edge(const ChromeEvent& event) {
    if (slice_kind_of(event.category) != SliceKind::call) return;
    if (holds(event.name, "StreamBeginCapture")) captures_[std::string(event.tid)][event.start_ns];
    if (holds(event.name, "StreamEndCapture")) ends_[std::string(event.tid)].insert(event.start_ns);
  }

  Capture* capture_around(const ChromeEvent& event) {
    const auto captures = captures_.find(event.tid);
    if (captures == captures_.end()) return nullptr;
    const auto later = captures->second.upper_bound(event.start_ns);
    return later != captures->second.begin() && event.start_ns < std::prev(later)->second.end
               ? &std::prev(later)->second
               : nullptr;
  }

  void add(const ChromeEvent& event) {
    Capture* capture = capture_around(event);
    if (capture == nullptr) return;
    Captured own{event.start_ns, event.start_ns + event.duration_ns, kUnknown, kUnknown, kUnknown, event.correlation};
    const SliceKind kind = slice_kind_of(event.category);
    if (kind == SliceKind::call) {
      capture->has_branches = capture->has_branches || holds(event.name, "StreamWaitEvent");
      const CallRole role = role_of_call(event.name);
      if (role == CallRole::launch || role == CallRole::copy) capture->events.push_back(own);
    } else if (kind == SliceKind::op) {
      Label label{.kind = kind, .name = writer_.text(event.name), .category = writer_.text(event.category)};
      if (event.arguments != nullptr) {
        label.tensors = writer_.arguments(event.arguments->tensors);
        own.arguments = writer_.arguments(arguments_that_size_work(event.arguments->rest));
        own.rows = rows_of_first_input(event.arguments->tensors);
      }
      own.label = writer_.label(label);
      capture->events.push_back(own);
    }
  }

  BorrowedGraphs::Graph graph_of(std::vector<Captured>& events) {
    std::ranges::sort(events, {},
                      [](const Captured& each) { return std::tuple(each.start, -each.end, !known(each.label)); });
    struct Running {
      const Captured* event;
      bool has_work = false;
      bool has_own_work = false;
    };
    std::vector<Running> running;
    std::map<int64_t, int64_t> nodes_by_rows;
    BorrowedGraphs::Graph graph;
    int64_t last_correlation = kUnknown;
    for (const Captured& event : events) {
      while (!running.empty() && running.back().event->end <= event.start) running.pop_back();
      if (known(event.label)) running.push_back({&event});
      // A driver's call shares the number of the runtime's call that made it.
      if (known(event.label) || std::exchange(last_correlation, event.correlation) == event.correlation) continue;
      Id path = kUnknown;
      for (Running& each : running) {
        path = writer_.captured_level(
            {.caller = path,
             .label = each.event->label,
             .arguments = each.event->arguments,
             .is_first_node = !std::exchange(each.has_work, true),
             .operator_label = each.event->label,
             .is_first_own_work = &each == &running.back() && !std::exchange(each.has_own_work, true)});
      }
      graph.paths.push_back(path);
      if (!running.empty() && running.back().event->rows > 0) ++nodes_by_rows[running.back().event->rows];
    }
    // Most operators have a row for each token.
    if (!nodes_by_rows.empty())
      graph.tokens = std::ranges::max_element(nodes_by_rows, {}, [](const auto& entry) { return entry.second; })->first;
    return graph;
  }

  const fs::path& path_;
  TraceWriter& writer_;
  // By thread, and then by start.
  std::map<std::string, std::map<int64_t, Capture>, std::less<>> captures_;
  std::map<std::string, std::set<int64_t>> ends_;
};

}  // namespace

void read_capture_traces(const std::vector<fs::path>& files, Ingest& ingest, const ImportProgress& progress) {
  for (int64_t position = 0; position < std::ssize(files); ++position) {
    const auto overall = [&](double part) {
      progress("reading graphs", (static_cast<double>(position) + part) / static_cast<double>(files.size()));
    };
    for (BorrowedGraphs::Graph& graph : CaptureTrace(files[position], ingest.writer()).read(overall)) {
      graph.file = position;
      if (graph.tokens > 0) ingest.borrowed_graphs().add(std::move(graph));
    }
  }
}

}  // namespace ridgeline
