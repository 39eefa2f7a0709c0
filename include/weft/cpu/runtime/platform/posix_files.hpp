#pragma once

#if !defined(_WIN32)

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memory>
#include <string>
#include <system_error>

#if defined(__linux__)
#include <sys/xattr.h>
#endif

namespace weft::detail::platform {

inline std::FILE* open_to_read(const char* path) {
  return std::fopen(path, "rb");
}

inline std::FILE* stream_of(int descriptor, const char* mode) {
  if (descriptor < 0) return nullptr;
  std::FILE* const file = fdopen(descriptor, mode);
  if (file == nullptr) close(descriptor);
  return file;
}

inline std::FILE* open_to_overwrite(const char* path) {
  return stream_of(open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY), "wb");
}

inline std::FILE* open_descriptor(int number) {
  return stream_of(fcntl(number, F_DUPFD_CLOEXEC, 0), "wb");
}

/// The permissions to ask for a new file, from which the umask then removes some.
inline constexpr mode_t new_file_mode = 0666;

inline std::FILE* create_to_write(const char* path) {
  return stream_of(open(path, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, new_file_mode), "w+b");
}

/// The process's open files as paths. Only through these can a process without privileges give an
/// unnamed file a name.
inline constexpr const char* own_descriptors = "/proc/self/fd/";

inline std::FILE* create_unnamed([[maybe_unused]] const char* directory) {
#if defined(O_TMPFILE)
  if (access(own_descriptors, X_OK) == 0) {
    return stream_of(open(directory, O_RDWR | O_TMPFILE | O_CLOEXEC, new_file_mode), "w+b");
  }
#endif
  return nullptr;
}

inline bool give_name(std::FILE* file, const char* path) {
  const std::string unnamed = own_descriptors + std::to_string(fileno(file));
  return linkat(AT_FDCWD, unnamed.c_str(), AT_FDCWD, path, AT_SYMLINK_FOLLOW) == 0;
}

inline bool may_write(const char* path) {
  return faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) == 0;
}

inline bool copy_access(const char* from, std::FILE* to) {
  struct stat old {};
  if (stat(from, &old) != 0) return false;
  const int descriptor = fileno(to);
#if defined(__linux__)
  constexpr const char* list_name = "system.posix_acl_access";
  constexpr std::size_t longest_list = 65536;
  std::string list(longest_list, '\0');
  if (const auto size = getxattr(from, list_name, list.data(), list.size()); size > 0) {
    if (fsetxattr(descriptor, list_name, list.data(), static_cast<std::size_t>(size), 0) != 0) {
      return false;
    }
  } else {
    // The new file may have inherited an ACL from its directory.
    fremovexattr(descriptor, list_name);
  }
#endif
  // Some file systems keep neither permissions nor owners, and refuse both calls. So a failure
  // counts only if the owner then differs.
  constexpr mode_t permissions = 07777;
  fchmod(descriptor, old.st_mode & permissions);
  if (fchown(descriptor, old.st_uid, old.st_gid) == 0) return true;
  struct stat own {};
  return fstat(descriptor, &own) == 0 && own.st_uid == old.st_uid && own.st_gid == old.st_gid;
}

inline bool flush_to_disk(std::FILE* file) {
#if defined(F_FULLFSYNC)
  if (fcntl(fileno(file), F_FULLFSYNC) == 0) return true;
#endif
  // A file system that cannot sync gives `EINVAL`, which is no reason to fail a save.
  return fsync(fileno(file)) == 0 || errno == EINVAL;
}

inline bool seek(std::FILE* file, std::int64_t offset) {
  return fseeko(file, offset, SEEK_SET) == 0;
}

inline std::int64_t read_at(std::FILE* file, void* to, std::size_t bytes, std::int64_t offset) {
  return pread(fileno(file), to, bytes, offset);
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
