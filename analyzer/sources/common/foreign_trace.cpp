#include "analyzer/sources/common/foreign_trace.h"

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/common/call_roles.h"
#include "analyzer/sources/common/cuda_events.h"
#include "analyzer/sources/common/event_tables.h"

namespace ridgeline {

void require_room_for_track(const fs::path& path, size_t tracks) {
  if (tracks <= kMostImportedTracks) return;
  throw Error("{} has more than {} threads, streams and counters. Record fewer, or split the file.", path.string(),
              format_count(kMostImportedTracks));
}

ForeignTrace::ForeignTrace(const fs::path& path, Ingest& ingest, const InputPlace& place, const std::string& format,
                           int64_t origin_unix_ns)
    : path_(path),
      ingest_(ingest),
      place_(place),
      offset_ns_(ingest.offset_of(origin_unix_ns)),
      source_(ingest.writer().add_source({.rank = place.rank, .clock_offset_ns = offset_ns_})),
      process_{.source = source_} {
  ingest.add_format(format);
}

void ForeignTrace::enter_process(int64_t pid, const std::string& name) { process_ = {source_, pid, 0, name}; }

Id ForeignTrace::track(TrackKind kind, int64_t ordinal, int64_t number, std::string_view name) {
  const auto [entry, is_new] = tracks_.try_emplace({process_.pid, kind, ordinal, number});
  if (!is_new) return entry->second;
  require_room_for_track(path_, tracks_.size());
  Track track{kind, writer().process(process_), kUnknown, ordinal, number, std::string(name)};
  if (kind == TrackKind::stream) {
    Device device = devices_[ordinal];
    std::tie(device.source, device.ordinal) = std::pair(source_, ordinal);
    if (device.identity.empty())
      device.identity = fmt::format("{}{}/{}", kIdentityWithinFile, place_.position, ordinal);
    track.device = writer().device(device);
  }
  return entry->second = writer().add_track(track);
}

std::optional<int64_t> ForeignTrace::start_of(Times times) {
  if (!is_possible_time(times.start) || !is_possible_time(times.end) || times.end < times.start) {
    count(Anomaly::damaged_events);
    return std::nullopt;
  }
  last_start_ns_ = times.start + offset_ns_;
  ingest_.reach_back_to(last_start_ns_);
  return last_start_ns_;
}

Label ForeignTrace::label(SliceKind kind, std::string_view name, std::string_view category) {
  return {.kind = kind, .name = writer().text(name), .category = writer().text(category)};
}

void ForeignTrace::add_slice(Id track, Times times, const Label& label, Id arguments, int64_t correlation) {
  const std::optional<int64_t> start = start_of(times);
  if (!start) return;
  SliceEvent slice{times.end + offset_ns_, correlation};
  slice.set_label(writer().label(label), label);
  if (known(correlation)) slice.flags = kMayStartWork;
  ingest_.add({*start, track, arguments, slice});
}

void ForeignTrace::add_annotation(Id track, Times times, SliceKind kind, std::string_view text,
                                  std::string_view category) {
  const std::optional<int64_t> start = start_of(times);
  if (!start) return;
  Event event{.start = *start, .track = track, .payload = SliceEvent{times.end + offset_ns_}};
  Label described = describe_nvtx(writer(), event, kind, text);
  if (described.kind != SliceKind::op) described.category = writer().text(category);
  event.as<SliceEvent>()->set_label(writer().label(described), described);
  ingest_.add(event);
}

void ForeignTrace::add_call(Id track, Times times, std::string_view name, std::string_view category, CallRole role,
                            int64_t correlation) {
  const std::optional<int64_t> start = start_of(times);
  if (!start) return;
  Label call = label(SliceKind::call, name, category);
  call.role = role;
  Event event{.start = *start, .track = track, .payload = SliceEvent{times.end + offset_ns_, correlation}};
  event.as<SliceEvent>()->set_label(writer().label(call), call);
  flag_cuda_call(ingest_, event, name);
  // These profilers can record calls without their work, or only some kernels.
  event.as<SliceEvent>()->flags &= ~kMustStartWork;
  ingest_.add(event);
}

Config ForeignTrace::transfer(WorkKind kind, std::string_view description) {
  Config config;
  if (kind == WorkKind::memcpy) describe_copy(description, config);
  return transfer_config(writer(), kind, config.direction, config.memory);
}

void ForeignTrace::add_work(Id track, Times times, const Config& config, WorkEvent work, Id arguments) {
  // Work whose times were lost has zeros. It is swept beside its neighbour in the file.
  const bool is_untimed = times.start == 0 && times.end == 0 && known(last_start_ns_);
  const std::optional<int64_t> start = is_untimed ? last_start_ns_ : start_of(times);
  if (!start) return;
  work.end = is_untimed ? kUnknown : times.end + offset_ns_;
  work.bytes = size_or_unknown(work.bytes);
  work.config = writer().config(config);
  work.kind = config.kind;
  ingest_.add({*start, track, arguments, work});
}

}  // namespace ridgeline
