#include "collector/launcher/run.h"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <iostream>

#include "analyzer/base/error.h"
#include "analyzer/base/text.h"
#include "analyzer/sources/replaceable.h"
#include "collector/launcher/environment.h"
#include "collector/launcher/file_size_limit.h"
#include "collector/launcher/output_name.h"
#include "collector/launcher/window_recorder.h"

namespace ridgeline::launcher {
namespace {

constexpr int64_t kIdlePeriodNs = 50'000'000;

std::string command_line(const std::vector<std::string>& command) {
  std::vector<std::string> words;
  words.reserve(command.size());
  for (const std::string& word : command) words.push_back(shell_quoted(word));
  return fmt::to_string(fmt::join(words, " "));
}

// Our program reports to us alone, so a recording that we are part of misses it.
void tell_enclosing_recording() {
  const char* folder = std::getenv(spool::kDirectoryVariable);
  if (folder == nullptr) return;
  const SpoolFolder enclosing = SpoolFolder::reopen(folder);
  if (enclosing.state() == SpoolFolder::State::usable)
    ++enclosing.control().anomalies.at(static_cast<size_t>(Anomaly::nested_recording));
}

// A script may be named anything, even like a trace.
void require_that_output_is_no_input(const fs::path& output, const std::string& program,
                                     const std::vector<std::string>& command) {
  const auto is_output = [&](const std::string& word) {
    std::error_code ignored;
    return fs::equivalent(output, word, ignored);
  };
  if (is_output(program)) throw Error("-o names the program itself. Give it another name.");
  if (std::ranges::any_of(command, is_output) && !is_own_trace(output))
    throw Error("-o names {}, which the program is given. Give the trace another name.", output.string());
}

struct Ending {
  int status;
  bool is_by_ctrl_c;
};

// A program's life under prof-run: windows, and the waits between them.
class RecordedProgram {
 public:
  RecordedProgram(const Options& options, fs::path output)
      : options_(options),
        output_(std::move(output)),
        spool_(options.scratch_folder),
        control_(spool_.folder.control()),
        listener_(spool_.folder.path()) {
    if (options.paused && !listener_.problem().empty()) {
      throw Error("--paused cannot listen in {}: {}. Give --tmp-dir a local folder.", options.scratch_folder.string(),
                  listener_.problem());
    }
    control_.needs_capture_range = options.capture_range ? 1 : 0;
    control_.wants_operators = options.no_operators ? 0 : 1;
    control_.wants_stacks = options.stacks ? 1 : 0;
  }

  // Throws only until the program has started.
  Ending start(const std::string& program) {
    prepare_first_window();
    const MissedProcesses& missed = missed_.emplace(!options_.no_operators);
    Child child(program, options_.command, missed.extend(recording_environment(options_, spool_.folder.path())));
    tell_enclosing_recording();
    try {
      if (recording_) {
        const int64_t opening_ns = starts_later() ? control_.origin_ns + options_.delay_ns : kUnknown;
        record(*recording_, child,
               {output_, opening_ns, options_.duration_ns, std::nullopt, options_.steps, options_.step_range},
               control_.origin_ns);
      } else if (!options_.quiet) {
        std::cerr << fmt::format("prof-run: paused. Record with `prof-run --start {0}` and `prof-run --stop {0}`.\n",
                                 getpid());
      }
      record_on_request(child);
    } catch (const std::exception& error) {
      // The program is worth more than its trace, so it runs on.
      control_.close();
      sampler_.reset();
      std::error_code ignored;
      const bool can_recover = recording_ && fs::exists(recording_->partial(), ignored);
      failure_ = printable(error.what()) + (can_recover ? " " + how_to_recover(*recording_) : "");
      std::cerr << "prof-run: " + failure_ + '\n';
    }
    while (!child.ended()) {
      if (stopper_) std::exchange(stopper_, std::nullopt)->answer({.text = failure_});
      if (std::optional<Caller> caller = listener_.next(kIdlePeriodNs))
        caller->answer({.text = "that prof-run has stopped recording for good: " + failure_});
    }
    const int status = has_killed_ ? 0 : child.exit_status();
    return {!failure_.empty() && status == 0 ? kOwnFailure : status, child.died_of_ctrl_c()};
  }

 private:
  [[nodiscard]] bool starts_later() const { return options_.delay_ns > 0 || options_.steps > 0; }

  [[nodiscard]] RecordingOptions options_for(const fs::path& trace, bool starts_with_program) const {
    return {.output = trace,
            .may_replace = options_.force,
            .starts_with_program = starts_with_program,
            .size_limit_bytes = options_.max_bytes,
            .command = command_line(options_.command),
            .declared_work = json_of(options_.work)};
  }

  void prepare_first_window() {
    if (options_.paused) {
      // A place that cannot be written shows now, not once the program has taken minutes to load.
      const Recording trial(spool_, options_for(next_window_name(options_, output_, 0).second, true));
      return;
    }
    control_.is_armed = options_.delay_ns <= spool::kArmingNs && options_.steps == 0;
    if (options_.steps > 0) control_.wanted_beats = spool::WantedBeats::cheap;
    if (!starts_later()) control_.phase = spool::Phase::recording;
    if (options_.counters) {
      require_safe_output(output_, OutputKind::trace, options_.force);
      sampler_.emplace(options_, spool_.folder.path());
      // Starting the sampler takes a second or two, which is not the program's time.
      spool_.restart_clock();
    }
    Recording& recording = recording_.emplace(spool_, options_for(output_, true));
    windows_ = 1;
    // For a recovered trace, which never gets its window.
    if (!starts_later() && !options_.capture_range) recording.header().cover(0);
    for (const std::string& problem : sampler_ ? sampler_->problems() : std::vector<std::string>()) {
      recording.header().count(Anomaly::counters_unavailable, 1, problem);
      std::cerr << "prof-run: --counters: " + printable(problem) + " Recording the rest.\n";
    }
    recording.commit();
  }

  void record(Recording& recording, Child& child, WindowPlan plan, int64_t asked_ns) {
    recording.keep();
    child.say_if_abandoned("\nprof-run: stopped. " + how_to_recover(recording));
    const fs::path wanted = recording.output();
    const bool is_endless = plan.steps == 0 && plan.duration_ns == kForever && !plan.starter;
    Window window(std::move(plan), control_, listener_, spool_.folder.path());
    WindowRecorder recorder(window, recording, control_, child, *missed_, sampler_ ? &*sampler_ : nullptr, asked_ns);
    if (!options_.no_samples) recorder.sample_host();
    if (is_endless && !options_.quiet) recorder.suggest_steps();
    stopper_ = recorder.record();
    const Outcome outcome = recorder.save(options_.quiet);
    child.say_if_abandoned("");
    sampler_.reset();
    last_trace_ = recording.output();
    if (last_trace_ != wanted) {
      std::cerr << printable(fmt::format("prof-run: {} appeared during the run, so the trace is {}.", wanted.string(),
                                         last_trace_.string())) +
                       '\n';
    }
    recording_.reset();
    print_result(options_, last_trace_, outcome);
    if (std::optional<Caller> stopper = std::exchange(stopper_, std::nullopt))
      stopper->answer({last_trace_, result_in_words(options_, last_trace_, outcome, stopper->request.width)});
    has_killed_ = has_killed_ || (options_.kill && outcome.program_runs_on && child.terminate());
  }

  void record_on_request(Child& child) {
    // A server may have turned itself into a daemon.
    const auto runs = [&] {
      return !child.ended() || (options_.paused && child.has_descendants() && !child.interrupted());
    };
    while (runs() && control_.phase != spool::Phase::closed) {
      spool_.source.skim();
      missed_->forget_those_that_ended();
      std::optional<Caller> caller = listener_.next(kIdlePeriodNs);
      if (!caller) continue;
      if (caller->request.verb == Request::Verb::start) {
        start_window(child, std::move(*caller));
      } else {
        caller->answer({.text = "nothing is being recorded. " +
                                (last_trace_.empty() ? "Begin with --start."
                                                     : fs::absolute(last_trace_).string() + " is finished.")});
      }
    }
    if (windows_ == 0) std::cerr << "prof-run: the program ended before any --start, so there is no trace.\n";
  }

  void start_window(Child& child, Caller starter) {
    const Request request = starter.request;
    if (const std::string refusal = refusal_of(request, control_); !refusal.empty())
      return starter.answer({.text = refusal});
    const auto [number, trace] = next_window_name(options_, output_, windows_);
    Recording* recording = nullptr;
    try {
      recording = &recording_.emplace(spool_, options_for(trace, false));
    } catch (const Error& error) {
      return starter.answer({.text = error.what()});
    }
    windows_ = number;
    if (options_.counters)
      recording->header().count(Anomaly::counters_unavailable, 1, "It samples only the first window.");
    const int64_t now_ns = spool::now_ns();
    control_.first_capture_ns = control_.open_capture_ranges > 0 ? now_ns : kUnknown;
    const int64_t duration_ns = value_or(request.duration_ns, options_.duration_ns);
    // One who asks for a time wants no steps.
    const bool sets_length = request.steps > 0 || known(request.duration_ns);
    record(
        *recording, child,
        {trace, now_ns + spool::kArmingNs, duration_ns, std::move(starter),
         sets_length ? request.steps : options_.steps, request.range().empty() ? options_.step_range : request.range()},
        now_ns);
  }

  const Options& options_;
  fs::path output_;
  LiveSpool spool_;
  spool::Control& control_;
  Listener listener_;
  std::optional<CounterSampler> sampler_;
  std::optional<MissedProcesses> missed_;
  std::optional<Recording> recording_;
  std::optional<Caller> stopper_;
  int windows_ = 0;  // the last one's number
  bool has_killed_ = false;
  fs::path last_trace_;
  std::string failure_;
};

}  // namespace

int run(const Options& options) {
  const std::string program = find_program(options.command[0]);
  fs::path output = output_name(options);
  require_that_output_is_no_input(output, program, options.command);
  make_room_under_file_size_limit();
  if (options.calibrate) {
    if (!options.paused) require_safe_output(output, OutputKind::trace, options.force);
    const Descriptor nowhere = open_file("/dev/null", O_WRONLY);
    calibrate(options.quiet ? nowhere.number() : STDERR_FILENO);
  }
  for (;;) {
    try {
      const Ending ending = RecordedProgram(options, output).start(program);
      if (ending.is_by_ctrl_c) die_of_interrupt();
      return ending.status;
    } catch (const NameTaken&) {
      // Runs that start together choose the same default name, and ranks may. Any other name stays as it is.
      const fs::path next = output_name(options);
      if (std::exchange(output, next) == next) throw;
    }
  }
}

}  // namespace ridgeline::launcher
