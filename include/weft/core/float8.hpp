#pragma once

// The two floating-point types of 8 bits in model files. Both only store a value.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <limits>
#include <type_traits>

#include "weft/core/half.hpp"

namespace weft {
namespace detail {

/// A sign, an exponent, and `FractionBits` of fraction, as the Open Compute Project defines them.
template <int FractionBits>
class ByteFloat {
 public:
  static constexpr int fraction_bits = FractionBits;
  static constexpr int bias = (1 << (6 - fraction_bits)) - 1;
  static constexpr bool has_infinity = fraction_bits == 2;
  static constexpr unsigned sign_mask = 0x80;
  static constexpr unsigned nan_bits = sign_mask - 1;
  /// The bits that follow the largest finite value: infinity if the type has one, and otherwise
  /// NaN.
  static constexpr unsigned overflow_bits =
      has_infinity ? sign_mask - (1U << fraction_bits) : nan_bits;
  static constexpr float least = 1.F / (1 << (bias - 1 + fraction_bits));

  ByteFloat() = default;

  /// The nearest value, with ties to even.
  template <class S>
    requires(std::is_arithmetic_v<S>)
  constexpr ByteFloat(S value) : bits_(encode(round_to_odd(value))) {}

  /// The value as a float, which is exact.
  constexpr operator float() const {
    using Float = std::numeric_limits<float>;
    const unsigned magnitude = bits_ & ~sign_mask;
    const unsigned exponent = std::max(magnitude >> fraction_bits, 1U) - 1;
    float value = static_cast<float>((magnitude - (exponent << fraction_bits)) *
                                     (std::uint64_t{1} << exponent)) *
                  least;
    if (magnitude >= overflow_bits)
      value = has_infinity && magnitude == overflow_bits ? Float::infinity() : Float::quiet_NaN();
    return std::bit_cast<float>(std::bit_cast<std::uint32_t>(value) | (bits_ & sign_mask) << 24U);
  }

 private:
  static constexpr std::uint8_t encode(double value) {
    const auto wide = std::bit_cast<std::uint64_t>(value);
    const std::uint64_t magnitude =
        is_nan_by_bits(wide)
            ? nan_bits
            : std::min<std::uint64_t>(rounded_magnitude(wide, fraction_bits, bias), overflow_bits);
    return static_cast<std::uint8_t>((wide >> 56U & sign_mask) | magnitude);
  }

  std::uint8_t bits_;
};

}  // namespace detail

/// A float of 8 bits with 4 binary digits, up to 448. The type has no infinity, so a larger value
/// becomes NaN. PyTorch and ml_dtypes call it `float8_e4m3fn`.
using float8_e4m3 = detail::ByteFloat<3>;

/// A float of 8 bits with 3 binary digits, up to 57344, and the infinities: the upper half of a
/// `float16`.
using float8_e5m2 = detail::ByteFloat<2>;

}  // namespace weft
