#include "analyzer/store/header.h"

#include <algorithm>

#include "analyzer/base/secrets.h"
#include "analyzer/base/text.h"
#include "analyzer/base/warnings.h"

namespace ridgeline {
namespace {

constexpr size_t kLongestDetail = 2000;

constexpr std::array kTextKeys{std::pair{"source", &Header::source}, std::pair{"command", &Header::command},
                               std::pair{"declared_work", &Header::declared_work}, std::pair{"spool", &Header::spool},
                               std::pair{"step_range", &Header::step_range}};
constexpr std::array kTimedKeys{std::pair{"timed_steps", &TimedSteps::count},
                                std::pair{"timed_unrecorded_ns", &TimedSteps::unrecorded_ns},
                                std::pair{"timed_recorded_ns", &TimedSteps::recorded_ns}};
constexpr std::array kNumberKeys{std::pair{"origin_unix_ns", &Header::origin_unix_ns},
                                 std::pair{"start_ns", &Header::start_ns},
                                 std::pair{"end_ns", &Header::end_ns},
                                 std::pair{"exit_status", &Header::exit_status},
                                 std::pair{"starts_late", &Header::starts_late},
                                 std::pair{"ends_early", &Header::ends_early},
                                 std::pair{"derived_version", &Header::derived_version},
                                 std::pair{"finished", &Header::finished},
                                 std::pair{"watermark_ns", &Header::watermark_ns}};

// Gives each entity's fields to `visit`, in the order of its table's columns after the id.
template <class Entity, class Visit>
void for_each_field(Entity& entity, const Visit& visit) {
  using Plain = std::remove_const_t<Entity>;
  const auto all = [&](auto&... fields) { (visit(fields), ...); };
  if constexpr (std::is_same_v<Plain, Source>) {
    all(entity.host, entity.rank, entity.clock_offset_ns, entity.distributed_info);
  } else if constexpr (std::is_same_v<Plain, Process>) {
    all(entity.source, entity.pid, entity.instance, entity.name, entity.labels, entity.sort_index);
  } else if constexpr (std::is_same_v<Plain, Device>) {
    all(entity.source, entity.ordinal, entity.identity, entity.api, entity.name, entity.properties, entity.calibration);
  } else if constexpr (std::is_same_v<Plain, Track>) {
    all(entity.kind, entity.process, entity.device, entity.ordinal, entity.number, entity.name, entity.sort_index);
  } else {
    all(entity.track, entity.depth, entity.slice_kinds);
  }
}

template <class Entity>
void save_all(const Database& database, const std::string& table, const std::vector<Entity>& entities) {
  const auto columns = database.integer("SELECT count(*) FROM pragma_table_info('" + table + "')");
  Statement insert(database, "REPLACE INTO " + table + " VALUES " + placeholders(columns));
  for (Id id = 0; id < std::ssize(entities); ++id) {
    insert.with(id);
    for_each_field(entities[id], [&]<class Field>(const Field& field) {
      if constexpr (!std::is_same_v<Field, std::string>) {
        insert.bind(std::bit_cast<Fields<Field>>(field));
      } else if (field.empty()) {
        insert.bind(kUnknown);
      } else {
        insert.bind(valid_utf8(field));
      }
    });
    insert.step();
  }
}

template <class Entity>
std::vector<Entity> load_all(const Database& database, const std::string& table) {
  std::vector<Entity> entities;
  Statement select(database, "SELECT * FROM " + table + " ORDER BY id");
  while (select.step()) {
    if (select.integer(0) != std::ssize(entities)) database.fail_as_damaged("rows of " + table + " are missing");
    int column = 1;
    for_each_field(entities.emplace_back(), [&]<class Field>(Field& field) {
      if constexpr (std::is_same_v<Field, std::string>) {
        field = select.text(column++);
      } else {
        field = select.row<Field>(column);
        column += static_cast<int>(Fields<Field>{}.size());
      }
    });
  }
  return entities;
}

bool ids_are_sound(const Header& header) {
  const auto in = [](Id id, const auto& entities) { return id >= 0 && id < std::ssize(entities); };
  const auto track_is_sound = [&](const Track& track) {
    const bool needs_device = track.kind == TrackKind::stream;
    return in(track.process, header.processes) &&
           (in(track.device, header.devices) || (!needs_device && !known(track.device)));
  };
  return std::ranges::all_of(header.processes, [&](const Process& p) { return in(p.source, header.sources); }) &&
         std::ranges::all_of(header.devices, [&](const Device& d) { return in(d.source, header.sources); }) &&
         std::ranges::all_of(header.tracks, track_is_sound) &&
         std::ranges::all_of(header.lanes, [&](const Lane& lane) { return in(lane.track, header.tracks); });
}

// Both on the way into a file and out of one, which an older release may have written.
void redact(Header& header) {
  header.command = without_secrets(header.command);
  for (Source& source : header.sources) source.distributed_info = members_without_secrets(source.distributed_info);
  // Other profilers name a process by its command line, and a browser labels one with its pages.
  for (Process& process : header.processes) {
    for (std::string* text : {&process.name, &process.labels}) *text = without_secrets(*text);
  }
}

}  // namespace

Track track_of_tensors(Id process, int64_t gpu) {
  return {.kind = TrackKind::memory,
          .process = process,
          .ordinal = gpu,
          .name = known(gpu) ? "Tensors on GPU " + std::to_string(gpu) : "Tensors on the CPU"};
}

Track track_of_reserve(Id process, int64_t gpu) {
  return {
      .kind = TrackKind::counter, .process = process, .ordinal = gpu, .name = "Reserved on GPU " + std::to_string(gpu)};
}

bool is_of_pytorchs_memory(const Track& track) {
  return !known(track.device) &&
         (track.kind == TrackKind::memory || (track.kind == TrackKind::counter && known(track.ordinal)));
}

void Header::count(Anomaly anomaly, int64_t amount, std::string_view detail) {
  if (amount == 0 && detail.empty()) return;
  const AnomalyInfo& about = info(anomaly);
  const auto found = std::ranges::find(warnings, about.code, &Warning::code);
  if (found != warnings.end() && detail.empty()) {
    found->count += amount;
  } else {
    add({std::string(about.code), amount, about.severity == Severity::loss, std::string(about.message),
         valid_utf8(detail)});
  }
}

void Header::add(const Warning& warning) {
  const auto found = std::ranges::find(warnings, warning.code, &Warning::code);
  if (found == warnings.end()) return warnings.push_back(warning);
  found->count += warning.count;
  if (found->detail.size() < kLongestDetail && found->detail.find(warning.detail) == std::string::npos) {
    found->detail += (found->detail.empty() ? "" : " ") + warning.detail;
  }
}

int64_t Header::count_of(Anomaly anomaly) const {
  const auto found = std::ranges::find(warnings, info(anomaly).code, &Warning::code);
  return found != warnings.end() ? found->count : 0;
}

bool Header::has_operators() const {
  return std::ranges::any_of(lanes, [](const Lane& lane) { return (lane.slice_kinds & bit(SliceKind::op)) != 0; });
}

bool Header::complete() const { return known(finished) && std::ranges::none_of(warnings, &Warning::is_loss); }

void Header::cover(int64_t time_ns) {
  start_ns = std::min(value_or(start_ns, kForever), time_ns);
  end_ns = std::max(end_ns, time_ns);
}

void save(const Header& header, const Database& database) {
  Header redacted{.command = header.command, .sources = header.sources, .processes = header.processes};
  redact(redacted);
  database.execute("DELETE FROM meta; DELETE FROM anomaly_counts; DELETE FROM sources");
  Statement meta(database, "INSERT INTO meta VALUES (?,?)");
  for (const auto& [key, field] : kTextKeys) {
    const std::string& text = field == &Header::command ? redacted.command : header.*field;
    if (!text.empty()) meta.with(key, text).step();
  }
  for (const auto& [key, field] : kNumberKeys) {
    if (known(header.*field)) meta.with(key, header.*field).step();
  }
  for (const auto& [key, field] : kTimedKeys) {
    if (known(header.timed_steps.*field)) meta.with(key, header.timed_steps.*field).step();
  }
  Statement anomaly(database, "INSERT INTO anomaly_counts VALUES (?,?,?,?,nullif(?,''))");
  for (const Warning& warning : header.warnings) {
    anomaly.with(warning.code, warning.count, int64_t{warning.is_loss}, warning.message, warning.detail).step();
  }
  save_all(database, "sources", redacted.sources);
  save_all(database, "process_list", redacted.processes);
  save_all(database, "device_list", header.devices);
  save_all(database, "tracks", header.tracks);
  save_all(database, "lanes", header.lanes);
}

Header load_header(const Database& database) {
  Header header;
  Statement meta(database, "SELECT value FROM meta WHERE key = ?");
  for (const auto& [key, field] : kTextKeys) header.*field = meta.with(key).step() ? meta.text(0) : "";
  for (const auto& [key, field] : kNumberKeys) header.*field = meta.with(key).step() ? meta.integer(0) : kUnknown;
  for (const auto& [key, field] : kTimedKeys)
    header.timed_steps.*field = meta.with(key).step() ? meta.integer(0) : kUnknown;
  Statement anomalies(database, "SELECT * FROM anomaly_counts ORDER BY is_loss DESC, rowid");
  while (anomalies.step()) {
    header.warnings.push_back({std::string(anomalies.text(0)), anomalies.integer(1), anomalies.integer(2) == 1,
                               std::string(anomalies.text(3)), std::string(anomalies.text(4))});
  }
  header.sources = load_all<Source>(database, "sources");
  header.processes = load_all<Process>(database, "process_list");
  header.devices = load_all<Device>(database, "device_list");
  header.tracks = load_all<Track>(database, "tracks");
  header.lanes = load_all<Lane>(database, "lanes");
  if (!ids_are_sound(header)) database.fail_as_damaged("its tracks refer to things that are missing");
  redact(header);
  return header;
}

}  // namespace ridgeline
