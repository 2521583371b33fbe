#include "analyzer/ingest/ingest.h"

#include <algorithm>

#include "analyzer/base/progress.h"

namespace ridgeline {

Ingest::Ingest(const fs::path& path, const IngestOptions& options)
    : writer_(path, options.durability, options.events_per_tile),
      sorter_(options.scratch_folder, options.events_in_memory),
      sweep_(writer_, options.events_per_window) {
  if (options.durability != Durability::commits) return;
  writer_.commit();
  budget_.emplace(writer_, path, options.size_limit_bytes);
}

bool Ingest::has_room_for(const Event& event) {
  if (!budget_) return true;
  budget_->count_event(sweep_.awaited_bytes());
  const std::optional<Anomaly> cause = budget_->shortage();
  if (!cause || (!budget_->is_exhausted() && sweep_.awaits(event))) return true;
  if (event.as<EndEvent>() == nullptr) header().count(*cause);
  return false;
}

bool Ingest::refuses_record() {
  if (!budget_) return false;
  budget_->count_event(sweep_.awaited_bytes());
  const std::optional<Anomaly> cause = budget_->is_exhausted() ? budget_->shortage() : std::nullopt;
  if (cause) header().count(*cause);
  return cause.has_value();
}

void Ingest::add_format(const std::string& format) {
  std::string& source = header().source;
  source = source.empty() || source == format ? format : "mixed";
}

int64_t Ingest::offset_of(int64_t origin_unix_ns) {
  if (origin_unix_ns < 0 || origin_unix_ns > kLargestTimeNs) return 0;
  header().origin_unix_ns = value_or(header().origin_unix_ns, origin_unix_ns);
  return origin_unix_ns - header().origin_unix_ns;
}

int64_t Ingest::add_input(const std::string& format, int64_t origin_unix_ns) {
  add_format(format);
  const int64_t offset_ns = offset_of(origin_unix_ns);
  reach_back_to(offset_ns);
  return offset_ns;
}

void Ingest::settle(Event& event) {
  event.track = tracks_[event.track];
  const auto settle_slice = [&](SliceEvent& slice) {
    if ((slice.flags & kMustStartWork) != 0 && captures_.excuses(header().tracks[event.track].process, event.start))
      slice.flags &= ~kMustStartWork;
    slice.end = plus(slice.end, shift_ns_);
  };
  const auto settle_work = [&](WorkEvent& work) {
    for (int64_t* time : {&work.end, &work.queued, &work.submitted}) *time = plus(*time, shift_ns_);
  };
  const auto settle_memory = [&](MemoryEvent& memory) {
    if (known(memory.thread)) memory.thread = tracks_[memory.thread];
  };
  std::visit(
      ForEachKind{settle_slice, settle_work, settle_memory, [](EndEvent&) {}, [](CounterEvent&) {}, [](FlowEvent&) {}},
      event.payload);

  event.start += shift_ns_;
}

void Ingest::settle_inputs(std::vector<Id> tracks) {
  tracks_ = std::move(tracks);
  captures_.settle(header(), tracks_);
  borrowed_graphs().settle(tracks_);
  shift_ns_ = earliest_offset_ns_ == kForever ? 0 : -earliest_offset_ns_;
  Header& all = header();
  all.origin_unix_ns = minus(all.origin_unix_ns, shift_ns_);
  for (int64_t* time : {&all.start_ns, &all.end_ns}) *time = plus(*time, shift_ns_);
  for (Source& source : all.sources) source.clock_offset_ns += shift_ns_;
}

void Ingest::sweep_before(int64_t time_ns, const std::function<void(int64_t)>& on_progress) {
  sorter_.release_before(time_ns, [&](Event event) {
    if (++swept_ % kEventsBetweenReports == 0 && on_progress) on_progress(swept_);
    if (!tracks_.empty()) settle(event);
    if (has_room_for(event)) sweep_.add(event);
  });
}

void Ingest::commit() {
  sweep_.save_drafts();
  writer_.commit();
}

void Ingest::finish() {
  sweep_before(kForever);
  sweep_.finish();
  writer_.finish();
  budget_.reset();
}

}  // namespace ridgeline
