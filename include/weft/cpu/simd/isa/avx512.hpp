#pragma once

#include "weft/cpu/simd/registers.hpp"
#include "weft/formula/lane_ops.hpp"

#if defined(WEFT_SIMD_AVX512)
WEFT_BEGIN_INTRINSICS
namespace weft::detail::inline WEFT_ISA {

template <Part H, class T>
WEFT_INLINE __m256i half_of(const Register<T>& a) {
  const __m512i bits = as_register<std::uint8_t>(a);
  return H == Part::low ? _mm512_castsi512_si256(bits) : _mm512_extracti64x4_epi64(bits, 1);
}

template <class U>
WEFT_INLINE Register<U> join_halves(__m256i low, __m256i high) {
  return as_register<U>(Bytes(_mm512_inserti64x4(_mm512_castsi256_si512(low), high, 1)));
}

template <class U, Part H, class T>
WEFT_INLINE Register<U> widen(const Register<T>& a) {
  const __m256i half = half_of<H>(a);
  if constexpr (FloatElement<T>) {
    return _mm512_cvtps_pd(_mm256_castsi256_ps(half));
  } else if constexpr (FloatElement<U>) {
    return _mm512_cvtepi32_pd(half);
  } else if constexpr (sizeof(T) == 1) {
    return std::is_signed_v<T> ? _mm512_cvtepi8_epi16(half) : _mm512_cvtepu8_epi16(half);
  } else if constexpr (sizeof(T) == 2) {
    return std::is_signed_v<T> ? _mm512_cvtepi16_epi32(half) : _mm512_cvtepu16_epi32(half);
  } else {
    return std::is_signed_v<T> ? _mm512_cvtepi32_epi64(half) : _mm512_cvtepu32_epi64(half);
  }
}

template <class U, class T>
WEFT_INLINE __m256i narrow_one(const Register<T>& a) {
  if constexpr (FloatElement<U>) {
    return _mm256_castps_si256(_mm512_cvtpd_ps(a));
  } else if constexpr (FloatElement<T>) {
    return _mm512_cvttpd_epi32(a);
  } else if constexpr (sizeof(U) == 1) {
    return _mm512_cvtepi16_epi8(a);
  } else if constexpr (sizeof(U) == 2) {
    return _mm512_cvtepi32_epi16(a);
  } else {
    return _mm512_cvtepi64_epi32(a);
  }
}

template <class U, class T>
WEFT_INLINE Register<U> narrow(const Register<T>& a, const Register<T>& b) {
  return join_halves<U>(narrow_one<U>(a), narrow_one<U>(b));
}

#define WEFT_CONVERTS_FLOAT16

template <Part H, class T>
WEFT_INLINE Register<float> widen_float16(const Register<T>& a) {
  return _mm512_cvtph_ps(half_of<H>(a));
}

template <class T>
WEFT_INLINE Register<std::uint16_t> narrow_float16(const Register<T>& a, const Register<T>& b) {
  return join_halves<std::uint16_t>(_mm512_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT),
                                    _mm512_cvtps_ph(b, _MM_FROUND_TO_NEAREST_INT));
}

/// Whether `convert_register` has an instruction for every pair, not only for int32 with float.
inline constexpr bool converts_every_integer = true;

template <class U, class T>
WEFT_INLINE Register<U> convert_register(const Register<T>& a) {
  if constexpr (std::is_same_v<U, float>) {
    return std::is_signed_v<T> ? _mm512_cvtepi32_ps(a) : _mm512_cvtepu32_ps(a);
  } else if constexpr (std::is_same_v<U, double>) {
    return std::is_signed_v<T> ? _mm512_cvtepi64_pd(a) : _mm512_cvtepu64_pd(a);
  } else if constexpr (std::is_same_v<T, float>) {
    return std::is_signed_v<U> ? _mm512_cvttps_epi32(a) : _mm512_cvttps_epu32(a);
  } else {
    return std::is_signed_v<U> ? _mm512_cvttpd_epi64(a) : _mm512_cvttpd_epu64(a);
  }
}

template <std::size_t Width, Part H>
WEFT_INLINE MaskRegister<2 * Width> widen_mask(MaskRegister<Width> mask) {
  constexpr int skipped = H == Part::low ? 0 : register_bytes / Width / 2;
  return static_cast<MaskRegister<2 * Width>>(mask >> skipped);
}

template <std::size_t Width>
WEFT_INLINE MaskRegister<Width / 2> narrow_mask(MaskRegister<Width> a, MaskRegister<Width> b) {
  if constexpr (Width == 2) {
    return _mm512_kunpackd(b, a);
  } else if constexpr (Width == 4) {
    return _mm512_kunpackw(b, a);
  } else {
    return _mm512_kunpackb(b, a);
  }
}

template <std::size_t Width>
WEFT_INLINE std::uint64_t mask_bits(MaskRegister<Width> mask) {
  return mask;
}

/// `a` where the mask is set, and `b` elsewhere. xsimd 8's `select` does not compile in an
/// unoptimised build.
template <class T>
WEFT_INLINE Register<T> choose_register(MaskRegister<sizeof(T)> mask, Register<T> a,
                                        Register<T> b) {
#if defined(__clang__)
  // LLVM may merge the choice and the logic before it into a masked vpternlog with a wrong truth
  // table: https://github.com/llvm/llvm-project/issues/157929. Narrower lanes have no such form.
  if constexpr (sizeof(T) >= sizeof(std::int32_t)) __asm__("" : "+v"(a.data), "+v"(b.data));
#endif
  if constexpr (std::is_same_v<T, float>) {
    return _mm512_mask_mov_ps(b, mask, a);
  } else if constexpr (std::is_same_v<T, double>) {
    return _mm512_mask_mov_pd(b, mask, a);
  } else if constexpr (sizeof(T) == 1) {
    return _mm512_mask_mov_epi8(b, mask, a);
  } else if constexpr (sizeof(T) == 2) {
    return _mm512_mask_mov_epi16(b, mask, a);
  } else if constexpr (sizeof(T) == 4) {
    return _mm512_mask_mov_epi32(b, mask, a);
  } else {
    return _mm512_mask_mov_epi64(b, mask, a);
  }
}

template <int Count>
WEFT_INLINE Bytes swap_groups(const Bytes& a) {
  constexpr _MM_PERM_ENUM order =
      Count == 4 || Count == strip_bytes ? _MM_PERM_CDAB : _MM_PERM_BADC;
  if constexpr (Count >= strip_bytes) {
    return _mm512_shuffle_i32x4(a, a, order);
  } else {
    return _mm512_shuffle_epi32(a, order);
  }
}

WEFT_INLINE Bytes load_strips(const std::byte* from, std::int64_t step) {
  const auto strip = [&](int i) {
    return _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + i * step));
  };
  const __m512i first_two = _mm512_inserti32x4(_mm512_castsi128_si512(strip(0)), strip(1), 1);
  return _mm512_inserti32x4(_mm512_inserti32x4(first_two, strip(2), 2), strip(3), 3);
}

template <std::size_t Size, Part H>
WEFT_INLINE Bytes zip(const Bytes& a, const Bytes& b) {
  if constexpr (Size == 1) {
    return H == Part::low ? _mm512_unpacklo_epi8(a, b) : _mm512_unpackhi_epi8(a, b);
  } else if constexpr (Size == 2) {
    return H == Part::low ? _mm512_unpacklo_epi16(a, b) : _mm512_unpackhi_epi16(a, b);
  } else if constexpr (Size == 4) {
    return H == Part::low ? _mm512_unpacklo_epi32(a, b) : _mm512_unpackhi_epi32(a, b);
  } else {
    return H == Part::low ? _mm512_unpacklo_epi64(a, b) : _mm512_unpackhi_epi64(a, b);
  }
}

WEFT_INLINE void stream_register(void* to, const Bytes& a) {
  _mm512_stream_si512(static_cast<__m512i*>(to), a);
}

WEFT_INLINE void finish_streaming() {
  _mm_sfence();
}

WEFT_INLINE Register<float> on_registers(Lesser /*op*/, Register<float> a, Register<float> b) {
  return _mm512_min_ps(a, b);
}
WEFT_INLINE Register<float> on_registers(Larger /*op*/, Register<float> a, Register<float> b) {
  return _mm512_max_ps(a, b);
}
WEFT_INLINE Register<double> on_registers(Lesser /*op*/, Register<double> a, Register<double> b) {
  return _mm512_min_pd(a, b);
}
WEFT_INLINE Register<double> on_registers(Larger /*op*/, Register<double> a, Register<double> b) {
  return _mm512_max_pd(a, b);
}
WEFT_INLINE Register<std::uint64_t> on_registers(MultiplyHalves /*op*/, Register<std::uint64_t> a,
                                                 Register<std::uint64_t> b) {
  return _mm512_mul_epu32(a, b);
}

WEFT_INLINE Register<float> on_registers(Fma /*op*/, Register<float> a, Register<float> b,
                                         Register<float> c) {
  return _mm512_fmadd_ps(a, b, c);
}
WEFT_INLINE Register<double> on_registers(Fma /*op*/, Register<double> a, Register<double> b,
                                          Register<double> c) {
  return _mm512_fmadd_pd(a, b, c);
}

// xsimd 8's `!=` is false for NaN, where IEEE 754 makes it true.
WEFT_INLINE MaskRegister<sizeof(float)> on_registers(NotEqual /*op*/, Register<float> a,
                                                     Register<float> b) {
  return _mm512_cmp_ps_mask(a, b, _CMP_NEQ_UQ);
}
WEFT_INLINE MaskRegister<sizeof(double)> on_registers(NotEqual /*op*/, Register<double> a,
                                                      Register<double> b) {
  return _mm512_cmp_pd_mask(a, b, _CMP_NEQ_UQ);
}

WEFT_INLINE Register<float> scale_register(Register<float> a, Register<float> n) {
  return _mm512_scalef_ps(a, n);
}
WEFT_INLINE Register<double> scale_register(Register<double> a, Register<double> n) {
  return _mm512_scalef_pd(a, n);
}

}  // namespace weft::detail::inline WEFT_ISA
WEFT_END_INTRINSICS
#endif
