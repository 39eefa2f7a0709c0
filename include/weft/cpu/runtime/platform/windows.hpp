#pragma once

// Windows. It does not fork, and its large pages need a privilege that programs seldom have.

#if defined(_WIN32)

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>
#include <thread>

#include "weft/core/element.hpp"

// As <windows.h> declares them for 64 bits. Including it would put its macros in users' files.
struct _SECURITY_ATTRIBUTES;
struct HINSTANCE__;
extern "C" {
__declspec(dllimport) int CloseHandle(void*);
__declspec(dllimport) void* CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*, unsigned long,
                                               unsigned long, unsigned long, const wchar_t*);
__declspec(dllimport) void* GetCurrentProcess();
__declspec(dllimport) unsigned long GetLastError();
__declspec(dllimport) int GetModuleHandleExW(unsigned long, const wchar_t*, HINSTANCE__**);
__declspec(dllimport) int GetPhysicallyInstalledSystemMemory(unsigned long long*);
__declspec(dllimport) int GetProcessAffinityMask(void*, unsigned long long*, unsigned long long*);
__declspec(dllimport) void* MapViewOfFile(void*, unsigned long, unsigned long, unsigned long,
                                          std::size_t);
__declspec(dllimport) int UnmapViewOfFile(const void*);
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
                                                        : Limits<double>::infinity();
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

inline std::FILE* open_to_read(const wchar_t* path) {
  return _wfopen(path, L"rb");
}

/// The older C runtime has no "x" mode.
inline std::FILE* create_to_write(const wchar_t* path) {
  const int descriptor =
      _wopen(path, _O_WRONLY | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE);
  if (descriptor < 0) return nullptr;
  std::FILE* const file = _fdopen(descriptor, "wb");
  if (file == nullptr) _close(descriptor);
  return file;
}

inline bool seek(std::FILE* file, std::int64_t offset) {
  return _fseeki64(file, offset, SEEK_SET) == 0;
}

inline void reserve_file(std::FILE* /*file*/, std::size_t /*bytes*/) {}

inline std::shared_ptr<const void> map_file(std::FILE* file, std::size_t bytes,
                                            std::error_code& error) {
  constexpr unsigned long page_readonly = 2;
  constexpr unsigned long file_map_read = 4;
  auto* const handle = reinterpret_cast<void*>(_get_osfhandle(_fileno(file)));
  void* const section = CreateFileMappingW(handle, nullptr, page_readonly, 0, 0, nullptr);
  void* const start =
      section != nullptr ? MapViewOfFile(section, file_map_read, 0, 0, bytes) : nullptr;
  if (start == nullptr) error.assign(static_cast<int>(GetLastError()), std::system_category());
  if (section != nullptr) CloseHandle(section);
  if (start == nullptr) return nullptr;
  return {start, [](void* mapped) { UnmapViewOfFile(mapped); }};
}

}  // namespace weft::detail::platform

#endif
