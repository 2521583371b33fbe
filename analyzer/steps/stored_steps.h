// Writes a process's steps and their totals into a trace, and reads them back.
#pragma once

#include <optional>

#include "analyzer/steps/totals.h"
#include "analyzer/store/header.h"
#include "analyzer/store/step_blocks.h"

namespace ridgeline {

class StepWriter {
 public:
  explicit StepWriter(Id process) : process_(process) {}

  // In order.
  void add(const Database& database, const Step& step);
  void finish(const Database& database, const Header& header);

 private:
  void write_block(const Database& database);

  Id process_;
  std::string block_;
  Step previous_;
  int64_t last_number_ = 0;
  int64_t first_ns_ = kUnknown;
  StepAdder adder_;
};

// Of the whole run. Empty if the process has no events.
StepTotals stored_totals(const Database& database, const Header& header, Id process);

// Gives the steps, and the stretches between them, in order. It may start some way before the number and the time.
class StepCursor {
 public:
  StepCursor(const Database& database, const Header& header, Id process, int64_t number = 0,
             int64_t time_ns = kUnknown);

  // Good until the next call. Null after the last.
  const Step* next();

 private:
  const Database& database_;
  const Header& header_;
  StepBlockCursor blocks_;
  VarintReader reader_;
  Step stored_;
  Step widened_;
  bool has_ended_ = false;
};

}  // namespace ridgeline
