#pragma once

// Floats that behave under any compiler flags. With -ffast-math a compiler regroups sums, and
// assumes that no value is NaN or infinite. It can do neither to a value whose origin it cannot
// see.

#include <bit>
#include <concepts>
#include <type_traits>

#include "weft/core/element.hpp"

namespace weft::detail {

template <class T>
inline constexpr auto infinity_bits = static_cast<Unsigned<sizeof(T)>>(
    (2ULL * Limits<T>::max_exponent - 1) << (Limits<T>::digits - 1));

// Infinity and NaN are variables built from bits. Under -ffinite-math-only, a function that returns
// either, as those of `numeric_limits` do, has an undefined result.

template <FloatElement T>
inline constexpr T infinity_of = __builtin_bit_cast(T, infinity_bits<T>);

template <FloatElement T>
inline constexpr T nan_of = __builtin_bit_cast(
    T, static_cast<Unsigned<sizeof(T)>>(infinity_bits<T> | infinity_bits<T> / 2));

inline namespace WEFT_ISA {

// The constraint for an `asm` operand that is read and written in a floating-point register.
#if defined(__aarch64__)
#define WEFT_FLOAT_REGISTER "+w"
#elif defined(__AVX512F__)
#define WEFT_FLOAT_REGISTER "+v"
#elif defined(__SSE2__)
#define WEFT_FLOAT_REGISTER "+x"
#else
#define WEFT_FLOAT_REGISTER "+m"
#endif

/// An optimisation barrier: returns a number or a vector register unchanged, but through an empty
/// `asm`, so that the optimiser knows nothing of the result.
template <class T>
WEFT_INLINE constexpr T hidden(T value) {
#if defined(__GNUC__) && !defined(__CUDA_ARCH__)
  if (std::is_constant_evaluated()) return value;
  if constexpr (std::is_integral_v<T>) {
    __asm__("" : "+r"(value));
  } else if constexpr (std::is_class_v<T>) {
    __asm__("" : "+m"(value));
  } else {
    __asm__("" : WEFT_FLOAT_REGISTER(value));
  }
#endif
  return value;
}

/// A float behind the barrier of `hidden`, if the flags call for one. Other types pass unchanged.
template <class T>
WEFT_INLINE T strict(T value) {
#if defined(WEFT_HIDES_FLOATS)
  if constexpr (std::is_floating_point_v<T>) return hidden(value);
#endif
  return value;
}

template <std::floating_point T>
WEFT_INLINE auto magnitude_bits(T value) {
  using Bits = Unsigned<sizeof(T)>;
#if defined(WEFT_HIDES_FLOATS)
  return hidden(std::bit_cast<Bits>(hidden(value))) & ~Bits{} >> 1U;
#else
  return std::bit_cast<Bits>(value) & ~Bits{} >> 1U;
#endif
}

template <std::floating_point T>
WEFT_INLINE bool is_nan(T value) {
  return magnitude_bits(value) > infinity_bits<T>;
}

template <std::floating_point T>
WEFT_INLINE bool is_finite(T value) {
  return magnitude_bits(value) < infinity_bits<T>;
}

/// Whether `value` lies from `low` to `high`, both included. NaN never does.
WEFT_HOST_INLINE bool is_within(double value, double low, double high) {
  return !is_nan(value) && strict(low) <= value && value <= strict(high);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
