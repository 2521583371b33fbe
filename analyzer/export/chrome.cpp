#include "analyzer/export/chrome.h"

#include <fmt/compile.h>
#include <fmt/format.h>
#include <zlib.h>

#include <algorithm>

#include "analyzer/analysis/inspection/inspections.h"
#include "analyzer/base/error.h"
#include "analyzer/base/json.h"
#include "analyzer/base/outputs.h"
#include "analyzer/base/text.h"
#include "analyzer/export/chrome_tracks.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/jobs.h"
#include "analyzer/model/kernels/occupancy.h"

namespace ridgeline {
namespace {

using Place = ChromeTracks::Place;

constexpr size_t kWriteEveryBytes = 1 << 18;
constexpr size_t kMostCachedFragments = 50'000;

// Row ids, because CUDA's own repeat from process to process. HolisticTraceAnalysis keeps event positions in the type
// that fits these, so they start beyond 16 bits.
constexpr int64_t correlation_of(Id launch) { return plus(launch, 1'000'000); }

// Microseconds with three decimals, never through a double.
std::string microseconds(int64_t ns) {
  return fmt::format(FMT_COMPILE("{}{}.{:03}"), ns < 0 ? "-" : "", std::abs(ns / 1000), std::abs(ns % 1000));
}

void put(Json& object, const char* key, int64_t value) {
  if (known(value)) object[key] = value;
}

// An object's members with a comma after each, ready to go before others.
std::string members_of(const Json& object) {
  if (!object.is_object() || object.empty()) return {};
  std::string text = dumped(object).substr(1);
  text.back() = ',';
  return text;
}

Json describe(const Device& device, int64_t id) {
  const DeviceProperties& has = device.properties;
  Json json{{"id", id}, {"name", device.name}};
  put(json, "totalGlobalMem", has.memory_bytes);
  put(json, "computeMajor", has.compute_major);
  put(json, "computeMinor", has.compute_minor);
  put(json, "maxThreadsPerBlock", has.threads_per_block);
  put(json, "maxThreadsPerMultiprocessor", has.threads_per_sm);
  put(json, "regsPerBlock", has.registers_per_block);
  put(json, "warpSize", has.warp_size);
  put(json, "sharedMemPerBlock", has.shared_bytes_per_block);
  put(json, "numSms", has.sms);
  put(json, "regsPerMultiprocessor", has.registers_per_sm);
  put(json, "sharedMemPerBlockOptin", has.shared_bytes_per_block_optin);
  put(json, "sharedMemPerMultiprocessor", has.shared_bytes_per_sm);
  return json;
}

void describe_site(const Site& site, Json& arguments) {
  for (const auto& [key, text] :
       {std::pair{"Source file", &site.file}, {"Source module", &site.module}, {"Call stack", &site.stack}}) {
    if (!text->empty()) arguments[key] = *text;
  }
  put(arguments, "Source line", site.line);
}

class ChromeWriter {
 public:
  ChromeWriter(const Selection& selection, const fs::path& staged, const fs::path& output)
      : selection_(selection),
        trace_(selection.trace()),
        header_(trace_.header()),
        tracks_(header_),
        output_(output),
        file_(gzopen(staged.c_str(), output.extension() == ".gz" ? "wb1" : "wbT"), gzclose) {
    if (file_ == nullptr) fail();
  }

  int64_t write() {
    write_preamble();
    const TimeRange time = selection_.filter().time;
    const auto add_slice = [&](const SliceRow& row) {
      if (row.end() >= time.from && selection_.selects(row)) write_slice(row);
    };
    const auto add_work = [&](const WorkRow& row) {
      if (selection_.selects(row)) write_work(row);
    };
    const auto add_memory = [&](const MemoryRow& row) { write_memory(row); };
    // What began before the selected time and reaches into it belongs in the picture.
    std::vector<Id> lanes = trace_.lanes_of<SliceRow>();
    std::erase_if(lanes, [&](Id lane) { return header_.track_of(lane).kind == TrackKind::samples; });
    trace_.scan_last_before<SliceRow>(lanes, time.from, add_slice);
    trace_.scan<SliceRow>(lanes, time, add_slice);
    selection_.for_each_running_at(time.from, add_work);
    trace_.scan<WorkRow>(trace_.lanes_of<WorkRow>(), time, add_work);
    trace_.scan_last_before<MemoryRow>(trace_.lanes_of<MemoryRow>(), time.from, add_memory);
    trace_.scan<MemoryRow>(trace_.lanes_of<MemoryRow>(), time, add_memory);
    const auto add_counter = [&](const CounterRow& row) { write_counter(row); };
    trace_.scan_last_before<CounterRow>(trace_.lanes_of<CounterRow>(), time.from, add_counter);
    trace_.scan<CounterRow>(trace_.lanes_of<CounterRow>(), time, add_counter);
    if (!selection_.filter().range && selection_.filter().parts.empty()) {
      trace_.scan<FlowRow>(trace_.lanes_of<FlowRow>(), time, [&](const FlowRow& row) { write_flow(row); });
    }
    for (const std::string& event : tracks_.metadata()) add("{}", event);
    buffer_ += "\n]}\n";
    flush();
    if (gzclose(file_.release()) != Z_OK) fail();
    return events_;
  }

 private:
  // The parts of an event that its label or configuration decides.
  struct Fragment {
    std::string head;       // "cat" and "name"
    std::string arguments;  // members
    bool is_mark = false;
    bool mapped = false;
  };

  [[noreturn]] void fail() const { throw Error("cannot write {}: {}.", output_.string(), last_system_error()); }

  void flush() {
    if (gzfwrite(buffer_.data(), 1, buffer_.size(), file_.get()) != buffer_.size()) fail();
    buffer_.clear();
  }

  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    buffer_ += std::exchange(is_first_, false) ? "\n" : ",\n";
    fmt::format_to(std::back_inserter(buffer_), format, std::forward<Values>(values)...);
    if (buffer_.size() >= kWriteEveryBytes) flush();
  }

  void write_preamble() {
    Json top = Json::object();
    if (header_.source != "chrome") top = {{"schemaVersion", 1}, {"deviceProperties", Json::array()}};
    for (Id id = 0; id < std::ssize(header_.devices); ++id) {
      top["deviceProperties"].push_back(describe(header_.devices[id], tracks_.pid_of_device(id)));
    }
    const int64_t rank = trace_.database().integer("SELECT rank FROM trace");
    if (known(rank)) {
      const auto source = std::ranges::find(header_.sources, rank, &Source::rank);
      const Json given = parsed_json(source != header_.sources.end() ? source->distributed_info : "");
      if (given.is_object()) top["distributedInfo"] = given;
      top["distributedInfo"]["rank"] = rank;
    }
    top["displayTimeUnit"] = "ms";
    put(top, "baseTimeNanoseconds", header_.origin_unix_ns);
    top["ridgeline"] = {{"complete", header_.complete()}, {"warnings", Json::array()}};
    for (const Warning& warning : header_.warnings) {
      top["ridgeline"]["warnings"].push_back({{"code", warning.code},
                                              {"count", warning.count},
                                              {"is_loss", warning.is_loss},
                                              {"message", warning.message}});
    }
    if (!known(rank)) top["ridgeline"]["ranks"] = ranks_of_pids();
    // Indented, because HolisticTraceAnalysis finds the rank only with a space after its colon.
    buffer_ = dumped(top, 1);
    buffer_.resize(buffer_.rfind('\n'));
    buffer_ += ",\n\"traceEvents\":[";
  }

  Json ranks_of_pids() const {
    Json ranks = Json::array();
    const auto add_rank = [&](int64_t pid, Id source) {
      if (!known(header_.sources[source].rank)) return;
      ranks.push_back({{"pid", pid}, {"rank", header_.sources[source].rank}});
      put(ranks.back(), "world_size", world_size_of(header_.sources[source]));
    };
    for (Id id = 0; id < std::ssize(header_.processes); ++id)
      add_rank(tracks_.pid_of_process(id), header_.processes[id].source);
    for (Id id = 0; id < std::ssize(header_.devices); ++id)
      add_rank(tracks_.pid_of_device(id), header_.devices[id].source);
    return ranks;
  }

  template <class Key, class Make>
  const Fragment& cached(KeyedMap<Key, Fragment>& cache, std::type_identity_t<Key> key, const Make& make) {
    if (const auto found = cache.find(key); found != cache.end()) return found->second;
    if (cache.size() >= kMostCachedFragments) cache.clear();
    return cache[key] = make();
  }

  std::string head(std::string_view category, Id name) const {
    return fmt::format(R"("cat":{},"name":{})", json_quoted(category), json_quoted(trace_.text(name)));
  }

  // Checked before it is pasted: the text comes from a file.
  std::string stored_arguments(Id id, const ArgumentNumbers& numbers = kNoArgumentNumbers) {
    const auto make = [&] {
      const std::string text = trace_.text(id);
      const bool is_object = text.starts_with("{\"") && text.ends_with('}') && is_json(with_numbers(text, {}));
      return Fragment{.arguments = is_object ? text.substr(1, text.size() - 2) + ',' : ""};
    };
    return with_numbers(cached(arguments_, id, make).arguments, numbers);
  }

  Fragment fragment_of(const Label& label) {
    std::string category = trace_.text(label.category);
    if (label.kind == SliceKind::range) category = "user_annotation";
    if (category == "opencl") category = "cuda_runtime";
    Json arguments = Json::object();
    if (known(label.domain)) arguments["domain"] = trace_.text(label.domain);
    if (label.kind == SliceKind::op || label.kind == SliceKind::range)
      describe_site(trace_.site(label.site), arguments);
    return {head(category, label.name), members_of(arguments) + stored_arguments(label.tensors),
            label.kind == SliceKind::mark};
  }

  Fragment fragment_of(const Config& config, Id device) const {
    const LaunchShape& shape = config.shape;
    Json arguments{{"device", tracks_.pid_of_device(device)}};
    put(arguments, "registers per thread", shape.registers);
    put(arguments, "shared memory", shape.shared_bytes);
    put(arguments, "local memory per thread", shape.local_bytes);
    if (known(shape.grid[0])) arguments["grid"] = shape.grid;
    if (known(shape.block[0])) arguments["block"] = shape.block;
    if (known(shape.global[0])) arguments["global"] = shape.global;
    const DeviceProperties& properties = header_.devices[device].properties;
    if (const Occupancy occupancy = occupancy_of(shape, properties); occupancy.waves && occupancy.fraction) {
      const double blocks_per_sm = *occupancy.waves * static_cast<double>(occupancy.blocks_per_sm);
      arguments["blocks per SM"] = blocks_per_sm;
      arguments["warps per SM"] = blocks_per_sm * static_cast<double>(occupancy.warps_per_block);
      arguments["est. achieved occupancy %"] = std::lround(100 * *occupancy.fraction * std::min(*occupancy.waves, 1.0));
    }
    if (known(config.program)) arguments["program"] = trace_.text(config.program);
    if (known(config.build_options)) arguments["build options"] = trace_.text(config.build_options);
    const char* category = config.kind == WorkKind::kernel   ? "kernel"
                           : config.kind == WorkKind::memcpy ? "gpu_memcpy"
                                                             : "gpu_memset";
    return {head(category, config.name), members_of(arguments), false, config.memory == MemoryKind::mapped};
  }

  static std::string without_last_comma(std::string members) {
    if (!members.empty()) members.pop_back();
    return members;
  }

  // Correlation ids are renumbered, so those that point at other events cannot stay as they are.
  std::string own_arguments(const SliceRow& row) {
    if (holds_inspections(header_.track_of(row.lane))) {
      Json found = parsed_json(with_numbers(trace_.text(row.arguments), row.numbers));
      if (const std::optional<WorkRow> work = launch_inspected_in(trace_, row, found))
        found[kInspectedLaunchKey] = correlation_of(work->launch);
      return members_of(found);
    }
    std::string members = stored_arguments(row.arguments, row.numbers);
    if (!known(row.numbers[kEventIndex]) || members.find(kAwaitedCallKey) == std::string::npos) return members;
    ArgumentNumbers numbers = row.numbers;
    numbers[kEventIndex] = -1;
    return stored_arguments(row.arguments, numbers);
  }

  void write_slice(const SliceRow& row) {
    ++events_;
    const Fragment& label = cached(labels_, row.label, [&] { return fragment_of(trace_.label(row.label)); });
    std::string arguments = label.arguments + own_arguments(row);
    if (known(row.correlation) && known(row.duration))
      arguments += fmt::format(R"("correlation":{},)", correlation_of(row.id));
    arguments = without_last_comma(std::move(arguments));

    const Track& track = header_.track_of(row.lane);
    if (track.kind == TrackKind::async) {
      const int64_t pid = tracks_.pid_of_process(track.process);
      const auto add_point = [&](char phase, int64_t time, std::string_view members) {
        add(R"({{"ph":"{}",{},"id2":{{"local":"{:#x}"}},"pid":{},"tid":{},"ts":{},"args":{{{}}}}})", phase, label.head,
            row.id, pid, pid, microseconds(time), members);
      };
      add_point(label.is_mark ? 'n' : 'b', row.start, arguments);
      if (!label.is_mark && known(row.duration)) add_point('e', row.end(), "");
      return;
    }
    const bool overlaps =
        track.kind == TrackKind::thread ? (row.flags & kCrossing) != 0 : header_.lanes.at(row.lane).depth > 0;
    const Place place = tracks_.place_of(row.lane, overlaps);
    if (overlaps && (row.flags & kMayStartWork) != 0) launches_apart_.insert(row.id);
    // An unfinished slice is a begin without an end.
    const bool is_complete = !label.is_mark && known(row.duration);
    const char* phase = is_complete ? R"("X")" : label.is_mark ? R"("i","s":"t")" : R"("B")";
    add(R"({{"ph":{},{},"pid":{},"tid":{},"ts":{}{},"args":{{{}}}}})", phase, label.head, place.pid, place.tid,
        microseconds(row.start), is_complete ? ",\"dur\":" + microseconds(row.duration) : "", arguments);
    if (known(row.numbers[kSequenceNumber]) && !overlaps) write_backward_arrow(row, place);
  }

  void write_backward_arrow(const SliceRow& row, Place target) {
    const std::optional<BackwardLinkRow> found = trace_.backward_link(row.id);
    if (!found || row.duration <= 0) return;
    const BackwardLinkRow& link = *found;
    // PyTorch draws it to the node, not to the engine's slice around it.
    if (selection_.filter().range || !selection_.filter().parts.empty() ||
        !selection_.filter().time.contains(link.forward_start) ||
        means(trace_.text(trace_.label(row.label).name), Meaning::backward_wrapper)) {
      return;
    }
    add_arrow("fwdbwd", correlation_of(row.id), tracks_.place_of(link.forward_lane, false), link.forward_start, target,
              row.start);
  }

  void add_arrow(std::string_view category, Id id, Place source, int64_t from_ns, Place target, int64_t to_ns) {
    add(R"({{"ph":"s","id":{0},"pid":{1},"tid":{2},"ts":{3},"cat":"{4}","name":"{4}"}})", id, source.pid, source.tid,
        microseconds(from_ns), category);
    add(R"({{"ph":"f","id":{0},"pid":{1},"tid":{2},"ts":{3},"cat":"{4}","name":"{4}","bp":"e"}})", id, target.pid,
        target.tid, microseconds(to_ns), category);
  }

  void write_work(const WorkRow& row) {
    if (trace_.config(row.config).kind == WorkKind::failed) return;
    // Work without times is dated 0, as PyTorch writes it.
    const bool timed = known(row.duration);
    ++events_;
    const Track& track = header_.track_of(row.lane);
    const Fragment& config = cached(configs_, {row.config, track.device},
                                    [&] { return fragment_of(trace_.config(row.config), track.device); });
    const Place place = tracks_.place_of(row.lane, header_.lanes.at(row.lane).depth > 0);
    std::string arguments = config.arguments + stored_arguments(row.arguments, {row.external_id});
    if (known(row.captured_path())) {
      const Label captured = trace_.label(row.op_label);
      arguments += R"("captured operator":)" + json_quoted(trace_.text(captured.name)) + "," +
                   stored_arguments(captured.tensors);
    }
    const auto add_argument = [&](std::string_view key, int64_t value) {
      if (known(value)) fmt::format_to(std::back_inserter(arguments), FMT_COMPILE("\"{}\":{},"), key, value);
    };
    add_argument("stream", track.number);
    add_argument("correlation", correlation_of(row.launch));
    if (header_.processes.size() > 1) add_argument("launching pid", tracks_.pid_of_process(track.process));
    add_argument("graph id", row.graph);
    add_argument("graph node id", row.graph_node);
    add_argument(config.mapped ? "mapped bytes" : "bytes", row.bytes);
    if (known(row.bytes) && row.duration > 0 && !config.mapped) {
      arguments += fmt::format(R"~("memory bandwidth (GB/s)":{},)~",
                               static_cast<double>(row.bytes) / static_cast<double>(row.duration));
    }
    add(R"({{"ph":"X",{},"pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}})", config.head, place.pid, place.tid,
        microseconds(timed ? row.start : 0), microseconds(timed ? row.duration : 0),
        without_last_comma(std::move(arguments)));
    if (timed) write_arrow(row, place);
  }

  void write_arrow(const WorkRow& row, Place target) {
    // Viewers reject an arrow that points back in time, or whose end has no slice to hold on to.
    if (!known(row.launch) || row.launch_lead <= 0 || row.duration == 0 || row.launch_duration == 0) return;
    const int64_t launch_start = row.start - row.launch_lead;
    if (!selection_.filter().time.contains(launch_start)) return;
    const Place source = tracks_.place_of(row.launch_lane, launches_apart_.contains(row.launch));
    // An arrow has one head, so further nodes of a graph get ids of their own.
    const Id id = correlation_of(row.launch_position == 0 ? row.launch : row.id);
    add_arrow("ac2g", id, source, launch_start, target, row.start);
  }

  void write_sample(const Track& track, const std::string& name, const char* series, int64_t time_ns,
                    const Json& value) {
    const int64_t pid = tracks_.pid_of_process(track.process);
    // An imported trace keeps the marks that these curves come from.
    const bool is_derived = is_of_pytorchs_memory(track) && header_.source == "kineto";
    add(R"({{"ph":"C",{}"name":{},"pid":{},"tid":{},"ts":{},"args":{{"{}":{}}}}})",
        is_derived ? R"("cat":"memory_curve",)" : "", json_quoted(name), pid, pid,
        microseconds(std::max({time_ns, header_.start_ns, selection_.filter().time.from})), series, dumped(value));
  }

  void write_memory(const MemoryRow& row) {
    const Track& track = header_.track_of(row.lane);
    write_sample(
        track,
        known(track.device) ? fmt::format("GPU {} memory in use", tracks_.pid_of_device(track.device)) : track.name,
        "bytes", row.start, row.in_use);
  }

  void write_counter(const CounterRow& row) {
    ++events_;
    const Track& track = header_.track_of(row.lane);
    write_sample(
        track,
        known(track.device) ? fmt::format("GPU {} {}", tracks_.pid_of_device(track.device), track.name) : track.name,
        "value", row.start, row.value);
  }

  // Points that slices carried may differ in name, which would part them here, so each arrow is a flow of its own.
  void write_flow(const FlowRow& row) {
    if (!known(row.previous) || row.start - row.previous_lead < selection_.filter().time.from) return;
    ++events_;
    const Fragment& label = cached(labels_, row.label, [&] { return fragment_of(trace_.label(row.label)); });
    const auto add_point = [&](std::string_view phase, Id lane, int64_t time, const std::string& arguments) {
      const Place place = tracks_.place_of(lane, false);
      add(R"({{"ph":{},{},"id":{},"pid":{},"tid":{},"ts":{},"args":{{{}}}}})", phase, label.head, row.id, place.pid,
          place.tid, microseconds(time), arguments);
    };
    add_point(R"("s")", row.previous_lane, row.start - row.previous_lead, "");
    add_point(row.step == FlowStep::end_at_next_slice ? R"("f")" : R"("f","bp":"e")", row.lane, row.start,
              without_last_comma(stored_arguments(row.arguments)));
  }

  const Selection& selection_;
  const Trace& trace_;
  const Header& header_;
  ChromeTracks tracks_;
  const fs::path& output_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
  std::string buffer_;
  bool is_first_ = true;
  int64_t events_ = 0;
  KeyedMap<Id, Fragment> labels_;
  KeyedMap<ConfigKey, Fragment> configs_;
  KeyedMap<Id, Fragment> arguments_;
  std::set<Id> launches_apart_;
};

}  // namespace

int64_t export_chrome(const Selection& selection, const fs::path& output) {
  int64_t events = 0;
  write_output(output, {selection.trace().database().path()},
               [&](const fs::path& staged) { events = ChromeWriter(selection, staged, output).write(); });
  return events;
}

}  // namespace ridgeline
