#pragma once

// Indexing several axes as one, with no copy whatever their strides. All their elements lie on one
// evenly spaced line through memory, whose step is the greatest common divisor of the strides. The
// line may also pass over other elements, which no valid index names.

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

#include "weft/ops/index/indexed.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A `table` whose first axis is the evenly spaced line through the first `axes` of a layout, and
/// whose other axes are the layout's later ones.
struct RowTable {
  WEFT_NOINLINE RowTable(const Layout& layout, int axes) {
    Placement merged;
    merged.copy_axes(layout, 0, axes);
    for (int axis = 0; axis < axes; ++axis) {
      if (merged.shape[axis] <= 1) merged.strides[axis] = 0;
      spacing = std::gcd(spacing, merged.strides[axis]);
    }
    spacing = std::max<std::int64_t>(spacing, 1);
    const Layout starts(merged.shape, merged.strides);
    table.offset = farthest_offset(starts, -1);
    table.add_axis(
        starts.size() == 0 ? 0 : (farthest_offset(starts, 1) - table.offset) / spacing + 1,
        spacing);
    table.copy_axes(layout, axes, layout.rank());
  }

  /// The row at coordinates (0, 0, ...).
  [[nodiscard]] std::int64_t origin() const { return -table.offset / spacing; }

  Placement table;
  std::int64_t spacing = 0;
};

/// A tensor of coordinates, checked and turned into the numbers of rows in a `RowTable`.
template <class D>
struct Rows : RowTable {
  template <class I, IndexPolicy Policy>
  Rows(const char* op, const Layout& layout, const Tensor<I, D>& index, Policy policy)
      : RowTable(layout, indexed_axes(op, layout.shape(), index.shape())) {
    require_element<Takes::integers, I>();
    for (int axis = 0; axis < index.rank() - 1; ++axis) reached.push_back(index.size(axis));
    numbers = filled(op, reached, origin(), index.device());
    for (int axis = 0; axis < layout.rank(); ++axis) {
      const std::int64_t size = layout.shape()[axis];
      if (axis < index.size(-1)) {
        advance(op, index.slice({ellipsis, axis}), axis, size, layout.strides()[axis] / spacing,
                policy);
      } else {
        reached.push_back(size);
      }
    }
    numbers = numbers.flatten();
  }

  /// The shape of what the index names.
  Shape reached;
  /// The row that each line of coordinates names, or -1 where a coordinate is dropped.
  Tensor<std::int64_t, D> numbers;

 private:
  static int indexed_axes(const char* op, const Shape& shape, const Shape& index) {
    if (index.rank() == 0 || index[-1] > shape.rank()) {
      fail<ShapeError>(
          "{}: the last axis of index shape {} must list at most the {} axes of shape {}", op,
          index, shape.rank(), shape);
    }
    return static_cast<int>(index[-1]);
  }

  template <class I>
  void advance(const char* op, const Tensor<I, D>& coordinates, int axis, std::int64_t size,
               std::int64_t stride, Strict /*policy*/) {
    const auto is_bad = formula_of<I>(IsOutOfRange{static_cast<std::uint64_t>(size)});
    if (coordinates.size() > 0 &&
        run_primitive(primitive::Check<IndexError>{op, "an index is out of range"},
                      coordinates.device(),
                      found_anywhere(op, is_bad, coordinates.shape(), coordinates))) {
      name_bad_index(op, coordinates, axis, size);
    }
    const auto step = [=](auto row, auto i) {
      return row + (cast<std::int64_t>(i) + where(i < 0, size, 0)) * stride;
    };
    numbers = fused(op, step, std::move(numbers), coordinates);
  }

  template <class I>
  void advance(const char* op, const Tensor<I, D>& coordinates, int /*axis*/, std::int64_t size,
               std::int64_t stride, OutOfRange policy) {
    const auto step = [=](auto row, auto i) {
      return where((row < 0) | (i == size), -1, row + i * stride);
    };
    numbers = fused(op, step, std::move(numbers), confine_index(op, coordinates, size, policy));
  }
};

/// The elements at some row-major `positions` of a tensor that cannot be flattened without a copy.
template <class T, class D, class I, IndexPolicy Policy>
Tensor<T, D> take_strided(const Tensor<T, D>& t, const Tensor<I, D>& positions, Policy policy) {
  constexpr const char* op = "take";
  common_device(op, t, positions);
  const Rows<D> checked(op, Layout({t.size()}), positions.flatten().unsqueeze(1), policy);
  const RowTable rows(t.layout(), t.rank());
  auto numbers = filled(op, checked.numbers.shape(), rows.origin(), t.device());
  std::int64_t inner = 1;
  for (int axis = t.rank() - 1; axis >= 0; inner *= t.size(axis--)) {
    const auto step = [&](auto row, auto position) {
      return where(position < 0, -1,
                   row + position / inner % t.size(axis) * (t.strides()[axis] / rows.spacing));
    };
    numbers = fused(op, step, std::move(numbers), checked.numbers);
  }
  const OpScope<D> scope(op, BadIndex::ignored);
  return run_gather(Access::rearranged(t, rows.table),
                    Indexing(op, rows.table.shape, 0, numbers, IndexUnit::slices), policy)
      .reshape(positions.shape());
}

}  // namespace weft::detail::inline WEFT_ISA
