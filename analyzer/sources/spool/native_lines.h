// Turns the return addresses of a native stack into the user's source line, from the debugging information in the
// files.
#pragma once

#include <map>
#include <memory>
#include <span>

#include "analyzer/store/sites.h"

namespace ridgeline {

struct StackFrame {
  std::string path;  // of its program or library
  uint64_t return_address;
};

class NativeLines {
 public:
  NativeLines();
  NativeLines(const NativeLines&) = delete;
  NativeLines& operator=(const NativeLines&) = delete;
  ~NativeLines();

  // The innermost line outside system headers, toolkits and the compiler's stubs. Frames are from the innermost too.
  Site site_of(std::span<const StackFrame> frames);

 private:
  struct File;
  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace ridgeline
