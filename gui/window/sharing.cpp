#include "gui/window/sharing.h"

#include <QDesktopServices>
#include <QFileInfo>
#include <QProcess>
#include <QUrl>

#include "analyzer/base/error.h"
#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

// Exactly, in the form that the options take.
std::string in_seconds(int64_t ns) {
  std::string text =
      fmt::format("{}.{:09}", std::max<int64_t>(ns, 0) / 1'000'000'000, std::max<int64_t>(ns, 0) % 1'000'000'000);
  text.erase(text.find_last_not_of('0') + 1);
  if (text.ends_with('.')) text.pop_back();
  return text + "s";
}

// A trace can name any file, and a desktop would run some kinds rather than show them.
bool is_source_code(const fs::path& file) {
  static const std::set<fs::path> kEndings{".py", ".c", ".cc",  ".cpp", ".cxx", ".cu", ".cuh",
                                           ".cl", ".h", ".hpp", ".hip", ".f90", ".rs", ".jl"};
  return kEndings.contains(file.extension()) && !QFileInfo(name_of_file(file)).isExecutable();
}

}  // namespace

std::string command_for(TraceView& view) {
  ViewState& state = view.state();
  const TimeRange time = state.navigation().view();
  std::string command = fmt::format(
      "prof-view {} --view {}:{} --pane {}", shell_quoted(view.document().source().string()), in_seconds(time.from),
      in_seconds(time.to), view.shows_panes() ? view.pane().objectName().toStdString() : "timeline");
  if (state.step() != 0) {
    command += fmt::format(" --select-step {}", state.step());
  } else if (state.range()) {
    command += fmt::format(" --from {} --to {}", in_seconds(state.range()->from), in_seconds(state.range()->to));
  }
  if (const std::optional<Baseline>& before = state.baseline();
      view.pane().objectName() == "diff" && before && (before->step != 0 || !before->file.empty()))
    command += " --before " + (before->step != 0 ? fmt::format("steps={}", before->step)
                                                 : shell_quoted(fs::absolute(before->file).string()));
  if (state.highlight() && !state.highlight()->text.empty())
    command += " --find=" + shell_quoted(state.highlight()->text);
  if (state.colouring() == Colouring::bound) command += " --colour bound";
  if (state.shows_critical_path()) command += " --critical-path";
  return command;
}

void open_in_editor(const SourceLines& source) {
  QStringList words = QProcess::splitCommand(qEnvironmentVariable("RIDGELINE_EDITOR"));
  if (words.empty()) {
    if (is_source_code(source.file) && QDesktopServices::openUrl(QUrl::fromLocalFile(name_of_file(source.file))))
      return;
    throw Error("cannot open {} in an editor. Set RIDGELINE_EDITOR to a command such as 'code -g {{file}}:{{line}}'.",
                source.file.string());
  }
  if (words.filter("{file}").empty()) words.push_back("{file}");
  words.replaceInStrings("{line}", QString::number(source.line)).replaceInStrings("{file}", name_of_file(source.file));
  if (!QProcess::startDetached(words[0], words.mid(1)))
    throw Error("cannot start {}, which RIDGELINE_EDITOR names.", words[0].toStdString());
}

}  // namespace ridgeline::gui
