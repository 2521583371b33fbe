// Reads a lane at the resolution wanted: from its stored blocks where it is dense, and from its events elsewhere.
#pragma once

#include <functional>
#include <map>

#include "analyzer/store/lane_blocks.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

// A slice or a piece of GPU work. An unfinished slice ends with the trace.
struct EventRef {
  Id lane = kUnknown;
  int64_t start = 0;
  Id id = kUnknown;
  int64_t end = 0;
  SubjectCode subject = 0;

  bool operator==(const EventRef&) const = default;
};

enum class Order { forward, backward };

inline constexpr int kCoarsestLevel = 62;

class LaneReader {
 public:
  explicit LaneReader(const Trace& trace);

  // Visits in order the items that may reach into `time`, and some around it.
  void for_each_span(Id lane, TimeRange time, int level, const std::function<void(const Span&)>& visit);
  void for_each_samples(Id lane, TimeRange time, int level, const std::function<void(const Samples&)>& visit);

  struct Walk {
    TimeRange starts;
    Order order = Order::forward;
    std::function<bool(SubjectCode)> is_wanted;
    // Returns whether to go on.
    std::function<bool(const EventRef&)> visit;
    // If set, it is told of a short stretch in which a wanted event starts, in place of the events there.
    std::function<void(TimeRange)> visit_stretch;
    int64_t longest_stretch_ns = 0;
  };
  // Visits the wanted events, and skips the blocks that have none.
  void walk(Id lane, const Walk& walk);

  // The first that starts in `starts`, or the last.
  std::optional<EventRef> event_in(Id lane, TimeRange starts, Order order);
  std::optional<double> value_at(Id lane, int64_t time_ns);

 private:
  struct Queries {
    Queries(const Database& database, const char* table, const char* columns);
    std::array<Statement, 2> by_order;
  };
  struct BlockId {
    Id lane;
    int level;
    int64_t number;

    auto operator<=>(const BlockId&) const = default;
  };
  template <class Item>
  using Cache = std::map<BlockId, std::vector<Item>>;

  Statement& select(Id lane, TimeRange starts, Order order);
  // From its first start to just after its last; empty if it has no events.
  TimeRange starts_of(Id lane);
  TimeRange time_of(const BlockId& block);
  bool is_stored(const BlockId& block);
  [[nodiscard]] EventRef event_of(Id lane, const Statement& row) const;
  void append(Id lane, const Statement& row, std::vector<Span>& into) const;
  static void append(Id lane, const Statement& row, std::vector<Samples>& into);
  template <class Item>
  const std::vector<Item>& items_of(const BlockId& block);
  template <class Item>
  void for_each_item(Id lane, TimeRange time, int level, const std::function<void(const Item&)>& visit);
  bool walk(const BlockId& block, const Walk& walk);

  const Trace& trace_;
  Queries slices_;
  Queries work_;
  Queries counters_;
  Queries memory_;
  Statement select_block_;
  std::vector<std::optional<TimeRange>> starts_;  // by lane
  std::tuple<Cache<Span>, Cache<Samples>> cached_;
  size_t cached_items_ = 0;
};

}  // namespace ridgeline
