// TensorFlow's names.

#include "analyzer/model/frameworks/framework.h"

namespace ridgeline {

Framework tensorflow_framework() {
  using enum Meaning;
  using namespace name;
  return {.names = {
              {instruction, {starts("tf::")}},
              {derivative, {starts("gradient_tape/")}},
              {data_loading, {starts("IteratorGetNext")}},
          }};
}

}  // namespace ridgeline
