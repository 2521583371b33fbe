#include "analyzer/model/operators/collectives.h"

#include "analyzer/base/json.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/signature.h"
#include "analyzer/store/arguments.h"

namespace ridgeline {
namespace {

struct Message {
  std::string kind;
  double bytes = 0;
  int64_t ranks = 0;
};

double bytes_at(const OperatorCall& call, size_t position) {
  if (!call.is_list(position))
    return call.optional_tensor(position) != nullptr ? call.tensor(position).dense_bytes() : 0;
  double bytes = 0;
  for (const std::optional<Tensor>& tensor : call.list(position)) bytes += tensor ? tensor->dense_bytes() : 0;
  return bytes;
}

// A gather's output is its input from every rank, and the reverse for a scatter.
void read_shapes(const OperatorCall& call, Message& message) {
  const auto [part, whole] = std::minmax({bytes_at(call, 0), bytes_at(call, 1)});
  const bool has_two_sides =
      call.name().find("gather") != std::string::npos || call.name().find("scatter") != std::string::npos;
  require(part > 0 || !has_two_sides);
  message.bytes = whole;
  if (has_two_sides) message.ranks = static_cast<int64_t>(std::min(whole / part, 1e9));
}

// Its tenth input is the size of the group. Later releases have added inputs after that.
int64_t ranks_in_inputs(const OperatorCall& call) {
  constexpr size_t kPositionOfRanks = 9;
  return call.optional_integer(kPositionOfRanks).value_or(0);
}

// Other libraries' operators take the whole message, or a part and the whole, among their inputs.
void read_largest_input(const OperatorCall& call, Message& message) {
  for (size_t position = 0; position < call.inputs(); ++position)
    message.bytes = std::max(message.bytes, bytes_at(call, position));
  // These return the whole, which the trace lacks, or send an amount that depends on the data.
  require(call.name().find("reduce") != std::string::npos);
}

// NCCL gives the size of one rank's part, where a message has parts.
void read_library_inputs(const OperatorCall& call, Message& message) {
  static const Pattern kInParts("[gG]ather|[sS]catter|All[tT]oAll");
  message.ranks = call.integer(1);
  const bool is_in_parts = kInParts.is_in(call.name());
  require(message.ranks > 0 || !is_in_parts);
  message.bytes = call.tensor(0).dense_bytes() * (is_in_parts ? static_cast<double>(message.ranks) : 1);
}

const Pattern& words_of_collectives() {
  static const Pattern kWords("(^a|[^a-z]a|A)ll_?([rR]educe|[gG]ather|2[aA]ll|[tT]o_?[aA]ll)|[rR]educe_?[sS]catter");
  return kWords;
}

int64_t ranks_of_only_group(const std::string& distributed_info) {
  const Json job = parsed_json(distributed_info);
  return number_of(member(job, "pg_count")) == 1 ? number_of(member(job, "world_size")) : 0;
}

std::optional<double> bus_share(std::string kind, int64_t ranks) {
  std::erase(kind, '_');
  for (char& c : kind) c = static_cast<char>(std::tolower(static_cast<unsigned char>(c)));
  const auto is = [&](const char* word) { return kind.find(word) != std::string::npos; };
  const double others = static_cast<double>(ranks - 1) / static_cast<double>(ranks);
  if (is("allreduce")) return ranks > 0 ? std::optional(2 * others) : std::nullopt;
  if (is("gather") || is("scatter") || is("alltoall")) return ranks > 0 ? std::optional(others) : std::nullopt;
  return is("broadcast") || is("reduce") || is("send") || is("recv") ? std::optional(1.0) : std::nullopt;
}

}  // namespace

bool is_communication_kernel(const std::string& name) {
  // Whole libraries, and kernels whose names do not say what they are.
  static const Pattern kKnown(
      "^(nccl|rccl|msccl|quickreduce::|mori::|pplx::|deep_ep::|k?userbuffers_)|(nv|roc)shmem|cross_device_reduce|"
      "^c10d::symmetric_memory::(barrier|put_signal|wait_signal)|^multimem_.*(reduce|broadcast)");
  // Inductor names a kernel after every operator near it, a product may send its tiles as it goes, and the threads of
  // one block all-reduce too.
  static const Pattern kComputing(
      "^triton_(poi|per|red|tem|for|spl)|[gG][eE][mM][mM]|[mM]at[mM]ul|copy_(in|out)|dispatch_layout|"
      "([bB]lock|[wW]arp)_?[aA]ll");
  const Signature signature = signature_of(name);
  const std::string function = signature.scope + signature.function;
  // Some releases of PyTorch leave these in no namespace. They take the peers' signal pads.
  static const Pattern kSignalling("^(barrier|put_signal|wait_signal)_kernel$");
  if (kSignalling.is_in(function) && signature.parameters.starts_with("unsigned int**")) return true;
  return (kKnown.is_in(function) || words_of_collectives().is_in(function)) && !kComputing.is_in(function);
}

// PyTorch's profiler has described collectives since 2.2.
CollectiveDescription describe_collective(const std::string& arguments) {
  const Json all = parsed_json(with_numbers(arguments, kNoArgumentNumbers));
  const auto amount = [&](const char* key) {
    const Json value = member(all, key);
    return value.is_number() ? value.get<double>() : std::strtod(text_of(value).c_str(), nullptr);
  };
  CollectiveDescription description{.operation = text_of(member(all, "Collective name")),
                                    .group_size = static_cast<int64_t>(std::clamp(amount("Group size"), 0.0, 1e9)),
                                    .group = text_of(member(all, "Process Group Ranks"))};
  description.peer = number_of(member(all, description.operation == "send" ? "Dst Rank" : "Src Rank"));
  if (const std::optional<ElementType> type = element_type_named(text_of(member(all, "dtype"))))
    description.bytes = type->bytes * std::max(amount("In msg nelems"), amount("Out msg nelems"));
  return description;
}

Collective collective_of(const std::vector<OperatorCall>& path, const CollectiveDescription& description,
                         const std::string& distributed_info) {
  const auto first_that = [&](Meaning meaning) {
    return std::ranges::find_if(path, [&](const OperatorCall& call) { return means(call.name(), meaning); });
  };
  auto operation = first_that(Meaning::collective);
  const bool is_frameworks = operation != path.end();
  const bool is_librarys = !path.empty() && means(path[0].name(), Meaning::library_collective);
  if (!is_frameworks && !path.empty() && (is_librarys || words_of_collectives().is_in(path[0].name())))
    operation = path.begin();
  const auto describing = first_that(Meaning::collective_description);
  Message message;
  if (description.bytes) message = {description.operation, *description.bytes, description.group_size};
  Collective collective{.name = operation != path.end() ? operation->name() : message.kind};
  if (message.bytes == 0 && operation != path.end()) {
    try {
      (is_frameworks ? read_shapes : is_librarys ? read_library_inputs : read_largest_input)(*operation, message);
    } catch (const Unmodelled&) {
      return collective;
    }
  }
  if (message.bytes <= 0) return collective;
  if (message.ranks <= 0 && describing != path.end()) message.ranks = ranks_in_inputs(*describing);
  if (message.ranks <= 0) message.ranks = std::max<int64_t>(ranks_of_only_group(distributed_info), 0);
  collective.bytes = message.bytes;
  if (const std::optional<double> share = bus_share(collective.name, message.ranks))
    collective.bus_bytes = *share * message.bytes;
  return collective;
}

}  // namespace ridgeline
