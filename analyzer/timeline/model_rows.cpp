#include "analyzer/timeline/model_rows.h"

#include <ranges>

#include "analyzer/analysis/operators/modules.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/frameworks/registry.h"
#include "analyzer/timeline/gpu_ranges.h"

namespace ridgeline {
namespace {

constexpr size_t kMostModuleLevels = 6;
constexpr double kNarrowestStepWithModel = 40;
constexpr size_t kMostWorkEachWay = 50'000;

struct Piece {
  Id lane;
  Span span;
};

// Joins a stream's pieces of work into parts, level by level.
class PartJoiner {
 public:
  PartJoiner(const Timeline& timeline, const Wanted* wanted) : timeline_(timeline), wanted_(wanted) {}

  // In order of their starts. No part goes on into another step.
  std::vector<ModelPart> join(std::vector<Piece> pieces, const std::vector<StepRun>& steps) && {
    sort_stably(pieces, {}, [](const Piece& piece) { return piece.span.start; });
    auto step = steps.begin();
    for (const Piece& piece : pieces) {
      for (; step != steps.end() && step->step.run.to <= piece.span.start; ++step) open_.clear();
      add(piece);
    }
    drop_false_forward_passes();
    // Everything is a forward pass where nothing trains.
    const auto trains = [](const StepRun& run) { return run.step.activity == Phase::training; };
    if (!has_other_pass_ && std::ranges::none_of(steps, trains))
      std::erase_if(parts_, [](const ModelPart& part) { return part.level.tier == ModelTier::pass; });
    return std::move(parts_);
  }

 private:
  struct Owners {
    std::vector<std::pair<ModelLevel, std::string>> names;  // from the outermost
    bool begins_call = false;
    bool is_wanted = false;
  };

  const Owners& owners_of(const Piece& piece) {
    const auto [entry, is_new] = owners_.try_emplace(piece.span.subject);
    Owners& owners = entry->second;
    if (!is_new) return owners;
    const Trace& trace = timeline_.trace();
    const Subject subject = timeline_.subject_of(piece.lane, piece.span.subject);
    owners.is_wanted = wanted_ != nullptr && wanted_->holds(timeline_, subject);
    if (!known(subject.label)) return owners;
    const OperatorLevel innermost = trace.operator_path(subject.path)[0];
    const Label label = trace.label(subject.label);
    const auto [modules, is_new_site] = modules_.try_emplace(label.site);
    if (is_new_site) modules->second = levels_of_module(trace.site(label.site).module);
    has_other_pass_ = has_other_pass_ || innermost.pass == Pass::backward || innermost.pass == Pass::optimizer;
    owners.names.push_back({{ModelTier::pass}, kPassNames.at(static_cast<size_t>(innermost.pass))});
    for (int depth = 0; const std::string& name : modules->second)
      owners.names.push_back({{ModelTier::module, depth++}, name});
    owners.names.push_back(
        {{ModelTier::op}, std::string(without_prefix(trace.text(label.name), Meaning::backward_wrapper))});
    // Only work on the device is marked as a call's first.
    owners.begins_call = innermost.is_first_own_work != 0 || !trace.config(subject.config).stays_on_device();
    return owners;
  }

  // Whatever is in no other pass counts as forward, such as preparing a batch or clipping gradients. So a forward pass
  // begins with its first module. Without one, it is named so only if a backward pass follows.
  void drop_false_forward_passes() {
    const auto is = [](const ModelPart& part, Pass pass) {
      return part.name == kPassNames.at(static_cast<size_t>(pass));
    };
    bool is_before_backward = false;
    int64_t first_module_ns = kUnknown;
    for (ModelPart& part : std::views::reverse(parts_)) {
      if (part.level.tier == ModelTier::module) first_module_ns = part.time.from;
      if (part.level.tier != ModelTier::pass) continue;
      const bool is_forward = is(part, Pass::forward);
      if (is_forward && known(first_module_ns)) part.time.from = first_module_ns;
      if (!std::exchange(is_before_backward, is(part, Pass::backward)) && is_forward && !known(first_module_ns))
        part.name.clear();
      first_module_ns = kUnknown;
    }
    std::erase_if(parts_, [](const ModelPart& part) { return part.name.empty(); });
  }

  void add(const Piece& piece) {
    const Owners& owners = owners_of(piece);
    size_t kept = 0;
    for (const auto& [level, name] : owners.names) {
      // Several pieces in one pixel may be of any calls, and go on with the last only if no gap shows.
      const bool is_new_call =
          level.tier == ModelTier::op && kept < open_.size() &&
          (piece.span.count == 1 ? owners.begins_call
                                 : piece.span.start - parts_[open_[kept]].time.to > piece.span.end - piece.span.start);
      if (kept == open_.size() || is_new_call || parts_[open_[kept]].level != level ||
          parts_[open_[kept]].name != name) {
        open_.resize(kept);
        open_.push_back(parts_.size());
        parts_.push_back({level,
                          {piece.span.start, piece.span.end},
                          name,
                          owners.is_wanted,
                          {piece.lane, piece.span.start, kUnknown, piece.span.end, piece.span.subject}});
      }
      ModelPart& part = parts_[open_[kept++]];
      part.time.to = std::max(part.time.to, piece.span.end);
      part.is_wanted = part.is_wanted && owners.is_wanted;
    }
    open_.resize(kept);
  }

  const Timeline& timeline_;
  const Wanted* wanted_;
  std::unordered_map<SubjectCode, Owners> owners_;
  std::unordered_map<Id, std::vector<std::string>> modules_;  // by site
  std::vector<ModelPart> parts_;
  std::vector<size_t> open_;  // those that the last piece is in
  bool has_other_pass_ = false;
};

std::vector<StepRun> steps_around(const Timeline& timeline, const TrackNode& model, TimeRange time) {
  return timeline.outline().steps.runs_in(timeline.trace(), model.process, kUnknown, time);
}

std::vector<Piece> work_around(Timeline& timeline, const TrackNode& model, TimeRange within, int64_t time_ns) {
  std::vector<Piece> pieces;
  for (const Id lane : model.lanes) {
    for (const Order order : {Order::backward, Order::forward}) {
      const size_t enough = pieces.size() + kMostWorkEachWay;
      const auto add = [&](const EventRef& work) {
        pieces.push_back({lane, {work.start, work.end, work.subject}});
        return pieces.size() < enough;
      };
      const TimeRange starts =
          order == Order::forward ? TimeRange{time_ns, within.to} : TimeRange{within.from, time_ns};
      timeline.lanes().walk(lane, {starts, order, [](SubjectCode) { return true; }, add});
    }
  }
  return pieces;
}

}  // namespace

std::vector<ModelPart> model_parts(Timeline& timeline, const TrackNode& model, const Viewport& view,
                                   const Wanted* wanted) {
  const std::vector<StepRun> steps = steps_around(timeline, model, view.time);
  std::vector<Piece> pieces;
  for (const Id lane : model.lanes) {
    auto step = steps.begin();
    timeline.lanes().for_each_span(lane, view.time, view.level(), [&](const Span& span) {
      while (steps.end() - step > 1 && step->step.run.to <= span.start) ++step;
      const bool is_too_narrow =
          step != steps.end() && static_cast<double>(length_of(step->step.run)) <
                                     static_cast<double>(step->count) * kNarrowestStepWithModel * view.ns_per_pixel();
      if (!is_too_narrow) pieces.push_back({lane, span});
    });
  }
  if (pieces.empty()) return {};
  std::vector<ModelPart> parts = PartJoiner(timeline, wanted).join(std::move(pieces), steps);
  std::ranges::move(ranges_on_stream(timeline, model, view, wanted), std::back_inserter(parts));
  std::erase_if(parts,
                [&](const ModelPart& part) { return part.time.to < view.time.from || part.time.from > view.time.to; });
  return parts;
}

std::optional<ModelPart> model_part_at(Timeline& timeline, const TrackNode& model, ModelLevel level, int64_t time_ns,
                                       const Viewport& view) {
  const std::vector<StepRun> steps = steps_around(timeline, model, {time_ns, time_ns + 1});
  std::vector<ModelPart> parts =
      level.tier == ModelTier::range
          ? ranges_on_stream(timeline, model, view, nullptr)
          : PartJoiner(timeline, nullptr)
                .join(work_around(timeline, model, steps.empty() ? TimeRange{} : steps[0].step.run, time_ns), steps);
  const auto distance = [&](const ModelPart& part) {
    return std::max({part.time.from - time_ns, time_ns - part.time.to, int64_t{0}});
  };
  std::erase_if(parts, [&](const ModelPart& part) { return part.level != level || distance(part) > view.reach_ns(); });
  if (parts.empty()) return std::nullopt;
  return std::ranges::min(parts, {}, distance);
}

std::vector<std::string> levels_of_module(std::string_view path) {
  const char separator = separator_of_modules(path);
  std::vector<std::string> levels;
  while (!path.empty()) {
    const std::string_view part = path.substr(0, path.find(separator));
    const bool is_number = part.find_first_not_of("0123456789") == std::string_view::npos;
    if (levels.size() == kMostModuleLevels || (is_number && levels.size() > 1)) {
      (levels.back() += separator) += part;
    } else {
      levels.emplace_back(part);
    }
    path.remove_prefix(std::min(path.size(), part.size() + 1));
  }
  return levels;
}

}  // namespace ridgeline
