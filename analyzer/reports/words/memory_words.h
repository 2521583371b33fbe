// What there is to say of a pool of memory.
#pragma once

#include "analyzer/analysis/memory/growth.h"
#include "analyzer/analysis/memory/pools.h"

namespace ridgeline {

// "GPU 0" or "CPU", and the rank or the process if several have memory.
std::string pool_in_words(const Header& header, const Pool& pool);

// A sentence each, the conclusion first.
std::vector<std::string> story_of(const Trace& trace, const Pool& pool);

// For the summary; empty unless the trace has PyTorch's tensors.
std::string memory_in_brief(const Selection& selection);

// Empty unless it grows.
std::vector<std::string> growth_in_words(const Trace& trace, const std::optional<MemoryGrowth>& growth);

}  // namespace ridgeline
