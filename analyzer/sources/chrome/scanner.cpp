#include "analyzer/sources/chrome/scanner.h"

#include <algorithm>

#include "analyzer/base/error.h"
#include "analyzer/sources/chrome/broken_strings.h"

namespace ridgeline {
namespace {

constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
// Keeps the time linear whatever the damage.
constexpr size_t kMostRescannedBytes = 32 * kLargestJsonEventBytes;

constexpr ByteSet set_of(std::string_view bytes) {
  ByteSet set{};
  for (const char byte : bytes) set.at(static_cast<unsigned char>(byte)) = true;
  return set;
}

constexpr ByteSet kSpace = set_of(kJsonSpace);
constexpr ByteSet kBeforeValue = set_of(": \t\r\n");
// A file that was being written when its machine stopped may end in zeros.
constexpr ByteSet kBetweenValues = set_of({" \t\r\n,\0", 6});
// The zero that ends every std::string stops a search too.
constexpr ByteSet kStringStops = set_of({"\"\\\0", 3});
constexpr ByteSet kNestedStops = set_of({"\"{}[]\0", 6});

// Most bytes of a file pass only through here.
size_t next_stop(const std::string& text, size_t at, const ByteSet& stops) {
  const char* bytes = text.c_str();
  while (!stops[static_cast<unsigned char>(bytes[at])]) ++at;
  return at;
}

std::string_view without_trailing(std::string_view text, std::string_view bytes) {
  return text.substr(0, text.find_last_not_of(bytes) + 1);
}

// Whether a stray quote opens the first key of the next event, because this one broke off inside a string.
bool starts_event(std::string_view before, std::string_view rest) {
  if (!before.ends_with('{')) return false;
  before = without_trailing(before.substr(0, before.size() - 1), " \t");
  const std::string_view key = rest.substr(1, rest.substr(0, 8).find('"', 1) - 1);
  return before.ends_with('\n') || key == "ph" || (before.ends_with(',') && (key == "name" || is_event_key(key)));
}

}  // namespace

bool looks_like_json(std::string_view start) {
  if (start.starts_with(kByteOrderMark)) start.remove_prefix(kByteOrderMark.size());
  const size_t first = start.find_first_not_of(kJsonSpace);
  return first != std::string_view::npos && (start[first] == '{' || start[first] == '[');
}

// False if there is no more.
bool JsonScanner::refill() {
  if (input_ended_ || is_too_large()) return false;
  if (use_ == Use::skipped) start_ = at_;
  buffer_.erase(0, start_);
  at_ -= std::exchange(start_, 0);
  std::string_view block;
  try {
    block = input_.read();
  } catch (const InputFile::CutShort&) {
    result_.cut_short = true;
  }
  buffer_ += block;
  handlers_.progress(input_.fraction_read());
  input_ended_ = block.empty();
  return !input_ended_;
}

std::string_view JsonScanner::ahead() {
  for (bool more = true; more && buffer_.size() - at_ < kJsonLookaheadBytes;) more = refill();
  return std::string_view(buffer_).substr(at_, kJsonLookaheadBytes);
}

int JsonScanner::peek_past(const ByteSet& skipped) {
  while (has_byte() && skipped[static_cast<unsigned char>(buffer_[at_])]) ++at_;
  return has_byte() ? static_cast<unsigned char>(buffer_[at_]) : kEnd;
}

// Starts inside the string.
JsonScanner::Ending JsonScanner::pass_string() {
  while (has_byte()) {
    at_ = next_stop(buffer_, at_, kStringStops);

    if (buffer_[at_] == '\0') {
      at_ = std::min(at_ + 1, buffer_.size());
      continue;
    }
    const char previous = at_ > 0 ? buffer_[at_ - 1] : ' ';
    const StringStep step = step_in_string(previous, ahead());
    if (use_ == Use::event && !step.closes && buffer_[at_] == '"') {
      const std::string_view before = without_trailing(value(), kJsonSpace);
      if (starts_event(before, std::string_view(buffer_).substr(at_))) {
        at_ = start_ + before.size() - 1;
        return Ending::interrupted;
      }
    }
    at_ += step.length;
    if (step.closes) return Ending::whole;
  }
  return Ending::file_ended;
}

// False for a brace where no value may stand, which therefore starts the next event.
bool JsonScanner::open_bracket() {
  if (use_ == Use::event && buffer_[at_] == '{' && !open_brackets_.empty()) {
    const char previous = without_trailing(value(), kJsonSpace).back();
    const bool is_listed = open_brackets_.back() == '[';
    if (is_listed ? previous != ',' && previous != '[' : previous != ':') return false;
    if (is_listed && first_listed_object_ == 0) first_listed_object_ = at_ - start_;
  }
  open_brackets_ += buffer_[at_++];
  return true;
}

// A brace also closes the arrays left open inside its object. A bracket with no array to close is passed over.
void JsonScanner::close_bracket() {
  if (buffer_[at_++] == ']') {
    if (open_brackets_.back() == '[') open_brackets_.pop_back();
    return;
  }
  const size_t object = open_brackets_.rfind('{');
  if (object != std::string::npos) open_brackets_.resize(object);
  // One brace too many: the event's members go on.
  if (open_brackets_.empty() && use_ == Use::event && !next_key(ahead()).empty()) open_brackets_ += '{';
}

// Starts at the opening brace or bracket.
JsonScanner::Ending JsonScanner::pass_nested() {
  open_brackets_.clear();
  first_listed_object_ = 0;
  while (has_byte()) {
    at_ = next_stop(buffer_, at_, kNestedStops);
    const char c = buffer_[at_];
    if (c == '"') {
      // Nearly every string is plain and ends as it should.
      at_ = next_stop(buffer_, at_ + 1, kStringStops);
      if (buffer_[at_] == '"' && may_follow_string(buffer_[at_ + 1])) {
        ++at_;
      } else if (const Ending ending = pass_string(); ending != Ending::whole) {
        return ending;
      }
    } else if (c == '{' || c == '[') {
      if (!open_bracket()) return Ending::interrupted;
      if (open_brackets_.size() > kDeepestJsonNesting) return Ending::too_deep;
    } else if (c == '\0') {
      at_ = std::min(at_ + 1, buffer_.size());
    } else {
      close_bracket();
      if (open_brackets_.empty()) return Ending::whole;
    }
  }
  return Ending::file_ended;
}

JsonScanner::Ending JsonScanner::pass_value(Use use) {
  start_ = at_;
  use_ = use;
  Ending ending = Ending::whole;
  const char first = has_byte() ? buffer_[at_] : ' ';
  if (first == '{' || first == '[') {
    ending = pass_nested();
  } else if (first == '"') {
    ++at_;
    ending = pass_string();
  } else {
    while (has_byte() && std::string_view(",{}]").find(buffer_[at_]) == std::string_view::npos) ++at_;
    if (!has_byte()) ending = Ending::file_ended;
  }
  if (is_too_large()) ending = Ending::too_large;
  use_ = Use::skipped;
  return ending;
}

// An event that broke off inside an array takes those after it for the array's elements, and so never ends.
bool JsonScanner::resume_inside_event() {
  rescanned_bytes_ += value().size();
  if (first_listed_object_ == 0 || rescanned_bytes_ > kMostRescannedBytes ||
      value().find("\"ph\"", first_listed_object_) == std::string_view::npos) {
    return false;
  }
  at_ = start_ + first_listed_object_;
  return true;
}

// Throws past a limit. Otherwise, whether the value is whole.
bool JsonScanner::within_limits(Ending ending) const {
  if (ending == Ending::too_deep) {
    throw Error("{} nests deeper than {} levels, so it is no trace or is damaged.", path_.string(),
                kDeepestJsonNesting);
  }
  if (ending == Ending::too_large) {
    throw Error("{} has an event larger than {} MiB, so it is no trace or is damaged.", path_.string(),
                kLargestJsonEventBytes >> 20);
  }
  return ending == Ending::whole;
}

void JsonScanner::scan_event() {
  const Ending ending = pass_value(Use::event);
  if (ending == Ending::whole) return handlers_.event(value());
  if (ending == Ending::interrupted || (ending != Ending::too_deep && resume_inside_event())) {
    ++result_.stray_values;
  } else if (!within_limits(ending)) {
    result_.cut_short = true;
  }
}

// Starts after the opening bracket. False if the file ends before the closing one.
bool JsonScanner::scan_events() {
  result_.has_events = true;
  bool in_stray_text = false;
  for (int first = 0; (first = peek_past(kBetweenValues)) != kEnd;) {
    if (first == '{') {
      scan_event();
      in_stray_text = false;
    } else if (first == ']') {
      ++at_;
      // Lists that were appended to one file read as one.
      const int following = peek_past(kBetweenValues);
      if (following != '[' && following != '{') return true;
      if (following == '[') ++at_;
    } else {
      if (!std::exchange(in_stray_text, true)) ++result_.stray_values;
      if (first == '}') {
        ++at_;
      } else if (!within_limits(pass_value(Use::skipped))) {
        result_.cut_short = true;
      }
    }
  }
  return false;
}

bool JsonScanner::scan_members() {
  while (peek_past(kBetweenValues) == '"' && within_limits(pass_value(Use::kept))) {
    const std::string key(value().substr(1, value().size() - 2));
    if (peek_past(kBeforeValue) == '[' && key == "traceEvents") {
      ++at_;
      if (!scan_events()) return false;
      continue;
    }
    const bool wanted = handlers_.wants_member(key);
    if (!within_limits(pass_value(wanted ? Use::kept : Use::skipped))) return false;
    if (wanted) handlers_.member(key, value());
  }
  if (peek_past(kBetweenValues) != '}') return false;
  ++at_;
  return true;
}

JsonScanner::Result JsonScanner::scan() {
  if (ahead().starts_with(kByteOrderMark)) at_ = kByteOrderMark.size();
  const int first = peek_past(kSpace);
  if (first != '[' && first != '{') return result_;
  ++at_;
  bool closed = first == '[' ? scan_events() : scan_members();
  // A bracket left by a damaged event can pass for the end of the list.
  while (result_.has_events && peek_past(kBetweenValues) != kEnd) {
    ++result_.stray_values;
    closed = scan_events() && (first == '[' || scan_members());
  }
  result_.is_closed = closed;
  if (first == '{' && !closed) result_.cut_short = true;
  return result_;
}

}  // namespace ridgeline
