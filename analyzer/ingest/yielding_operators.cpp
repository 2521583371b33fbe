#include "analyzer/ingest/yielding_operators.h"

#include "analyzer/model/costs/stated_work.h"

namespace ridgeline {

bool YieldingOperators::is_accounted_for(Id name, const LiveSlices::Slice& caller) {
  const CallInCaller key{name, caller.name, caller.row.arguments};
  if (const bool* found = answers_.find(key)) return *found;
  const bool has_stated_work =
      known(key.arguments_of_caller) && stated_work_in(writer_.stored_text(key.arguments_of_caller));
  const bool answer = accounts_for(writer_.stored_text(caller.name), has_stated_work, writer_.stored_text(name));
  answers_.set(key, answer);
  return answer;
}

}  // namespace ridgeline
