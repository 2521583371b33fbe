#include "analyzer/sources/spool/program_texts.h"

#include <fcntl.h>

#include "analyzer/model/programs/scanning.h"
#include "analyzer/model/programs/xla_site.h"
#include "analyzer/sources/spool/bytes.h"

namespace ridgeline {
namespace {

template <class Map>
void forget_all_beyond(size_t most, Map& remembered) {
  if (remembered.size() >= most) remembered.clear();
}

}  // namespace

std::string ProgramTexts::document(int64_t key) const {
  const Mapping file(open_file(folder_ / (std::to_string(key) + spool::kDocumentExtension), O_RDONLY | O_NONBLOCK),
                     false);
  return {file.bytes().data(), std::min(file.bytes().size(), spool::kMaxDocumentBytes)};
}

const ProgramTexts::Instruction& ProgramTexts::xla_instruction(int64_t key) {
  if (const auto found = instructions_.find(key); found != instructions_.end()) return found->second;
  forget_all_beyond(50'000, instructions_);
  const std::string whole = document(key);
  std::string_view rest = whole;
  std::array<std::string_view, 4> texts;
  for (std::string_view& text : texts) text = scanning::take_until(rest, '\0');
  Instruction instruction{operator_of_hlo(texts[0], texts[1])};
  instruction.site = site_of_xla_instruction(instruction.name_stack, texts[2], texts[3]);
  return instructions_[key] = std::move(instruction);
}

Work ProgramTexts::triton_work(int64_t key, const OperatorCall& call, const Dimensions& grid,
                               std::string_view identity) {
  forget_all_beyond(20'000, launches_);
  const auto [launch, is_new_launch] = launches_.try_emplace(std::string(identity));
  if (!is_new_launch) return launch->second;
  forget_all_beyond(500, kernels_);
  const auto [entry, is_new] = kernels_.try_emplace(key);
  TritonSource& source = entry->second;
  if (is_new) {
    const std::string whole = document(key);
    std::string_view ir = whole;
    for (std::string_view names = scanning::take_until(ir, '\n'); !names.empty();)
      source.names.emplace_back(scanning::take_until(names, ' '));
    source.kernel = parse_triton_ir(ir);
  }
  return launch->second = source.kernel ? work_of_triton_launch(*source.kernel, source.names, call, grid) : Work{};
}

Site ProgramTexts::site_in(std::string_view description) {
  if (description.empty()) return {};
  ByteReader reader(description);
  Site site{.line = reader.take<spool::SiteDescription>().line};
  for (std::string* text : {&site.file, &site.module, &site.stack}) *text = reader.take_text();
  std::vector<StackFrame> frames;
  while (!reader.empty()) {
    const auto frame = reader.take<spool::NativeFrame>();
    const std::string_view path = reader.take_text();
    frames.push_back({std::string(path.empty() && !frames.empty() ? frames.back().path : path), frame.return_address});
  }
  return frames.empty() ? site : lines_.site_of(frames);
}

}  // namespace ridgeline
