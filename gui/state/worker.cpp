#include "gui/state/worker.h"

#include "analyzer/base/error.h"
#include "analyzer/sources/cache.h"
#include "gui/state/text.h"

namespace ridgeline::gui {

Worker::Worker() { thread_.setMaxThreadCount(1); }

Worker::~Worker() {
  cancel();
  thread_.waitForDone();
}

void Worker::cancel() {
  ++newest_;
  thread_.clear();
  is_busy_ = false;
}

void Worker::expect_job() {
  cancel();
  is_busy_ = true;
}

void Worker::post(std::function<void()> call) {
  const auto unless_superseded = [this, generation = running_, call = std::move(call)] {
    if (generation == newest_) call();
  };
  QMetaObject::invokeMethod(this, unless_superseded, Qt::QueuedConnection);
}

void Worker::start(std::function<Delivery()> job) {
  expect_job();
  thread_.start([this, generation = newest_.load(), job = std::move(job)] {
    running_ = generation;
    const auto failure = [this](const QString& message) -> Delivery {
      return [this, message] { Q_EMIT failed(message); };
    };
    Delivery delivery;
    try {
      delivery = job();
    } catch (const DamagedTrace& error) {
      delivery = failure(discard_reused_conversions()
                             ? "its conversion in the cache was damaged, and is removed. Open the trace again."
                             : shown(error.what()));
    } catch (const std::exception& error) {
      delivery = failure(shown(message_of(error)));
    }
    post([this, delivery] {
      is_busy_ = false;
      delivery();
    });
  });
}

}  // namespace ridgeline::gui
