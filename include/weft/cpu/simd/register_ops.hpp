#pragma once

// `on_registers(op, registers...)`: each lane op on whole registers.

#include "weft/cpu/simd/isa.hpp"
#include "weft/formula/lane_ops.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs a lane op's scalar form on each lane in turn.
template <class Op, class T, std::size_t N, class... Rest>
WEFT_INLINE auto on_each_lane(const Op& op, const std::array<T, N>& a, const Rest&... rest) {
  using Result = std::conditional_t<Relation<Op>, Unsigned<sizeof(T)>, T>;
  std::array<Result, N> lanes;
  for (std::size_t i = 0; i < N; ++i) {
    if constexpr (Relation<Op>) {
      lanes[i] = op.scalar(a[i], rest[i]...) ? Limits<Result>::max() : Result{};
    } else {
      lanes[i] = strict(op.scalar(a[i], rest[i]...));
    }
  }
  return load_register<Result>(lanes.data());
}

/// The fallback for a lane op with no overload of its own.
template <class Op, class T, class... Rest>
WEFT_INLINE auto on_registers(Op op, Register<T> a, Rest... rest) {
  return on_each_lane(op, lanes_of(a), lanes_of(rest)...);
}

#if defined(WEFT_XSIMD)

template <class T>
WEFT_INLINE MaskRegister<sizeof(T)> to_mask(const xsimd::batch_bool<T, Architecture>& truths) {
  if constexpr (std::is_integral_v<MaskRegister<sizeof(T)>>) {
    return truths.data;
  } else {
    return std::bit_cast<decltype(MaskRegister<sizeof(T)>::data)>(truths.data);
  }
}

#if !defined(WEFT_SIMD_AVX512)
template <class T>
WEFT_INLINE Register<T> choose_register(const MaskRegister<sizeof(T)>& mask, const Register<T>& a,
                                        const Register<T>& b) {
  using Truths = xsimd::batch_bool<T, Architecture>;
  return xsimd::select(Truths(std::bit_cast<decltype(Truths::data)>(mask.data)), a, b);
}
#endif

/// An integer register as unsigned. Where xsimd has no instruction it loops over the lanes, and
/// there a signed overflow would be undefined.
template <class T>
WEFT_INLINE auto as_unsigned(const Register<T>& a) {
  return as_register<std::conditional_t<FloatElement<T>, T, Unsigned<sizeof(T)>>>(a);
}

template <class T>
WEFT_INLINE Register<T> on_registers(Add /*op*/, Register<T> a, Register<T> b) {
  return as_register<T>(as_unsigned(a) + as_unsigned(b));
}

template <class T>
WEFT_INLINE Register<T> on_registers(Subtract /*op*/, Register<T> a, Register<T> b) {
  return as_register<T>(as_unsigned(a) - as_unsigned(b));
}

template <class T>
WEFT_INLINE Register<T> on_registers(Multiply /*op*/, Register<T> a, Register<T> b) {
  if constexpr (FloatElement<T>) {
    return keep_rounded((a * b).data);
  } else {
    return as_register<T>(as_unsigned(a) * as_unsigned(b));
  }
}

template <FloatElement T>
WEFT_INLINE Register<T> on_registers(Divide /*op*/, Register<T> a, Register<T> b) {
  return a / b;
}

template <class T>
WEFT_INLINE Register<T> on_registers(Sqrt /*op*/, Register<T> a) {
  return xsimd::sqrt(a);
}

template <class T>
WEFT_INLINE Register<T> on_registers(Floor /*op*/, Register<T> a) {
  return xsimd::floor(a);
}

template <class T>
WEFT_INLINE Register<T> on_registers(Lesser /*op*/, Register<T> a, Register<T> b) {
  return FloatElement<T> ? choose_register(to_mask(a < b), a, b) : (xsimd::min)(a, b);
}

template <class T>
WEFT_INLINE Register<T> on_registers(Larger /*op*/, Register<T> a, Register<T> b) {
  return FloatElement<T> ? choose_register(to_mask(b < a), a, b) : (xsimd::max)(a, b);
}

template <class T>
WEFT_INLINE Register<T> on_registers(And /*op*/, Register<T> a, Register<T> b) {
  return a & b;
}

template <class T>
WEFT_INLINE Register<T> on_registers(Or /*op*/, Register<T> a, Register<T> b) {
  return a | b;
}

template <class T>
WEFT_INLINE Register<T> on_registers(Xor /*op*/, Register<T> a, Register<T> b) {
  return a ^ b;
}

template <class T>
WEFT_INLINE Register<T> on_registers(ShiftLeft /*op*/, Register<T> a, Register<T> counts) {
  return a << counts;
}

template <class T>
WEFT_INLINE Register<T> on_registers(ShiftRight /*op*/, Register<T> a, Register<T> counts) {
  return a >> counts;
}

template <class Shift, class T>
WEFT_INLINE Register<T> on_registers(ShiftAll<Shift> op, Register<T> a) {
  return std::is_same_v<Shift, ShiftLeft> ? a << op.count : a >> op.count;
}

template <class T>
WEFT_INLINE auto on_registers(Less /*op*/, Register<T> a, Register<T> b) {
  return to_mask(a < b);
}

template <class T>
WEFT_INLINE auto on_registers(LessEqual /*op*/, Register<T> a, Register<T> b) {
  return to_mask(a <= b);
}

template <class T>
WEFT_INLINE auto on_registers(Equal /*op*/, Register<T> a, Register<T> b) {
  return to_mask(a == b);
}

template <class T>
WEFT_INLINE auto on_registers(NotEqual /*op*/, Register<T> a, Register<T> b) {
  return to_mask(a != b);
}

#else

template <class T>
WEFT_INLINE Register<T> choose_register(const MaskRegister<sizeof(T)>& mask, const Register<T>& a,
                                        const Register<T>& b) {
  return make_register<T>([&](std::size_t i) { return mask.data[i] != 0 ? a.data[i] : b.data[i]; });
}

#endif

/// `strict` for a register.
template <class T>
WEFT_INLINE Register<T> strict(Register<T> a) {
#if defined(WEFT_HIDES_FLOATS)
  if constexpr (FloatElement<T>) a.data = hidden(a.data);
#endif
  return a;
}

/// Logic on AVX-512's masks, which are plain integers.
template <BitwiseOp Op, std::integral Bits>
WEFT_INLINE Bits on_registers(Op op, Bits a, Bits b) {
  return op.scalar(a, b);
}

}  // namespace weft::detail::inline WEFT_ISA
