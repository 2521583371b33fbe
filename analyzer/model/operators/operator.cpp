#include "analyzer/model/operators/operator.h"

#include <fmt/ranges.h>
#include <simdjson.h>

#include "analyzer/model/frameworks/registry.h"

namespace ridgeline {
namespace {

using MaybeElement = simdjson::simdjson_result<simdjson::dom::element>;

// What it gives is good until this thread parses again.
MaybeElement parse_json(const std::string& text) {
  thread_local simdjson::dom::parser parser;
  return parser.parse(text);
}

// Empty unless it is an array. simdjson finds an element only by walking up to it.
std::vector<MaybeElement> elements_of(const MaybeElement& list) {
  std::vector<MaybeElement> elements;
  if (!list.is_array()) return elements;
  const simdjson::dom::array array = list.get_array().value_unsafe();
  elements.reserve(array.size());
  for (const simdjson::dom::element element : array) elements.emplace_back(simdjson::dom::element(element));
  return elements;
}

MaybeElement element_at(const std::vector<MaybeElement>& elements, size_t index) {
  return index < elements.size() ? elements[index] : MaybeElement(simdjson::INDEX_OUT_OF_BOUNDS);
}

std::string string_in(const MaybeElement& value) {
  return value.is_string() ? std::string(value.get_string().value_unsafe()) : "";
}

std::optional<Sizes> sizes_in(const MaybeElement& list) {
  if (!list.is_array()) return std::nullopt;
  Sizes sizes;
  const simdjson::dom::array array = list.get_array().value_unsafe();
  sizes.reserve(array.size());
  for (const simdjson::dom::element size : array) {
    if (size.get(sizes.emplace_back()) != simdjson::SUCCESS) return std::nullopt;
  }
  return sizes;
}

// Four lists with an entry for each input. `element_types` is missing one level down, where nothing nests further.
std::vector<OperatorInput> inputs_in(const MaybeElement& sizes, const MaybeElement& types, const MaybeElement& strides,
                                     const std::optional<MaybeElement>& element_types) {
  const std::vector<MaybeElement> each_type = elements_of(types);
  const std::vector<MaybeElement> each_strides = elements_of(strides);
  const std::vector<MaybeElement> each_element_types =
      element_types ? elements_of(*element_types) : std::vector<MaybeElement>();
  std::vector<OperatorInput> inputs;
  for (size_t i = 0; const MaybeElement& own_sizes : elements_of(sizes)) {
    OperatorInput& input = inputs.emplace_back(OperatorInput{string_in(element_at(each_type, i)), sizes_in(own_sizes)});
    const MaybeElement own_strides = element_at(each_strides, i);
    const MaybeElement own_types = element_at(each_element_types, i++);
    if (strides.is_array()) input.strides = sizes_in(own_strides).value_or(Sizes{});
    input.has_element_types = own_types.is_array();
    if (!input.sizes && element_types) input.elements = inputs_in(own_sizes, own_types, own_strides, std::nullopt);
  }
  return inputs;
}

Operator decode_inputs(const std::string& tensors) {
  static const auto kNoInputs = std::make_shared<const std::vector<OperatorInput>>();
  if (tensors.empty()) return {.inputs = kNoInputs};
  const MaybeElement stored = parse_json(tensors);
  const MaybeElement sizes = stored[kSizesKey];
  const MaybeElement types = stored[kTypesKey];
  const MaybeElement element_types = stored[kElementTypesKey];
  if (!sizes.is_array()) return {.inputs = kNoInputs};
  const auto text_of_list = [](const MaybeElement& list) {
    return list.is_array() ? simdjson::minify(list.value_unsafe()) : "";
  };
  return {.inputs =
              std::make_shared<std::vector<OperatorInput>>(inputs_in(sizes, types, stored[kStridesKey], element_types)),
          .shapes = InputShapes({text_of_list(sizes), text_of_list(types), text_of_list(element_types)})};
}

template <class Items, class Spell>
std::string json_list(const Items& items, const Spell& spell) {
  std::string json = "[";
  for (const auto& item : items) json.append(json.size() > 1 ? "," : "").append(spell(item));
  return json + "]";
}

std::string json_of_field(const std::vector<OperatorInput>& inputs, std::optional<Sizes> OperatorInput::* field) {
  return json_list(inputs, [&](const OperatorInput& input) {
    if (input.is_list()) return json_of_field(input.elements, field);
    return input.*field ? fmt::format("[{}]", fmt::join(*(input.*field), ",")) : "null";
  });
}

std::string json_of_types(const std::vector<OperatorInput>& inputs) {
  return json_list(inputs, [](const OperatorInput& input) { return '"' + input.type + '"'; });
}

}  // namespace

bool OperatorInput::is_tensor() const {
  return !sizes || !sizes->empty() || (!type.empty() && !type.starts_with("Scalar") && !type.ends_with("List"));
}

const InputShapes::Lists& InputShapes::lists() const {
  static const Lists kNone;
  return lists_ != nullptr ? *lists_ : kNone;
}

std::vector<OperatorInput> InputShapes::inputs() const {
  const auto& [sizes, types, element_types] = lists();
  std::string tensors;
  for (const auto& [key, list] :
       {std::pair{kSizesKey, &sizes}, {kTypesKey, &types}, {kElementTypesKey, &element_types}}) {
    if (!list->empty()) add_member(tensors, key, *list);
  }
  return *decode_inputs(tensors).inputs;
}

Operator Operators::of(Id label) {
  constexpr size_t kMostRemembered = 1000;
  const Label stored = dictionary_.label(label);
  auto found = by_tensors_.find(stored.tensors);
  if (found == by_tensors_.end()) {
    if (by_tensors_.size() >= kMostRemembered) by_tensors_.clear();
    found = by_tensors_.emplace(stored.tensors, decode_inputs(dictionary_.text(stored.tensors))).first;
  }
  return {dictionary_.text(stored.name), found->second.inputs, found->second.shapes};
}

std::string operator_name(const Trace& trace, const Label& label) {
  const std::string name = trace.text(label.name);
  if (means(name, Meaning::served_step)) return name.substr(0, name.find_first_of("0123456789 ")) + "*";
  const bool is_numbered = means(name, Meaning::step_marker) && without_number(name) != name;
  return is_numbered ? std::string(without_number(name)) + "*" : name;
}

std::vector<std::string> scalars_in(const std::string& arguments) {
  std::vector<std::string> scalars;
  if (arguments.empty()) return scalars;
  for (const MaybeElement& scalar : elements_of(parse_json(with_numbers(arguments, kNoArgumentNumbers))[kScalarsKey]))
    scalars.push_back(string_in(scalar));
  return scalars;
}

StoredInputs stored_form_of(const std::vector<OperatorInput>& inputs, const std::vector<std::string>& scalars,
                            bool has_strides) {
  StoredInputs stored;
  if (inputs.empty()) return stored;
  add_member(stored.tensors, kSizesKey, json_of_field(inputs, &OperatorInput::sizes));
  add_member(stored.tensors, kTypesKey, json_of_types(inputs));
  if (has_strides) add_member(stored.tensors, kStridesKey, json_of_field(inputs, &OperatorInput::strides));
  if (std::ranges::any_of(inputs, &OperatorInput::is_list)) {
    add_member(stored.tensors, kElementTypesKey,
               json_list(inputs, [](const OperatorInput& input) { return json_of_types(input.elements); }));
  }
  add_member(stored.arguments, kScalarsKey,
             json_list(scalars, [](const std::string& scalar) { return '"' + scalar + '"'; }));
  return stored;
}

}  // namespace ridgeline
