#pragma once

// safetensors files, through nlohmann/json. Any fault in a file throws `IoError`.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/io/elements.hpp"
#include "weft/io/safetensors_header.hpp"

namespace weft::detail::inline WEFT_ISA {

class SafetensorsReader {
 public:
  SafetensorsReader(const char* op, const std::filesystem::path& path)
      : file_(op, path), header_(safetensors::read_header(file_)), data_start_(file_.position()) {}

  [[nodiscard]] const Metadata& metadata() const { return header_.metadata; }

  [[nodiscard]] StoredForm form_of(const std::string& name) const {
    return find(name).form(file_.member(name));
  }

  [[nodiscard]] AnyTensor load(const std::string& name, std::optional<DType> wanted = {}) {
    const StoredForm form = form_of(name);
    form.require_type(file_.member(name), wanted);
    file_.seek(data_start_ + find(name).begin);
    return read_elements(file_, form);
  }

  [[nodiscard]] AnyTensor map(const std::string& name) {
    if (!mapping_) mapping_ = file_.map();
    return mapped_elements(mapping_, data_start_ + find(name).begin, form_of(name));
  }

  /// `f` of each name, once all the types are known to be supported.
  template <class R, class F>
  [[nodiscard]] std::map<std::string, R> collect(F f) const {
    for (const auto& [name, entry] : header_.entries) static_cast<void>(form_of(name));
    std::map<std::string, R> results;
    for (const auto& [name, entry] : header_.entries) results.emplace(name, f(name));
    return results;
  }

 private:
  [[nodiscard]] const safetensors::Entry& find(const std::string& name) const {
    const auto found = header_.entries.find(name);
    if (found == header_.entries.end()) file_.reject("there is no member '{}'", printable(name));
    return found->second;
  }

  InputFile file_;
  safetensors::Header header_;
  std::uintmax_t data_start_;
  std::shared_ptr<const void> mapping_;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Loads every tensor.
[[nodiscard]] inline NamedTensors load_safetensors(const std::filesystem::path& path) {
  detail::SafetensorsReader reader("load_safetensors", path);
  return reader.collect<AnyTensor>([&](const std::string& name) { return reader.load(name); });
}

/// Loads one tensor, and reads no other.
[[nodiscard]] inline AnyTensor load_safetensors(const std::filesystem::path& path,
                                                const std::string& name) {
  return detail::SafetensorsReader("load_safetensors", path).load(name);
}

/// Loads one tensor that must hold `T`.
template <Element T>
[[nodiscard]] Tensor<T> load_safetensors(const std::filesystem::path& path,
                                         const std::string& name) {
  return detail::SafetensorsReader("load_safetensors", path)
      .load(name, dtype_of<T>)
      .template as<T>();
}

/// Every tensor, over the file itself, as `map_npy` gives one.
[[nodiscard]] inline NamedTensors map_safetensors(const std::filesystem::path& path) {
  detail::SafetensorsReader reader("map_safetensors", path);
  return reader.collect<AnyTensor>([&](const std::string& name) { return reader.map(name); });
}

/// The type and the shape of each tensor, from the header alone.
[[nodiscard]] inline std::map<std::string, TensorInfo> inspect_safetensors(
    const std::filesystem::path& path) {
  const detail::SafetensorsReader reader("inspect_safetensors", path);
  return reader.collect<TensorInfo>([&](const std::string& name) { return reader.form_of(name); });
}

/// The file's free text, which may be none.
[[nodiscard]] inline Metadata safetensors_metadata(const std::filesystem::path& path) {
  return detail::SafetensorsReader("safetensors_metadata", path).metadata();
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
