// An event's arguments are a JSON object, stored so that what repeats is stored once: an operator's tensors go with
// its label, and ids that differ in every event go in its row and leave holes in the text.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "schemas/vocabulary.h"

namespace ridgeline {

// GPU work has only the first.
enum ArgumentSlot : size_t { kExternalId, kSecondId, kEventIndex, kSequenceNumber };
// Of a sample in which a thread waits for the GIL.
inline constexpr ArgumentSlot kGilHolder = kExternalId;
using ArgumentNumbers = std::array<int64_t, 4>;
inline constexpr ArgumentNumbers kNoArgumentNumbers{kUnknown, kUnknown, kUnknown, kUnknown};

// No JSON text holds these bytes. views.sql fills them in too.
constexpr char hole_for(size_t slot) { return static_cast<char>(1 + slot); }

// The keys of an operator's inputs. The SQL views show them, so they are those of PyTorch's traces.
inline constexpr const char* kSizesKey = "Input Dims";
inline constexpr const char* kTypesKey = "Input type";
inline constexpr const char* kStridesKey = "Input Strides";
inline constexpr const char* kElementTypesKey = "Input list types";
inline constexpr const char* kScalarsKey = "Concrete Inputs";
inline constexpr const char* kWorkKey = "Stated work";
inline constexpr const char* kSequenceKey = "Sequence number";
// Where a stream waits for an event: the stream that it was recorded on, and the call that recorded it.
inline constexpr const char* kAwaitedStreamKey = "wait_on_stream";
inline constexpr const char* kAwaitedCallKey = "wait_on_cuda_event_record_corr_id";

constexpr std::optional<ArgumentSlot> slot_of_argument(std::string_view key) {
  if (key == "External id" || key == "external id" || key == "Python id") return kExternalId;
  if (key == "Record function id" || key == "Python parent id" || key == "external ts" || key == "correlation") {
    return kSecondId;
  }
  if (key == "Ev Idx" || key == kAwaitedCallKey) return kEventIndex;
  if (key == kSequenceKey) return kSequenceNumber;
  return std::nullopt;
}

constexpr bool describes_tensors(std::string_view key) {
  return key == kSizesKey || key == kTypesKey || key == kStridesKey || key == kElementTypesKey;
}

// `object` is empty or a JSON object, and `value` is JSON or a hole.
void add_member(std::string& object, std::string_view key, std::string_view value);

std::string with_numbers(std::string_view text, const ArgumentNumbers& numbers);

// The members of both objects, which have no holes; the second's win. Empty stands for no object.
std::string merged_objects(std::string_view first, std::string_view second);

// Only what can change the amount of an operator's work: its whole-number and boolean inputs, its stated work, and a
// collective's description. The rest, such as a learning rate, may differ in every step. Empty if nothing is left.
std::string arguments_that_size_work(std::string_view text);

}  // namespace ridgeline
