#include "collector/torch/python_stack.h"

#include <algorithm>
#include <map>
#include <mutex>
#include <ranges>
#include <unordered_map>

#include "collector/spool/session.h"
#include "collector/spool/stream.h"
#include "collector/torch/python_api.h"

namespace ridgeline::torch {
namespace {

constexpr size_t kMostRemembered = 20'000;
constexpr size_t kMostListedBytes = 16 << 10;
// Containers such as ModuleList lie between a module and the one that calls it.
constexpr int kDeepestUncalledModules = 4;

std::atomic<bool> is_reading{false};

std::vector<std::string>& installed_folders() { return spool::immortal<std::vector<std::string>>(); }

bool is_users(std::string_view file) {
  // Such as "<frozen runpy>" or "<eval_with_key>"; but what is typed is the user's.
  if (file.starts_with('<'))
    return file == "<stdin>" || file.starts_with("<python-input") || file.starts_with("<ipython-input");
  const auto holds = [&](std::string_view part) { return file.find(part) != std::string_view::npos; };
  return !holds("/site-packages/") && !holds("/dist-packages/") && !holds("/torchinductor_") &&
         std::ranges::none_of(installed_folders(), [&](const std::string& folder) { return file.starts_with(folder); });
}

std::string attribute_text(PyObject* object, const char* name) {
  return std::string(text_of(owned(python().attribute(object, name)).get()));
}

PyReference children_of(PyObject* module) {
  static PyObject* const kChildren = python().make_text("_modules");
  return owned(python().plain_attribute(module, kChildren));
}

// Layers get removed, and a freed module's address is used again.
bool still_leads_to(PyObject* parent, std::string_view path, const PyObject* child) {
  if (path.empty()) return parent == child;
  const std::string name(path.substr(1, path.find('.', 1) - 1));
  const PyReference children = children_of(parent);
  const PyReference next = owned(children ? python().item(children.get(), name.c_str()) : nullptr);
  return next && still_leads_to(next.get(), path.substr(1 + name.size()), child);
}

// ".blocks.3"; empty if it is not among the parent's.
std::string path_between(PyObject* parent, const PyObject* child, int depth) {
  const PyReference children = children_of(parent);
  PyObject* name = nullptr;
  PyObject* each = nullptr;
  for (ssize_t at = 0; children && python().next_entry(children.get(), &at, &name, &each) != 0;) {
    if (each == child) return "." + std::string(text_of(name));
  }
  for (ssize_t at = 0; children && depth > 0 && python().next_entry(children.get(), &at, &name, &each) != 0;) {
    if (const std::string rest = path_between(each, child, depth - 1); !rest.empty())
      return "." + std::string(text_of(name)) + rest;
  }
  return {};
}

// One thread uses it at a time.
class StackReader {
 public:
  PythonStack read(bool lists_frames) {
    if (names_.size() > kMostRemembered) names_.clear();
    if (codes_.size() > kMostRemembered) codes_.clear();
    PythonStack stack;
    const Code* own = nullptr;
    spool::SiteDescription site{kUnknown};
    std::vector<PyReference> modules;
    std::string frames;
    python().retain(python().borrow_frame());
    for (PyReference frame(python().borrow_frame()); frame; frame.reset(python().caller_of(frame.get()))) {
      const Code& code = code_of(frame.get());
      // Autograd itself called the operator, so its forward has the better site.
      if (stack.identity == 0 && code.runs_backward) return stack;
      const int line = python().line_of(frame.get());
      stack.identity = (stack.identity + reinterpret_cast<uintptr_t>(&code)) * 1'000'003 + line;
      if (code.is_users)
        stack.own_identity = (stack.own_identity + reinterpret_cast<uintptr_t>(&code)) * 1'000'003 + line;
      if (own == nullptr && code.is_users) std::tie(own, site.line) = std::pair(&code, line);
      if (PyReference module = code.calls_module ? self_of(frame.get()) : nullptr) modules.push_back(std::move(module));
      if (lists_frames && frames.size() < kMostListedBytes)
        frames += (frames.empty() ? "" : ";") + code.file + "(" + std::to_string(line) + "): " + code.function;
    }
    const std::string path = path_of(modules);
    stack.identity ^= std::hash<std::string>{}(path);
    if (!path.empty()) stack.own_identity = stack.identity;
    if (own == nullptr && path.empty() && frames.empty()) return stack;
    spool::pack(stack.site, site);
    for (const std::string& text : {own != nullptr ? own->file : "", path, frames}) spool::pack_text(stack.site, text);
    return stack;
  }

 private:
  struct Code {
    PyReference object;  // so that its address stays its own
    std::string file;
    std::string function;
    bool is_users;
    bool calls_module;
    bool runs_backward;
  };

  const Code& code_of(PyObject* frame) {
    PyReference object(python().code_of(frame));
    if (const auto found = codes_.find(object.get()); found != codes_.end()) return found->second;
    const PyObject* key = object.get();
    const std::string file = attribute_text(object.get(), "co_filename");
    const std::string function = attribute_text(object.get(), "co_name");
    return codes_[key] = {std::move(object),
                          file,
                          function,
                          is_users(file),
                          function == "_call_impl" && file.ends_with("/nn/modules/module.py"),
                          function == "_engine_run_backward"};
  }

  static PyReference self_of(PyObject* frame) {
    static PyObject* const kSelf = python().make_text("self");
    if (python().variable_of != nullptr) return owned(python().variable_of(frame, kSelf));
    const PyReference locals = owned(python().attribute(frame, "f_locals"));
    return owned(locals ? python().item(locals.get(), "self") : nullptr);
  }

  // From the innermost. A module that its caller does not hold goes by its class.
  std::string path_of(const std::vector<PyReference>& modules) {
    std::string path;
    PyObject* parent = nullptr;
    for (const PyReference& module : modules | std::views::reverse) {
      const PyReference type(python().type_of(module.get()));
      const auto [name, is_new] = names_.try_emplace({parent, module.get(), type.get()});
      std::string& within = name->second;
      if (parent != nullptr && (is_new || (!within.empty() && !still_leads_to(parent, within, module.get()))))
        within = path_between(parent, module.get(), kDeepestUncalledModules);
      path += !within.empty() ? within : (parent != nullptr ? "." : "") + attribute_text(type.get(), "__name__");
      parent = module.get();
    }
    return path;
  }

  std::unordered_map<const PyObject*, Code> codes_;
  std::map<std::array<const PyObject*, 3>, std::string> names_;  // by parent, module and class
};

// Readers hold Python's objects, which a thread that ends cannot release. So they are lent, and never destroyed.
struct Readers {
  std::mutex mutex;  // never held across a call of Python, and only with the GIL, so not at a fork
  std::vector<std::unique_ptr<StackReader>> idle;

  std::unique_ptr<StackReader> take() {
    const std::lock_guard lock(mutex);
    if (idle.empty()) return std::make_unique<StackReader>();
    std::unique_ptr<StackReader> reader = std::move(idle.back());
    idle.pop_back();
    return reader;
  }
  void give_back(std::unique_ptr<StackReader> reader) {
    const std::lock_guard lock(mutex);
    idle.push_back(std::move(reader));
  }
};

}  // namespace

void start_reading_stacks(std::vector<std::string> folders) {
  python();
  installed_folders() = std::move(folders);
  is_reading = true;
}

void stop_reading_stacks() { is_reading = false; }

bool can_read_stack() { return is_reading && python().this_thread() != nullptr; }

PythonStack read_stack(bool lists_frames) {
  const InsidePython inside;
  std::unique_ptr<StackReader> reader = spool::immortal<Readers>().take();
  PythonStack stack = reader->read(lists_frames);
  spool::immortal<Readers>().give_back(std::move(reader));
  return stack;
}

}  // namespace ridgeline::torch
