#include "analyzer/sources/spool/work_description.h"

#include <fmt/ranges.h>

#include <cmath>

#include "analyzer/base/signature.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/common/names.h"
#include "analyzer/sources/spool/bytes.h"
#include "schemas/spool.h"

namespace ridgeline {
namespace {

using spool::ArgumentKind;

template <class Number>
std::string json_numbers(std::string_view bytes) {
  if (bytes.size() % sizeof(Number) != 0) return {};
  std::vector<std::string> numbers;
  for (ByteReader reader(bytes); !reader.empty();) {
    const auto number = reader.take<Number>();
    numbers.push_back(std::isfinite(number) ? fmt::to_string(+number) : "null");
  }
  return numbers.size() == 1 ? numbers[0] : fmt::format("[{}]", fmt::join(numbers, ","));
}

// Empty unless the type is one of OpenCL C's numbers or a vector of one.
std::string json_value(std::string_view type, std::string_view bytes) {
  type = type.substr(0, type.find_first_of("0123456789"));
  using Decode = std::string (*)(std::string_view);
  constexpr auto kTypes = std::to_array<std::pair<std::string_view, Decode>>({{"char", json_numbers<int8_t>},
                                                                              {"uchar", json_numbers<uint8_t>},
                                                                              {"short", json_numbers<int16_t>},
                                                                              {"ushort", json_numbers<uint16_t>},
                                                                              {"int", json_numbers<int32_t>},
                                                                              {"uint", json_numbers<uint32_t>},
                                                                              {"long", json_numbers<int64_t>},
                                                                              {"ulong", json_numbers<uint64_t>},
                                                                              {"float", json_numbers<float>},
                                                                              {"double", json_numbers<double>}});
  for (const auto& [name, decode] : kTypes) {
    if (name == type) return decode(bytes);
  }
  return {};
}

// As OpenCL C would call it.
std::string_view opencl_type(std::string_view cpp_type) {
  constexpr auto kRenamed =
      std::to_array<std::pair<std::string_view, std::string_view>>({{"bool", "uchar"},
                                                                    {"signed char", "char"},
                                                                    {"unsigned char", "uchar"},
                                                                    {"unsigned short", "ushort"},
                                                                    {"unsigned int", "uint"},
                                                                    {"long long", "long"},
                                                                    {"unsigned long", "ulong"},
                                                                    {"unsigned long long", "ulong"}});
  const auto* found = std::ranges::find(kRenamed, cpp_type, &decltype(kRenamed)::value_type::first);
  return found != kRenamed.end() ? found->second : cpp_type;
}

// CUDA gives no types, but a C++ kernel's name does.
std::string json_argument(const spool::ArgumentDescription& argument, ByteReader& reader, std::string_view cpp_type) {
  constexpr std::array kKindNames{"unset", "scalar", "buffer", "local"};
  const std::string_view name = reader.take_text();
  std::string_view type = reader.take_text();
  if (type.empty()) type = cpp_type;
  const std::string_view bytes = reader.take_text();
  if (cpp_type.find('*') != std::string_view::npos && !cpp_type.ends_with('>'))
    return R"({"kind":"buffer","type":)" + json_quoted(type) + "}";
  std::string json = fmt::format(R"({{"kind":"{}")", kKindNames.at(static_cast<size_t>(argument.kind)));
  if (!name.empty()) json += ",\"name\":" + json_quoted(name);
  if (!type.empty()) json += ",\"type\":" + json_quoted(type);
  if (known(argument.bytes)) json += fmt::format(",\"bytes\":{}", argument.bytes);
  if (bytes.empty()) return json + "}";
  if (const std::string value = json_value(opencl_type(type), bytes); !value.empty())
    return json + ",\"value\":" + value + "}";
  // Without a type, any number would be a guess.
  json += R"(,"hex":")";
  for (const char byte : bytes) json += fmt::format("{:02x}", static_cast<uint8_t>(byte));
  return json + "\"}";
}

}  // namespace

DescribedWork store_description(TraceWriter& writer, std::string_view bytes) {
  ByteReader reader(bytes);
  const auto work = reader.take<spool::WorkDescription>();
  Config config{.kind = checked(work.kind, WorkKind::failed),
                .direction = checked(work.direction, Direction::ptop),
                .memory = checked(work.memory, MemoryKind::mapped),
                .shape = work.shape};
  const std::string_view name = reader.take_text();
  const bool is_transfer = work.kind == WorkKind::memcpy || work.kind == WorkKind::memset;
  const std::string full_name =
      is_transfer && name.empty() ? transfer_name(config.kind, config.direction, config.memory) : demangled(name);
  config.name = writer.text(full_name);
  if (reader.empty()) return {config.kind, writer.config(config), kUnknown};

  config.program = writer.text(reader.take_text());
  config.build_options = writer.text(reader.take_text());
  std::vector<std::string> arguments;
  std::vector<std::string> buffer_sizes;
  const std::vector<std::string> types = parameter_types(full_name);
  while (!reader.empty()) {
    const auto argument = reader.take<spool::ArgumentDescription>();
    const bool is_allocation = checked(argument.kind, ArgumentKind::allocation) == ArgumentKind::allocation;
    if (is_allocation || argument.kind == ArgumentKind::buffer)
      buffer_sizes.push_back(known(argument.bytes) ? std::to_string(argument.bytes) : "null");
    if (is_allocation) continue;
    arguments.push_back(
        json_argument(argument, reader, arguments.size() < types.size() ? types[arguments.size()] : ""));
  }
  if (known(config.program) || !buffer_sizes.empty())
    config.buffer_sizes = writer.text(fmt::format("[{}]", fmt::join(buffer_sizes, ",")));
  if (arguments.empty() && !known(config.program)) return {config.kind, writer.config(config), kUnknown};
  return {config.kind, writer.config(config),
          writer.arguments(fmt::format(R"({{"arguments":[{}]}})", fmt::join(arguments, ",")))};
}

}  // namespace ridgeline
