#pragma once

// What a plan is made for, and how a real line becomes a complex one of half its length.

#include <cstdint>

#include "weft/cpu/kernels/fourier/points.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

enum class Kind { complex, from_real, to_real };

struct Problem {
  /// Whether neighbours in a real line are taken as the parts of one complex number. An odd length
  /// could pair two lines instead, but then a NaN or a large value in one would spoil the other.
  [[nodiscard]] bool is_paired() const { return kind != Kind::complex && length % 2 == 0; }

  /// The length of the complex transform that does the work.
  [[nodiscard]] std::int64_t points() const { return is_paired() ? length / 2 : length; }

  /// The number of terms of a real line's spectrum from which the others follow by symmetry.
  [[nodiscard]] std::int64_t half() const { return length / 2 + 1; }

  /// The most real numbers that are read of each line.
  [[nodiscard]] std::int64_t inputs() const {
    return kind == Kind::from_real ? length : 2 * (kind == Kind::to_real ? half() : length);
  }

  std::int64_t length;
  Kind kind;
  Exponent exponent;
};

/// The factors for `untangle`, for each `k` up to half of the points.
template <class T>
WEFT_NOINLINE Table<Point<T>> make_twists(const Problem& problem) {
  if (!problem.is_paired()) return {};
  const Roots<T> roots(problem.length, problem.exponent);
  const T way = problem.kind == Kind::to_real ? 1 : -1;
  Table<Point<T>> twists(problem.points() / 2 + 1);
  for (std::int64_t k = 0; k <= problem.points() / 2; ++k) {
    const Point<T> root = roots(k);
    twists[k] = {-way * root.im, way * root.re};
  }
  return twists;
}

/// Terms `k` and `points - k` of a spectrum.
template <class T>
struct Mirrored {
  Points<T> low;
  Points<T> high;
};

/// Turns two terms of the spectrum of a paired line into twice those of the real line, or the other
/// way round. The `twist` decides which.
template <class T>
WEFT_HOST_INLINE Mirrored<T> untangle(const Points<T>& low, const Points<T>& high,
                                      const Points<T>& twist) {
  const Points<T> even{low.re + high.re, low.im - high.im};
  const Points<T> odd = Points<T>{low.re - high.re, low.im + high.im} * twist;
  return {even + odd, {even.re - odd.re, odd.im - even.im}};
}

}  // namespace weft::detail::fourier::inline WEFT_ISA
