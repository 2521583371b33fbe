// Cuts a Chrome trace into its events and top-level members, without holding more than one of them. Damage to one
// event costs that event, and seldom a neighbour.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <string_view>

#include "analyzer/sources/common/input_file.h"

namespace ridgeline {

inline constexpr size_t kDeepestJsonNesting = 256;
inline constexpr size_t kLargestJsonEventBytes = 8 << 20;

// Whether a file that starts so is a JSON object or array.
bool looks_like_json(std::string_view start);

using ByteSet = std::array<bool, 256>;

class JsonScanner {
 public:
  struct Handlers {
    std::function<void(std::string_view)> event;
    // Only for the members that `wants_member` accepts; the others may be of any size.
    std::function<bool(std::string_view key)> wants_member;
    std::function<void(std::string_view key, std::string_view value)> member;
    // After each block that is read, with the fraction of the file.
    std::function<void(double)> progress;
  };

  struct Result {
    bool has_events = false;  // an array of them was found
    bool cut_short = false;
    bool is_closed = false;    // the array form need not be
    int64_t stray_values = 0;  // that were no whole events, or followed the end
  };

  JsonScanner(const fs::path& path, Handlers handlers) : path_(path), input_(path), handlers_(std::move(handlers)) {}

  // Throws if an event is past the limits above.
  Result scan();

 private:
  static constexpr int kEnd = -1;
  enum class Use { skipped, kept, event };
  enum class Ending { whole, interrupted, file_ended, too_deep, too_large };

  bool has_byte() { return at_ < buffer_.size() || refill(); }
  bool refill();
  std::string_view ahead();
  int peek_past(const ByteSet& skipped);
  [[nodiscard]] std::string_view value() const { return std::string_view(buffer_).substr(start_, at_ - start_); }
  [[nodiscard]] bool is_too_large() const { return use_ != Use::skipped && at_ - start_ > kLargestJsonEventBytes; }

  Ending pass_string();
  Ending pass_nested();
  bool open_bracket();
  void close_bracket();
  Ending pass_value(Use use);
  bool resume_inside_event();
  [[nodiscard]] bool within_limits(Ending ending) const;
  void scan_event();
  bool scan_events();
  bool scan_members();

  fs::path path_;
  InputFile input_;
  Handlers handlers_;
  std::string buffer_;
  bool input_ended_ = false;
  size_t at_ = 0;
  size_t start_ = 0;  // of the value being kept
  Use use_ = Use::skipped;
  std::string open_brackets_;
  size_t first_listed_object_ = 0;  // from the event's start; 0 if none of its arrays holds an object
  size_t rescanned_bytes_ = 0;
  Result result_;
};

}  // namespace ridgeline
