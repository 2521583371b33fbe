// The names of XLA's ranges, instructions and name stacks, for JAX among others.

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

Framework xla_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {
              {instruction, {starts("xla::")}},
              {compiling, {starts("XlaCompile:")}},
              {compiled_program, {starts("XlaModule:")}},
              {derivative, {holds("transpose(jvp(")}},
              {recomputation, {holds("rematted_computation")}},
          }};
}

}  // namespace ridgeline
