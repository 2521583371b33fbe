// The names of XLA's ranges, instructions and name stacks, for JAX among others.

#include "analyzer/model/frameworks/framework.h"
#include "schemas/step_names.h"

namespace ridgeline {

Framework xla_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {
              {instruction, {starts("xla::")}},
              {compiling, {starts("XlaCompile:")}},
              {compiled_program, {starts(kXlaModule), starts("PjitFunction(")}},
              // The reader of XProf's profiles names a StepTraceAnnotation so.
              {step_marker, {ends_before_number(": step ")}},
              {derivative, {holds("transpose(jvp(")}},
              {recomputation, {holds("rematted_computation")}},
          }};
}

}  // namespace ridgeline
