#pragma once

#include "weft/cpu/simd/registers.hpp"
#include "weft/formula/lane_ops.hpp"

#if defined(WEFT_SIMD_AVX2)
namespace weft::detail::inline WEFT_ISA {

template <Part H, class T>
WEFT_INLINE __m128i half_of(const Register<T>& a) {
  const __m256i bits = as_register<std::uint8_t>(a);
  return H == Part::low ? _mm256_castsi256_si128(bits) : _mm256_extracti128_si256(bits, 1);
}

template <class U, Part H, class T>
WEFT_INLINE Register<U> widen(const Register<T>& a) {
  const __m128i half = half_of<H>(a);
  if constexpr (FloatElement<T>) {
    return _mm256_cvtps_pd(_mm_castsi128_ps(half));
  } else if constexpr (FloatElement<U>) {
    return _mm256_cvtepi32_pd(half);
  } else if constexpr (sizeof(T) == 1) {
    return std::is_signed_v<T> ? _mm256_cvtepi8_epi16(half) : _mm256_cvtepu8_epi16(half);
  } else if constexpr (sizeof(T) == 2) {
    return std::is_signed_v<T> ? _mm256_cvtepi16_epi32(half) : _mm256_cvtepu16_epi32(half);
  } else {
    return std::is_signed_v<T> ? _mm256_cvtepi32_epi64(half) : _mm256_cvtepu32_epi64(half);
  }
}

// Moves across strips are slow, so `widen_bytes` and `widen_upward` make just one such move for all
// the parts of a register.
#define WEFT_WIDENS_IN_STRIPS

/// A quarter of the bytes as 32-bit lanes. With `Repeats` each byte is copied across its lane, as a
/// mask needs; otherwise it is extended with zeros.
template <int Quarter, bool Repeats>
WEFT_INLINE Register<std::uint32_t> widen_bytes(const Bytes& a) {
  const __m256i dealt = _mm256_permutevar8x32_epi32(a, _mm256_setr_epi32(0, 2, 4, 6, 1, 3, 5, 7));
  const auto lane = [](unsigned number) {
    const unsigned source = 4 * Quarter + number;
    return static_cast<int>(Repeats ? source * 0x01010101U : source | 0x80808000U);
  };
  return _mm256_shuffle_epi8(dealt, _mm256_setr_epi32(lane(0), lane(1), lane(2), lane(3), lane(0),
                                                      lane(1), lane(2), lane(3)));
}

/// Swaps the middle two quarters of a register, which packing within strips leaves exchanged.
WEFT_INLINE __m256i order_quarters(__m256i packed) {
  return _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0));
}

/// Half of the 16-bit lanes, each as the upper half of 32 bits.
template <Part H>
WEFT_INLINE Register<std::uint32_t> widen_upward(const Register<std::uint16_t>& a) {
  const __m256i zeros = _mm256_setzero_si256();
  return H == Part::low ? _mm256_unpacklo_epi16(zeros, order_quarters(a))
                        : _mm256_unpackhi_epi16(zeros, order_quarters(a));
}

template <class U, class T>
WEFT_INLINE Register<U> narrow(const Register<T>& a, const Register<T>& b) {
  if constexpr (FloatElement<U>) {
    return _mm256_set_m128(_mm256_cvtpd_ps(b), _mm256_cvtpd_ps(a));
  } else if constexpr (FloatElement<T>) {
    return _mm256_set_m128i(_mm256_cvttpd_epi32(b), _mm256_cvttpd_epi32(a));
  } else if constexpr (sizeof(U) == 4) {
    return order_quarters(_mm256_castps_si256(_mm256_shuffle_ps(
        _mm256_castsi256_ps(a), _mm256_castsi256_ps(b), _MM_SHUFFLE(2, 0, 2, 0))));
  } else {
    const Register<T> kept(Limits<Unsigned<sizeof(U)>>::max());
    return order_quarters(sizeof(U) == 1 ? _mm256_packus_epi16(a & kept, b & kept)
                                         : _mm256_packus_epi32(a & kept, b & kept));
  }
}

// Every CPU that has FMA has F16C too, so the name of the instruction set need not tell them apart.
#if defined(__F16C__) && defined(WEFT_HAS_FMA)
#define WEFT_CONVERTS_FLOAT16

template <Part H, class T>
WEFT_INLINE Register<float> widen_float16(const Register<T>& a) {
  return _mm256_cvtph_ps(half_of<H>(a));
}

template <class T>
WEFT_INLINE Register<std::uint16_t> narrow_float16(const Register<T>& a, const Register<T>& b) {
  return _mm256_set_m128i(_mm256_cvtps_ph(b, _MM_FROUND_TO_NEAREST_INT),
                          _mm256_cvtps_ph(a, _MM_FROUND_TO_NEAREST_INT));
}
#endif

inline constexpr bool converts_every_integer = false;

template <class U, class T>
WEFT_INLINE Register<U> convert_register(const Register<T>& a) {
  if constexpr (std::is_same_v<T, std::int32_t>) {
    return _mm256_cvtepi32_ps(a);
  } else if constexpr (std::is_same_v<U, std::int32_t>) {
    return _mm256_cvttps_epi32(a);
  } else {
    return convert_each<U>(a);
  }
}

template <std::size_t Width, Part H>
WEFT_INLINE MaskRegister<2 * Width> widen_mask(const MaskRegister<Width>& mask) {
  return widen<Unsigned<2 * Width>, H>(as_register<Signed<Width>>(mask));
}

template <std::size_t Width>
WEFT_INLINE MaskRegister<Width / 2> narrow_mask(const MaskRegister<Width>& a,
                                                const MaskRegister<Width>& b) {
  return order_quarters(_mm256_packs_epi16(a, b));
}

template <std::size_t Width>
WEFT_INLINE std::uint64_t mask_bits(const MaskRegister<Width>& mask) {
  if constexpr (Width == 1) {
    return static_cast<std::uint32_t>(_mm256_movemask_epi8(mask));
  } else if constexpr (Width == 2) {
    return static_cast<std::uint16_t>(mask_bits<1>(narrow_mask<2>(mask, mask)));
  } else if constexpr (Width == 4) {
    return static_cast<unsigned>(_mm256_movemask_ps(_mm256_castsi256_ps(mask)));
  } else {
    return static_cast<unsigned>(_mm256_movemask_pd(_mm256_castsi256_pd(mask)));
  }
}

template <int Count>
WEFT_INLINE Bytes swap_groups(const Bytes& a) {
  if constexpr (Count == strip_bytes) {
    return _mm256_permute2x128_si256(a, a, 1);
  } else {
    return _mm256_shuffle_epi32(a, Count == 4 ? _MM_SHUFFLE(2, 3, 0, 1) : _MM_SHUFFLE(1, 0, 3, 2));
  }
}

WEFT_INLINE Bytes load_strips(const std::byte* from, std::int64_t step) {
  return _mm256_loadu2_m128i(reinterpret_cast<const __m128i*>(from + step),
                             reinterpret_cast<const __m128i*>(from));
}

template <std::size_t Size, Part H>
WEFT_INLINE Bytes zip(const Bytes& a, const Bytes& b) {
  if constexpr (Size == 1) {
    return H == Part::low ? _mm256_unpacklo_epi8(a, b) : _mm256_unpackhi_epi8(a, b);
  } else if constexpr (Size == 2) {
    return H == Part::low ? _mm256_unpacklo_epi16(a, b) : _mm256_unpackhi_epi16(a, b);
  } else if constexpr (Size == 4) {
    return H == Part::low ? _mm256_unpacklo_epi32(a, b) : _mm256_unpackhi_epi32(a, b);
  } else {
    return H == Part::low ? _mm256_unpacklo_epi64(a, b) : _mm256_unpackhi_epi64(a, b);
  }
}

WEFT_INLINE void stream_register(void* to, const Bytes& a) {
  _mm256_stream_si256(static_cast<__m256i*>(to), a);
}

WEFT_INLINE void finish_streaming() {
  _mm_sfence();
}

WEFT_INLINE Register<float> on_registers(Lesser /*op*/, Register<float> a, Register<float> b) {
  return _mm256_min_ps(a, b);
}
WEFT_INLINE Register<float> on_registers(Larger /*op*/, Register<float> a, Register<float> b) {
  return _mm256_max_ps(a, b);
}
WEFT_INLINE Register<double> on_registers(Lesser /*op*/, Register<double> a, Register<double> b) {
  return _mm256_min_pd(a, b);
}
WEFT_INLINE Register<double> on_registers(Larger /*op*/, Register<double> a, Register<double> b) {
  return _mm256_max_pd(a, b);
}
WEFT_INLINE Register<std::uint64_t> on_registers(MultiplyHalves /*op*/, Register<std::uint64_t> a,
                                                 Register<std::uint64_t> b) {
  return _mm256_mul_epu32(a, b);
}

#if defined(WEFT_HAS_FMA)
WEFT_INLINE Register<float> on_registers(Fma /*op*/, Register<float> a, Register<float> b,
                                         Register<float> c) {
  return _mm256_fmadd_ps(a, b, c);
}
WEFT_INLINE Register<double> on_registers(Fma /*op*/, Register<double> a, Register<double> b,
                                          Register<double> c) {
  return _mm256_fmadd_pd(a, b, c);
}
#endif

// xsimd 8's `!=` is false for NaN, where IEEE 754 makes it true.
WEFT_INLINE MaskRegister<sizeof(float)> on_registers(NotEqual /*op*/, Register<float> a,
                                                     Register<float> b) {
  return _mm256_castps_si256(_mm256_cmp_ps(a, b, _CMP_NEQ_UQ));
}
WEFT_INLINE MaskRegister<sizeof(double)> on_registers(NotEqual /*op*/, Register<double> a,
                                                      Register<double> b) {
  return _mm256_castpd_si256(_mm256_cmp_pd(a, b, _CMP_NEQ_UQ));
}

}  // namespace weft::detail::inline WEFT_ISA
#endif
