#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "weft/core/shape.hpp"

namespace weft {

namespace detail {
template <class T, class D>
class Placed;

/// Sizes and spans stay below this many bytes, which leaves offset arithmetic room in `int64_t`.
inline constexpr double byte_limit = 0x1p62;

/// Whether a shape's byte count reaches `byte_limit`. A size of 0 counts as 1, since the strides of
/// an empty tensor still multiply the other sizes.
inline bool overflows(const Shape& shape, std::size_t element_size) {
  auto bytes = static_cast<double>(element_size);
  for (const std::int64_t size : shape) bytes *= static_cast<double>(size > 1 ? size : 1);
  return bytes >= byte_limit;
}

WEFT_UNTYPED void require_valid_shape(const char* op, const Shape& shape,
                                      std::size_t element_size) {
  for (const std::int64_t size : shape) {
    if (size < 0) fail<ShapeError>("{}: shape {} has a negative size", op, shape);
  }
  if (overflows(shape, element_size)) {
    fail<ShapeError>("{}: the byte count of shape {} overflows", op, shape);
  }
}
}  // namespace detail

/// A shape and its strides: where each element lies, counted in elements from the one at
/// coordinates (0, 0, ...).
class Layout {
 public:
  /// The layout of shape `[0]`.
  constexpr Layout() : shape_{0}, strides_{1} {}

  /// The row-major layout of `shape`, which is not checked and must be valid.
  WEFT_TAGGED constexpr explicit Layout(const Shape& shape) : size_(1) {
    // Copying a shape in one piece would stall on the sizes that were just written to it.
    for (const std::int64_t size : shape) {
      shape_.push_back(size);
      strides_.push_back(0);
    }
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      strides_.begin()[axis] = size_;
      size_ *= shape.begin()[axis];
    }
  }

  /// A layout with one stride for each axis. Neither argument is checked, and both must be valid.
  WEFT_NOINLINE constexpr Layout(const Shape& shape, const Strides& strides)
      : shape_(shape), strides_(strides), size_(1) {
    for (int axis = shape.rank() - 1; axis >= 0; --axis) {
      const std::int64_t size = shape.begin()[axis];
      is_contiguous_ = is_contiguous_ && (size == 1 || strides[axis] == size_);
      size_ *= size;
    }
    is_contiguous_ = is_contiguous_ || size_ == 0;
  }

  /// The size of each axis.
  [[nodiscard]] constexpr const Shape& shape() const { return shape_; }
  /// The distance in elements between neighbours along each axis.
  [[nodiscard]] constexpr const Strides& strides() const { return strides_; }
  /// The number of axes.
  [[nodiscard]] constexpr int rank() const { return shape_.rank(); }

  /// The number of elements.
  [[nodiscard]] constexpr std::int64_t size() const { return size_; }

  /// Whether the elements lie in row-major order with no gaps.
  [[nodiscard]] constexpr bool is_contiguous() const { return is_contiguous_; }

  /// The offset of the element that comes `index`-th in row-major order. The index is not checked.
  [[nodiscard]] constexpr std::int64_t offset_of(std::int64_t index) const {
    if (is_contiguous_) return index;
    std::int64_t offset = 0;
    for (int axis = rank() - 1; axis >= 0; --axis) {
      offset += index % shape_[axis] * strides_[axis];
      index /= shape_[axis];
    }
    return offset;
  }

 private:
  template <class T, class D>
  friend class detail::Placed;

  /// A copy made member by member, since GCC would call `memcpy` for the whole.
  constexpr Layout(const Layout& other, std::piecewise_construct_t /*tag*/)
      : shape_(other.shape_),
        strides_(other.strides_),
        size_(other.size_),
        is_contiguous_(other.is_contiguous_) {}

  Shape shape_;
  Strides strides_;
  std::int64_t size_ = 0;
  bool is_contiguous_ = true;
};

namespace detail {

inline WEFT_HOST_DEVICE void require_contiguous(const char* op, const Layout& layout) {
  if (layout.is_contiguous()) return;
  fail<ShapeError>("{}: shape {} with strides {} is not row-major", op, layout.shape(),
                   layout.strides());
}

/// Checks a user's description of memory that weft does not own.
inline Layout external_layout(const char* op, const void* data, std::size_t element_size,
                              std::size_t alignment, const Shape& shape, const Strides* strides) {
  require_valid_shape(op, shape, element_size);
  if (strides != nullptr) {
    if (strides->rank() != shape.rank()) {
      fail<ShapeError>("{}: strides {} do not have the rank of shape {}", op, *strides, shape);
    }
    double span = 0;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      const auto stride = static_cast<double>((*strides)[axis]);
      span += std::abs(stride) * static_cast<double>(shape[axis] > 1 ? shape[axis] : 1);
    }
    if (span * static_cast<double>(element_size) >= byte_limit) {
      fail<ShapeError>("{}: strides {} overflow for shape {}", op, *strides, shape);
    }
  }
  const Layout layout = strides != nullptr ? Layout(shape, *strides) : Layout(shape);
  if (data == nullptr && layout.size() > 0) {
    fail<ValueError>("{}: the pointer is null, but shape {} is not empty", op, shape);
  }
  if (reinterpret_cast<std::uintptr_t>(data) % alignment != 0) {
    fail<ValueError>("{}: the pointer is not aligned to {} bytes", op, alignment);
  }
  return layout;
}

template <class T>
Layout external_layout(const char* op, const T* data, const Shape& shape, const Strides* strides) {
  return external_layout(op, data, sizeof(T), alignof(T), shape, strides);
}

}  // namespace detail
}  // namespace weft
