#include "analyzer/store/block_writer.h"

#include <fmt/format.h>

namespace ridgeline {
namespace {

// Bounds a block's size when every event has a name of its own.
constexpr size_t kMostListedSubjects = 4096;

void drop_repeats(std::vector<SubjectCode>& subjects, size_t first) {
  const auto tail = std::span(subjects).subspan(first);
  std::ranges::sort(tail);
  subjects.resize(subjects.size() - std::ranges::unique(tail).size());
}

}  // namespace

BlockWriter::BlockWriter(const Database& database)
    : database_(database), insert_(database, "INSERT INTO lane_blocks VALUES (?,?,?,?,?)") {}

void BlockWriter::add(Id lane, const Span& event) {
  OpenLane<Span>& open = add(span_lanes_, lane, event);
  open.subjects.push_back(event.subject);
}

void BlockWriter::add(Id lane, const Samples& sample) { add(sample_lanes_, lane, sample); }

template <class Item>
BlockWriter::OpenLane<Item>& BlockWriter::add(std::vector<OpenLane<Item>>& lanes, Id id, Item item) {
  if (id >= std::ssize(lanes)) lanes.resize(id + 1);
  OpenLane<Item>& lane = lanes[id];
  if (lane.events == 0) lane.origin_ns = lane.last_start = item.start;
  // An event that comes too late has the trace swept again.
  item.start = std::max(item.start, lane.last_start);
  item.end = std::max(item.end, item.start);
  close(id, lane, top_level((item.start - lane.origin_ns) ^ (lane.last_start - lane.origin_ns)));
  lane.last_start = item.start;
  lane.items.push_back(item);
  ++lane.events;
  return lane;
}

template <class Item>
void BlockWriter::close(Id id, OpenLane<Item>& lane, int levels) {
  if (levels > std::ssize(lane.marks)) lane.marks.resize(levels);
  for (int level = 0; level < levels; ++level) {
    if (lane.events - lane.marks[level].event > kMostEventsOfUnstoredBlock) store(id, lane, level);
  }
  std::fill_n(lane.marks.begin(), levels, Mark{lane.items.size(), lane.subjects.size(), lane.events});
}

template <class Item>
void BlockWriter::store(Id id, OpenLane<Item>& lane, int level) {
  const Mark& mark = lane.marks[level];
  fold(lane.items, mark.item, lane.origin_ns, level);
  const auto items = std::span<const Item>(lane.items).subspan(mark.item);
  drop_repeats(lane.subjects, mark.subject);
  if constexpr (std::is_same_v<Item, Span>) {
    if (lane.subjects.size() - mark.subject > kMostListedSubjects) {
      lane.subjects.resize(mark.subject);
      lane.subjects.push_back(kAnySubject);
      for (const Span& span : items) lane.subjects.push_back(span.subject);
      drop_repeats(lane.subjects, mark.subject);
    }
  }
  const int64_t number = (lane.last_start - lane.origin_ns) >> (level + kBucketBitsOfBlock);
  const BlockFrame frame{lane.origin_ns + (number << (level + kBucketBitsOfBlock)), level,
                         std::span(lane.subjects).subspan(mark.subject)};
  complete_.push_back({id, level, number, encode_subjects(frame.subjects), encode_items(items, frame)});
  // Only the levels above need them now.
  fold(lane.items, mark.item, lane.origin_ns, level + 1);
}

void BlockWriter::flush() {
  for (const Block& block : complete_)
    insert_.with(block.lane, block.level, block.number, Blob{block.subjects}, Blob{block.items}).step();
  complete_.clear();
}

template <class Row>
void BlockWriter::read_back(Id lane, const Header& header) {
  Statement select(database_, fmt::format("SELECT * FROM {} WHERE lane = ? ORDER BY start, id", Row::kTable));
  for (select.with(lane); select.step(); flush()) add(lane, item_of(select.row<Row>(), header));
}

void BlockWriter::finish(const Header& header) {
  for (Id id = 0; id < std::ssize(header.lanes); ++id) {
    if (id >= kLanesFollowed && header.lanes[id].depth >= 0) {
      switch (header.track_of(id).kind) {
        case TrackKind::stream: read_back<WorkRow>(id, header); break;
        case TrackKind::memory: read_back<MemoryRow>(id, header); break;
        case TrackKind::counter: read_back<CounterRow>(id, header); break;
        case TrackKind::thread:
        case TrackKind::async:
        case TrackKind::samples:
        case TrackKind::overhead: read_back<SliceRow>(id, header);
      }
    }
    const auto close_in = [&](auto& lanes) {
      if (id >= std::ssize(lanes)) return;
      auto lane = std::move(lanes[id]);
      close(id, lane, top_level(lane.last_start - lane.origin_ns) + 1);
    };
    close_in(span_lanes_);
    close_in(sample_lanes_);
    flush();
  }
}

}  // namespace ridgeline
