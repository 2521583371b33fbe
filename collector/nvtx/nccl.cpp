#include "collector/nvtx/nccl.h"

#include <pthread.h>

#include <utility>

#include "collector/spool/thread.h"

namespace ridgeline::nvtx {
namespace {

constexpr std::string_view kCommunicatorField = "NCCL communicator ID";

struct Communicator {
  int64_t ranks = 0;
  uint64_t own_ranks = 0;  // this process's
};

struct Communicators {
  std::mutex mutex;
  std::map<uint64_t, Communicator> by_id;
  std::map<std::string, spool::HashedBytes, std::less<>> names;

  Communicators() {
    const auto unlock = [] { spool::immortal<Communicators>().mutex.unlock(); };
    pthread_atfork([] { spool::immortal<Communicators>().mutex.lock(); }, unlock, unlock);
  }
};

[[maybe_unused]] const bool kHasCommunicators = spool::make_at_load(spool::immortal<Communicators>);

// Inside a group, calls launch nothing until it ends.
struct Messages {
  const spool::HashedBytes* name = nullptr;
  uint64_t communicator = 0;
  uint64_t bytes = 0;
  uint64_t received_bytes = 0;
  bool is_mixed = false;
};

struct NcclThread {
  spool::OpenOperator open;
  std::array<char, 64> inputs{};
  Messages waiting;
  int groups = 0;
  int depth = 0;
  int depth_of_operator = 0;
  bool makes_communicator = false;
};
thread_local NcclThread nccl;

uint64_t number_in(const Annotation& annotation, std::string_view field) {
  const PayloadValue* value = annotation.value(field);
  return value != nullptr ? value->bits : 0;
}

void learn_communicator(const Annotation& annotation) {
  const uint64_t devices = number_in(annotation, "No. of devices");
  const uint64_t ranks = std::max(number_in(annotation, "No. of ranks"), devices);
  if (!nccl.makes_communicator || ranks == 0 || annotation.value(kCommunicatorField) == nullptr) return;
  auto& all = spool::immortal<Communicators>();
  const std::lock_guard lock(all.mutex);
  Communicator& communicator = all.by_id[number_in(annotation, kCommunicatorField)];
  communicator = {static_cast<int64_t>(ranks),
                  std::min(ranks, communicator.own_ranks + std::max<uint64_t>(devices, 1))};
}

void add_message(const Annotation& annotation, uint64_t bytes) {
  const bool is_received = annotation.message == "ncclRecv";
  const std::string_view name = is_received || annotation.message == "ncclSend" ? "ncclSendRecv" : annotation.message;
  auto& all = spool::immortal<Communicators>();
  const std::lock_guard lock(all.mutex);
  const Messages own{&all.names.try_emplace(std::string(name), "nccl::" + std::string(name.substr(4))).first->second,
                     number_in(annotation, kCommunicatorField)};
  Messages& waiting = nccl.waiting;
  if (waiting.name == nullptr) waiting = own;
  waiting.is_mixed = waiting.is_mixed || waiting.name != own.name || waiting.communicator != own.communicator;
  (is_received ? waiting.received_bytes : waiting.bytes) += bytes;
}

void begin_operator(bool ends_group) {
  const Messages messages = std::exchange(nccl.waiting, {});
  if (messages.name == nullptr || messages.is_mixed || nccl.open.is_open()) return;
  auto& all = spool::immortal<Communicators>();
  std::unique_lock lock(all.mutex);
  const Communicator communicator = all.by_id[messages.communicator];
  lock.unlock();
  // One thread may make the calls of several ranks, and each then has a kernel of its own.
  if (ends_group && communicator.own_ranks > 1) return;
  std::string inputs;
  spool::add_tensor(inputs, 0, std::array{static_cast<int64_t>(std::max(messages.bytes, messages.received_bytes))});
  spool::add_integer(inputs, communicator.ranks);
  spool::add_integer(inputs, static_cast<int64_t>(messages.communicator));
  const size_t size = inputs.copy(nccl.inputs.data(), nccl.inputs.size());
  nccl.open.open(spool::OperatorKind::library_call, *messages.name, {nccl.inputs.data(), size},
                 spool::this_thread().sites.find());
  nccl.open.record();
  nccl.depth_of_operator = nccl.depth;
}

}  // namespace

void enter_nccl_call(const Annotation& annotation) {
  ++nccl.depth;
  const std::string_view name = annotation.message;
  if (nccl.depth == 1)
    nccl.makes_communicator = name.starts_with("ncclCommInit") || name == "ncclCommSplit" || name == "ncclCommShrink";
  learn_communicator(annotation);
  if (name == "ncclGroupStart") ++nccl.groups;
  if (name == "ncclGroupEnd" && nccl.groups > 0) {
    --nccl.groups;
    if (nccl.groups == 0) begin_operator(true);
  }
  const PayloadValue* size = annotation.value("Message size [bytes]");
  if (size == nullptr || !name.starts_with("nccl")) return;
  add_message(annotation, size->bits);
  if (nccl.groups == 0) begin_operator(false);
}

// A communicator's id is known only once it has been made.
void leave_nccl_call(const Annotation& annotation) {
  learn_communicator(annotation);
  if (nccl.open.is_open() && nccl.depth == nccl.depth_of_operator) nccl.open.close();
  --nccl.depth;
}

spool::OpenOperator& nccl_operator() { return nccl.open; }

}  // namespace ridgeline::nvtx
