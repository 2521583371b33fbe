// Chooses the pid and tid under which each lane appears in a Chrome trace.
#pragma once

#include <map>
#include <set>

#include "analyzer/store/header.h"

namespace ridgeline {

// As in PyTorch's traces, a device is a process whose pid is its number, and a stream is a thread of it. Real numbers
// are kept unless two things would share one.
class ChromeTracks {
 public:
  struct Place {
    int64_t pid = kUnknown;
    int64_t tid = kUnknown;
  };

  explicit ChromeTracks(const Header& header);

  // The format demands that a thread's slices nest, so `apart` gives the lane a thread to itself.
  Place place_of(Id lane, bool apart);
  [[nodiscard]] int64_t pid_of_device(Id device) const { return device_pids_.at(device); }
  [[nodiscard]] int64_t pid_of_process(Id process) const { return process_pids_.at(process); }

  // The metadata events that name what has been placed so far.
  [[nodiscard]] const std::vector<std::string>& metadata() const { return metadata_; }

 private:
  [[nodiscard]] std::string name_of(const Track& track, int64_t depth) const;
  void describe(std::string_view what, Place place, const std::string& name, int64_t order);
  void add_metadata(std::string_view what, std::string_view key, Place place, const std::string& json);

  const Header& header_;
  std::vector<int64_t> device_pids_;
  std::vector<int64_t> process_pids_;
  std::map<std::pair<Id, int64_t>, Place> places_;  // by track, and depth if apart
  std::set<int64_t> host_tids_;
  std::map<int64_t, std::set<int64_t>> stream_tids_;
  std::vector<std::string> metadata_;
};

}  // namespace ridgeline
