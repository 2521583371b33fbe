// prof-view
#include <CLI/CLI.hpp>
#include <QApplication>
#include <QIcon>
#include <QLoggingCategory>
#include <QSettings>
#include <QTemporaryDir>
#include <clocale>
#include <iostream>

#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/reports/registry.h"
#include "gui/state/theme.h"
#include "gui/window/main_window.h"

namespace ridgeline::gui {
namespace {

constexpr int kBadUsageOrInput = 2;
constexpr const char* kDescription = R"(Shows a trace as a timeline, linked to its tables and its roofline.

  prof-view train.profdb
  prof-view trace.json.gz --pane ops --from 1.5s --to 2s
  prof-view train.profdb --pane roofline --screenshot roofline.png
)";

struct Options {
  std::string trace;
  std::string pane;
  std::string before;
  std::optional<std::string> from;
  std::optional<std::string> to;
  std::string view;
  int64_t step = 0;
  bool shows_critical_path = false;
  std::string find;
  std::string colour = "name";
  std::string theme;
  std::vector<std::string> work;
  std::string screenshot;
  std::vector<int> size;
};

void add_options(CLI::App& app, Options& options) {
  std::vector<std::string> panes{"timeline"};
  for (const ReportKind& kind : report_kinds()) panes.emplace_back(kind.name);
  app.set_version_flag("--version", "prof-view (Ridgeline) " RIDGELINE_VERSION);
  CLI::Option* trace =
      app.add_option("TRACE", options.trace, "A .profdb, any file that prof-analyze reads, or a folder of either");
  app.add_option("--pane", options.pane, "The pane to show")->check(CLI::IsMember(panes))->needs(trace);
  app.add_option("--before", options.before, "A trace to compare with in the diff pane, or a step as steps=N")
      ->option_text("TRACE")
      ->needs(trace);
  app.add_option("--from", options.from, "Show and select the time from here, such as 1.5s")
      ->option_text("T")
      ->needs(trace);
  app.add_option("--to", options.to, "and up to here")->option_text("T")->needs(trace);
  app.add_option("--select-step", options.step, "Show and select the step with this number")
      ->option_text("N")
      ->check(CLI::PositiveNumber)
      ->needs(trace)
      ->excludes("--from", "--to");
  app.add_option("--view", options.view, "Show this time, such as 1.5s:2s, and select nothing")
      ->option_text("FROM:TO")
      ->needs(trace);
  app.add_flag("--critical-path", options.shows_critical_path, "Underline each step's critical path")->needs(trace);
  app.add_option("--find", options.find, "Select the first event whose name, module, file or function holds this")
      ->option_text("TEXT")
      ->needs(trace);
  app.add_option("--colour,--color", options.colour, "What decides an event's colour")
      ->check(CLI::IsMember({"name", "bound"}));
  app.add_option("--theme", options.theme, "For this window only")->check(CLI::IsMember({"light", "dark"}));
  app.add_option("--work", options.work, "Declared work, as for prof-analyze roofline")
      ->option_text("WORK")
      ->allow_extra_args(false);
  app.add_option("--screenshot", options.screenshot, "Save the finished view and exit; it needs no display")
      ->option_text("FILE.png");
  app.add_option("--size", options.size, "The window's, such as 1600x1000")
      ->option_text("WxH")
      ->delimiter('x')
      ->expected(2)
      ->allow_extra_args(false)
      ->check(CLI::Range(200, 8000));
}

struct Times {
  TimeRange selected;
  std::optional<TimeRange> shown;
};

Times times_of(const Options& options) {
  const auto time_in = [](const std::string& text) { return text == "0" ? 0 : parse_duration_ns(text); };
  Times times{{options.from ? time_in(*options.from) : kUnknown, options.to ? time_in(*options.to) : kForever}};
  if (times.selected.from >= times.selected.to) throw Error("--from must be earlier than --to.");
  if (options.view.empty()) return times;
  const size_t colon = options.view.find(':');
  if (colon != std::string::npos)
    times.shown = {time_in(options.view.substr(0, colon)), time_in(options.view.substr(colon + 1))};
  if (!times.shown || length_of(*times.shown) == 0)
    throw Error("--view needs a time and a later one, such as 1.5s:2s.");
  return times;
}

// Qt aborts if it finds no display.
void choose_platform(const Options& options) {
  if (!qEnvironmentVariableIsEmpty("QT_QPA_PLATFORM")) return;
  if (!options.screenshot.empty()) {
    qputenv("QT_QPA_PLATFORM", "offscreen");
  } else if (qEnvironmentVariableIsEmpty("DISPLAY") && qEnvironmentVariableIsEmpty("WAYLAND_DISPLAY")) {
    throw Error("there is no display. Use `ssh -X`, copy the trace to a desktop, or give --screenshot FILE.png.");
  }
}

void prepare(MainWindow& window, TraceView& view, const Options& options, const Times& times) {
  const int64_t steps = view.document().outline().steps.step_count();
  if (options.step > steps)
    return window.show_error(
        shown(fmt::format("there is no step {}: the trace has {}.", options.step, counted(steps, "step"))));
  if (options.from || options.to) {
    const TimeRange whole = view.document().outline().time;
    // The end is just past the last event, so that one that starts there is in.
    const TimeRange time = intersection(times.selected, {whole.from, whole.to + 1});
    if (time.from >= time.to) {
      return window.show_error(
          QString("--from and --to lie outside the trace, which runs from %1 to %2.")
              .arg(shown_duration(static_cast<double>(whole.from)), shown_duration(static_cast<double>(whole.to))));
    }
    view.state().navigation().jump_to(time);
    view.state().set_range(time);
  }
  if (!options.before.empty()) {
    const std::vector<std::string> step = Pattern("^steps=([1-9][0-9]{0,14})$").groups_in(options.before);
    view.state().set_baseline(step.empty() ? Baseline{options.before} : Baseline{.step = std::stoll(step[1])});
  }
  if (times.shown) view.state().navigation().jump_to(*times.shown);
  if (options.step > 0) view.state().go_to_step(options.step, !times.shown);
  if (options.shows_critical_path) view.state().show_critical_path(true);
  if (!options.pane.empty() || !options.before.empty())
    view.show_pane(options.pane.empty() ? "diff" : shown(options.pane));
  if (options.colour == "bound") view.state().set_colouring(Colouring::bound);
  if (options.find.empty()) return;
  view.bar().set_search(QString::fromStdString(options.find));
  if (!times.shown && options.step == 0) view.state().go_to_match(Order::forward);
}

void save_screenshot(MainWindow& window, const fs::path& file) {
  QString failure;
  const auto connection =
      QObject::connect(&window, &MainWindow::failed, [&](const QString& message) { failure = message; });
  // An answer can change the layout, which asks again.
  for (int quiet_turns = 0; quiet_turns < 3; quiet_turns = window.is_busy() ? 0 : quiet_turns + 1)
    QCoreApplication::processEvents(window.is_busy() ? QEventLoop::WaitForMoreEvents : QEventLoop::AllEvents);
  QObject::disconnect(connection);
  if (!failure.isEmpty()) throw Error("{}", failure.toStdString());
  save_picture(window.grab(), file);
}

int run(int argc, char** argv) {
  CLI::App app(kDescription, "prof-view");
  Options options;
  add_options(app, options);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw Error("{}. See `prof-view --help`.", error.what());
  }
  const bool takes_screenshot = !options.screenshot.empty();
  if (takes_screenshot && fs::path(options.screenshot).extension() != ".png")
    throw Error("--screenshot needs a file's name that ends in .png.");
  const Times times = times_of(options);
  Declarations declared = read_declarations(options.work);
  choose_platform(options);

  // Offscreen, Qt warns of what a window would lack.
  if (takes_screenshot) QLoggingCategory::setFilterRules("default.warning=false");
  int no_arguments = 1;
  const QApplication application(no_arguments, argv);
  // Qt takes up the user's locale, in which a number may have a comma.
  std::setlocale(LC_NUMERIC, "C");
  QApplication::setOrganizationName("ridgeline");
  QApplication::setApplicationName("prof-view");
  QApplication::setDesktopFileName("prof-view");
  QApplication::setWindowIcon(QIcon::fromTheme("ridgeline"));
  // A screenshot neither depends on the user's settings nor changes them.
  std::optional<QTemporaryDir> own_settings;
  if (takes_screenshot)
    QSettings::setPath(QSettings::NativeFormat, QSettings::UserScope, own_settings.emplace().path());
  apply_theme(options.theme.empty()     ? static_cast<ThemeChoice>(QSettings().value("theme").toInt())
              : options.theme == "dark" ? ThemeChoice::dark
                                        : ThemeChoice::light);

  MainWindow window(std::move(declared));
  if (takes_screenshot) window.resize(1600, 1000);
  if (!options.size.empty()) window.resize(options.size[0], options.size[1]);
  if (!options.trace.empty())
    window.open(options.trace, [&](TraceView& view) { prepare(window, view, options, times); });
  window.show();
  if (!takes_screenshot) return QApplication::exec();
  save_screenshot(window, options.screenshot);
  return 0;
}

}  // namespace
}  // namespace ridgeline::gui

int main(int argc, char** argv) {
  try {
    return ridgeline::gui::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "prof-view: " << ridgeline::printable(ridgeline::message_of(error)) << '\n';
    return ridgeline::gui::kBadUsageOrInput;
  }
}
