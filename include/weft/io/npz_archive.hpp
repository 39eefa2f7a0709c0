#pragma once

// A .npz file is a zip archive of .npy files, each named for its tensor.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <list>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "weft/io/npy.hpp"
#include "weft/io/zip.hpp"

namespace weft::detail::inline WEFT_ISA {

inline constexpr std::string_view npz_suffix = ".npy";

class NpzReader {
 public:
  NpzReader(const char* op, const std::filesystem::path& path)
      : NpzReader(open_stored(op, path), path) {}

  /// Leaves out the members that are no .npy files, or of a type that weft lacks, and lists them.
  NpzReader& skip_unsupported(SkippedMembers& skipped) {
    skipped.clear();
    for (const auto& [name, entry] : entries_) {
      ZipInput input = open(name);
      if (std::string skip_reason; !npy::read_header(input, skip_reason))
        skipped.emplace(name, skip_reason);
    }
    for (const auto& [name, reason] : skipped) entries_.erase(name);
    return *this;
  }

  /// Adds a compressed member's inflated size to the total, and throws if that passes `limit`.
  /// Callers count every member before they read any.
  void count_inflated(const std::string& name, std::uint64_t limit) {
    const zip_stat_t& entry = find(name);
    if (entry.comp_method == ZIP_CM_STORE) return;
    if (entry.size > limit - inflated_) {
      archive_.member(name).reject(
          "its {} bytes take the inflated size over the limit of {}; pass a higher InflateLimit",
          entry.size, limit);
    }
    inflated_ += entry.size;
  }

  [[nodiscard]] AnyTensor load(const std::string& name, std::optional<DType> wanted = {}) const {
    ZipInput input = open(name);
    AnyTensor tensor = read_npy(input, wanted);
    input.finish();
    return tensor;
  }

  [[nodiscard]] NamedTensors load_all(std::uint64_t limit) {
    for (const auto& [name, entry] : entries_) count_inflated(name, limit);
    NamedTensors tensors;
    for (const auto& [name, entry] : entries_) tensors.emplace(name, load(name));
    return tensors;
  }

  [[nodiscard]] std::map<std::string, TensorInfo> inspect_all() const {
    std::map<std::string, TensorInfo> members;
    for (const auto& [name, entry] : entries_) {
      ZipInput input = open(name);
      members.emplace(name, npy::read_header(input));
    }
    return members;
  }

 private:
  NpzReader(InputFile&& file, const std::filesystem::path& path) : archive_(file, path) {
    // Members that overlap could claim more bytes than the file has, as a zip bomb's do.
    std::uintmax_t unclaimed_bytes = file.remaining();
    const auto count = static_cast<zip_uint64_t>(zip_get_num_entries(archive_.get(), 0));
    for (zip_uint64_t index = 0; index < count; ++index) {
      zip_stat_t entry;
      archive_.require(zip_stat_index(archive_.get(), index, 0, &entry) == 0, file);
      // An ASCII name is taken raw, so that libzip does not translate its control characters.
      const char* const raw_name = zip_get_name(archive_.get(), index, ZIP_FL_ENC_RAW);
      std::string_view name = raw_name != nullptr && is_ascii(raw_name) ? raw_name : entry.name;
      if (name.ends_with('/') && entry.size == 0) continue;
      if (name.ends_with(npz_suffix)) name.remove_suffix(npz_suffix.size());
      if (entry.comp_size > unclaimed_bytes)
        file.member(name).reject("it overlaps another, or runs past the end");
      unclaimed_bytes -= entry.comp_size;
      if (!entries_.emplace(name, entry).second) file.member(name).reject("it is listed twice");
    }
    require_same_names(file, archive_);
  }

  [[nodiscard]] const zip_stat_t& find(const std::string& name) const {
    const auto found = entries_.find(name);
    if (found == entries_.end()) archive_.reject("there is no member '{}'", printable(name));
    return found->second;
  }

  [[nodiscard]] ZipInput open(const std::string& name) const {
    // No deflated stream grows more than this many times.
    constexpr zip_uint64_t best_ratio = 1032;
    const zip_stat_t& entry = find(name);
    const File member = archive_.member(name);
    const bool is_stored = entry.comp_method == ZIP_CM_STORE;
    if (!is_stored && entry.comp_method != ZIP_CM_DEFLATE) {
      member.reject("its compression method {} is neither stored nor deflated", entry.comp_method);
    }
    if (is_stored ? entry.size != entry.comp_size : entry.size / best_ratio > entry.comp_size) {
      member.reject("its {} bytes in the file cannot hold the {} that it claims", entry.comp_size,
                    entry.size);
    }
    return {member, archive_, entry};
  }

  ZipArchive archive_;
  std::map<std::string, zip_stat_t> entries_;
  std::uint64_t inflated_ = 0;
};

/// A tensor as a .npy file that libzip pulls from, so that no whole copy of it is made.
class NpySource {
 public:
  NpySource(const File& member, const AnyTensor& t)
      : tensor_(t), header_(npy::format_header(member, stored_form(t))) {}

  /// libzip's `zip_source_callback`.
  static zip_int64_t callback(void* source, void* data, zip_uint64_t length,
                              zip_source_cmd_t command) noexcept {
    auto& self = *static_cast<NpySource*>(source);
    switch (command) {
      case ZIP_SOURCE_SUPPORTS: return ZIP_SOURCE_SUPPORTS_READABLE;
      case ZIP_SOURCE_STAT: return self.describe(*static_cast<zip_stat_t*>(data));
      case ZIP_SOURCE_OPEN:
        self.elements_.emplace(self.tensor_);
        self.pending_ = std::as_bytes(std::span(self.header_));
        return 0;
      case ZIP_SOURCE_READ: return self.read(data, length);
      case ZIP_SOURCE_ERROR: {
        const zip_error_t out_of_memory{ZIP_ER_MEMORY, 0, nullptr};
        return zip_error_to_data(&out_of_memory, data, length);
      }
      default: self.elements_.reset(); return 0;
    }
  }

 private:
  zip_int64_t describe(zip_stat_t& entry) const {
    zip_stat_init(&entry);
    entry.size = header_.size() + stored_form(tensor_).bytes();
    entry.valid = ZIP_STAT_SIZE;
    return sizeof entry;
  }

  zip_int64_t read(void* to, std::size_t most) noexcept {
#if defined(__cpp_exceptions)
    try {
#endif
      if (pending_.empty()) pending_ = elements_->next();
#if defined(__cpp_exceptions)
    } catch (const std::exception&) {
      return -1;  // An exception must not unwind through libzip's C frames.
    }
#endif
    const std::size_t count = std::min(most, pending_.size());
    std::copy_n(pending_.begin(), count, static_cast<std::byte*>(to));
    pending_ = pending_.subspan(count);
    return static_cast<zip_int64_t>(count);
  }

  AnyTensor tensor_;
  std::string header_;
  std::optional<ElementBytes> elements_;
  std::span<const std::byte> pending_;
};

inline void write_npz(OutputFile& file, const NamedTensors& tensors, zip_int32_t method) {
  // zlib's own default level, which NumPy uses. libzip's default is far slower, for little gain.
  constexpr zip_uint32_t deflate_level = 6;
  // 1 January 1980, as NumPy writes it, so that equal tensors give equal bytes.
  constexpr zip_uint16_t first_date = 0x21;
  if (tensors.empty()) {
    // libzip deletes an archive with no members. A bare end record is a valid empty archive.
    constexpr std::array<char, 22> empty_archive{'P', 'K', 5, 6};
    return file.write(empty_archive.data(), empty_archive.size());
  }
  // libzip keeps each source's address until `close`, and a list never moves its elements.
  std::list<NpySource> sources;
  ZipOutput output(file);
  ZipArchive archive(file, output);
  for (const auto& [name, tensor] : tensors) {
    const File member = file.member(name);
    const std::string entry = name + std::string(npz_suffix);
    if (entry.size() > Limits<std::uint16_t>::max() || entry.find('\0') != std::string::npos) {
      member.reject("zip has no room for a name that is this long, or that holds a zero byte");
    }
    std::unique_ptr<zip_source_t, decltype(&zip_source_free)> source(
        zip_source_function(archive.get(), &NpySource::callback,
                            &sources.emplace_back(member, tensor)),
        &zip_source_free);
    archive.require(source != nullptr, member);
    const zip_int64_t index = zip_file_add(archive.get(), entry.c_str(), source.get(),
                                           is_ascii(entry) ? ZIP_FL_ENC_GUESS : ZIP_FL_ENC_UTF_8);
    if (index < 0 && zip_error_code_zip(zip_get_error(archive.get())) == ZIP_ER_INVAL)
      member.reject(printable(name, name.size()) == name
                        ? "its name is not UTF-8"
                        : "libzip takes a control character only in a name that is all ASCII");
    archive.require(index >= 0, member);
    static_cast<void>(
        source.release());  // NOLINT(bugprone-unused-return-value): the archive has it
    const auto added = static_cast<zip_uint64_t>(index);
    archive.require(zip_set_file_compression(archive.get(), added, method,
                                             method == ZIP_CM_DEFLATE ? deflate_level : 0) == 0 &&
                        zip_file_set_dostime(archive.get(), added, 0, first_date, 0) == 0,
                    member);
  }
  archive.close();
}

}  // namespace weft::detail::inline WEFT_ISA
