// The window: it opens and saves files, and holds the view of one trace.
#pragma once

#include <QMainWindow>
#include <QStackedLayout>

#include "gui/window/banner.h"
#include "gui/window/progress_strip.h"
#include "gui/window/trace_view.h"
#include "gui/window/welcome_page.h"

namespace ridgeline::gui {

class MainWindow : public QMainWindow {
  Q_OBJECT

 public:
  explicit MainWindow(Declarations declared = {});

  // The trace that is open stays until this one is ready. `prepare` gets the new view before it is shown.
  void open(const fs::path& file, const std::function<void(TraceView&)>& prepare = {});
  void close_trace();
  // Null if no trace is open.
  [[nodiscard]] TraceView* view() const { return view_; }
  // Whether anything that it shows is still to come.
  [[nodiscard]] bool is_busy() const;

  void show_error(const QString& message);
  void ask_for_file();
  void ask_for_folder();
  void ask_for_baseline();
  void ask_where_to_export(bool only_selection);
  void ask_where_to_save_csv();
  void ask_where_to_save_picture();
  void copy_command();
  void open_source();
  static QStringList recent_files();

 Q_SIGNALS:
  void trace_changed(bool is_open);
  void menu_wanted(const QPoint& on_screen);
  void failed(const QString& message);

 protected:
  void closeEvent(QCloseEvent* event) override;
  void dragEnterEvent(QDragEnterEvent* event) override;
  void dropEvent(QDropEvent* event) override;

 private:
  void show_trace(OpenTrace trace, const std::function<void(TraceView&)>& prepare);
  [[nodiscard]] bool is_exporting() const;
  void remember(const fs::path& file);

  // Nothing if the user cancels, or names the trace itself.
  std::optional<fs::path> ask_where_to_save(const QString& title, const QString& ending, const QString& filter);

  Declarations declared_;
  Banner* messages_ = new Banner(this);
  ProgressStrip* opening_ = new ProgressStrip("opening");
  ProgressStrip* exporting_ = new ProgressStrip("exporting");
  QStackedLayout* pages_ = new QStackedLayout;
  WelcomePage* welcome_ = new WelcomePage;
  TraceView* view_ = nullptr;
  Worker opener_;
};

// As a PNG file, whole or not at all.
void save_picture(const QPixmap& picture, const fs::path& file);

}  // namespace ridgeline::gui
