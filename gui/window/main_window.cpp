#include "gui/window/main_window.h"

#include <QApplication>
#include <QBuffer>
#include <QClipboard>
#include <QDropEvent>
#include <QFileDialog>
#include <QMimeData>
#include <QPointer>
#include <QScreen>
#include <QSettings>

#include "analyzer/base/error.h"
#include "analyzer/export/chrome.h"
#include "gui/window/menus.h"
#include "gui/window/sharing.h"

namespace ridgeline::gui {
namespace {

constexpr const char* kStillExporting = "an export is still running. Wait for it, or cancel it.";
constexpr const char* kTraceFiles =
    "Traces (*.profdb *.json *.gz *.zst *.sqlite *.sql *.nvprof *.nvvp *.pb *.db);;All files (*)";
constexpr qsizetype kMostRecentFiles = 8;
// Also the wait before progress is first shown, so that a quick opening shows none.
constexpr int kProgressEveryMs = 150;

QString short_name_of(const fs::path& file) {
  return shown((file.has_filename() ? file : file.parent_path()).filename().string());
}

QString folder_for_dialogs() {
  const QStringList recent = MainWindow::recent_files();
  return recent.empty() ? QString() : QFileInfo(recent[0]).path();
}

}  // namespace

MainWindow::MainWindow(Declarations declared) : declared_(std::move(declared)) {
  setAcceptDrops(true);
  setWindowTitle("Ridgeline");
  setCentralWidget(new QWidget);
  auto* layout = new QVBoxLayout(centralWidget());
  layout->setContentsMargins(0, 0, 0, 0);
  layout->setSpacing(0);
  for (QWidget* strip : std::initializer_list<QWidget*>{messages_, opening_, exporting_}) layout->addWidget(strip);
  layout->addLayout(pages_, 1);
  messages_->setObjectName("messages");
  pages_->addWidget(welcome_);
  welcome_->set_recent(recent_files());
  connect(welcome_, &WelcomePage::file_dialog_wanted, this, &MainWindow::ask_for_file);
  connect(welcome_, &WelcomePage::folder_dialog_wanted, this, &MainWindow::ask_for_folder);
  connect(welcome_, &WelcomePage::file_wanted, this, [this](const QString& file) { open(path_of(file)); });
  connect(opening_->cancel_button(), &QPushButton::clicked, &opener_, &Worker::cancel);
  connect(&opener_, &Worker::failed, opening_, &QWidget::hide);
  connect(&opener_, &Worker::failed, this, &MainWindow::show_error);
  add_menus(*this);
  if (!restoreGeometry(QSettings().value("layout/window").toByteArray()))
    resize(QSize(1600, 1000).boundedTo(screen()->availableSize() * 0.9));
}

bool MainWindow::is_busy() const { return opener_.is_busy() || (view_ != nullptr && view_->document().is_busy()); }

void MainWindow::open(const fs::path& file, const std::function<void(TraceView&)>& prepare) {
  messages_->hide();
  opener_.run(
      [this, file] {
        QElapsedTimer since_shown;
        since_shown.start();
        return OpenTrace(file, [&](std::string_view stage, double fraction) {
          if (opener_.is_superseded()) throw Error("cancelled.");
          if (!since_shown.hasExpired(kProgressEveryMs)) return;
          since_shown.restart();
          opener_.post([this, task = short_name_of(file) + ": " + shown(stage), fraction] {
            opening_->show_progress(task, fraction);
          });
        });
      },
      [this, prepare](OpenTrace trace) { show_trace(std::move(trace), prepare); });
}

void MainWindow::show_trace(OpenTrace trace, const std::function<void(TraceView&)>& prepare) {
  opening_->hide();
  close_trace();
  trace.source = fs::absolute(trace.source).lexically_normal();
  remember(trace.source);
  setWindowTitle(short_name_of(trace.source).replace("[*]", "[*][*]") + " - Ridgeline");
  view_ = new TraceView(std::move(trace), declared_);
  Document& document = view_->document();
  connect(&document, &Document::failed, this, &MainWindow::show_error);
  connect(&document.worker(Purpose::saving), &Worker::failed, exporting_, &QWidget::hide);
  connect(exporting_->cancel_button(), &QPushButton::clicked, &document.worker(Purpose::saving), &Worker::cancel);
  connect(view_, &TraceView::csv_wanted, this, &MainWindow::ask_where_to_save_csv, Qt::QueuedConnection);
  connect(view_, &TraceView::baseline_wanted, this, &MainWindow::ask_for_baseline, Qt::QueuedConnection);
  connect(view_, &TraceView::menu_wanted, this, &MainWindow::menu_wanted);
  if (prepare) prepare(*view_);
  pages_->setCurrentIndex(pages_->addWidget(view_));
  view_->setFocus();
  Q_EMIT trace_changed(true);
}

void MainWindow::close_trace() {
  if (view_ == nullptr) return;
  view_->save_layout();
  if (is_exporting()) show_error("the export was cancelled, because its trace was closed.");
  delete std::exchange(view_, nullptr);
  exporting_->hide();
  setWindowTitle("Ridgeline");
  Q_EMIT trace_changed(false);
}

QStringList MainWindow::recent_files() { return QSettings().value("recent").toStringList(); }

void MainWindow::remember(const fs::path& file) {
  QStringList recent = recent_files();
  recent.removeAll(name_of_file(file));
  recent.prepend(name_of_file(file));
  QSettings().setValue("recent", recent.mid(0, kMostRecentFiles));
  welcome_->set_recent(recent_files());
}

void MainWindow::show_error(const QString& message) {
  messages_->show_lines(Banner::Tone::error, {"Error: " + message});
  Q_EMIT failed(message);
}

void MainWindow::ask_for_file() {
  const QString file = QFileDialog::getOpenFileName(this, "Open a trace", folder_for_dialogs(), kTraceFiles);
  if (!file.isEmpty()) open(path_of(file));
}

void MainWindow::ask_for_baseline() {
  const QString file = QFileDialog::getOpenFileName(this, "The trace from before", folder_for_dialogs(), kTraceFiles);
  if (!file.isEmpty() && view_ != nullptr) view_->state().set_baseline({path_of(file)});
}

void MainWindow::ask_for_folder() {
  const QString folder =
      QFileDialog::getExistingDirectory(this, "Open a folder with one trace a rank", folder_for_dialogs());
  if (!folder.isEmpty()) open(path_of(folder));
}

std::optional<fs::path> MainWindow::ask_where_to_save(const QString& title, const QString& ending,
                                                      const QString& filter) {
  const fs::path source = view_->document().source();
  const QFileInfo named(name_of_file(source.has_filename() ? source : source.parent_path()));
  const QPointer<TraceView> asking = view_;
  QFileDialog dialog(this, title, named.dir().filePath(named.baseName() + ending), filter);
  dialog.setAcceptMode(QFileDialog::AcceptSave);
  dialog.setDefaultSuffix(ending.section('.', 2));
  const QString file = dialog.exec() == QDialog::Accepted ? dialog.selectedFiles().value(0) : QString();
  // Another trace may have finished opening meanwhile.
  if (file.isEmpty() || asking.isNull()) return std::nullopt;
  if (std::error_code missing; !fs::equivalent(path_of(file), source, missing)) return path_of(file);
  show_error("that is the trace itself. Give it another name.");
  return std::nullopt;
}

void MainWindow::ask_where_to_export(bool only_selection) {
  const std::optional<TimeRange> time = only_selection ? view_->state().selected_time() : TimeRange{};
  if (!time) return show_error("nothing is selected. Click an event, or drag along the ruler.");
  if (is_exporting()) return show_error(kStillExporting);
  const std::optional<fs::path> file =
      ask_where_to_save("Export as a Chrome trace", only_selection ? ".selection.json.gz" : ".export.json.gz",
                        "Chrome traces (*.json *.json.gz)");
  if (!file) return;
  exporting_->show_progress("Exporting to " + short_name_of(*file), std::nullopt);
  view_->document().ask(
      Purpose::saving,
      [file, starts = TimeRange{time->from, std::max(time->to, time->from + 1)}](Timeline& timeline) {
        return export_chrome(Selection(timeline.trace(), {starts}), *file);
      },
      [this, file](int64_t events) {
        exporting_->hide();
        messages_->show_lines(Banner::Tone::note,
                              {shown("Saved " + file->string() + " (" + counted(events, "event") + ").")});
      });
}

void MainWindow::ask_where_to_save_csv() {
  if (view_ == nullptr) return;
  if (view_->pane().is_stale()) return show_error("the table is not ready. Show its pane, and wait for its rows.");
  const std::optional<fs::path> file =
      ask_where_to_save("Save the table", "." + view_->pane().objectName() + ".csv", "CSV (*.csv)");
  if (!file) return;
  try {
    view_->pane().save_csv(*file);
    messages_->show_lines(Banner::Tone::note, {shown("Saved " + file->string() + ".")});
  } catch (const std::exception& error) {
    show_error(shown(message_of(error)));
  }
}

void MainWindow::ask_where_to_save_picture() {
  const QPixmap picture = view_->grab();
  const std::optional<fs::path> file = ask_where_to_save("Save a picture", ".view.png", "Pictures (*.png)");
  if (!file) return;
  try {
    save_picture(picture, *file);
    messages_->show_lines(Banner::Tone::note, {shown("Saved " + file->string() + ".")});
  } catch (const std::exception& error) {
    show_error(shown(message_of(error)));
  }
}

void MainWindow::copy_command() {
  const std::string command = command_for(*view_);
  QApplication::clipboard()->setText(QString::fromStdString(command));
  messages_->show_lines(Banner::Tone::note, {shown("Copied: " + command)});
}

void MainWindow::open_source() {
  const std::shared_ptr<const Details>& details = view_->state().details();
  if (!details || !details->source)
    return show_error(
        "there is no source to open. Select something that has a line, and put its file where it was or beside the "
        "trace.");
  try {
    open_in_editor(*details->source);
  } catch (const Error& error) {
    show_error(shown(error.what()));
  }
}

bool MainWindow::is_exporting() const {
  return view_ != nullptr && view_->document().worker(Purpose::saving).is_busy();
}

void MainWindow::closeEvent(QCloseEvent* event) {
  if (is_exporting()) {
    show_error(kStillExporting);
    return event->ignore();
  }
  QSettings().setValue("layout/window", saveGeometry());
  if (view_ != nullptr) view_->save_layout();
}

void MainWindow::dragEnterEvent(QDragEnterEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  if (urls.empty() || !urls[0].isLocalFile()) return;
  // Never a move, after which the source would delete the file.
  event->setDropAction(Qt::CopyAction);
  event->accept();
}

void MainWindow::dropEvent(QDropEvent* event) {
  const QList<QUrl> urls = event->mimeData()->urls();
  event->setDropAction(Qt::CopyAction);
  if (urls.size() != 1) return show_error("one trace opens at a time. For the ranks of a job, drop their folder.");
  open(path_of(urls[0].toLocalFile()));
}

void save_picture(const QPixmap& picture, const fs::path& file) {
  QBuffer png;
  picture.save(&png, "PNG");
  write_whole_file(file, png.data().toStdString());
}

}  // namespace ridgeline::gui
