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

/// The most bytes in a header, as in the format's own library.
inline constexpr std::uint64_t longest_header = 100'000'000;

/// The format's name for each `DType`, in order. The name of complex128, which it lacks, is empty.
inline constexpr std::array<std::string_view, dtype_count> type_names{
    "BOOL", "I8",   "I16", "I32", "I64", "U8", "U16",     "U32",    "U64",
    "F16",  "BF16", "F32", "F64", "C64", "",   "F8_E4M3", "F8_E5M2"};

struct Entry {
  [[nodiscard]] std::string why_unsupported() const {
    return "the element type '" + type_name + "' is not supported";
  }

  /// How the tensor is stored. A type that weft lacks throws only here, so that the other members
  /// can still load.
  [[nodiscard]] StoredForm form(const File& member) const {
    if (!dtype) member.reject("{}", why_unsupported());
    return {{*dtype, shape}};
  }

  std::string type_name;
  std::optional<DType> dtype;
  Shape shape;
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

struct Header {
  std::map<std::string, Entry> entries;
  Metadata metadata;
};

/// Builds a `Header` from the JSON parser's events (SAX). A JSON tree could take many times the
/// size of the text, and would end the program if memory ran out, since its destructor allocates.
class HeaderParser final : public nlohmann::json::json_sax_t {
 public:
  HeaderParser(const File& file, Header& header) : file_(file), header_(header) {}

  bool null() override { return (depth_ == 1 && name_ == metadata_key) || on_value(Kind::other); }
  bool boolean(bool /*value*/) override { return on_value(Kind::other); }
  bool number_integer(std::int64_t /*value*/) override { return on_value(Kind::other); }
  bool number_unsigned(std::uint64_t value) override { return on_value(Kind::count, {}, value); }
  bool number_float(double /*value*/, const std::string& /*text*/) override {
    return on_value(Kind::other);
  }
  bool string(std::string& text) override { return on_value(Kind::text, text); }
  bool binary(binary_t& /*bytes*/) override { return on_value(Kind::other); }
  bool start_object(std::size_t /*size*/) override { return on_value(Kind::object); }
  bool start_array(std::size_t /*size*/) override { return on_value(Kind::list); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& text) override {
    if (depth_ <= 2) (depth_ == 1 ? name_ : key_) = text;
    return true;
  }

  bool parse_error(std::size_t /*at*/, const std::string& /*token*/,
                   const nlohmann::json::exception& /*error*/) override {
    file_.reject("the header is not valid JSON, at or after '{}'", printable(name_));
  }

 private:
  enum class Kind { text, count, list, object, other };

  struct Fields {
    std::optional<std::string> type_name;
    std::optional<Shape> shape;
    std::optional<Shape> offsets;
  };

  bool on_value(Kind kind, std::string_view text = {}, std::uint64_t count = 0) {
    if (depth_ == 1) {
      if (kind != Kind::object) file_.member(name_).reject("it is not a JSON object");
      fields_ = {};
    } else if (depth_ == 2 && name_ == metadata_key) {
      if (kind != Kind::text || !header_.metadata.emplace(key_, text).second) {
        file_.reject("the metadata '{}' is not text, or is listed twice", printable(key_));
      }
    } else if (depth_ == 2) {
      start_field(kind, text);
    } else if (depth_ == 3 && list_ != nullptr) {
      if (kind != Kind::count)
        file_.member(name_).reject("its '{}' must hold whole numbers of 0 or more", key_);
      if (list_->rank() == max_rank)
        file_.member(name_).reject("its '{}' has more than {} numbers", key_, max_rank);
      list_->push_back(Extent(count));
    }
    if (kind == Kind::list || kind == Kind::object) ++depth_;
    return true;
  }

  void start_field(Kind kind, std::string_view text) {
    list_ = nullptr;
    if (kind == Kind::text && key_ == "dtype") fields_.type_name = printable(text);
    if (kind == Kind::list && key_ == "shape") list_ = &(fields_.shape = Shape()).value();
    if (kind == Kind::list && key_ == "data_offsets") list_ = &(fields_.offsets = Shape()).value();
  }

  bool close() {
    if (--depth_ == 1 && name_ != metadata_key) add_entry(file_.member(name_));
    return true;
  }

  void add_entry(const File& member) {
    if (!fields_.type_name) member.reject("it has no 'dtype'");
    if (!fields_.offsets) member.reject("it has no list 'data_offsets'");
    if (!fields_.shape) member.reject("it has no list 'shape'");
    const Shape& offsets = *fields_.offsets;
    if (offsets.rank() != 2 || offsets[0] > offsets[1])
      member.reject("its offsets {} are not a begin and an end", offsets);
    Entry entry{*fields_.type_name, std::nullopt, *fields_.shape,
                static_cast<std::uint64_t>(offsets[0]), static_cast<std::uint64_t>(offsets[1])};
    if (const auto known = std::ranges::find(type_names, entry.type_name) - type_names.begin();
        known < std::ssize(type_names) && !entry.type_name.empty()) {
      entry.dtype = static_cast<DType>(known);
      const StoredForm form = entry.form(member);
      form.require_countable(member);
      if (form.bytes() != entry.end - entry.begin) {
        member.reject("{} of shape {} needs {} bytes, but its offsets are {}", form.dtype,
                      form.shape, form.bytes(), offsets);
      }
    }
    if (!header_.entries.emplace(name_, std::move(entry)).second)
      member.reject("it is listed twice");
  }

  const File& file_;
  Header& header_;
  int depth_ = 0;
  std::string name_;
  std::string key_;
  Fields fields_;
  /// The shape or the offsets while their numbers are being read, and null in any other field.
  Shape* list_ = nullptr;
};

/// Throws unless the tensors cover the rest of the file exactly, with no overlap and no gap.
inline void require_tiling(const Input& file, const std::map<std::string, Entry>& entries) {
  std::vector<std::tuple<std::uint64_t, std::uint64_t, std::string_view>> places;
  places.reserve(entries.size());
  for (const auto& [name, entry] : entries) places.emplace_back(entry.begin, entry.end, name);
  std::ranges::sort(places);
  std::uint64_t covered = 0;
  for (const auto& [begin, end, name] : places) {
    if (end > file.remaining()) {
      file.member(name).reject(
          "it ends at byte {}, past the end of the {} bytes of data; the file may be cut short",
          end, file.remaining());
    }
    if (begin < covered) file.member(name).reject("it overlaps the one before, at byte {}", begin);
    if (begin > covered)
      file.reject("bytes {} to {} of the data belong to no tensor", covered, begin);
    covered = end;
  }
  if (covered < file.remaining())
    file.reject("bytes {} to {} of the data belong to no tensor", covered, file.remaining());
}

/// Reads and checks the header, which leaves the file at the start of the data.
inline Header read_header(Input& file) {
  const std::string text = file.read_header(
      file.read_length(sizeof(std::uint64_t), "the header's length"), longest_header);
  if (const std::size_t start = text.find_first_not_of(" \t\r\n");
      start == std::string::npos || text[start] != '{')
    file.reject("it is not a safetensors file: the header does not start with '{'");
  Header header;
  HeaderParser parser(file, header);
  nlohmann::json::sax_parse(text, &parser);
  require_tiling(file, header.entries);
  return header;
}

/// Text as a JSON string.
inline std::string json_string(const File& file, const std::string& text) {
  using Json = nlohmann::json;
  // The two error handlers give different text only for invalid UTF-8, and neither throws.
  std::string written = Json(text).dump(-1, ' ', false, Json::error_handler_t::ignore);
  if (written != Json(text).dump(-1, ' ', false, Json::error_handler_t::replace)) {
    file.reject("the text '{}' is not UTF-8", printable(text));
  }
  return written;
}

/// The length and the JSON for tensors in the given order, padded so that the data is aligned.
inline std::string format_header(const File& file,
                                 const std::vector<std::pair<std::string, StoredForm>>& tensors,
                                 const Metadata& metadata) {
  // The JSON is joined as text, to avoid a tree for the reasons given at `HeaderParser`.
  const auto add = [&](std::string& members, const std::string& key, const std::string& value) {
    members.append(members.empty() ? "" : ",").append(json_string(file, key) + ':' + value);
  };
  std::string notes;
  for (const auto& [key, value] : metadata) add(notes, key, json_string(file, value));
  std::string members;
  if (!notes.empty()) add(members, std::string(metadata_key), '{' + notes + '}');
  std::int64_t end = 0;
  for (const auto& [name, form] : tensors) {
    if (name == metadata_key) file.member(name).reject("the format keeps that name for itself");
    if (form.dtype == DType::complex128) {
      file.member(name).reject("safetensors has no complex128; cast it to complex64, or use .npz");
    }
    const std::int64_t begin = std::exchange(end, end + Extent(form.bytes()));
    std::string fields;
    add(fields, "dtype",
        json_string(file, std::string(type_names[static_cast<std::size_t>(form.dtype)])));
    add(fields, "shape", to_string(form.shape));
    add(fields, "data_offsets", to_string(Shape{begin, end}));
    add(members, name, '{' + fields + '}');
  }
  std::string text = '{' + members + '}';
  text.append((0 - text.size()) % sizeof(std::uint64_t), ' ');
  if (text.size() > longest_header)
    file.reject("the header has {} bytes, over the limit of {}", text.size(), longest_header);
  const auto length =
      std::bit_cast<std::array<char, sizeof(std::uint64_t)>>(std::uint64_t{text.size()});
  return text.insert(0, length.data(), length.size());
}

}  // namespace weft::detail::safetensors
