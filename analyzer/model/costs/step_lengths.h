// The lengths of a server's step, as they are stored with the arguments of its attention.
#pragma once

#include <string>

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

// Within 0.4%, so that the steps of a long trace share few of them.
std::string as_arguments(const SequenceLengths& lengths);

std::optional<SequenceLengths> step_lengths_in(const std::string& arguments);

}  // namespace ridgeline
