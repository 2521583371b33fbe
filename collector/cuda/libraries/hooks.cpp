#include "collector/cuda/libraries/hooks.h"

#include <dlfcn.h>

#include <mutex>
#include <utility>

#include "collector/cuda/frameworks.h"
#include "collector/cuda/libraries/rebinding.h"
#include "collector/spool/open_operator.h"
#include "collector/spool/thread.h"

namespace ridgeline::cuda {
namespace {

constexpr size_t kMostHooks = 640;

using Hook = Library::Hook;

struct KnownLibrary {
  std::string_view file;  // without its version
  void (*hook)(Library&);
  bool is_hooked = false;  // a second release in the same process is left alone
};

struct Hooks {
  std::mutex mutex;
  std::array<const Hook*, kMostHooks> all{};
  size_t count = 0;
  std::atomic<uint64_t> objects_seen{0};
  std::array<KnownLibrary, 5> libraries{{{"libcublas", hook_cublas},
                                         {"libcublasLt", hook_cublas_lt},
                                         {"libcudnn", hook_cudnn},
                                         {"libcufft", hook_cufft},
                                         {"libcusparse", hook_cusparse}}};
};

// The outermost only: what one library has another do is part of its call.
thread_local spool::OpenOperator library_call;

template <size_t>
using Word = uintptr_t;

void begin_library_call(const Hook& hook, const Arguments& arguments, DescribedCall& call) {
  hook.describe(arguments, call);
  const spool::HashedBytes* site = is_in_framework_operator() ? nullptr : python_site();
  if (site == nullptr) site = spool::this_thread().sites.find();
  library_call.open(spool::OperatorKind::library_call, *call.name, call.inputs, site);
  library_call.record();
}

template <size_t... kPositions>
[[gnu::noinline]] uintptr_t run_hooked(Word<kPositions>... words, size_t number) {
  const Hook& hook = *spool::immortal<Hooks>().all.at(number);
  const Arguments arguments{{words...}};
  DescribedCall call{&hook.name};
  const bool is_operator = hook.describe && !library_call.is_open() && (spool::recording() || may_capture());
  if (is_operator) spool::guarded([&] { begin_library_call(hook, arguments, call); });
  if (hook.before) spool::guarded([&] { hook.before(arguments); });
  // Words beyond the function's own arguments are its caller's stack, which is only read.
  const uintptr_t result = reinterpret_cast<uintptr_t (*)(Word<kPositions>...)>(hook.function)(words...);
  if (is_operator) spool::guarded([] { library_call.close(); });
  if (hook.after && static_cast<int32_t>(result) == 0) spool::guarded([&] { hook.after(arguments); });
  return result;
}

template <class Positions>
struct Wrappers;
template <size_t... kPositions>
struct Wrappers<std::index_sequence<kPositions...>> {
  template <size_t kNumber>
  static uintptr_t wrapper(Word<kPositions>... words) {
    return run_hooked<kPositions...>(words..., kNumber);
  }

  template <size_t... kNumbers>
  static void* numbered(size_t number, std::index_sequence<kNumbers...> /*all*/) {
    static constexpr std::array kAll{wrapper<kNumbers>...};
    return reinterpret_cast<void*>(kAll.at(number));
  }
};

// A wheel may have renamed it to "libcublas-1a2b.so".
bool is_file_of(const KnownLibrary& library, std::string_view path) {
  path.remove_prefix(path.rfind('/') + 1);
  return path.substr(0, path.find_first_of(".-")) == library.file;
}

}  // namespace

void Library::add(const std::string& symbol, Hook hook) {
  auto& hooks = spool::immortal<Hooks>();
  void* function = hook.function = dlsym(handle_, symbol.c_str());
  if (function == nullptr) return;
  hooks.all.at(hooks.count) = new Hook(std::move(hook));
  void* wrapper = Wrappers<std::make_index_sequence<Arguments::kMost>>::numbered(
      hooks.count++, std::make_index_sequence<kMostHooks>());
  if (redefine(function, symbol, wrapper)) replacements_[function] = wrapper;
}

Library::Getter Library::getter(const char* symbol) const { return {dlsym(handle_, symbol)}; }

void hook_new_libraries() {
  auto& hooks = spool::immortal<Hooks>();
  const uint64_t loaded = objects_ever_loaded();
  if (hooks.objects_seen == loaded) return;
  // Waiting could deadlock with the loader's lock. The other thread, or a later call, does what is left.
  const std::unique_lock lock(hooks.mutex, std::try_to_lock);
  if (!lock || hooks.objects_seen.exchange(loaded) == loaded) return;
  find_framework_collectors();
  if (spool::control().wants_operators == 0) return;
  const std::vector<std::string> objects = loaded_objects();
  for (const std::string& path : objects) {
    for (KnownLibrary& known_library : hooks.libraries) {
      if (known_library.is_hooked || !is_file_of(known_library, path)) continue;
      // This also waits until all of `objects` are linked.
      void* handle = dlopen(path.c_str(), RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
      if (handle == nullptr) continue;
      known_library.is_hooked = true;
      Library library(handle);
      known_library.hook(library);
      relink(objects, library.replacements());
    }
  }
  // Or the program's next dlerror would tell of the symbols that we looked for.
  dlerror();
}

bool is_in_library_call() { return library_call.is_open(); }

void describe_library_node(std::string& levels) { library_call.describe_node(levels); }

}  // namespace ridgeline::cuda
