// An operator and its inputs, whichever framework or source they came from.
//
// A trace stores inputs as JSON with the keys of PyTorch's traces, because its SQL views show them so. Only this file
// reads and writes that form.
#pragma once

#include <unordered_map>

#include "analyzer/model/operators/tensor.h"
#include "analyzer/store/trace.h"

namespace ridgeline {

struct OperatorInput {
  std::string type;  // "float", "Scalar" or "TensorList"
  // Empty for a scalar. Nothing if it is unknown, or if the input is a list of tensors.
  std::optional<Sizes> sizes = Sizes{};
  // Nothing if the trace has no strides at all.
  std::optional<Sizes> strides;
  std::vector<OperatorInput> elements;  // of a list of tensors
  bool has_element_types = false;

  [[nodiscard]] bool is_list() const { return type == kListType; }
  // Whether the trace gives it as a tensor or as a list of some.
  [[nodiscard]] bool is_tensor() const;

  static constexpr const char* kListType = "TensorList";
};

// What tells calls of one operator apart. Copies share their text, since a trace may have a row for each of 100,000s.
class InputShapes {
 public:
  // JSON lists with an entry for each input. They are empty if the trace has none.
  struct Lists {
    std::string sizes;
    std::string types;
    std::string element_types;

    auto operator<=>(const Lists&) const = default;
  };

  InputShapes() = default;
  explicit InputShapes(Lists lists) : lists_(std::make_shared<Lists>(std::move(lists))) {}

  [[nodiscard]] bool empty() const { return lists_ == nullptr; }
  [[nodiscard]] const Lists& lists() const;
  // Without strides.
  [[nodiscard]] std::vector<OperatorInput> inputs() const;

  bool operator==(const InputShapes& other) const { return lists_ == other.lists_ || lists() == other.lists(); }
  std::strong_ordering operator<=>(const InputShapes& other) const { return lists() <=> other.lists(); }

 private:
  std::shared_ptr<const Lists> lists_;
};

struct Operator {
  std::string name;
  std::shared_ptr<const std::vector<OperatorInput>> inputs;  // never null
  InputShapes shapes;
};

// Decodes each set of inputs once, whichever operators take it, and remembers a bounded number of them.
class Operators {
 public:
  explicit Operators(const Dictionary& dictionary) : dictionary_(dictionary) {}

  Operator of(Id label);

 private:
  const Dictionary& dictionary_;
  std::unordered_map<Id, Operator> by_tensors_;  // without their names
};

// As tables show it: the profiler's numbered steps are one operator.
std::string operator_name(const Trace& trace, const Label& label);

// The values of the inputs that are no tensors, from a slice's arguments.
std::vector<std::string> scalars_in(const std::string& arguments);

// The stored form, for a label's tensors and a slice's arguments. `scalars` has an entry for each input.
struct StoredInputs {
  std::string tensors;
  std::string arguments;
};
StoredInputs stored_form_of(const std::vector<OperatorInput>& inputs, const std::vector<std::string>& scalars,
                            bool has_strides = true);

}  // namespace ridgeline
