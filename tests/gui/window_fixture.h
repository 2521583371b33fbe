// The real window, offscreen, on a small PyTorch trace.
#pragma once

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <QApplication>
#include <QFileDialog>
#include <QSettings>
#include <QTemporaryDir>
#include <QTest>
#include <QTextDocumentFragment>
#include <QToolTip>

#include "gui/state/theme.h"
#include "gui/window/main_window.h"

namespace ridgeline::gui {

inline constexpr int64_t kMs = 1'000'000;
inline constexpr const char* kHostileName = "=<b>evil</b> &amp;\\u202e";  // in JSON, and as it is shown

// A file as torch.profiler writes it. Times are microseconds.
class KinetoFile {
 public:
  void add(const char* category, const std::string& name, int us, int length, const std::string& arguments = {},
           int tid = 100) {
    const bool is_work = category[0] == 'k' || category[0] == 'g';
    events_ += fmt::format(R"({{"ph":"X","cat":"{}","name":"{}","pid":{},"tid":{},"ts":{},"dur":{},"args":{{{}}}}},)",
                           category, name, is_work ? 0 : 100, tid, us, length, arguments);
  }

  void launch(const char* category, const std::string& name, int us, int work_us, int length, int stream = 7) {
    add("cuda_runtime", "cudaLaunchKernel", us, 20, fmt::format(R"("correlation":{})", ++correlation_));
    add(category, name, work_us, length,
        fmt::format(
            R"("correlation":{},"device":0,"stream":{},"bytes":4096,"grid":[2048,1,1],"block":[256,1,1],"registers per thread":64,"shared memory":0)",
            correlation_, stream),
        stream);
  }

  [[nodiscard]] std::string text(const std::string& more_members = {}) const {
    return R"({"schemaVersion":1,)" + more_members +
           R"("deviceProperties":[{"id":0,"name":"NVIDIA H100 80GB HBM3","totalGlobalMem":85017493504,"numSms":132,)"
           R"("computeMajor":9,"computeMinor":0,"warpSize":32,"maxThreadsPerBlock":1024,"maxThreadsPerMultiprocessor":2048,)"
           R"("regsPerBlock":65536,"regsPerMultiprocessor":65536,"sharedMemPerBlock":49152,"sharedMemPerMultiprocessor":233472}],"traceEvents":[)" +
           events_.substr(0, events_.size() - 1) + "]}";
  }

 private:
  std::string events_;
  int correlation_ = 0;
};

// Ten steps of 10 ms. In each, a product runs from 1 to 4 ms and a sum from 5 to 6 ms. Then come a copy and a kernel
// with a hostile name, as has its operator.
inline std::string training_trace() {
  KinetoFile file;
  const std::string inputs = R"("Input Dims":[[4096,4096],[4096,4096]],"Input type":["float","float"])";
  for (int us = 0; us < 100'000; us += 10'000) {
    file.add("user_annotation", "step", us, 10'000);
    file.add("cpu_op", "aten::mm", us + 100, 400, inputs);
    file.launch("kernel", "ampere_sgemm_128x32_nn", us + 200, us + 1000, 3000);
    file.add("cpu_op", "aten::add", us + 600, 200, inputs);
    file.launch("kernel", "add_kernel", us + 700, us + 5000, 1000);
  }
  file.launch("gpu_memcpy", "Memcpy DtoH (Device -> Pageable)", 96'500, 97'000, 500);
  file.add("cpu_op", kHostileName, 97'550, 100);
  file.launch("kernel", kHostileName, 97'600, 98'000, 1500);
  return file.text();
}

using Times = std::pair<int64_t, int64_t>;

inline testing::AssertionResult holds(const QString& text, const QString& part) {
  return text.contains(part) ? testing::AssertionSuccess() : testing::AssertionFailure() << text.toStdString();
}

class Window : public testing::Test {
 protected:
  static void SetUpTestSuite() {
    static int count = 1;
    static std::array<char*, 2> arguments{const_cast<char*>("gui_tests")};
    qputenv("QT_QPA_PLATFORM", "offscreen");
    // Never destroyed: Qt does not survive being torn down after main.
    if (qApp == nullptr) new QApplication(count, arguments.data());
  }

  void SetUp() override {
    qputenv("XDG_CACHE_HOME", folder.path().toLocal8Bit());
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, folder.path());
    apply_theme(ThemeChoice::light);
    start();
    open(written("run.json", training_trace()));
    ASSERT_NE(window->view(), nullptr);
    press(Qt::Key_Home);
  }

  void start() {
    window = std::make_unique<MainWindow>();
    window->resize(1400, 900);
    window->show();
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
  }

  [[nodiscard]] fs::path in_folder(const std::string& name) const { return path_of(folder.path()) / name; }
  fs::path written(const std::string& name, const std::string& content) const {
    write_whole_file(in_folder(name), content);
    return in_folder(name);
  }

  void open(const fs::path& file) const {
    window->open(file);
    settle();
  }

  void settle() const {
    for (int turn = 0; turn < 3; ++turn) {
      QApplication::processEvents();
      ASSERT_TRUE(QTest::qWaitFor([&] { return !window->is_busy(); }, 60'000));
    }
  }

  [[nodiscard]] TimelineView& timeline() const { return window->view()->timeline(); }
  [[nodiscard]] ViewState& state() const { return window->view()->state(); }
  [[nodiscard]] ReportTable& table() const { return window->view()->pane().table(); }
  [[nodiscard]] std::pair<int64_t, int64_t> view() const {
    return {timeline().viewport().time.from, timeline().viewport().time.to};
  }

  template <class Widget>
  [[nodiscard]] Widget& child(const QString& name = {}) const {
    for (QWidget* each : window->findChildren<QWidget*>(name)) {
      if (auto* found = dynamic_cast<Widget*>(each)) return *found;
    }
    throw std::runtime_error("no such widget");
  }

  [[nodiscard]] std::optional<TimelineRow> row_named(const std::string& start) const {
    for (const TimelineRow& row : timeline().rows().visible()) {
      if (state().document().outline().tree.nodes[row.node].name.starts_with(start)) return row;
    }
    return std::nullopt;
  }

  // Near the top of the lane, clear of its labels.
  [[nodiscard]] QPoint point_at(int64_t time_ns, const std::string& track = "Stream", int lane = 0) const {
    return {timeline().names_width() + static_cast<int>(timeline().viewport().x_of(time_ns)),
            static_cast<int>(row_named(track).value().top_of_lane(lane)) + 1};
  }
  [[nodiscard]] QColor colour_at(int64_t time_ns, const std::string& track = "Stream", int lane = 0) const {
    return timeline().grab().toImage().pixelColor(point_at(time_ns, track, lane));
  }

  void click(QWidget& widget, QPoint point, Qt::KeyboardModifiers modifiers = {}) const {
    QTest::mouseClick(&widget, Qt::LeftButton, modifiers, point);
    settle();
  }
  void drag(QWidget& widget, QPoint from, QPoint to, Qt::KeyboardModifiers modifiers = {}) const {
    QTest::mousePress(&widget, Qt::LeftButton, modifiers, from);
    QTest::mouseMove(&widget, to);
    QTest::mouseRelease(&widget, Qt::LeftButton, modifiers, to);
    settle();
  }
  void press(Qt::Key key, Qt::KeyboardModifiers modifiers = {}) const {
    QTest::keyClick(window->focusWidget(), key, modifiers);
    settle();
  }
  [[nodiscard]] QString tooltip_at(QPoint point) const {
    QHelpEvent help(QEvent::ToolTip, point, {});
    QApplication::sendEvent(&timeline(), &help);
    settle();
    return QTextDocumentFragment::fromHtml(QToolTip::text()).toPlainText();
  }
  [[nodiscard]] QString details() const { return child<DetailsView>().toPlainText(); }
  void show_pane(const char* name) const {
    window->view()->show_pane(name);
    settle();
  }

  // The keys open a file dialog, into which this name is typed.
  void choose_file(Qt::Key key, Qt::KeyboardModifiers modifiers, const fs::path& file) const {
    QTimer::singleShot(0, window.get(), [file] {
      QWidget* name = QApplication::activeModalWidget()->findChild<QLineEdit*>("fileNameEdit");
      static_cast<QLineEdit*>(name)->setText(name_of_file(file));
      QMetaObject::invokeMethod(QApplication::activeModalWidget(), "accept");
    });
    press(key, modifiers);
    window->activateWindow();
    ASSERT_TRUE(QTest::qWaitForWindowActive(window.get()));
  }

  [[nodiscard]] int section(const QString& title) const {
    for (int i = 0; i < table().model()->columnCount(); ++i) {
      if (table().model()->headerData(i, Qt::Horizontal) == title) return i;
    }
    throw std::runtime_error("no such column");
  }
  // Its cells, joined by "|".
  [[nodiscard]] std::string column(const QString& title) const {
    QStringList cells;
    for (int row = 0; row < table().model()->rowCount(); ++row)
      cells.push_back(table().model()->index(row, section(title)).data().toString());
    return cells.join('|').toStdString();
  }

  QTemporaryDir folder;
  std::unique_ptr<MainWindow> window;
};

}  // namespace ridgeline::gui
