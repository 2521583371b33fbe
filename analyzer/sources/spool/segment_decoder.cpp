#include "analyzer/sources/spool/segment_decoder.h"

#include <fmt/ranges.h>

#include <cmath>

#include "analyzer/base/text.h"
#include "analyzer/model/programs/scanning.h"
#include "analyzer/sources/common/cuda_events.h"
#include "analyzer/sources/spool/inspection_description.h"
#include "schemas/cuda_calls.h"
#include "schemas/inspected.h"

namespace ridgeline {
namespace {

using spool::Api;
using spool::RecordType;
using spool::SpanKind;

constexpr std::array kApiCategories{"cuda_runtime", "cuda_driver", "opencl", "nvtx", "python_gc"};
constexpr size_t kLargestSegmentBytes = 1 << 24;

// Keeps the keys of operators apart from those of calls and ranges.
constexpr int64_t kFirstOperatorKey = int64_t{1} << 61;

uint8_t launch_flags(const spool::Call& call) {
  const auto role = static_cast<CallRole>(call.role);

  if (call.status != 0) return starts_work(role) && call.api != Api::opencl ? uint8_t{kMayStartWork} : 0;
  if (!starts_work(role) || call.captured != 0) return 0;
  if (call.may_run_nothing != 0) return kMayStartWork;
  // CUDA reports nothing for an empty copy, or one within the host.
  return role == CallRole::copy && call.api != Api::opencl ? kMayStartWork : kMayStartWork | kMustStartWork;
}

std::string json_payload(spool::PayloadType type, uint64_t bits) {
  if (type == spool::PayloadType::unsigned_integer) return std::to_string(bits);
  if (type == spool::PayloadType::signed_integer) return std::to_string(static_cast<int64_t>(bits));
  const auto real = std::bit_cast<double>(bits);
  return std::isfinite(real) ? fmt::to_string(real) : "null";
}

// A text, and what follows its zero byte.
std::pair<std::string_view, std::string_view> parts_of(std::string_view bytes) {
  const std::string_view text = scanning::take_until(bytes, '\0');
  return {text, bytes};
}

std::string json_of_fields(std::string_view fields) {
  std::string object;
  for (ByteReader reader(fields); !reader.empty();) {
    const auto field = reader.take<spool::PayloadField>();
    const auto type = static_cast<spool::PayloadType>(field.type);
    const std::string_view name = reader.take_text();
    const std::string_view text = reader.take_text();
    add_member(object, name, type == spool::PayloadType::text ? json_quoted(text) : json_payload(type, field.bits));
  }
  return object;
}

}  // namespace

SegmentDecoder::SegmentDecoder(TraceWriter& writer, ProgramTexts& texts, std::string_view segment,
                               const std::string& host, int64_t origin_ns)
    : writer_(writer), texts_(texts), segment_(segment), host_(host), origin_ns_(origin_ns) {
  require_intact(segment.size() >= sizeof(spool::SegmentHeader) && segment.size() <= kLargestSegmentBytes);
}

std::optional<Event> SegmentDecoder::decode(std::string_view bytes) {
  ByteReader record(bytes);
  switch (type_of(bytes)) {
    case RecordType::unwritten: break;
    case RecordType::process_group:
    case RecordType::definition: return std::nullopt;
    case RecordType::thread_name: name_thread(record.take<spool::ThreadName>()); return std::nullopt;
    case RecordType::note: add_note(record.take<spool::Note>()); return std::nullopt;
    case RecordType::call: return event_of(record.take<spool::Call>());
    case RecordType::stream_wait: return event_of(record.take<spool::StreamWait>());
    case RecordType::begin: return event_of(record.take<spool::Begin>());
    case RecordType::end: return event_of(record.take<spool::End>());
    case RecordType::overhead: return event_of(record.take<spool::Overhead>());
    case RecordType::inspection: return event_of(record.take<spool::Inspection>());
    case RecordType::work: return event_of(record.take<spool::Work>());
    case RecordType::allocation: return event_of(record.take<spool::Allocation>());
    case RecordType::operator_begin: return event_of(record.take<spool::Operator>());
    case RecordType::operator_end: return event_of(record.take<spool::OperatorEnd>());
    case RecordType::sample: return event_of(record.take<spool::Sample>());
    case RecordType::tensor_memory: return event_of(record.take<spool::TensorMemory>());
  }
  throw DamagedSpool();
}

int64_t SegmentDecoder::time(int64_t clock_ns) const {
  require_intact(clock_ns > -kLargestTimeNs / 2 && clock_ns < kLargestTimeNs / 2);
  return clock_ns - origin_ns_;
}

// Not before its first record: a process that recorded nothing is not in the trace. ProcessRanks gives it its rank.
Id SegmentDecoder::process() {
  if (!known(process_)) {
    const spool::SegmentHeader& header = header_of(segment_);
    process_ = writer_.process(
        {.source = writer_.source({.host = host_}),
         .pid = header.pid,
         .instance = static_cast<int64_t>(header.process_instance),
         .name = {header.process_name.data(), strnlen(header.process_name.data(), header.process_name.size())}});
  }
  return process_;
}

Id SegmentDecoder::track(TrackKind kind, int64_t number, spool::Ref device, spool::Ref name) {
  const auto found = tracks_.find({kind, number, device, name});
  if (found != tracks_.end()) return found->second;
  Track track{.kind = kind, .process = process(), .number = number, .name = std::string(definition(name))};
  if (kind == TrackKind::stream || kind == TrackKind::memory || kind == TrackKind::counter) {
    ByteReader reader(definition(device));
    const auto description = reader.take<spool::DeviceDescription>();
    Device stored{.source = writer_.header().processes[track.process].source,
                  .ordinal = description.ordinal,
                  .properties = description.properties};
    for (std::string* text : {&stored.api, &stored.name, &stored.identity}) *text = reader.take_text();
    track.device = writer_.device(stored);
    track.ordinal = description.ordinal;
  }
  return tracks_[{kind, number, device, name}] = writer_.track(track);
}

SliceEvent SegmentDecoder::slice_named(SliceKind kind, Api api, uint8_t role, spool::Ref name, spool::Ref domain) {
  Label label{.kind = kind, .role = checked(static_cast<CallRole>(role), CallRole::build)};
  require_intact(name < kLargestSegmentBytes && domain < kLargestSegmentBytes);
  const auto api_index = static_cast<size_t>(checked(api, Api::python));
  const uint64_t key =
      name | uint64_t{domain} << 24 | uint64_t{role} << 48 | api_index << 52 | static_cast<uint64_t>(kind) << 56;
  const auto [slice, is_new] = labelled_slices_.try_emplace(key);
  if (is_new) {
    const auto [text, site] =
        kind == SliceKind::call ? parts_of(definition(name)) : std::pair(definition(name), std::string_view());
    label.name = writer_.text(text);
    label.site = writer_.site(texts_.site_in(site));
    if (kind == SliceKind::range && means(text, Meaning::compiling)) label.pass = Pass::compilation;
    label.category = writer_.text(kind == SliceKind::overhead ? "overhead" : kApiCategories.at(api_index));
    label.domain = writer_.text(definition(domain));
    slice->second.set_label(writer_.label(label), label);
  }
  return slice->second;
}

Id SegmentDecoder::arguments_of(const spool::Begin& begin) {
  std::vector<std::string> members;
  const auto [detail, fields] = parts_of(definition(begin.detail));
  if (!detail.empty())
    members.push_back((begin.kind == SpanKind::call ? "\"options\":" : "\"category\":") + json_quoted(detail));
  if (begin.payload_type != spool::PayloadType::none) {
    members.push_back("\"payload\":" + json_payload(begin.payload_type, begin.payload));
  } else if (!fields.empty()) {
    members.push_back("\"payload\":" + json_of_fields(fields));
  }
  return members.empty() ? kUnknown : writer_.arguments(fmt::format("{{{}}}", fmt::join(members, ",")));
}

void SegmentDecoder::name_thread(const spool::ThreadName& record) {
  const Id id = track(TrackKind::thread, record.tid);
  std::string& name = writer_.header().tracks[id].name;
  if (name.empty() || record.chosen_by_program != 0) name = definition(record.name);
}

// The count is in the control block.
void SegmentDecoder::add_note(const spool::Note& record) {
  require_intact(record.anomaly < kAnomalyCount);
  writer_.header().count(static_cast<Anomaly>(record.anomaly), 0, definition(record.text));
}

Id SegmentDecoder::arguments_of_failure(int status, spool::Ref options) {
  const std::string members = options != 0 ? "\"options\":" + json_quoted(definition(options)) + "," : "";
  return writer_.arguments(fmt::format(R"({{{}"error":{}}})", members, status));
}

Event SegmentDecoder::event_of(const spool::Call& call) {
  require_intact(time(call.end_ns) >= time(call.start_ns));
  Event event{time(call.start_ns), track(TrackKind::thread, call.tid)};
  SliceEvent& slice = event.payload.emplace<SliceEvent>(slice_named(SliceKind::call, call.api, call.role, call.name));
  slice.end = time(call.end_ns);
  slice.correlation = call.correlation;
  slice.flags = launch_flags(call);
  if (call.status != 0) {
    slice.flags |= kFailed;
    event.arguments = arguments_of_failure(call.status);
    writer_.header().count(Anomaly::failed_calls, 0,
                           fmt::format("{} gave {}.", parts_of(definition(call.name)).first, call.status));
  }
  return event;
}

Event SegmentDecoder::event_of(const spool::StreamWait& wait) {
  Event event = event_of(spool::Call{.tid = wait.tid,
                                     .start_ns = wait.start_ns,
                                     .end_ns = wait.end_ns,
                                     .correlation = wait.correlation,
                                     .name = wait.name,
                                     .api = wait.api});
  if (wait.api == Api::opencl) {
    SliceEvent& slice = event.payload.emplace<SliceEvent>(slice_named(SliceKind::generic, wait.api, 0, wait.name));
    std::tie(slice.end, slice.correlation) = std::pair(event.start, wait.correlation);
  }
  describe_stream_wait(writer_, event, {wait.stream, wait.awaited_stream, wait.awaited_correlation});
  return event;
}

Event SegmentDecoder::event_of(const spool::Begin& begin) {
  SliceKind kind = checked(begin.kind, SpanKind::mark) == SpanKind::call ? SliceKind::call : SliceKind::range;
  if (begin.api == Api::python) kind = SliceKind::generic;
  if (begin.kind == SpanKind::mark) kind = SliceKind::mark;
  Event event{time(begin.time_ns),
              begin.kind == SpanKind::process_range ? track(TrackKind::async) : track(TrackKind::thread, begin.tid)};
  SliceEvent& slice =
      event.payload.emplace<SliceEvent>(slice_named(kind, begin.api, begin.role, begin.name, begin.domain));
  if (kind == SliceKind::mark) {
    slice.end = event.start;
  } else {
    slice.correlation = begin.key;
  }
  event.arguments = arguments_of(begin);
  return event;
}

Event SegmentDecoder::event_of(const spool::End& end) {
  const bool failed = end.status != 0;
  return {time(end.time_ns), end.tid == 0 ? track(TrackKind::async) : track(TrackKind::thread, end.tid),
          failed ? arguments_of_failure(end.status, end.detail) : kUnknown,
          EndEvent{end.key, static_cast<uint8_t>(failed ? int64_t{kFailed} : 0)}};
}

Event SegmentDecoder::event_of(const spool::Overhead& overhead) {
  require_intact(time(overhead.end_ns) >= time(overhead.start_ns));
  SliceEvent slice = slice_named(SliceKind::overhead, Api::cuda_driver, 0, overhead.name);
  slice.end = time(overhead.end_ns);
  return {.start = time(overhead.start_ns), .track = track(TrackKind::overhead), .payload = slice};
}

Event SegmentDecoder::event_of(const spool::Inspection& inspection) {
  require_intact(time(inspection.end_ns) >= time(inspection.start_ns));
  const Label label{
      .kind = SliceKind::overhead, .name = writer_.text(inspected::kSliceName), .category = writer_.text("overhead")};
  SliceEvent slice{.end = time(inspection.end_ns)};
  slice.set_label(writer_.label(label), label);
  const std::string arguments =
      arguments_of_inspection(inspection, definition(inspection.counts), definition(inspection.stalls));
  return {
      time(inspection.start_ns),
      writer_.track({.kind = TrackKind::overhead, .process = process(), .name = std::string(inspected::kSliceName)}),
      arguments.empty() ? kUnknown : writer_.arguments(arguments), slice};
}

Event SegmentDecoder::event_of(const spool::Work& record) {
  const auto optional_time = [&](int64_t clock_ns) { return known(clock_ns) ? time(clock_ns) : kUnknown; };
  WorkEvent work{.end = optional_time(record.end_ns),
                 .correlation = record.correlation,
                 .bytes = record.bytes,
                 .queued = optional_time(record.queued_ns),
                 .submitted = optional_time(record.submitted_ns),
                 .graph_node = record.graph_node,
                 .graph = record.graph};
  require_intact(value_or(work.end, kForever) >= time(record.start_ns) && value_or(work.bytes, 0) >= 0);
  auto found = descriptions_.find(record.description);
  if (found == descriptions_.end()) {
    found = descriptions_.emplace(record.description, store_description(writer_, definition(record.description))).first;
  }
  work.config = found->second.config;
  work.kind = found->second.kind;
  if (record.captured_operators != 0) {
    const auto [captured, is_new] = captured_.try_emplace(record.captured_operators);
    if (is_new) captured->second = store_captured_operators(writer_, texts_, definition(record.captured_operators));
    work.captured_path = captured->second;
  }
  return {time(record.start_ns), track(TrackKind::stream, record.stream, record.device), found->second.arguments, work};
}

Event SegmentDecoder::event_of(const spool::Allocation& allocation) {
  require_intact(allocation.bytes > -kLargestTimeNs && allocation.bytes < kLargestTimeNs);
  return {.start = time(allocation.time_ns),
          .track = track(TrackKind::memory, kUnknown, allocation.device),
          .payload = MemoryEvent{allocation.bytes, allocation.address, allocation.context}};
}

Event SegmentDecoder::event_of(const spool::Sample& sample) {
  require_intact(std::isfinite(sample.value));
  return {.start = time(sample.time_ns),
          .track = track(TrackKind::counter, kUnknown, sample.device, sample.name),
          .payload = CounterEvent{sample.value}};
}

Event SegmentDecoder::event_of(const spool::TensorMemory& record) {
  using Kind = spool::TensorMemory::Kind;
  require_intact(record.total_bytes >= 0 && record.total_bytes < kLargestTimeNs);
  const int64_t gpu = record.gpu >= 0 ? record.gpu : kUnknown;
  if (checked(record.kind, Kind::refused) == Kind::reserved) {
    return {.start = time(record.time_ns),
            .track = writer_.track(track_of_reserve(process(), gpu)),
            .payload = CounterEvent{static_cast<double>(record.total_bytes)}};
  }
  MemoryEvent memory{.in_use = record.total_bytes};
  if (record.kind == Kind::refused) {
    memory.refused_bytes = record.bytes;
  } else {
    require_intact(record.bytes > -kLargestTimeNs && record.bytes < kLargestTimeNs);
    memory.bytes = record.bytes;
    memory.address = record.address;
  }
  memory.thread = track(TrackKind::thread, record.tid);
  const auto [pool, is_new] = tensor_tracks_.try_emplace(gpu);
  if (is_new) pool->second = writer_.track(track_of_tensors(process(), gpu));
  return {.start = time(record.time_ns), .track = pool->second, .payload = memory};
}

Event SegmentDecoder::event_of(const spool::Operator& begin) {
  const OperatorKey key{
      int64_t{begin.name} << 17 | static_cast<int64_t>(begin.kind) << 1 | int64_t{known(begin.sequence)}, begin.inputs,
      begin.site};
  auto found = operators_.find(key);
  if (found == operators_.end()) {
    found = operators_
                .emplace(key, store_operator(writer_, texts_,
                                             {begin.kind, definition(begin.name), definition(begin.inputs),
                                              definition(begin.site), known(begin.sequence)}))
                .first;
  }
  SliceEvent slice{.correlation = kFirstOperatorKey + begin.key};
  slice.numbers[kSequenceNumber] = begin.sequence;
  if (begin.kind == spool::OperatorKind::library_call || begin.kind == spool::OperatorKind::xla_instruction)
    slice.flags = kMayYield;
  slice.set_label(found->second.label_id, found->second.label);
  return {time(begin.time_ns), track(TrackKind::thread, begin.tid), found->second.arguments, slice};
}

Event SegmentDecoder::event_of(const spool::OperatorEnd& end) {
  return {.start = time(end.time_ns),
          .track = track(TrackKind::thread, end.tid),
          .payload = EndEvent{kFirstOperatorKey + end.key}};
}

}  // namespace ridgeline
