// Reads a spool's segments while they are being written, into the ingest of the window that is open.
#pragma once

#include <map>

#include "analyzer/ingest/ingest.h"
#include "analyzer/sources/spool/process_ranks.h"
#include "analyzer/sources/spool/segment_decoder.h"
#include "analyzer/sources/spool/spool_folder.h"
#include "analyzer/sources/spool/standing_facts.h"

namespace ridgeline {

// What a commit holds of a spool: the records before each segment's position whose sweep time is before the watermark.
struct SpoolCut {
  std::map<std::string, int64_t> positions;
  int64_t watermark_ns = kUnknown;

  static SpoolCut load(const Database& database, const Header& header);
};

class SpoolSource {
 public:
  // Skips what `already_stored` covers.
  SpoolSource(const SpoolFolder& folder, std::string host, SpoolCut already_stored = {})
      : folder_(folder), host_(std::move(host)), already_stored_(std::move(already_stored)) {}

  // What is read from now on goes there. With `since_ns`, earlier events do not, but what stands from them does.
  void attach(Ingest& ingest, int64_t since_ns = kUnknown);
  void detach();
  // While detached: reads what is new for its standing facts, and deletes the segments that are done.
  void skim();

  // Looks through what is new, and leaves it in the spool. Returns the trace time from which live writers may still
  // deliver events; kForever if none.
  int64_t poll();
  // Of the records that polls have found and the ingest has not been given.
  [[nodiscard]] int64_t earliest() const;
  [[nodiscard]] int64_t backlog() const;
  // Gives the ingest those that start before this trace time, and the others in their segments.
  void decode_before(int64_t time_ns);

  [[nodiscard]] bool has_live_writers() const { return has_live_writers_; }

  // Commits with everything before the watermark swept, then deletes the segments that the file now wholly holds.
  void commit(int64_t watermark_ns);

  // Adds the collectors' counts of losses, and one for each writer that still owes records from before `end_ns`.
  void count_losses(int64_t end_ns);
  // Once they are safely stored, so that the next window does not repeat them.
  void forget_losses();

 private:
  struct Segment {
    Mapping mapping;  // only while it is written or decoded, since mapped pages count as our memory
    std::unique_ptr<SegmentDecoder> decoder;
    size_t position = sizeof(spool::SegmentHeader);  // of the first record not decoded
    size_t polled_until = position;
    int64_t waiting_records = 0;  // between those two
    int64_t due_ns = kForever;    // the earliest of them
    int64_t latest_sweep_ns = kUnknown;
    int64_t pending_since_ns = kForever;
    int64_t bytes = 0;
    bool done = false;  // nothing more will be read from its writer
    bool is_damaged = false;

    void pass_over() {
      position = polled_until;
      waiting_records = 0;
      due_ns = kForever;
    }
  };

  void open(const std::string& name, Segment& segment) const;
  int64_t poll(const std::string& name, Segment& segment);
  void look_through(Segment& segment, size_t committed);
  void decode(const std::string& name, Segment& segment);
  void give_up(Segment& segment);
  static void close(Segment& segment);
  void delete_segments_before(int64_t watermark_ns);

  const SpoolFolder& folder_;
  ProgramTexts texts_{folder_.path()};
  Ingest* ingest_ = nullptr;
  std::string host_;
  int64_t origin_ns_ = 0;
  int64_t since_ns_ = kUnknown;
  StandingFacts facts_;
  ProcessRanks ranks_;
  std::array<uint64_t, kAnomalyCount> counted_losses_{};
  SpoolCut already_stored_;
  std::map<std::string, Segment> segments_;  // in the order of their creation
  int64_t abandoned_with_records_ = 0;
  int64_t missing_segments_ = 0;  // deleted before any poll saw them
  bool has_live_writers_ = false;
};

}  // namespace ridgeline
