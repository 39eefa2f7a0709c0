#pragma once

// The start of a safetensors file: a length, and JSON that gives each tensor's type, shape and
// place in the bytes that follow. Those places cover the bytes exactly.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "weft/io/stored.hpp"

namespace weft {

/// The free text that a safetensors file may hold beside its tensors.
using Metadata = std::map<std::string, std::string>;

}  // namespace weft

namespace weft::detail::safetensors {

static_assert(std::endian::native == std::endian::little,
              "weft: safetensors needs a little-endian CPU");

inline constexpr std::string_view metadata_key = "__metadata__";

/// The limit of the format's own library.
inline constexpr std::uint64_t longest_header = 100'000'000;

/// In the order of `DType`.
inline constexpr std::array<std::string_view, 13> type_names{
    "BOOL", "I8", "I16", "I32", "I64", "U8", "U16", "U32", "U64", "F16", "BF16", "F32", "F64"};

struct Entry {
  /// It throws for a type that weft lacks, which need not keep the other members from loading.
  [[nodiscard]] StoredForm form(const File& member) const {
    if (!dtype) member.reject("the element type '{}' is not supported", type_name);
    return {{*dtype, shape}};
  }

  std::string type_name;
  std::optional<DType> dtype;
  Shape shape;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

class Header {
  using Json = nlohmann::json;
  using Event = Json::parse_event_t;

 public:
  /// Reads and checks it, which leaves the file at the start of the data.
  explicit Header(Input& file) {
    const std::string text = file.read_header(
        file.read_length(sizeof(std::uint64_t), "the header's length"), longest_header);
    if (!text.starts_with('{'))
      file.reject("it is not a safetensors file: the header does not start with '{'");
    Progress progress;
    const auto on_event = [&](int depth, Event event, Json& value) {
      return take(file, progress, depth, event, value);
    };
    if (Json::parse(text, on_event, false).is_discarded()) {
      file.reject("the header is not valid JSON, at or after '{}'", printable(progress.name));
    }
    require_tiling(file);
  }

  std::map<std::string, Entry> entries;
  Metadata metadata;

 private:
  struct Progress {
    std::string name;
    std::string key;
    int events = 0;
  };

  /// Takes each part from the parser as soon as it is whole, and returns whether the parser should
  /// keep it. As one tree, a hostile header would take many times its size.
  bool take(const File& file, Progress& progress, int depth, Event event, const Json& value) {
    constexpr int most_events_in_entry = 256;
    if (depth == 0) return true;
    if (depth == 1 && event == Event::key) {
      progress = {value.get<std::string>(), "", 0};
      return true;
    }
    const bool is_metadata = progress.name == metadata_key;
    if (depth == 1) {
      if (event == Event::object_start) return true;
      if (is_metadata && (event == Event::object_end || value.is_null())) return false;
      if (event != Event::object_end) file.member(progress.name).reject("it is not a JSON object");
      add_entry(file.member(progress.name), progress.name, value);
      return false;
    }
    if (!is_metadata) {
      if (++progress.events > most_events_in_entry)
        file.member(progress.name).reject("its description is too long");
    } else if (event == Event::key) {
      progress.key = value.get<std::string>();
    } else if (!value.is_string() ||
               !metadata.emplace(progress.key, value.get<std::string>()).second) {
      file.reject("the metadata '{}' is not text, or is listed twice", printable(progress.key));
    }
    return true;
  }

  static Shape numbers_at(const File& member, const Json& entry, const char* key) {
    const auto list = entry.find(key);
    if (list == entry.end() || !list->is_array()) member.reject("it has no list '{}'", key);
    if (list->size() > max_rank) member.reject("its '{}' has more than {} numbers", key, max_rank);
    Shape numbers;
    for (const Json& number : *list) {
      if (!number.is_number_unsigned())
        member.reject("its '{}' must hold whole numbers of 0 or more", key);
      numbers.push_back(Extent(number.get<std::uint64_t>()));
    }
    return numbers;
  }

  void add_entry(const File& member, const std::string& name, const Json& json) {
    const auto type = json.find("dtype");
    if (type == json.end() || !type->is_string()) member.reject("it has no 'dtype'");
    const Shape offsets = numbers_at(member, json, "data_offsets");
    if (offsets.rank() != 2 || offsets[0] > offsets[1])
      member.reject("its offsets {} are not a begin and an end", offsets);
    Entry entry{printable(type->get<std::string>()), std::nullopt,
                numbers_at(member, json, "shape"), static_cast<std::uint64_t>(offsets[0]),
                static_cast<std::uint64_t>(offsets[1])};
    if (const auto known = std::ranges::find(type_names, entry.type_name) - type_names.begin();
        known < std::ssize(type_names)) {
      entry.dtype = static_cast<DType>(known);
      const StoredForm form = entry.form(member);
      form.require_countable(member);
      if (form.bytes() != entry.end - entry.begin) {
        member.reject("{} of shape {} needs {} bytes, but its offsets are {}", form.dtype,
                      form.shape, form.bytes(), offsets);
      }
    }
    if (!entries.emplace(name, std::move(entry)).second) member.reject("it is listed twice");
  }

  void require_tiling(const Input& file) const {
    std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> places;
    for (const auto& [name, entry] : entries) places.emplace_back(entry.begin, entry.end, name);
    std::ranges::sort(places);
    std::uint64_t covered = 0;
    for (const auto& [begin, end, name] : places) {
      if (end > file.remaining()) {
        file.member(name).reject(
            "it ends at byte {}, past the end of the {} bytes of data; the file may be cut short",
            end, file.remaining());
      }
      if (begin < covered)
        file.member(name).reject("it overlaps the one before, at byte {}", begin);
      if (begin > covered)
        file.reject("bytes {} to {} of the data belong to no tensor", covered, begin);
      covered = end;
    }
    if (covered < file.remaining())
      file.reject("bytes {} to {} of the data belong to no tensor", covered, file.remaining());
  }
};

/// The length and the JSON for tensors in the given order, padded so that the data is aligned.
inline std::string format_header(const File& file,
                                 const std::vector<std::pair<std::string, StoredForm>>& tensors,
                                 const Metadata& metadata) {
  using Json = nlohmann::json;
  const auto require_text = [&](const std::string& text) {
    // Invalid bytes are all that these two ways to write a string differ in.
    const auto written = [&](Json::error_handler_t handler) {
      return Json(text).dump(-1, ' ', false, handler);
    };
    if (written(Json::error_handler_t::ignore) != written(Json::error_handler_t::replace)) {
      file.reject("the text '{}' is not UTF-8", printable(text));
    }
  };
  Json json = Json::object();
  for (const auto& [key, value] : metadata) {
    require_text(key);
    require_text(value);
    json[std::string(metadata_key)][key] = value;
  }
  std::uint64_t end = 0;
  for (const auto& [name, form] : tensors) {
    require_text(name);
    if (name == metadata_key) file.member(name).reject("the format keeps that name for itself");
    const std::uint64_t begin = std::exchange(end, end + form.bytes());
    json[name] = {{"dtype", type_names[static_cast<std::size_t>(form.dtype)]},
                  {"shape", std::vector(form.shape.begin(), form.shape.end())},
                  {"data_offsets", {begin, end}}};
  }
  std::string text = json.dump();
  text.append((0 - text.size()) % sizeof(std::uint64_t), ' ');
  if (text.size() > longest_header)
    file.reject("the header has {} bytes, over the limit of {}", text.size(), longest_header);
  const auto length =
      std::bit_cast<std::array<char, sizeof(std::uint64_t)>>(std::uint64_t{text.size()});
  return text.insert(0, length.data(), length.size());
}

}  // namespace weft::detail::safetensors
