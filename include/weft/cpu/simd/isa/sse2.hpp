#pragma once

// The operations that isa.hpp lists, in SSE2.

#include "weft/cpu/simd/registers.hpp"
#include "weft/formula/lane_ops.hpp"

#if defined(WEFT_SIMD_SSE)
namespace weft::detail::inline WEFT_ISA {

template <std::size_t Size, Part H>
WEFT_INLINE Bytes zip(__m128i a, __m128i b) {
  if constexpr (Size == 1) {
    return H == Part::low ? _mm_unpacklo_epi8(a, b) : _mm_unpackhi_epi8(a, b);
  } else if constexpr (Size == 2) {
    return H == Part::low ? _mm_unpacklo_epi16(a, b) : _mm_unpackhi_epi16(a, b);
  } else if constexpr (Size == 4) {
    return H == Part::low ? _mm_unpacklo_epi32(a, b) : _mm_unpackhi_epi32(a, b);
  } else {
    return H == Part::low ? _mm_unpacklo_epi64(a, b) : _mm_unpackhi_epi64(a, b);
  }
}

template <class U, Part H, class T>
WEFT_INLINE Register<U> widen(const Register<T>& a) {
  if constexpr (FloatElement<T>) {
    return _mm_cvtps_pd(H == Part::low ? a.data : _mm_movehl_ps(a, a));
  } else if constexpr (FloatElement<U>) {
    return _mm_cvtepi32_pd(H == Part::low ? a.data : _mm_unpackhi_epi64(a, a));
  } else {
    const Register<T> zero(T{});
    return as_register<U>(zip<sizeof(T), H>(a, std::is_signed_v<T> ? (a < zero).data : zero.data));
  }
}

template <class U, class T>
WEFT_INLINE Register<U> narrow(const Register<T>& a, const Register<T>& b) {
  if constexpr (FloatElement<U>) {
    return _mm_movelh_ps(_mm_cvtpd_ps(a), _mm_cvtpd_ps(b));
  } else if constexpr (FloatElement<T>) {
    return _mm_unpacklo_epi64(_mm_cvttpd_epi32(a), _mm_cvttpd_epi32(b));
  } else if constexpr (sizeof(U) == 1) {
    const Register<T> kept(Limits<std::uint8_t>::max());
    return _mm_packus_epi16(a & kept, b & kept);
  } else if constexpr (sizeof(U) == 2) {
    constexpr int half = Limits<std::uint16_t>::digits;
    return _mm_packs_epi32(_mm_srai_epi32(_mm_slli_epi32(a, half), half),
                           _mm_srai_epi32(_mm_slli_epi32(b, half), half));
  } else {
    return _mm_castps_si128(
        _mm_shuffle_ps(_mm_castsi128_ps(a), _mm_castsi128_ps(b), _MM_SHUFFLE(2, 0, 2, 0)));
  }
}

inline constexpr bool converts_every_integer = false;

template <class U, class T>
WEFT_INLINE Register<U> convert_register(const Register<T>& a) {
  if constexpr (std::is_same_v<T, std::int32_t>) {
    return _mm_cvtepi32_ps(a);
  } else if constexpr (std::is_same_v<U, std::int32_t>) {
    return _mm_cvttps_epi32(a);
  } else {
    return convert_each<U>(a);
  }
}

template <std::size_t Width, Part H>
WEFT_INLINE MaskRegister<2 * Width> widen_mask(const MaskRegister<Width>& mask) {
  return zip<Width, H>(mask, mask).data;
}

template <std::size_t Width>
WEFT_INLINE MaskRegister<Width / 2> narrow_mask(const MaskRegister<Width>& a,
                                                const MaskRegister<Width>& b) {
  return _mm_packs_epi16(a, b);
}

template <std::size_t Width>
WEFT_INLINE std::uint64_t mask_bits(const MaskRegister<Width>& mask) {
  if constexpr (Width == 1) {
    return static_cast<unsigned>(_mm_movemask_epi8(mask));
  } else if constexpr (Width == 2) {
    return static_cast<std::uint8_t>(mask_bits<1>(narrow_mask<2>(mask, mask)));
  } else if constexpr (Width == 4) {
    return static_cast<unsigned>(_mm_movemask_ps(_mm_castsi128_ps(mask)));
  } else {
    return static_cast<unsigned>(_mm_movemask_pd(_mm_castsi128_pd(mask)));
  }
}

template <int Count>
WEFT_INLINE Bytes swap_groups(const Bytes& a) {
  return _mm_shuffle_epi32(a, Count == 4 ? _MM_SHUFFLE(2, 3, 0, 1) : _MM_SHUFFLE(1, 0, 3, 2));
}

WEFT_INLINE Bytes load_strips(const std::byte* from, std::int64_t /*step*/) {
  return load_register<std::uint8_t>(from);
}

WEFT_INLINE void stream_register(void* to, const Bytes& a) {
  _mm_stream_si128(static_cast<__m128i*>(to), a);
}

WEFT_INLINE void finish_streaming() {
  _mm_sfence();
}

WEFT_INLINE Register<float> on_registers(Lesser /*op*/, Register<float> a, Register<float> b) {
  return _mm_min_ps(a, b);
}
WEFT_INLINE Register<float> on_registers(Larger /*op*/, Register<float> a, Register<float> b) {
  return _mm_max_ps(a, b);
}
WEFT_INLINE Register<double> on_registers(Lesser /*op*/, Register<double> a, Register<double> b) {
  return _mm_min_pd(a, b);
}
WEFT_INLINE Register<double> on_registers(Larger /*op*/, Register<double> a, Register<double> b) {
  return _mm_max_pd(a, b);
}
WEFT_INLINE Register<std::uint64_t> on_registers(MultiplyHalves /*op*/, Register<std::uint64_t> a,
                                                 Register<std::uint64_t> b) {
  return _mm_mul_epu32(a, b);
}

}  // namespace weft::detail::inline WEFT_ISA
#endif
