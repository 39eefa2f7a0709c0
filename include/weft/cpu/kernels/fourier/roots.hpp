#pragma once

// The constants of a transform, and the memory that holds them.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "weft/backend/fourier.hpp"
#include "weft/cpu/runtime/memory.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// Uninitialised elements, aligned to a cache line.
template <class E>
class Array {
 public:
  Array() = default;
  explicit Array(std::int64_t size)
      : memory_(allocate_block(static_cast<std::size_t>(size) * sizeof(E))),
        data_(static_cast<E*>(memory_.data())) {}

  [[nodiscard]] E* data() const { return data_; }
  E& operator[](std::int64_t i) const { return data_[i]; }

 private:
  Buffer memory_;
  E* data_ = nullptr;
};

/// Uninitialised elements that belong to the plan under construction, and are freed with it.
template <class E>
class Table {
 public:
  Table() = default;
  explicit Table(std::int64_t size)
      : data_(
            static_cast<E*>(runtime().allocate_table(static_cast<std::size_t>(size) * sizeof(E)))) {
  }

  [[nodiscard]] E* data() const { return data_; }
  E& operator[](std::int64_t i) const { return data_[i]; }

 private:
  E* data_ = nullptr;
};

/// One complex number, laid out as in a tensor.
template <class T>
struct Point {
  T re;
  T im;
};

/// The `n`-th roots of unity. Each is the product of two entries of short tables in a wider type,
/// so it is rounded about once, and those on the axes are exact.
template <class T>
class Roots {
 public:
  WEFT_NOINLINE Roots(std::int64_t n, Exponent exponent)
      : n_(n),
        is_clockwise_(exponent == Exponent::negative),
        fine_bits_(static_cast<int>(std::bit_width(static_cast<std::uint64_t>(n))) / 2),
        fine_(angles(std::int64_t{1} << fine_bits_, 1)),
        coarse_(angles((n / 2 >> fine_bits_) + 1, std::int64_t{1} << fine_bits_)) {}

  /// The first root to the power `k`, which is not negative.
  WEFT_NOINLINE Point<T> operator()(std::int64_t k) const {
    k %= n_;
    const std::int64_t quarters = (4 * k + n_ / 2) / n_;
    const std::int64_t rest = 4 * k - quarters * n_;
    const Point<Wide> a = coarse_[std::abs(rest) >> fine_bits_];
    const Point<Wide> b = fine_[std::abs(rest) & ((std::int64_t{1} << fine_bits_) - 1)];
    Point<T> root{static_cast<T>(a.re * b.re - a.im * b.im),
                  static_cast<T>(a.re * b.im + a.im * b.re)};
    if (rest < 0) root.im = -root.im;
    if ((quarters & 1) != 0) root = {-root.im, root.re};
    if ((quarters & 2) != 0) root = {-root.re, -root.im};
    return {root.re, is_clockwise_ ? -root.im : root.im};
  }

 private:
  using Wide = std::conditional_t<std::is_same_v<T, float>, double, long double>;

  /// The cosines and sines of multiples of `step`, in units of which `n` make a right angle.
  [[nodiscard]] Array<Point<Wide>> angles(std::int64_t count, std::int64_t step) const {
    Array<Point<Wide>> table(count);
    for (std::int64_t i = 0; i < count; ++i) {
      const Wide angle =
          std::numbers::pi_v<Wide> * static_cast<Wide>(i * step) / static_cast<Wide>(2 * n_);
      table[i] = {std::cos(angle), std::sin(angle)};
    }
    return table;
  }

  std::int64_t n_;
  bool is_clockwise_;
  int fine_bits_;
  Array<Point<Wide>> fine_;
  Array<Point<Wide>> coarse_;
};

/// Bluestein's identity, `2jk = j² + k² - (k - j)²`, makes a transform of any length a circular
/// convolution of a convenient one. The line is multiplied by `factors` before it and after it.
template <class T>
struct Chirp {
  Chirp() = default;
  WEFT_NOINLINE Chirp(std::int64_t length, Exponent exponent)
      : n(length), padded(padded_length(length)), factors(length) {
    const Roots<T> roots(2 * n, exponent);
    std::int64_t square = 0;
    for (std::int64_t k = 0; k < n; ++k) {
      factors[k] = roots(square);
      square = (square + 2 * k + 1) % (2 * n);
    }
  }

  /// Term `k` of the convolution's filter, divided by `padded`, which the inverse transform omits.
  [[nodiscard]] Point<T> filter(std::int64_t k) const {
    const std::int64_t distance = std::min(k, padded - k);
    if (distance >= n) return {};
    const auto count = static_cast<T>(padded);
    return {factors[distance].re / count, -factors[distance].im / count};
  }

  /// The convolution's length, which has only small factors. The filter is even, so its two ends
  /// may share a term.
  static std::int64_t padded_length(std::int64_t length) {
    std::int64_t least = Limits<std::int64_t>::max();
    for (const std::int64_t odd : {1, 3, 5, 7, 9, 15, 25, 27}) {
      std::int64_t size = 8 * odd;
      while (size < 2 * length - 2) size *= 2;
      least = std::min(least, size);
    }
    return least;
  }

  std::int64_t n = 0;
  std::int64_t padded = 0;
  Table<Point<T>> factors;
};

}  // namespace weft::detail::fourier::inline WEFT_ISA
