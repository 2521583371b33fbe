#include "gui/window/welcome_page.h"

#include <QFontDatabase>
#include <QPushButton>

#include "gui/state/text.h"

namespace ridgeline::gui {
namespace {

constexpr int kColumnWidth = 560;

QLabel* heading(const QString& text, double scale) {
  QLabel* label = plain_label(text);
  label->setFont(emphasised(label->font(), scale));
  return label;
}

}  // namespace

WelcomePage::WelcomePage() {
  setBackgroundRole(QPalette::Base);
  setAutoFillBackground(true);
  auto* centred = new QWidget;
  centred->setFixedWidth(kColumnWidth);
  centred->setLayout(column_);
  auto* layout = new QVBoxLayout(this);
  layout->addStretch(2);
  layout->addWidget(centred, 0, Qt::AlignHCenter);
  layout->addStretch(3);

  column_->setSpacing(10);
  column_->addWidget(heading("Ridgeline", 2.4));
  column_->addWidget(
      plain_label("Drop a trace here, or open one. It can be a .profdb, a trace of PyTorch, JAX or ONNX Runtime,\n"
                  "a file of NVIDIA's or AMD's profilers, or a folder with one file a rank."));
  auto* buttons = new QHBoxLayout;
  const auto add_button = [&](const QString& text, auto signal) {
    auto* button = new QPushButton(text);
    connect(button, &QPushButton::clicked, this, signal);
    buttons->addWidget(button);
  };
  add_button("Open a trace...", &WelcomePage::file_dialog_wanted);
  add_button("Open a folder...", &WelcomePage::folder_dialog_wanted);
  buttons->addStretch();
  column_->addLayout(buttons);
  column_->addSpacing(14);
  column_->addWidget(heading("No trace yet?", 1.1));
  QLabel* command = plain_label("prof-run -- python train.py");
  command->setFont(QFontDatabase::systemFont(QFontDatabase::FixedFont));
  command->setTextInteractionFlags(Qt::TextSelectableByMouse);
  column_->addWidget(plain_label("Record any PyTorch, CUDA or OpenCL program, unchanged:"));
  column_->addWidget(command);
}

void WelcomePage::set_recent(const QStringList& files) {
  if (recent_ != nullptr) {
    recent_->hide();
    recent_->deleteLater();
  }
  recent_ = new QWidget;
  auto* list = new QVBoxLayout(recent_);
  list->setContentsMargins(0, 14, 0, 0);
  list->setSpacing(0);
  if (!files.empty()) list->addWidget(heading("Recent", 1.1));
  for (const QString& file : files) {
    auto* button = new QPushButton(as_button_text(fontMetrics().elidedText(file, Qt::ElideLeft, kColumnWidth - 50)));
    button->setFlat(true);
    button->setForegroundRole(QPalette::Link);
    button->setCursor(Qt::PointingHandCursor);
    connect(button, &QPushButton::clicked, this, [this, file] { Q_EMIT file_wanted(file); });
    list->addWidget(button, 0, Qt::AlignLeft);
  }
  column_->addWidget(recent_);
}

}  // namespace ridgeline::gui
