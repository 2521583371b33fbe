// NVTX's ranges and marks as spool records.
#pragma once

#include <cstdint>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "schemas/spool.h"

namespace ridgeline::nvtx {

// Domains and registered strings are never freed: a handle that one library destroys may be in use by another.
struct Domain {
  std::string name;
  int64_t number = 0;
  std::mutex mutex;
  std::map<uint32_t, std::string> categories;
};

// A named number or string of an extended payload.
struct PayloadValue {
  std::string_view name;
  spool::PayloadType type = spool::PayloadType::none;
  uint64_t bits = 0;
  const std::string* registered = nullptr;
  std::string copied;

  [[nodiscard]] std::string_view text() const { return registered != nullptr ? *registered : copied; }
};

struct Annotation {
  std::string_view message;
  uint32_t category = 0;
  spool::PayloadType payload_type = spool::PayloadType::none;
  uint64_t payload = 0;
  std::vector<PayloadValue> values;
  uint64_t raw_key = 0;  // of one of XLA's ranges, from the words that it was given as; otherwise 0

  // Null if it has none of that name.
  [[nodiscard]] const PayloadValue* value(std::string_view name) const {
    const auto found = std::ranges::find(values, name, &PayloadValue::name);
    return found != values.end() ? &*found : nullptr;
  }
};

Domain& domain_named(const std::string& name);  // the empty name is the default domain
const std::string& registered(std::string text);
void name_category(Domain& domain, uint32_t category, std::string name);
void name_thread(uint32_t tid, std::string_view name);

void mark(Domain& domain, const Annotation& annotation);
// Both return the depth of the range, as NVTX defines; a pop without a push returns a negative number.
int push(Domain& domain, const Annotation& annotation);
int pop(const Domain& domain, const Annotation& annotation);
// The same as `push`, if the range is one of XLA's instructions that this thread has pushed before.
std::optional<int> push_known_instruction(const Domain& domain, uint64_t raw_key);
uint64_t start_range(Domain& domain, const Annotation& annotation);
void end_range(uint64_t id);

}  // namespace ridgeline::nvtx
