#include "collector/spool/open_operator.h"

#include <utility>

#include "collector/spool/thread.h"

namespace ridgeline::spool {

void add_tensor(std::string& inputs, uint16_t type, std::span<const int64_t> sizes) {
  pack(inputs, InputHead{InputKind::tensor_without_strides, type, static_cast<uint32_t>(sizes.size())});
  for (const int64_t size : sizes) pack(inputs, size);
}

void add_integer(std::string& inputs, int64_t value) {
  pack(inputs, InputHead{InputKind::integer});
  pack(inputs, value);
}

void add_work(std::string& inputs, const StatedWork& work) {
  pack(inputs, InputHead{InputKind::work});
  inputs.append(reinterpret_cast<const char*>(&work), sizeof(work));
}

void OpenOperator::open(OperatorKind kind, const HashedBytes& name, std::string_view inputs, const HashedBytes* site) {
  *this = {};
  kind_ = kind;
  name_ = &name;
  inputs_ = inputs;
  site_ = site;
}

void OpenOperator::record() {
  if (!recording()) return;
  Thread& thread = this_thread();
  Operator begin{.tid = recorded_by_ = thread.id(), .sequence = kUnknown, .key = key(), .kind = kind_};
  begin.time_ns = thread.clock.now_ns();
  thread.stream.append(begin, {{&begin.name, *name_},
                               {&begin.inputs, inputs_},
                               site_ != nullptr ? Attachment(&begin.site, *site_) : Attachment(&begin.site, "")});
}

void OpenOperator::close() {
  name_ = nullptr;
  // After a fork, it was the parent's.
  if (recorded_by_ == 0 || std::exchange(recorded_by_, 0) != this_thread().tid) return;
  Thread& thread = this_thread();
  OperatorEnd end{.tid = thread.tid, .time_ns = thread.clock.now_ns(), .key = key()};
  thread.stream.append(end);
}

void OpenOperator::describe_node(std::string& levels) {
  if (!is_open()) return;
  const uint8_t is_first = std::exchange(has_node_, true) ? 0 : 1;
  pack(levels, CapturedLevel{kind_, is_first, is_first, static_cast<uint32_t>(inputs_.size())});
  pack_text(levels, name_->bytes);
  pack_text(levels, site_ != nullptr ? std::string_view(site_->bytes) : "");
  levels += inputs_;
}

}  // namespace ridgeline::spool
