#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

namespace weft {

/// An element type as a run-time value.
enum class DType : std::uint8_t {
  boolean,
  int8,
  int16,
  int32,
  int64,
  uint8,
  uint16,
  uint32,
  uint64,
  float16,
  bfloat16,
  float32,
  float64,
  complex64,
  complex128,
  float8_e4m3,
  float8_e5m2,
};

namespace detail {

inline constexpr std::size_t dtype_count = static_cast<std::size_t>(DType::float8_e5m2) + 1;

constexpr bool is_complex(DType type) {
  return type == DType::complex64 || type == DType::complex128;
}

constexpr bool is_float8(DType type) {
  return type == DType::float8_e4m3 || type == DType::float8_e5m2;
}

}  // namespace detail

/// The name of a type, as NumPy spells it.
[[nodiscard]] constexpr std::string_view to_string(DType type) {
  constexpr std::array names{"bool",        "int8",       "int16",   "int32",     "int64",
                             "uint8",       "uint16",     "uint32",  "uint64",    "float16",
                             "bfloat16",    "float32",    "float64", "complex64", "complex128",
                             "float8_e4m3", "float8_e5m2"};
  return names[static_cast<std::size_t>(type)];
}

/// The bytes in one element of a type.
[[nodiscard]] constexpr std::size_t element_size(DType type) {
  constexpr std::array<std::size_t, detail::dtype_count> sizes{1, 1, 2, 4, 8, 1,  2, 4, 8,
                                                               2, 2, 4, 8, 8, 16, 1, 1};
  return sizes[static_cast<std::size_t>(type)];
}

namespace detail {

/// The bytes in one real number of an element, which is half of a complex one. Alignment and byte
/// order go by this size.
constexpr std::size_t part_size(DType type) {
  return element_size(type) / (is_complex(type) ? 2 : 1);
}

}  // namespace detail
}  // namespace weft
