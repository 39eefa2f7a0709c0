#pragma once

// NumPy's .npz archives, through libzip. A member's name is only a key, and never a path.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>

#include "weft/io/npz_archive.hpp"

namespace weft {

/// How `save_npz` keeps its members: as `numpy.savez` does, or as `numpy.savez_compressed`.
enum class Compression { stored, deflated };

/// The most bytes that one call inflates. It keeps a small file from filling the memory.
struct InflateLimit {
  std::uint64_t bytes = std::uint64_t{4} << 30U;
};

}  // namespace weft

namespace weft::inline WEFT_ISA {

/// Loads every member.
[[nodiscard]] inline NamedTensors load_npz(const std::filesystem::path& path,
                                           InflateLimit limit = {}) {
  return detail::NpzReader("load_npz", path).load_all(limit.bytes);
}

/// Likewise, but it lists those that are no .npy files, or of a type that weft lacks, in `skipped`.
[[nodiscard]] inline NamedTensors load_npz(const std::filesystem::path& path,
                                           SkippedMembers& skipped, InflateLimit limit = {}) {
  return detail::NpzReader("load_npz", path).skipping(skipped).load_all(limit.bytes);
}

/// Loads one member, and reads no other.
[[nodiscard]] inline AnyTensor load_npz(const std::filesystem::path& path, const std::string& name,
                                        InflateLimit limit = {}) {
  detail::NpzReader reader("load_npz", path);
  reader.charge(name, limit.bytes);
  return reader.load(name);
}

/// Loads one member that must hold `T`.
template <Element T>
[[nodiscard]] Tensor<T> load_npz(const std::filesystem::path& path, const std::string& name,
                                 InflateLimit limit = {}) {
  detail::NpzReader reader("load_npz", path);
  reader.charge(name, limit.bytes);
  return reader.load(name, dtype_of<T>).template as<T>();
}

/// The type and the shape of each member, from the headers alone.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_npz(
    const std::filesystem::path& path) {
  return detail::NpzReader("inspect_npz", path).inspect_all();
}

[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_npz(
    const std::filesystem::path& path, SkippedMembers& skipped) {
  return detail::NpzReader("inspect_npz", path).skipping(skipped).inspect_all();
}

/// Saves tensors. It replaces any file at `path` only once the new one is whole.
inline void save_npz(const std::filesystem::path& path, const NamedTensors& tensors,
                     Compression compression = Compression::stored) {
  detail::OutputFile file("save_npz", path, detail::Writing::with_seeks);
  detail::write_npz(file, tensors,
                    compression == Compression::stored ? ZIP_CM_STORE : ZIP_CM_DEFLATE);
  file.commit();
}

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
