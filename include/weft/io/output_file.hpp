#pragma once

// Saving to a path, whether it names nothing yet, a file, a link, a pipe or a device.

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <optional>
#include <random>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "weft/io/file.hpp"

namespace weft::detail {

/// Whether a writer goes back over what it has written, which a pipe does not allow.
enum class Writing { in_order, with_seeks };

/// A file that is being saved. A regular file is written as a draft beside its target, and takes
/// the target's place only on `commit`. Anything else, such as a pipe, a device or /dev/stdout, is
/// written in place.
class OutputFile : public File {
  using Path = std::filesystem::path;

 public:
  OutputFile(const char* op, const Path& path, Writing writing = Writing::in_order)
      : File(op, path), target_(path) {
    namespace fs = std::filesystem;
    const std::optional<int> descriptor = follow_links();
    std::error_code missing;
    const fs::file_status existing = fs::status(target_, missing);
    if (descriptor) {
      std::fflush(nullptr);  // What the program has printed comes first.
      device_ = own_stream(platform::open_descriptor(*descriptor));
    } else if (fs::exists(existing) && !fs::is_regular_file(existing)) {
      device_ = own_stream(platform::open_to_overwrite(target_.c_str()));
    } else {
      create_beside(fs::exists(existing));
    }
    if (device_ && writing == Writing::with_seeks) draft_ = own_stream(std::tmpfile());
    // Writes in order are few and large, and a buffer would only cut each of them in three.
    if (writing == Writing::in_order) std::setvbuf(stream(), nullptr, _IONBF, 0);
  }

  [[nodiscard]] std::FILE* stream() const { return draft_ ? draft_.get() : device_.get(); }

  void write(const void* from, std::size_t bytes) const { write_to(stream(), from, bytes); }

  /// Tells the file system how large the file will be, which makes writing quicker.
  void reserve(std::size_t bytes) const {
    if (!device_) platform::reserve_file(stream(), bytes);
  }

  void commit() {
    require_success(std::fflush(stream()) == 0);
    if (device_) {
      if (draft_) copy_draft_to(device_.get());
      return close(device_);
    }
    // A new file endangers nothing, so it does not wait for the disk.
    if (!replaces_ && draft_name_.path.empty() && platform::give_name(stream(), target_.c_str())) {
      return close(draft_);
    }
    if (replaces_) require_success(platform::flush_to_disk(stream()));
    if (draft_name_.path.empty()) {
      Path free = hidden_name();
      require_success(platform::give_name(stream(), free.c_str()));
      draft_name_.path = std::move(free);
    }
    if (!can_replace_) return overwrite_target();
    close(draft_);
    std::error_code error;
    std::filesystem::rename(draft_name_.path, target_, error);
    // A file that is mounted on its own, as containers have them, cannot be replaced.
    if (error != std::errc::device_or_resource_busy) return require_success(error);
    draft_ = own_stream(platform::open_to_read(draft_name_.path.c_str()));
    overwrite_target();
  }

 private:
  /// The draft's path, if it has one. The destructor removes a draft that is still there.
  struct DraftName {
    DraftName() = default;
    DraftName(const DraftName&) = delete;
    DraftName& operator=(const DraftName&) = delete;
    ~DraftName() {
      std::error_code already_renamed;
      if (!path.empty()) std::filesystem::remove(path, already_renamed);
    }

    Path path;
  };

  [[nodiscard]] Path directory() const {
    return target_.has_parent_path() ? target_.parent_path() : Path(".");
  }

  /// Moves `target_` along symbolic links to the file that they name, which may not exist yet.
  /// Returns the number of the descriptor if that file is one of this process's own.
  std::optional<int> follow_links() {
    namespace fs = std::filesystem;
    constexpr int most_links = 40;
    std::error_code error;
    for (int links = 0; links < most_links; ++links) {
      const std::string name = utf8_of(target_.filename());
      int number = 0;
      const char* const end = name.data() + name.size();
      if (!name.empty() && std::from_chars(name.data(), end, number).ptr == end &&
          fs::equivalent(directory(), "/dev/fd", error)) {
        return number;
      }
      if (!fs::is_symlink(target_, error)) return std::nullopt;
      const Path next = fs::read_symlink(target_, error);
      require_success(error);
      target_ = directory() / next;
    }
    reject("{}", std::make_error_code(std::errc::too_many_symbolic_link_levels).message());
  }

  [[nodiscard]] Path hidden_name() const {
    std::random_device random;
    return directory() / (".weft-" + std::to_string(random()) + std::to_string(random()));
  }

  void create_beside(bool replaces) {
    replaces_ = replaces;
    if (replaces) require_success(platform::may_write(target_.c_str()));
    draft_.reset(platform::create_unnamed(directory().c_str()));
    if (!draft_) {
      Path free = hidden_name();
      draft_ = own_stream(platform::create_to_write(free.c_str()));
      draft_name_.path = std::move(free);
    }
    if (replaces) can_replace_ = platform::copy_access(target_.c_str(), draft_.get());
  }

  /// Copies the draft over a target that cannot be replaced by renaming. If the copy fails, the
  /// draft is kept, and the error names it.
  void overwrite_target() {
    Stream target = own_stream(platform::open_to_overwrite(target_.c_str()));
    Path draft = std::exchange(draft_name_.path, {});
    add_to_name(", whose new contents are in '" + utf8_of(draft) + "'");
    const std::uintmax_t size = copy_draft_to(target.get());
    std::error_code error;
    std::filesystem::resize_file(target_, size, error);
    require_success(error);
    require_success(platform::flush_to_disk(target.get()));
    close(target);
    draft_name_.path = std::move(draft);
  }

  std::uintmax_t copy_draft_to(std::FILE* to) const {
    constexpr std::size_t piece_bytes = std::size_t{1} << 20U;
    std::vector<char> piece(piece_bytes);
    require_success(platform::seek(draft_.get(), 0));
    std::uintmax_t size = 0;
    while (const std::size_t count = std::fread(piece.data(), 1, piece.size(), draft_.get())) {
      write_to(to, piece.data(), count);
      size += count;
    }
    require_success(std::ferror(draft_.get()) == 0 && std::fflush(to) == 0);
    return size;
  }

  void write_to(std::FILE* to, const void* from, std::size_t bytes) const {
    require_success(bytes == 0 || std::fwrite(from, 1, bytes, to) == bytes);
  }

  void close(Stream& file) const { require_success(std::fclose(file.release()) == 0); }

  Path target_;
  bool replaces_ = false;
  /// Whether the draft could be given the owner of the file that it replaces.
  bool can_replace_ = true;
  DraftName draft_name_;
  Stream draft_;
  Stream device_;
};

}  // namespace weft::detail
