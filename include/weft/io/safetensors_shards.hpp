#pragma once

// A checkpoint in several safetensors files has an index, which says which of them holds each
// tensor.

#include <algorithm>
#include <filesystem>
#include <map>
#include <string>
#include <system_error>

#include "weft/io/safetensors_header.hpp"

namespace weft::detail::safetensors {

inline bool is_index(const std::filesystem::path& path) {
  return path.extension() == ".json";
}

class ShardIndex {
 public:
  ShardIndex(const char* op, const std::filesystem::path& path)
      : file_(open_stored(op, path)), path_(path) {
    const auto index =
        nlohmann::json::parse(file_.read_header(file_.remaining(), longest_header), nullptr, false);
    if (index.is_discarded()) file_.reject("the index is not valid JSON");
    const auto weights = index.find("weight_map");
    if (weights == index.end() || !weights->is_object())
      file_.reject("it is not an index of shards: it has no object 'weight_map'");
    for (const auto& item : weights->items()) {
      if (!item.value().is_string())
        file_.member(item.key()).reject("its shard is not a file's name");
      shards_.emplace(item.key(), item.value().get<std::string>());
    }
    if (const auto notes = index.find("metadata"); notes != index.end() && notes->is_object()) {
      for (const auto& item : notes->items()) {
        if (item.value().is_structured()) continue;
        metadata_.emplace(item.key(), item.value().is_string() ? item.value().get<std::string>()
                                                               : item.value().dump());
      }
    }
  }

  /// For each tensor's name, the name of its shard.
  [[nodiscard]] const std::map<std::string, std::string>& shards() const { return shards_; }
  [[nodiscard]] const Metadata& metadata() const { return metadata_; }

  /// The file that holds a tensor. The index may not name one outside its folder. Links in that
  /// folder are the user's own, as in Hugging Face's cache, so they may lead anywhere.
  [[nodiscard]] std::filesystem::path path_of(const std::string& name) const {
    namespace fs = std::filesystem;
    const auto found = shards_.find(name);
    if (found == shards_.end()) file_.reject("there is no member '{}'", printable(name));
    const std::string& shard = found->second;
    const fs::path relative(std::u8string(shard.begin(), shard.end()));
    if (relative.has_root_path() || shard.find('\0') != std::string::npos ||
        std::find(relative.begin(), relative.end(), "..") != relative.end()) {
      file_.member(name).reject("its shard '{}' is outside the index's folder", printable(shard));
    }
    fs::path file = (path_.has_parent_path() ? path_.parent_path() : ".") / relative;
    std::error_code error;
    static_cast<void>(fs::file_size(file, error));
    if (error) file_.member(name).reject("its shard '{}': {}", printable(shard), error.message());
    return file;
  }

 private:
  InputFile file_;
  std::filesystem::path path_;
  std::map<std::string, std::string> shards_;
  Metadata metadata_;
};

}  // namespace weft::detail::safetensors
