#pragma once

// Lane ops: the basic steps that every element-wise op is built from. Each gives its meaning on
// scalars; a device may run it on many lanes at once, with the same result.

#include <cmath>
#include <cstdint>
#include <type_traits>

#include "weft/core/strict_float.hpp"

namespace weft::detail::library {
WEFT_EXPORTED bool has_fma();
}

namespace weft::detail::inline WEFT_ISA {

#if defined(WEFT_HAS_FMA) || defined(__CUDA_ARCH__)
inline constexpr bool has_fma = true;
#else
inline constexpr bool has_fma = false;
#endif

/// Whether polynomials are evaluated with fused multiply-adds. Under WEFT_COMPILED, scalars on the
/// host follow the library's kernels, so that a user's device gets the same bits as the CPU.
WEFT_INLINE bool fuses_steps() {
#if defined(WEFT_COMPILED) && !defined(WEFT_LIBRARY) && !defined(__CUDA_ARCH__)
  static const bool fuses = library::has_fma();
  return fuses;
#else
  return has_fma;
#endif
}

/// Hides a product from the optimiser, which would otherwise fuse it into a following sum and
/// round once where the eager ops round twice.
template <class T>
WEFT_INLINE T keep_rounded(T product) {
#if defined(WEFT_HAS_FMA) && !defined(__CUDA_ARCH__)
  return hidden(product);
#else
  return product;
#endif
}

/// Whether the compiler's own comparison of two values can be trusted. Under -ffast-math it cannot
/// if either is NaN.
template <class T>
WEFT_INLINE bool may_compare([[maybe_unused]] T a, [[maybe_unused]] T b) {
#if defined(WEFT_FAST_MATH)
  if constexpr (FloatElement<T>) return !is_nan(a) && !is_nan(b);
#endif
  return true;
}

/// The type in which arithmetic on `T` wraps, even after C++'s promotion to `int`.
template <class T>
using Wrapping = std::conditional_t<FloatElement<T>, T, Unsigned<sizeof(T) <= 4 ? 4 : 8>>;

/// The base of a lane op, which makes its `scalar` callable on any lanes, as composite functors
/// are.
template <class Self>
struct LaneOp {
  template <class... Vs>
  WEFT_INLINE auto operator()(const Vs&... lanes) const {
    return lanewise(static_cast<const Self&>(*this), lanes...);
  }
};

/// A complex number, or lanes of them, taken apart.
template <class V>
struct Parts {
  V re;
  V im;
};

// In a CUDA kernel, nvcc silently drops calls of some members of `std::complex`, so there the parts
// are reached by `bit_cast`. On the host, a `bit_cast` would go through memory.

template <class T>
WEFT_INLINE Parts<T> parts_of(std::complex<T> z) {
#if defined(__CUDA_ARCH__)
  return std::bit_cast<Parts<T>>(z);
#else
  return {strict(z.real()), strict(z.imag())};
#endif
}

struct RealPart : LaneOp<RealPart> {
  template <class T>
  WEFT_INLINE static T scalar(std::complex<T> z) {
    return parts_of(z).re;
  }
};

struct ImagPart : LaneOp<ImagPart> {
  template <class T>
  WEFT_INLINE static T scalar(std::complex<T> z) {
    return parts_of(z).im;
  }
};

struct JoinParts : LaneOp<JoinParts> {
  template <class T>
  WEFT_INLINE static std::complex<T> scalar(T re, T im) {
#if defined(__CUDA_ARCH__)
    return std::bit_cast<std::complex<T>>(Parts<T>{re, im});
#else
    return {strict(re), strict(im)};
#endif
  }
};

/// A real lane op on the real parts of two complex numbers, and on their imaginary parts.
template <class Op>
struct Partwise : LaneOp<Partwise<Op>> {
  template <ComplexElement T>
  WEFT_INLINE static T scalar(T a, T b) {
    return JoinParts::scalar(Op::scalar(parts_of(a).re, parts_of(b).re),
                             Op::scalar(parts_of(a).im, parts_of(b).im));
  }
};

struct Add : LaneOp<Add> {
  template <ComplexElement T>
  WEFT_INLINE static T scalar(T a, T b) {
    return Partwise<Add>::scalar(a, b);
  }

  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) + static_cast<Wrapping<T>>(b));
  }
};

struct Subtract : LaneOp<Subtract> {
  template <ComplexElement T>
  WEFT_INLINE static T scalar(T a, T b) {
    return Partwise<Subtract>::scalar(a, b);
  }

  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) - static_cast<Wrapping<T>>(b));
  }
};

struct Multiply : LaneOp<Multiply> {
  /// Each of the four products is rounded, so `z * conj(z)` is exactly real.
  template <ComplexElement T>
  WEFT_INLINE static T scalar(T a, T b) {
    const auto x = parts_of(a);
    const auto y = parts_of(b);
    return JoinParts::scalar(strict(scalar(x.re, y.re)) - strict(scalar(x.im, y.im)),
                             strict(scalar(x.re, y.im)) + strict(scalar(x.im, y.re)));
  }

  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
#if defined(__CUDA_ARCH__)
    // nvcc never fuses these intrinsics into a following sum.
    if constexpr (std::is_same_v<T, float>) return __fmul_rn(a, b);
    if constexpr (std::is_same_v<T, double>) return __dmul_rn(a, b);
#endif
    const auto product = static_cast<T>(static_cast<Wrapping<T>>(a) * static_cast<Wrapping<T>>(b));
    if constexpr (FloatElement<T>) return keep_rounded(product);
    return product;
  }
};

/// The upper half of the full product of two unsigned integers of up to 32 bits.
struct MultiplyHigh : LaneOp<MultiplyHigh> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(std::uint64_t{a} * b >> Limits<T>::digits);
  }
};

/// The full product of the lower halves of two 64-bit integers.
struct MultiplyHalves : LaneOp<MultiplyHalves> {
  WEFT_INLINE static std::uint64_t scalar(std::uint64_t a, std::uint64_t b) {
#if defined(__CUDA_ARCH__)
    // nvcc otherwise adds the product of the upper halves, which is zero.
    std::uint64_t product;
    asm("mul.wide.u32 %0, %1, %2;"
        : "=l"(product)
        : "r"(static_cast<std::uint32_t>(a)), "r"(static_cast<std::uint32_t>(b)));
    return product;
#else
    return std::uint64_t{static_cast<std::uint32_t>(a)} * static_cast<std::uint32_t>(b);
#endif
  }
};

/// Division. The caller must ensure that an integer divisor is neither 0 nor -1.
struct Divide : LaneOp<Divide> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
#if defined(WEFT_HIDES_FLOATS)
    // One barrier on both operands makes the divisor seem to vary, so that the compiler cannot
    // hoist its reciprocal out of a loop and multiply.
    if constexpr (FloatElement<T>) __asm__("" : WEFT_FLOAT_REGISTER(a), WEFT_FLOAT_REGISTER(b));
#elif defined(__CUDA_ARCH__)
    // A dividend of zero would send its whole warp down the slow path of division, so a small
    // number stands in. That quotient has the sign of the divisor, and is finite unless the divisor
    // is 0 or NaN.
    if constexpr (FloatElement<T>) {
      constexpr T stand_in = sizeof(T) == sizeof(float) ? 0x1p-30 : 0x1p-60;
      const T quotient = (a == 0 ? stand_in : a) / b;
      return a == 0 ? a * quotient : quotient;
    }
#endif
    return static_cast<T>(a / b);
  }
};

struct Fmod : LaneOp<Fmod> {
  template <FloatElement T>
  WEFT_INLINE static T scalar(T a, T b) {
    return std::fmod(a, b);
  }
};

struct Fma : LaneOp<Fma> {
  template <FloatElement T>
  WEFT_INLINE static T scalar(T a, T b, T c) {
    return std::fma(a, b, c);
  }
};

struct Sqrt : LaneOp<Sqrt> {
  template <FloatElement T>
  WEFT_INLINE static T scalar(T a) {
#if defined(WEFT_HIDES_FLOATS)
    // Under -ffast-math the root of a float may be an estimate. The root of a double is not, and
    // rounds to the correct float.
    return static_cast<T>(hidden(std::sqrt(hidden(static_cast<double>(a)))));
#else
    return std::sqrt(a);
#endif
  }
};

struct Floor : LaneOp<Floor> {
  template <FloatElement T>
  WEFT_INLINE static T scalar(T a) {
    return std::floor(a);
  }
};

/// The lesser of two values, or `b` if either is NaN, as x86's `minps` has it.
struct Lesser : LaneOp<Lesser> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return may_compare(a, b) && a < b ? a : b;
  }
};

/// The larger of two values, or `b` if either is NaN, as x86's `maxps` has it.
struct Larger : LaneOp<Larger> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return may_compare(a, b) && b < a ? a : b;
  }
};

struct And : LaneOp<And> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(a & b);
  }
};

struct Or : LaneOp<Or> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(a | b);
  }
};

struct Xor : LaneOp<Xor> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T b) {
    return static_cast<T>(a ^ b);
  }
};

/// A left shift. The count must be below the width of `T`.
struct ShiftLeft : LaneOp<ShiftLeft> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T count) {
    return static_cast<T>(static_cast<Wrapping<T>>(a) << count);
  }
};

/// A right shift, which is arithmetic for a signed `T`. The count must be below the width of `T`.
struct ShiftRight : LaneOp<ShiftRight> {
  template <class T>
  WEFT_INLINE static T scalar(T a, T count) {
    return static_cast<T>(a >> count);
  }
};

/// A shift with one count for all lanes, which every instruction set has.
template <class Shift>
struct ShiftAll : LaneOp<ShiftAll<Shift>> {
  WEFT_INLINE explicit ShiftAll(int bits) : count(bits) {}

  template <class T>
  [[nodiscard]] WEFT_INLINE T scalar(T a) const {
    return Shift::scalar(a, static_cast<T>(count));
  }

  int count;
};

struct Less : LaneOp<Less> {
  template <class T>
  WEFT_INLINE static bool scalar(T a, T b) {
    return may_compare(a, b) && a < b;
  }
};

struct LessEqual : LaneOp<LessEqual> {
  template <class T>
  WEFT_INLINE static bool scalar(T a, T b) {
    return may_compare(a, b) && a <= b;
  }
};

struct Equal : LaneOp<Equal> {
  template <class T>
  WEFT_INLINE static bool scalar(T a, T b) {
    return may_compare(a, b) && a == b;
  }
};

struct NotEqual : LaneOp<NotEqual> {
  template <class T>
  WEFT_INLINE static bool scalar(T a, T b) {
    return !may_compare(a, b) || a != b;
  }
};

template <class Op>
concept Relation = OneOf<Op, Less, LessEqual, Equal, NotEqual>;

template <class Op>
concept BitwiseOp = OneOf<Op, And, Or, Xor>;

}  // namespace weft::detail::inline WEFT_ISA
