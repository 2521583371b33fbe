#include "analyzer/analysis/steps/examination.h"

#include <algorithm>

#include "analyzer/base/stable_sort.h"

namespace ridgeline {
namespace {

constexpr int64_t kMostEventsAtOnce = 750'000;
constexpr int64_t kEventsReadTogether = 100'000;
constexpr int64_t kFewestExamined = 4;

double span_of(const WeightedStep& each) { return static_cast<double>(each.step.ledger.span_ns()); }

// Cuts the sample, which is sorted by length, into `count` strata with equal shares of the steps and of their time, and
// takes the middle of each. Steps of very different lengths never stand for each other.
std::vector<WeightedStep> thinned(const StepGroup& group, int64_t count) {
  const std::vector<WeightedStep>& sample = group.sample;
  if (std::ssize(sample) <= count) return sample;
  const auto share = [&](const WeightedStep& each) {
    return each.weight *
           (1 / static_cast<double>(group.count) + span_of(each) / static_cast<double>(group.ledger.span_ns() + 1)) / 2;
  };
  std::vector<WeightedStep> chosen;
  double passed = 0;
  for (size_t first = 0, end = 0; first < sample.size(); first = end) {
    const double limit = (std::floor(passed * static_cast<double>(count) + 0.5) + 1) / static_cast<double>(count);
    double weight = 0;
    double total_ns = 0;
    do {
      passed += share(sample[end]);
      weight += sample[end].weight;
      total_ns += sample[end].weight * span_of(sample[end]);
      ++end;
    } while (end < sample.size() && passed + share(sample[end]) / 2 < limit &&
             span_of(sample[end]) < 2 * span_of(sample[end - 1]));
    const auto nearest =
        std::ranges::min_element(std::span(sample).subspan(first, end - first), {},
                                 [&](const WeightedStep& each) { return std::abs(span_of(each) - total_ns / weight); });
    chosen.push_back({nearest->step, weight});
  }
  return chosen;
}

}  // namespace

StepExaminer::StepExaminer(const Trace& trace, Id process, Visitor visit)
    : trace_(trace), process_(process), visit_(std::move(visit)) {}

void StepExaminer::add(const WeightedStep& step) {
  if (step.step.events > kMostEventsAtOnce) return;
  if (!waiting_.empty()) {
    // Each excerpt begins with a search in every lane, which may cost more than reading on.
    const int64_t cost_of_a_start = 500 + 8 * std::ssize(trace_.header().lanes);
    const auto events_since = [&](const WeightedStep& earlier) {
      return static_cast<double>(step.step.number - earlier.step.number) * static_cast<double>(step.step.events);
    };
    const int64_t usual_ns = std::max<int64_t>(length_of(step.step.host), length_of(waiting_.back().step.host));
    const bool is_far = step.step.host.from - waiting_.back().step.host.to >
                        2 * usual_ns * (step.step.number - waiting_.back().step.number);
    if (is_far || events_since(waiting_.back()) > static_cast<double>(step.step.events + cost_of_a_start) ||
        events_since(waiting_.front()) > kEventsReadTogether)
      finish();
  }
  waiting_.push_back(step);
}

void StepExaminer::finish() {
  for (size_t next = 0; next < waiting_.size();) {
    const TimeRange time{waiting_[next].step.host.from, waiting_.back().step.host.to};
    const AnalysedExcerpt events(trace_, roles_, read_excerpt(trace_, process_, time, 2 * kMostEventsAtOnce));
    const size_t first = next;
    for (; next < waiting_.size() && waiting_[next].step.host.to <= events.excerpt.time.to; ++next)
      visit_(waiting_[next], events);
    next = std::max(next, first + 1);
  }
  waiting_.clear();
}

bool examine(const ProcessSteps& run, const StepGroup& group, int64_t most_events, const StepExaminer::Visitor& visit) {
  StepExaminer examiner(run.trace(), run.process(), visit);
  const Step& like = group.last;
  if (run.options().reads_all) {
    for (ProcessSteps::Cursor cursor(run); const Step* step = cursor.next();) {
      if (step->is_steady() && step->activity == like.activity && step->kind == like.kind &&
          step->device == like.device)
        examiner.add({*step, 1});
    }
    examiner.finish();
    return false;
  }
  std::vector<WeightedStep> chosen =
      thinned(group, std::max(most_events / std::max<int64_t>(like.events, 1), kFewestExamined));
  sort_stably(chosen, {}, [](const WeightedStep& each) { return each.step.number; });
  for (const WeightedStep& each : chosen) examiner.add(each);
  examiner.finish();
  return std::ssize(chosen) < group.count;
}

bool examine_main_or_selected(const ProcessSteps& run, int64_t most_events, const StepExaminer::Visitor& visit) {
  constexpr int kMostStretches = 64;
  if (run.main() != nullptr) return examine(run, *run.main(), most_events, visit);
  StepExaminer examiner(run.trace(), run.process(), visit);
  ProcessSteps::Cursor cursor(run);
  const Step* step = cursor.next();
  for (int count = 0; step != nullptr && count < kMostStretches; step = cursor.next(), ++count) {
    if (step->part == 0) examiner.add({*step, 1});
  }
  examiner.finish();
  return step != nullptr;
}

}  // namespace ridgeline
