// prof-run: its command line.
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>
#include <iostream>

#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/secrets.h"
#include "analyzer/base/text.h"
#include "analyzer/base/unfinished_files.h"
#include "analyzer/table/render.h"
#include "collector/launcher/check.h"
#include "collector/launcher/child.h"
#include "collector/launcher/companion.h"
#include "collector/launcher/remote.h"
#include "collector/launcher/run.h"

namespace ridgeline::launcher {
namespace {

constexpr int64_t kSmallestTraceBytes = 1'000'000;

constexpr const char* kDescription =
    R"(Records what a PyTorch, CUDA or OpenCL program does, and says where the time went.

  prof-run -- python train.py                        writes train.profdb
  prof-run --steps 20 -- python train.py             a long job: waits for steady steps, and records 20
  prof-run --delay 30s --duration 5s -- ./server     records five seconds; the program runs on
  prof-run --paused -- ./server                      records nothing until...
  prof-run --start PID; prof-run --stop PID          ...these, any number of times
  prof-run --memory -- python train.py               also what holds PyTorch's memory
  mpirun prof-run -- ./solver                        writes solver.HOST.rankN.profdb
  prof-run --inspect -- ./solver                     also finds why its kernels are slow, and on which lines
  prof-run --calibrate                               measures this machine's roofs, once
  prof-run --check                                   what can be recorded here
)";

struct UsageFormatter : CLI::Formatter {
  std::string make_usage(const CLI::App* /*app*/, std::string /*name*/) const override {
    return "Usage: prof-run [OPTIONS] [--] PROGRAM [ARGUMENTS...]\n       prof-run --start PID [--duration T | --steps "
           "N]\n       "
           "prof-run --stop PID\n";
  }
};

// What is asked for instead of running a program.
struct Errand {
  bool check = false;
  pid_t start = 0;
  pid_t stop = 0;
};

void add_options(CLI::App& app, Options& options, Errand& errand) {
  const auto add_parsed = [&](const char* flag, const char* type, const char* help, auto parse) {
    const auto naming_the_flag = [flag, parse](const std::string& text) {
      try {
        parse(text);
      } catch (const Error& error) {
        throw Error("{}: {}", flag, error.what());
      }
    };
    app.add_option_function<std::string>(flag, naming_the_flag, help)->type_name(type);
  };
  app.add_option("-o,--output", options.output, "The trace; %h is the host, %p prof-run's pid, %q{VAR} a variable")
      ->type_name("FILE");
  app.add_flag("-f,--force", options.force, "Replace the trace if it exists");
  add_parsed("--steps", "N", "Wait with tracing off for steady steps, time some, and record the next N",
             [&](const std::string& text) {
               const char* end = text.data() + text.size();
               if (std::from_chars(text.data(), end, options.steps).ptr != end || options.steps <= 0)
                 throw Error("'{}' is not a number of steps. Give one such as 20.", text);
             });
  app.add_option("--step", options.step_range, "With --steps: the NVTX range or record_function that is a step")
      ->type_name("NAME");
  app.add_flag("--kill", options.kill, "End the program with SIGTERM once its --steps or --duration are saved");
  add_parsed("--delay", "T", "Start recording this long after the program, such as 30s",
             [&](const std::string& text) { options.delay_ns = parse_duration_ns(text, "s"); });
  add_parsed("--duration", "T", "Stop recording after this long; the program runs on",
             [&](const std::string& text) { options.duration_ns = parse_duration_ns(text, "s"); });
  app.add_flag("--paused", options.paused, "Start the program idle; each --start then records a numbered trace");
  const auto add_pid = [&](const char* flag, const char* help, pid_t& pid) {
    add_parsed(flag, "PID", help, [&pid](const std::string& text) {
      if (std::from_chars(text.data(), text.data() + text.size(), pid).ptr != text.data() + text.size() || pid <= 0)
        throw Error("'{}' is not a process id. Give that of prof-run, or of its program.", text);
    });
  };
  add_pid("--start", "Start recording a program that runs under prof-run; give either one's pid", errand.start);
  add_pid("--stop", "Stop that, and print the summary; the program runs on", errand.stop);
  app.add_flag("--capture-range", options.capture_range, "Record only between cudaProfilerStart and cudaProfilerStop");
  app.add_flag("--no-ops", options.no_operators,
               "Do not record operators: PyTorch's, JAX's, Triton's or library calls");
  app.add_flag("--no-samples", options.no_samples, "Do not sample the stacks of the program's threads");
  app.add_flag("--stacks", options.stacks, "Keep Python's whole stack at every operator");
  app.add_flag("--memory", options.memory, "Record every allocation of PyTorch's, on the CPU and the GPU");
  const auto declare = [&](const std::vector<std::string>& texts) { options.work = read_declarations(texts); };
  app.add_option_function<std::vector<std::string>>(
         "--work", declare, "Declare kernels' work: a JSON file, or 'saxpy: flops=2*arg0; bytes=12*arg0'")
      ->type_name("WORK")
      ->allow_extra_args(false);
  app.add_flag("--inspect", options.inspect,
               "Count what the costliest CUDA kernels do, and find the lines where they stall");
  add_parsed("--inspect-kernel", "PATTERN", "Inspect the kernels whose names match this, instead of the costliest",
             [&](const std::string& text) {
               const Pattern checked(text);
               std::tie(options.inspect, options.inspected_kernels) = std::pair(true, text);
             });
  app.add_flag("--counters", options.counters, "Sample an NVIDIA GPU's memory traffic, pipes, clocks and power");
  add_parsed("--counter-interval", "T", "Sample this often; default: 50us. A kernel must last twice as long",
             [&](const std::string& text) {
               options.counter_interval_ns = parse_duration_ns(text);
               options.counters = true;
             });
  app.add_flag("--calibrate", options.calibrate, "Measure the devices' roofs and remember them; a program is optional");
  add_parsed("--max-size", "SIZE", "Store no more than this, such as 2GB, and count the events that follow",
             [&](const std::string& text) { options.max_bytes = parse_bytes(text); });
  add_parsed("--tmp-dir", "DIR", "A local folder for events on their way to the trace; default: $TMPDIR or /tmp",
             [&](const std::string& text) { options.scratch_folder = text; });
  app.add_option("--cupti", options.cupti, "libcupti, or a folder that holds it, if it is not found")
      ->type_name("PATH");
  app.add_flag("-q,--quiet", options.quiet, "Print no summary, only losses and errors");
  app.add_flag("--check", errand.check, "Report what can be recorded on this machine");
}

// Options end at "--" or at the first word that is neither an option nor its value; the rest is the program's.
size_t count_own_arguments(const CLI::App& app, const std::vector<std::string>& arguments) {
  const auto takes_value = [&](const std::string& name) {
    const CLI::Option* option = app.get_option_no_throw(name);
    return option != nullptr && option->get_items_expected_min() > 0;
  };
  size_t count = 0;
  while (count < arguments.size() && arguments[count] != "--" && arguments[count].starts_with('-')) {
    // Of several short options in one word, as in -fo FILE, only the last can take the next word.
    std::string word = arguments[count];
    while (word.size() > 2 && word[1] != '-' && !takes_value(word.substr(0, 2))) word.erase(1, 1);
    count += takes_value(word) ? 2 : 1;
  }
  return std::min(count, arguments.size());
}

void validate(const Options& options) {
  if (options.duration_ns == 0) throw Error("--duration must be more than zero.");
  if (!options.step_range.empty() && options.steps == 0)
    throw Error("--step names the range that --steps counts. Add --steps N, or give --step to prof-analyze.");
  if (options.step_range.size() > kLongestStepRange) throw Error("--step takes at most {} bytes.", kLongestStepRange);
  if (options.steps > 0 && options.capture_range)
    throw Error("--steps and --capture-range each choose what is recorded. Give one or the other.");
  if (options.kill && options.steps == 0 && options.duration_ns == kForever)
    throw Error("--kill ends the program after its recording. Say when that is over, with --steps or --duration.");
  if (options.counter_interval_ns < 1000 || options.counter_interval_ns > 10'000'000)
    throw Error("--counter-interval must be from 1us to 10ms.");
  if (options.paused && options.delay_ns > 0)
    throw Error("--paused waits for --start, not for --delay. Give one or the other.");
  if (options.paused && options.counters)
    throw Error("--counters samples one window only. Choose it with --delay and --duration instead of --paused.");
  if (options.inspect && options.counters)
    throw Error("--inspect and --counters each need the GPU's counters for themselves. Give one or the other.");
  if (options.stacks && options.no_operators) throw Error("--stacks are those of operators, so drop --no-ops.");
  if (options.max_bytes < kSmallestTraceBytes) throw Error("--max-size must be at least 1MB.");
  if (!options.cupti.empty() && !fs::exists(options.cupti)) {
    throw Error("--cupti {} does not exist. Give libcupti's file or folder.", options.cupti);
  }
}

// The trace's path goes to stdout, for scripts.
int start_or_stop(const CLI::App& app, const Options& options, const Errand& errand) {
  const bool starts = errand.start != 0;
  const std::string verb = starts ? "--start" : "--stop";
  for (const CLI::Option* given : app.parse_order()) {
    const std::string name = given->get_name();
    if (name != verb && name != "--quiet" &&
        ((name != "--duration" && name != "--steps" && name != "--step") || !starts))
      throw Error("{} cannot go with {}. Options of the recording belong to the prof-run that starts the program.",
                  name, verb);
  }
  if (!options.command.empty()) throw Error("{} runs no program. Start that with --paused.", verb);
  Request request{.verb = starts ? Request::Verb::start : Request::Verb::stop,
                  .duration_ns = options.duration_ns != kForever ? options.duration_ns : kUnknown,
                  .width = terminal_width(STDERR_FILENO),
                  .steps = options.steps};
  std::ranges::copy(options.step_range, request.step_range.begin());
  const Answer answer = ask(starts ? errand.start : errand.stop, request);
  if (!options.quiet) std::cerr << (starts ? "prof-run: recording.\n" : answer.text);
  std::cout << answer.trace.string() << '\n';
  return 0;
}

int start(const std::vector<std::string>& arguments) {
  CLI::App app(kDescription, "prof-run");
  app.formatter(std::make_shared<UsageFormatter>());
  app.set_version_flag("--version", "prof-run (Ridgeline) " RIDGELINE_VERSION);
  Options options;
  Errand errand;
  add_options(app, options, errand);

  auto program = arguments.begin() + static_cast<ptrdiff_t>(count_own_arguments(app, arguments));
  try {
    app.parse(std::vector<std::string>(std::make_reverse_iterator(program), arguments.rend()));
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error("{}. See `prof-run --help`.", without_secrets(error.what()));
  }
  if (program != arguments.end() && *program == "--") ++program;
  options.command.assign(program, arguments.end());
  validate(options);
  if (errand.start != 0 || errand.stop != 0) return start_or_stop(app, options, errand);
  if (errand.check && !options.command.empty()) throw Error("--check runs no program. Give one or the other.");
  if (errand.check) return check(options);
  if (options.calibrate && options.command.empty()) return calibrate(STDOUT_FILENO) ? 0 : kOwnFailure;
  if (options.command.empty()) throw Error("no program to run. Try: prof-run -- PROGRAM [ARGUMENTS...]");
  return run(options);
}

}  // namespace
}  // namespace ridgeline::launcher

int main(int argc, char** argv) {
  using namespace ridgeline::launcher;
  ridgeline::survive_file_size_limit();
  try {
    return start({argv + 1, argv + argc});
  } catch (const std::exception& error) {
    std::cerr << "prof-run: " << ridgeline::printable(error.what()) << '\n';
    const auto* cannot_start = dynamic_cast<const CannotStart*>(&error);
    return cannot_start != nullptr ? cannot_start->status : kOwnFailure;
  }
}
