#pragma once

// The primitives that count, seek and rank elements.

#include <cstdint>

#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// Takes a 1-D tensor, and returns its distinct values in ascending order.
struct Distinct {};

/// Takes a 1-D tensor, and returns its `Unique`.
struct DistinctAndCounts {};

/// Takes a tensor and 1-D values of the same type, neither of them empty, and returns whether each
/// element equals one of the values.
struct IsIn {};

/// Takes a tensor that is not empty and 1-D edges in ascending order, and returns the count of the
/// elements in each bin.
struct Histogram {};

/// Takes unsigned indices and their weights, both 1-D, and returns the sum in each of the `bins` as
/// an `R`, or nothing if an index lies outside them.
template <class R>
struct SumInBins {
  std::int64_t bins;
  /// Whether pieces of the input may fill bins of their own, which threads can do side by side.
  bool uses_pieces = true;
};

/// Takes a matrix of sort keys, two matrices with the least and the largest rank that each query (a
/// column) wants from each row, and a callable `use(first, count)`. Calls `use` on ranges that
/// cover the queries, each time with the keys of those ranks in their sorted places.
struct SelectRanks {};

/// Takes a tensor that is not empty and the running total of its counts along the `axis`. It
/// returns each slice that many times in a row, which makes the given `shape`.
struct Repeat {
  int axis;
  const Shape& shape;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
