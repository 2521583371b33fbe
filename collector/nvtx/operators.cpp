#include "collector/nvtx/operators.h"

#include <pthread.h>

#include "collector/nvtx/nccl.h"
#include "collector/spool/beats.h"
#include "collector/spool/open_operator.h"
#include "collector/spool/repeating_map.h"
#include "schemas/step_names.h"

namespace ridgeline::nvtx {
namespace {

// XLA registers these texts once, so their addresses tell instructions apart.
using InstructionTexts = std::array<const std::string*, 4>;

struct Instructions {
  std::mutex mutex;
  std::map<InstructionTexts, std::string> inputs;
  const spool::HashedBytes name{"xla"};

  Instructions() {
    const auto unlock = [] { spool::immortal<Instructions>().mutex.unlock(); };
    pthread_atfork([] { spool::immortal<Instructions>().mutex.lock(); }, unlock, unlock);
  }
};

[[maybe_unused]] const bool kHasInstructions = spool::make_at_load(spool::immortal<Instructions>);

thread_local spool::OpenOperator instruction;
thread_local const std::string* common_locations = nullptr;  // of the program that is running
thread_local int open_command_buffers = 0;

// Where the thread keeps the inputs of the instruction with this key; empty until they are known. XLA updates hundreds
// of a graph's nodes in each step, each inside its instruction's range, while the GPU waits.
std::string_view& known_inputs(uint64_t raw_key) {
  using Known = spool::RepeatingMap<std::string_view>;
  constexpr size_t kMostKnown = 100'000;
  // Unlike a thread_local's, its destructor does not run at exit, when ranges still may.
  static const pthread_key_t kKey = [] {
    pthread_key_t key{};
    pthread_key_create(&key, [](void* known) { delete static_cast<Known*>(known); });
    return key;
  }();
  auto* known = static_cast<Known*>(pthread_getspecific(kKey));
  if (known == nullptr) pthread_setspecific(kKey, known = new Known);
  if (known->size() > kMostKnown) known->clear();
  return (*known)[spool::mixed_key(raw_key, reinterpret_cast<uintptr_t>(common_locations))];
}

void open_instruction(std::string_view inputs) {
  instruction.open(spool::OperatorKind::xla_instruction, spool::immortal<Instructions>().name, inputs);
  if (open_command_buffers == 0) instruction.record();
}

const std::string* registered_value(const Annotation& annotation, std::string_view name) {
  const PayloadValue* value = annotation.value(name);
  return value != nullptr ? value->registered : nullptr;
}

// Such an instruction only runs others.
bool is_control_flow(std::string_view hlo) {
  hlo = hlo.substr(0, hlo.find("metadata={"));
  return std::ranges::any_of(std::array{" while(", " conditional(", " call("},
                             [&](const char* opcode) { return hlo.find(opcode) != std::string_view::npos; });
}

// Empty for control flow.
const std::string& inputs_of_instruction(const Annotation& annotation) {
  const InstructionTexts texts{registered_value(annotation, "HLO"), registered_value(annotation, "Called HLO"),
                               common_locations, registered_value(annotation, "Source locations")};
  auto& all = spool::immortal<Instructions>();
  const std::lock_guard lock(all.mutex);
  const auto [entry, is_new] = all.inputs.try_emplace(texts);
  if (!is_new || texts[0] == nullptr || is_control_flow(*texts[0])) return entry->second;
  std::string document;
  for (const std::string* text : texts) document.append(text != nullptr ? *text : "").push_back('\0');
  spool::add_integer(entry->second, spool::put_document(document));
  return entry->second;
}

}  // namespace

Scope scope_of(const Domain& domain, const Annotation& annotation) {
  if (domain.name != kXlaDomain && domain.name != "NCCL") return Scope::plain;
  if (spool::control().wants_operators == 0) return Scope::plain;
  if (domain.name != kXlaDomain) return Scope::nccl;
  if (annotation.message.starts_with(kXlaModule)) return Scope::program;
  if (!annotation.message.starts_with("Thunk:")) return Scope::plain;
  if (instruction.is_open()) return Scope::part_of_instruction;
  if (annotation.message.find("hlo_op=command_buffer") != std::string_view::npos) return Scope::command_buffer;
  return inputs_of_instruction(annotation).empty() ? Scope::plain : Scope::instruction;
}

void enter_scope(Scope scope, const Annotation& annotation) {
  if (scope == Scope::program) common_locations = registered_value(annotation, "Common source locations");
  if (scope == Scope::command_buffer) ++open_command_buffers;
  if (scope == Scope::nccl) enter_nccl_call(annotation);
  if (scope != Scope::instruction) return;
  const std::string& inputs = inputs_of_instruction(annotation);
  if (annotation.raw_key != 0) known_inputs(annotation.raw_key) = inputs;
  open_instruction(inputs);
}

std::optional<Scope> enter_known_instruction(uint64_t raw_key) {
  const std::string_view inputs = known_inputs(raw_key);
  if (inputs.empty()) return std::nullopt;
  if (instruction.is_open()) return Scope::part_of_instruction;
  open_instruction(inputs);
  return Scope::instruction;
}

void leave_scope(Scope scope, const Annotation& annotation) {
  if (scope == Scope::program) common_locations = nullptr;
  if (scope == Scope::command_buffer) --open_command_buffers;
  if (scope == Scope::nccl) leave_nccl_call(annotation);
  if (scope == Scope::instruction) instruction.close();
}

bool is_in_operator() { return instruction.is_open() || nccl_operator().is_open(); }

std::string_view describe_node() {
  thread_local std::string levels;
  levels.clear();
  instruction.describe_node(levels);
  nccl_operator().describe_node(levels);
  return levels;
}

}  // namespace ridgeline::nvtx
