#pragma once

// Windows has no unnamed files, and a new file takes its owner and its ACL from its directory.

#if defined(_WIN32)

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <system_error>

// Declarations that match <windows.h> for 64 bits. That header would put its macros in users'
// files.
struct _SECURITY_ATTRIBUTES;
extern "C" {
__declspec(dllimport) int CloseHandle(void*);
__declspec(dllimport) void* CreateFileMappingW(void*, _SECURITY_ATTRIBUTES*, unsigned long,
                                               unsigned long, unsigned long, const wchar_t*);
__declspec(dllimport) unsigned long GetLastError();
__declspec(dllimport) void* MapViewOfFile(void*, unsigned long, unsigned long, unsigned long,
                                          std::size_t);
__declspec(dllimport) int UnmapViewOfFile(const void*);
}

namespace weft::detail::platform {

inline std::FILE* open_to_read(const wchar_t* path) {
  return _wfopen(path, L"rb");
}

inline std::FILE* stream_of(int descriptor, const char* mode) {
  if (descriptor < 0) return nullptr;
  std::FILE* const file = _fdopen(descriptor, mode);
  if (file == nullptr) _close(descriptor);
  return file;
}

inline std::FILE* open_to_overwrite(const wchar_t* path) {
  return stream_of(_wopen(path, _O_WRONLY | _O_BINARY), "wb");
}

inline std::FILE* open_descriptor(int number) {
  return stream_of(_dup(number), "wb");
}

inline std::FILE* create_to_write(const wchar_t* path) {
  return stream_of(_wopen(path, _O_RDWR | _O_CREAT | _O_EXCL | _O_BINARY, _S_IREAD | _S_IWRITE),
                   "w+b");
}

inline std::FILE* create_unnamed(const wchar_t* /*directory*/) {
  return nullptr;
}

inline bool give_name(std::FILE* /*file*/, const wchar_t* /*path*/) {
  return false;
}

inline bool may_write(const wchar_t* path) {
  constexpr int write_access = 2;
  return _waccess(path, write_access) == 0;
}

inline bool copy_access(const wchar_t* /*from*/, std::FILE* /*to*/) {
  return true;
}

inline bool flush_to_disk(std::FILE* file) {
  return _commit(_fileno(file)) == 0;
}

inline bool seek(std::FILE* file, std::int64_t offset) {
  return _fseeki64(file, offset, SEEK_SET) == 0;
}

inline std::int64_t read_at(std::FILE* file, void* to, std::size_t bytes, std::int64_t offset) {
  _lock_file(file);
  const bool is_there = seek(file, offset);
  const std::size_t count = is_there ? std::fread(to, 1, bytes, file) : 0;
  const bool has_failed = !is_there || std::ferror(file) != 0;
  _unlock_file(file);
  return has_failed ? -1 : static_cast<std::int64_t>(count);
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
