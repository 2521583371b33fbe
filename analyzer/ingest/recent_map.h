#pragma once

#include <cstddef>
#include <unordered_map>
#include <utility>

namespace ridgeline {

// Remembers at least the last `capacity` keys that were set, and at most twice as many.
template <class Key, class Value, class Hash = std::hash<Key>>
class RecentMap {
 public:
  explicit RecentMap(size_t capacity) : capacity_(capacity) {}

  // Good until the next `set`.
  const Value* find(const Key& key) const {
    for (const auto* generation : {&recent_, &older_}) {
      if (const auto found = generation->find(key); found != generation->end()) return &found->second;
    }
    return nullptr;
  }

  void set(const Key& key, Value value) {
    if (recent_.size() >= capacity_) older_ = std::exchange(recent_, {});
    recent_.insert_or_assign(key, std::move(value));
  }

 private:
  size_t capacity_;
  std::unordered_map<Key, Value, Hash> recent_;
  std::unordered_map<Key, Value, Hash> older_;
};

}  // namespace ridgeline
