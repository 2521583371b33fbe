// What a spool's records refer to outside themselves: compilers' texts in its folder, and the program's own files.
#pragma once

#include <unordered_map>

#include "analyzer/base/files.h"
#include "analyzer/model/programs/hlo_operator.h"
#include "analyzer/model/programs/triton_work.h"
#include "analyzer/sources/spool/native_lines.h"

namespace ridgeline {

// Each is read once. One that is missing or makes no sense gives an operator without work.
class ProgramTexts {
 public:
  explicit ProgramTexts(fs::path spool_folder) : folder_(std::move(spool_folder)) {}

  struct Instruction : HloOperator {
    Site site;
  };
  const Instruction& xla_instruction(int64_t document);

  // `identity` is the same for launches that are alike.
  Work triton_work(int64_t document, const OperatorCall& call, const Dimensions& grid, std::string_view identity);

  // From a spool::SiteDescription, or nothing. Throws DamagedSpool.
  Site site_in(std::string_view description);

 private:
  struct TritonSource {
    std::vector<std::string> names;
    std::optional<TritonKernel> kernel;
  };

  [[nodiscard]] std::string document(int64_t key) const;

  fs::path folder_;
  NativeLines lines_;
  std::unordered_map<int64_t, Instruction> instructions_;
  std::unordered_map<int64_t, TritonSource> kernels_;
  std::unordered_map<std::string, Work> launches_;
};

}  // namespace ridgeline
