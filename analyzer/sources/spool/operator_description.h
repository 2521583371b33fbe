// Stores the operators that the collectors recorded.
#pragma once

#include "analyzer/sources/spool/program_texts.h"
#include "analyzer/store/trace_writer.h"
#include "schemas/spool.h"

namespace ridgeline {

struct DescribedOperator {
  Label label;
  Id label_id;
  Id arguments;
};

struct RecordedOperator {
  spool::OperatorKind kind;
  std::string_view name;
  std::string_view inputs;
  std::string_view site;
  bool has_sequence = false;
};

// Both throw DamagedSpool.
DescribedOperator store_operator(TraceWriter& writer, ProgramTexts& texts, const RecordedOperator& recorded);
// Returns the innermost level, or kUnknown if none is an operator.
Id store_captured_operators(TraceWriter& writer, ProgramTexts& texts, std::string_view levels);

}  // namespace ridgeline
