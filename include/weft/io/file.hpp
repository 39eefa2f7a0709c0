#pragma once

// Files whose errors name the op, the file and the cause.

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <random>
#include <string>
#include <system_error>

#include "weft/core/error.hpp"

namespace weft::detail {

class File {
 public:
  template <class... Values>
  [[noreturn]] void reject(const char* cause, const Values&... values) const {
    fail<IoError>("{}: '{}': {}", op_, path_.string(), fill_in(cause, {MessagePart(values)...}));
  }

 protected:
  File(const char* op, std::filesystem::path path) : op_(op), path_(std::move(path)) {}

  void require_success(std::error_code error) const {
    if (error) reject("{}", error.message());
  }

  /// For the result of a C function that sets `errno`.
  void require_success(bool succeeded) const {
    if (!succeeded) reject("{}", std::generic_category().message(errno));
  }

  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Stream = std::unique_ptr<std::FILE, Closer>;

  [[nodiscard]] Stream open(const std::filesystem::path& path, const char* mode) const {
    Stream stream(std::fopen(path.string().c_str(), mode));
    require_success(stream != nullptr);
    return stream;
  }

 private:
  const char* op_;
  std::filesystem::path path_;
};

class InputFile : public File {
 public:
  InputFile(const char* op, const std::filesystem::path& path) : File(op, path) {
    std::error_code error;
    remaining_ = std::filesystem::file_size(path, error);
    require_success(error);
    stream_ = open(path, "rb");
  }

  [[nodiscard]] std::uintmax_t remaining() const { return remaining_; }

  /// Call it before making room for `bytes`, so that a false size costs no memory.
  void require(std::uintmax_t bytes, const std::string& what) const {
    if (bytes > remaining_) {
      reject("the file is cut short: {} needs {} bytes, but {} are left", what, bytes, remaining_);
    }
  }

  void read(void* to, std::size_t bytes, const std::string& what) {
    require(bytes, what);
    if (bytes > 0 && std::fread(to, 1, bytes, stream_.get()) != bytes) {
      require_success(std::ferror(stream_.get()) == 0);
      reject("the file shrank while {} was being read", what);
    }
    remaining_ -= bytes;
  }

 private:
  Stream stream_;
  std::uintmax_t remaining_;
};

/// Writes beside its target, and takes the target's place only on `commit`.
class AtomicFile : public File {
 public:
  AtomicFile(const char* op, const std::filesystem::path& path) : File(op, path) {
    namespace fs = std::filesystem;
    std::error_code error;
    // The rename must replace the file that a link points to, not the link.
    target_ = fs::weakly_canonical(path, error);
    require_success(error);
    const fs::file_status existing = fs::status(target_, error);
    if (fs::exists(existing) && !fs::is_regular_file(existing)) reject("it is not a regular file");
    std::random_device random;
    temporary_ =
        target_.parent_path() / (".weft-" + std::to_string(random()) + std::to_string(random()));
    stream_ = open(temporary_, "wbx");
    if (fs::exists(existing)) fs::permissions(temporary_, existing.permissions(), error);
  }

  AtomicFile(const AtomicFile&) = delete;
  AtomicFile& operator=(const AtomicFile&) = delete;

  ~AtomicFile() {
    stream_.reset();
    std::error_code already_renamed;
    std::filesystem::remove(temporary_, already_renamed);
  }

  void write(const void* from, std::size_t bytes) {
    require_success(bytes == 0 || std::fwrite(from, 1, bytes, stream_.get()) == bytes);
  }

  void commit() {
    require_success(std::fclose(stream_.release()) == 0);
    std::error_code error;
    std::filesystem::rename(temporary_, target_, error);
    require_success(error);
  }

 private:
  std::filesystem::path target_;
  std::filesystem::path temporary_;
  Stream stream_;
};

}  // namespace weft::detail
