// What --inspect found in one launch, as its slice's arguments.
#pragma once

#include <string>

#include "schemas/spool.h"

namespace ridgeline {

// Empty if it is about no launch. Throws DamagedSpool.
std::string arguments_of_inspection(const spool::Inspection& inspection, std::string_view counts,
                                    std::string_view stalls);

}  // namespace ridgeline
