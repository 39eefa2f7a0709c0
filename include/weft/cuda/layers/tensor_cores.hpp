#pragma once

// `mma`: a warp's product of 16 rows and 8 columns, on the tensor cores of sm_80 and later. The
// inner axis is 8 words of 32 bits. Lane `4 * g + t` has the sums of rows `g` and `g + 8` in
// columns `2 * t` and `2 * t + 1`.

#include <cstdint>
#include <type_traits>

#include "weft/formula/lanes.hpp"

namespace weft::detail::gpu {

inline constexpr int first_with_tensor_cores = 80;

/// One lane's fragment of the result.
using Sums = float[4];

/// One lane's fragment of the left factor: words `t` and `t + 4` of rows `g` and `g + 8`, with the
/// row changing first.
using LeftWords = std::uint32_t[4];

/// One `mma` instruction. A macro spells the variants, since `asm` takes only a string literal.
template <class T>
__device__ __forceinline__ void multiply_words([[maybe_unused]] Sums& sums,
                                               [[maybe_unused]] const LeftWords& left,
                                               [[maybe_unused]] std::uint32_t upper,
                                               [[maybe_unused]] std::uint32_t lower) {
#if __CUDA_ARCH__ >= 800
#define WEFT_MMA(shape, type)                                                \
  asm("mma.sync.aligned." shape ".row.col.f32." type "." type                \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : "+f"(sums[0]), "+f"(sums[1]), "+f"(sums[2]), "+f"(sums[3])           \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "r"(upper), "r"(lower))
  if constexpr (std::is_same_v<T, float16>) {
    WEFT_MMA("m16n8k16", "f16");
  } else if constexpr (std::is_same_v<T, bfloat16>) {
    WEFT_MMA("m16n8k16", "bf16");
  } else {
    WEFT_MMA("m16n8k8", "tf32");
  }
#undef WEFT_MMA
#endif
}

/// The part of a float that TF32, which has only its upper 19 bits, leaves out.
__device__ __forceinline__ std::uint32_t rest_of(std::uint32_t bits) {
  constexpr std::uint32_t read = 0xFFFFE000;
  return __float_as_uint(__uint_as_float(bits) - __uint_as_float(bits & read));
}

/// Adds a product to `sums`. `upper` and `lower` are words `t` and `t + 4` of the right factor's
/// column `g`. Floats keep nearly all their digits, by three TF32 products (3xTF32).
template <class T>
__device__ __forceinline__ void multiply_add(Sums& sums, const LeftWords& left, std::uint32_t upper,
                                             std::uint32_t lower) {
  if constexpr (std::is_same_v<T, float>) {
    const LeftWords rests{rest_of(left[0]), rest_of(left[1]), rest_of(left[2]), rest_of(left[3])};
    multiply_words<T>(sums, rests, upper, lower);
    multiply_words<T>(sums, left, rest_of(upper), rest_of(lower));
  }
  multiply_words<T>(sums, left, upper, lower);
}

/// `ldmatrix`: loads four matrices of 8 by 8 halves from shared memory. Each lane gives the address
/// of one of their rows.
template <bool IsTransposed>
__device__ __forceinline__ void load_squares([[maybe_unused]] std::uint32_t (&words)[4],
                                             [[maybe_unused]] const void* row) {
#if __CUDA_ARCH__ >= 800
#define WEFT_LDMATRIX(order)                                                               \
  asm volatile("ldmatrix.sync.aligned.m8n8.x4" order ".shared.b16 {%0, %1, %2, %3}, [%4];" \
               : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])            \
               : "r"(static_cast<unsigned>(__cvta_generic_to_shared(row))))
  if constexpr (IsTransposed) {
    WEFT_LDMATRIX(".trans");
  } else {
    WEFT_LDMATRIX("");
  }
#undef WEFT_LDMATRIX
#endif
}

/// Two floats rounded to halves, with `first` in the low bits of the word.
template <Half T>
__device__ __forceinline__ std::uint32_t as_halves([[maybe_unused]] float first,
                                                   [[maybe_unused]] float second) {
  std::uint32_t word = 0;
#if __CUDA_ARCH__ >= 800
  if constexpr (std::is_same_v<T, float16>) {
    asm("cvt.rn.f16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  } else {
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(word) : "f"(second), "f"(first));
  }
#endif
  return word;
}

}  // namespace weft::detail::gpu
