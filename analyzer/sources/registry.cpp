#include "analyzer/sources/registry.h"

#include <fmt/ranges.h>

#include "analyzer/base/registry.h"

namespace ridgeline {

#define FORMAT(name) RIDGELINE_REGISTERED(SourceFormat, name##_format)

// The first that recognises a file reads it.
const std::vector<SourceFormat>& source_formats() {
  // clang-format off
  static const std::vector<SourceFormat> kFormats{
      FORMAT(stored),
      FORMAT(xplane),
      FORMAT(xprof_json),
      FORMAT(rocprofv3),
      FORMAT(rocpd),
      FORMAT(rocprof),
      FORMAT(onnx),
      FORMAT(chrome),
      FORMAT(nsys),
      FORMAT(nvprof),
  };
  // clang-format on
  return kFormats;
}

const SourceFormat* format_of(const SourceFile& file) {
  const auto found =
      std::ranges::find_if(source_formats(), [&](const SourceFormat& each) { return each.recognises(file); });
  return found != source_formats().end() ? &*found : nullptr;
}

std::string what_is_read() {
  std::vector<const char*> names;
  for (const SourceFormat& format : source_formats()) names.push_back(format.description);
  return fmt::format("Ridgeline reads {} and {}.", fmt::join(names.begin(), names.end() - 1, ", "), names.back());
}

}  // namespace ridgeline
