#pragma once

// Unfolding (im2col) and pooling, with a thread for each window and no padded copy of the images.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cuda/kernels/grid.hpp"
#include "weft/cuda/kernels/tad_team.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::gpu {

/// Whether an index is from 0 up to a length, in one comparison.
WEFT_INLINE bool is_below(std::int64_t index, std::int64_t length) {
  return static_cast<std::uint64_t>(index) < static_cast<std::uint64_t>(length);
}

/// The windows over images of `[batch, channels, height, width]`. `Slide` is their geometry along
/// one axis.
template <class T, class Slide>
struct Windows {
  Windows(Operand<const T> images, const Slide& along_height, const Slide& along_width)
      : data(images.data),
        down(along_height),
        across(along_width),
        places(Shape{images.layout.shape()[0], images.layout.shape()[1], down.count(),
                     across.count()}),
        plane_places(down.count() * across.count()),
        hop_down(down.dilation * images.layout.strides()[2]),
        hop_across(across.dilation * images.layout.strides()[3]) {
    for (int axis = 0; axis < 4; ++axis) strides[axis] = images.layout.strides()[axis];
  }

  [[nodiscard]] __device__ bool is_square_of(int taps) const {
    return down.taps == taps && across.taps == taps;
  }

  /// Calls `f` with each element of a window, row by row, and with `padding` outside the image.
  template <class F>
  __device__ void for_each_tap(std::int64_t item, T padding, F f) const {
    const std::int64_t left = places.split(0, item) * across.stride - across.padding;
    const std::int64_t top = places.split(1, item) * down.stride - down.padding;
    const std::int64_t channel = places.split(2, item);
    const std::int64_t corner =
        item * strides[0] + channel * strides[1] + top * strides[2] + left * strides[3];
    const auto visit_row = [&](int i, int taps) {
      const bool has_row = is_below(top + i * down.dilation, down.length);
#pragma unroll 3
      for (int j = 0; j < taps; ++j) {
        const bool is_inside = has_row && is_below(left + j * across.dilation, across.length);
        f(is_inside ? data[corner + i * hop_down + j * hop_across] : padding);
      }
    };
    // The usual window sizes get loops of a fixed length, so that all their loads are in flight at
    // once.
    if (is_square_of(3)) {
      for (int i = 0; i < 3; ++i) visit_row(i, 3);
    } else if (is_square_of(2)) {
      for (int i = 0; i < 2; ++i) visit_row(i, 2);
    } else {
#pragma unroll 1
      for (int i = 0; i < down.taps; ++i) visit_row(i, static_cast<int>(across.taps));
    }
  }

  /// The part of an undilated window that lies inside the image, and its position in the plane.
  struct Inside {
    const T* corner;
    int rows;
    int columns;
    std::int64_t position;
  };

  [[nodiscard]] __device__ Inside inside(std::int64_t item) const {
    const auto clipped = [](const Slide& slide, std::int64_t place) {
      const std::int64_t start = place * slide.stride - slide.padding;
      const std::int64_t first = std::max<std::int64_t>(start, 0);
      return std::pair{first, static_cast<int>(std::min(start + slide.taps, slide.length) - first)};
    };
    const auto [left, columns] = clipped(across, places.split(0, item));
    const auto [top, rows] = clipped(down, places.split(1, item));
    const std::int64_t channel = places.split(2, item);
    return {data + item * strides[0] + channel * strides[1] + top * strides[2] + left * strides[3],
            rows, columns, top * across.length + left};
  }

  /// Calls `f` with the elements of that part, row by row.
  template <class F>
  __device__ void for_each_inside(std::int64_t item, F f) const {
    auto [row, rows, columns, position] = inside(item);
#pragma unroll 1
    for (int i = 0; i < rows; ++i, row += hop_down) {
#pragma unroll 4
      for (int j = 0; j < columns; ++j) f(row[j * hop_across]);
    }
  }

  const T* data;
  Slide down;
  Slide across;
  Grid<usual_operands> places;
  std::int64_t plane_places;
  /// The strides in elements from one tap of a window to the next.
  std::int64_t hop_down;
  std::int64_t hop_across;
  std::int64_t strides[4];
};

/// Copies out each window's elements, into `[batch, channels, taps, places]`.
template <class T, class Slide>
struct UnfoldItem {
  __device__ void operator()(std::int64_t item) const {
    const std::int64_t place = item % windows.plane_places;
    T* next = out + (item - place) * windows.down.taps * windows.across.taps + place;
    windows.for_each_tap(item, zero, [&](T value) {
      *next = value;
      next += windows.plane_places;
    });
  }

  Windows<T, Slide> windows;
  T* out;
  T zero{0};
};

template <class Combine, class T, class Slide, class Finish>
struct PoolItem {
  __device__ void operator()(std::int64_t item) const {
    const float total = total_of(item, [](Lane<float> value) { return value; });
    out[item] = finish(total);
    if constexpr (std::is_same_v<Combine, Add>) {
      // As for any mean, a sum that may have overflowed is taken again, of values that are scaled
      // down.
      if (IsFinite{}(Lane(total)).value) return;
      constexpr float growth = 2 * std::bit_ceil(std::uint64_t{tuning::most_pooled_taps});
      const float shrunk = total_of(item, [](Lane<float> value) { return value * (1 / growth); });
      out[item] = convert<T>(convert<float>(Lane<T>(finish(shrunk))) * growth).value;
    }
  }

  template <class F>
  [[nodiscard]] __device__ float total_of(std::int64_t item, F term_of) const {
    float total = identity_of<Combine, float>;
    const auto fold = [&](T value) {
      total = TeamCombiner<Combine>{}(total, term_of(convert<float>(Lane(value))).value);
    };
    // A window without loops of a fixed length is quicker to clip than to test at each tap.
    if (windows.is_square_of(2) || windows.is_square_of(3)) {
      windows.for_each_tap(item, padding, fold);
    } else {
      windows.for_each_inside(item, fold);
    }
    return total;
  }

  Windows<T, Slide> windows;
  T* out;
  Finish finish;
  T padding = static_cast<T>(identity_of<Combine, float>);
};

/// Writes where in its plane each undilated window has its first largest element, or a NaN.
template <class T, class Slide>
struct PeakItem {
  __device__ void operator()(std::int64_t item) const {
    const auto inside = windows.inside(item);
    const auto value_at = [&](int i, int j) {
      return convert<float>(Lane(inside.corner[i * windows.hop_down + j * windows.hop_across]))
          .value;
    };
    float largest = value_at(0, 0);
    std::int64_t peak = 0;
    for (int i = 0; i < inside.rows; ++i) {
      for (int j = 0; j < inside.columns; ++j) {
        const float value = value_at(i, j);
        if (IsNan{}(Lane(largest)).value || value <= largest) continue;
        largest = value;
        peak = i * windows.across.length + j;
      }
    }
    out[item] = static_cast<std::int32_t>(inside.position + peak);
  }

  Windows<T, Slide> windows;
  std::int32_t* out;
};

}  // namespace weft::detail::gpu
