#pragma once

// Every call that depends on the operating system.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <thread>

#if defined(__unix__) || defined(__APPLE__)
#define WEFT_POSIX
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#endif
#if defined(__linux__)
#include <fcntl.h>
#include <sched.h>
#endif

#include "weft/core/element.hpp"

namespace weft::detail::platform {

inline constexpr int cache_line = 64;
inline constexpr std::size_t huge_page = std::size_t{2} << 20U;

/// Tells the CPU that this thread is waiting in a loop.
inline void relax() {
#if defined(__GNUC__) && (defined(__x86_64__) || defined(__i386__))
  __asm__ volatile("pause");
#elif defined(__GNUC__) && defined(__aarch64__)
  __asm__ volatile("isb");
#endif
}

/// Asks for the cache line `offset` bytes from `base`, which need not be valid memory.
inline void prefetch([[maybe_unused]] const void* base, [[maybe_unused]] std::int64_t offset) {
#if defined(__GNUC__)
  const auto address = reinterpret_cast<std::intptr_t>(base) + offset;
  // Only as far as L2: in L1, rows a power of two apart would evict each other before their use.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
#endif
}

/// A short text file, or nothing if it cannot be read.
WEFT_COLD inline std::string read_setting(const std::string& path) {
  constexpr std::size_t longest = 4096;
  std::FILE* file = std::fopen(path.c_str(), "r");
  if (file == nullptr) return {};
  std::string text(longest, '\0');
  text.resize(std::fread(text.data(), 1, longest, file));
  std::fclose(file);
  return text;
}

/// The first number of a setting over its second, if it has one. "max" or -1 mean no limit.
WEFT_COLD inline double parse_limit(const std::string& text) {
  long long amount = 0;
  long long period = 1;
  const bool is_set = std::sscanf(text.c_str(), "%lld %lld", &amount, &period) > 0 && amount > 0;
  return is_set ? static_cast<double>(amount) / static_cast<double>(period)
                : Limits<double>::infinity();
}

/// The tightest limit that a cgroup v2 file sets, in this process's group or any above it.
WEFT_COLD inline double cgroup_limit(
    const char* file, const std::string& root = "/sys/fs/cgroup",
    const std::string& groups = read_setting("/proc/self/cgroup")) {
  const std::string marker = "0::";
  const std::size_t line = groups.find(marker + '/');
  std::string group = line == std::string::npos ? "" : groups.substr(line + marker.size());
  group.resize(std::min(group.find('\n'), group.size()));
  for (double limit = Limits<double>::infinity();; group.resize(group.rfind('/'))) {
    limit = std::min(limit, parse_limit(read_setting(root + group + '/' + file)));
    if (group.empty()) return limit;
  }
}

/// The cores that this process may use, by its affinity and its cgroup's quota.
WEFT_COLD inline int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#if defined(__linux__)
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) cores = CPU_COUNT(&allowed);
  const double v1_quota = parse_limit(read_setting("/sys/fs/cgroup/cpu/cpu.cfs_quota_us") +
                                      read_setting("/sys/fs/cgroup/cpu/cpu.cfs_period_us"));
  const double quota = std::min(cgroup_limit("cpu.max"), v1_quota);
  while (cores - 1 >= quota) --cores;
#endif
  return std::max(cores, 1);
}

/// The bytes of memory that this process may use, or infinity if that is unknown.
WEFT_COLD inline double usable_memory() {
  double bytes = Limits<double>::infinity();
#if defined(WEFT_POSIX)
  bytes = static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#endif
#if defined(__linux__)
  bytes = std::min({bytes, cgroup_limit("memory.max"),
                    parse_limit(read_setting("/sys/fs/cgroup/memory/memory.limit_in_bytes"))});
#endif
  return bytes;
}

inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
}

/// `std::fseek` from the start, with an offset of 64 bits everywhere.
inline bool seek(std::FILE* file, std::int64_t offset) {
#if defined(_WIN32)
  return _fseeki64(file, offset, SEEK_SET) == 0;
#else
  return fseeko(file, offset, SEEK_SET) == 0;
#endif
}

/// The first `bytes` of an open file, read-only, until the last owner has gone. If that fails, it
/// is null and `errno` says why.
inline std::shared_ptr<const void> map_file([[maybe_unused]] std::FILE* file,
                                            [[maybe_unused]] std::size_t bytes) {
#if defined(WEFT_POSIX)
  void* const start = mmap(nullptr, bytes, PROT_READ, MAP_PRIVATE, fileno(file), 0);
  if (start == MAP_FAILED) return nullptr;  // NOLINT(performance-no-int-to-ptr)
  return {start, [bytes](void* mapped) { munmap(mapped, bytes); }};
#else
  errno = ENOSYS;
  return nullptr;
#endif
}

/// Sets aside the disk for a file that is about to be written, which makes the writing quicker. It
/// is only a hint: the writes report any failure.
inline void reserve_file([[maybe_unused]] std::FILE* file, [[maybe_unused]] std::size_t bytes) {
#if defined(__linux__)
  fallocate(fileno(file), FALLOC_FL_KEEP_SIZE, 0, static_cast<off_t>(bytes));
#endif
}

using ForkHandler = void (*)();

inline void on_fork([[maybe_unused]] ForkHandler before, [[maybe_unused]] ForkHandler in_parent,
                    [[maybe_unused]] ForkHandler in_child) {
#if defined(WEFT_POSIX)
  pthread_atfork(before, in_parent, in_child);
#endif
}

}  // namespace weft::detail::platform
