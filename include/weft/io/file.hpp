#pragma once

// Files whose errors name the op, the file and the cause.

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memory>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

#include "weft/core/error.hpp"
#include "weft/cpu/runtime/files.hpp"

namespace weft::detail {

/// The start of some text from a file, with control characters replaced so that a message can show
/// it.
inline std::string printable(std::string_view text, std::size_t most = 200) {
  std::string shown(text.substr(0, most));
  std::replace_if(
      shown.begin(), shown.end(), [](unsigned char c) { return c < ' ' || c == '\x7F'; }, '?');
  return shown;
}

/// A path as text. On Windows, `string()` would throw for a letter outside the code page.
inline std::string utf8_of(const std::filesystem::path& path) {
  const std::u8string text = path.u8string();
  return {text.begin(), text.end()};
}

/// The name of an op and its file, with which every error about that file begins.
class File {
 public:
  File(const char* op, const std::filesystem::path& path)
      : name_(std::string(op) + ": '" + utf8_of(path) + "'") {}

  /// The op and the file, as a message begins.
  [[nodiscard]] const std::string& name() const { return name_; }

  /// A `File` whose errors also name one member of this archive.
  [[nodiscard]] File member(std::string_view name) const {
    File part = *this;
    part.name_ += ": member '" + printable(name) + "'";
    return part;
  }

  /// Throws `IoError` with the file's name and `cause`, in which each `{}` stands for a value.
  template <class... Values>
  [[noreturn]] void reject(const char* cause, const Values&... values) const {
    fail<IoError>("{}: {}", name_, fill_in(cause, {MessagePart(values)...}));
  }

 protected:
  void require_success(std::error_code error) const {
    if (error) reject("{}", error.message());
  }

  void add_to_name(const std::string& text) { name_ += text; }

  /// Throws the error in `errno` unless a C function `succeeded`.
  void require_success(bool succeeded) const {
    if (!succeeded)
      require_success(std::error_code(errno != 0 ? errno : EIO, std::generic_category()));
  }

  struct Closer {
    void operator()(std::FILE* file) const { std::fclose(file); }
  };
  using Stream = std::unique_ptr<std::FILE, Closer>;

  /// Takes ownership of a stream, or throws the error in `errno` if it is null.
  [[nodiscard]] Stream own_stream(std::FILE* stream) const {
    require_success(stream != nullptr);
    return Stream(stream);
  }

 private:
  std::string name_;
};

/// A `bad_alloc` with a message.
class WEFT_VISIBLE OutOfMemory : public std::bad_alloc {
 public:
  // NOLINTNEXTLINE(bugprone-throw-keyword-missing)
  explicit OutOfMemory(const std::string& message) : message_(message) {}
  [[nodiscard]] const char* what() const noexcept override { return message_.what(); }

 private:
  /// Unlike a string, an exception is copied without throwing.
  std::runtime_error message_;
};

/// Returns `load()`, and replaces a `bad_alloc` from it with one that names the file.
template <class Load>
auto with_file_in_bad_alloc([[maybe_unused]] const File& file, Load load) {
#if defined(__cpp_exceptions)
  try {
    return load();
  } catch (const std::bad_alloc&) {
    throw OutOfMemory(file.name() + ": there is not enough memory to load it");
  }
#else
  return load();
#endif
}

/// A source of bytes whose size is known, which is read in order.
class Input : public File {
 public:
  explicit Input(const File& file) : File(file) {}
  virtual ~Input() = default;

  [[nodiscard]] std::uintmax_t remaining() const { return size_ - position_; }

  /// Throws unless `bytes` are left. Readers check before they allocate, so that a false size costs
  /// no memory.
  void require(std::uintmax_t bytes, const std::string& what) const {
    if (bytes > remaining()) {
      reject("the file is cut short: {} needs {} bytes, but {} are left", what, bytes, remaining());
    }
  }

  void read(void* to, std::size_t bytes, const std::string& what) {
    require(bytes, what);
    if (bytes > 0 && fetch(to, bytes) != bytes)
      reject("the file ended while {} was being read", what);
    position_ += bytes;
  }

  /// Reads an unsigned little-endian integer that is `bytes` wide.
  std::uint64_t read_length(std::size_t bytes, const std::string& what) {
    std::array<std::uint8_t, sizeof(std::uint64_t)> digits{};
    read(digits.data(), bytes, what);
    std::uint64_t length = 0;
    for (std::size_t i = 0; i < bytes; ++i) length |= std::uint64_t{digits[i]} << i * CHAR_BIT;
    return length;
  }

  std::string read_header(std::uint64_t length, std::uint64_t limit) {
    require(length, "the header");
    if (length > limit) reject("the header has {} bytes, over the limit of {}", length, limit);
    std::string text(length, '\0');
    read(text.data(), text.size(), "the header");
    return text;
  }

 protected:
  /// Reads up to `bytes`, and returns how many there were.
  virtual std::size_t fetch(void* to, std::size_t bytes) = 0;

  std::uintmax_t size_ = 0;
  std::uintmax_t position_ = 0;
};

class InputFile final : public Input {
 public:
  InputFile(const char* op, const std::filesystem::path& path) : Input(File(op, path)) {
    std::error_code error;
    size_ = std::filesystem::file_size(path, error);
    require_success(error);
    stream_ = own_stream(platform::open_to_read(path.c_str()));
  }

  [[nodiscard]] std::uintmax_t position() const { return position_; }

  /// Goes to a position inside the file.
  void seek(std::uintmax_t position) {
    require_success(platform::seek(stream_.get(), static_cast<std::int64_t>(position)));
    position_ = position;
  }

  /// Reads at a position, on any thread, and never throws. Returns 0 on success, or an error code
  /// for `require_read` to throw.
  [[nodiscard]] int read_at(char* to, std::size_t bytes, std::uintmax_t position) const {
    constexpr std::size_t most_at_once = std::size_t{1} << 30U;
    for (std::size_t done = 0; done < bytes;) {
      const std::int64_t count =
          platform::read_at(stream_.get(), to + done, std::min(bytes - done, most_at_once),
                            static_cast<std::int64_t>(position + done));
      if (count == 0) return has_shrunk;
      if (count < 0 && errno != EINTR) return errno != 0 ? errno : EIO;
      if (count > 0) done += static_cast<std::size_t>(count);
    }
    return 0;
  }

  void require_read(int result) const {
    if (result == has_shrunk) reject("the file was shortened while it was being read");
    require_success(std::error_code(result, std::generic_category()));
  }

  /// Maps the whole file into memory, for as long as the pointer has an owner.
  [[nodiscard]] std::shared_ptr<const void> map() const {
    std::error_code error;
    auto mapping = platform::map_file(stream_.get(), size_, error);
    require_success(error);
    return mapping;
  }

 private:
  static constexpr int has_shrunk = -1;

  std::size_t fetch(void* to, std::size_t bytes) override {
    const std::size_t count = std::fread(to, 1, bytes, stream_.get());
    require_success(std::ferror(stream_.get()) == 0);
    return count;
  }

  Stream stream_;
};

}  // namespace weft::detail
