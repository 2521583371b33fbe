// Asks every framework what a name means.
#pragma once

#include "analyzer/model/frameworks/framework.h"
#include "schemas/step_names.h"
#include "schemas/vocabulary.h"

namespace ridgeline {

const std::vector<Framework>& frameworks();

// The pattern by which it has that meaning, or null.
const NamePattern* pattern_of(std::string_view name, Meaning meaning);
inline bool means(std::string_view name, Meaning meaning) { return pattern_of(name, meaning) != nullptr; }

// The name without the start that gives it this meaning, as "mm" is of a builtin; all of it if it has none.
std::string_view without_prefix(std::string_view name, Meaning meaning);

// `forward` if an operator or annotation of this name leaves the pass as it was.
Pass pass_opened_by(std::string_view name);

// Whose operator or annotation it is; null if nobody's.
const Framework* framework_of(std::string_view name);
// Whose operators they are taken to be, if no name in a step tells.
const Framework* framework_of_custom_operators();

// Null or nothing, unless it names a server's step.
const Framework* server_of(std::string_view name);
std::optional<ServedBatch> batch_named(std::string_view name);

}  // namespace ridgeline
