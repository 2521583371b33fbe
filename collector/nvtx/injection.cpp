// The entry points named by NVTX_INJECTION64_PATH: they point NVTX's function tables at ranges.h.
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "collector/nvtx/operators.h"
#include "collector/nvtx/payloads.h"
#include "collector/nvtx/ranges.h"
#include "collector/nvtx/text.h"
#include "collector/spool/beats.h"
#include "collector/spool/session.h"

namespace ridgeline::nvtx {
namespace {

using spool::guarded;
using spool::PayloadType;

// nvtxExtModuleInfo_t and nvtxExtModuleSegment_t
struct Extension {
  struct Segment {
    size_t id;
    size_t slot_count;
    intptr_t* slots;
  };
  uint16_t nvtx_version;
  uint16_t size;
  uint16_t id;
  uint16_t compatibility;
  size_t segment_count;
  Segment* segments;
};

constexpr auto kExtendedPayloadType = static_cast<int32_t>(0xDFBD0009);

Domain& domain_of(nvtxDomainHandle_t handle) {
  static Domain& default_domain = domain_named("");
  return handle != nullptr ? *reinterpret_cast<Domain*>(handle) : default_domain;
}

// Each overload may keep the message in `storage`.
Annotation annotation_of(const Domain& /*domain*/, const char* text, std::string& /*storage*/) {
  return {text != nullptr ? text : ""};
}

Annotation annotation_of(const Domain& /*domain*/, const wchar_t* text, std::string& storage) {
  return {storage = to_text(text)};
}

Annotation annotation_of(const Domain& domain, std::span<const Payload> payloads, std::string& storage) {
  Annotation annotation;
  read_payloads(domain, payloads, annotation, storage);
  return annotation;
}

std::span<const Payload> span_of(const Payload* payloads, size_t count) {
  return {payloads, payloads != nullptr ? count : 0};
}

Annotation annotation_of(const Domain& domain, const nvtxEventAttributes_t* given, std::string& storage) {
  nvtxEventAttributes_t attributes{};
  if (given != nullptr) std::memcpy(&attributes, given, std::min<size_t>(given->size, sizeof(attributes)));
  Annotation annotation;
  if (attributes.messageType == NVTX_MESSAGE_TYPE_ASCII) {
    annotation = annotation_of(domain, attributes.message.ascii, storage);
  } else if (attributes.messageType == NVTX_MESSAGE_TYPE_UNICODE) {
    annotation = annotation_of(domain, attributes.message.unicode, storage);
  } else if (attributes.messageType == NVTX_MESSAGE_TYPE_REGISTERED && attributes.message.registered != nullptr) {
    annotation.message = *reinterpret_cast<const std::string*>(attributes.message.registered);
  }
  annotation.category = attributes.category;
  const auto set = [&](PayloadType type, auto value) {
    annotation.payload_type = type;
    annotation.payload = std::bit_cast<uint64_t>(value);
  };
  const auto& payload = attributes.payload;
  switch (attributes.payloadType) {
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT64: set(PayloadType::unsigned_integer, payload.ullValue); break;
    case NVTX_PAYLOAD_TYPE_UNSIGNED_INT32: set(PayloadType::unsigned_integer, uint64_t{payload.uiValue}); break;
    case NVTX_PAYLOAD_TYPE_INT64: set(PayloadType::signed_integer, payload.llValue); break;
    case NVTX_PAYLOAD_TYPE_INT32: set(PayloadType::signed_integer, int64_t{payload.iValue}); break;
    case NVTX_PAYLOAD_TYPE_DOUBLE: set(PayloadType::real, payload.dValue); break;
    case NVTX_PAYLOAD_TYPE_FLOAT: set(PayloadType::real, double{payload.fValue}); break;
    case kExtendedPayloadType:
      read_payloads(domain, span_of(std::bit_cast<const Payload*>(payload.ullValue), std::max(attributes.reserved0, 0)),
                    annotation, storage);
      break;
    default: break;
  }
  return annotation;
}

template <class Message>
void on_mark(nvtxDomainHandle_t domain, Message message) {
  std::string storage;
  guarded([&] { mark(domain_of(domain), annotation_of(domain_of(domain), message, storage)); });
}

// XLA's message is a registered string, and its payload holds a few more. So equal words are equal ranges.
uint64_t raw_key_of(const Domain& domain, const nvtxEventAttributes_t* given) {
  constexpr size_t kMostBytes = 128;
  if (domain.name != kXlaDomain || given == nullptr || given->size < sizeof(*given) ||
      given->messageType != NVTX_MESSAGE_TYPE_REGISTERED || given->payloadType != kExtendedPayloadType ||
      given->reserved0 != 1)
    return 0;
  const auto* payload = std::bit_cast<const Payload*>(given->payload.ullValue);
  if (payload == nullptr || payload->bytes == nullptr || payload->size > kMostBytes) return 0;
  uint64_t key = spool::mixed_key(payload->schema, reinterpret_cast<uintptr_t>(given->message.registered));
  for (uint64_t offset = 0, word = 0; offset + sizeof(word) <= payload->size; offset += sizeof(word)) {
    std::memcpy(&word, payload->bytes + offset, sizeof(word));
    key = spool::mixed_key(key, word);
  }
  return key;
}

template <class Message>
int on_push(nvtxDomainHandle_t handle, Message message) {
  std::optional<int> depth;
  guarded([&] {
    Domain& domain = domain_of(handle);
    uint64_t raw_key = 0;
    if constexpr (std::is_same_v<Message, const nvtxEventAttributes_t*>) raw_key = raw_key_of(domain, message);
    if (raw_key != 0) depth = push_known_instruction(domain, raw_key);
    if (depth) return;
    std::string storage;
    Annotation annotation = annotation_of(domain, message, storage);
    annotation.raw_key = raw_key;
    depth = push(domain, annotation);
  });
  return depth.value_or(-1);
}

int on_pop_with(nvtxDomainHandle_t domain, std::span<const Payload> payloads) {
  std::string storage;
  int depth = -1;
  guarded([&] { depth = pop(domain_of(domain), annotation_of(domain_of(domain), payloads, storage)); });
  return depth;
}

int on_pop(nvtxDomainHandle_t domain) { return on_pop_with(domain, {}); }

template <class Message>
nvtxRangeId_t on_start(nvtxDomainHandle_t domain, Message message) {
  std::string storage;
  nvtxRangeId_t id = 0;
  guarded([&] { id = start_range(domain_of(domain), annotation_of(domain_of(domain), message, storage)); });
  return id;
}

void on_end(nvtxDomainHandle_t /*domain*/, nvtxRangeId_t id) {
  guarded([&] { end_range(id); });
}

template <class Text>
void on_name_category(nvtxDomainHandle_t domain, uint32_t category, Text name) {
  guarded([&] { name_category(domain_of(domain), category, to_text(name)); });
}

template <class Text>
void on_name_thread(uint32_t tid, Text name) {
  guarded([&] { name_thread(tid, to_text(name)); });
}

template <class Text>
const void* on_register(nvtxDomainHandle_t /*domain*/, Text text) {
  const void* handle = nullptr;
  guarded([&] { handle = &registered(to_text(text)); });
  return handle;
}

template <class Text>
void* on_create_domain(Text name) {
  void* handle = nullptr;
  guarded([&] { handle = &domain_named(to_text(name)); });
  return handle;
}

// The form of a handler that takes no domain.
template <auto kHandler>
struct InDefaultDomain;
template <class Result, class... Arguments, Result (*kHandler)(nvtxDomainHandle_t, Arguments...)>
struct InDefaultDomain<kHandler> {
  static Result call(Arguments... arguments) { return kHandler(nullptr, arguments...); }
};

class FunctionTable {
 public:
  FunctionTable(const NvtxExportTableCallbacks& callbacks, NvtxCallbackModule module) {
    if (callbacks.GetModuleFunctionTable(module, &table_, &size_) == 0) size_ = 0;
  }

  template <class Function>
  void set(unsigned id, Function* function) {
    if (id < size_ && table_[id] != nullptr) *table_[id] = reinterpret_cast<NvtxFunctionPointer>(function);
  }

 private:
  NvtxFunctionTable table_ = nullptr;
  unsigned size_ = 0;
};

void install(const NvtxExportTableCallbacks& callbacks) {
  using Ex = const nvtxEventAttributes_t*;
  using A = const char*;
  using W = const wchar_t*;

  FunctionTable core(callbacks, NVTX_CB_MODULE_CORE);
  core.set(NVTX_CBID_CORE_MarkEx, InDefaultDomain<on_mark<Ex>>::call);
  core.set(NVTX_CBID_CORE_MarkA, InDefaultDomain<on_mark<A>>::call);
  core.set(NVTX_CBID_CORE_MarkW, InDefaultDomain<on_mark<W>>::call);
  core.set(NVTX_CBID_CORE_RangeStartEx, InDefaultDomain<on_start<Ex>>::call);
  core.set(NVTX_CBID_CORE_RangeStartA, InDefaultDomain<on_start<A>>::call);
  core.set(NVTX_CBID_CORE_RangeStartW, InDefaultDomain<on_start<W>>::call);
  core.set(NVTX_CBID_CORE_RangeEnd, InDefaultDomain<on_end>::call);
  core.set(NVTX_CBID_CORE_RangePushEx, InDefaultDomain<on_push<Ex>>::call);
  core.set(NVTX_CBID_CORE_RangePushA, InDefaultDomain<on_push<A>>::call);
  core.set(NVTX_CBID_CORE_RangePushW, InDefaultDomain<on_push<W>>::call);
  core.set(NVTX_CBID_CORE_RangePop, InDefaultDomain<on_pop>::call);
  core.set(NVTX_CBID_CORE_NameCategoryA, InDefaultDomain<on_name_category<A>>::call);
  core.set(NVTX_CBID_CORE_NameCategoryW, InDefaultDomain<on_name_category<W>>::call);
  core.set(NVTX_CBID_CORE_NameOsThreadA, on_name_thread<A>);
  core.set(NVTX_CBID_CORE_NameOsThreadW, on_name_thread<W>);

  FunctionTable domains(callbacks, NVTX_CB_MODULE_CORE2);
  domains.set(NVTX_CBID_CORE2_DomainMarkEx, on_mark<Ex>);
  domains.set(NVTX_CBID_CORE2_DomainRangeStartEx, on_start<Ex>);
  domains.set(NVTX_CBID_CORE2_DomainRangeEnd, on_end);
  domains.set(NVTX_CBID_CORE2_DomainRangePushEx, on_push<Ex>);
  domains.set(NVTX_CBID_CORE2_DomainRangePop, on_pop);
  domains.set(NVTX_CBID_CORE2_DomainNameCategoryA, on_name_category<A>);
  domains.set(NVTX_CBID_CORE2_DomainNameCategoryW, on_name_category<W>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringA, on_register<A>);
  domains.set(NVTX_CBID_CORE2_DomainRegisterStringW, on_register<W>);
  domains.set(NVTX_CBID_CORE2_DomainCreateA, on_create_domain<A>);
  domains.set(NVTX_CBID_CORE2_DomainCreateW, on_create_domain<W>);
}

template <auto kRegister, class Attributes>
uint64_t on_register_type(nvtxDomainHandle_t domain, const Attributes* attributes) {
  uint64_t id = 0;
  if (attributes != nullptr) guarded([&] { id = kRegister(domain_of(domain), *attributes); });
  return id;
}

void install(const Extension& extension) {
  const bool is_payloads =
      extension.id == 2 && (extension.compatibility == 0x0103 || extension.compatibility == 0x0104);
  if (!is_payloads || extension.segment_count == 0) return;
  const auto set = [&](size_t slot, auto* function) {
    if (slot < extension.segments->slot_count) extension.segments->slots[slot] = reinterpret_cast<intptr_t>(function);
  };
  using Handle = nvtxDomainHandle_t;
  using Data = const Payload*;
  // The slots are NVTX3EXT_CBID_*.
  set(0, on_register_type<register_schema, SchemaAttributes>);
  set(1, on_register_type<register_enum, EnumAttributes>);
  set(2, +[](Handle domain, Data data, size_t count) { on_mark(domain, span_of(data, count)); });
  set(3, +[](Handle domain, Data data, size_t count) { return on_push(domain, span_of(data, count)); });
  set(4, +[](Handle domain, Data data, size_t count) { return on_pop_with(domain, span_of(data, count)); });
  set(5, +[](Handle domain, Data data, size_t count) { return on_start(domain, span_of(data, count)); });
  set(6, +[](Handle domain, nvtxRangeId_t id, Data, size_t) { on_end(domain, id); });
  set(7, +[](Handle) { return uint8_t{1}; });  // whether the domain is enabled
}

}  // namespace
}  // namespace ridgeline::nvtx

// Runs once for each library that embeds NVTX.
extern "C" int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t export_table) {
  if (!ridgeline::spool::attach(ridgeline::spool::kNvtxCollector)) return 0;
  const auto* callbacks = static_cast<const NvtxExportTableCallbacks*>(export_table(NVTX_ETID_CALLBACKS));
  if (callbacks == nullptr) return 0;
  ridgeline::nvtx::install(*callbacks);
  return 1;
}

// Runs once for each extension that such a library uses.
extern "C" int InitializeInjectionNvtxExtension(const void* extension) {
  if (extension == nullptr || !ridgeline::spool::attach(ridgeline::spool::kNvtxCollector)) return 0;
  ridgeline::nvtx::install(*static_cast<const ridgeline::nvtx::Extension*>(extension));
  return 1;
}

// For the CUDA collector, which may call them before anything else here has run.
extern "C" int ridgeline_nvtx_is_in_operator() { return ridgeline::nvtx::is_in_operator() ? 1 : 0; }

extern "C" const char* ridgeline_nvtx_describe_node(size_t* size) {
  std::string_view levels;
  if (ridgeline::nvtx::is_in_operator()) ridgeline::spool::guarded([&] { levels = ridgeline::nvtx::describe_node(); });
  *size = levels.size();
  return levels.data();
}
