#pragma once

// The shortest transforms, with a negative exponent, and the loop that runs one over a line.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include "weft/cpu/kernels/fourier/points.hpp"
#include "weft/cpu/kernels/fourier/thresholds.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

/// The terms of one butterfly, which lie `span` apart.
template <class T>
struct Spaced {
  WEFT_HOST_INLINE Points<T>& operator[](std::int64_t i) const { return first[i * span]; }

  Points<T>* first;
  std::int64_t span;
};

// A butterfly reads all its terms with `get(j)`, and then gives each result to `put(k, value)`.

template <class Get, class Put>
WEFT_HOST_INLINE void butterfly_2(const Get& get, const Put& put) {
  const auto a = get(0);
  const auto b = get(1);
  put(0, a + b);
  put(1, a - b);
}

template <class P>
WEFT_HOST_INLINE std::array<P, 4> transform_4(const P& a, const P& b, const P& c, const P& d) {
  const P even_sum = a + c;
  const P even_difference = a - c;
  const P odd_sum = b + d;
  const P odd_difference = b - d;
  return {even_sum + odd_sum, even_difference.minus_i_times(odd_difference), even_sum - odd_sum,
          even_difference.plus_i_times(odd_difference)};
}

template <class Get, class Put>
WEFT_HOST_INLINE void butterfly_4(const Get& get, const Put& put) {
  const auto [a, b, c, d] = transform_4(get(0), get(1), get(2), get(3));
  put(0, a);
  put(1, b);
  put(2, c);
  put(3, d);
}

template <class T, class Get, class Put>
WEFT_HOST_INLINE void butterfly_8(const Get& get, const Put& put) {
  const Reals<T> diagonal = std::numbers::sqrt2_v<T> / 2;
  const auto odd = transform_4(get(1), get(3), get(5), get(7));
  const Points<T> first = odd[1].minus_i_times(odd[1]) * diagonal;
  const Points<T> third = odd[3].plus_i_times(odd[3]) * diagonal;
  const auto even = transform_4(get(0), get(2), get(4), get(6));
  put(0, even[0] + odd[0]);
  put(4, even[0] - odd[0]);
  put(1, even[1] + first);
  put(5, even[1] - first);
  put(2, even[2].minus_i_times(odd[2]));
  put(6, even[2].plus_i_times(odd[2]));
  put(3, even[3] - third);
  put(7, even[3] + third);
}

/// Stands for an odd radix that is known only at run time.
inline constexpr int any_radix = 0;

/// The butterfly of an odd radix. Terms `j` and `radix - j` meet conjugate roots, and so do results
/// `k` and `radix - k`, which leaves a quarter of the products.
template <int Radix, class T, class Get, class Put>
WEFT_HOST_INLINE void butterfly_odd(int given, const Point<T>* roots, const Get& get,
                                    const Put& put) {
  constexpr int most_pairs = (Radix == any_radix ? tuning::largest_radix : Radix) / 2;
  const int radix = Radix == any_radix ? given : Radix;
  const int pairs = std::max(radix / 2, 1);
  std::array<Points<T>, std::size_t{2} * most_pairs> both;
  Points<T>* const sums = both.data();
  Points<T>* const differences = sums + most_pairs;
  const Points<T> first = get(0);
  Points<T> total = first;
  WEFT_UNROLL_BY_FOUR
  for (int pair = 0; pair < pairs; ++pair) {
    const Points<T> a = get(pair + 1);
    const Points<T> b = get(radix - 1 - pair);
    sums[pair] = a + b;
    differences[pair] = a - b;
    total = total + sums[pair];
  }
  put(0, total);
  WEFT_UNROLL_BY_FOUR
  for (int k = 1; k <= pairs; ++k) {
    Points<T> cosines = first.plus_scaled(sums[0], roots[k].re);
    Points<T> sines = differences[0] * Reals<T>(roots[k].im);
    int power = k;
    WEFT_UNROLL_TWICE
    for (int pair = 1; pair < pairs; ++pair) {
      power += power + k < radix ? k : k - radix;
      cosines = cosines.plus_scaled(sums[pair], roots[power].re);
      sines = sines.plus_scaled(differences[pair], roots[power].im);
    }
    put(k, cosines.plus_i_times(sines));
    put(radix - k, cosines.minus_i_times(sines));
  }
}

/// A stage joins `radix` transforms of length `span` into one, or splits one into those.
template <class T>
struct Stage {
  [[nodiscard]] std::int64_t length() const { return radix * span; }

  int radix;
  std::int64_t span;
  /// The `radix` roots of unity.
  const Point<T>* roots;
  /// For each of `span` butterflies, a twiddle factor for each term but the first.
  const Point<T>* twiddles;
};

/// Where the twiddles apply: nowhere if the span is 1, before a join, and after a split.
enum class Twiddled { never, before, after };

/// A butterfly's `get` or `put`, which multiplies by the twiddle factors if `Applies`.
template <bool Applies, class T>
struct Twiddler {
  WEFT_HOST_INLINE Points<T> operator()(int j) const { return twiddled(j, terms[j]); }
  WEFT_HOST_INLINE void operator()(int k, const Points<T>& value) const {
    terms[k] = twiddled(k, value);
  }

  [[nodiscard]] WEFT_HOST_INLINE Points<T> twiddled(int i, const Points<T>& value) const {
    if (!Applies || i == 0) return value;
    return value * Points<T>::all(twiddles[i - 1]);
  }

  Spaced<T> terms;
  const Point<T>* twiddles;
};

template <int Radix, Twiddled When, class T>
WEFT_NOINLINE void run_butterflies(const Stage<T>& stage, Points<T>* line, std::int64_t length) {
  const int radix = Radix == any_radix ? stage.radix : Radix;
  const std::int64_t span = When == Twiddled::never ? 1 : stage.span;
  const Point<T>* const roots = stage.roots;
  for (Points<T>* block = line; block != line + length; block += radix * span) {
    const Point<T>* twiddles = stage.twiddles;
    for (Points<T>* first = block; first != block + span; ++first, twiddles += radix - 1) {
      const Twiddler<When == Twiddled::before, T> get{{first, span}, twiddles};
      const Twiddler<When == Twiddled::after, T> put{{first, span}, twiddles};
      if constexpr (Radix == 2) {
        butterfly_2(get, put);
      } else if constexpr (Radix == 4) {
        butterfly_4(get, put);
      } else if constexpr (Radix == 8) {
        butterfly_8<T>(get, put);
      } else {
        butterfly_odd<Radix>(radix, roots, get, put);
      }
    }
  }
}

/// Runs a stage, in place, on each of its blocks among `length` points.
template <Twiddled When, class T>
void run_stage(const Stage<T>& stage, Points<T>* line, std::int64_t length) {
  if constexpr (When == Twiddled::never) {
    if (stage.radix == 2) return run_butterflies<2, When>(stage, line, length);
    if (stage.radix == 8) return run_butterflies<8, When>(stage, line, length);
  } else if (stage.span == 1) {
    return run_stage<Twiddled::never>(stage, line, length);
  }
  switch (stage.radix) {
    case 3: return run_butterflies<3, When>(stage, line, length);
    case 4: return run_butterflies<4, When>(stage, line, length);
    case 5: return run_butterflies<5, When>(stage, line, length);
    case 7: return run_butterflies<7, When>(stage, line, length);
    default: return run_butterflies<any_radix, When>(stage, line, length);
  }
}

}  // namespace weft::detail::fourier::inline WEFT_ISA
