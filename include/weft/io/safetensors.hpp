#pragma once

// safetensors files, through nlohmann/json. Any fault in a file throws `IoError`. A path that
// ends in .json is the index of a checkpoint in shards.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "weft/io/safetensors_reader.hpp"

namespace weft::inline WEFT_ISA {

/// Loads every tensor.
[[nodiscard]] inline NamedTensors load_safetensors(const std::filesystem::path& path) {
  return detail::read_safetensors("load_safetensors", path, &detail::SafetensorsReader::load,
                                  nullptr);
}

/// Likewise, but it lists those of a type that weft lacks in `skipped`, and does not throw for
/// them.
[[nodiscard]] inline NamedTensors load_safetensors(const std::filesystem::path& path,
                                                   SkippedMembers& skipped) {
  return detail::read_safetensors("load_safetensors", path, &detail::SafetensorsReader::load,
                                  &skipped);
}

/// Loads one tensor, and reads no other.
[[nodiscard]] inline AnyTensor load_safetensors(const std::filesystem::path& path,
                                                const std::string& name) {
  return detail::reader_of("load_safetensors", path, name).load(name);
}

/// Loads one tensor that must hold `T`.
template <Element T>
[[nodiscard]] Tensor<T> load_safetensors(const std::filesystem::path& path,
                                         const std::string& name) {
  return detail::reader_of("load_safetensors", path, name).template load_as<T>(name);
}

/// Every tensor, over the file itself, as `map_npy` gives one.
[[nodiscard]] inline NamedTensors map_safetensors(const std::filesystem::path& path) {
  return detail::read_safetensors("map_safetensors", path, &detail::SafetensorsReader::map,
                                  nullptr);
}

[[nodiscard]] inline NamedTensors map_safetensors(const std::filesystem::path& path,
                                                  SkippedMembers& skipped) {
  return detail::read_safetensors("map_safetensors", path, &detail::SafetensorsReader::map,
                                  &skipped);
}

/// The type and the shape of each tensor, from the headers alone.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_safetensors(
    const std::filesystem::path& path) {
  return detail::read_safetensors("inspect_safetensors", path, &detail::SafetensorsReader::inspect,
                                  nullptr);
}

[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_safetensors(
    const std::filesystem::path& path, SkippedMembers& skipped) {
  return detail::read_safetensors("inspect_safetensors", path, &detail::SafetensorsReader::inspect,
                                  &skipped);
}

/// The free text of a file or an index, which may be none.
[[nodiscard]] inline Metadata safetensors_metadata(const std::filesystem::path& path) {
  constexpr const char* op = "safetensors_metadata";
  if (detail::safetensors::is_index(path))
    return detail::safetensors::ShardIndex(op, path).metadata();
  return detail::SafetensorsReader(op, path).metadata();
}

/// Saves tensors. It replaces any file at `path` only once the new one is whole.
inline void save_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                             const Metadata& metadata = {}) {
  detail::OutputFile file("save_safetensors", path);
  std::vector<std::pair<std::string, detail::StoredForm>> forms;
  std::size_t bytes = 0;
  for (const auto& [name, tensor] : tensors)
    bytes += forms.emplace_back(name, detail::stored_form(tensor)).second.bytes();
  // With the widest elements first, each tensor is aligned for mapping.
  std::ranges::sort(forms, [](const auto& a, const auto& b) {
    const auto [left, right] =
        std::pair(element_size(a.second.dtype), element_size(b.second.dtype));
    return left != right ? left > right : a.first < b.first;
  });
  const std::string header = detail::safetensors::format_header(file, forms, metadata);
  file.reserve(header.size() + bytes);
  file.write(header.data(), header.size());
  for (const auto& [name, form] : forms) detail::write_elements(file, tensors.at(name));
  file.commit();
}

/// Likewise from any map of names to tensors or views, on any device.
template <class Map>
  requires detail::Source<typename Map::mapped_type>
void save_safetensors(const std::filesystem::path& path, const Map& tensors,
                      const Metadata& metadata = {}) {
  NamedTensors on_host;
  for (const auto& [name, tensor] : tensors) on_host.emplace(name, tensor_of(tensor).to(Cpu{}));
  save_safetensors(path, on_host, metadata);
}

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
