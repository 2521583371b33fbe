#include "analyzer/sources/spool/standing_facts.h"

#include <csignal>

#include "analyzer/sources/spool/segment_decoder.h"

namespace ridgeline {
namespace {

constexpr size_t kMostNotes = 100;

template <class Struct>
std::string bytes_of(const Struct& value) {
  return {reinterpret_cast<const char*>(&value), sizeof(value)};
}

}  // namespace

void StandingFacts::learn(std::string_view segment, std::string_view record) {
  const spool::RecordType type = type_of(record);
  if (type == spool::RecordType::allocation) {
    learn_allocation(segment, record);
  } else if (type == spool::RecordType::thread_name) {
    const auto name = ByteReader(record).take<spool::ThreadName>();
    const ThreadKey key{name.tid, header_of(segment).pid};
    if (const ThreadName* earlier = names_.find(key);
        earlier == nullptr || !earlier->is_chosen || name.chosen_by_program != 0)
      names_.set(key, {std::string(definition_in(segment, name.name)), name.chosen_by_program != 0});
  } else if (type == spool::RecordType::note && notes_.size() < kMostNotes) {
    const auto note = ByteReader(record).take<spool::Note>();
    require_intact(note.anomaly < kAnomalyCount);
    if (const auto anomaly = static_cast<Anomaly>(note.anomaly); lasts(anomaly))
      notes_.emplace(anomaly, definition_in(segment, note.text));
  }
}

void StandingFacts::learn_allocation(std::string_view segment, std::string_view record) {
  const auto allocation = ByteReader(record).take<spool::Allocation>();
  const spool::SegmentHeader& header = header_of(segment);
  ProcessPools& process = pools_[header.pid];
  if (process.instance != header.process_instance) process = {header.process_instance};
  const std::string_view device = definition_in(segment, allocation.device);
  auto pool = process.by_device.find(device);
  if (pool == process.by_device.end()) {
    const spool::Definition definition{{spool::Definition::kType}, static_cast<uint32_t>(device.size())};
    pool = process.by_device.emplace(device, Pool{bytes_of(header) + bytes_of(definition) + std::string(device)}).first;
  }
  auto& bytes = pool->second.bytes;
  if (!known(allocation.address)) {
    std::erase_if(bytes, [&](const auto& entry) { return entry.first.first == allocation.context; });
    return;
  }
  const auto entry = bytes.try_emplace({allocation.context, allocation.address}).first;
  accumulate(entry->second, allocation.bytes);
  if (entry->second == 0) bytes.erase(entry);
}

void StandingFacts::restate(Ingest& ingest, const std::string& host, int64_t time_ns) {
  for (const auto& [anomaly, text] : notes_) ingest.header().count(anomaly, 0, text);
  std::erase_if(pools_,
                [](const auto& entry) { return entry.first <= 0 || (kill(entry.first, 0) != 0 && errno == ESRCH); });
  ProgramTexts no_texts({});
  for (const auto& [pid, process] : pools_) {
    for (const auto& [device, pool] : process.by_device) {
      SegmentDecoder decoder(ingest.writer(), no_texts, pool.segment, host, 0);
      for (const auto& [place, bytes] : pool.bytes) {
        const spool::Allocation record{
            {spool::Allocation::kType}, sizeof(spool::SegmentHeader), time_ns, place.second, bytes, place.first};
        if (const std::optional<Event> event = bytes > 0 ? decoder.decode(bytes_of(record)) : std::nullopt)
          ingest.add(*event);
      }
    }
  }
}

void StandingFacts::name_threads(Header& header) const {
  for (Track& track : header.tracks) {
    if (track.kind != TrackKind::thread) continue;
    const ThreadName* name = names_.find({track.number, header.processes[track.process].pid});
    if (name != nullptr && (track.name.empty() || name->is_chosen)) track.name = name->text;
  }
}

}  // namespace ridgeline
