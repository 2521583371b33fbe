// An open trace, and the threads that read it.
#pragma once

#include <array>

#include "analyzer/base/progress.h"
#include "analyzer/model/declared/declarations.h"
#include "analyzer/timeline/timeline.h"
#include "gui/state/worker.h"

namespace ridgeline::gui {

// Each has a thread and a connection to the file, so that a slow question holds up none of another kind.
enum class Purpose {
  frame,
  overview,
  marks,
  explanations,
  find,
  count,
  tooltip,
  details,
  report,
  durations,
  roofline,
  saving
};
inline constexpr size_t kPurposes = static_cast<size_t>(Purpose::saving) + 1;

struct OpenTrace {
  // Imports the file if it must, so keep it off the interface's thread.
  OpenTrace(fs::path file, const ImportProgress& progress);

  fs::path source;
  std::shared_ptr<const Outline> outline;
  std::array<std::unique_ptr<Timeline>, kPurposes> timelines;
};

class Document : public QObject {
  Q_OBJECT

 public:
  Document(OpenTrace trace, Declarations declared);

  [[nodiscard]] const fs::path& source() const { return trace_.source; }
  [[nodiscard]] const Outline& outline() const { return *trace_.outline; }
  [[nodiscard]] const Declarations& declared_work() const { return declared_; }

  // Runs `job(Timeline&)` in place of any earlier one of this purpose. It must hold copies of what it needs.
  template <class Job, class Deliver>
  void ask(Purpose purpose, Job job, Deliver deliver) {
    Timeline* timeline = trace_.timelines.at(static_cast<size_t>(purpose)).get();
    worker(purpose).run([timeline, job = std::move(job)] { return job(*timeline); }, std::move(deliver));
  }
  Worker& worker(Purpose purpose) { return workers_.at(static_cast<size_t>(purpose)); }
  [[nodiscard]] bool is_busy() const;

 Q_SIGNALS:
  void failed(const QString& message);

 private:
  OpenTrace trace_;
  Declarations declared_;
  std::array<Worker, kPurposes> workers_;  // last, so that they end before what they read
};

}  // namespace ridgeline::gui
