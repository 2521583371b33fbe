#include "analyzer/sources/spool/inspection_description.h"

#include <fmt/ranges.h>

#include <bit>
#include <cmath>
#include <vector>

#include "analyzer/base/text.h"
#include "analyzer/sources/spool/bytes.h"
#include "analyzer/store/arguments.h"
#include "schemas/inspected.h"

namespace ridgeline {

std::string arguments_of_inspection(const spool::Inspection& inspection, std::string_view counts,
                                    std::string_view stalls) {
  std::string arguments, values;
  if (!known(inspection.correlation)) return arguments;
  add_member(arguments, "launch", std::to_string(inspection.correlation));
  if (known(inspection.configuration)) add_member(arguments, "configuration", std::to_string(inspection.configuration));
  for (ByteReader reader(counts); !reader.empty();) {
    const auto [count, bits] = reader.take<spool::CountedValue>();
    const auto value = std::bit_cast<double>(bits);
    require_intact(count >= 0 && count < std::ssize(inspected::kCountNames) && std::isfinite(value));
    add_member(values, inspected::kCountNames.at(count), fmt::format("{:.0f}", value));
  }
  if (!values.empty()) add_member(arguments, "counts", values);
  std::vector<std::string> places;
  for (ByteReader reader(stalls); !reader.empty();) {
    const auto [line, samples] = reader.take<spool::StallDescription>();
    const std::string_view file = reader.take_text();
    const std::string place = file.empty() ? "" : fmt::format(R"("file":{},"line":{},)", json_quoted(file), line);
    places.push_back(fmt::format(R"({{{}"stall":{},"samples":{}}})", place, json_quoted(reader.take_text()), samples));
  }
  if (!places.empty()) add_member(arguments, "stalls", fmt::format("[{}]", fmt::join(places, ",")));
  return arguments;
}

}  // namespace ridgeline
