#include "analyzer/store/dictionary.h"

#include "analyzer/base/secrets.h"

namespace ridgeline {
namespace {

constexpr size_t kMostCachedTexts = 1 << 16;
constexpr size_t kMostCachedRows = 1 << 18;

std::string text_in_row(const Statement& row) { return members_without_secrets(row.text(1)); }

template <class Value>
Value fields_in_row(const Statement& row) {
  return row.row<Value>(1);
}

template <class Code>
bool is_up_to(Code code, Code last) {
  return code >= Code{0} && code <= last;
}

bool has_known_codes(const Label& label) {
  return is_up_to(label.kind, SliceKind::sample) && is_up_to(label.role, CallRole::build) &&
         is_up_to(label.pass, Pass::compilation);
}
bool has_known_codes(const Config& config) {
  return is_up_to(config.kind, WorkKind::failed) && is_up_to(config.direction, Direction::ptop) &&
         is_up_to(config.memory, MemoryKind::mapped);
}
bool has_known_codes(const OperatorLevel& level) { return is_up_to(level.pass, Pass::compilation); }

}  // namespace

Dictionary::Dictionary(const Database& database)
    : file_(database),
      texts_(file_, "strings", text_in_row, kMostCachedTexts),
      labels_(file_, "labels", fields_in_row<Label>, kMostCachedRows),
      sites_(file_, "sites", fields_in_row<SiteRow>, kMostCachedRows),
      configs_(file_, "configs", fields_in_row<Config>, kMostCachedRows),
      levels_(file_, "operator_levels", fields_in_row<OperatorLevel>, kMostCachedRows) {}

template <class Value>
Value Dictionary::with_known_codes(const Value& value) const {
  if (!has_known_codes(value)) file_.fail_as_damaged("an event is of no known kind");
  return value;
}

std::string Dictionary::text(Id id) const { return known(id) ? texts_.at(id) : ""; }

Label Dictionary::label(Id id) const { return with_known_codes(labels_.at(id)); }

Site Dictionary::site(Id id) const {
  if (!known(id)) return {};
  const SiteRow row = sites_.at(id);
  return {text(row.file), row.line, text(row.module), text(row.stack)};
}

Config Dictionary::config(Id id) const { return with_known_codes(configs_.at(id)); }

std::vector<OperatorLevel> Dictionary::operator_path(Id innermost) const {
  std::vector<OperatorLevel> levels;
  for (Id id = innermost; known(id); id = levels.back().caller) {
    if (levels.emplace_back(with_known_codes(levels_.at(id))).caller >= id)
      file_.fail_as_damaged("an operator calls itself");
  }
  return levels;
}

}  // namespace ridgeline
