#pragma once

// Linux and macOS. macOS has no affinity or quota, and takes no advice on huge pages.

#if !defined(_WIN32)

#include <pthread.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>
#include <algorithm>
#include <csignal>
#include <cstddef>
#include <thread>

#include "weft/cpu/runtime/platform/cgroups.hpp"

namespace weft::detail::platform {

/// Keeps a thread on the process's cores. Those are the cores of the first thread, which is what
/// `taskset` sets; any other thread may have been pinned.
class ProcessAffinity {
 public:
#if defined(__linux__)
  WEFT_COLD void follow() {
    cpu_set_t now;
    if (!read(now) || CPU_EQUAL(&now, &followed_)) return;
    followed_ = now;
    sched_setaffinity(0, sizeof now, &now);
  }

  WEFT_TAGGED static bool read(cpu_set_t& cores) {
    return sched_getaffinity(getpid(), sizeof cores, &cores) == 0;
  }

 private:
  cpu_set_t followed_{};
#else
  void follow() {}
#endif
};

WEFT_COLD inline int usable_cores() {
  auto cores = static_cast<int>(std::thread::hardware_concurrency());
#if defined(__linux__)
  if (cpu_set_t allowed; ProcessAffinity::read(allowed)) cores = CPU_COUNT(&allowed);
  for (const double quota = cgroup_limit(&Cgroups::cores); cores - 1 >= quota;) --cores;
#endif
  return std::max(cores, 1);
}

/// The bytes that `ulimit -v` and `ulimit -d` allow.
WEFT_COLD inline double mappable_memory() {
  double bytes = no_limit;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) {
      bytes = std::min(bytes, static_cast<double>(limit.rlim_cur));
    }
  }
  return bytes;
}

WEFT_COLD inline double usable_memory() {
  double bytes =
      static_cast<double>(sysconf(_SC_PHYS_PAGES)) * static_cast<double>(sysconf(_SC_PAGESIZE));
#if defined(__linux__)
  bytes = std::min(bytes, cgroup_limit(&Cgroups::memory));
#endif
  return std::min(bytes, mappable_memory());
}

inline void advise_huge_pages([[maybe_unused]] void* block, [[maybe_unused]] std::size_t bytes) {
#if defined(MADV_HUGEPAGE)
  madvise(block, bytes, MADV_HUGEPAGE);
#endif
}

inline void on_fork(void (*before)(), void (*in_parent)(), void (*in_child)()) {
  pthread_atfork(before, in_parent, in_child);
}

/// Keeps this shared library loaded while the calling thread lives: `dlclose` spares a library that
/// still has a thread-local destructor to run. Unlike `RTLD_NODELETE`, that needs no libdl.
WEFT_TAGGED inline void keep_code_loaded() {
  struct Pin {
    ~Pin() { std::this_thread::yield(); }
  };
  static thread_local const Pin pin;
}

using ThreadResult = void*;

/// Starts a detached thread, or returns false if the system refuses. Signals are blocked around the
/// call, so that the thread inherits the mask and never runs without it.
WEFT_COLD inline bool start_thread(ThreadResult (*body)(void*), void* argument,
                                   std::size_t least_stack) {
  pthread_attr_t attributes;
  if (pthread_attr_init(&attributes) != 0) return false;
  std::size_t usual_stack = 0;
  pthread_attr_getstacksize(&attributes, &usual_stack);
  pthread_attr_setstacksize(&attributes, std::max(usual_stack, least_stack));
  pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);

  sigset_t blocked;
  sigset_t before;
  sigfillset(&blocked);
  // A thread's own faults must still reach the program's handlers.
  for (const int fault : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS})
    sigdelset(&blocked, fault);
  pthread_sigmask(SIG_SETMASK, &blocked, &before);
  pthread_t thread;
  const bool has_started = pthread_create(&thread, &attributes, body, argument) == 0;
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
  pthread_attr_destroy(&attributes);
  return has_started;
}

}  // namespace weft::detail::platform

#endif
