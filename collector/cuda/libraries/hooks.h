// Calls of NVIDIA's libraries, as operators. Each other file here knows one library's functions.
//
// The libraries' headers are not needed to build Ridgeline, so their positions of arguments and their constants are
// written out. tests/programs/library_calls.cu checks them against the real libraries.
#pragma once

#include <bit>
#include <functional>
#include <map>

#include "collector/spool/stream.h"

namespace ridgeline::cuda {

// All of these functions take only integers and pointers, so one kind of wrapper can pass any of them on.
struct Arguments {
  static constexpr size_t kMost = 24;
  std::array<uintptr_t, kMost> words;

  [[nodiscard]] int64_t narrow(size_t position) const { return static_cast<int32_t>(words.at(position)); }
  [[nodiscard]] int64_t wide(size_t position) const { return static_cast<int64_t>(words.at(position)); }
  template <class Value = void>
  [[nodiscard]] const Value* pointer(size_t position) const {
    return std::bit_cast<const Value*>(words.at(position));
  }
};

struct DescribedCall {
  const spool::HashedBytes* name;  // the function's, unless it is given a better one that lasts for ever
  std::string inputs;
};

class Library {
 public:
  using Describe = std::function<void(const Arguments&, DescribedCall&)>;
  using Follow = std::function<void(const Arguments&)>;
  // A function of the library that returns 0 for success. Null if this release lacks it.
  struct Getter {
    void* address;

    template <class... Given>
    bool operator()(Given... given) const {
      return address != nullptr && reinterpret_cast<int (*)(Given...)>(address)(given...) == 0;
    }
  };

  struct Hook {
    void* function = nullptr;
    spool::HashedBytes name = spool::HashedBytes("");
    Describe describe;
    Follow before;
    Follow after;
  };

  explicit Library(void* handle) : handle_(handle) {}

  // These do nothing if the library has no such function. A follower runs after each call that succeeds and a
  // forerunner before each call, even while nothing is recorded.
  void add_operator(const std::string& symbol, const std::string& name, const Describe& describe) {
    add(symbol, {.name = spool::HashedBytes(name), .describe = describe});
  }
  void add_follower(const std::string& symbol, const Follow& follow) { add(symbol, {.after = follow}); }
  void add_forerunner(const std::string& symbol, const Follow& follow) { add(symbol, {.before = follow}); }
  [[nodiscard]] Getter getter(const char* symbol) const;

  [[nodiscard]] const std::map<void*, void*>& replacements() const { return replacements_; }

 private:
  void add(const std::string& symbol, Hook hook);

  void* handle_;
  std::map<void*, void*> replacements_;
};

void hook_cublas(Library& library);
void hook_cublas_lt(Library& library);
void hook_cudnn(Library& library);
void hook_cudnn_graphs(Library& library);
void hook_cufft(Library& library);
void hook_cusparse(Library& library);

// Hooks the libraries that were loaded since the last call. Each asks the driver for its version before it does any
// work, which is the time to call this.
void hook_new_libraries();

bool is_in_library_call();
// Adds the calling thread's library call, if it is in one, to the CapturedLevels of a new graph node.
void describe_library_node(std::string& levels);

}  // namespace ridgeline::cuda
