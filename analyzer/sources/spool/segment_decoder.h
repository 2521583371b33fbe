// Turns the records of one spool segment into events.
#pragma once

#include <optional>
#include <unordered_map>

#include "analyzer/ingest/event.h"
#include "analyzer/sources/spool/bytes.h"
#include "analyzer/sources/spool/operator_description.h"
#include "analyzer/sources/spool/work_description.h"
#include "analyzer/store/keys.h"
#include "schemas/spool.h"

namespace ridgeline {

class SegmentDecoder {
 public:
  // `segment` is the whole file, from its header on. Times become relative to `origin_ns`.
  SegmentDecoder(TraceWriter& writer, ProgramTexts& texts, std::string_view segment, const std::string& host,
                 int64_t origin_ns);

  // Of one record; not every record is an event. Throws DamagedSpool.
  std::optional<Event> decode(std::string_view bytes);

 private:
  struct OperatorKey {
    int64_t name_and_kind;
    int64_t inputs;
    int64_t site;
    bool operator==(const OperatorKey&) const = default;
  };
  std::string_view definition(spool::Ref ref) const { return definition_in(segment_, ref); }
  int64_t time(int64_t clock_ns) const;
  Id process();
  Id track(TrackKind kind, int64_t number = kUnknown, spool::Ref device = 0, spool::Ref name = 0);
  SliceEvent slice_named(SliceKind kind, spool::Api api, uint8_t role, spool::Ref name, spool::Ref domain = 0);
  Id arguments_of(const spool::Begin& begin);

  Id arguments_of_failure(int status, spool::Ref options = 0);

  void name_thread(const spool::ThreadName& record);
  void add_note(const spool::Note& record);
  Event event_of(const spool::Call& call);
  Event event_of(const spool::StreamWait& wait);
  Event event_of(const spool::Begin& begin);
  Event event_of(const spool::End& end);
  Event event_of(const spool::Overhead& overhead);
  Event event_of(const spool::Inspection& inspection);
  Event event_of(const spool::Work& work);
  Event event_of(const spool::Allocation& allocation);
  Event event_of(const spool::Sample& sample);
  Event event_of(const spool::TensorMemory& memory);
  Event event_of(const spool::Operator& begin);
  Event event_of(const spool::OperatorEnd& end);

  TraceWriter& writer_;
  ProgramTexts& texts_;
  std::string_view segment_;
  const std::string& host_;
  int64_t origin_ns_;
  Id process_ = kUnknown;
  // Records repeat the same few references, so each is resolved once.
  std::map<std::tuple<TrackKind, int64_t, spool::Ref, spool::Ref>, Id> tracks_;
  std::map<int64_t, Id> tensor_tracks_;  // by GPU
  std::unordered_map<uint64_t, SliceEvent> labelled_slices_;
  std::unordered_map<spool::Ref, DescribedWork> descriptions_;
  KeyedMap<OperatorKey, DescribedOperator> operators_;
  std::unordered_map<spool::Ref, Id> captured_;
};

}  // namespace ridgeline
