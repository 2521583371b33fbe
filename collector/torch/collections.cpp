#include "collector/torch/collections.h"

#include <string>

#include "collector/spool/session.h"
#include "collector/spool/thread.h"
#include "collector/torch/observers.h"

namespace ridgeline::torch {
namespace {

constexpr int64_t kKey = -(int64_t{1} << 60);

thread_local bool is_recorded = false;

void begin(PyObject* facts) {
  // Or every process that merely imports PyTorch would be in the trace.
  is_recorded = spool::recording() && has_seen_operators();
  if (!is_recorded) return;
  const PyReference generation = owned(python().item(facts, "generation"));
  const std::string name =
      "Garbage collection, generation " + (generation ? std::to_string(python().number_of(generation.get())) : "?");
  spool::Thread& thread = spool::this_thread();
  spool::Begin record{.tid = thread.id(), .key = kKey, .kind = spool::SpanKind::range, .api = spool::Api::python};
  record.time_ns = thread.clock.now_ns();
  thread.stream.append(record, {{&record.name, name}});
}

PyObject* on_collection(PyObject* /*self*/, PyObject* arguments) {
  spool::guarded([&] {
    if (text_of(python().borrow_element(arguments, 0)) == "start") return begin(python().borrow_element(arguments, 1));
    if (is_recorded) spool::this_thread().end_call(kKey, 0);
  });
  // The result is ignored, but must be an object.
  python().retain(arguments);
  return arguments;
}

}  // namespace

PyObject* make_collection_callback() {
  static PyMethod method{"ridgeline_collection", on_collection};
  return python().make_function(&method, nullptr, nullptr);
}

}  // namespace ridgeline::torch
