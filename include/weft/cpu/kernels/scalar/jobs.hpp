#pragma once

// The arguments of the loops that gain nothing from vectors. Each type here has an overload of
// `scalar_kernel`, of which the library holds one build for all instruction sets. The first
// template argument is the type under which the library lists a job.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/device.hpp"
#include "weft/core/element.hpp"
#include "weft/core/function_ref.hpp"

namespace weft::detail {

/// Turns `count` random words into a permutation.
template <class Word>
struct Shuffling {
  Word* items;
  std::int64_t count;
};

/// Counts the `values` below the first edge, in each bin, and above the last edge. Each row of
/// `counts` gains those of one piece of the values.
template <class T, class Knot>
struct BinCounting {
  std::span<const T> values;
  std::span<const Knot> edges;
  Operand<std::int64_t> counts;
};

/// Writes whether each integer that is `sought` is among `values`, which lie from `least` to `least
/// + width`.
template <class T>
struct TableLookup {
  std::span<const T> sought;
  std::span<const T> values;
  std::uint64_t least;
  std::uint64_t width;
  bool* found;
};

/// Writes whether each number that is `sought` is among one or more `sorted` ones, none of them
/// NaN.
template <class T>
struct SortedLookup {
  std::span<const T> sought;
  std::span<const std::conditional_t<Half<T>, float, T>> sorted;
  bool* found;
};

/// Run-length decoding. Each of the `lines` is as long as `ends`, and its element `i` is repeated
/// up to position `ends[i]` of a line of `out`.
template <class T>
struct RunWriting {
  std::span<const T> lines;
  std::span<const std::int64_t> ends;
  T* out;
};

/// Cuts the middle axis of a row-major `tile` into blocks. The window of `block + 1` that starts at
/// an element spans two of them: `ends` gets the sum of its part in the first, and `starts` of its
/// part in the second.
template <class T>
struct BlockSumming {
  Operand<const T> tile;
  std::int64_t block;
  T* ends;
  T* starts;
};

/// Writes the two middle keys of the first `count` windows of each row of `keys`. `order` is the
/// `argsort` of each block of a `window`.
template <class K>
struct MedianSliding {
  Operand<const K> keys;
  const std::int64_t* order;
  std::int64_t window;
  std::int64_t count;
  K* lows;
  K* highs;
};

/// Writes the value at each `x` of the lines between the points `xp`, `fp`.
template <class X, class R>
struct Interpolating {
  std::span<const X> x;
  std::span<const double> xp;
  const double* fp;
  /// The value at `x` by the segment from `x0`, `y0` to `x1`, `y1`, where the plain formula fails.
  FunctionRef<double(double x, double x0, double x1, double y0, double y1)> careful;
  R* out;
};

/// The windows of a pool along one axis of an image.
struct PooledAxis {
  /// The start and the size of the part of a window that lies inside the image.
  [[nodiscard]] WEFT_HOST_INLINE std::pair<std::int64_t, std::int64_t> window(
      std::int64_t number) const {
    const std::int64_t start = number * stride - padding;
    const std::int64_t first = std::max<std::int64_t>(start, 0);
    return {first, std::min(start + taps, length) - first};
  }

  std::int64_t length;
  std::int64_t taps;
  std::int64_t stride;
  std::int64_t padding;
};

/// Writes where in its row-major plane each window has its first largest element, or a NaN.
template <class T>
struct PeakFinding {
  const T* planes;
  std::array<PooledAxis, 2> axes;
  Operand<std::int32_t> positions;
};

}  // namespace weft::detail
