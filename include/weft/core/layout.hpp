#pragma once

#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "weft/core/broadcast.hpp"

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

WEFT_UNTYPED_NOINLINE void require_valid_large_shape(const char* op, const Shape& shape,
                                                     std::size_t element_size) {
  for (int axis = 0; axis < shape.rank(); step_scalar(axis)) {
    if (shape.begin()[axis] < 0) fail<ShapeError>("{}: shape {} has a negative size", op, shape);
  }
  if (overflows(shape, element_size)) {
    fail<ShapeError>("{}: the byte count of shape {} overflows", op, shape);
  }
}

/// Throws for a negative size, or a byte count over the limit. Two sizes of `safe_bits` cannot
/// reach that limit, so most shapes need no multiplication. A shape has two values whatever its
/// rank.
WEFT_UNTYPED void require_valid_shape(const char* op, const Shape& shape,
                                      std::size_t element_size) {
  constexpr int safe_bits = 28;
  if (shape.rank() > 2 || (shape.begin()[0] | shape.begin()[1]) >> safe_bits != 0)
    require_valid_large_shape(op, shape, element_size);
}
}  // namespace detail

/// A shape and its strides: where each element lies, counted in elements from the one at
/// coordinates (0, 0, ...).
class Layout {
 public:
  /// The layout of shape `[0]`.
  constexpr Layout() : shape_{0}, strides_{1} {}

  /// The row-major layout of `shape`, which is not checked and must be valid.
  WEFT_TAGGED constexpr explicit Layout(const Shape& shape) {
    shape_.rank_ = strides_.rank_ = shape.rank_;
    std::int64_t count = 1;
    for (int axis = shape.rank_ - 1; axis >= 0; detail::step_scalar(axis, -1)) {
      strides_.values_[axis] = count;
      count *= shape_.values_[axis] = shape.values_[axis];
    }
    size_ = count;
  }

  /// A layout with one stride for each axis. Neither argument is checked, and both must be valid.
  WEFT_NOINLINE constexpr Layout(const Shape& shape, const Strides& strides) {
    // Indexing throws if there are too few strides.
    if (!shape.empty()) static_cast<void>(strides[shape.rank() - 1]);
    assign(shape, strides);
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

  /// A copy that is made by `assign`. Every move of a tensor has one, so it is compiled once.
  WEFT_NOINLINE constexpr Layout(const Layout& other, std::piecewise_construct_t /*tag*/) {
    assign(other);
  }

  /// What the public constructor makes, but inline.
  WEFT_INLINE constexpr Layout(const Shape& shape, const Strides& strides,
                               std::piecewise_construct_t /*tag*/) {
    assign(shape, strides);
  }

  WEFT_INLINE constexpr void assign(const Shape& shape, const Strides& strides) {
    shape_.rank_ = strides_.rank_ = shape.rank_;
    std::int64_t count = 1;
    bool is_row_major = true;
    for (int axis = shape.rank_ - 1; axis >= 0; detail::step_scalar(axis, -1)) {
      const std::int64_t size = shape_.values_[axis] = shape.values_[axis];
      const std::int64_t stride = strides_.values_[axis] = strides.values_[axis];
      if (stride != count && size != 1) is_row_major = false;
      count *= size;
    }
    size_ = count;
    is_contiguous_ = is_row_major || count == 0;
  }

  /// Copies only the axes that `other` has. Copying the whole would take a call to `memcpy`.
  WEFT_INLINE constexpr void assign(const Layout& other) {
    const int rank = other.rank();
    for (int axis = 0; axis < rank; detail::step_scalar(axis)) {
      shape_.values_[axis] = other.shape_.values_[axis];
      strides_.values_[axis] = other.strides_.values_[axis];
    }
    shape_.rank_ = strides_.rank_ = rank;
    size_ = other.size_;
    is_contiguous_ = other.is_contiguous_;
  }

  /// Makes this the layout of shape `[0]`, and writes no more than that takes.
  constexpr void clear() {
    shape_.rank_ = strides_.rank_ = 1;
    shape_.values_[0] = size_ = 0;
    strides_.values_[0] = 1;
    is_contiguous_ = true;
  }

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
