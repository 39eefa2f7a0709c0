#pragma once

// NumPy's .npz archives, through libzip. A member's name is only a key, and never a path.

#include "weft/core/hide_min_max.inc"

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "weft/io/npz_archive.hpp"

namespace weft {

/// How `save_npz` keeps its members: as `numpy.savez` does, or as `numpy.savez_compressed`.
enum class Compression { stored, deflated };

/// The most bytes that one `load_npz` may inflate, so that a small file cannot fill the memory.
struct InflateLimit {
  std::uint64_t bytes = std::uint64_t{4} << 30U;
};

}  // namespace weft

namespace weft::inline WEFT_ISA {

/// Loads every member of a .npz file, by name, each with its own element type and shape. Throws
/// `IoError` if the file is unreadable or damaged, has a member that weft cannot load, or would
/// inflate past `limit`.
[[nodiscard]] inline NamedTensors load_npz(const std::filesystem::path& path,
                                           InflateLimit limit = {}) {
  const detail::OpCall call(__func__);
  return detail::NpzReader("load_npz", path).load_all(limit.bytes);
}

/// Loads the members of a .npz file, by name, and lists in `skipped` those that are no .npy files
/// or have a type that weft lacks. Throws `IoError` if the file is unreadable or damaged, or would
/// inflate past `limit`.
[[nodiscard]] inline NamedTensors load_npz(const std::filesystem::path& path,
                                           SkippedMembers& skipped, InflateLimit limit = {}) {
  const detail::OpCall call(__func__);
  return detail::NpzReader("load_npz", path).skip_unsupported(skipped).load_all(limit.bytes);
}

/// Loads the member `name` of a .npz file, with its own element type and shape, and reads no other.
/// Throws `IoError` if the file is unreadable or damaged, or the member is absent, has a type that
/// weft lacks or would inflate past `limit`.
[[nodiscard]] inline AnyTensor load_npz(const std::filesystem::path& path, const std::string& name,
                                        InflateLimit limit = {}) {
  const detail::OpCall call(__func__);
  detail::NpzReader reader("load_npz", path);
  reader.count_inflated(name, limit.bytes);
  return reader.load(name);
}

/// Loads the member `name` of a .npz file as a tensor of `T`, and reads no other. Throws `IoError`
/// if the file is unreadable or damaged, or the member is absent, holds another type or would
/// inflate past `limit`.
template <Element T>
[[nodiscard]] Tensor<T> load_npz(const std::filesystem::path& path, const std::string& name,
                                 InflateLimit limit = {}) {
  const detail::OpCall call(__func__);
  detail::NpzReader reader("load_npz", path);
  reader.count_inflated(name, limit.bytes);
  return reader.load(name, dtype_of<T>).template as<T>();
}

/// The element type and shape of each member of a .npz file, from the headers alone. Throws
/// `IoError` if the file is unreadable or damaged, or has a member that weft cannot load.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_npz(
    const std::filesystem::path& path) {
  return detail::NpzReader("inspect_npz", path).inspect_all();
}

/// The element type and shape of each member of a .npz file, less those that are no .npy files or
/// have a type that weft lacks, which are listed in `skipped`. Throws `IoError` if the file is
/// unreadable or damaged.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_npz(
    const std::filesystem::path& path, SkippedMembers& skipped) {
  return detail::NpzReader("inspect_npz", path).skip_unsupported(skipped).inspect_all();
}

/// Saves tensors as a .npz file, which replaces any file at `path` only once it is whole. Throws
/// `IoError` if the file cannot be written, NumPy lacks an element type, or zip cannot hold a name.
inline void save_npz(const std::filesystem::path& path, const NamedTensors& tensors,
                     Compression compression = Compression::stored) {
  const detail::OpCall call(__func__);
  detail::OutputFile file("save_npz", path, detail::Writing::with_seeks);
  detail::write_npz(file, tensors,
                    compression == Compression::stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE);
  file.commit();
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
