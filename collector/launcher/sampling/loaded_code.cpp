#include "collector/launcher/sampling/loaded_code.h"

#include <cxxabi.h>
#include <fmt/format.h>

#include "analyzer/base/signature.h"
#include "schemas/spool.h"

namespace ridgeline::launcher {
namespace {

constexpr size_t kMostNativeFrames = 64;
constexpr size_t kMostPlaces = 200'000;
constexpr int64_t kAgeOfFilesNs = 100'000'000;

// libdw's own search for separate files may ask a server.
const Dwfl_Callbacks kFindOnlyLoadedFiles{
    dwfl_linux_proc_find_elf,
    [](Dwfl_Module*, void**, const char*, Dwarf_Addr, const char*, const char*, GElf_Word, char**) { return -1; },
    nullptr, nullptr};

std::string file_of(Dwfl_Module* module) {
  const char* name = dwfl_module_info(module, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr, nullptr);
  return name != nullptr ? name : "";
}

std::string function_named(const char* symbol) {
  const std::unique_ptr<char, decltype(&std::free)> plain(abi::__cxa_demangle(symbol, nullptr, nullptr, nullptr),
                                                          std::free);
  const std::string name = plain != nullptr && symbol[0] == '_' ? signature_of(plain.get()).function : symbol;
  return name.substr(0, name.find_first_of("@."));
}

}  // namespace

LoadedCode::LoadedCode(pid_t pid) : pid_(pid), dwfl_(dwfl_begin(&kFindOnlyLoadedFiles), dwfl_end) {
  std::error_code ignored;
  program_ = fs::read_symlink(fmt::format("/proc/{}/exe", pid), ignored);
  read_files();
  static constexpr Dwfl_Thread_Callbacks kFromState{
      .next_thread = [](Dwfl*, void*, void**) -> pid_t { return 0; },
      .get_thread = [](Dwfl*, pid_t, void* self, void** of_thread) { return (*of_thread = self) != nullptr; },
      .memory_read =
          [](Dwfl*, Dwarf_Addr address, Dwarf_Word* word, void* self) {
            const std::optional<uint64_t> found = static_cast<LoadedCode*>(self)->state_->word_at(address);
            *word = found.value_or(0);
            return found.has_value();
          },
      .set_initial_registers =
          [](Dwfl_Thread* thread, void* self) {
            const NativeState& state = *static_cast<LoadedCode*>(self)->state_;
            for (const auto& [number, value] : state.registers) dwfl_thread_state_registers(thread, number, 1, &value);
            dwfl_thread_state_register_pc(thread, state.pc);
            return true;
          }};
  can_unwind_ = dwfl_attach_state(dwfl_.get(), nullptr, pid, &kFromState, this);
}

void LoadedCode::read_files() {
  std::error_code ignored;
  // A process that has ended would seem to have none, and its last samples still need them.
  if (read_files_ns_ != 0 && !fs::exists(fmt::format("/proc/{}/root", pid_), ignored)) return;
  dwfl_report_begin(dwfl_.get());
  dwfl_linux_proc_report(dwfl_.get(), pid_);
  dwfl_report_end(dwfl_.get(), nullptr, nullptr);
  read_files_ns_ = spool::now_ns();
}

std::optional<LoadedCode::Symbol> LoadedCode::find(std::string_view name,
                                                   const std::function<bool(const std::string&)>& is_wanted) {
  std::vector<Dwfl_Module*> modules;
  const auto add = [](Dwfl_Module* module, void**, const char*, Dwarf_Addr, void* all) {
    static_cast<std::vector<Dwfl_Module*>*>(all)->push_back(module);
    return int{DWARF_CB_OK};
  };
  dwfl_getmodules(dwfl_.get(), add, &modules, 0);
  for (Dwfl_Module* module : modules) {
    const std::string file = fs::path(file_of(module)).filename();
    for (int i = is_wanted(file) ? dwfl_module_getsymtab(module) : 0; i-- > 0;) {
      GElf_Sym symbol{};
      GElf_Addr address = 0;
      const char* own = dwfl_module_getsym_info(module, i, &symbol, &address, nullptr, nullptr, nullptr);
      if (own != nullptr && own == name && symbol.st_shndx != SHN_UNDEF) return Symbol{file, address, start_of(module)};
    }
  }
  return std::nullopt;
}

const SymbolTable& LoadedCode::symbols_of(Dwfl_Module* module) {
  // A job's workers have the same libraries.
  thread_local std::map<std::pair<std::string, int>, std::weak_ptr<const SymbolTable>> of_any_process;
  std::shared_ptr<const SymbolTable>& own = symbols_[file_of(module)];
  if (own != nullptr) return *own;
  std::weak_ptr<const SymbolTable>& shared = of_any_process[{file_of(module), dwfl_module_getsymtab(module)}];
  if (own = shared.lock(); own == nullptr) shared = own = std::make_shared<SymbolTable>(module);
  return *own;
}

const LoadedCode::Place& LoadedCode::place_at(uint64_t address) {
  static const Place kNowhere;
  if (const auto found = places_.find(address); found != places_.end()) return found->second;
  Dwfl_Module* module = dwfl_addrmodule(dwfl_.get(), address);
  GElf_Addr bias = 0;
  if (module == nullptr || dwfl_module_getelf(module, &bias) == nullptr) return kNowhere;
  if (places_.size() >= kMostPlaces) places_.clear();
  const std::string file = file_of(module);
  const char* symbol = symbols_of(module).name_at(module, address);
  Place place{symbol != nullptr ? function_named(symbol) : fs::path(file).filename().string(),
              lines_.users_lines_at({file, address - bias + 1})};
  // A program without lines still has names. Those of a runtime that is linked into it are not the user's.
  if (place.own_lines.empty() && symbol != nullptr && file == program_ && !lines_.has_lines(file) &&
      std::ranges::none_of(std::array{"_start", "__", "cuda", "libcudart"},
                           [&](const char* start) { return place.symbol.starts_with(start); }))
    place.own_lines.push_back({.function = place.symbol});
  return places_[address] = std::move(place);
}

SampledStack LoadedCode::stack_of(const NativeState& state, uint64_t interpreter) {
  if (spool::now_ns() - read_files_ns_ > kAgeOfFilesNs && dwfl_addrmodule(dwfl_.get(), state.pc) == nullptr)
    read_files();
  struct Walk {
    Dwfl* code;
    Dwfl_Module* last;
    std::vector<uint64_t> addresses;

    bool add(uint64_t address) {
      if (last != nullptr && dwfl_addrmodule(code, address) == last) return false;
      addresses.push_back(address);
      return addresses.size() < kMostNativeFrames;
    }
  } walk{dwfl_.get(), interpreter != 0 ? dwfl_addrmodule(dwfl_.get(), interpreter) : nullptr};
  const auto add = [](Dwfl_Frame* frame, void* data) {
    Dwarf_Addr pc = 0;
    Walk& so_far = *static_cast<Walk*>(data);
    // An outer frame has the address after its call.
    return int{dwfl_frame_pc(frame, &pc, nullptr) && so_far.add(so_far.addresses.empty() ? pc : pc - 1)
                   ? DWARF_CB_OK
                   : DWARF_CB_ABORT};
  };
  state_ = &state;
  if (can_unwind_) dwfl_getthread_frames(dwfl_.get(), pid_, add, &walk);
  state_ = nullptr;
  if (walk.addresses.empty() && !walk.add(state.pc)) return {};
  SampledStack stack{.leaf = place_at(state.pc).symbol};
  for (const uint64_t address : walk.addresses)
    std::ranges::copy(place_at(address).own_lines, std::back_inserter(stack.own_frames));
  return stack;
}

}  // namespace ridgeline::launcher
