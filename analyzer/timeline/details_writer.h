// Builds details fact by fact. There is a function for each kind of thing that can be picked.
#pragma once

#include "analyzer/table/table.h"
#include "analyzer/timeline/details.h"

namespace ridgeline {

// What is unknown is left out.
class DetailsWriter {
 public:
  DetailsWriter(Timeline& open, const DetailsRequest& asked) : timeline(open), trace(open.trace()), request(asked) {}

  void begin(std::string title) { details.sections.push_back({std::move(title)}); }
  void add(const std::string& name, const std::string& value, const std::optional<EventRef>& link = {},
           std::optional<IdleCause> cause = {});
  void add(const std::string& name, const Value& value, Unit unit);
  void add_time(const std::string& name, int64_t ns);
  void add_link(const std::string& name, const std::optional<EventRef>& event);
  // The first of these that can be read is the one whose lines are shown.
  void add_site(const Site& site);
  void show_source(const Site& site, const std::map<int64_t, std::string>& notes = {});
  // A section of its own.
  void add_stack(const Site& site);
  [[nodiscard]] bool is_section_full() const;

  Timeline& timeline;
  const Trace& trace;
  const DetailsRequest& request;
  Details details;
};

void describe(const EventRef& event, DetailsWriter& writer);
void describe(const Step& step, DetailsWriter& writer);
void describe(const PickedGap& gap, DetailsWriter& writer);
void describe(const PickedPart& picked, DetailsWriter& writer);

// Empty if they are unknown.
std::string shapes_of(const Trace& trace, Id label);

}  // namespace ridgeline
