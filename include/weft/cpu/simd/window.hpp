#pragma once

// A window is the widest run of bytes that one instruction can rearrange freely.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "weft/cpu/simd/isa.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The entry in a window's list of sources for a byte that comes from another window.
inline constexpr std::uint8_t no_source = 0x80;

#if defined(WEFT_SIMD_VBMI)
inline constexpr bool has_windows = true;
using Window = Bytes;

/// `into`, whose bytes are zero wherever `sources` names one, with those bytes taken from `from`.
WEFT_HOST_INLINE Window pick_bytes(const Window& into, const Window& from, const Window& sources) {
  return _mm512_mask_permutexvar_epi8(into, ~_mm512_movepi8_mask(sources), sources, from);
}
#elif defined(WEFT_SIMD_X86) && defined(__SSSE3__)
inline constexpr bool has_windows = true;
using Window = xsimd::batch<std::uint8_t, xsimd::ssse3>;

WEFT_HOST_INLINE Window pick_bytes(const Window& into, const Window& from, const Window& sources) {
  return _mm_or_si128(into, _mm_shuffle_epi8(from, sources));
}
#elif defined(WEFT_SIMD_NEON)
inline constexpr bool has_windows = true;
using Window = Bytes;

WEFT_HOST_INLINE Window pick_bytes(const Window& into, const Window& from, const Window& sources) {
  return vqtbx1q_u8(into, from, sources);
}
#else
inline constexpr bool has_windows = false;
using Window = Bytes;

/// A plain loop, so that callers compile. It is slower than copying elements, and nothing calls it
/// while `has_windows` is false.
inline Window pick_bytes(const Window& into, const Window& from, const Window& sources) {
  return make_register<std::uint8_t>([&](std::size_t i) {
    const std::uint8_t source = lanes_of(sources)[i];
    return source == no_source ? lanes_of(into)[i] : lanes_of(from)[source];
  });
}
#endif

inline constexpr int window_bytes = sizeof(Window);

WEFT_HOST_INLINE Window load_window(const void* from) {
  return Window::load_unaligned(static_cast<const std::uint8_t*>(from));
}

/// Writes a window. With `streams` the store bypasses the cache, but only if a window is a whole
/// register.
template <class W>
WEFT_HOST_INLINE void store_window(void* to, const W& window,
                                   [[maybe_unused]] bool streams = false) {
  if constexpr (std::is_same_v<W, Bytes>) {
    if (streams) return stream_register(to, window);
  }
  window.store_unaligned(static_cast<std::uint8_t*>(to));
}

WEFT_HOST_INLINE Window zero_window() {
  return Window(std::uint8_t{});
}

/// Stream compaction: moves the chosen elements of a group, each of `Size` bytes, to the front.
template <std::size_t Size>
struct Compressor {
#if defined(WEFT_SIMD_VBMI)
  static constexpr bool is_native = true;
#elif defined(WEFT_SIMD_AVX512) || defined(WEFT_SIMD_AVX2)
  static constexpr bool is_native = Size >= sizeof(std::uint32_t);
#else
  static constexpr bool is_native = false;
#endif

  /// The elements in a group. Without an instruction for whole lanes, a table lists each byte's
  /// source for every choice, so groups must be small.
  static constexpr std::size_t group =
      is_native ? register_bytes / Size : std::min<std::size_t>(strip_bytes / Size, 8);

  /// The bytes that `compress` may read and write: a whole register, whatever the group holds.
  static constexpr std::int64_t reach = is_native ? register_bytes : strip_bytes;

  /// Writes the elements whose bit is set, and returns the end of them.
  WEFT_HOST_INLINE static std::byte* compress(std::byte* to, const std::byte* from,
                                              std::uint64_t bits) {
    bits &= ~std::uint64_t{0} >> (Limits<std::uint64_t>::digits - group);
    if constexpr (is_native) {
      compress_natively(to, from, bits);
    } else if constexpr (has_windows) {
      static constexpr auto table = make_table<strip_bytes, Size>();
      store_window(to, pick_bytes(zero_window(), load_window(from), load_window(&table[bits])));
    } else {
      for (std::size_t i = 0; i < group; ++i) {
        std::memcpy(to, from + i * Size, Size);
        to += (bits >> i & 1U) * Size;
      }
      return to;
    }
    return to + static_cast<std::size_t>(std::popcount(bits)) * Size;
  }

#if defined(WEFT_SIMD_AVX512)
  /// The reverse of `compress`, for sizes that are native. It writes only the elements whose bit is
  /// set, and returns the end of those that it has read.
  WEFT_HOST_INLINE static const std::byte* expand(std::byte* to, const std::byte* from,
                                                  std::uint64_t bits) requires(is_native) {
    const auto mask = static_cast<MaskRegister<Size>>(bits);
    if constexpr (Size == 1) {
      _mm512_mask_storeu_epi8(to, mask, _mm512_maskz_expandloadu_epi8(mask, from));
    } else if constexpr (Size == 2) {
      _mm512_mask_storeu_epi16(to, mask, _mm512_maskz_expandloadu_epi16(mask, from));
    } else if constexpr (Size == 4) {
      _mm512_mask_storeu_epi32(to, mask, _mm512_maskz_expandloadu_epi32(mask, from));
    } else {
      _mm512_mask_storeu_epi64(to, mask, _mm512_maskz_expandloadu_epi64(mask, from));
    }
    return from + static_cast<std::size_t>(std::popcount(mask)) * Size;
  }
#endif

 private:
  /// For each choice, the sources of the `Units` in a result, of which an element has `PerElement`.
  template <std::size_t Units, std::size_t PerElement>
  static constexpr auto make_table() {
    std::array<std::array<std::uint8_t, Units>, std::size_t{1} << group> table{};
    for (std::size_t bits = 0; bits < table.size(); ++bits) {
      std::uint8_t* next = table[bits].data();
      for (std::size_t unit = 0; unit < group * PerElement; ++unit) {
        if ((bits >> (unit / PerElement) & 1U) != 0) *next++ = static_cast<std::uint8_t>(unit);
      }
    }
    return table;
  }

  /// Compresses in a register and then stores, since the instruction that does both is microcoded
  /// on Zen 4.
  WEFT_HOST_INLINE static void compress_natively([[maybe_unused]] std::byte* to,
                                                 [[maybe_unused]] const std::byte* from,
                                                 [[maybe_unused]] std::uint64_t bits) {
#if defined(WEFT_SIMD_AVX512)
    const auto mask = static_cast<MaskRegister<Size>>(bits);
    const __m512i all = _mm512_loadu_si512(from);
    if constexpr (Size == 1) {
      _mm512_storeu_si512(to, _mm512_mask_compress_epi8(all, mask, all));
    } else if constexpr (Size == 2) {
      _mm512_storeu_si512(to, _mm512_mask_compress_epi16(all, mask, all));
    } else if constexpr (Size == 4) {
      _mm512_storeu_si512(to, _mm512_mask_compress_epi32(all, mask, all));
    } else {
      _mm512_storeu_si512(to, _mm512_mask_compress_epi64(all, mask, all));
    }
#elif defined(WEFT_SIMD_AVX2)
    static constexpr auto table = make_table<8, Size / sizeof(std::uint32_t)>();
    const __m256i sources = _mm256_cvtepu8_epi32(_mm_loadu_si64(&table[bits]));
    store_register(to,
                   Bytes(_mm256_permutevar8x32_epi32(load_register<std::uint8_t>(from), sources)));
#endif
  }
};

}  // namespace weft::detail::inline WEFT_ISA
