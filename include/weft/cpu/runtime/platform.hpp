#pragma once

// Every call on processes, threads and memory that depends on the operating system. posix.hpp and
// windows.hpp define:
//
//   usable_cores()                  the cores that this process may use
//   usable_memory()                 the bytes that it may use, or `no_limit` if that is unknown
//   mappable_memory()               the `ulimit` on memory, which the process can change as it runs
//   advise_huge_pages(block, bytes) a hint to back a block with huge pages
//   on_fork(before, parent, child)  registers handlers, on systems where processes fork
//   keep_code_loaded()              stops a shared library from being unloaded under this thread
//   start_thread(body, argument)    a detached thread that takes no signal sent to the process
//   ProcessAffinity::follow()       lets this thread run on the process's cores

#include <cstddef>
#include <cstdint>

#if defined(_WIN32)
#include "weft/cpu/runtime/platform/windows.hpp"
#else
#include "weft/cpu/runtime/platform/posix.hpp"
#endif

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

/// Prefetches the cache line `offset` bytes from `base`, which need not be valid memory.
WEFT_HOST_INLINE void prefetch([[maybe_unused]] const void* base,
                               [[maybe_unused]] std::int64_t offset) {
#if defined(__GNUC__)
  const auto address = reinterpret_cast<std::intptr_t>(base) + offset;
  // Fetch only into L2: in L1, rows a power of two apart would evict each other before their use.
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  __builtin_prefetch(reinterpret_cast<const void*>(address), 0, 2);
#endif
}

}  // namespace weft::detail::platform
