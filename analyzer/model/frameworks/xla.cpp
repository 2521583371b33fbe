// The names of the ranges that XLA emits, for JAX among others.

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

Framework xla_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {
              {compiling, {starts("XlaCompile:")}},
              {compiled_program, {starts("XlaModule:")}},
              {derivative, {holds("/transpose(jvp(")}},
          }};
}

}  // namespace ridgeline
