// Follows events from the stream that records them to the streams that wait for them.
#pragma once

#include <optional>
#include <string_view>

#include "collector/cuda/cupti.h"

namespace ridgeline::cuda {

// As activity records number it.
std::optional<uint32_t> number_of_stream(CUstream stream, const CUpti_CallbackData& call);

enum class EventUse { none, record, wait };

// Of one of the driver's functions.
EventUse event_use_of(std::string_view name);

struct AwaitedEvent {
  uint32_t waiting_stream;
  uint32_t stream;
  uint32_t correlation;  // of the call that recorded it
};

// For a call that has succeeded. Gives what it waits for, if that is an event of another stream.
std::optional<AwaitedEvent> follow_event(EventUse use, const CUpti_CallbackData& call);

}  // namespace ridgeline::cuda
