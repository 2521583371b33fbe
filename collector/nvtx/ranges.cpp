#include "collector/nvtx/ranges.h"

#include <pthread.h>

#include <atomic>
#include <set>
#include <vector>

#include "collector/nvtx/operators.h"
#include "collector/spool/beats.h"
#include "collector/spool/thread.h"

namespace ridgeline::nvtx {
namespace {

using spool::SpanKind;

// Set in the id of a range that began while not recording, whose end is therefore not recorded either.
constexpr uint64_t kUnrecordedBit = uint64_t{1} << 62;

struct Names {
  std::mutex mutex;
  std::map<std::string, Domain> domains;
  std::set<std::string> strings;
  std::atomic<uint64_t> next_range{1};

  Names() {
    const auto unlock = [] { spool::immortal<Names>().mutex.unlock(); };
    pthread_atfork([] { spool::immortal<Names>().mutex.lock(); }, unlock, unlock);
  }
};

[[maybe_unused]] const bool kHasNames = spool::make_at_load(spool::immortal<Names>);

struct OpenPush {
  int32_t tid;  // that recorded it: 0 if none did, and the parent's after a fork
  Scope scope;
};
using Stacks = std::vector<std::vector<OpenPush>>;  // by domain

// Behind a pthread key rather than thread_local, because programs pop ranges in exit handlers.
std::vector<OpenPush>& open_pushes(const Domain& domain) {
  static const pthread_key_t key = [] {
    pthread_key_t created{};
    pthread_key_create(&created, [](void* stacks) { delete static_cast<Stacks*>(stacks); });
    return created;
  }();
  auto* stacks = static_cast<Stacks*>(pthread_getspecific(key));
  if (stacks == nullptr) {
    stacks = new Stacks;
    pthread_setspecific(key, stacks);
  }
  const auto index = static_cast<size_t>(domain.number);
  if (stacks->size() <= index) stacks->resize(index + 1);
  return (*stacks)[index];
}

// Negative, to stay apart from the correlation ids that calls on the same thread use as keys.
int64_t push_key(const Domain& domain) { return -1 - domain.number; }

std::string category_name(Domain& domain, uint32_t category) {
  if (category == 0) return {};
  const std::lock_guard lock(domain.mutex);
  const auto found = domain.categories.find(category);
  return found != domain.categories.end() ? found->second : std::to_string(category);
}

std::string detail_of(Domain& domain, const Annotation& annotation) {
  constexpr size_t kLongestValue = 4096;
  std::string detail(spool::limited(category_name(domain, annotation.category)));
  // XLA's are whole programs.
  if (annotation.values.empty() || domain.name == kXlaDomain) return detail;
  detail += '\0';
  for (const PayloadValue& value : annotation.values) {
    if (value.text().size() > kLongestValue || detail.size() > spool::kMaxTextBytes)
      spool::count(Anomaly::text_truncated);
    if (detail.size() > spool::kMaxTextBytes) break;
    spool::pack(detail, spool::PayloadField{static_cast<uint64_t>(value.type), value.bits});
    spool::pack_text(detail, value.name);
    spool::pack_text(detail, value.text().substr(0, kLongestValue));
  }
  return detail;
}

int32_t write_begin(Domain& domain, const Annotation& annotation, SpanKind kind, int64_t key) {
  spool::Thread& thread = spool::this_thread();
  spool::Begin record{.tid = thread.id(),
                      .time_ns = spool::now_ns(),
                      .key = key,
                      .payload = annotation.payload,
                      .kind = kind,
                      .api = spool::Api::nvtx,
                      .payload_type = annotation.payload_type};
  thread.stream.append(record, {{&record.name, spool::limited(annotation.message)},
                                {&record.domain, spool::limited(domain.name)},
                                {&record.detail, detail_of(domain, annotation)}});
  return record.tid;
}

void write_end(int32_t tid, int64_t key) {
  spool::End record{.tid = tid, .time_ns = spool::now_ns(), .key = key};
  spool::this_thread().stream.append(record);
}

}  // namespace

Domain& domain_named(const std::string& name) {
  auto& names = spool::immortal<Names>();
  const std::lock_guard lock(names.mutex);
  const auto [entry, is_new] = names.domains.try_emplace(name);
  if (is_new) {
    entry->second.name = name;
    entry->second.number = static_cast<int64_t>(names.domains.size()) - 1;
  }
  return entry->second;
}

const std::string& registered(std::string text) {
  auto& names = spool::immortal<Names>();
  const std::lock_guard lock(names.mutex);
  return *names.strings.insert(std::move(text)).first;
}

void name_category(Domain& domain, uint32_t category, std::string name) {
  const std::lock_guard lock(domain.mutex);
  domain.categories[category] = std::move(name);
}

void name_thread(uint32_t tid, std::string_view name) {
  spool::ThreadName record{.tid = static_cast<int32_t>(tid), .chosen_by_program = 1};
  spool::this_thread().stream.append(record, {{&record.name, spool::limited(name)}});
}

void mark(Domain& domain, const Annotation& annotation) {
  if (spool::recording()) write_begin(domain, annotation, SpanKind::mark, 0);
}

int push(Domain& domain, const Annotation& annotation) {
  std::vector<OpenPush>& open = open_pushes(domain);
  const Scope scope = scope_of(domain, annotation);
  if (scope == Scope::plain || scope == Scope::program) spool::beat_at_start_of_range(annotation.message);
  const bool is_range = spool::recording() && scope != Scope::instruction && scope != Scope::part_of_instruction;
  open.push_back({is_range ? write_begin(domain, annotation, SpanKind::range, push_key(domain)) : 0, scope});
  enter_scope(scope, annotation);
  return static_cast<int>(open.size()) - 1;
}

std::optional<int> push_known_instruction(const Domain& domain, uint64_t raw_key) {
  const std::optional<Scope> scope = enter_known_instruction(raw_key);
  if (!scope) return std::nullopt;
  std::vector<OpenPush>& open = open_pushes(domain);
  open.push_back({0, *scope});
  return static_cast<int>(open.size()) - 1;
}

int pop(const Domain& domain, const Annotation& annotation) {
  std::vector<OpenPush>& open = open_pushes(domain);
  if (open.empty()) {
    if (spool::recording()) spool::count(Anomaly::unmatched_ends);
    return -1;
  }
  leave_scope(open.back().scope, annotation);
  if (const int32_t tid = open.back().tid; tid != 0 && tid == spool::this_thread().tid)
    write_end(tid, push_key(domain));
  open.pop_back();
  return static_cast<int>(open.size());
}

uint64_t start_range(Domain& domain, const Annotation& annotation) {
  const uint64_t id = spool::immortal<Names>().next_range++;
  spool::beat_at_start_of_range(annotation.message);
  if (!spool::recording()) return id | kUnrecordedBit;
  write_begin(domain, annotation, SpanKind::process_range, static_cast<int64_t>(id));
  return id;
}

void end_range(uint64_t id) {
  if (id != 0 && id < kUnrecordedBit) write_end(0, static_cast<int64_t>(id));
}

}  // namespace ridgeline::nvtx
