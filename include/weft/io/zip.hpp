#pragma once

// Zip archives, through libzip.

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <map>
#include <memory>
#include <string>
#include <string_view>

#include <zip.h>

#include "weft/io/output_file.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A libzip source that writes to an `OutputFile`. Given a path, libzip would make a temporary file
/// of its own.
class ZipOutput {
 public:
  explicit ZipOutput(const OutputFile& file) : stream_(file.stream()) {}

  /// libzip's `zip_source_callback`.
  static zip_int64_t callback(void* output, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) noexcept {
    auto& self = *static_cast<ZipOutput*>(output);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_WRITABLE;
      case ZIP_SOURCE_STAT:
        static_cast<zip_stat_t*>(data)->size = 0;
        static_cast<zip_stat_t*>(data)->valid |= ZIP_STAT_SIZE;
        return sizeof(zip_stat_t);
      case ZIP_SOURCE_WRITE: {
        const auto count = static_cast<zip_int64_t>(length);
        const bool is_written = std::fwrite(data, 1, length, self.stream_) == length;
        return self.move_to(self.position_ + count, is_written) ? count : -1;
      }
      case ZIP_SOURCE_SEEK_WRITE: {
        const zip_int64_t to = zip_source_seek_compute_offset(
            static_cast<zip_uint64_t>(self.position_), static_cast<zip_uint64_t>(self.size_), data,
            length, &self.error_);
        return to >= 0 && self.move_to(to, platform::seek(self.stream_, to)) ? 0 : -1;
      }
      case ZIP_SOURCE_TELL_WRITE: return self.position_;
      case ZIP_SOURCE_ERROR: return zip_error_to_data(&self.error_, data, length);
      default: return 0;
    }
  }

 private:
  bool move_to(std::int64_t position, bool succeeded) {
    if (!succeeded) zip_error_set(&error_, ZIP_ER_WRITE, errno);
    position_ = position;
    size_ = std::max(size_, position);
    return succeeded;
  }

  std::FILE* stream_;
  std::int64_t position_ = 0;
  std::int64_t size_ = 0;
  zip_error_t error_{};
};

/// An open archive. Nothing is written unless `close` is called.
class ZipArchive : public File {
 public:
  ZipArchive(const File& file, const std::filesystem::path& path) : File(file) {
    int code = 0;
    archive_.reset(zip_open(utf8_of(path).c_str(), ZIP_RDONLY, &code));
    if (!archive_)
      reject_code("it cannot be opened as a zip archive, and may be cut short: {}", code);
  }

  ZipArchive(const File& file, ZipOutput& output) : File(file) {
    zip_error_t error{};
    zip_source_t* const source = zip_source_function_create(&ZipOutput::callback, &output, &error);
    if (source != nullptr) archive_.reset(zip_open_from_source(source, ZIP_TRUNCATE, &error));
    if (archive_) return;
    zip_source_free(source);
    reject_code("{}", zip_error_code_zip(&error));
  }

  [[nodiscard]] zip_t* get() const { return archive_.get(); }

  /// Throws libzip's last error, in the name of `culprit`, unless a call on the archive
  /// `succeeded`.
  void require(bool succeeded, const File& culprit) const {
    if (!succeeded) culprit.reject("{}", std::string(zip_strerror(get())));
  }

  void close() {
    require(zip_close(get()) == 0, *this);
    static_cast<void>(archive_.release());  // NOLINT(bugprone-unused-return-value): libzip freed it
  }

 private:
  [[noreturn]] void reject_code(const char* cause, int code) const {
    zip_error_t error;
    zip_error_init_with_code(&error, code);
    const std::unique_ptr<zip_error_t, decltype(&zip_error_fini)> ending(&error, &zip_error_fini);
    reject(cause, zip_error_strerror(&error));
  }

  std::unique_ptr<zip_t, decltype(&zip_discard)> archive_{nullptr, &zip_discard};
};

/// Whether a name is all ASCII, control characters included. libzip would guess that a name with
/// one is in DOS's code page, where control characters are pictures.
inline bool is_ascii(std::string_view name) {
  return std::ranges::all_of(name, [](unsigned char c) { return c <= '\x7F'; });
}

/// Checks the name and checksum in each member's local header against the central directory, which
/// is all that libzip reads. libzip's own check would also refuse harmless differences.
inline void require_same_names(InputFile& file, const ZipArchive& archive) {
  constexpr std::string_view signature = "PK\3\4";
  constexpr std::size_t checksum_at = 14;
  constexpr std::size_t lengths_at = 26;
  constexpr std::size_t header_bytes = 30;
  constexpr std::size_t longest_trailer = 24;
  std::map<std::string, zip_stat_t> listed;
  zip_stat_t entry;
  for (zip_uint64_t i = 0; zip_stat_index(archive.get(), i, ZIP_FL_ENC_RAW, &entry) == 0; ++i) {
    listed.emplace(entry.name, entry);
  }
  const auto text = [&](std::uintmax_t most) {
    return file.read_header(std::min(most, file.remaining()), most);
  };
  for (std::size_t left = listed.size(); left > 0; --left) {
    const std::uintmax_t from = file.position();
    const std::string next = text(longest_trailer + header_bytes);
    const std::size_t start = next.find(signature);
    if (start == std::string::npos || start + header_bytes > next.size()) return;
    file.seek(from + start + checksum_at);
    const std::uint64_t checksum = file.read_length(sizeof(std::uint32_t), "a member");
    file.seek(from + start + lengths_at);
    const std::uint64_t name_size = file.read_length(sizeof(std::uint16_t), "a member");
    const std::uint64_t extra_size = file.read_length(sizeof(std::uint16_t), "a member");
    const std::string name = text(name_size);
    const auto found = listed.find(name);
    // A writer that cannot seek leaves the checksum 0 here, and puts it in a trailer.
    if (found == listed.end() || (checksum != 0 && checksum != found->second.crc)) {
      file.member(name).reject("it is corrupt: the directory gives it another name or checksum");
    }
    const std::uint64_t size = found->second.comp_size;
    if (size > file.remaining() || extra_size > file.remaining() - size) return;
    file.seek(file.position() + extra_size + size);
  }
}

/// The contents of one member.
class ZipInput final : public Input {
 public:
  ZipInput(const File& member, const ZipArchive& archive, const zip_stat_t& entry)
      : Input(member), stream_(zip_fopen_index(archive.get(), entry.index, 0), &zip_fclose) {
    archive.require(stream_ != nullptr, member);
    size_ = entry.size;
  }

  /// Reads to the member's end, where alone libzip checks the CRC, and throws if bytes are left
  /// over.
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
