#pragma once

// The start of a .npy file: a magic string, a version, a length, and a Python dict literal.

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <climits>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "weft/io/stored.hpp"

namespace weft::detail::npy {

inline constexpr std::string_view magic = "\x93NUMPY";
inline constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';

struct TypeName {
  DType dtype;
  /// NumPy writes the kind and the size. It also reads codes of one letter, and names.
  std::string_view kind_and_size;
  std::string_view letter;
  std::array<std::string_view, 2> names;
};

inline constexpr std::array type_names{
    TypeName{DType::boolean, "b1", "?", {"bool_"}},
    TypeName{DType::int8, "i1", "b", {"byte"}},
    TypeName{DType::int16, "i2", "h", {"short"}},
    TypeName{DType::int32, "i4", "i", {"intc"}},
    TypeName{DType::int64, "i8", "q", {"longlong"}},
    TypeName{DType::uint8, "u1", "B", {"ubyte"}},
    TypeName{DType::uint16, "u2", "H", {"ushort"}},
    TypeName{DType::uint32, "u4", "I", {"uintc"}},
    TypeName{DType::uint64, "u8", "Q", {"ulonglong"}},
    TypeName{DType::float32, "f4", "f", {"single"}},
    TypeName{DType::float64, "f8", "d", {"double", "float"}},
    TypeName{DType::float16, "f2", "e", {"half"}},
    TypeName{DType::complex64, "c8", "F", {"csingle"}},
    TypeName{DType::complex128, "c16", "D", {"cdouble", "complex"}},
    // The widths of the remaining types are those of the machine that reads the file.
    TypeName{dtype_of<long>, {}, "l", {"long"}},
    TypeName{dtype_of<unsigned long>, {}, "L", {"ulong"}},
    TypeName{dtype_of<std::intptr_t>, {}, "p", {"int", "intp"}},
    TypeName{dtype_of<std::intptr_t>, {}, "n", {"int_"}},
    TypeName{dtype_of<std::uintptr_t>, {}, "P", {"uint", "uintp"}},
    TypeName{dtype_of<std::uintptr_t>, {}, "N", {}},
};

/// Reads the dict, with the freedom that Python gives: any key order, quotes, spaces and commas.
class DictParser {
 public:
  DictParser(const File& file, std::string_view text, std::string& skip_reason)
      : file_(file), rest_(text), skip_reason_(skip_reason) {}

  /// The form that the dict describes. For a type that weft lacks, the result is empty and the
  /// constructor's `skip_reason` says why.
  std::optional<StoredForm> parse() {
    std::optional<std::string_view> descr;
    std::optional<bool> is_fortran_order;
    std::optional<Shape> shape;
    expect("{");
    for_each_item("}", [&] {
      const std::string_view key = read_string();
      expect(":");
      if (key == "descr") {
        // The rest of a record's header is left unread.
        if (accept("[") || accept("("))
          return note_unsupported("structured element types are not supported");
        descr = read_string();
      } else if (key == "fortran_order") {
        is_fortran_order = accept("True");
        if (!*is_fortran_order) expect("False");
      } else if (key == "shape") {
        shape = sizes();
      } else {
        file_.reject("the header has the unknown key '{}'", excerpt(key));
      }
    });
    if (!skip_reason_.empty()) return {};
    skip_space();
    if (!rest_.empty()) reject("its end");
    if (!descr || !is_fortran_order || !shape) {
      file_.reject("the header must have 'descr', 'fortran_order' and 'shape'");
    }
    const bool is_byte_swapped = descr->starts_with(native_order == '<' ? '>' : '<');
    if (const auto type = find_type(*descr))
      return StoredForm{{*type, *shape}, is_byte_swapped, *is_fortran_order};
    note_unsupported("the element type '" + excerpt(*descr) + "' is not supported");
    return {};
  }

 private:
  void note_unsupported(std::string reason) { skip_reason_ = std::move(reason); }

  /// The header may be in Latin-1, so only its ASCII is shown.
  static std::string excerpt(std::string_view text) {
    constexpr std::size_t most = 24;
    std::string shown = printable(text, most);
    std::replace_if(
        shown.begin(), shown.end(), [](unsigned char c) { return c > '~'; }, '?');
    return shown;
  }

  [[noreturn]] void reject(std::string_view expected) const {
    file_.reject("the header is malformed: expected {} at '{}'", expected, excerpt(rest_));
  }

  void skip_space() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n\f"), rest_.size()));
  }

  bool accept(std::string_view token) {
    skip_space();
    const bool is_next = rest_.starts_with(token);
    if (is_next) rest_.remove_prefix(token.size());
    return is_next;
  }

  void expect(std::string_view token) {
    if (!accept(token)) reject(token);
  }

  template <class F>
  void for_each_item(std::string_view closer, F read_item) {
    while (!accept(closer)) {
      read_item();
      if (!skip_reason_.empty()) return;
      if (!accept(",")) return expect(closer);
    }
  }

  std::string_view read_string() {
    accept("u");
    const bool is_quoted = rest_.starts_with('\'') || rest_.starts_with('"');
    const std::size_t end = is_quoted ? rest_.find(rest_[0], 1) : std::string_view::npos;
    if (end == std::string_view::npos) reject("a string");
    const std::string_view text = rest_.substr(1, end - 1);
    rest_.remove_prefix(end + 1);
    return text;
  }

  Shape sizes() {
    Shape shape;
    expect("(");
    for_each_item(")", [&] {
      std::int64_t size = 0;
      const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
      if (error != std::errc{} || size < 0) reject("a size from 0 to 2^63 - 1");
      if (shape.rank() == max_rank) file_.reject("the rank is over the limit of {}", max_rank);
      shape.push_back(size);
      rest_.remove_prefix(static_cast<std::size_t>(end - rest_.data()));
      accept("L");  // Python 2 marked its long integers.
    });
    return shape;
  }

  static std::optional<DType> find_type(std::string_view descr) {
    const std::string_view name = descr.substr(descr.find_first_of("<>=|") == 0 ? 1 : 0);
    for (const TypeName& type : type_names) {
      if (name.empty()) break;
      if (name == type.kind_and_size || name == type.letter || descr == to_string(type.dtype) ||
          descr == type.names[0] || descr == type.names[1]) {
        return type.dtype;
      }
    }
    return {};
  }

  const File& file_;
  std::string_view rest_;
  std::string& skip_reason_;
};

/// Reads the header, and checks that the rest of the file holds what it describes. For a file of
/// another format or a type that weft lacks, the result is empty and `skip_reason` says why.
inline std::optional<StoredForm> read_header(Input& file, std::string& skip_reason) {
  constexpr int newest_version = 3;
  constexpr std::size_t longest_header = std::size_t{1} << 20U;

  std::string start(std::min<std::uintmax_t>(magic.size(), file.remaining()), '\0');
  file.read(start.data(), start.size(), "the magic string");
  if (start.empty() || !magic.starts_with(start)) {
    skip_reason =
        start.empty() ? "the file is empty" : "it is not a .npy file: the magic string is missing";
    return {};
  }

  std::array<std::uint8_t, 2> version{};
  file.read(version.data(), version.size(), "the version");
  if (version[0] < 1 || version[0] > newest_version || version[1] != 0) {
    file.reject("version {}.{} of the .npy format is not supported", version[0], version[1]);
  }

  const std::uint64_t length = file.read_length(version[0] == 1 ? 2 : 4, "the header's length");
  const std::string text = file.read_header(length, longest_header);
  auto form = DictParser(file, text, skip_reason).parse();
  if (form) {
    form->require_countable(file);
    file.require(form->bytes(), "the data of shape " + to_string(form->shape));
  }
  return form;
}

inline StoredForm read_header(Input& file) {
  std::string skip_reason;
  const auto form = read_header(file, skip_reason);
  if (!form) file.reject("{}", skip_reason);
  return *form;
}

/// A header of version 1, whose 16-bit length is enough for any shape that a tensor can have.
inline std::string format_header(const File& file, const TensorInfo& info) {
  constexpr std::size_t data_alignment = 64;
  const Shape& shape = info.shape;
  const TypeName* const end = type_names.data() + type_names.size();
  const auto* const type = std::find_if(
      type_names.data(), end, [&](const TypeName& name) { return name.dtype == info.dtype; });
  if (type == end) file.reject("NumPy has no {}; cast it, or use safetensors", info.dtype);
  std::string sizes = to_string(shape);
  sizes = sizes.substr(1, sizes.size() - 2) + (shape.rank() == 1 ? "," : "");
  std::string dict = "{'descr': '";
  dict.append(1, element_size(info.dtype) == 1 ? '|' : native_order).append(type->kind_and_size);
  dict += "', 'fortran_order': False, 'shape': (" + sizes + "), }";

  std::string header = std::string(magic) + '\1' + '\0';
  const std::size_t unpadded = header.size() + sizeof(std::uint16_t) + dict.size() + 1;
  dict.append((data_alignment - unpadded % data_alignment) % data_alignment, ' ') += '\n';
  return header + static_cast<char>(dict.size()) + static_cast<char>(dict.size() >> CHAR_BIT) +
         dict;
}

}  // namespace weft::detail::npy
