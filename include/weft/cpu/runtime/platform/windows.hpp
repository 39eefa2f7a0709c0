#pragma once

// Windows, which does not fork, and whose large pages need a privilege that programs seldom have.

#if defined(_WIN32)

#include <process.h>
#include <algorithm>
#include <bit>
#include <cstddef>
#include <thread>

#include "weft/cpu/runtime/platform/cgroups.hpp"

// Declarations that match <windows.h> for 64 bits. That header would put its macros in users'
// files.
struct HINSTANCE__;
extern "C" {
__declspec(dllimport) int CloseHandle(void*);
__declspec(dllimport) void* GetCurrentProcess();
__declspec(dllimport) int GetModuleHandleExW(unsigned long, const wchar_t*, HINSTANCE__**);
__declspec(dllimport) int GetPhysicallyInstalledSystemMemory(unsigned long long*);
__declspec(dllimport) int GetProcessAffinityMask(void*, unsigned long long*, unsigned long long*);
}

namespace weft::detail::platform {

WEFT_COLD inline int usable_cores() {
  // A mask covers one group of 64 cores, so it counts only if it leaves some out.
  unsigned long long allowed = 0;
  unsigned long long present = 0;
  if (GetProcessAffinityMask(GetCurrentProcess(), &allowed, &present) != 0 && allowed != present) {
    return std::max(std::popcount(allowed), 1);
  }
  return std::max(static_cast<int>(std::thread::hardware_concurrency()), 1);
}

WEFT_COLD inline double usable_memory() {
  constexpr double kib = 1024;
  unsigned long long kibs = 0;
  return GetPhysicallyInstalledSystemMemory(&kibs) != 0 ? static_cast<double>(kibs) * kib
                                                        : no_limit;
}

inline double mappable_memory() {
  return no_limit;
}

inline void advise_huge_pages(void* /*block*/, std::size_t /*bytes*/) {}

inline void on_fork(void (* /*before*/)(), void (* /*in_parent*/)(), void (* /*in_child*/)()) {}

inline void keep_code_loaded() {
  constexpr unsigned long pin = 1;
  constexpr unsigned long from_address = 4;
  static const wchar_t in_this_module = 0;
  HINSTANCE__* handle = nullptr;
  GetModuleHandleExW(pin | from_address, &in_this_module, &handle);
}

/// Does nothing, since a new thread on Windows starts with the process's affinity.
struct ProcessAffinity {
  void follow() {}
};

using ThreadResult = unsigned;

WEFT_COLD inline bool start_thread(ThreadResult (*body)(void*), void* argument,
                                   std::size_t least_stack) {
  constexpr unsigned only_reserves_stack = 0x10000;
  const auto thread = _beginthreadex(nullptr, static_cast<unsigned>(least_stack), body, argument,
                                     only_reserves_stack, nullptr);
  if (thread != 0) CloseHandle(reinterpret_cast<void*>(thread));
  return thread != 0;
}

}  // namespace weft::detail::platform

#endif
