#pragma once

// The primitives that work on neighbouring samples.

#include <cstdint>
#include <optional>

#include "weft/core/config.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

namespace primitive {

/// Takes a view and a row-major tile, both of three axes, and writes the traced `finish` of the
/// `Combine` of each window along the middle one.
template <class Combine, class Finish>
struct RollingFold {
  const char* op;
  std::int64_t window;
  Finish finish;
  /// Whether a sum must not come from a plain running total, whose error grows with the window.
  bool needs_all_digits = false;
};

/// Takes rows of sort keys, and returns the lower and the upper middle key of the first `count`
/// windows of each. A row consists of whole blocks of `window` keys, with one more block after the
/// last in which a window starts.
struct MiddleKeys {
  std::int64_t window;
  std::int64_t count;
};

/// Takes the `x`, `xp` and `fp` of `interp`, of which the last two are checked and hold doubles,
/// and returns its result as an `R`.
template <class R>
struct Interp {
  std::optional<double> left;
  std::optional<double> right;
};

/// Takes the windows of a signal and their taps, and returns the sum of their products along the
/// last axis.
struct WindowProducts {};

/// Takes the samples at the starts and at the ends of some intervals, and their widths. It returns
/// the area of the trapezoids along an `axis`, as an `R`.
template <class R>
struct Trapezoid {
  int axis;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
