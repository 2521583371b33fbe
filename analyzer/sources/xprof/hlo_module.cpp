#include "analyzer/sources/xprof/hlo_module.h"

#include <fmt/ranges.h>

#include "analyzer/base/text.h"
#include "analyzer/model/programs/xla_site.h"
#include "analyzer/sources/xprof/proto.h"

namespace ridgeline {
namespace {

// The numbers of fields in xla/service/hlo.proto and xla/xla_data.proto.
namespace hlo {
enum ModuleField { kComputations = 3, kSchedule = 7, kFrameIndex = 17 };
enum ComputationField { kInstructions = 2, kComputationId = 5, kRootId = 6 };
enum InstructionField {
  kName = 1,
  kOpcode = 2,
  kShape = 3,
  kMetadata = 7,
  kParameterNumber = 9,
  kWindow = 15,
  kConvolutionDimensions = 16,
  kTarget = 28,
  kDotDimensions = 30,
  kId = 35,
  kOperands = 36,
  kCallees = 38,
  kBackendConfig = 43,
  kPrecision = 51
};
enum ShapeField { kElementType = 2, kSizes = 3, kTupleShapes = 4 };
enum MetadataField { kNameStack = 2, kFile = 3, kLine = 4, kFrame = 15 };
enum FrameIndexField { kFiles = 1, kLocations = 3, kFrames = 4 };
}  // namespace hlo

std::string kernel_name_of(std::string_view name) {
  std::string kernel(name);
  std::ranges::replace_if(kernel, [](char c) { return c == '.' || c == '-'; }, '_');
  return kernel;
}

// NOLINTNEXTLINE(misc-no-recursion): to a fixed depth
std::string text_of_shape(std::string_view shape, int depth = 0) {
  constexpr int kDeepestTuple = 8;
  static constexpr auto kTypes = std::to_array<const char*>(
      {"",     "pred", "s8", "s16", "s32",  "s64",   "u8",   "u16",  "u32", "u64", "f16", "f32",
       "f64",  "",     "",   "c64", "bf16", "token", "c128", "f8e5", "f8",  "s4",  "u4",  "f8",
       "f8e5", "f8",   "",   "",    "f8",   "f8",    "",     "",     "f4",  "f8"});
  constexpr uint64_t kTuple = 13;
  const auto type = static_cast<uint64_t>(field_of(shape, hlo::kElementType).integer);
  if (type != kTuple || depth == kDeepestTuple)
    return fmt::format("{}[{}]", type < kTypes.size() ? kTypes.at(type) : "",
                       fmt::join(integers_of(shape, hlo::kSizes), ","));
  std::vector<std::string> parts;
  for (const std::string_view part : messages_of(shape, hlo::kTupleShapes))
    parts.push_back(text_of_shape(part, depth + 1));
  return fmt::format("({})", fmt::join(parts, ","));
}

std::string shape_of(std::string_view instruction) { return text_of_shape(field_of(instruction, hlo::kShape).bytes); }

// Only those that the cost of an instruction depends on.
std::string attributes_of(std::string_view instruction) {
  constexpr int64_t kHighestPrecision = 2, kMostDimensions = 32;
  enum { kWindowSize = 1, kBaseDilation = 6, kKernelOutputFeatures = 4, kAlgorithm = 2 };
  std::string text;
  for_each_field(instruction, [&](const ProtoField& field) {
    if (field.number == hlo::kTarget) text += fmt::format(R"(, custom_call_target="{}")", field.bytes);
    if (field.number == hlo::kDotDimensions)
      text += fmt::format(", lhs_contracting_dims={{{}}}", fmt::join(integers_of(field.bytes, 1), ","));
    if (field.number == hlo::kWindow) {
      std::vector<int64_t> sizes, dilations;
      for (const std::string_view dimension : messages_of(field.bytes, 1)) {
        sizes.push_back(field_of(dimension, kWindowSize).integer);
        dilations.push_back(field_of(dimension, kBaseDilation).integer);
      }
      text += fmt::format(", window={{size={} lhs_dilate={}}}", fmt::join(sizes, "x"), fmt::join(dilations, "x"));
    }
    if (field.number == hlo::kConvolutionDimensions) {
      const int64_t outputs = field_of(field.bytes, kKernelOutputFeatures).integer;
      text += fmt::format(", dim_labels=_{}o", std::string(std::clamp<int64_t>(outputs, 0, kMostDimensions), '?'));
    }
    if (field.number != hlo::kPrecision) return;
    if (std::ranges::count(integers_of(field.bytes, 1), kHighestPrecision) > 0) text += ", operand_precision={highest}";
    static const std::map<int64_t, const char*> kAlgorithms{{3, "f16"},  {4, "f16"},  {5, "bf16"}, {6, "bf16"},
                                                            {7, "bf16"}, {8, "bf16"}, {9, "tf32"}, {10, "tf32"},
                                                            {11, "f32"}, {13, "bf16"}};
    if (const auto found = kAlgorithms.find(field_of(field.bytes, kAlgorithm).integer); found != kAlgorithms.end())
      text += fmt::format(", algorithm=dot_{}", found->second);
  });
  return text;
}

// As XLA prints it, with ids for the operands' names. So one reader of HLO serves recordings and profiles alike.
std::string text_of_instruction(std::string_view instruction, std::string_view name) {
  const std::string_view opcode = field_of(instruction, hlo::kOpcode).bytes;
  const std::vector<int64_t> operands = opcode == "parameter"
                                            ? std::vector{field_of(instruction, hlo::kParameterNumber).integer}
                                            : integers_of(instruction, hlo::kOperands);
  return fmt::format("{} = {} {}({}){}", name, shape_of(instruction), opcode, fmt::join(operands, ", "),
                     attributes_of(instruction));
}

std::string text_of_callee(std::string_view computation) {
  const int64_t root = field_of(computation, hlo::kRootId).integer;
  std::string text = "callee {\n";
  for (const std::string_view instruction : messages_of(computation, hlo::kInstructions)) {
    const int64_t id = field_of(instruction, hlo::kId).integer;
    text += (id == root ? "ROOT " : "") + text_of_instruction(instruction, std::to_string(id)) + "\n";
  }
  return text + "}\n";
}

// In any order, since twins may list their instructions differently.
uint64_t signature_of(std::string_view computation) {
  uint64_t signature = 0;
  for (const std::string_view instruction : messages_of(computation, hlo::kInstructions)) {
    const std::string_view opcode = field_of(instruction, hlo::kOpcode).bytes;
    signature += std::hash<std::string>{}(std::string(opcode) + shape_of(instruction));
  }
  return signature;
}

}  // namespace

HloModule::HloModule(std::string_view hlo_proto) {
  const std::string_view module = field_of(hlo_proto, 1).bytes;
  for (const std::string_view proto : messages_of(module, hlo::kComputations)) {
    positions_[field_of(proto, hlo::kComputationId).integer] = computations_.size();
    Computation& computation = computations_.emplace_back(Computation{proto});
    for (const std::string_view instruction : messages_of(proto, hlo::kInstructions))
      computation.instructions[static_cast<uint32_t>(field_of(instruction, hlo::kId).integer)] = instruction;
  }
  for (const std::string_view entry : messages_of(field_of(module, hlo::kSchedule).bytes, 1)) {
    if (const auto found = positions_.find(field_of(entry, 1).integer); found != positions_.end())
      add_schedule(found->second, integers_of(field_of(entry, 2).bytes, 1));
  }
  std::unordered_map<uint64_t, int> counts;
  for (const Computation& computation : computations_) {
    for (const Launcher& launcher : computation.schedule) ++counts[launcher.signature];
  }
  for (Computation& computation : computations_) {
    for (Launcher& launcher : computation.schedule) launcher.has_twin = counts[launcher.signature] > 1;
  }
  const std::string_view index = field_of(module, hlo::kFrameIndex).bytes;
  files_ = messages_of(index, hlo::kFiles);
  locations_ = messages_of(index, hlo::kLocations);
  frames_ = messages_of(index, hlo::kFrames);
}

void HloModule::add_schedule(size_t computation, const std::vector<int64_t>& ids) {
  Computation& own = computations_[computation];
  for (const int64_t id : ids) {
    const auto found = own.instructions.find(static_cast<uint32_t>(id));
    if (found == own.instructions.end()) continue;
    const std::string_view proto = found->second;
    const std::string_view opcode = field_of(proto, hlo::kOpcode).bytes;
    if (opcode != "fusion" && opcode != "custom-call" && opcode != "sort") continue;
    const std::string name = kernel_name_of(field_of(proto, hlo::kName).bytes);
    if (!by_name_.try_emplace(name, computation, own.schedule.size()).second) continue;
    const std::string_view settings = field_of(proto, hlo::kBackendConfig).bytes;
    const Computation* callee = opcode == "fusion" ? callee_of(proto) : nullptr;
    own.schedule.push_back(
        {proto, computation, own.schedule.size(),
         opcode == "custom-call" || holds(settings, "__cudnn$fusion") || holds(settings, "__custom_fusion"),
         callee != nullptr ? signature_of(callee->proto) : std::hash<std::string>{}(name)});
  }
}

const HloModule::Computation* HloModule::callee_of(std::string_view instruction) const {
  const std::vector<int64_t> ids = integers_of(instruction, hlo::kCallees);
  const auto found = ids.empty() ? positions_.end() : positions_.find(ids[0]);
  return found != positions_.end() ? &computations_[found->second] : nullptr;
}

const HloModule::Launcher* HloModule::find(std::string_view name) const {
  const auto found = by_name_.find(kernel_name_of(name));
  return found != by_name_.end() ? &computations_[found->second.first].schedule[found->second.second] : nullptr;
}

HloOperator HloModule::operator_of(const Launcher& launcher) const {
  const auto& neighbours = computations_[launcher.computation].instructions;
  std::vector<std::string> shapes;
  for (const int64_t id : integers_of(launcher.proto, hlo::kOperands)) {
    if (const auto found = neighbours.find(static_cast<uint32_t>(id)); found != neighbours.end())
      shapes.push_back(shape_of(found->second));
  }
  const bool is_fusion = field_of(launcher.proto, hlo::kOpcode).bytes == "fusion";
  const Computation* callee = is_fusion ? callee_of(launcher.proto) : nullptr;
  HloOperator found =
      operator_of_hlo(fmt::format("{}, calls=callee, operand_layout_constraints={{{}}}, backend_config={}",
                                  text_of_instruction(launcher.proto, field_of(launcher.proto, hlo::kName).bytes),
                                  fmt::join(shapes, ", "), field_of(launcher.proto, hlo::kBackendConfig).bytes),
                      callee != nullptr ? text_of_callee(callee->proto) : "");
  found.name_stack = field_of(field_of(launcher.proto, hlo::kMetadata).bytes, hlo::kNameStack).bytes;
  return found;
}

Site HloModule::site_of(const Launcher& launcher) const {
  enum { kLocationOfFrame = 1, kCallerOfFrame = 2, kFileOfLocation = 1, kLineOfLocation = 3 };
  constexpr int kDeepestStack = 256;
  const std::string_view metadata = field_of(launcher.proto, hlo::kMetadata).bytes;
  Site site{.module = module_of_name_stack(field_of(metadata, hlo::kNameStack).bytes)};
  // Ids count from 1.
  const auto entry_of = [](const std::vector<std::string_view>& all, int64_t id) {
    return id > 0 && id <= std::ssize(all) ? all[id - 1] : std::string_view();
  };
  std::string_view file = field_of(metadata, hlo::kFile).bytes;
  int64_t line = field_of(metadata, hlo::kLine).integer;
  std::string_view frame = entry_of(frames_, field_of(metadata, hlo::kFrame).integer);
  for (int depth = 0; !is_users_file(file) && !frame.empty() && depth < kDeepestStack; ++depth) {
    const std::string_view location = entry_of(locations_, field_of(frame, kLocationOfFrame).integer);
    file = entry_of(files_, field_of(location, kFileOfLocation).integer);
    line = field_of(location, kLineOfLocation).integer;
    frame = entry_of(frames_, field_of(frame, kCallerOfFrame).integer);
  }
  if (is_users_file(file)) std::tie(site.file, site.line) = std::pair(file, line);
  return site;
}

}  // namespace ridgeline
