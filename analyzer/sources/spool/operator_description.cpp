#include "analyzer/sources/spool/operator_description.h"

#include <fmt/ranges.h>

#include "analyzer/model/costs/stated_work.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/sources/spool/bytes.h"

namespace ridgeline {
namespace {

using spool::InputKind;

// PyTorch's ScalarType, to which releases only append.
std::string name_of_type(uint16_t type) {
  static constexpr std::array kFirst{"unsigned char",
                                     "signed char",
                                     "short int",
                                     "int",
                                     "long int",
                                     "c10::Half",
                                     "float",
                                     "double",
                                     "c10::complex<c10::Half>",
                                     "c10::complex<float>",
                                     "c10::complex<double>",
                                     "bool",
                                     "c10::qint8",
                                     "c10::quint8",
                                     "c10::qint32",
                                     "c10::BFloat16",
                                     "c10::quint4x2",
                                     "c10::quint2x4",
                                     "c10::bits1x8",
                                     "c10::bits2x4",
                                     "c10::bits4x2",
                                     "c10::bits8",
                                     "c10::bits16",
                                     "c10::Float8_e5m2",
                                     "c10::Float8_e4m3fn",
                                     "c10::Float8_e5m2fnuz",
                                     "c10::Float8_e4m3fnuz",
                                     "short unsigned int",
                                     "unsigned int",
                                     "long unsigned int"};
  if (type < kFirst.size()) return kFirst.at(type);
  return type == 44 ? "c10::Float8_e8m0fnu" : type == 45 ? "c10::Float4_e2m1fn_x2" : fmt::format("type {}", type);
}

struct RecordedInput {
  OperatorInput input{.strides = Sizes{}};
  std::string scalar;
  bool is_tensor = false;
};

Sizes take_numbers(ByteReader& reader, uint32_t count) {
  Sizes numbers;
  while (count-- > 0) numbers.push_back(reader.take<int64_t>());
  return numbers;
}

RecordedInput scalar_input(const char* type, std::string value) {
  return {{.type = type, .strides = Sizes{}}, std::move(value)};
}

RecordedInput take_input(ByteReader& reader, bool is_element = false);

RecordedInput take_list(ByteReader& reader, uint32_t count) {
  RecordedInput list{{.type = OperatorInput::kListType}};
  std::vector<std::string> scalars;
  while (count-- > 0) {
    RecordedInput element = take_input(reader, true);
    list.is_tensor = list.is_tensor || element.is_tensor;
    list.input.elements.push_back(std::move(element.input));
    scalars.push_back(std::move(element.scalar));
  }
  if (list.is_tensor) return list;
  if (std::ranges::any_of(scalars, &std::string::empty)) return {};
  return scalar_input("ScalarList", fmt::format("[{}]", fmt::join(scalars, ", ")));
}

RecordedInput take_input(ByteReader& reader, bool is_element) {
  const auto head = reader.take<spool::InputHead>();
  switch (checked(head.kind, InputKind::tensor_without_shape)) {
    case InputKind::other: return {};
    case InputKind::integer: return scalar_input("Scalar", std::to_string(reader.take<int64_t>()));
    case InputKind::real: return scalar_input("Scalar", fmt::format("{:#}", reader.take<double>()));
    case InputKind::boolean: return scalar_input("Scalar", reader.take<int64_t>() != 0 ? "True" : "False");
    case InputKind::list: require_intact(!is_element); return take_list(reader, head.count);
    default: break;
  }
  OperatorInput tensor{name_of_type(head.type), std::nullopt};
  if (head.kind != InputKind::tensor_without_shape) tensor.sizes = take_numbers(reader, head.count);
  if (head.kind == InputKind::tensor) tensor.strides = take_numbers(reader, head.count);
  return {.input = std::move(tensor), .is_tensor = true};
}

// An operator before it is stored.
struct DecodedOperator {
  std::string name;
  std::vector<OperatorInput> inputs;
  std::vector<std::string> scalars;
  std::optional<Work> work;
  Site site;
  Pass pass = Pass::forward;
};

void take_inputs(std::string_view bytes, DecodedOperator& decoded) {
  for (ByteReader reader(bytes); !reader.empty();) {
    if (ByteReader(reader).take<spool::InputHead>().kind == InputKind::work) {
      reader.take<spool::InputHead>();
      const auto work = reader.take<spool::StatedWork>();
      decoded.work = Work{work.flops, work.bytes, checked(work.type, NumberType::int32), work.is_product != 0};
      continue;
    }
    RecordedInput each = take_input(reader);
    decoded.inputs.push_back(std::move(each.input));
    decoded.scalars.push_back(std::move(each.scalar));
  }
}

OperatorCall call_of(const DecodedOperator& decoded) {
  return OperatorCall({decoded.name, std::make_shared<std::vector<OperatorInput>>(decoded.inputs)}, decoded.scalars);
}

DecodedOperator decode_instruction(ProgramTexts& texts, const DecodedOperator& recorded) {
  const ProgramTexts::Instruction& found = texts.xla_instruction(call_of(recorded).optional_integer(0).value_or(0));
  return {found.name, found.operands, std::vector<std::string>(found.operands.size()),
          found.work, found.site,     means(found.name_stack, Meaning::derivative) ? Pass::backward : Pass::forward};
}

// What the kernel says of itself goes before what its IR shows.
void add_triton_work(ProgramTexts& texts, DecodedOperator& decoded, std::string_view identity) {
  if (decoded.inputs.empty()) return;
  const Sizes facts = call_of(decoded).optional_integers(decoded.inputs.size() - 1).value_or(Sizes{});
  if (facts.size() != 6) return;
  decoded.inputs.pop_back();
  decoded.scalars.pop_back();
  decoded.work = texts.triton_work(facts[0], call_of(decoded), {facts[1], facts[2], facts[3]}, identity);
  if (facts[4] >= 0) decoded.work->flops = facts[4];
  if (facts[5] >= 0) decoded.work->bytes = facts[5];
}

DecodedOperator decode_operator(ProgramTexts& texts, const RecordedOperator& recorded) {
  using spool::OperatorKind;
  DecodedOperator decoded{.name = std::string(recorded.name), .site = texts.site_in(recorded.site)};
  decoded.pass = recorded.kind == OperatorKind::backward_node ? Pass::backward : pass_opened_by(recorded.name);
  take_inputs(recorded.inputs, decoded);
  if (checked(recorded.kind, OperatorKind::triton_kernel) == OperatorKind::triton_kernel)
    add_triton_work(texts, decoded, recorded.inputs);
  return recorded.kind == OperatorKind::xla_instruction ? decode_instruction(texts, decoded) : decoded;
}

DescribedOperator store_decoded(TraceWriter& writer, const RecordedOperator& recorded, const DecodedOperator& decoded) {
  // Among PyTorch's inputs, a tensor without strides is a sparse one.
  const bool has_strides =
      recorded.kind != spool::OperatorKind::library_call && recorded.kind != spool::OperatorKind::xla_instruction;
  auto [tensors, arguments] = stored_form_of(decoded.inputs, decoded.scalars, has_strides);
  if (decoded.work) add_stated_work(arguments, *decoded.work);
  if (recorded.has_sequence) add_member(arguments, kSequenceKey, std::string(1, hole_for(kSequenceNumber)));
  const bool is_operator = recorded.kind != spool::OperatorKind::annotation;
  const Label label{.kind = is_operator ? SliceKind::op : SliceKind::range,
                    .name = writer.text(decoded.name),
                    .category = writer.text(is_operator ? "cpu_op" : "user_annotation"),
                    .tensors = writer.arguments(tensors),
                    .pass = decoded.pass,
                    .site = writer.site(decoded.site)};
  return {label, writer.label(label), writer.arguments(arguments)};
}

}  // namespace

DescribedOperator store_operator(TraceWriter& writer, ProgramTexts& texts, const RecordedOperator& recorded) {
  return store_decoded(writer, recorded, decode_operator(texts, recorded));
}

Id store_captured_operators(TraceWriter& writer, ProgramTexts& texts, std::string_view levels) {
  OperatorLevel level;
  Id id = kUnknown;
  Site site;
  std::optional<DecodedOperator> caller;
  for (ByteReader reader(levels); !reader.empty();) {
    const auto head = reader.take<spool::CapturedLevel>();
    RecordedOperator recorded{head.kind, reader.take_text()};
    recorded.site = reader.take_text();
    recorded.inputs = reader.take_bytes(head.input_bytes);
    DecodedOperator decoded = decode_operator(texts, recorded);
    if (head.kind == spool::OperatorKind::library_call && caller &&
        accounts_for(caller->name, caller->work.has_value(), decoded.name))
      continue;
    if (decoded.site != Site{}) site = decoded.site;
    decoded.site = head.kind != spool::OperatorKind::annotation ? site : Site{};
    const DescribedOperator described = store_decoded(writer, recorded, decoded);
    level = {.caller = id,
             .label = described.label_id,
             .arguments = described.arguments,
             .is_first_node = head.is_first_node,
             .operator_label = described.label.kind == SliceKind::op ? described.label_id : level.operator_label,
             .pass = described.label.pass != Pass::forward ? described.label.pass : level.pass,
             .is_first_own_work = head.is_first_own_node};
    id = writer.captured_level(level);
    if (head.kind != spool::OperatorKind::annotation) caller = std::move(decoded);
  }
  return known(level.operator_label) ? id : kUnknown;
}

}  // namespace ridgeline
