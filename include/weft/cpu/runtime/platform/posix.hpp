#pragma once

// Linux and macOS. macOS has no affinity or quota, and takes no advice on huge pages.

#if !defined(_WIN32)

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <unistd.h>
#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "weft/cpu/runtime/platform/cgroups.hpp"

namespace weft::detail::platform {

WEFT_COLD inline int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  for (const double quota = cgroup_cores(); cores - 1 >= quota;) --cores;
#endif
  return std::max(cores, 1);
}

WEFT_COLD inline double usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#if defined(__linux__)
  bytes = std::min(bytes, cgroup_memory());
#endif
  return bytes;
}

inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
}

inline void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

/// `dlclose` spares a library that still has a thread's destructor to run. Unlike `RTLD_NODELETE`,
/// that needs no libdl.
WEFT_TAGGED inline void keep_code_loaded() {
  struct Pin {
    ~Pin() { std::this_thread::yield(); }
  };
  static thread_local const Pin pin;
}

inline std::FILE* open_to_read(const char* path) {
  return std::fopen(path, "rb");
}

inline std::FILE* create_to_write(const char* path) {
  return std::fopen(path, "wbx");
}

inline bool seek(std::FILE* file, std::int64_t offset) {
  return fseeko(file, offset, SEEK_SET) == 0;
}

inline void reserve_file([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
  fallocate(fileno(file), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
#endif
}

inline std::shared_ptr<const void> map_file(std::FILE* file, std::size_t bytes,
                                            std::error_code& error) {
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (start == MAP_FAILED) {  // NOLINT(performance-no-int-to-ptr)
    error.assign(errno, std::generic_category());
    return nullptr;
  }
  return {start, [bytes](void* mapped) { munmap(mapped, bytes); }};
}

}  // namespace weft::detail::platform

#endif
