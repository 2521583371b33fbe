// Reads another process's memory while it runs. What is read may be torn.
#pragma once

#include <sys/uio.h>

#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <map>
#include <string>

namespace ridgeline::launcher {

// It keeps the pages that it has read, so make one for each sample.
class ProcessMemory {
 public:
  explicit ProcessMemory(pid_t pid) : pid_(pid) {}

  // Empty if it cannot be read.
  std::string bytes_at(uint64_t address, size_t size) {
    std::string bytes(size, '\0');
    const iovec here{bytes.data(), size};
    const iovec there{std::bit_cast<void*>(address), size};
    const ssize_t read = process_vm_readv(pid_, &here, 1, &there, 1, 0);
    was_refused_ = was_refused_ || (read < 0 && (errno == EPERM || errno == ENOSYS));
    return read == static_cast<ssize_t>(size) ? bytes : "";
  }

  [[nodiscard]] bool was_refused() const { return was_refused_; }

  // An aligned one; 0 if it cannot be read.
  template <class Number = uint64_t>
  Number at(uint64_t address) {
    const auto [page, is_new] = pages_.try_emplace(address / kPageBytes);
    if (is_new) page->second = bytes_at(page->first * kPageBytes, kPageBytes);
    Number value{};
    if (address % kPageBytes + sizeof(value) <= page->second.size())
      std::memcpy(&value, page->second.data() + address % kPageBytes, sizeof(value));
    return value;
  }

 private:
  static constexpr uint64_t kPageBytes = 1024;

  pid_t pid_;
  bool was_refused_ = false;
  std::map<uint64_t, std::string> pages_;
};

}  // namespace ridgeline::launcher
