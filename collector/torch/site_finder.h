// Where in Python each of a thread's operators is called. Reading a stack takes microseconds, so once an operator has
// followed another from the same place often enough, it is taken to do so again.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "collector/spool/stream.h"

namespace ridgeline::torch {

class SiteFinder {
 public:
  enum class Effort { sample, read, read_and_list };

  // A spool::SiteDescription, which may be empty, or null. Good until the next call.
  const spool::HashedBytes* find(std::string_view name, Effort effort);

 private:
  static constexpr int kReadsAtTheStart = 4096;

  struct Successor;
  struct Site {
    uint64_t identity;  // of its stack
    uint64_t own_identity;
    spool::HashedBytes description;
    // What followed it last, which spares the search.
    uint64_t last_key = 0;
    Successor* last_successor = nullptr;
  };
  struct Successor {
    Site* site = nullptr;
    int reads_left = 0;
    bool varies = false;
  };

  bool is_spot_check(int64_t now_ns, int64_t gap_ns);
  Successor& successor_named(std::string_view name);

  std::unordered_map<uint64_t, Site> sites_;
  std::unordered_map<uint64_t, Successor> successors_;  // by the last site and the operator's name
  Site* last_site_ = nullptr;
  Successor* last_guess_ = nullptr;
  int reads_in_doubt_ = kReadsAtTheStart;
  int64_t last_call_ns_ = 0;
  int64_t last_read_ns_ = 0;  // its length
  int64_t no_checks_until_ns_ = 0;
  uint32_t random_ = 1;
};

}  // namespace ridgeline::torch
