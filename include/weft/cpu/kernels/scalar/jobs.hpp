#pragma once

// The arguments of the loops that gain nothing from vectors. Each type here has an overload of
// `scalar_kernel`, of which the library holds one build for all instruction sets. The first
// template argument is the type under which the library lists a job.

#include <cstdint>
#include <span>
#include <type_traits>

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

}  // namespace weft::detail
