// Where in a JAX program an instruction comes from.
#pragma once

#include "analyzer/store/sites.h"

namespace ridgeline {

// Outside Python's own library and installed packages.
bool is_users_file(std::string_view file);

// Without its primitive, and without the transformations around its parts, so that both passes share it.
std::string module_of_name_stack(std::string_view stack);

// `common` lists the frames that all of a program's instructions share, from the outermost. `locations` is the tree of
// the rest, with a leaf for each operation that was fused. The line is that of the operation named `name_stack`.
Site site_of_xla_instruction(std::string_view name_stack, std::string_view common, std::string_view locations);

}  // namespace ridgeline
