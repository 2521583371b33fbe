#include "gui/window/menus.h"

#include <QActionGroup>
#include <QDialog>
#include <QDialogButtonBox>
#include <QFormLayout>
#include <QMenuBar>
#include <QSettings>

#include "analyzer/reports/registry.h"
#include "gui/state/text.h"
#include "gui/state/theme.h"
#include "gui/window/main_window.h"

namespace ridgeline::gui {
namespace {

constexpr auto kGestures = std::to_array<std::pair<const char*, const char*>>({
    {"Wheel, W, S", "Zoom at the pointer"},
    {"Drag, A, D", "Pan"},
    {"Shift+wheel, Up, Down", "Scroll the tracks"},
    {"Click", "Select an event, a step, a module or a gap"},
    {"Double-click", "Fit it"},
    {"Ctrl+click a step", "Compare it with the selected step"},
    {"Right-click", "What can be done here"},
    {"Left, Right", "The event beside the selected one"},
    {"Shift+drag, right-drag", "Measure a range; so does dragging the ruler"},
    {"Click a track's name", "Fold it, or pin it by the pin"},
    {"Click a row or point", "Highlight its events"},
    {"Double-click it, Enter", "Go to its next event"},
    {"Ctrl+C", "Copy the selected rows"},
});

void show_shortcuts(MainWindow& window) {
  auto* dialog = new QDialog(&window);
  dialog->setAttribute(Qt::WA_DeleteOnClose);
  dialog->setWindowTitle("Shortcuts");
  auto* grid = new QGridLayout(dialog);
  grid->setHorizontalSpacing(36);
  const auto add_list = [&](int column) {
    auto* list = new QFormLayout;
    list->setHorizontalSpacing(16);
    grid->addLayout(list, 0, column);
    return [list](const QString& keys, const QString& meaning) {
      QLabel* label = plain_label(keys);
      label->setFont(emphasised(label->font()));
      list->addRow(label, plain_label(meaning));
    };
  };
  const auto add_gesture = add_list(0);
  for (const auto& [keys, meaning] : kGestures) add_gesture(keys, meaning);
  const auto add_command = add_list(1);
  for (const QAction* heading : window.menuBar()->actions()) {
    for (const QAction* action : QMenu::menuInAction(heading)->actions()) {
      if (!action->shortcut().isEmpty()) add_command(action->shortcut().toString(), action->iconText());
    }
  }
  auto* buttons = new QDialogButtonBox(QDialogButtonBox::Close);
  QObject::connect(buttons, &QDialogButtonBox::rejected, dialog, &QDialog::close);
  grid->addWidget(buttons, 1, 0, 1, 2);
  dialog->show();
}

class MenuBuilder {
 public:
  explicit MenuBuilder(MainWindow& window) : window_(window), context_menu_(new QMenu(&window)) {
    QObject::connect(&window, &MainWindow::menu_wanted, context_menu_,
                     [menu = context_menu_](const QPoint& point) { menu->popup(point); });
    QObject::connect(&window, &MainWindow::trace_changed, context_menu_, &QMenu::close);
  }

  void add_file_menu() {
    menu_ = window_.menuBar()->addMenu("&File");
    add("&Open...", QKeySequence("Ctrl+O"), [&window = window_] { window.ask_for_file(); });
    add("Open a &folder of ranks...", QKeySequence("Ctrl+Shift+O"), [&window = window_] { window.ask_for_folder(); });
    QMenu* recent = menu_->addMenu("Open &recent");
    QObject::connect(menu_, &QMenu::aboutToShow, recent, [&window = window_, recent] {
      recent->clear();
      for (const QString& file : MainWindow::recent_files())
        recent->addAction(as_button_text(file), &window, [&window, file] { window.open(path_of(file)); });
      recent->setEnabled(!recent->isEmpty());
    });
    add_for_trace("Re&load", QKeySequence("F5"),
                  [&window = window_](TraceView& view) { window.open(view.document().source()); });
    menu_->addSeparator();
    add_for_trace("&Export as a Chrome trace...", QKeySequence("Ctrl+Shift+S"),
                  [&window = window_](TraceView&) { window.ask_where_to_export(false); });
    add_for_trace("Export the &selection...", QKeySequence("Ctrl+Shift+E"),
                  [&window = window_](TraceView&) { window.ask_where_to_export(true); });
    add_for_trace("Save the table as &CSV...", QKeySequence("Ctrl+S"),
                  [&window = window_](TraceView&) { window.ask_where_to_save_csv(); });
    sharing_ = {add_for_trace("Save a &picture...", QKeySequence("Ctrl+P"),
                              [&window = window_](TraceView&) { window.ask_where_to_save_picture(); }),
                add_for_trace("Copy the co&mmand for this view", QKeySequence("Ctrl+Shift+C"),
                              [&window = window_](TraceView&) { window.copy_command(); })};
    menu_->addSeparator();
    add_for_trace("Close the &trace", QKeySequence("Ctrl+W"),
                  [&window = window_](TraceView&) { window.close_trace(); });
    add("&Quit", QKeySequence("Ctrl+Q"), [&window = window_] { window.close(); });
  }

  void add_go_menu() {
    menu_ = window_.menuBar()->addMenu("&Go");
    add_for_trace("&Back", QKeySequence("Alt+Left"), [](TraceView& view) { view.state().navigation().go_back(); });
    add_for_trace("F&orward", QKeySequence("Alt+Right"),
                  [](TraceView& view) { view.state().navigation().go_forward(); });
    add_for_trace("&Whole run", QKeySequence("Home"), [](TraceView& view) { view.state().navigation().fit_whole(); });
    for_context_menu(add_for_trace("&Fit the selection", QKeySequence("F"), [](TraceView& view) {
      const std::optional<TimeRange> time = view.state().selected_time();
      time ? view.state().navigation().fit(*time) : view.state().navigation().fit_whole();
    }));
    add_for_trace("Previous step", QKeySequence("["),
                  [](TraceView& view) { view.state().go_to_step(Order::backward); });
    add_for_trace("Next step", QKeySequence("]"), [](TraceView& view) { view.state().go_to_step(Order::forward); });
    menu_->addSeparator();
    add_link("Go to the p&arent", QKeySequence("Alt+Up"), &Details::parent);
    add_link("Go to the c&hild", QKeySequence("Alt+Down"), &Details::child);
    add_link("Go to the &launch or its work", QKeySequence("L"), &Details::launch_or_work);
    for_context_menu(add_for_trace("Open the source in an &editor", QKeySequence("E"),
                                   [&window = window_](TraceView&) { window.open_source(); }),
                     [](TraceView& view) { return view.state().details() && view.state().details()->source; });
    for_context_menu(
        add_for_trace("List the &row's events by duration", QKeySequence("R"), &TraceView::list_events_of_row),
        &TraceView::has_row_to_list);
    context_menu_->addSeparator();
    for (QAction* action : sharing_) for_context_menu(action);
    menu_->addSeparator();
    add_for_trace("&Search", QKeySequence("Ctrl+F"), [](TraceView& view) { view.bar().begin_search(); });
    add_for_trace("&Next match", QKeySequence("F3"), [](TraceView& view) { view.state().go_to_match(Order::forward); });
    add_for_trace("&Previous match", QKeySequence("Shift+F3"),
                  [](TraceView& view) { view.state().go_to_match(Order::backward); });
    menu_->addSeparator();
    add_for_trace("&Measure the selection", QKeySequence("M"), [](TraceView& view) {
      const std::optional<Picked>& picked = view.state().picked();
      if (picked && length_of(time_of(*picked)) > 0) view.state().set_range(time_of(*picked));
    });
    add_for_trace("&Clear the selection", QKeySequence("Esc"), [](TraceView& view) {
      view.state().clear();
      view.timeline().setFocus();
    });
  }

  void add_view_menu() {
    menu_ = window_.menuBar()->addMenu("&View");
    add_for_trace("Timeline alone", QKeySequence("Ctrl+0"), [](TraceView& view) { view.show_pane("timeline"); });
    for (int number = 1; const ReportKind& kind : report_kinds()) {
      add_for_trace(kind.title, number <= 9 ? QKeySequence(QString("Ctrl+%1").arg(number)) : QKeySequence(),
                    [&kind](TraceView& view) { view.show_pane(kind.name); });
      ++number;
    }
    menu_->addSeparator();
    add_for_trace("&Fold all groups", {}, [](TraceView& view) {
      view.timeline().change_rows([](RowLayout& rows) { rows.fold_groups(true); });
    });
    add_for_trace("&Unfold all", {}, [](TraceView& view) {
      view.timeline().change_rows([](RowLayout& rows) { rows.fold_groups(false); });
    });
    add_for_trace("Colour by name or by &bound", QKeySequence("B"), [](TraceView& view) {
      view.state().set_colouring(view.state().colouring() == Colouring::name ? Colouring::bound : Colouring::name);
    });
    for_context_menu(add_for_trace("Show or hide the critical &path", QKeySequence("P"), [](TraceView& view) {
      view.state().show_critical_path(!view.state().shows_critical_path());
    }));
    menu_->addSeparator();
    auto* themes = new QActionGroup(menu_);
    for (int choice = 0; const char* name : {"&System theme", "&Light theme", "&Dark theme"}) {
      QAction* action = themes->addAction(add(name, {}, [choice] {
        QSettings().setValue("theme", choice);
        apply_theme(static_cast<ThemeChoice>(choice));
      }));
      action->setCheckable(true);
      action->setChecked(choice++ == static_cast<int>(theme_choice()));
    }
  }

  void add_help_menu() {
    menu_ = window_.menuBar()->addMenu("&Help");
    add("&Shortcuts", QKeySequence("F1"), [&window = window_] { show_shortcuts(window); });
  }

 private:
  QAction* add(const QString& text, const QKeySequence& keys, const std::function<void()>& act) {
    QAction* action = menu_->addAction(text);
    action->setShortcut(keys);
    QObject::connect(action, &QAction::triggered, &window_, act);
    return action;
  }

  QAction* add_for_trace(const QString& text, const QKeySequence& keys, const std::function<void(TraceView&)>& act) {
    QAction* action = add(text, keys, [&window = window_, act] { act(*window.view()); });
    action->setEnabled(false);
    QObject::connect(&window_, &MainWindow::trace_changed, action, &QAction::setEnabled);
    return action;
  }

  // There it is greyed unless it applies. What was clicked is still being read when the menu opens.
  void for_context_menu(QAction* action, const std::function<bool(TraceView&)>& applies = {}) {
    QAction* twin =
        context_menu_->addAction(action->text() + "\t" + action->shortcut().toString(), action, &QAction::trigger);
    if (!applies) return;
    const auto update = [&window = window_, twin, applies] { twin->setEnabled(applies(*window.view())); };
    QObject::connect(context_menu_, &QMenu::aboutToShow, twin, update);
    QObject::connect(&window_, &MainWindow::trace_changed, twin, [&window = window_, twin, update](bool is_open) {
      if (is_open) QObject::connect(&window.view()->state(), &ViewState::details_changed, twin, update);
    });
  }

  void add_link(const QString& text, const QKeySequence& keys, std::optional<EventRef> Details::* link) {
    const auto target = [link](TraceView& view) {
      return view.state().details() ? (*view.state().details()).*link : std::nullopt;
    };
    const auto follow = [target](TraceView& view) {
      if (const std::optional<EventRef> event = target(view)) view.state().go_to(*event);
    };
    for_context_menu(add_for_trace(text, keys, follow), [target](TraceView& view) { return target(view).has_value(); });
  }

  MainWindow& window_;
  QMenu* context_menu_;
  std::vector<QAction*> sharing_;  // of the File menu, but last in the context menu
  QMenu* menu_ = nullptr;
};

}  // namespace

void add_menus(MainWindow& window) {
  MenuBuilder builder(window);
  builder.add_file_menu();
  builder.add_go_menu();
  builder.add_view_menu();
  builder.add_help_menu();
}

}  // namespace ridgeline::gui
