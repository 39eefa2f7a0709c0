#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "weft/io/elements.hpp"
#include "weft/io/safetensors_shards.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One open safetensors file, whose header has been read and checked.
class SafetensorsReader {
 public:
  SafetensorsReader(const char* op, const std::filesystem::path& path)
      : file_(open_stored(op, path)),
        header_(safetensors::read_header(file_)),
        data_start_(file_.position()) {}

  [[nodiscard]] const Metadata& metadata() const { return header_.metadata; }

  [[nodiscard]] StoredForm form_of(const std::string& name) const {
    return find(name).form(file_.member(name));
  }

  // NOLINTNEXTLINE(readability-make-member-function-const): it has the type of `load` and `map`.
  [[nodiscard]] TensorInfo inspect(const std::string& name) { return form_of(name); }

  [[nodiscard]] AnyTensor load(const std::string& name) {
    file_.seek(data_start_ + find(name).begin);
    return read_elements(file_, form_of(name));
  }

  template <class T>
  [[nodiscard]] Tensor<T> load_as(const std::string& name) {
    form_of(name).require_type(file_.member(name), dtype_of<T>);
    return load(name).template as<T>();
  }

  [[nodiscard]] AnyTensor map(const std::string& name) {
    if (!mapping_) mapping_ = file_.map();
    return tensor_in_mapping(mapping_, data_start_ + find(name).begin, form_of(name));
  }

  [[nodiscard]] const auto& entries() const { return header_.entries; }

  [[nodiscard]] const safetensors::Entry& find(const std::string& name) const {
    const auto found = header_.entries.find(name);
    if (found == header_.entries.end()) file_.reject("there is no member '{}'", printable(name));
    return found->second;
  }

 private:
  InputFile file_;
  safetensors::Header header_;
  std::uintmax_t data_start_;
  std::shared_ptr<const void> mapping_;
};

/// Opens the file that holds the tensor `name`: `path` itself, or the shard that its index lists.
inline SafetensorsReader open_reader_for(const char* op, const std::filesystem::path& path,
                                         const std::string& name) {
  return {op, safetensors::is_index(path) ? safetensors::ShardIndex(op, path).path_of(name) : path};
}

/// Calls `read` for each tensor of a file, or of an index's shards, once all their headers have
/// been checked. With `skipped`, a type that weft lacks is listed there and does not throw.
template <class R>
std::map<std::string, R> read_safetensors(const char* op, const std::filesystem::path& path,
                                          R (SafetensorsReader::*read)(const std::string&),
                                          SkippedMembers* skipped) {
  std::map<std::filesystem::path, std::vector<std::string>> files;
  std::optional<SafetensorsReader> reader;
  if (safetensors::is_index(path)) {
    const safetensors::ShardIndex index(op, path);
    std::map<std::string, std::vector<std::string>> by_shard;
    for (const auto& [name, shard] : index.shards()) by_shard[shard].push_back(name);
    for (const auto& [shard, names] : by_shard) {
      auto& listed = files[index.path_of(names.front())];
      listed.insert(listed.end(), names.begin(), names.end());
    }
  } else {
    for (const auto& [name, entry] : reader.emplace(op, path).entries())
      files[path].push_back(name);
  }
  // One shard is open at a time, since a process may have few files open.
  const auto for_each_member = [&](const auto& f) {
    for (const auto& [file, names] : files) {
      if (file != path || !reader) reader.emplace(op, file);
      for (const std::string& name : names) f(name);
    }
  };
  SkippedMembers left_out;
  for_each_member([&](const std::string& name) {
    if (skipped != nullptr && !reader->find(name).dtype) {
      left_out.emplace(name, reader->find(name).why_unsupported());
    } else {
      static_cast<void>(reader->form_of(name));
    }
  });
  std::map<std::string, R> results;
  for_each_member([&](const std::string& name) {
    if (!left_out.contains(name)) results.emplace(name, (*reader.*read)(name));
  });
  if (skipped != nullptr) *skipped = std::move(left_out);
  return results;
}

}  // namespace weft::detail::inline WEFT_ISA
