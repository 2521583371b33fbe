// Gathers a selection's GPU work into the roofline's rows.
#include <tuple>

#include "analyzer/analysis/kernels/kernel_groups.h"
#include "analyzer/analysis/roofline/declared_work.h"
#include "analyzer/analysis/roofline/measurement.h"
#include "analyzer/analysis/roofline/owners.h"
#include "analyzer/analysis/roofline/row_set.h"
#include "analyzer/base/stable_sort.h"
#include "analyzer/model/costs/cost_models.h"
#include "analyzer/model/kernels/occupancy.h"
#include "analyzer/store/sampled_totals.h"

namespace ridgeline {
namespace {

using RowKind = RooflineRow::Kind;
// Products of equal shapes can differ in kind, by their strides, masks or precision.
RowVariant variant_of(const std::optional<Work>& work) {
  if (!work || !work->is_product) return {};
  return Amounts{work->flops, static_cast<double>(work->type)};
}

// Devices of one model share rows.
std::vector<Id> first_of_each_model(const Header& header) {
  std::map<std::tuple<std::string, std::string, std::string, Fields<DeviceProperties>>, Id> firsts;
  std::vector<Id> ids;
  for (const Device& device : header.devices) {
    ids.push_back(firsts
                      .try_emplace({device.api, device.name, device.calibration,
                                    std::bit_cast<Fields<DeviceProperties>>(device.properties)},
                                   ids.size())
                      .first->second);
  }
  return ids;
}

// What every path that leads to a configuration shares.
struct ConfigFacts {
  Config config;
  std::string name;
  size_t identity = 0;  // equal values may be stored under several ids, and this is the same for them all
  bool communicates = false;
  const Declaration* declaration = nullptr;
};

std::unordered_map<Id, ConfigFacts> facts_of_configs(const Trace& trace, const TotalsByPath& totals,
                                                     const Declarations& declarations) {
  std::unordered_map<Id, ConfigFacts> all;
  std::map<std::tuple<std::string, std::string, std::string, Fields<LaunchShape>>, std::vector<Id>> by_value;
  for (const auto& [key, each] : totals) {
    const auto [entry, is_new] = all.try_emplace(key.config);
    if (!is_new) continue;
    ConfigFacts& facts = entry->second;
    const Config& config = facts.config = trace.config(key.config);
    facts.name = trace.text(config.name);
    by_value[{facts.name, trace.text(config.program), trace.text(config.buffer_sizes),
              std::bit_cast<Fields<LaunchShape>>(config.shape)}]
        .push_back(key.config);
    if (config.kind != WorkKind::kernel) continue;
    facts.communicates = is_communication_kernel(facts.name);
    facts.declaration = declaration_for(declarations, facts.name, trace.text(config.build_options));
  }
  for (size_t identity = 0; const auto& [value, ids] : by_value) {
    ++identity;
    for (const Id id : ids) all[id].identity = identity;
  }
  return all;
}

void add_work(RooflineRow& row, const Work& work, int64_t times) {
  Work& sum = row.performance.work;
  add_times(sum.flops, work.flops, times);
  add_times(sum.bytes, work.bytes, times);
  sum.type = work.type;
  sum.is_product = work.is_product;
  sum.outputs = work.outputs;
}

void add_short_names(const Trace& trace, std::span<RooflineRow> rows) {
  using Key =
      std::tuple<std::string_view, Id, Id, bool>;  // a name, a program, its options, and whether it is an operator
  std::map<Key, std::vector<RooflineRow*>> namesakes;
  for (RooflineRow& row : rows) {
    const Config config = row.kind == RowKind::kernel ? row.kernels[0].config : Config{};
    namesakes[{row.name, config.program, config.build_options, row.kind == RowKind::op}].push_back(&row);
  }
  std::vector<KernelIdentity> identities;
  for (const auto& [key, group] : namesakes)
    identities.push_back({group[0]->name, trace.text(std::get<1>(key)), trace.text(std::get<2>(key))});
  std::vector<std::string> names = short_names_of(identities);
  for (size_t i = 0; const auto& [key, group] : namesakes) {
    if (group[0]->kind == RowKind::op || means(group[0]->name, Meaning::builtin)) names[i] = group[0]->name;
    ++i;
  }
  // A builtin loses its scope, unless a kernel or an operator of the user's own is called "mm" too.
  const std::set<std::string_view> taken(names.begin(), names.end());
  for (size_t i = 0; const auto& [key, group] : namesakes) {
    const std::string_view name = group[0]->name;
    const std::string_view bare = without_prefix(name, Meaning::builtin);
    const std::string_view short_name = bare != name && !taken.contains(bare) ? bare : names[i];
    for (RooflineRow* row : group) row->short_name = short_name;
    ++i;
  }
}

class Gathering {
 public:
  Gathering(const Selection& selection, Declarations declarations)
      : trace_(selection.trace()),
        declarations_(std::move(declarations)),
        calls_(selection,
               [&](const Label& label) {
                 const std::string name = trace_.text(label.name);
                 return has_cost_model(name) || declaration_for_operator(declarations_, name) != nullptr;
               }),
        totals_(calls_.totals()),
        owners_(selection, totals_, names_, operators_),
        models_(first_of_each_model(trace_.header())),
        configs_(facts_of_configs(trace_, totals_, declarations_)),
        has_samples_(has_samples(trace_.header())),
        sampled_(has_samples_ ? selection.sampled_totals() : TotalsMap<SampledTotals>()) {
    if (was_inspected(trace_.header())) inspections_.emplace(trace_);
  }

  Roofline finish() {
    work_.reserve(totals_.size());
    for (const auto& [key, totals] : totals_) add(key, totals);
    for (const auto& [key, declared] : declared_totals(calls_, declared_)) add_declared(key, declared);
    Roofline roofline;
    std::map<Id, std::shared_ptr<const Roofs>> roofs;
    for (size_t position = 0; RooflineRow& row : rows_.rows()) {
      std::shared_ptr<const Roofs>& own = roofs[row.device];
      if (own == nullptr)
        own = std::make_shared<Roofs>(roofline.roofs[row.device] = roofs_of(trace_.header().devices.at(row.device)));
      row.roofs = own;
      finish(row, position++);
      roofline.totals.add(row);
    }
    // Declared work came last.
    if (!declared_.empty())
      std::ranges::sort(work_, {}, [](const Roofline::GatheredWork& each) { return path_order(each.key); });
    for (size_t i = 0; i < work_.size(); ++i)
      work_[i].previous = std::exchange(rows_.rows()[work_[i].row].last_work, i);
    roofline.work = std::move(work_);
    add_short_names(trace_, rows_.rows());
    rows_.move_to(roofline);
    std::ranges::copy_if(declarations_, std::back_inserter(roofline.unused),
                         [&](const Declaration& each) { return !used_.contains(each.kernel); });
    return roofline;
  }

 private:
  RooflineRow& add_to_row(RooflineRow&& like, const RowVariant& variant, const PathKey& key, const PathTotals& totals) {
    like.device = models_.at(key.device);
    const size_t position = rows_.position_for(std::move(like), variant);
    RooflineRow& row = rows_.rows()[position];
    const ConfigFacts& facts = configs_.at(key.config);
    work_.push_back({key, position});
    if (totals.gpu_ns > row.longest_path_ns)
      std::tie(row.longest_path, row.longest_path_ns) = std::tie(key.path, totals.gpu_ns);
    accumulate(row.performance.gpu_ns, totals.gpu_ns);
    if (const auto found = sampled_.find(key); found != sampled_.end())
      samples_by_row_[position].merge(
          in_warpgroup_cycles(found->second, names_.of(facts.config.name), facts.config.shape));
    if (facts.config.kind != WorkKind::kernel) return row;
    auto kernel = std::ranges::lower_bound(row.kernels, facts.identity, {}, &RooflineRow::Kernel::identity);
    if (kernel == row.kernels.end() || kernel->identity != facts.identity)
      kernel = row.kernels.insert(kernel, {.config = facts.config, .identity = facts.identity});
    accumulate(kernel->calls, totals.calls);
    accumulate(kernel->gpu_ns, totals.gpu_ns);
    accumulate(row.kernel_ns, totals.gpu_ns);
    accumulate(row.waiting_ns, totals.waiting_ns);
    return row;
  }

  void add(const PathKey& key, const PathTotals& totals) {
    const ConfigFacts& facts = configs_.at(key.config);
    if (!facts.config.stays_on_device()) return;
    const std::optional<Owners::Owner> owner = owners_.of(key.path, facts.config);
    if (facts.communicates) return add_collective(key, totals, !owner || owner->counts_a_call);
    const bool is_trial = !owner && key.path > 0 && trace_.operator_path(key.path)[0].pass == Pass::compilation;
    // A name that fits both is the kernel's.
    const std::optional<Owners::Owner> declared =
        owner && !declarations_.empty() ? owners_.declared_on(key.path, declarations_, owner->work.has_value())
                                        : std::nullopt;
    if (is_trial) {
      accumulate(add_to_row({.kind = RowKind::autotuning, .name = facts.name}, {}, key, totals).performance.calls,
                 totals.calls);
    } else if (declared && declared->declaration != facts.declaration) {
      used_.insert(declared->declaration->kernel);
      add_to_operator(key, totals, with_rest_of_model(*declared, *owner));
    } else if (facts.declaration != nullptr && (!owner || takes(*owner, *facts.declaration))) {
      if (owner && !facts.declaration->type) arithmetic_of_declared_[key] = arithmetic_of(*owner);
      used_.insert(facts.declaration->kernel);
      declared_[key] = facts.declaration;
      totals_of_declared_[key] = totals;
    } else if (owner) {
      add_to_operator(key, totals, *owner);
    } else if (facts.config.kind == WorkKind::kernel) {
      const std::optional<double> footprint = footprint_of(trace_, facts.config);
      add_work(add_kernel(key, totals, footprint ? Basis::footprint : Basis::unknown), {.bytes = footprint},
               totals.calls);
    }
  }

  // What the user says of a kernel goes before what was worked out from its IR or its library's call.
  bool takes(const Owners::Owner& owner, const Declaration& of_kernel) const {
    const bool is_exact = of_kernel.kernel.find('*') == std::string::npos;
    return owner.level.pass != Pass::compilation &&
           (!owner.work || (is_exact && !has_cost_model(trace_.text(trace_.label(owner.level.label).name))));
  }

  // Only its type, and whether it is a product.
  Work arithmetic_of(const Owners::Owner& owner) {
    if (owner.work) return {.type = owner.work->type, .is_product = owner.work->is_product};
    for (const OperatorInput& input : *operators_.of(owner.level.label).inputs) {
      if (const std::optional<ElementType> type = element_type_named(input.type)) return {.type = type->in_products};
    }
    return {};
  }

  static Owners::Owner with_rest_of_model(Owners::Owner declared, const Owners::Owner& modelled) {
    if (!declared.work || !modelled.work || declared.level.label != modelled.level.label) return declared;
    Work work = *modelled.work;
    if (declared.work->flops) work.flops = declared.work->flops;
    if (declared.work->bytes) work.bytes = declared.work->bytes;
    work.type = declared.declaration->type.value_or(work.type);
    declared.work = work;
    return declared;
  }

  RooflineRow& add_kernel(const PathKey& key, const PathTotals& totals, Basis basis) {
    const ConfigFacts& facts = configs_.at(key.config);
    RooflineRow& row =
        add_to_row({.kind = RowKind::kernel, .name = facts.name, .basis = basis}, facts.identity, key, totals);
    accumulate(row.performance.calls, totals.calls);
    return row;
  }

  // Without declared bytes, a footprint is still better than nothing.
  void add_declared(const PathKey& key, const DeclaredTotals& declared) {
    const PathTotals& totals = totals_of_declared_.at(key);
    const std::optional<double> footprint =
        declared.work.bytes ? std::nullopt : footprint_of(trace_, configs_.at(key.config).config);
    const Basis basis = declared.problem.empty() ? Basis::declared : Basis::unknown;
    RooflineRow& row = add_kernel(key, totals, footprint ? Basis::footprint : basis);
    add_work(row, {.bytes = footprint}, totals.calls);
    Work work = declared.work;
    if (const auto found = arithmetic_of_declared_.find(key); found != arithmetic_of_declared_.end())
      std::tie(work.type, work.is_product) = std::tie(found->second.type, found->second.is_product);
    add_work(row, work, 1);
    work_.back().flops = declared.work.flops;
    row.problem = declared.problem;
    row.lacks_arguments = declared.lacks_arguments;
  }

  void add_to_operator(const PathKey& key, const PathTotals& totals, const Owners::Owner& owner) {
    const Operator called = operators_.of(owner.level.label);
    // PyTorch's traces leave long lists of tensors blank.
    const bool has_tensors = std::ranges::any_of(*called.inputs, &OperatorInput::is_tensor);
    RooflineRow& row = add_to_row({.kind = owner.level.pass == Pass::compilation ? RowKind::autotuning : RowKind::op,
                                   .name = operator_name(trace_, trace_.label(owner.level.label)),
                                   .inputs = has_tensors ? called.shapes : InputShapes{},
                                   .basis = !owner.work                    ? Basis::unknown
                                            : owner.declaration != nullptr ? Basis::declared
                                                                           : Basis::modelled},
                                  variant_of(owner.work), key, totals);
    if (!owner.problem.empty()) row.problem = owner.problem;
    if (!owner.counts_a_call) return;
    accumulate(row.performance.calls, totals.calls);
    if (!owner.work) return;
    add_work(row, *owner.work, totals.calls);
    add_times(work_.back().flops, owner.work->flops, totals.calls);
  }

  void add_collective(const PathKey& key, const PathTotals& totals, bool starts_call) {
    const Header& header = trace_.header();
    const Collective collective =
        owners_.collective_on(key.path, header.sources.at(header.devices.at(key.device).source).distributed_info);
    RooflineRow& row = add_to_row({.kind = RowKind::collective,
                                   .name = collective.name.empty() ? configs_.at(key.config).name : collective.name,
                                   .message_bytes = collective.bytes,
                                   .basis = collective.bytes ? Basis::modelled : Basis::unknown},
                                  Amounts{collective.bytes, collective.bus_bytes}, key, totals);
    if (collective.bytes && !starts_call) return;
    accumulate(row.performance.calls, totals.calls);
    add_work(row, {.bytes = collective.bytes}, totals.calls);
    add_times(row.bus_bytes, collective.bus_bytes, totals.calls);
  }

  // What its tensor cores would multiply, as far as anything says.
  std::optional<NumberType> type_in_products(const RooflineRow& row) {
    if (row.performance.work.is_product || row.basis == Basis::declared) return row.performance.work.type;
    return row.kernels.empty() ? std::nullopt : names_.of(row.kernels[0].config.name).type;
  }

  void finish(RooflineRow& row, size_t position) {
    sort_stably(row.kernels, std::greater{},
                [](const RooflineRow::Kernel& kernel) { return kernel.gpu_ns / kernel.calls; });
    if (!row.kernels.empty()) row.performance.blocks = blocks_of(row.kernels[0].config.shape);
    const DeviceProperties& device = trace_.header().devices.at(row.device).properties;
    if (has_samples_) apply_samples(samples_by_row_[position], device, type_in_products(row), row);
    if (inspections_) apply_inspections(*inspections_, row);
    if (row.kind == RowKind::collective) {
      row.verdict = {Bound::communication};
    } else if (row.basis == Basis::footprint) {
      const bool has_buffers = trace_.header().devices.at(row.device).api == "OpenCL";
      row.verdict = judge_footprint(row.performance, *row.roofs, device.sms, has_buffers);
    } else {
      row.verdict = judge(row.performance, *row.roofs, device.sms);
    }
    if (row.kernel_at_fault() != nullptr && row.verdict.bound != Bound::latency) row.verdict.bound = Bound::neither;
  }

  const Trace& trace_;
  Declarations declarations_;
  WholeCalls calls_;
  TotalsByPath totals_;
  KernelNames names_{trace_};
  Operators operators_{trace_};
  Owners owners_;
  std::vector<Id> models_;  // by device
  std::unordered_map<Id, ConfigFacts> configs_;
  bool has_samples_;
  TotalsMap<SampledTotals> sampled_;
  std::optional<Inspections> inspections_;
  KeyedMap<PathKey, const Declaration*> declared_;
  TotalsMap<PathTotals> totals_of_declared_;
  KeyedMap<PathKey, Work> arithmetic_of_declared_;
  std::set<std::string> used_;
  RowSet rows_{totals_.size()};
  std::vector<Roofline::GatheredWork> work_;
  std::unordered_map<size_t, SampledTotals> samples_by_row_;
};

}  // namespace

Roofline roofline_of(const Selection& selection, const Declarations& declared) {
  Declarations declarations = parse_declarations(selection.trace().header().declared_work);
  declarations.insert(declarations.end(), declared.begin(), declared.end());
  return Gathering(selection, std::move(declarations)).finish();
}

}  // namespace ridgeline
