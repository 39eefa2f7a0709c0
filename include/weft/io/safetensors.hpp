#pragma once

// safetensors files, through nlohmann/json. Any fault in a file throws `IoError`. A path that
// ends in .json is the index of a checkpoint in shards.

#include "weft/core/hide_min_max.inc"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "weft/io/safetensors_reader.hpp"

namespace weft::inline WEFT_ISA {

/// Loads every tensor of a safetensors file or a .json index of shards, by name, each with its own
/// element type and shape. Throws `IoError` if a file is unreadable or damaged, or has a type that
/// weft lacks.
[[nodiscard]] inline NamedTensors load_safetensors(const std::filesystem::path& path) {
  const detail::OpCall call(__func__);
  return detail::read_safetensors("load_safetensors", path, &detail::SafetensorsReader::load,
                                  nullptr);
}

/// Loads the tensors of a safetensors file or a .json index of shards, by name, and lists in
/// `skipped` those of a type that weft lacks. Throws `IoError` if a file is unreadable or damaged.
[[nodiscard]] inline NamedTensors load_safetensors(const std::filesystem::path& path,
                                                   SkippedMembers& skipped) {
  const detail::OpCall call(__func__);
  return detail::read_safetensors("load_safetensors", path, &detail::SafetensorsReader::load,
                                  &skipped);
}

/// Loads the tensor `name` of a safetensors file or a .json index of shards, with its own element
/// type and shape, and reads no other. Throws `IoError` if a file is unreadable or damaged, or the
/// tensor is absent or has a type that weft lacks.
[[nodiscard]] inline AnyTensor load_safetensors(const std::filesystem::path& path,
                                                const std::string& name) {
  const detail::OpCall call(__func__);
  return detail::open_reader_for("load_safetensors", path, name).load(name);
}

/// Loads the tensor `name` of a safetensors file or a .json index of shards as a tensor of `T`, and
/// reads no other. Throws `IoError` if a file is unreadable or damaged, or the tensor is absent or
/// holds another type.
template <Element T>
[[nodiscard]] Tensor<T> load_safetensors(const std::filesystem::path& path,
                                         const std::string& name) {
  const detail::OpCall call(__func__);
  return detail::open_reader_for("load_safetensors", path, name).template load_as<T>(name);
}

/// Every tensor of a safetensors file or a .json index of shards, by name, over memory-mapped files
/// that must not change while any tensor uses them. Throws `IoError` if a file is unreadable or
/// damaged, or has a type that weft lacks.
[[nodiscard]] inline NamedTensors map_safetensors(const std::filesystem::path& path) {
  return detail::read_safetensors("map_safetensors", path, &detail::SafetensorsReader::map,
                                  nullptr);
}

/// The tensors of a safetensors file or a .json index of shards, by name, over memory-mapped files
/// that must not change while any tensor uses them. Tensors of a type that weft lacks are listed in
/// `skipped`. Throws `IoError` if a file is unreadable or damaged.
[[nodiscard]] inline NamedTensors map_safetensors(const std::filesystem::path& path,
                                                  SkippedMembers& skipped) {
  return detail::read_safetensors("map_safetensors", path, &detail::SafetensorsReader::map,
                                  &skipped);
}

/// The element type and shape of each tensor of a safetensors file or a .json index of shards, from
/// the headers alone. Throws `IoError` if a file is unreadable or damaged, or has a type that weft
/// lacks.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_safetensors(
    const std::filesystem::path& path) {
  return detail::read_safetensors("inspect_safetensors", path, &detail::SafetensorsReader::inspect,
                                  nullptr);
}

/// The element type and shape of each tensor of a safetensors file or a .json index of shards, less
/// those of a type that weft lacks, which are listed in `skipped`. Throws `IoError` if a file is
/// unreadable or damaged.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_safetensors(
    const std::filesystem::path& path, SkippedMembers& skipped) {
  return detail::read_safetensors("inspect_safetensors", path, &detail::SafetensorsReader::inspect,
                                  &skipped);
}

/// The metadata of a safetensors file or a .json index of shards, which may be empty. Throws
/// `IoError` if the file is unreadable or damaged.
[[nodiscard]] inline Metadata safetensors_metadata(const std::filesystem::path& path) {
  constexpr const char* op = "safetensors_metadata";
  if (detail::safetensors::is_index(path))
    return detail::safetensors::ShardIndex(op, path).metadata();
  return detail::SafetensorsReader(op, path).metadata();
}

/// Saves tensors and `metadata` as a safetensors file, which replaces any file at `path` only once
/// it is whole. Throws `IoError` if the file cannot be written, a tensor is `complex128` or is
/// named `__metadata__`, or some text is not UTF-8.
inline void save_safetensors(const std::filesystem::path& path, const NamedTensors& tensors,
                             const Metadata& metadata = {}) {
  const detail::OpCall call(__func__);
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

/// Saves any map of names to tensors or views, on any device, as a safetensors file, which replaces
/// any file at `path` only once it is whole. Throws `IoError` if the file cannot be written, a
/// tensor is `complex128` or is named `__metadata__`, or some text is not UTF-8.
template <class Map>
  requires detail::Source<typename Map::mapped_type>
void save_safetensors(const std::filesystem::path& path, const Map& tensors,
                      const Metadata& metadata = {}) {
  const detail::OpCall call(__func__);
  NamedTensors on_host;
  for (const auto& [name, tensor] : tensors)
    on_host.emplace(name, detail::host_input(__func__, tensor));
  save_safetensors(path, on_host, metadata);
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
