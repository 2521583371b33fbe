// How --start and --stop reach a running prof-run: a socket in its spool, whose folder only its user can enter.
#pragma once

#include <optional>

#include "analyzer/base/files.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {

inline constexpr size_t kLongestStepRange = 256;

struct Request {
  enum class Verb : int32_t { start, stop };
  uint32_t version = spool::kVersion;
  Verb verb = Verb::start;
  int64_t duration_ns = kUnknown;  // of the window to start, if the request sets it
  size_t width = 0;                // of the terminal that shows the answer
  int64_t steps = 0;
  std::array<char, kLongestStepRange> step_range{};

  [[nodiscard]] std::string range() const { return {step_range.begin(), std::ranges::find(step_range, '\0')}; }
};

struct Answer {
  fs::path trace;  // empty for a refusal
  std::string text;
};

// One who waits for an answer.
struct Caller {
  Request request;
  Descriptor connection;

  void answer(const Answer& answer);
};

class Listener {
 public:
  // If it cannot listen, `problem` says why, and nobody calls.
  explicit Listener(const fs::path& spool_folder);

  [[nodiscard]] const std::string& problem() const { return problem_; }
  // Waits up to this long.
  [[nodiscard]] std::optional<Caller> next(int64_t patience_ns) const;

 private:
  Descriptor socket_;
  std::string problem_;
};

// `pid` is a prof-run's, or that of any process under one. Throws if it cannot be asked, or refuses.
Answer ask(pid_t pid, const Request& request);

}  // namespace ridgeline::launcher
