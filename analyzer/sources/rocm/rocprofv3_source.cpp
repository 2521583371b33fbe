// The JSON of rocprofv3: a list of processes, each with its tables of names and then its records.

#include <istream>
#include <set>

#include "analyzer/base/text.h"
#include "analyzer/sources/chrome/scanner.h"
#include "analyzer/sources/format.h"
#include "analyzer/sources/rocm/rocm_events.h"

namespace ridgeline {
namespace {

class DecompressedText : public std::streambuf {
 public:
  DecompressedText(const fs::path& path, std::function<void(double)> progress)
      : input_(path), progress_(std::move(progress)) {}

  [[nodiscard]] bool has_ended() const { return has_ended_; }

 private:
  int_type underflow() override {
    block_ = input_.read();
    progress_(input_.fraction_read());
    has_ended_ = block_.empty();
    setg(block_.data(), block_.data(), block_.data() + block_.size());
    return has_ended_ ? traits_type::eof() : traits_type::to_int_type(block_[0]);
  }

  InputFile input_;
  std::function<void(double)> progress_;
  std::string block_;
  bool has_ended_ = false;
};

class Rocprofv3Source {
 public:
  Rocprofv3Source(const fs::path& path, Ingest& ingest, const InputPlace& place)
      : trace_(path, ingest, place, "rocprofv3") {}

  void read(const ImportProgress& progress) {
    // A tool that sorts keys puts the records before the names. Otherwise this first pass ends early.
    scan([&](double) { progress("reading", 0); });
    wants_records_ = true;
    const bool is_whole = scan([&](double fraction) { progress("reading", fraction); });
    if (!is_whole && records_ == 0) {
      throw Error("{} is cut short or damaged before its first event. Copy it again, or record it again.",
                  trace_.path().string());
    }
    trace_.count(Anomaly::file_cut_short, is_whole ? 0 : 1);
  }

 private:
  struct NamesAreKnown : std::exception {};
  // How deep the members of a process are, and the lists inside those.
  static constexpr int kProcess = 2, kSection = 3, kList = 4;

  // Returns false if the file is cut short.
  bool scan(std::function<void(double)> progress) {
    DecompressedText text(trace_.path(), std::move(progress));
    std::istream stream(&text);
    try {
      stream_json(stream, [&](int depth, Json::parse_event_t event, Json& value) { return see(depth, event, value); });
      return true;
    } catch (const NamesAreKnown&) {
      return true;
    } catch (const InputFile::CutShort&) {
      return false;
    } catch (const Json::parse_error& error) {
      if (text.has_ended()) return false;
      throw Error("{} is damaged at byte {}. Copy it again, or record it again.", trace_.path().string(), error.byte);
    } catch (const Json::out_of_range&) {
      throw Error("{} is damaged: it has an impossible number. Record it again.", trace_.path().string());
    }
  }

  // Returns whether the parser should keep the value.
  bool see(int depth, Json::parse_event_t event, const Json& value) {
    using Seen = Json::parse_event_t;
    constexpr int64_t kMostValuesHeld = 1'000'000;
    if (depth > static_cast<int>(kDeepestJsonNesting) || ++values_held_ > kMostValuesHeld)
      throw Error("{} is not as rocprofv3 writes it: one of its records is far too large.", trace_.path().string());
    if (event == Seen::key && depth == kSection) {
      section_ = text_of(value);
      if (!wants_records_ && section_ == "buffer_records" && sections_.size() == 4) throw NamesAreKnown();
    }
    if (event == Seen::key && depth == kList) list_ = text_of(value);
    if (event != Seen::object_end && event != Seen::value) return true;
    const bool has_lists = section_ == "strings" || section_.ends_with("_records");
    if (depth != kProcess && depth != (section_ == "metadata" ? kSection : has_lists ? kList + 1 : kList)) return true;
    if (depth != kProcess && value.is_object()) section_ == "buffer_records" ? add_record(value) : learn(value);
    values_held_ = 0;
    return false;
  }

  void learn(const Json& value) {
    const auto number = [&](const char* key) { return number_of(member_in(value, key)); };
    if (section_ == "metadata") {
      trace_.name_host(host_ = text_of(member_in(member_in(value, "node"), "hostname")));
      const Json& command = member_in(value, "command");
      trace_.enter_process(number("pid"),
                           command.is_array() && !command.empty() ? fs::path(text_of(command[0])).filename() : "");
    } else if (section_ == "agents") {
      if (number("type") != kGpuAgent) return;
      const int64_t ordinal = value_or(number("gpu_index"), number("logical_node_type_id"));
      gpus_[handle_of(value, "id")] = ordinal;
      trace_.describe_device(ordinal, device_of_agent(value, host_));
    } else if (section_ == "kernel_symbols") {
      kernels_[number("kernel_id")] = {text_of(member_in(value, "kernel_name")), number("arch_vgpr_count"),
                                       number("accum_vgpr_count")};
    } else if (section_ == "strings" && list_ == "buffer_records") {
      if (member_in(value, "kind") == "NONE") kinds_.clear();
      kinds_.push_back(value);
    } else if (section_ == "strings" && list_ == "marker_api") {
      const auto [message, is_new] = distinct_messages_.insert(text_of(member_in(value, "value")));
      messages_[number("key")] = &*message;
    } else {
      return;
    }
    sections_.insert(section_);
  }

  static int64_t handle_of(const Json& object, const char* key) {
    return number_of(member_in(member_in(object, key), "handle"));
  }

  static Dimensions dimensions_of(const Json& sizes) {
    return {number_of(member_in(sizes, "x")), number_of(member_in(sizes, "y")), number_of(member_in(sizes, "z"))};
  }

  [[nodiscard]] int64_t gpu_of(const Json& object, const char* key) const {
    const auto found = gpus_.find(handle_of(object, key));
    return found != gpus_.end() ? found->second : kUnknown;
  }

  // The names of its kind and of its operation.
  [[nodiscard]] std::pair<std::string, std::string> names_of(const Json& record) const {
    const auto kind = static_cast<uint64_t>(number_of(member_in(record, "kind")));
    const auto operation = static_cast<uint64_t>(number_of(member_in(record, "operation")));
    if (kind >= kinds_.size()) return {};
    const Json& operations = member_in(kinds_[kind], "operations");
    return {text_of(member_in(kinds_[kind], "kind")),
            operations.is_array() && operation < operations.size() ? text_of(operations[operation]) : ""};
  }

  void add_record(const Json& record) {
    if (!wants_records_) return;
    ++records_;
    const auto number = [&](const char* key) { return number_of(member_in(record, key)); };
    const Json& dispatch = member_in(record, "dispatch_info");
    // Before ROCm 7 it tells only the hardware's queue.
    const RocmWork work{{number("start_timestamp"), number("end_timestamp")},
                        gpu_of(dispatch, "agent_id"),
                        value_or(handle_of(record, "stream_id"), value_or(handle_of(dispatch, "queue_id"), 0)),
                        number_of(member_in(member_in(record, "correlation_id"), "internal"))};
    if (list_ == "kernel_dispatch") {
      const auto kernel = kernels_.find(number_of(member_in(dispatch, "kernel_id")));
      if (kernel == kernels_.end() || !known(work.device)) return trace_.count(Anomaly::damaged_events);
      return add_rocm_kernel(trace_, work, kernel->second,
                             {.grid = dimensions_of(member_in(dispatch, "grid_size")),
                              .block = dimensions_of(member_in(dispatch, "workgroup_size")),
                              .shared_bytes = number_of(member_in(dispatch, "group_segment_size")),
                              .local_bytes = number_of(member_in(dispatch, "private_segment_size"))});
    }
    if (list_ != "memory_copy" && !list_.ends_with("_api")) return trace_.count(Anomaly::events_not_imported);
    const auto [kind, operation] = names_of(record);
    if (operation.empty()) return trace_.count(Anomaly::damaged_events);
    if (list_ == "memory_copy") {
      return add_rocm_copy(
          trace_, work, {operation, number("bytes"), gpu_of(record, "src_agent_id"), gpu_of(record, "dst_agent_id")});
    }
    const auto message = messages_.find(work.correlation);
    add_rocm_call(trace_, {work.times, number("thread_id"), kind, operation,
                           message != messages_.end() ? std::string_view(*message->second) : "", work.correlation});
  }

  static constexpr int64_t kGpuAgent = 2;

  ForeignTrace trace_;
  bool wants_records_ = false;
  int64_t records_ = 0;
  int64_t values_held_ = 0;
  std::string section_;
  std::string list_;
  std::set<std::string> sections_;  // that gave names
  std::string host_;
  std::map<int64_t, int64_t> gpus_;  // their numbers, by handle
  std::vector<Json> kinds_;
  std::unordered_map<int64_t, RocmKernel> kernels_;
  std::set<std::string> distinct_messages_;
  std::unordered_map<int64_t, const std::string*> messages_;  // by correlation
};

}  // namespace

SourceFormat rocprofv3_format() {
  return {"rocprofv3's JSON",
          [](const SourceFile& file) {
            constexpr size_t kRoomForSpaces = 64;
            return looks_like_json(file.start) &&
                   holds(file.start.substr(0, kRoomForSpaces), "\"rocprofiler-sdk-tool\"");
          },
          [](const SourceFile& file, Ingest& ingest, const InputPlace& place, const ImportProgress& progress) {
            Rocprofv3Source(file.path, ingest, place).read(progress);
          }};
}

}  // namespace ridgeline
