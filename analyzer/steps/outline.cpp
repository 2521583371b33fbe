#include "analyzer/steps/outline.h"

#include <algorithm>

#include "analyzer/steps/thresholds.h"

namespace ridgeline {
namespace {

class Outliner {
 public:
  explicit Outliner(HostOutline& outline) : outline_(outline), actions_(outline.actions), time_(outline.time) {}

  void read() {
    const Events& events = outline_.events;
    const std::span<const DeviceWork> work = events.work_launched_in(time_);
    actions_.reserve(events.size());
    auto next = work.begin();
    for (const HostSlice& slice : events.slices_starting_in({kUnknown, time_.to})) {
      for (; next != work.end() && next->launch.from < slice.start; ++next) add(*next);
      add(slice);
    }
    for (; next != work.end(); ++next) add(*next);
    drop_helper_threads();
    int64_t ended_ns = time_.from;
    for (Action& action : actions_) {
      action.pause_ns = std::max<int64_t>(0, action.from - ended_ns);
      ended_ns = std::max(ended_ns, action.to);
    }
  }

 private:
  // Until when each of these holds on one thread.
  struct Thread {
    int64_t outermost_ns = kUnknown;
    int64_t loading_ns = kUnknown;
    int64_t saving_ns = kUnknown;
    int64_t optimizer_ns = kUnknown;
    std::optional<size_t> outermost;  // its action, unless that began too early
    bool runs_the_model = false;
  };

  Thread& thread_of(int32_t track) {
    const auto position = static_cast<size_t>(track) + 1;
    if (position >= threads_.size()) threads_.resize(position + 1);
    return threads_[position];
  }

  Action* push(const HostSlice& slice, Action::Type type) {
    if (slice.start < time_.from) return nullptr;
    return &actions_.emplace_back(Action{.from = slice.start,
                                         .to = std::min(slice.end, time_.to),
                                         .symbol = slice.role->symbol,
                                         .track = slice.track,
                                         .type = type,
                                         .is_inside = slice.start < thread_of(slice.track).outermost_ns});
  }

  void add(const HostSlice& slice) {
    const SliceRole& role = *slice.role;
    Thread& thread = thread_of(slice.track);
    // A compiler's trials repeat too, on any thread.
    if (slice.start < compiling_ns_ && role.cue != Cue::step && role.cue != Cue::resumed) return;
    if (role.cue != Cue::none && slice.end >= time_.from) outline_.cues.push_back(&slice);
    if (slice.start < thread.saving_ns) return;
    if (role.pass == Pass::optimizer) thread.optimizer_ns = std::max(thread.optimizer_ns, slice.end);
    if (role.warm_up == WarmUp::compilation || role.warm_up == WarmUp::autotuning) {
      compiling_ns_ = slice.end;
      if (Action* action = push(slice, Action::Type::compiling)) action->model = role.model;
    } else if (role.cue == Cue::saving) {
      thread.saving_ns = slice.end;
      push(slice, Action::Type::saving);
    } else if (role.cue == Cue::evaluation) {
      push(slice, Action::Type::evaluation_mode);
    } else if (role.call == CallRole::wait) {
      if (slice.end != kForever) push(slice, Action::Type::wait);
    } else if (slice.start < thread.loading_ns) {
      return;
    } else if (role.cause == IdleCause::data_loading) {
      thread.loading_ns = slice.end;
      push(slice, Action::Type::loading);
    } else {
      add_operator(slice, thread);
    }
  }

  void add_operator(const HostSlice& slice, Thread& thread) {
    const SliceRole& role = *slice.role;
    const bool is_program = role.cue == Cue::compiled_program;
    if (slice.start >= thread.outermost_ns) {
      if (role.cause != IdleCause::operators && !is_program) return;
      Action* action = push(slice, is_program ? Action::Type::program : Action::Type::op);
      thread.outermost_ns = slice.end;
      thread.outermost = action != nullptr ? std::optional(actions_.size() - 1) : std::nullopt;
      if (action == nullptr) return;
      action->trains = role.pass == Pass::backward || slice.start < thread.optimizer_ns;
      action->model = is_program ? role.name_hash : action->trains ? 0 : role.model;
      thread.runs_the_model = thread.runs_the_model || action->trains || action->model != 0;
      outline_.has_models = outline_.has_models || action->model != 0;
    }
    if (!thread.outermost) return;
    Action& action = actions_[*thread.outermost];
    if (role.pass == Pass::backward) action.trains = action.is_backward = true;
    // Autocast turns gradients on for a moment, inside an operator, to convert a weight.
    if (slice.start == action.from || role.is_compiled)
      action.has_gradients = action.has_gradients || slice.has_gradients;
    action.applies_weights = action.applies_weights || role.applies_weights;
    action.attends = action.attends || role.attends;
    action.is_compiled = action.is_compiled || role.is_compiled;
    if (action.lookup == nullptr && role.lookup.tokens > 0) action.lookup = &role.lookup;
  }

  void add(const DeviceWork& work) {
    Thread& thread = thread_of(work.launch_track);
    const int64_t launch_ns = work.launch.from;
    if (work.compiles || launch_ns < compiling_ns_ || launch_ns < thread.saving_ns) return;
    thread.runs_the_model = true;
    const Config& config = work.role->config;
    const bool is_in_operator = launch_ns < thread.outermost_ns;
    Action& action = actions_.emplace_back(Action{
        .from = launch_ns,
        .to = std::min(work.launch.to, time_.to),
        .gpu_ns = work.running_ns,
        .symbol = work.role->name_hash,
        .track = work.launch_track,
        .stream = work.stream,
        .type = Action::Type::work,
        .is_inside = is_in_operator || (work.has_launch() && std::exchange(last_launch_ns_, launch_ns) == launch_ns),
        .trains = work.trains,
        .is_transfer = !config.stays_on_device(),
        .is_input = config.direction == Direction::htod && work.bytes >= threshold::kBytesOfInput});
    if (work.capture == nullptr) return;
    // A replay has no operators of its own, so its nodes speak for them.
    action.model = is_in_operator || work.trains ? 0 : work.capture->model;
    action.applies_weights = work.capture->applies_weights;
    action.attends = work.capture->attends;
    action.is_compiled = true;
    if (work.capture->lookup.tokens > 0) action.lookup = &work.capture->lookup;
    outline_.has_models = outline_.has_models || action.model != 0;
  }

  // Such as the thread that pins a loader's batches, or one that saves in the background.
  void drop_helper_threads() {
    if (std::ranges::none_of(threads_, &Thread::runs_the_model)) return;
    std::erase_if(actions_, [&](const Action& action) {
      return (action.type == Action::Type::op || action.type == Action::Type::saving) &&
             !thread_of(action.track).runs_the_model;
    });
  }

  HostOutline& outline_;
  std::vector<Action>& actions_;
  TimeRange time_;
  std::vector<Thread> threads_;  // by track, after one for work without a launch
  int64_t compiling_ns_ = kUnknown;
  int64_t last_launch_ns_ = kUnknown;
};

}  // namespace

int64_t end_of(Actions actions, int64_t since_ns) {
  for (const Action& action : actions) since_ns = std::max(since_ns, action.to);
  return since_ns;
}

HostOutline::HostOutline(const Events& all, TimeRange starts) : events(all), time(starts) { Outliner(*this).read(); }

}  // namespace ridgeline
