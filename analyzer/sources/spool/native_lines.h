// Turns the return addresses of a native stack into the user's source line, from the debugging information in the
// files.
#pragma once

#include <map>
#include <memory>
#include <span>
#include <vector>

#include "analyzer/store/sites.h"

namespace ridgeline {

struct StackFrame {
  std::string path;  // of its program or library
  uint64_t return_address;
};

struct SourceLine {
  std::string file;
  int64_t line = kUnknown;
  std::string function;

  bool operator==(const SourceLine&) const = default;
};

class NativeLines {
 public:
  NativeLines();
  NativeLines(const NativeLines&) = delete;
  NativeLines& operator=(const NativeLines&) = delete;
  ~NativeLines();

  // The innermost line outside system headers, toolkits and the compiler's stubs. Frames are from the innermost too.
  Site site_of(std::span<const StackFrame> frames);
  // The user's lines at one address, from the innermost function that is inlined there.
  std::vector<SourceLine> users_lines_at(const StackFrame& frame);
  // Of a file that has been asked for an address.
  [[nodiscard]] bool has_lines(const std::string& path) const;

 private:
  struct File;

  const std::vector<SourceLine>& lines_at(const StackFrame& frame);

  std::map<std::string, std::unique_ptr<File>> files_;
};

}  // namespace ridgeline
