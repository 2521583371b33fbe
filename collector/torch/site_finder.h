// Where in Python each of a thread's operators is called. Reading a stack takes microseconds and the GIL, so a stack
// that comes again is known by its fingerprint.
#pragma once

#include <cstdint>
#include <vector>

#include "collector/spool/repeating_map.h"
#include "collector/spool/stream.h"
#include "collector/torch/lifetimes.h"
#include "collector/torch/stack_fingerprint.h"

namespace ridgeline::torch {

class SiteFinder {
 public:
  // A spool::SiteDescription, which may be empty, or null. Good until the next call.
  const spool::HashedBytes* find();
  // What `find` will probably give next, or null.
  [[nodiscard]] const spool::HashedBytes* likely_next() const {
    const Site* site = sites_.likely_next();
    return site != nullptr ? &site->description : nullptr;
  }

 private:
  struct Site {
    uint64_t deaths_checked = 0;
    int uses_left = 0;  // before it is read again
    int uses_per_read = 0;
    spool::HashedBytes description;
    std::vector<IsAlive> objects;  // whose addresses are in its fingerprint
    size_t bytes = 0;

    bool is_of_live_objects();
  };

  Site& read(uint64_t fingerprint);
  void forget_all();

  spool::RepeatingMap<Site> sites_;  // by fingerprint
  FrameAddresses last_frames_{};
  size_t bytes_ = 0;
};

}  // namespace ridgeline::torch
