// Reads what a trace's events share, by id. The trace may still be being written.
#pragma once

#include "analyzer/store/shared_values.h"
#include "analyzer/store/sites.h"

namespace ridgeline {

class Dictionary {
 public:
  explicit Dictionary(const Database& database);

  // Empty for kUnknown.
  std::string text(Id id) const;
  Label label(Id id) const;
  // Empty for kUnknown, as is that of an unknown label.
  Site site(Id id) const;
  Site site_of_label(Id id) const { return known(id) ? site(label(id).site) : Site{}; }
  // Its operator's, or else its launch's. `path` is unknown or 0 for none.
  Site site_of_path(Id path) const { return path > 0 ? site_of_label(levels_.at(path).label) : Site{}; }
  Site site_of_work(const WorkRow& work) const {
    return known(work.op_label) ? site_of_label(work.op_label) : site_of_path(work.path);
  }
  Config config(Id id) const;
  // The operators on a path, from the innermost outward.
  std::vector<OperatorLevel> operator_path(Id innermost) const;

 private:
  template <class Value>
  Value with_known_codes(const Value& value) const;

  const Database& file_;
  mutable SharedValues<std::string> texts_;
  mutable SharedValues<Label> labels_;
  mutable SharedValues<SiteRow> sites_;
  mutable SharedValues<Config> configs_;
  mutable SharedValues<OperatorLevel> levels_;
};

}  // namespace ridgeline
