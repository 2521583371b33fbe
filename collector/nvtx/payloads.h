// Reads the payloads of NVTX's payload extension: an event's name and category, and its named numbers and strings.
#pragma once

#include <span>

#include "collector/nvtx/ranges.h"

// nvToolsExtPayload.h is missing from older toolkits, so the few layouts that are used are declared here.
namespace ridgeline::nvtx {

// nvtxPayloadData_t
struct Payload {
  uint64_t schema;
  size_t size;  // SIZE_MAX if the program does not say
  const char* bytes;
};

// nvtxPayloadSchemaEntry_t
struct SchemaEntry {
  uint64_t flags;
  uint64_t type;
  const char* name;
  const char* description;
  uint64_t length;  // of an array or a string, or the position of the entry that holds that
  uint64_t offset;  // 0 for the next aligned one
  const void* semantics;
  const void* reserved;
};

// nvtxPayloadSchemaAttr_t, as far as every release has it.
struct SchemaAttributes {
  uint64_t valid_fields;
  const char* name;
  uint64_t type;
  uint64_t flags;
  const SchemaEntry* entries;
  size_t entry_count;
  size_t size;
  size_t packing;
  uint64_t id;
};

// nvtxPayloadEnumAttr_t, likewise.
struct EnumAttributes {
  uint64_t valid_fields;
  const char* name;
  const void* entries;
  size_t entry_count;
  size_t size;
  uint64_t id;
};

// Both return the id by which payloads and entries refer to it.
uint64_t register_schema(const Domain& domain, const SchemaAttributes& given);
uint64_t register_enum(const Domain& domain, const EnumAttributes& given);

// What the payloads say replaces what `annotation` holds. An event that has no message even then is named after a
// payload's schema. The message may be kept in `storage`.
void read_payloads(const Domain& domain, std::span<const Payload> payloads, Annotation& annotation,
                   std::string& storage);

}  // namespace ridgeline::nvtx
