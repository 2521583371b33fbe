// Runs jobs off the interface's thread, one at a time. The newest wins: older ones are dropped, or their results are.
#pragma once

#include <QObject>
#include <QThreadPool>
#include <atomic>
#include <functional>
#include <memory>

namespace ridgeline::gui {

class Worker : public QObject {
  Q_OBJECT

 public:
  Worker();
  ~Worker() override;

  // `deliver` gets the job's result on the interface's thread.
  template <class Job, class Deliver>
  void run(Job job, Deliver deliver) {
    start([job = std::move(job), deliver = std::move(deliver)]() -> Delivery {
      return [result = std::make_shared<std::invoke_result_t<Job>>(job()), deliver] { deliver(std::move(*result)); };
    });
  }
  void cancel();
  // Cancels, and counts as busy until the next job is done.
  void expect_job();
  [[nodiscard]] bool is_busy() const { return is_busy_; }

  // For the running job.
  [[nodiscard]] bool is_superseded() const { return running_ != newest_; }
  // Calls it on the interface's thread, unless the job is superseded by then.
  void post(std::function<void()> call);

 Q_SIGNALS:
  void failed(const QString& message);

 private:
  using Delivery = std::function<void()>;
  void start(std::function<Delivery()> job);

  std::atomic<uint64_t> newest_ = 0;
  uint64_t running_ = 0;
  bool is_busy_ = false;
  QThreadPool thread_;
};

}  // namespace ridgeline::gui
