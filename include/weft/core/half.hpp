#pragma once

// The two floating-point types of 16 bits. Both only store a value: arithmetic is done in float.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

// `DType` must be declared first, or GCC would warn that its enumerators shadow the two types.
#include "weft/core/dtype.hpp"

namespace weft {
namespace detail {

/// `value` as a double that is rounded to odd: any digits that do not fit set the last one, the
/// sticky bit. Rounding that double again to a much shorter float then gives what rounding `value`
/// once would.
template <class S>
constexpr double round_to_odd(S value) {
  constexpr int digits = std::numeric_limits<double>::digits;
  if constexpr (std::numeric_limits<S>::digits <= digits) {
    return static_cast<double>(value);
  } else if constexpr (std::is_integral_v<S>) {
    constexpr S dropped = (S{1} << (std::numeric_limits<std::uint64_t>::digits - digits)) - 1;
    const bool is_exact = value >> digits == 0 || ~(value >> digits) == 0;
    return static_cast<double>(
        is_exact || (value & dropped) == 0 ? value : (value & ~dropped) | (dropped + 1));
  } else {
    const auto nearest = static_cast<double>(value);
    const bool is_beyond = value < 0 ? nearest < value : nearest > value;
    return std::bit_cast<double>((std::bit_cast<std::uint64_t>(nearest) - is_beyond) |
                                 (nearest != value));
  }
}

/// Whether a double's bits are those of a NaN. Under -ffast-math, `x != x` would always be false.
constexpr bool is_nan_by_bits(std::uint64_t wide) {
  return wide << 1U > ~std::uint64_t{} << std::numeric_limits<double>::digits;
}

/// The exponent and fraction bits of the shorter float that is nearest to a double, with ties to
/// even. The caller must clamp a result that overflows.
constexpr std::uint64_t rounded_magnitude(std::uint64_t wide, int fraction_bits, int bias) {
  using Double = std::numeric_limits<double>;
  constexpr int wide_fraction = Double::digits - 1;
  constexpr std::uint64_t one = std::uint64_t{1} << wide_fraction;
  const int exponent =
      static_cast<int>(wide << 1U >> Double::digits) - (Double::max_exponent - 1) + bias;
  // A subnormal drops more digits. Rounding up may carry into the exponent.
  const int shift =
      std::min(wide_fraction - fraction_bits + std::max(1 - exponent, 0), Double::digits + 1);
  const std::uint64_t digits = one | wide % one;
  const std::uint64_t rounded =
      (digits + (std::uint64_t{1} << (shift - 1)) - 1 + (digits >> shift & 1U)) >> shift;
  return (static_cast<std::uint64_t>(std::max(exponent - 1, 0)) << fraction_bits) + rounded;
}

/// A sign, an exponent, and `FractionBits` of fraction, by the rules of IEEE 754.
template <int FractionBits>
class HalfFloat {
 public:
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (14 - fraction_bits)) - 1;
  static constexpr unsigned sign_mask = 0x8000;
  static constexpr unsigned exponent_mask = sign_mask - (1U << fraction_bits);
  static constexpr unsigned quiet_bit = 1U << (fraction_bits - 1);

  HalfFloat() = default;

  /// The nearest value, with ties to even.
  template <class S>
    requires(std::is_arithmetic_v<S>)
  constexpr HalfFloat(S value) : bits_(encode(round_to_odd(value))) {}

  /// The nearest value to a half of the other type, with ties to even.
  template <int Other>
  constexpr explicit HalfFloat(HalfFloat<Other> other) : HalfFloat(static_cast<float>(other)) {}

  /// The value as a float, which is exact.
  constexpr operator float() const {
    using Float = std::numeric_limits<float>;
    constexpr int shift = Float::digits - 1 - fraction_bits;
    constexpr int float_bias = Float::max_exponent - 1;
    const unsigned magnitude = bits_ & ~sign_mask;
    std::uint32_t wide = magnitude << shift;
    if constexpr (bias != float_bias) {
      if (magnitude >= exponent_mask) {
        wide |= (2U * float_bias + 1) << (Float::digits - 1);
      } else if (magnitude >> fraction_bits != 0) {
        wide += (float_bias - bias) << (Float::digits - 1);
      } else {
        constexpr float least = 1.F / (1 << (bias - 1 + fraction_bits));
        wide = std::bit_cast<std::uint32_t>(static_cast<float>(magnitude) * least);
      }
    }
    return std::bit_cast<float>(wide | (bits_ & sign_mask) << 16U);
  }

  constexpr HalfFloat& operator+=(float other) { return *this = *this + other; }
  constexpr HalfFloat& operator-=(float other) { return *this = *this - other; }
  constexpr HalfFloat& operator*=(float other) { return *this = *this * other; }
  constexpr HalfFloat& operator/=(float other) { return *this = *this / other; }

 private:
  static constexpr std::uint16_t encode(double value) {
    constexpr int wide_fraction = std::numeric_limits<double>::digits - 1;
    const auto wide = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t payload =
        wide % (std::uint64_t{1} << wide_fraction) >> (wide_fraction - fraction_bits);
    const std::uint64_t magnitude =
        is_nan_by_bits(wide)
            ? exponent_mask | quiet_bit | payload
            : std::min<std::uint64_t>(rounded_magnitude(wide, fraction_bits, bias), exponent_mask);
    return static_cast<std::uint16_t>((wide >> 48U & sign_mask) | magnitude);
  }

  std::uint16_t bits_;
};

}  // namespace detail

/// IEEE 754's binary16: 11 binary digits, up to 65504. Converts to and from the built-in numbers.
using float16 = detail::HalfFloat<10>;

/// The upper half of a float: 8 binary digits, with a float's range. Converts to and from the
/// built-in numbers.
using bfloat16 = detail::HalfFloat<7>;

}  // namespace weft

// NOLINTBEGIN(readability-identifier-naming)
template <int FractionBits>
class std::numeric_limits<weft::detail::HalfFloat<FractionBits>> : public numeric_limits<float> {
  using Half = weft::detail::HalfFloat<FractionBits>;

  static constexpr Half from_bits(unsigned bits) {
    return std::bit_cast<Half>(static_cast<std::uint16_t>(bits));
  }

  static constexpr int decimal(int binary_digits) { return binary_digits * 30103 / 100000; }

 public:
  static constexpr bool is_iec559 = std::is_same_v<Half, weft::float16>;
  static constexpr int digits = FractionBits + 1;
  static constexpr int digits10 = decimal(digits - 1);
  static constexpr int max_digits10 = decimal(digits) + 2;
  static constexpr int min_exponent = 2 - Half::bias;
  static constexpr int max_exponent = Half::bias + 1;
  static constexpr int min_exponent10 = decimal(min_exponent - 1);
  static constexpr int max_exponent10 = decimal(max_exponent);

  static constexpr Half min() noexcept { return from_bits(1U << FractionBits); }
  static constexpr Half max() noexcept { return from_bits(Half::exponent_mask - 1); }
  static constexpr Half lowest() noexcept { return -max(); }
  static constexpr Half epsilon() noexcept { return 1.0 / (1U << FractionBits); }
  static constexpr Half round_error() noexcept { return 0.5; }
  static constexpr Half denorm_min() noexcept { return from_bits(1); }
  static constexpr Half infinity() noexcept { return from_bits(Half::exponent_mask); }
  static constexpr Half quiet_NaN() noexcept {
    return from_bits(Half::exponent_mask | Half::quiet_bit);
  }
  static constexpr Half signaling_NaN() noexcept { return from_bits(Half::exponent_mask | 1U); }
};
// NOLINTEND(readability-identifier-naming)
