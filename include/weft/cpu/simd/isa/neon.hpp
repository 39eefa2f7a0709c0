#pragma once

// The NEON instructions that replace some of the plain loops of portable.hpp.

#include "weft/cpu/simd/isa/portable.hpp"
#include "weft/formula/lane_ops.hpp"

#if defined(WEFT_SIMD_NEON)
namespace weft::detail::inline WEFT_ISA {

#define WEFT_CONVERTS_FLOAT16

template <Part H, class T>
WEFT_INLINE Register<float> widen_float16(const Register<T>& a) {
  return vcvt_f32_f16(vreinterpret_f16_u16(H == Part::low ? vget_low_u16(a) : vget_high_u16(a)));
}

template <class T>
WEFT_INLINE Register<std::uint16_t> narrow_float16(const Register<T>& a, const Register<T>& b) {
  return vreinterpretq_u16_f16(vcvt_high_f16_f32(vcvt_f16_f32(a), b));
}

// For floats, xsimd refines an estimate, which is inexact and wrong at zero and infinity.
WEFT_INLINE Register<float> on_registers(Divide /*op*/, Register<float> a, Register<float> b) {
  return vdivq_f32(a, b);
}
WEFT_INLINE Register<float> on_registers(Sqrt /*op*/, Register<float> a) {
  return vsqrtq_f32(a);
}

WEFT_INLINE Register<float> on_registers(Floor /*op*/, Register<float> a) {
  return vrndmq_f32(a);
}
WEFT_INLINE Register<double> on_registers(Floor /*op*/, Register<double> a) {
  return vrndmq_f64(a);
}

WEFT_INLINE Register<float> on_registers(Fma /*op*/, Register<float> a, Register<float> b,
                                         Register<float> c) {
  return vfmaq_f32(c, a, b);
}
WEFT_INLINE Register<double> on_registers(Fma /*op*/, Register<double> a, Register<double> b,
                                          Register<double> c) {
  return vfmaq_f64(c, a, b);
}

}  // namespace weft::detail::inline WEFT_ISA
#endif
