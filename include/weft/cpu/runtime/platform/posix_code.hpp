#pragma once

// Pages for generated machine code, which are never writable and executable at once.

#if !defined(_WIN32)

#include <sys/mman.h>
#include <cstddef>
#include <cstring>
#include <span>

#include "weft/core/config.hpp"

namespace weft::detail::platform {

class CodePages {
 public:
  CodePages() = default;
  CodePages(const CodePages&) = delete;
  CodePages& operator=(const CodePages&) = delete;
  WEFT_TAGGED ~CodePages() {
    if (start_ != nullptr) munmap(start_, bytes_);
  }

  /// Copies `code` to `offset` bytes into new executable pages, and returns its address there, or
  /// null if the system refuses. Call this only once.
  WEFT_TAGGED void* load(std::span<const std::byte> code, std::size_t offset) {
    const std::size_t bytes = offset + code.size();
    void* const start =
        mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (start == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
    void* const entry = static_cast<std::byte*>(start) + offset;
    std::memcpy(entry, code.data(), code.size());
    if (mprotect(start, bytes, PROT_READ | PROT_EXEC) != 0) {
      munmap(start, bytes);
      return nullptr;
    }
    start_ = start;
    bytes_ = bytes;
    return entry;
  }

 private:
  void* start_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace weft::detail::platform

#endif
