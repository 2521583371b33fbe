// A compiled program of XLA's, from the HloProto that a profile keeps.
#pragma once

#include <unordered_map>

#include "analyzer/model/programs/hlo_operator.h"
#include "analyzer/store/sites.h"

namespace ridgeline {

// It refers to the bytes that it was made from. Damage throws a protozero::exception.
class HloModule {
 public:
  // An instruction that starts work on the GPU.
  struct Launcher {
    std::string_view proto;
    size_t computation = 0;
    size_t position = 0;      // in that computation's schedule
    bool is_library = false;  // so its kernels are not named after it
    uint64_t signature = 0;   // the same for fusions that may share a kernel
    bool has_twin = false;
  };

  explicit HloModule(std::string_view hlo_proto);

  // By its own name, or by that of its kernel. Null if there is none.
  [[nodiscard]] const Launcher* find(std::string_view name) const;
  [[nodiscard]] const std::vector<Launcher>& schedule_of(const Launcher& launcher) const {
    return computations_[launcher.computation].schedule;
  }
  [[nodiscard]] HloOperator operator_of(const Launcher& launcher) const;
  [[nodiscard]] Site site_of(const Launcher& launcher) const;

 private:
  struct Computation {
    std::string_view proto;
    std::unordered_map<uint32_t, std::string_view> instructions;  // by the part of their id that is their own
    std::vector<Launcher> schedule;
  };

  void add_schedule(size_t computation, const std::vector<int64_t>& ids);
  [[nodiscard]] const Computation* callee_of(std::string_view instruction) const;

  std::vector<Computation> computations_;
  std::unordered_map<int64_t, size_t> positions_;  // of computations, by id
  std::unordered_map<std::string, std::pair<size_t, size_t>> by_name_;
  std::vector<std::string_view> files_, locations_, frames_;
};

}  // namespace ridgeline
