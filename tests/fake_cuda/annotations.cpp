// NVTX's ranges with extended payloads, for Python to annotate as XLA and NCCL do.
#include <nvtx3/nvToolsExtPayload.h>

#include <map>
#include <string>
#include <vector>

// A field is its text, or its number if that is null. Like XLA, this lists the field at the start last.
extern "C" void fake_push(const char* domain_name, const char* message, size_t count, const char* const* names,
                          const char* const* texts, const uint64_t* numbers) {
  auto* const domain = nvtxDomainCreateA(domain_name);
  std::vector<nvtxPayloadSchemaEntry_t> entries;
  std::vector<uint64_t> values(count);
  std::string layout = domain_name;
  for (size_t i = 0; i < count; ++i) {
    const size_t place = (i + 1) % count;
    const bool is_text = texts[i] != nullptr;
    values[place] = is_text ? reinterpret_cast<uintptr_t>(nvtxDomainRegisterStringA(domain, texts[i])) : numbers[i];
    const uint64_t type =
        is_text ? NVTX_PAYLOAD_ENTRY_TYPE_NVTX_REGISTERED_STRING_HANDLE : NVTX_PAYLOAD_ENTRY_TYPE_UINT64;
    layout += names[i] + std::to_string(type);
    entries.push_back({0, type, names[i], nullptr, 0, place * sizeof(uint64_t)});
  }
  nvtxPayloadSchemaAttr_t schema{};
  schema.fieldMask = NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_TYPE | NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_ENTRIES |
                     NVTX_PAYLOAD_SCHEMA_ATTR_FIELD_NUM_ENTRIES;
  schema.type = NVTX_PAYLOAD_SCHEMA_TYPE_STATIC, schema.entries = entries.data(), schema.numEntries = count;
  static std::map<std::string, uint64_t> schemas;
  if (!schemas.contains(layout)) schemas[layout] = nvtxPayloadSchemaRegister(domain, &schema);
  const nvtxPayloadData_t data{schemas[layout], count * sizeof(uint64_t), values.data()};
  nvtxEventAttributes_t event{NVTX_VERSION, NVTX_EVENT_ATTRIB_STRUCT_SIZE};
  event.messageType = NVTX_MESSAGE_TYPE_REGISTERED;
  event.message.registered = nvtxDomainRegisterStringA(domain, message);
  event.payloadType = NVTX_PAYLOAD_TYPE_EXT, event.reserved0 = 1;
  event.payload.ullValue = reinterpret_cast<uintptr_t>(&data);
  nvtxDomainRangePushEx(domain, &event);
}

extern "C" void fake_pop(const char* domain_name) { nvtxDomainRangePop(nvtxDomainCreateA(domain_name)); }
