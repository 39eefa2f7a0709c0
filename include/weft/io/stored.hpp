#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "weft/core/layout.hpp"
#include "weft/io/file.hpp"

namespace weft {

/// What a file says of a tensor, which is known without reading the elements.
struct TensorInfo {
  DType dtype;
  Shape shape;

  friend bool operator==(const TensorInfo&, const TensorInfo&) = default;
};

/// The members of an archive that weft has no type for, each with the reason.
using SkippedMembers = std::map<std::string, std::string>;

namespace detail {

/// How a tensor lies in a file.
struct StoredForm : TensorInfo {
  [[nodiscard]] std::size_t bytes() const {
    return static_cast<std::size_t>(Layout(shape).size()) * element_size(dtype);
  }

  [[nodiscard]] Layout layout() const {
    if (!is_fortran_order) return Layout(shape);
    Strides strides;
    std::int64_t stride = 1;
    for (const std::int64_t size : shape) strides.push_back(std::exchange(stride, stride * size));
    return {shape, strides};
  }

  void require_countable(const File& file) const {
    if (overflows(shape, element_size(dtype)))
      file.reject("the byte count of shape {} overflows", shape);
  }

  void require_type(const File& file, std::optional<DType> wanted) const {
    if (wanted && dtype != *wanted) file.reject("it holds {}, not {}", dtype, *wanted);
  }

  bool is_byte_swapped = false;
  bool is_fortran_order = false;
};

}  // namespace detail

}  // namespace weft
