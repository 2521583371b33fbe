// Work that was known when an operator was recorded, and is stored among its arguments.
#pragma once

#include <string>

#include "analyzer/model/costs/work.h"

namespace ridgeline {

// `arguments` is a JSON object or empty. It stays as it is if neither amount is known.
void add_stated_work(std::string& arguments, const Work& work);
std::optional<Work> stated_work_in(const std::string& arguments);

// Whether an operator's own work takes in a library call that it makes, which then is no operator of its own.
bool accounts_for(const std::string& caller, bool has_stated_work, const std::string& library_call);

}  // namespace ridgeline
