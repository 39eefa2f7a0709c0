#pragma once

// `strictly(op, registers...)`: `on_registers`, with the same result under any compiler flags.

#include <type_traits>

#include "weft/cpu/simd/register_ops.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op, class... Registers>
WEFT_INLINE auto strictly(const Op& op, Registers... operands) {
  return strict(on_registers(op, operands...));
}

#if defined(WEFT_HIDES_FLOATS) && defined(WEFT_XSIMD)

/// A comparison between barriers. Under -ffast-math the compiler would otherwise fold `x != x`, or
/// turn `!(a < b)` into `a >= b`, both of which are wrong for NaN.
template <Relation Op, FloatElement T>
WEFT_INLINE auto strictly(const Op& op, Register<T> a, Register<T> b) {
#if defined(WEFT_FAST_MATH)
  __asm__("" : WEFT_FLOAT_REGISTER(a.data), WEFT_FLOAT_REGISTER(b.data));
  auto mask = on_registers(op, a, b);
#if defined(WEFT_SIMD_AVX512)
  __asm__("" : "+k"(mask));
#else
  mask.data = hidden(mask.data);
#endif
  return mask;
#else
  return on_registers(op, a, b);
#endif
}

#if defined(WEFT_SIMD_X86)

#if defined(__AVX__)
#define WEFT_INSTRUCTION(name, a, b) \
  __asm__("v" name " {%2, %1, %0|%0, %1, %2}" : "=x"(a) : "x"(a), "x"(b))
#else
#define WEFT_INSTRUCTION(name, a, b) __asm__(name " {%1, %0|%0, %1}" : "+x"(a) : "x"(b))
#endif

/// Division, minimum and maximum as assembly. Under -ffast-math even the intrinsics would become an
/// estimate, or have their operands exchanged, which changes the result for NaN.
template <OneOf<Divide, Lesser, Larger> Op, FloatElement T>
WEFT_INLINE Register<T> strictly(const Op& /*op*/, Register<T> a, Register<T> b) {
  constexpr bool is_single = std::is_same_v<T, float>;
  if constexpr (std::is_same_v<Op, Divide>) {
    if constexpr (is_single) WEFT_INSTRUCTION("divps", a.data, b.data);
    if constexpr (!is_single) WEFT_INSTRUCTION("divpd", a.data, b.data);
  } else if constexpr (std::is_same_v<Op, Lesser>) {
    if constexpr (is_single) WEFT_INSTRUCTION("minps", a.data, b.data);
    if constexpr (!is_single) WEFT_INSTRUCTION("minpd", a.data, b.data);
  } else {
    if constexpr (is_single) WEFT_INSTRUCTION("maxps", a.data, b.data);
    if constexpr (!is_single) WEFT_INSTRUCTION("maxpd", a.data, b.data);
  }
  return a;
}

#undef WEFT_INSTRUCTION

WEFT_INLINE Register<float> strictly(const Sqrt& /*op*/, Register<float> a) {
#if defined(__AVX__)
  __asm__("vsqrtps %0, %0" : "+x"(a.data));
#else
  __asm__("sqrtps %0, %0" : "+x"(a.data));
#endif
  return a;
}

#else

template <FloatElement T>
WEFT_INLINE Register<T> strictly(const Divide& op, Register<T> a, Register<T> b) {
  __asm__("" : WEFT_FLOAT_REGISTER(a.data), WEFT_FLOAT_REGISTER(b.data));
  return strict(on_registers(op, a, b));
}

template <OneOf<Lesser, Larger> Op, FloatElement T>
WEFT_INLINE Register<T> strictly(const Op& /*op*/, Register<T> a, Register<T> b) {
  const auto takes_first =
      std::is_same_v<Op, Lesser> ? strictly(Less{}, a, b) : strictly(Less{}, b, a);
  return strict(choose_register(takes_first, a, b));
}

#endif
#endif

}  // namespace weft::detail::inline WEFT_ISA
