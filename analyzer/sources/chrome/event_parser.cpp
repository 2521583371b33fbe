#include "analyzer/sources/chrome/event_parser.h"

#include <simdjson.h>

#include <algorithm>
#include <charconv>
#include <deque>
#include <unordered_map>

#include "analyzer/base/json.h"
#include "analyzer/sources/chrome/repair.h"

namespace ridgeline {
namespace {

namespace ondemand = simdjson::ondemand;

constexpr size_t kBatchBytes = 1 << 20;
constexpr size_t kSequenceDigits = 12;  // stay below kSequencesPerThread
constexpr size_t kBatchEvents = 4096;
constexpr size_t kBytesPerEntry = 192;
constexpr size_t kMostRememberedBytes = 8 << 20;

// Computed afresh from the launch and the device. The last three are Intel's, and differ in every event.
constexpr auto kDerivedOfWork =
    std::to_array<std::string_view>({"blocks per SM", "warps per SM", "est. achieved occupancy %",
                                     "memory bandwidth (GB/s)", "queued", "appended", "submitted", "kernel_id"});

std::string_view trimmed(std::string_view text, char first = ' ', char last = ' ') {
  const auto is_space = [](char c) { return static_cast<unsigned char>(c) <= ' '; };
  while (!text.empty() && (is_space(text.front()) || text.front() == first)) text.remove_prefix(1);
  while (!text.empty() && (is_space(text.back()) || text.back() == last)) text.remove_suffix(1);
  return text;
}

// Also from a string, as ROCm writes some. kUnknown unless it is a whole number from 0 up.
int64_t count_in(std::string_view json) {
  const std::string_view text = trimmed(json, '"', '"');
  int64_t value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  const std::string_view rest(end, text.end());
  return error == std::errc{} && (rest.empty() || rest == ".0") && value >= 0 ? value : kUnknown;
}

// A trace that went through a table of floats has ids such as 22630.0.
std::string_view without_zero_fraction(std::string_view id) {
  return id.ends_with(".0") && id.find_first_not_of("-0123456789") == id.size() - 2 ? id.substr(0, id.size() - 2) : id;
}

Dimensions dimensions_in(std::string_view json) {
  Dimensions sizes{1, 1, 1};
  std::string_view rest = trimmed(json, '[', ']');
  for (int64_t& size : sizes) {
    size = count_in(rest.substr(0, rest.find(',')));
    if (!known(size)) return kUnknownDimensions;
    if (rest.find(',') == std::string_view::npos) break;
    rest.remove_prefix(rest.find(',') + 1);
  }
  return sizes;
}

bool take_work_argument(std::string_view key, std::string_view json, ChromeEvent& event) {
  for (const auto& [name, field] : {std::pair<std::string_view, int64_t*>{"device", &event.device},
                                    {"stream", &event.stream},
                                    {"launching pid", &event.launcher},
                                    {"bytes", &event.bytes},
                                    {"mapped bytes", &event.mapped_bytes},
                                    {"graph id", &event.graph},
                                    {"graph node id", &event.graph_node},
                                    {"registers per thread", &event.shape.registers},
                                    {"shared memory", &event.shape.shared_bytes},
                                    {"local memory per thread", &event.shape.local_bytes}}) {
    if (key == name) return known(*field = count_in(json));
  }
  for (const auto& [name, field] : {std::pair<std::string_view, Dimensions*>{"grid", &event.shape.grid},
                                    {"block", &event.shape.block},
                                    {"global", &event.shape.global}}) {
    if (key == name) return known((*field = dimensions_in(json))[0]);
  }
  return std::ranges::count(kDerivedOfWork, key) > 0;
}

std::string_view raw(ondemand::value value) {
  std::string_view json = value.raw_json_token();
  if (json.starts_with('[') || json.starts_with('{')) json = simdjson::to_json_string(value).value();
  while (!json.empty() && static_cast<unsigned char>(json.back()) <= ' ') json.remove_suffix(1);
  return json;
}

}  // namespace

std::optional<WorkKind> work_kind_of(std::string_view category) {
  if (category == "kernel" || category == "Kernel") return WorkKind::kernel;
  if (category == "gpu_memcpy" || category == "Memcpy") return WorkKind::memcpy;
  if (category == "gpu_memset" || category == "Memset") return WorkKind::memset;
  return std::nullopt;
}

SliceKind slice_kind_of(std::string_view category) {
  if (category == "cpu_op" || category == "Operator") return SliceKind::op;
  // Each maker's backend has categories of its own, such as cuda_runtime and xpu_driver.
  if ((category.ends_with("_runtime") && category != "os_runtime") || category.ends_with("_driver") ||
      category == "Runtime")
    return SliceKind::call;
  if (category == "user_annotation") return SliceKind::range;
  return category == "overhead" ? SliceKind::overhead : SliceKind::generic;
}

class EventBatch::Parser {
 public:
  // simdjson's padding must follow the text.
  void parse(std::string_view text, ChromeEvent& event) {
    if (parses(text, event)) return;
    std::string& repaired = owned_.emplace_back(repaired_json(text));
    const size_t size = repaired.size();
    repaired.append(simdjson::SIMDJSON_PADDING, ' ');
    event = {.health = ChromeEvent::Health::mended};
    if (!parses({repaired.data(), size}, event)) event.health = ChromeEvent::Health::damaged;
  }

  void clear() {
    owned_.clear();
    if (remembered_bytes_ < kMostRememberedBytes) return;
    texts_.clear();
    remembered_bytes_ = 0;
  }

 private:
  bool parses(std::string_view text, ChromeEvent& event) {
    try {
      arguments_.clear();
      has_escapes_ = text.find('\\') != std::string_view::npos;
      ondemand::document document = parser_.iterate(text.data(), text.size(), text.size() + simdjson::SIMDJSON_PADDING);
      bool is_empty = true;
      for (ondemand::field field : document.get_object()) {
        const std::string_view key = key_of(field);
        read_field(key, field.value(), event);
        is_empty = false;
      }
      if (document.current_location().error() == simdjson::SUCCESS) return false;
      if (is_empty) event.health = ChromeEvent::Health::empty;
      // Only now, since the category may come after them.
      place_arguments(event);
      return true;
    } catch (const simdjson::simdjson_error&) {
      return false;
    }
  }

  // Text without escapes, which is nearly all, is used where it lies.
  std::string_view key_of(ondemand::field& field) {
    const char* first = field.key().raw();
    const char* last = first;
    while (*last != '"' && *last != '\\') ++last;
    return *last == '"' ? std::string_view(first, last) : owned_.emplace_back(field.unescaped_key().value());
  }

  std::string_view text_of(std::string_view json) {
    if (!json.starts_with('"')) return json;
    if (!has_escapes_ || json.find('\\') == std::string_view::npos) return json.substr(1, json.size() - 2);
    return owned_.emplace_back(validator_.parse(json.data(), json.size()).get_string().value());
  }

  void read_field(std::string_view key, ondemand::value value, ChromeEvent& event) {
    if (key == "args" || key == "id2") {
      if (value.type().value() == ondemand::json_type::object) read_members(key, value, event);
      return;
    }
    const std::string_view text = text_of(raw(value));
    if (key == "ph")
      event.phase = text.size() == 1 ? text[0] : '\0';
    else if (key == "ts")
      event.start_ns = microseconds_to_ns(text);
    else if (key == "dur")
      event.duration_ns = microseconds_to_ns(text);
    else if (key == "name")
      event.name = text;
    else if (key == "cat")
      event.category = text;
    else if (key == "pid")
      event.pid = without_zero_fraction(text);
    else if (key == "tid")
      event.tid = without_zero_fraction(text);
    else if (key == "id")
      event.id = text;
    else if (key == "scope")
      event.scope = text;
    else if (key == "bp")
      event.binds_to_enclosing = text == "e";
    else if (key == "bind_id")
      event.bind_id = text;
    else if (key == "flow_in")
      event.flows_in = text == "true";
    else if (key == "flow_out")
      event.flows_out = text == "true";
  }

  void read_members(std::string_view object_key, ondemand::value object, ChromeEvent& event) {
    for (ondemand::field field : object.get_object()) {
      const std::string_view key = key_of(field);
      if (object_key == "args") {
        arguments_.emplace_back(key, raw(field.value()));
      } else {
        event.id_is_local = key == "local";
        event.id_is_global = key == "global";
        event.id = text_of(raw(field.value()));
      }
    }
  }

  void place_arguments(ChromeEvent& event) {
    const bool is_only_values = event.phase == 'M' || event.phase == 'C';
    if (is_only_values || event.reports_memory()) {
      for (const auto& [key, json] : arguments_) event.values.emplace_back(key, text_of(json));
    }
    if (is_only_values || arguments_.empty()) return;
    const bool is_complete = event.phase == 'X';
    const bool is_work = is_complete && work_kind_of(event.category).has_value();
    const SliceKind kind = slice_kind_of(event.category);
    written_.clear();
    for (auto [key, json] : arguments_) {
      if (is_complete && (is_work || kind == SliceKind::call) && key == "correlation") {
        event.correlation = count_in(json);
        if (known(event.correlation)) continue;
      }
      if (kind == SliceKind::range && key == "domain" && json.starts_with('"')) {
        event.domain = text_of(json);
        continue;
      }
      if (is_work && take_work_argument(key, json, event)) continue;
      if ((kind == SliceKind::op || kind == SliceKind::range) && take_site(key, json, event)) continue;
      // The arguments of a begin may be merged with its end's, which needs them whole.
      const std::optional<ArgumentSlot> slot = is_complete || event.phase == 'i' ? slot_of_argument(key) : std::nullopt;
      const bool is_too_long = slot == kSequenceNumber && json.size() > kSequenceDigits;
      const bool has_hole = slot && !is_too_long && (!is_work || slot == kExternalId) && !json.starts_with('"') &&
                            !known(event.numbers.at(*slot)) && known(event.numbers.at(*slot) = count_in(json));
      const bool is_tensors = kind == SliceKind::op && event.phase != 'E' && describes_tensors(key);
      written_.push_back({key, has_hole ? "" : json, has_hole ? hole_for(*slot) : is_tensors ? kTensors : kOther});
    }
    if (!written_.empty()) event.arguments = &texts_of_written();
  }

  // The stack also stays an argument.
  bool take_site(std::string_view key, std::string_view json, ChromeEvent& event) {
    if (key == "Call stack") event.stack = text_of(json);
    if (key == "Source file") return !(event.file = text_of(json)).empty();
    if (key == "Source line") return known(event.line = count_in(json));
    return key == "Source module" && !(event.module = text_of(json)).empty();
  }

  // Most events repeat the arguments of an earlier one, so each set is validated once.
  ArgumentTexts& texts_of_written() {
    signature_.clear();
    for (const Argument& argument : written_) {
      const std::array<uint32_t, 2> sizes{static_cast<uint32_t>(argument.key.size() << 8) + argument.place,
                                          static_cast<uint32_t>(argument.json.size())};
      signature_.append(reinterpret_cast<const char*>(&sizes), sizeof(sizes))
          .append(argument.key)
          .append(argument.json);
    }
    if (const auto found = texts_.find(signature_); found != texts_.end()) return found->second;
    ArgumentTexts texts;
    for (const auto& [key, json, place] : written_) {
      const bool is_hole = place != kTensors && place != kOther;
      add_member(place == kTensors ? texts.tensors : texts.rest, key, is_hole ? std::string(1, place) : compact(json));
    }
    remembered_bytes_ += 2 * signature_.size() + kBytesPerEntry;
    return texts_[signature_] = std::move(texts);
  }

  // Numbers keep their digits. Throws if it is not JSON.
  std::string compact(std::string_view json) {
    // Both parsers take a zero byte for the end of a number.
    if (json.find('\0') != std::string_view::npos) throw simdjson::simdjson_error(simdjson::UNESCAPED_CHARS);
    const simdjson::error_code problem = validator_.parse(json.data(), json.size()).error();
    // simdjson refuses integers beyond 64 bits.
    if (problem != simdjson::SUCCESS && !is_json(json)) throw simdjson::simdjson_error(problem);
    std::string text(json.size() + simdjson::SIMDJSON_PADDING, ' ');
    size_t size = 0;
    if (const auto error = simdjson::minify(json.data(), json.size(), text.data(), size)) {
      throw simdjson::simdjson_error(error);
    }
    text.resize(size);
    return text;
  }

  static constexpr char kTensors = 't';
  static constexpr char kOther = 'o';
  struct Argument {
    std::string_view key;
    std::string_view json;
    char place;  // one of the two above, or a hole
  };

  ondemand::parser parser_;
  simdjson::dom::parser validator_;
  bool has_escapes_ = false;
  std::deque<std::string> owned_;
  std::vector<std::pair<std::string_view, std::string_view>> arguments_;
  std::vector<Argument> written_;
  std::string signature_;
  std::unordered_map<std::string, ArgumentTexts> texts_;
  size_t remembered_bytes_ = 0;
};

EventBatch::EventBatch() : parser_(std::make_unique<Parser>()) {}

EventBatch::~EventBatch() = default;

void EventBatch::add(std::string_view text) {
  text_ += text;
  ends_.push_back(text_.size());
}

bool EventBatch::is_full() const { return text_.size() >= kBatchBytes || ends_.size() >= kBatchEvents; }

void EventBatch::parse() {
  text_.append(simdjson::SIMDJSON_PADDING, ' ');
  size_t start = 0;
  for (const size_t end : ends_) {
    parser_->parse({text_.data() + start, end - start}, events_.emplace_back());
    start = end;
  }
}

void EventBatch::clear() {
  // The buffers that a huge event needed would otherwise stay, in every batch.
  if (text_.size() > 4 * kBatchBytes) {
    parser_ = std::make_unique<Parser>();
    std::string().swap(text_);
  }
  text_.clear();
  ends_.clear();
  events_.clear();
  parser_->clear();
}

}  // namespace ridgeline
