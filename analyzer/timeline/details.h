// Whatever is picked on the timeline, described for people.
#pragma once

#include "analyzer/analysis/roofline/roofline.h"
#include "analyzer/timeline/picking.h"
#include "analyzer/timeline/relations.h"
#include "analyzer/timeline/source_lines.h"

namespace ridgeline {

// All its text is printable.
struct Details {
  struct Fact {
    std::string name;  // empty for a sentence
    std::string value;
    std::optional<EventRef> link;
    std::optional<IdleCause> cause;  // whose colour goes beside it
  };
  struct Section {
    std::string title;
    std::vector<Fact> facts;
  };

  std::string title;
  Subject subject;     // only of an event
  std::string kernel;  // its full name, if it is one
  std::vector<Section> sections;
  std::optional<SourceLines> source;  // it follows the first section
  std::vector<Arrow> arrows;
  std::shared_ptr<const Meeting> meeting;
  // Where the keys lead.
  std::optional<EventRef> parent;
  std::optional<EventRef> child;
  std::optional<EventRef> launch_or_work;
};

struct DetailsRequest {
  Picked picked;
  std::shared_ptr<const Roofline> roofline;  // of the whole trace; without it, a kernel lacks its bound and explanation
  fs::path folder;                           // of the trace, where its sources may have been copied too
};

Details details_of(Timeline& timeline, const DetailsRequest& request);

}  // namespace ridgeline
