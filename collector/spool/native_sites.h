// Where in a native program a thread is. A stack is unwound once. It is known again by its depth, and by the return
// addresses that still lie where they were found.
#pragma once

#include <unordered_map>
#include <vector>

#include "collector/spool/stream.h"

namespace ridgeline::spool {

class NativeSites {
 public:
  // A SiteDescription; null under an interpreter, whose native frames say nothing. Good until the next call.
  const HashedBytes* find();
  // A call's name with its site, as a record takes it. `name` must last for ever.
  const HashedBytes& name_with_site(std::string_view name);
  const HashedBytes& name_with_site(const HashedBytes& name);
  const HashedBytes& name_with_site(HashedBytes&&) = delete;

 private:
  struct ReturnAddress {
    const uintptr_t* place;
    uintptr_t value;
  };

  struct Site {
    std::vector<ReturnAddress> returns;  // from the innermost
    HashedBytes description;
    const char* name = nullptr;
    HashedBytes named;

    [[nodiscard]] bool is_on_stack() const;
  };

  // Those with one depth of stack. A loop goes through them in turn.
  struct Depth {
    std::vector<Site> sites;
    size_t last = 0;
  };

  Site* find_site();
  static Site unwind(const uintptr_t* stack_top);

  std::unordered_map<const void*, Depth> by_depth_;
  size_t count_ = 0;
  std::unordered_map<const char*, HashedBytes> plain_names_;
};

}  // namespace ridgeline::spool
