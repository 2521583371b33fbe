#include "collector/cuda/inspection/configurations.h"

#include <cxxabi.h>

#include <algorithm>
#include <utility>

namespace ridgeline::cuda {
namespace {

// Autotuners launch each candidate a few times in a row.
constexpr int64_t kLaunchesOfWarmUp = 3, kLaunchesOfWarmUpInARow = 8;
constexpr int64_t kLongestWaitInLaunches = 20'000;
constexpr double kShareOfTimeWanted = 0.997;
constexpr size_t kMostChosenAtOnce = 24;
constexpr size_t kTimesKept = 15;
constexpr size_t kMostConfigurations = 20'000, kMostInFlight = 1'000'000, kMostNotedInGraphs = 512;

size_t hash_of(std::string_view symbol, std::initializer_list<size_t> numbers) {
  size_t hash = std::hash<std::string_view>{}(symbol);
  for (const size_t number : numbers) hash = (hash ^ number) * 0x9e3779b97f4a7c15 + (hash >> 29);
  return hash;
}

int64_t usual_ns_of(const Configuration& configuration) {
  std::vector<int64_t> times = configuration.recent_ns;
  std::ranges::sort(times);
  return times.empty() ? 0 : times[(times.size() - 1) / 2];
}

bool is_past_warm_up(const Configuration& configuration) {
  return configuration.launches >= (configuration.follows_itself ? kLaunchesOfWarmUpInARow : kLaunchesOfWarmUp);
}

bool do_the_same_work(const Configuration& a, const Configuration& b) {
  return a.hash_of_sizes == b.hash_of_sizes &&
         inspected::are_alike(static_cast<double>(usual_ns_of(a)), static_cast<double>(usual_ns_of(b)));
}

}  // namespace

Configurations::Configurations(const char* pattern) {
  if (regex_t compiled{}; *pattern != 0 && regcomp(&compiled, pattern, REG_EXTENDED | REG_NOSUB) == 0)
    pattern_ = compiled;
}

Configurations::Handle Configurations::add_launch(const Launch& launch, const CUpti_CallbackData& call) {
  thread_local size_t previous = 0;
  const auto& [x, y, z, block_x, block_y, block_z, shared_bytes] = launch.sizes;
  const size_t sizes = hash_of(
      call.symbolName, {x, y, z, block_x, block_y, block_z, shared_bytes, reinterpret_cast<size_t>(call.context)});
  const std::lock_guard lock(mutex_);
  if (by_place_.size() >= kMostConfigurations)
    std::erase_if(by_place_, [](const auto& entry) { return entry.second->next_pass == 0; });
  if (in_flight_.size() >= kMostInFlight) in_flight_.clear();
  Handle& found = by_place_[hash_of("", {sizes, previous})];
  if (found == nullptr) {
    found = std::make_shared<Configuration>(
        Configuration{launches_, call.symbolName, call.context, sizes, sizes == previous, launches_});
    if (symbols_.insert(hash_of(call.symbolName, {})).second) start_era();
  }
  previous = sizes;
  if (std::exchange(found->era, era_) != era_)
    std::tie(found->launches, found->gpu_ns, found->is_judged) = std::tuple(0, 0, false);
  ++found->launches;
  found->longest_pause = std::max(found->longest_pause, launches_ - found->last_launch);
  found->last_launch = launches_++;
  in_flight_[call.correlationId] = {found, era_};
  return found;
}

void Configurations::add_record(const CUpti_ActivityKernel9& kernel) {
  const std::lock_guard lock(mutex_);
  const auto launch = in_flight_.extract(uint32_t{kernel.correlationId});
  if (launch.empty() || kernel.start == 0 || kernel.end < kernel.start) return;
  Configuration& configuration = *launch.mapped().first;
  const auto ns = static_cast<int64_t>(kernel.end - kernel.start);
  if (launch.mapped().second == configuration.era) configuration.gpu_ns += ns;
  if (configuration.recent_ns.size() == kTimesKept) configuration.recent_ns.erase(configuration.recent_ns.begin());
  configuration.recent_ns.push_back(ns);
  configuration.last_record = kernel;
}

void Configurations::forget_launch(uint32_t correlation) {
  const std::lock_guard lock(mutex_);
  const auto launch = in_flight_.extract(correlation);
  if (!launch.empty()) launch.mapped().first->gpu_ns += usual_ns_of(*launch.mapped().first);
}

// A model's layers repeat within its first step too. A choice made there was too early, so the next one waits longer.
void Configurations::start_era() {
  if (std::exchange(choices_, 0) > 0) shortest_era_ = std::min(2 * (launches_ - start_of_era_), kLongestWaitInLaunches);
  start_of_era_ = launches_;
  ++era_;
}

bool Configurations::calls_for_choice(const Configuration& configuration) const {
  return !configuration.is_judged && is_past_warm_up(configuration) && launches_ - start_of_era_ >= shortest_era_;
}

bool Configurations::has_left(const Configuration& configuration) const {
  const std::lock_guard lock(mutex_);
  return launches_ - configuration.last_launch > 2 * configuration.longest_pause + kLaunchesOfWarmUpInARow;
}

bool Configurations::is_wanted(const Configuration& configuration) const {
  // Waiting for a collective could wait for a launch that this thread has yet to make.
  if (std::ranges::any_of(std::array{"nccl", "nvshmem"},
                          [&](const char* part) { return configuration.symbol.find(part) != std::string::npos; }))
    return false;
  if (!pattern_) return true;
  const std::unique_ptr<char, decltype(&std::free)> name(
      abi::__cxa_demangle(configuration.symbol.c_str(), nullptr, nullptr, nullptr), std::free);
  return regexec(&*pattern_, name != nullptr ? name.get() : configuration.symbol.c_str(), 0, nullptr, 0) == 0;
}

std::vector<Configurations::Handle> Configurations::choose(CUcontext context, size_t passes) {
  const std::lock_guard lock(mutex_);
  ++choices_;
  // Those that do the same work count together, and one stands for them.
  struct Group {
    Handle first;
    int64_t gpu_ns = 0;
  };
  std::unordered_map<size_t, std::vector<Group>> by_sizes;
  double left_ns = 0;
  for (const auto& [place, each] : by_place_) {
    if (each->context != context) continue;
    const bool is_current = each->era == era_;
    each->is_judged = is_current && is_past_warm_up(*each);
    // What follows a kernel that has run only once may never come again.
    const bool repeats = is_current && each->launches > 1;
    if (each->recent_ns.empty() || (!repeats && each->next_pass == 0) || !is_wanted(*each)) continue;
    std::vector<Group>& groups = by_sizes[each->hash_of_sizes];
    auto group = std::ranges::find_if(
        groups, [&, &own = each](const Group& other) { return do_the_same_work(*other.first, *own); });
    if (group == groups.end()) group = groups.insert(group, {each});
    const auto standing = [&](const Configuration& one) {
      return std::tuple(one.next_pass, one.era, one.launches, -one.number);
    };
    if (standing(*each) > standing(*group->first)) group->first = each;
    group->gpu_ns += is_current ? each->gpu_ns : 0;
    left_ns += is_current ? static_cast<double>(each->gpu_ns) : 0;
  }
  std::vector<Group> costliest;
  for (const auto& [sizes, groups] : by_sizes) costliest.insert(costliest.end(), groups.begin(), groups.end());
  std::ranges::sort(costliest, std::greater{},
                    [](const Group& each) { return std::pair(each.gpu_ns, each.first->number); });
  const double negligible_ns = pattern_ ? 0 : (1 - kShareOfTimeWanted) * left_ns;
  std::vector<Handle> chosen;
  for (size_t i = 0; i < std::min(costliest.size(), kMostChosenAtOnce) && left_ns > negligible_ns; ++i) {
    left_ns -= static_cast<double>(costliest[i].gpu_ns);
    if (costliest[i].first->next_pass < passes) chosen.push_back(costliest[i].first);
  }
  return chosen;
}

CUpti_ActivityKernel9 Configurations::usual_record(const Configuration& configuration) const {
  const std::lock_guard lock(mutex_);
  CUpti_ActivityKernel9 record = configuration.last_record;
  record.name = configuration.symbol.c_str();
  record.end = record.start + usual_ns_of(configuration);
  return record;
}

bool Configurations::is_new_in_graph(const CUpti_ActivityKernel9& kernel) {
  if (kernel.graphNodeId == 0 || kernel.name == nullptr || kernel.start == 0) return false;
  const std::lock_guard lock(mutex_);
  return in_graphs_.size() < kMostNotedInGraphs && in_graphs_.insert(hash_of(kernel.name, {})).second;
}

void Configurations::clear() {
  const std::lock_guard lock(mutex_);
  by_place_.clear();
  in_flight_.clear();
  in_graphs_.clear();
  choices_ = 0;
}

}  // namespace ridgeline::cuda
