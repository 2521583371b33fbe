#include "analyzer/steps/stored_steps.h"

#include <algorithm>

namespace ridgeline {
namespace {

constexpr int64_t kStepsSubject = 0;
constexpr int64_t kTotalsSubject = 1;
constexpr size_t kBytesPerBlock = 16'000;

// Calls `visit(field, its likely value)`, where each prediction uses only the step before and fields visited earlier.
// Most fields are then stored as zeros.
template <class Visit>
void for_each_prediction(const Step& previous, const Step& step, const Visit& visit) {
  const auto sum = [](const auto& values) {
    uint64_t total = 0;  // unsigned, so that damaged values wrap around
    for (const int64_t value : values) total += static_cast<uint64_t>(value);
    return total;
  };
  for (int64_t Step::* field : {&Step::number, &Step::kind, &Step::finder, &Step::marker, &Step::device,
                                &Step::launches, &Step::events, &Step::tokens, &Step::input_sizes})
    visit([=](Step& each) -> int64_t& { return each.*field; }, previous.*field);
  visit([](Step& each) -> int64_t& { return each.ledger.accounts.back(); }, sum(step.ledger.idle_by_cause));
  visit([](Step& each) -> int64_t& { return each.gpu_ns; }, step.ledger.accounts.front());
  visit([](Step& each) -> int64_t& { return each.time.from; }, previous.time.to);
  visit([](Step& each) -> int64_t& { return each.time.to; }, step.time.from + sum(step.ledger.accounts));
  visit([](Step& each) -> int64_t& { return each.run.from; }, step.time.from);
  visit([](Step& each) -> int64_t& { return each.run.to; }, step.time.to);
  visit([](Step& each) -> int64_t& { return each.host.from; }, previous.host.to);
  visit([](Step& each) -> int64_t& { return each.host.to; }, step.time.to);
}

Step residue_of(const Step& step, const Step& previous) {
  Step residue = step;
  for_each_prediction(previous, step, [&](const auto& field, uint64_t likely) {
    field(residue) = static_cast<int64_t>(static_cast<uint64_t>(field(residue)) - likely);
  });
  return residue;
}

Step restored(Step step, const Step& previous) {
  for_each_prediction(previous, step, [&](const auto& field, uint64_t likely) {
    field(step) = static_cast<int64_t>(static_cast<uint64_t>(field(step)) + likely);
  });
  return step;
}

constexpr auto kIsAmount = [](int64_t value) { return value >= 0 && value <= kLargestTimeNs / 2; };

bool is_sound(const Ledger& ledger) {
  return std::ranges::all_of(ledger.accounts, kIsAmount) && std::ranges::all_of(ledger.idle_by_cause, kIsAmount);
}

bool is_sound(const Step& step, const Header& header) {
  const auto is_below = [](auto code, size_t count) { return static_cast<uint64_t>(code) < count; };
  const auto is_time = [](TimeRange time) {
    return time.from >= -2 * kLargestTimeNs && time.from <= time.to && time.to < 2 * kLargestTimeNs;
  };
  return is_below(step.activity, kPhaseNames.size()) && is_below(step.warm_up, kWarmUpReasons) &&
         is_below(step.finder, step_finders().size()) && is_below(step.part, header.devices.size() + 1) &&
         (!known(step.device) || is_below(step.device, header.devices.size())) && is_time(step.run) &&
         is_time(step.time) && is_time(step.host) && is_sound(step.ledger) &&
         std::ranges::all_of(std::array{step.number, step.kind, step.launches, step.events, step.recording_ns,
                                        step.tokens, step.padding},
                             kIsAmount) &&
         step.recording_ns <= step.ledger.span_ns();
}

}  // namespace

void StepWriter::add(const Database& database, const Step& step) {
  // A step's devices stay in one block.
  if (block_.size() >= kBytesPerBlock && step.part == 0) write_block(database);
  append_record(block_, residue_of(step, block_.empty() ? Step{} : previous_));
  previous_ = step;
  last_number_ = std::max(last_number_, step.number);
  first_ns_ = value_or(first_ns_, step.run.from);
  adder_.add(step);
}

void StepWriter::write_block(const Database& database) {
  if (!block_.empty())
    write_step_block(database, {process_, kStepsSubject, last_number_, previous_.run.to}, std::exchange(block_, {}));
}

void StepWriter::finish(const Database& database, const Header& header) {
  write_block(database);
  StepTotals totals = std::move(adder_).totals();
  // A recording learns when its program started only at the end.
  PhaseTotal& start_up = totals.phases.at(static_cast<size_t>(Phase::start_up));
  start_up.total_ns += value_or(first_ns_, header.start_ns) - header.start_ns;
  start_up.count = start_up.total_ns > 0 ? 1 : 0;
  std::string bytes;
  append_record<RunTotals>(bytes, totals);
  for (const StepGroup& group : totals.groups) {
    append_record<GroupTotals>(bytes, group);
    append_varint(bytes, std::ssize(group.sample));
    for (const WeightedStep& each : group.sample)
      append_record(bytes, WeightedStep{residue_of(each.step, {}), each.weight});
  }
  write_step_block(database, {process_, kTotalsSubject}, bytes);
}

StepTotals stored_totals(const Database& database, const Header& header, Id process) {
  StepBlockCursor blocks(database, {process, kTotalsSubject});
  VarintReader reader{blocks.next()};
  if (!reader.has_more()) return {};
  StepTotals totals{read_record<RunTotals>(reader)};
  bool are_sound = kIsAmount(totals.rows);
  while (reader.has_more() && are_sound) {
    StepGroup& group = totals.groups.emplace_back(StepGroup{read_record<GroupTotals>(reader)});
    for (int64_t left = reader.number(); left > 0 && !reader.damaged; --left) {
      WeightedStep& each = group.sample.emplace_back(read_record<WeightedStep>(reader));
      each.step = restored(each.step, {});
      are_sound = are_sound && is_sound(each.step, header) && each.weight > 0 &&
                  each.weight <= static_cast<double>(group.count);
    }
    are_sound = are_sound && is_sound(group.first, header) && is_sound(group.last, header) && !group.sample.empty() &&
                std::ranges::all_of(group.slowest, [&](const Step& each) { return is_sound(each, header); });
  }
  if (reader.damaged || !are_sound) database.fail_as_damaged("the totals of its steps cannot be read");
  return totals;
}

StepCursor::StepCursor(const Database& database, const Header& header, Id process, int64_t number, int64_t time_ns)
    : database_(database), header_(header), blocks_(database, {process, kStepsSubject, number, time_ns}) {}

const Step* StepCursor::next() {
  if (!reader_.has_more()) {
    reader_ = {has_ended_ ? "" : blocks_.next()};
    stored_ = {};
    has_ended_ = !reader_.has_more();
    if (has_ended_) return nullptr;
  }
  stored_ = restored(read_record<Step>(reader_), stored_);
  if (reader_.damaged || !is_sound(stored_, header_)) database_.fail_as_damaged("its steps cannot be read");
  if (stored_.activity != Phase::start_up || stored_.kind != 0) return &stored_;
  // The start-up is stored from the process's first event on.
  widened_ = stored_;
  widened_.ledger.add_idle(IdleCause::host_other, stored_.time.from - header_.start_ns);
  widened_.run.from = widened_.time.from = widened_.host.from = header_.start_ns;
  return &widened_;
}

}  // namespace ridgeline
