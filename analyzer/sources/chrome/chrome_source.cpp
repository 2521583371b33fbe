
#include <algorithm>
#include <charconv>
#include <cmath>

#include "analyzer/base/error.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/sources/chrome/chrome_catalog.h"
#include "analyzer/sources/chrome/chrome_feed.h"
#include "analyzer/sources/chrome/memory_reports.h"
#include "analyzer/sources/chrome/parallel_parser.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/common/call_roles.h"
#include "analyzer/sources/common/cuda_events.h"
#include "analyzer/sources/common/kernel_names.h"
#include "analyzer/sources/common/python_frames.h"
#include "analyzer/sources/format.h"

namespace ridgeline {
namespace {

constexpr size_t kMostRememberedAsyncIds = 100'000;
constexpr int kLongestAsyncSearch = 64;

bool is_among(std::string_view text, std::initializer_list<std::string_view> choices) {
  return std::ranges::count(choices, text) > 0;
}

int64_t key_of(std::initializer_list<std::string_view> parts, int64_t seed = 0) {
  auto key = static_cast<uint64_t>(seed);
  for (const std::string_view part : parts) key = key * 1'000'003 + std::hash<std::string_view>{}(part);
  return static_cast<int64_t>(key >> 1);
}

// What PyTorch draws about itself, or what the sweep works out again: its arrows, its ranges on the GPU, and
// our export's curves of its memory.
bool is_redundant(const ChromeEvent& event) {
  if (event.phase == 's' || event.phase == 'f') {
    return is_among(event.category, {"ac2g", "async_gpu", "fwdbwd", "forward_backward"}) ||
           (event.category == "async" && event.name == "launch");
  }
  if (event.phase == 'i') return event.pid == "Traces" || event.name == "Record Window End";
  return is_among(event.category, {"gpu_user_annotation", "memory_curve"}) ||
         (event.category == "Trace" && is_among(event.pid, {"Spans", "Traces"}));
}

class ChromeSource {
 public:
  ChromeSource(const fs::path& path, Ingest& ingest, const InputPlace& place)
      : path_(path), ingest_(ingest), writer_(ingest.writer()), place_(place), catalog_(path, writer_, place) {}

  void read(const ImportProgress& progress) {
    // Beside other files, the origin is needed before the first event, and it may be the file's last member.
    const bool is_among_others = known(place_.rank);
    if (is_among_others) {
      scan([](std::string_view) {}, [&](double fraction) { progress("reading", fraction / 2); });
      feed_.zero_ns = ingest_.offset_of(preamble_.origin_unix_ns());
    }
    ParallelParser parser([this](const ChromeEvent& event) { add(event); });
    const JsonScanner::Result result =
        scan([&](std::string_view text) { parser.add(text); },
             [&](double fraction) { progress("reading", is_among_others ? (1 + fraction) / 2 : fraction); });
    parser.finish();
    ingest_.borrowed_graphs().end_file();
    require_events(result);
    damaged_ += feed_.finish(is_kineto_);
    Header& header = ingest_.header();
    header.count(Anomaly::damaged_events, result.stray_values + damaged_);
    header.count(Anomaly::file_cut_short, result.cut_short ? 1 : 0);
    if (!is_among_others) ingest_.offset_of(preamble_.origin_unix_ns());
    ingest_.add_format(is_kineto_ || preamble_.has_schema_version ? "kineto" : "chrome");
    ingest_.reach_back_to(feed_.earliest_ns());
    catalog_.finish(preamble_, feed_.zero_ns);
    // Our own export brings its losses along, and may hold only part of a trace.
    if (preamble_.is_own_export || catalog_.has_unowned_work()) {
      for (const Id track : catalog_.launching_tracks()) ingest_.captures().excuse_process_of(track);
    }
  }

 private:
  JsonScanner::Result scan(std::function<void(std::string_view)> on_event, std::function<void(double)> progress) {
    preamble_ = {};
    return JsonScanner(path_, {std::move(on_event), ChromePreamble::wants,
                               std::bind_front(&ChromePreamble::read, &preamble_), std::move(progress)})
        .scan();
  }

  void require_events(const JsonScanner::Result& result) const {
    if (!result.has_events && result.cut_short) {
      throw Error("{} is cut short or damaged before its first event. Copy it again, or record it again.",
                  path_.string());
    }
    if (!result.has_events) throw Error("{} is JSON but not a trace: it has no list of trace events.", path_.string());
    if (understood_ == 0 && result.stray_values + damaged_ > 0) {
      throw Error("{} is JSON but not a trace: nothing in its list has a \"ph\" and a \"ts\" in microseconds.",
                  path_.string());
    }
  }

  void add(const ChromeEvent& from) {
    using Health = ChromeEvent::Health;
    // Some writers end their list with {}, to be spared the last comma.
    if (from.health == Health::empty) return;
    if (from.health == Health::damaged || from.phase == 0 || (from.phase != 'M' && !known(from.start_ns))) {
      ++damaged_;
      return;
    }
    if (from.health == Health::mended) ingest_.header().count(Anomaly::mended_events);
    ++understood_;
    if (is_redundant(from)) return;
    add_by_phase(from);
    if (from.reports_memory()) add_memory_report(from, host_track(from, TrackKind::thread), writer_, feed_);
    if (!from.bind_id.empty() && (from.flows_in || from.flows_out)) {
      add_flow(from, !from.flows_in ? FlowStep::start : from.flows_out ? FlowStep::step : FlowStep::end);
    }
  }

  void add_by_phase(const ChromeEvent& from) {
    switch (from.phase) {
      case 'X': return work_kind_of(from.category) ? add_work(from, *work_kind_of(from.category)) : add_complete(from);
      case 'B': return add_slice(from, {.correlation = kDurationKey}, TrackKind::thread, slice_kind_of(from.category));
      case 'E': return add_end(from, TrackKind::thread, kDurationKey);
      case 'b':
      case 'S':
        return add_slice(from, {.correlation = begin_async(from)}, TrackKind::async, slice_kind_of(from.category));
      case 'e':
      case 'F': return add_end(from, TrackKind::async, end_async(from));
      case 'i':
      case 'I':
      case 'R':
      case 'P': return add_slice(from, {.end = start_of(from)}, TrackKind::thread, SliceKind::mark);
      case 'n':
      case 'T':
      case 'p': return add_slice(from, {.end = start_of(from)}, TrackKind::async, SliceKind::mark);
      case 's': return add_flow(from, FlowStep::start);
      case 't': return add_flow(from, FlowStep::step);
      case 'f': return add_flow(from, from.binds_to_enclosing ? FlowStep::end : FlowStep::end_at_next_slice);
      case 'C': return add_counters(from);
      case 'M': return catalog_.add_metadata(from);
      default: return ingest_.header().count(Anomaly::events_not_imported);
    }
  }

  [[nodiscard]] int64_t start_of(const ChromeEvent& from) const { return from.start_ns + feed_.zero_ns; }

  // Returns the id of its tensors.
  Id store_arguments(const ChromeEvent& from, Event& event) {
    ArgumentTexts* texts = from.arguments;
    if (texts == nullptr) return kUnknown;
    if (!known(texts->rest_id)) texts->rest_id = writer_.arguments(texts->rest);
    if (!known(texts->tensors_id)) texts->tensors_id = writer_.arguments(texts->tensors);
    event.arguments = texts->rest_id;
    return texts->tensors_id;
  }

  static std::string_view async_pid(const ChromeEvent& from) { return from.id_is_global ? "" : from.pid; }
  static int64_t async_id(const ChromeEvent& from) {
    return key_of({async_pid(from), from.category, from.scope, from.id});
  }

  int64_t begin_async(const ChromeEvent& from) {
    if (open_async_.size() >= kMostRememberedAsyncIds) open_async_.clear();
    const int64_t key = key_of({from.name}, async_id(from));
    open_async_.emplace(async_id(from), key);
    return key;
  }

  // An end without a name closes the latest begin with its id.
  int64_t end_async(const ChromeEvent& from) {
    const int64_t key = key_of({from.name}, async_id(from));
    const int64_t id = async_id(from);
    auto begun = open_async_.upper_bound(id);
    for (int left = kLongestAsyncSearch; left > 0 && begun != open_async_.begin(); --left) {
      if ((--begun)->first != id) break;
      if (begun->second == key || from.name.empty()) return open_async_.extract(begun).mapped();
    }
    return key;
  }

  // A slice that had not ended when recording did has a negative duration.
  void add_complete(const ChromeEvent& from) {
    const int64_t end_ns = from.duration_ns >= 0 ? start_of(from) + from.duration_ns : kUnknown;
    add_slice(from, {end_ns, from.correlation}, TrackKind::thread, slice_kind_of(from.category));
  }

  Id host_track(const ChromeEvent& from, TrackKind kind) {
    return kind == TrackKind::thread ? catalog_.host_track(kind, from.pid, from.tid)
                                     : catalog_.host_track(kind, async_pid(from));
  }

  Id site_of(const ChromeEvent& from, SliceKind kind) {
    if (from.category == "python_function") return writer_.site(site_of_frame(from.name));
    if (kind != SliceKind::op && kind != SliceKind::range) return kUnknown;
    const Site stated{std::string(from.file), from.line, std::string(from.module)};
    return writer_.site(stated != Site{} ? stated : site_of_stack(from.stack));
  }

  void add_slice(const ChromeEvent& from, const SliceEvent& times, TrackKind track, SliceKind kind) {
    Event event{.start = start_of(from), .payload = times};
    SliceEvent& slice = *event.as<SliceEvent>();
    is_kineto_ = is_kineto_ || kind == SliceKind::call || from.category == "cpu_op";
    const Label label{
        .kind = kind,
        .role = kind == SliceKind::call ? role_of_call(from.name) : CallRole::other,
        .name = writer_.text(from.name),
        .category = writer_.text(from.category),
        .domain = writer_.text(from.domain),
        .tensors = store_arguments(from, event),
        .pass = kind == SliceKind::op || kind == SliceKind::range ? pass_opened_by(from.name) : Pass::forward,
        .site = site_of(from, kind)};
    slice.set_label(writer_.label(label), label);
    slice.numbers = from.numbers;
    const bool is_profilers = kind == SliceKind::overhead && known(slice.end);
    event.track = is_profilers ? catalog_.overhead_track(from.name) : host_track(from, track);
    if (kind == SliceKind::call) flag_cuda_call(ingest_, event, from.name);
    if (kind == SliceKind::generic && track == TrackKind::thread &&
        !is_among(from.category, {"cuda_sync", "cuda_event", "python_function"})) {
      // PyTorch's backends for other makers' devices name their categories so.
      const bool is_work = from.category.ends_with("_kernel") || from.category.ends_with("_memcpy");
      is_work ? ingest_.header().count(Anomaly::unknown_device_events) : catalog_.note_plain_slice(event.track);
    }
    if ((slice.flags & kMayStartWork) != 0) {
      catalog_.note_launch(event.track, from.correlation);
      if (label.role == CallRole::graph_launch) ingest_.borrowed_graphs().note_launch(event.track, from.correlation);
      if (from.name == "hipExtModuleLaunchKernel" || from.name == "hipHccModuleLaunchKernel")
        launches_in_threads_.set(from.correlation, true);
    }
    feed_.add(event);
  }

  void add_end(const ChromeEvent& from, TrackKind track, int64_t key) {
    Event event{.start = start_of(from), .track = host_track(from, track), .payload = EndEvent{key}};
    store_arguments(from, event);
    feed_.add(event);
  }

  void add_flow(const ChromeEvent& from, FlowStep step) {
    const bool is_bound = !from.bind_id.empty();
    const int64_t key = is_bound
                            ? key_of({from.bind_id}, place_.position)
                            : key_of({from.id_is_local ? from.pid : "", from.category, from.name, from.scope, from.id},
                                     place_.position);
    const Id label = writer_.label({.name = writer_.text(from.name), .category = writer_.text(from.category)});
    Event event{
        .start = start_of(from), .track = host_track(from, TrackKind::thread), .payload = FlowEvent{key, label, step}};
    if (!is_bound) store_arguments(from, event);
    feed_.add(event);
  }

  // Each argument is a series of its own.
  void add_counters(const ChromeEvent& from) {
    for (const auto& [series, text] : from.values) {
      double value = 0;
      const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
      if (error != std::errc{} || end != text.end() || !std::isfinite(value)) {
        ingest_.header().count(Anomaly::events_not_imported);
        continue;
      }
      std::string name(from.name);
      if (!from.id.empty()) name += fmt::format("[{}]", from.id);
      if (series != "value") name += fmt::format(" {}", series);
      feed_.add({.start = start_of(from),
                 .track = catalog_.host_track(TrackKind::counter, from.pid, name),
                 .payload = CounterEvent{value}});
    }
  }

  void add_work(const ChromeEvent& from, WorkKind kind) {
    is_kineto_ = true;
    ingest_.borrowed_graphs().note_work(from.correlation);
    Config config{.kind = kind, .name = kernel_names_.id_of(from.name), .shape = from.shape};
    if (!known(from.shape.global[0]) && launches_in_threads_.find(from.correlation) != nullptr)
      config.shape = with_grid_in_blocks(from.shape);
    if (kind == WorkKind::memcpy) describe_copy(from.name, config);
    if (known(from.mapped_bytes)) config.memory = MemoryKind::mapped;
    Event event{.start = start_of(from),
                .track = catalog_.stream_track(from),
                .payload = WorkEvent{.end = from.duration_ns >= 0 ? start_of(from) + from.duration_ns : kUnknown,
                                     .correlation = from.correlation,
                                     .external_id = from.numbers[kExternalId],
                                     .bytes = value_or(from.bytes, from.mapped_bytes),
                                     .graph_node = from.graph_node > 0 ? from.graph_node : kUnknown,
                                     .graph = from.graph > 0 ? from.graph : kUnknown,
                                     .config = writer_.config(config),
                                     .kind = kind}};
    store_arguments(from, event);
    feed_.add(event);
  }

  const fs::path& path_;
  Ingest& ingest_;
  TraceWriter& writer_;
  InputPlace place_;
  ChromeCatalog catalog_;
  KernelNameStore kernel_names_{writer_};
  ChromePreamble preamble_;
  // Of calls that give their grid in threads. PyTorch writes a call before its kernel.
  RecentMap<int64_t, bool> launches_in_threads_{500'000};
  std::multimap<int64_t, int64_t> open_async_;  // the keys of begins, by their id
  ChromeFeed feed_{ingest_};
  int64_t understood_ = 0;
  int64_t damaged_ = 0;
  bool is_kineto_ = false;
};

// Ends a scan that wants only what comes before the events.
struct FirstEvent : std::exception {
  explicit FirstEvent(std::string_view text) : has_phase(text.find("\"ph\"") != std::string_view::npos) {}
  bool has_phase;
};

[[noreturn]] void stop_at_event(std::string_view text) { throw FirstEvent(text); }

// A job's settings and metrics are JSON too.
bool holds_trace_events(const SourceFile& file) {
  bool describes_devices = false;
  const auto note_key = [&](std::string_view key) {
    describes_devices = describes_devices || key == "deviceProperties" || key == "schemaVersion";
    return false;
  };
  try {
    const JsonScanner::Result result = JsonScanner(file.path, {stop_at_event, note_key, {}, [](double) {}}).scan();
    if (describes_devices && result.has_events) return true;
    if (result.cut_short) throw Error("{} is cut short.", file.path.string());
    return false;
  } catch (const FirstEvent& first) {
    return first.has_phase || file.start.find("\"traceEvents\"") != std::string_view::npos;
  }
}

// PyTorch describes its job before its events.
int64_t rank_in_preamble(const SourceFile& file) {
  ChromePreamble preamble;
  try {
    JsonScanner(file.path, {stop_at_event, ChromePreamble::wants, std::bind_front(&ChromePreamble::read, &preamble),
                            [](double) {}})
        .scan();
  } catch (const FirstEvent&) {
    return preamble.source.rank;
  }
  return preamble.source.rank;
}

}  // namespace

SourceFormat chrome_format() {
  return {"PyTorch and Chrome traces", [](const SourceFile& file) { return looks_like_json(file.start); },
          [](const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
            ChromeSource(file.path, ingest, place).read(progress);
          },
          holds_trace_events, rank_in_preamble};
}

}  // namespace ridgeline
