// A segment's file, as its writer holds it.
#pragma once

#include "schemas/spool.h"

namespace ridgeline::spool {

// Segments start small because most threads record little, and stop growing so that many busy ones stay cheap.
inline constexpr size_t kFirstSegmentBytes = 32 << 10;
inline constexpr size_t kUsualSegmentBytes = 512 << 10;
// For a thread that fills them quickly, since each costs system calls and defines a step's names again.
inline constexpr size_t kLargestSegmentBytes = 4 << 20;

// Whether a promise stands for records that nothing else would miss, so that a broken one is a loss.
enum class Promises { hints, records };

struct Segment {
  char* memory = nullptr;
  uint32_t size = 0;
  uint32_t populated = 0;
  bool is_with_pager = false;

  // Without memory if the spool has no room, or the launcher has died.
  static Segment make(size_t bytes, int64_t pending_since_ns, Promises promises);

  explicit operator bool() const { return memory != nullptr; }
  [[nodiscard]] SegmentHeader& header() const { return *reinterpret_cast<SegmentHeader*>(memory); }
  // Brings in the pages of at least the first `bytes`.
  void populate(size_t bytes);
  void seal() const { header().sealed.store(1, std::memory_order_release); }
  void unmap();
};

// Returns the key by which records refer to it. It is missing if the spool has no room.
int64_t put_document(std::string_view text);

}  // namespace ridgeline::spool
