// The profile of ONNX Runtime: Chrome's events, in which each node of the model is followed by its GPU work.

#include "analyzer/base/error.h"
#include "analyzer/base/pattern.h"
#include "analyzer/base/text.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/sources/chrome/json_events.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/format.h"

namespace ridgeline {
namespace {

constexpr std::string_view kRunOfNode = "_kernel_time";

std::string stored_type_of(const std::string& type) {
  static const std::map<std::string, std::string> kTypes{{"float16", "c10::Half"}, {"bfloat16", "c10::BFloat16"},
                                                         {"int8", "signed char"},  {"uint8", "unsigned char"},
                                                         {"int16", "short int"},   {"int32", "int"},
                                                         {"int64", "long int"}};
  const auto found = kTypes.find(type);
  return found != kTypes.end() ? found->second : type;
}

// From [{"float": [1, 3]}, ...]. Weights that were packed in advance are missing.
void add_tensors(const Json& list, std::vector<OperatorInput>& tensors) {
  for (const Json& entry : list) {
    if (!entry.is_object() || entry.empty() || !entry.front().is_array()) continue;
    OperatorInput& tensor = tensors.emplace_back(OperatorInput{stored_type_of(entry.begin().key())});
    for (const Json& size : entry.front()) tensor.sizes->push_back(std::max<int64_t>(number_of(size), 0));
  }
}

// "/encoder/layer.0/attention/MatMul" is in the module "encoder/layer.0/attention".
std::string module_of_node(std::string_view node) {
  if (!node.starts_with('/')) return std::string(node);
  return std::string(node.substr(1, std::max<size_t>(node.rfind('/'), 1) - 1));
}

class OnnxSource {
 public:
  OnnxSource(const fs::path& path, Ingest& ingest, const InputPlace& place)
      : trace_(path, ingest, place, "onnxruntime") {}

  void add(const JsonEvent& event) {
    if (event.phase != "X") return trace_.count(Anomaly::events_not_imported);
    if (event.category == "Kernel") return add_work(event);
    // The calls of ROCm's runtime have neither a thread nor their kernels.
    if (event.number("pid") < 0) return trace_.count(Anomaly::events_not_imported);
    trace_.enter_process(event.number("pid"), "");
    const Id thread = trace_.thread(event.number("tid"));
    if (event.category != "Node")
      return trace_.add_slice(thread, event.times(), trace_.label(SliceKind::range, event.name, event.category));
    // The others are fences around it, which take no time.
    if (event.name.ends_with(kRunOfNode)) add_node(event, thread);
  }

  ForeignTrace& trace() { return trace_; }

 private:
  void add_node(const JsonEvent& event, Id thread) {
    node_ = event.name;
    node_type_ = event.text_argument("op_name");
    std::vector<OperatorInput> tensors;
    for (const char* key : {"input_type_shape", "output_type_shape"})
      add_tensors(member_in(event.arguments, key), tensors);
    TraceWriter& writer = trace_.writer();
    Label label = trace_.label(SliceKind::op, "onnx::" + node_type_, "cpu_op");
    label.tensors = writer.arguments(stored_form_of(tensors, std::vector<std::string>(tensors.size()), false).tensors);
    const std::string_view name = event.name.substr(0, event.name.size() - kRunOfNode.size());
    label.site = writer.site({.module = module_of_node(name)});
    const std::string_view provider = event.text_argument("provider");
    ++nodes_;
    trace_.add_slice(thread, event.times(), label,
                     writer.arguments(dumped(Json{{"node", name}, {"provider", provider}})),
                     provider == "CPUExecutionProvider" ? kUnknown : nodes_);
  }

  void add_work(const JsonEvent& event) {
    const auto sizes = [&](const char* x, const char* y, const char* z) {
      const Dimensions given{event.argument(x), event.argument(y), event.argument(z)};
      return std::ranges::min(given) > 0 ? given : kUnknownDimensions;
    };
    const bool is_copy = event.name.starts_with("Memcpy") || event.name.starts_with("hipMemcpy");
    const bool is_fill = event.name.starts_with("Memset") || event.name.starts_with("hipMemset");
    const Config config = is_copy || is_fill
                              ? trace_.transfer(is_copy ? WorkKind::memcpy : WorkKind::memset, event.name)
                              : trace_.kernel(event.name, {.grid = sizes("grid_x", "grid_y", "grid_z"),
                                                           .block = sizes("block_x", "block_y", "block_z")});
    const bool is_of_node = event.arguments.contains("parent_name") ? event.text_argument("parent_name") == node_
                                                                    : event.text_argument("op_name") == node_type_;
    trace_.add_work(trace_.stream(0, value_or(event.argument("stream"), 0)), event.times(), config,
                    {.correlation = is_of_node && nodes_ > 0 ? nodes_ : kUnknown});
  }

  ForeignTrace trace_;
  int64_t nodes_ = 0;
  // Of the last.
  std::string node_;
  std::string node_type_;
};

bool is_onnx_profile(const SourceFile& file) {
  static const Pattern kCategory(R"re("cat" *: *"(Session|Node)")re");
  constexpr size_t kBytesThatTell = 4096;
  // Unlike Ridgeline's export of one, it is a bare list.
  return looks_like_json(file.start) && file.start.find('[') < file.start.find('{') &&
         kCategory.is_in(std::string(file.start.substr(0, kBytesThatTell))) &&
         (holds(file.start, "\"model_loading_") || holds(file.start, "\"op_name\""));
}

}  // namespace

SourceFormat onnx_format() {
  return {"ONNX Runtime's profiles", is_onnx_profile,
          [](const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
            if (known(place.rank)) {
              throw Error(
                  "{} is a profile of ONNX Runtime, which counts time from its own start and so cannot be put beside "
                  "other files. Give it alone.",
                  file.path.string());
            }
            OnnxSource source(file.path, ingest, place);
            for_each_json_event(
                file.path, [&](double fraction) { progress("reading", fraction); },
                [&](const JsonEvent& event) { source.add(event); })
                .count_in(source.trace());
          }};
}

}  // namespace ridgeline
