// A map for keys that come in the same order in every step. An entry has left the processor's caches by the time it is
// used again, so the one that came next last time is fetched ahead.
#pragma once

#include <cstdint>
#include <unordered_map>

namespace ridgeline::spool {

template <class Value>
class RepeatingMap {
 public:
  // Makes the value if it is new. It stays in place until the map is cleared.
  Value& operator[](uint64_t key) {
    if (last_ != nullptr && last_->key == key) return last_->value;
    Entry* entry = last_ != nullptr ? last_->next : nullptr;
    if (entry == nullptr || entry->key != key) {
      entry = &entries_[key];
      entry->key = key;
      if (last_ != nullptr) last_->next = entry;
    }
    last_ = entry;
    if (const auto* next = reinterpret_cast<const char*>(entry->next)) {
      for (size_t offset = 0; offset < sizeof(Entry); offset += kCacheLineBytes) __builtin_prefetch(next + offset);
      __builtin_prefetch(next + sizeof(Entry) - 1);
    }
    return entry->value;
  }

  // Null if nothing has followed the last key yet.
  [[nodiscard]] const Value* likely_next() const {
    return last_ != nullptr && last_->next != nullptr ? &last_->next->value : nullptr;
  }
  [[nodiscard]] size_t size() const { return entries_.size(); }
  void clear() {
    entries_.clear();
    last_ = nullptr;
  }

 private:
  static constexpr size_t kCacheLineBytes = 64;

  struct Entry {
    uint64_t key = 0;
    Entry* next = nullptr;
    Value value;
  };

  std::unordered_map<uint64_t, Entry> entries_;
  Entry* last_ = nullptr;
};

}  // namespace ridgeline::spool
