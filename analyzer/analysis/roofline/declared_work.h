// Work that no model gives: what the user declared, or the size of a kernel's buffers.
#pragma once

#include "analyzer/model/costs/work.h"
#include "analyzer/model/declared/declarations.h"
#include "analyzer/model/operators/operator_call.h"
#include "analyzer/query/whole_calls.h"
#include "analyzer/store/keys.h"

namespace ridgeline {

// The sum of a kernel's buffers, or the allocations that it points into; nothing if it has none, or one of unknown
// size.
std::optional<double> footprint_of(const Trace& trace, const Config& config);

struct DeclaredTotals {
  Work work;  // of all the launches
  // Why an expression had no value for one of them.
  std::string problem;
  bool lacks_arguments = false;
};

// Of one call.
DeclaredTotals declared_work_of(const Declaration& declaration, const OperatorCall& call);

// Evaluates each of these declarations for every selected launch with its key.
KeyedMap<PathKey, DeclaredTotals> declared_totals(const WholeCalls& calls,
                                                  const KeyedMap<PathKey, const Declaration*>& declared);

}  // namespace ridgeline
