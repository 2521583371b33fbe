#include "analyzer/analysis/ranks/series.h"

#include "analyzer/base/json.h"
#include "analyzer/base/pattern.h"
#include "analyzer/model/operators/collectives.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/model/operators/operator_call.h"

namespace ridgeline {
namespace {

struct Message {
  bool is_sent = false;
  int64_t peer = kUnknown;
};

// From what PyTorch's profiler says of the kernel, or else from the operator that launched it.
std::optional<Message> message_of(const Trace& trace, const WorkRow& kernel, const CollectiveDescription& described) {
  std::optional<Message> message;
  if (described.operation == "send" || described.operation == "recv")
    message = {described.operation == "send", described.peer};
  Operators operators(trace);
  for (const OperatorLevel& level : trace.operator_path(kernel.path)) {
    const std::string name = trace.text(trace.label(level.label).name);
    if ((message && known(message->peer)) || (!means(name, Meaning::send) && !means(name, Meaning::receive))) continue;
    // The peer is numbered within the group.
    const int64_t peer = OperatorCall(operators.of(level.label), scalars_in(trace.text(level.arguments)))
                             .optional_integer(2)
                             .value_or(-1);
    const Json group = parsed_json(described.group);
    const bool is_listed = group.is_array() && peer >= 0 && peer < std::ssize(group);
    message = {means(name, Meaning::send), is_listed ? number_of(group[peer]) : peer >= 0 ? peer : kUnknown};
  }
  return message;
}

// NCCL runs a batch of sends and receives as one kernel, and its all-to-all, gather and scatter as such a batch.
bool is_batch_of_messages(const Trace& trace, const WorkRow& kernel, const std::string& operation) {
  static const Pattern kOfEveryRank("all_?to_?all|gather|scatter");
  const auto is_of_every_rank = [&](const OperatorLevel& level) {
    return kOfEveryRank.is_in(trace.text(trace.label(level.label).name));
  };
  return trace.text(trace.config(kernel.config).name).find("SendRecv") != std::string::npos &&
         !kOfEveryRank.is_in(operation) && std::ranges::none_of(trace.operator_path(kernel.path), is_of_every_rank);
}

// Its id is the same on every rank. Empty unless NCCL's own ranges gave it.
std::string communicator_of(const Trace& trace, const WorkRow& kernel) {
  const std::vector<OperatorLevel> path = trace.operator_path(kernel.path);
  if (path.empty() || !means(trace.text(trace.label(path[0].label).name), Meaning::library_collective)) return {};
  const std::vector<std::string> scalars = scalars_in(trace.text(path[0].arguments));
  return scalars.empty() ? "" : scalars.back();
}

}  // namespace

std::string series_of(const Trace& trace, const WorkRow& kernel, const RankResult& rank) {
  const CollectiveDescription described = describe_collective(trace.text(kernel.arguments));
  const std::string& group = described.group;
  const std::string& operation = described.operation;
  const std::optional<Message> message = message_of(trace, kernel, described);
  if (!message && !is_batch_of_messages(trace, kernel, operation))
    return trace.text(trace.config(kernel.config).name) + operation + group + communicator_of(trace, kernel);
  int64_t peer = message ? message->peer : kUnknown;
  const Json members = parsed_json(group.empty() && rank.world_size == 2 ? "[0, 1]" : group);
  const bool is_pair = members.is_array() && members.size() == 2;
  if (message && is_pair && !known(peer)) peer = number_of(members[members[0] == rank.rank ? 1 : 0]);
  if (!known(peer) || !known(rank.rank)) return std::string(kUnaddressedMessages) + group;
  return message->is_sent ? fmt::format("messages from {} to {}", rank.rank, peer)
                          : fmt::format("messages from {} to {}", peer, rank.rank);
}

}  // namespace ridgeline
