#include "analyzer/sources/chrome/json_events.h"

#include "analyzer/model/programs/scanning.h"
#include "analyzer/sources/chrome/repair.h"
#include "analyzer/sources/chrome/scanner.h"

namespace ridgeline {
namespace {

std::string_view text_at(const Json& object, const char* key) {
  const Json& value = member_in(object, key);
  return value.is_string() ? std::string_view(value.get_ref<const std::string&>()) : "";
}

int64_t number_at(const Json& object, const char* key) {
  const Json& value = member_in(object, key);
  return value.is_string() ? scanning::leading_integer(text_at(object, key)).value_or(kUnknown) : number_of(value);
}

int64_t nanoseconds_at(const Json& object, const char* key) {
  const Json& value = member_in(object, key);
  return microseconds_to_ns(value.is_string() ? text_of(value) : dumped(value));
}

const Json& arguments_of(const Json& event) {
  static const Json kNone = Json::object();
  return member_in(event, "args").is_object() ? member_in(event, "args") : kNone;
}

}  // namespace

JsonEvent::JsonEvent(const Json& given)
    : all(given),
      arguments(arguments_of(given)),
      phase(text_at(given, "ph")),
      name(text_at(given, "name")),
      category(text_at(given, "cat")) {}

int64_t JsonEvent::number(const char* key) const { return number_at(all, key); }
int64_t JsonEvent::argument(const char* key) const { return number_at(arguments, key); }
std::string_view JsonEvent::text_argument(const char* key) const { return text_at(arguments, key); }

ForeignTrace::Times JsonEvent::times() const {
  const int64_t start_ns = nanoseconds_at(all, "ts");
  return {start_ns, plus(start_ns, all.contains("dur") ? nanoseconds_at(all, "dur") : 0)};
}

void JsonDamage::count_in(ForeignTrace& trace) const {
  trace.count(Anomaly::damaged_events, events);
  trace.count(Anomaly::file_cut_short, is_cut_short ? 1 : 0);
}

JsonDamage for_each_json_event(const fs::path& path, const std::function<void(double)>& progress,
                               const std::function<void(const JsonEvent&)>& visit) {
  int64_t damaged = 0;
  const auto parse = [&](std::string_view text) {
    Json event = parsed_json(text);
    if (event.is_discarded()) event = parsed_json(repaired_json(text));
    // Some writers begin or end their list with {}, to be spared a comma.
    if (event.is_object() && event.empty()) return;
    text_at(event, "ph").empty() ? void(++damaged) : visit(JsonEvent(event));
  };
  const JsonScanner::Result result =
      JsonScanner(path, {parse, [](std::string_view) { return false; }, {}, progress}).scan();
  if (!result.has_events)
    throw Error("{} is cut short or damaged before its first event. Copy it again, or record it again.", path.string());
  // These profilers all close their lists.
  return {damaged + result.stray_values, result.cut_short || !result.is_closed};
}

}  // namespace ridgeline
