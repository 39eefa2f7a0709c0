#pragma once

#include <array>
#include <cstdint>
#include <numbers>

#include "weft/formula/functors/exponential.hpp"

namespace weft::detail::inline WEFT_ISA {

/// (2 atanh(s) / s - 2) / s² in powers of s², for |s| up to 3 - 2√2.
template <class T>
inline constexpr auto log_series = by_precision<T>(
    std::array{0.298713505F, 0.399775714F, 0.666667759F},
    std::array{0.14797717452804943, 0.15313880639526914, 0.18183570705010965, 0.22222198455341136,
               0.28571428743492067, 0.39999999999409869, 0.66666666666667351});

/// A positive finite value as `(1 + excess) * 2^exponent`, with `1 + excess` between √½ and √2.
template <FloatLanes V>
struct Binade {
  using T = ValueOf<V>;

  WEFT_INLINE static Binade of(const V& a) {
    using Bits = Unsigned<sizeof(T)>;
    constexpr int fraction_bits = Limits<T>::digits - 1;
    constexpr T bias = integer_base<T> + (Limits<T>::max_exponent - 1);
    constexpr auto least = std::bit_cast<Bits>(std::numbers::sqrt2_v<T> / 2);
    const auto is_subnormal = a < Limits<T>::min();
    const auto bits =
        bits_of(choose(is_subnormal, a * integer_base<T>, a)) + (std::bit_cast<Bits>(T{1}) - least);
    const V biased = reinterpret<T>(bits >> fraction_bits | std::bit_cast<Bits>(integer_base<T>));
    return {reinterpret<T>((bits & ((Bits{1} << fraction_bits) - 1)) + least) - T{1},
            biased - choose(is_subnormal, V(bias + fraction_bits), V(bias))};
  }

  /// `log(1 + excess) - excess`, from the series of atanh.
  [[nodiscard]] WEFT_INLINE V log_remainder() const {
    const V s = excess / (excess + T{2});
    const V square = s * s;
    return s * mul_add(square, polynomial<log_series<T>>(square), Negate{}(excess));
  }

  /// The natural logarithm, plus any `corrections`, which are far smaller.
  template <class... Corrections>
  [[nodiscard]] WEFT_INLINE V log(const Corrections&... corrections) const {
    const V minor_terms = mul_add(exponent, ln2_low<T>, (log_remainder() + ... + corrections));
    return mul_add(exponent, ln2_high<T>, minor_terms + excess);
  }

  V excess;
  V exponent;
};

/// `usual` where `a` is positive and finite, and elsewhere the logarithm's special value: -infinity
/// for 0, infinity for infinity, and otherwise NaN.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V with_log_edges(const V& a, const V& usual) {
  const V at_or_below_zero = choose(a == T{}, V(-infinity_of<T>), V(nan_of<T>));
  return choose(a > T{}, choose(a < infinity_of<T>, usual, a), at_or_below_zero);
}

struct Log {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V>
  WEFT_INLINE V operator()(const V& a) const {
    return with_log_edges(a, Binade<V>::of(a).log());
  }
};

struct Log2 {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const auto parts = Binade<V>::of(a);
    constexpr T scale = std::numbers::log2e_v<T>;
    return with_log_edges(
        a, mul_add(parts.excess, scale, parts.log_remainder() * scale) + parts.exponent);
  }
};

struct Log1p {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V sum = a + T{1};
    const V lost = a - (sum - T{1});
    return with_log_edges(sum, with_sign_of(Binade<V>::of(sum).log(lost / sum), a));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
