#pragma once

// The arithmetic of the layout ops: each function maps a layout to another over the same memory.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "weft/core/axes.hpp"
#include "weft/core/layout.hpp"

namespace weft::detail {

/// A layout under construction, and how far its first element lies from that of the original.
struct Placement {
  Shape shape;
  Strides strides;
  std::int64_t offset = 0;

  Placement() = default;
  WEFT_TAGGED WEFT_HOST_INLINE explicit Placement(const Layout& layout) {
    copy_axes(layout, 0, layout.rank());
  }

  WEFT_HOST_INLINE void add_axis(std::int64_t size, std::int64_t stride) {
    const int axis = shape.rank_;
    if (axis == max_rank) reject_rank(max_rank + 1);
    shape.values_[axis] = size;
    strides.values_[axis] = stride;
    shape.rank_ = strides.rank_ = axis + 1;
  }

  WEFT_TAGGED WEFT_HOST_INLINE void copy_axes(const Layout& from, int first, int last) {
    for (int axis = first; axis < last; step_scalar(axis))
      add_axis(from.shape().values_[axis], from.strides().values_[axis]);
  }
};

WEFT_UNTYPED_NOINLINE Placement squeezed(const Layout& layout, int axis) {
  axis = normalize_axis("squeeze", axis, layout.rank());
  if (layout.shape()[axis] != 1) {
    fail<ShapeError>("squeeze: axis {} of shape {} does not have size 1", axis, layout.shape());
  }
  Placement result;
  result.copy_axes(layout, 0, axis);
  result.copy_axes(layout, axis + 1, layout.rank());
  return result;
}

WEFT_NOINLINE inline Placement squeezed(const Layout& layout) {
  Placement result;
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (layout.shape()[axis] != 1) result.copy_axes(layout, axis, axis + 1);
  }
  return result;
}

WEFT_UNTYPED_NOINLINE Placement unsqueezed(const Layout& layout, int axis) {
  axis = normalize_axis("unsqueeze", axis, layout.rank() + 1);
  Placement result;
  result.copy_axes(layout, 0, axis);
  result.add_axis(1, axis < layout.rank() ? layout.shape()[axis] * layout.strides()[axis] : 1);
  result.copy_axes(layout, axis, layout.rank());
  return result;
}

WEFT_UNTYPED_NOINLINE Placement swapped(const char* op, const Layout& layout, int a, int b) {
  a = normalize_axis(op, a, layout.rank());
  b = normalize_axis(op, b, layout.rank());
  Placement result;
  for (int axis = 0; axis < layout.rank(); step_scalar(axis)) {
    const int old = axis == a ? b : axis == b ? a : axis;
    result.add_axis(layout.shape().begin()[old], layout.strides().begin()[old]);
  }
  return result;
}

WEFT_UNTYPED_NOINLINE Placement permuted(const Layout& layout, const Axes& order) {
  [[maybe_unused]] const AxisSet distinct("permute", order, layout.rank());
  if (order.size() != layout.shape().size()) {
    fail<IndexError>("permute: {} axes are given for rank {}", order.size(), layout.rank());
  }
  Placement result;
  for (const std::int64_t axis : order) {
    result.add_axis(layout.shape()[axis], layout.strides()[axis]);
  }
  return result;
}

WEFT_UNTYPED_NOINLINE Placement moved(const Layout& layout, int from, int to) {
  from = normalize_axis("movedim", from, layout.rank());
  to = normalize_axis("movedim", to, layout.rank());
  Placement result(layout);
  for (const int step = from < to ? 1 : -1; from != to; from += step) {
    std::swap(result.shape[from], result.shape[from + step]);
    std::swap(result.strides[from], result.strides[from + step]);
  }
  return result;
}

WEFT_UNTYPED_NOINLINE Placement flipped(const Layout& layout, const Axes& axes) {
  const AxisSet chosen("flip", axes, layout.rank());
  Placement result(layout);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (!chosen.contains(axis)) continue;
    result.offset += (result.shape[axis] - 1) * result.strides[axis];
    result.strides[axis] = -result.strides[axis];
  }
  return result;
}

/// The stride of `layout` along `axis` of a broadcast to `rank` axes.
inline std::int64_t broadcast_stride(const Layout& layout, int axis, int rank) {
  const int own = axis - (rank - layout.rank());
  return own < 0 || layout.shape().begin()[own] == 1 ? 0 : layout.strides().begin()[own];
}

WEFT_UNTYPED_NOINLINE Placement expanded(const Layout& layout, const Shape& shape,
                                         std::size_t element_size) {
  require_valid_shape("expand", shape, element_size);
  require_broadcast_to("expand", layout.shape(), shape);
  Placement result;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    result.add_axis(shape[axis], broadcast_stride(layout, axis, shape.rank()));
  }
  return result;
}

/// The inverse of `expanded`: those of `axes` that repeat one element get size 1.
WEFT_UNTYPED_NOINLINE Placement unexpanded(const Layout& layout, AxisSet axes) {
  Placement result(layout);
  for (int axis = 0; axis < layout.rank(); ++axis) {
    if (axes.contains(axis) && result.strides[axis] == 0 && result.shape[axis] > 1) {
      result.shape[axis] = 1;
    }
  }
  return result;
}

WEFT_UNTYPED_NOINLINE Placement unfolded(const Layout& layout, int axis, std::int64_t size,
                                         std::int64_t step, std::size_t element_size) {
  axis = normalize_axis("unfold", axis, layout.rank());
  const std::int64_t length = layout.shape()[axis];
  if (step < 1) fail<ValueError>("unfold: the step must be positive, but is {}", step);
  if (size < 0 || size > length) {
    fail<ShapeError>("unfold: a window of {} does not fit axis {} of size {}", size, axis, length);
  }
  Placement result(layout);
  result.add_axis(size, layout.strides()[axis]);
  result.shape[axis] = (length - size) / step + 1;
  if (result.shape[axis] > 1) result.strides[axis] *= step;
  require_valid_shape("unfold", result.shape, element_size);
  return result;
}

WEFT_UNTYPED_NOINLINE Placement narrowed(const Layout& layout, int axis, std::int64_t start,
                                         std::int64_t length) {
  axis = normalize_axis("narrow", axis, layout.rank());
  const std::int64_t size = layout.shape()[axis];
  const std::int64_t first = start < 0 ? start + size : start;
  if (first < 0 || length < 0 || length > size - first) {
    fail<IndexError>("narrow: start {} and length {} do not fit axis {} of size {}", start, length,
                     axis, size);
  }
  Placement result(layout);
  result.shape[axis] = length;
  result.offset = first * layout.strides()[axis];
  return result;
}

WEFT_NOINLINE inline Placement diagonal_of(const Layout& layout, std::int64_t k) {
  const Shape& shape = layout.shape();
  const Strides& strides = layout.strides();
  if (shape.rank() < 2) fail<ShapeError>("diagonal: shape {} has no rows and columns", shape);
  const std::int64_t row = -std::clamp(k, -shape[-2], std::int64_t{0});
  const std::int64_t col = std::clamp(k, std::int64_t{0}, shape[-1]);
  Placement result;
  result.copy_axes(layout, 0, shape.rank() - 2);
  result.add_axis(std::min(shape[-2] - row, shape[-1] - col), strides[-2] + strides[-1]);
  result.offset = row * strides[-2] + col * strides[-1];
  return result;
}

/// `shape` with the axes from `first` to `last` as one. Rank 0 counts as shape `[1]`.
WEFT_NOINLINE inline Shape flattened(const Shape& shape, int first, int last) {
  const Shape sizes = shape.empty() ? Shape{1} : shape;
  first = normalize_axis("flatten", first, sizes.rank());
  last = normalize_axis("flatten", last, sizes.rank());
  if (first > last) fail<IndexError>("flatten: axis {} comes after axis {}", first, last);
  Shape result;
  for (int axis = 0; axis < sizes.rank(); ++axis) {
    if (axis <= first || axis > last) result.push_back(1);
    result[-1] *= sizes[axis];
  }
  return result;
}

/// `shape` with its one -1 worked out, checked to hold exactly the elements of `from`.
WEFT_UNTYPED_NOINLINE Shape resolve_reshape(const Layout& from, const Shape& shape,
                                            std::size_t element_size) {
  Shape result = copy_of(shape);
  std::int64_t* unknown = nullptr;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    if (shape[axis] != -1) continue;
    if (unknown != nullptr) fail<ShapeError>("reshape: shape {} has more than one -1", shape);
    unknown = &result[axis];
    *unknown = 1;
  }
  require_valid_shape("reshape", result, element_size);
  const std::int64_t known = element_count(result);
  const bool fits =
      unknown != nullptr ? known != 0 && from.size() % known == 0 : known == from.size();
  if (!fits) {
    fail<ShapeError>("reshape: shape {} cannot hold the {} elements of shape {}", shape,
                     from.size(), from.shape());
  }
  if (unknown != nullptr) *unknown = from.size() / known;
  return result;
}

/// Strides that show the same elements in the same order with another shape, or nothing if only a
/// copy can.
WEFT_UNTYPED_NOINLINE std::optional<Placement> reshaped(const Layout& layout, const Shape& shape) {
  Placement result{Layout(shape)};
  if (layout.is_contiguous()) return result;
  // New axes are cut from evenly spaced runs of old ones, innermost first.
  int old_axis = layout.rank();
  std::int64_t run_length = 1;
  std::int64_t run_stride = 1;
  for (int axis = shape.rank() - 1; axis >= 0; --axis) {
    while (run_length % shape[axis] != 0) {
      const std::int64_t size = layout.shape()[--old_axis];
      const std::int64_t stride = layout.strides()[old_axis];
      if (run_length == 1) run_stride = stride;
      if (size > 1 && stride != run_length * run_stride) return std::nullopt;
      run_length *= size;
    }
    result.strides[axis] = run_stride;
    run_stride *= shape[axis];
    run_length /= shape[axis];
  }
  return result;
}

}  // namespace weft::detail
