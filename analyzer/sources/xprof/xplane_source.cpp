#include "analyzer/sources/xprof/xplane_source.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/model/roofs/calibration.h"
#include "analyzer/sources/common/event_tables.h"
#include "analyzer/sources/format.h"
#include "analyzer/sources/xprof/proto.h"
#include "analyzer/sources/xprof/xprof_events.h"

namespace ridgeline {
namespace {

// The numbers of fields in tsl/profiler/protobuf/xplane.proto.
namespace xplane {
enum SpaceField { kPlanes = 1, kErrors = 2, kWarnings = 3, kHosts = 4 };
enum PlaneField { kPlaneName = 2, kLines = 3, kEventKinds = 4, kStatKinds = 5, kPlaneStats = 6 };
enum LineField { kLineId = 1, kLineName = 2, kLineTimeNs = 3, kEvents = 4 };
enum EventField { kEventKind = 1, kOffsetPs = 2, kDurationPs = 3, kEventStats = 4, kOccurrences = 5 };
enum KindField { kKindName = 2, kKindStats = 5 };
enum StatField { kStatKind = 1, kReal = 2, kUnsigned = 3, kSigned = 4, kText = 5, kBytes = 6, kReference = 7 };
}  // namespace xplane

// A device, a host, or a store of facts. Its events and their stats refer to its tables for their names.
class Plane {
 public:
  explicit Plane(std::string_view proto) : name(field_of(proto, xplane::kPlaneName).bytes) {
    for_each_field(proto, [&](const ProtoField& field) {
      if (field.number == xplane::kEventKinds)
        event_kinds[field_of(field.bytes, 1).integer] = field_of(field.bytes, 2).bytes;
      if (field.number == xplane::kStatKinds)
        stat_names_[field_of(field.bytes, 1).integer] =
            field_of(field_of(field.bytes, 2).bytes, xplane::kKindName).bytes;
    });
    add_stats(proto, xplane::kPlaneStats, facts);
  }

  void add_stats(std::string_view message, uint32_t number, XprofEvent& event) const {
    for_each_field(message, [&](const ProtoField& stat) {
      if (stat.number != number) return;
      std::string_view& key = event.stats.emplace_back().first;
      std::string& text = event.stats.back().second;
      for_each_field(stat.bytes, [&](const ProtoField& field) {
        if (field.number == xplane::kStatKind) key = stat_name(field.integer);
        if (field.number == xplane::kReal) text = fmt::to_string(field.real);
        if (field.number == xplane::kUnsigned) text = std::to_string(static_cast<uint64_t>(field.integer));
        if (field.number == xplane::kSigned) text = std::to_string(field.integer);
        if (field.number == xplane::kText) text = field.bytes.substr(0, kLongestStat);
        if (field.number == xplane::kReference) text = stat_name(field.integer).substr(0, kLongestStat);
      });
    });
  }

  std::string_view name;
  std::unordered_map<int64_t, std::string_view> event_kinds;
  XprofEvent facts{};

 private:
  static constexpr size_t kLongestStat = 4096;

  [[nodiscard]] std::string_view stat_name(int64_t id) const {
    const auto found = stat_names_.find(id);
    return found != stat_names_.end() ? found->second : "";
  }

  std::unordered_map<int64_t, std::string_view> stat_names_;
};

Device device_of_plane(const XprofEvent& facts) {
  const auto number = [&](const char* stat) { return size_or_unknown(facts.number(stat)); };
  const bool is_amds = facts.text("device_vendor") == "AMD";
  return {.api = is_amds ? "HIP" : "CUDA",
          .name = std::string(facts.text("gpu_device_name")),
          .properties = {.sms = number("core_count"),
                         .compute_major = number("compute_cap_major"),
                         .compute_minor = number("compute_cap_minor"),
                         .memory_bytes = number("memory_size"),
                         .clock_khz = number("clock_rate"),
                         .warp_size = is_amds ? kUnknown : 32},
          // For AMD's memory it states half the rate.
          .calibration = is_amds ? "" : json_of_stated_bandwidth(static_cast<double>(number("memory_bandwidth")))};
}

class XplaneSource {
 public:
  XplaneSource(const fs::path& path, std::span<char> file, Ingest& ingest, const InputPlace& place,
               const ImportProgress& progress)
      : file_(file),
        space_(file.data(), file.size()),
        origin_unix_ns_(read_facts()),
        trace_(path, ingest, place, "xprof", origin_unix_ns_),
        progress_(progress) {}

  void read() {
    trace_.name_host(std::string(field_of(space_, xplane::kHosts).bytes));
    trace_.enter_process(pid_, "");
    for_each_field(space_, [&](const ProtoField& field) {
      const bool tells_of_loss =
          field.number == xplane::kErrors || (field.number == xplane::kWarnings && holds(field.bytes, "drop"));
      if (tells_of_loss)
        trace_.writer().header().count(Anomaly::profiler_lost_events, 1, field.bytes.substr(0, kLongestMessage));
      if (field.number == xplane::kPlanes) read_plane(field.bytes);
    });
    events_.finish();
  }

 private:
  static constexpr size_t kLongestMessage = 300;

  struct Program {
    std::string_view proto;
    std::optional<HloModule> module;
  };

  // Returns the profile's start, in a release that counts its times from there.
  int64_t read_facts() {
    int64_t origin_unix_ns = 0;
    for_each_field(space_, [&](const ProtoField& field) {
      const std::string_view name =
          field.number == xplane::kPlanes ? field_of(field.bytes, xplane::kPlaneName).bytes : "";
      if (name != "Task Environment" && name != "/host:metadata") return;
      const Plane plane(field.bytes);
      origin_unix_ns = value_or(size_or_unknown(plane.facts.number("profile_start_time")), origin_unix_ns);
      pid_ = value_or(plane.facts.number("process_id"), pid_);
      // Each is named "NAME(ID)".
      for (const auto& [id, kind] : plane.event_kinds) {
        for (const std::string_view stat : messages_of(kind, xplane::kKindStats)) {
          if (const std::string_view proto = field_of(stat, xplane::kBytes).bytes; !proto.empty())
            programs_[std::string(field_of(kind, xplane::kKindName).bytes)] = {proto};
        }
      }
    });
    return origin_unix_ns;
  }

  const HloModule* module_of(const XprofEvent& event) {
    const auto found = programs_.find(fmt::format("{}({})", event.text("hlo_module"), event.text("program_id")));
    if (found == programs_.end()) return nullptr;
    Program& program = found->second;
    return program.module ? &*program.module : &program.module.emplace(program.proto);
  }

  void read_plane(std::string_view proto) {
    const Plane plane(proto);
    if (const XprofRow row(plane.name, ""); known(row.device))
      trace_.describe_device(row.device, device_of_plane(plane.facts));
    for_each_field(proto, [&](const ProtoField& field) {
      if (field.number == xplane::kLines) read_line(plane, field.bytes);
    });
  }

  void read_line(const Plane& plane, std::string_view line) {
    int64_t id = 0, line_ns = 0;
    std::string_view name;
    for_each_field(line, [&](const ProtoField& field) {
      if (field.number == xplane::kLineId) id = field.integer;
      if (field.number == xplane::kLineName) name = field.bytes;
      if (field.number == xplane::kLineTimeNs) line_ns = field.integer;
      if (field.number == xplane::kEvents) note_progress(field.bytes);
    });
    if (!is_possible_time(line_ns)) return trace_.count(Anomaly::damaged_events);
    if (line_ns > origin_unix_ns_ / 2) line_ns -= origin_unix_ns_;
    const XprofRow row(plane.name, name);
    XprofEvent event;
    for_each_field(line, [&](const ProtoField& field) {
      if (field.number != xplane::kEvents) return;
      note_progress(field.bytes);
      // Such an event is a sum of many.
      if (field_of(field.bytes, xplane::kOccurrences).number != 0) return trace_.count(Anomaly::events_not_imported);
      const auto kind = plane.event_kinds.find(field_of(field.bytes, xplane::kEventKind).integer);
      if (kind == plane.event_kinds.end()) return trace_.count(Anomaly::damaged_events);
      constexpr int64_t kPsPerNs = 1000;
      event.name = field_of(kind->second, xplane::kKindName).bytes;
      event.times.start = line_ns + field_of(field.bytes, xplane::kOffsetPs).integer / kPsPerNs;
      event.times.end = event.times.start + field_of(field.bytes, xplane::kDurationPs).integer / kPsPerNs;
      event.stats.clear();
      plane.add_stats(field.bytes, xplane::kEventStats, event);
      plane.add_stats(kind->second, xplane::kKindStats, event);
      events_.add(row, id, name, event, row.kind == XprofRow::Kind::stream ? module_of(event) : nullptr);
    });
  }

  // Also lets go of the file's pages, which are read again if they are needed.
  void note_progress(std::string_view event) {
    constexpr int64_t kReportsBetweenReleases = 64;
    if (++events_seen_ % kEventsBetweenReports != 0) return;
    furthest_ =
        std::max(furthest_, static_cast<double>(event.data() - space_.data()) / static_cast<double>(space_.size()));
    progress_("reading", furthest_);
    if (events_seen_ % (kEventsBetweenReports * kReportsBetweenReleases) == 0)
      madvise(file_.data(), file_.size(), MADV_DONTNEED);
  }

  std::span<char> file_;
  std::string_view space_;
  std::map<std::string, Program> programs_;
  int64_t pid_ = kUnknown;
  int64_t origin_unix_ns_;
  ForeignTrace trace_;
  XprofEvents events_{trace_};
  const ImportProgress& progress_;
  int64_t events_seen_ = 0;
  double furthest_ = 0;
};

void read_xplane(const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
  const Mapping mapping(open_file(file.path, O_RDONLY), false);
  if (mapping.bytes().empty()) throw Error("cannot read {}: {}.", file.path.string(), last_system_error());
  try {
    XplaneSource(file.path, mapping.bytes(), ingest, place, progress).read();
  } catch (const protozero::exception&) {
    throw Error("{} is cut short or damaged. Copy it again, or give the .trace.json.gz beside it.", file.path.string());
  }
}

}  // namespace

// It starts with a plane: its length, perhaps its id, and its name.
bool looks_like_xplane(std::string_view start) {
  constexpr size_t kLatestName = 20;
  const size_t name = std::min({start.find("/host:"), start.find("/device:"), start.find("Task Environment")});
  return start.starts_with('\n') && name >= 4 && name <= kLatestName && start[name - 2] == '\x12';
}

SourceFormat xplane_format() {
  return {"the xplane.pb of JAX and TensorFlow", [](const SourceFile& file) { return looks_like_xplane(file.start); },
          read_xplane};
}

}  // namespace ridgeline
