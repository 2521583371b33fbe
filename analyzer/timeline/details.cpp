#include <sstream>

#include "analyzer/base/text.h"
#include "analyzer/reports/words/operator_words.h"
#include "analyzer/table/for_people.h"
#include "analyzer/timeline/details_writer.h"
#include "analyzer/timeline/ruler.h"

namespace ridgeline {

void DetailsWriter::add(const std::string& name, const std::string& value, const std::optional<EventRef>& link,
                        std::optional<IdleCause> cause) {
  constexpr size_t kLongestValue = 4000;
  if (value.empty()) return;
  const bool is_cut = value.size() > kLongestValue;
  details.sections.back().facts.push_back(
      {printable(name), printable(is_cut ? valid_utf8(value.substr(0, kLongestValue)) + "..." : value), link, cause});
}

void DetailsWriter::add(const std::string& name, const Value& value, Unit unit) {
  if (value.index() != 0) add(name, for_people(value, unit));
}

void DetailsWriter::add_time(const std::string& name, int64_t ns) {
  if (known(ns)) add(name, exact_duration(ns));
}

void DetailsWriter::add_link(const std::string& name, const std::optional<EventRef>& event) {
  if (event) add(name, timeline.short_name(*event), event);
}

void DetailsWriter::add_site(const Site& site) {
  if (!site.file.empty()) add("Source", fmt::format("{}:{}", site.file, site.line));
  add("Module", site.module);
  show_source(site);
}

void DetailsWriter::show_source(const Site& site, const std::map<int64_t, std::string>& notes) {
  if (!details.source) details.source = source_around(site, trace.header(), request.folder, notes);
}

void DetailsWriter::add_stack(const Site& site) {
  begin("Your functions, from the innermost");
  std::istringstream frames(site.stack);
  for (std::string frame; !is_section_full() && std::getline(frames, frame, ';');) add({}, frame);
}

bool DetailsWriter::is_section_full() const {
  constexpr size_t kMostFacts = 200;
  return details.sections.back().facts.size() >= kMostFacts;
}

std::string shapes_of(const Trace& trace, Id label) {
  const std::string text = shapes_in_words(Operators(trace).of(label).shapes);
  return text == "-" ? "" : text;
}

Details details_of(Timeline& timeline, const DetailsRequest& request) {
  DetailsWriter writer(timeline, request);
  writer.begin({});
  std::visit([&](const auto& picked) { describe(picked, writer); }, request.picked);
  std::erase_if(writer.details.sections, [](const Details::Section& section) { return section.facts.empty(); });
  return std::move(writer.details);
}

}  // namespace ridgeline
