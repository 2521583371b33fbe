// The Chrome trace that XProf makes of a profile. It names its rows first, and lacks the programs and the devices.

#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/json_events.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/format.h"
#include "analyzer/sources/xprof/xprof_events.h"

namespace ridgeline {
namespace {

void read_xprof_json(const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
  ForeignTrace trace(file.path, ingest, place, "xprof");
  XprofEvents events(trace);
  std::map<int64_t, std::string> planes;
  std::map<std::pair<int64_t, int64_t>, std::string> lines;
  std::map<int64_t, int64_t> taken_for_host;  // by pid, for want of a name
  const auto add = [&](const JsonEvent& given) {
    const int64_t pid = given.number("pid"), tid = given.number("tid");
    require_room_for_track(file.path, planes.size() + lines.size());
    if (given.phase == "M") {
      if (given.name == "process_name") planes[pid] = given.text_argument("name");
      if (given.name == "thread_name") lines[{pid, tid}] = given.text_argument("name");
      return;
    }
    if (given.phase != "X") return trace.count(Anomaly::events_not_imported);
    XprofEvent event{given.name, given.times()};
    for (auto each = given.arguments.begin(); each != given.arguments.end(); ++each)
      event.stats.emplace_back(each.key(), each->is_string() ? text_of(*each) : dumped(*each));
    if (planes[pid].empty()) ++taken_for_host[pid];
    const std::string& line = lines[{pid, tid}];
    events.add({planes[pid], line}, tid, line, event);
  };
  for_each_json_event(file.path, [&](double fraction) { progress("reading", fraction); }, add).count_in(trace);
  events.finish();
  for (const auto& [pid, count] : taken_for_host) {
    if (XprofRow(planes[pid], "").kind != XprofRow::Kind::thread) trace.count(Anomaly::unknown_device_events, count);
  }
}

bool is_xprof_json(const SourceFile& file) {
  // A plane's name may follow its host's. TensorFlow 1 wrote more after it, and other events.
  static const Pattern kPlane(R"re("name" *: *"([^"]* )?/(host:CPU|device:[GT]PU:[0-9]+)( \(pid [0-9]+\))?")re");
  return looks_like_json(file.start) && !holds(file.start, "\"ridgeline\"") && holds(file.start, "\"process_name\"") &&
         kPlane.is_in(std::string(file.start));
}

}  // namespace

SourceFormat xprof_json_format() { return {"their Chrome traces", is_xprof_json, read_xprof_json}; }

}  // namespace ridgeline
