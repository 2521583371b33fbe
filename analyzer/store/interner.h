// Gives equal bytes the same id for as long as it remembers them. It forgets rather than grow without bound, and then
// stores things again, so whatever a run keeps coming back to must fit.
#pragma once

#include <cstring>
#include <memory_resource>
#include <optional>
#include <unordered_map>

#include "analyzer/store/rows.h"

namespace ridgeline {

class Interner {
 public:
  Interner(Id& last_id, size_t most_bytes) : last_id_(last_id), most_bytes_(most_bytes) {}

  // Calls `store(id)` if the id is new.
  template <class Store>
  Id intern(std::string_view bytes, const Store& store) {
    if (const auto found = memory_->ids.find(bytes); found != memory_->ids.end()) return found->second;
    if (memory_->bytes > most_bytes_) memory_.emplace();
    memory_->bytes += bytes.size() + kBytesPerEntry;
    store(++last_id_);
    auto* copy = static_cast<char*>(std::memcpy(memory_->arena.allocate(bytes.size(), 1), bytes.data(), bytes.size()));
    memory_->ids.emplace(std::string_view(copy, bytes.size()), last_id_);
    return last_id_;
  }

 private:
  static constexpr size_t kBytesPerEntry = 64;
  struct Memory {
    Memory() : ids(&arena) {}

    std::pmr::monotonic_buffer_resource arena;
    std::pmr::unordered_map<std::string_view, Id> ids;
    size_t bytes = 0;
  };

  Id& last_id_;
  size_t most_bytes_;
  std::optional<Memory> memory_{std::in_place};
};

}  // namespace ridgeline
