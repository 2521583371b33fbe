// Where in a JAX program an instruction comes from.
#pragma once

#include "analyzer/store/sites.h"

namespace ridgeline {

// `common` lists the frames that all of a program's instructions share, from the outermost. `locations` is the tree of
// the rest, with a leaf for each operation that was fused. The line is that of the operation named `name_stack`.
Site site_of_xla_instruction(std::string_view name_stack, std::string_view common, std::string_view locations);

}  // namespace ridgeline
