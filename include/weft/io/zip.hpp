#pragma once

// Zip archives, through libzip.

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <memory>
#include <string>

#include <zip.h>

#include "weft/io/file.hpp"

namespace weft::detail::inline WEFT_ISA {

/// An open archive. Unless it is closed, nothing is written.
class ZipArchive : public File {
 public:
  ZipArchive(const File& file, const std::filesystem::path& path, int flags) : File(file) {
    int code = 0;
    archive_.reset(zip_open(utf8_of(path).c_str(), flags, &code));
    if (archive_) return;
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> ending(&error, &zip_error_fini);
    reject("it cannot be opened as a zip archive, and may be cut short: {}",
           zip_error_strerror(&error));
  }

  [[nodiscard]] zip_t* get() const { return archive_.get(); }

  /// For the result of a call on the archive.
  void require(bool succeeded, const File& culprit) const {
    if (!succeeded) culprit.reject("{}", std::string(zip_strerror(get())));
  }

  void close() {
    require(zip_close(get()) == 0, *this);
    static_cast<void>(archive_.release());  // NOLINT(bugprone-unused-return-value): libzip freed it
  }

 private:
  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, &zip_discard};
};

/// The contents of one member.
class ZipInput final : public Input {
 public:
  ZipInput(const File& member, const ZipArchive& archive, const zip_stat_t& entry)
      : Input(member), stream_(zip_fopen_index(archive.get(), entry.index, 0), &zip_fclose) {
    archive.require(stream_ != nullptr, member);
    size_ = entry.size;
  }

  /// libzip checks the CRC only when it reaches the end.
  void finish() {
    char extra = 0;
    if (remaining() > 0 || fetch(&extra, 1) > 0) reject("it has more bytes than its shape needs");
  }

 private:
  std::size_t fetch(void* to, std::size_t bytes) override {
    // zlib counts in 32 bits.
    constexpr std::size_t most_at_once = std::size_t{1} << 30U;
    std::size_t done = 0;
    for (zip_int64_t count = 1; count > 0 && done < bytes;
         done += static_cast<std::size_t>(count)) {
      count = zip_fread(stream_.get(), static_cast<char*>(to) + done,
                        std::min(bytes - done, most_at_once));
      if (count < 0) reject("it is corrupt: {}", std::string(zip_file_strerror(stream_.get())));
    }
    return done;
  }

  std::unique_ptr<zip_file_t, decltype(&zip_fclose)> stream_;
};

}  // namespace weft::detail::inline WEFT_ISA
