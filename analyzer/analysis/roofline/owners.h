// Which operator of a path owns a piece of GPU work: the outermost that has a cost model and launches work itself. A
// modelled operator's time includes the fills and copies of the operators that it calls. Wrappers own nothing.
#pragma once

#include <memory_resource>
#include <set>

#include "analyzer/analysis/roofline/declared_work.h"
#include "analyzer/model/kernels/decoded_names.h"
#include "analyzer/model/operators/collectives.h"
#include "analyzer/model/operators/operator.h"
#include "analyzer/model/operators/tensor.h"
#include "analyzer/query/selection.h"
#include "analyzer/query/whole_calls.h"
#include "analyzer/store/keys.h"

namespace ridgeline {

class Owners {
 public:
  Owners(const Selection& selection, const TotalsByPath& totals, KernelNames& names, Operators& operators);

  struct Owner {
    OperatorLevel level;
    std::optional<Work> work;  // of one call; nothing if no operator on the path has a model, and this is the innermost
    bool counts_a_call;        // exactly one piece of each call's work does
    const Declaration* declaration = nullptr;
    std::string problem;  // why its declared work has no value
  };
  // Nothing for work without an operator.
  std::optional<Owner> of(Id path, const Config& config);

  // The outermost operator that a declaration names, which owns all that it calls. A pattern leaves models alone.
  std::optional<Owner> declared_on(Id path, const Declarations& declarations, bool is_modelled);

  // The collective that a kernel on this path is part of.
  [[nodiscard]] Collective collective_on(Id path, const std::string& distributed_info) const;

 private:
  struct LauncherKey {
    Id label;
    Id arguments;
    bool operator==(const LauncherKey&) const = default;
  };

  // The calls of an operator with equal inputs that launched work themselves.
  struct Launcher {
    explicit Launcher(std::pmr::memory_resource* arena) : calls_by_kernel(arena) {}

    int64_t calls = 0;
    int64_t longest_ns = -1;
    Id longest_kernel = kUnknown;  // its name
    std::pmr::map<Id, int64_t> calls_by_kernel;
    bool was_modelled = false;
    std::optional<Work> work;
    bool is_of_both_types = false;  // fp32 in some calls and tf32 in others
  };

  [[nodiscard]] std::vector<OperatorLevel> operators_on(Id path) const;
  [[nodiscard]] OperatorCall call_at(const OperatorLevel& level, std::optional<ElementType> list_type = {}) const;
  void find_type(Launcher& launcher);
  const Launcher* modelled_launcher(const OperatorLevel& level);
  bool has_model(Id name);

  const Trace& trace_;
  KernelNames& names_;
  Operators& operators_;
  std::unordered_map<Id, bool> has_model_by_name_;
  std::unordered_map<Id, const Declaration*> declarations_by_name_;
  KeyedMap<LauncherKey, DeclaredTotals> declared_;
  std::set<Id> partly_selected_;               // labels
  std::pmr::monotonic_buffer_resource arena_;  // there is a launcher for each shape, and all go at once
  std::pmr::unordered_map<LauncherKey, Launcher, KeyHash> launchers_{&arena_};
};

}  // namespace ridgeline
