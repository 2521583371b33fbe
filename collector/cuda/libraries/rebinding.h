// Sends the calls of a loaded library's functions elsewhere, without preloading anything.
#pragma once

#include <map>
#include <string>
#include <vector>

namespace ridgeline::cuda {

// Changes whenever the process loads something.
uint64_t objects_ever_loaded();
std::vector<std::string> loaded_objects();

// Later linking and dlsym then find `replacement`. False if the library's table of symbols cannot be changed.
bool redefine(void* function, const std::string& name, void* replacement);
// For these objects, which were linked before that. The map is from each function to its replacement.
void relink(const std::vector<std::string>& objects, const std::map<void*, void*>& replacements);

}  // namespace ridgeline::cuda
