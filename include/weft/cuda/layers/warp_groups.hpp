#pragma once

// `wgmma`: the product of 64 rows and 64 columns of halves by a warpgroup of four warps, in code
// built for sm_90a. Each warp has 16 of the rows, laid out as in tensor_cores.hpp. The right factor
// stays in shared memory.

#include <cstdint>
#include <type_traits>

#include "weft/cuda/layers/tensor_cores.hpp"

namespace weft::detail::gpu {

#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
inline constexpr bool has_warp_groups = true;
#else
inline constexpr bool has_warp_groups = false;
#endif

inline constexpr int group_warps = 4;
inline constexpr int group_columns = 64;

/// A right factor lies in rows of 64 halves with the 128-byte swizzle, which permutes each row's
/// chunks of 16 bytes. The pattern repeats every eight rows, which must start at a multiple of this
/// many bytes.
inline constexpr unsigned factor_alignment = 1024;

/// The index of element `i` of a row, after the swizzle.
__device__ constexpr unsigned place_in_factor(unsigned row, unsigned i) {
  return row * group_columns + (i ^ row % 8 * 8);
}

/// The `wgmma` descriptor of a right factor that starts at `first`. A descriptor counts addresses
/// in chunks, so adding to it moves the start.
__device__ inline std::uint64_t describe_factor(const void* first) {
  constexpr unsigned chunk_bytes = 16;
  constexpr std::uint64_t steps = std::uint64_t{factor_alignment / chunk_bytes} << 32U | 1U << 16U;
  constexpr std::uint64_t is_swizzled = std::uint64_t{1} << 62U;
  constexpr unsigned reach = 1U << 18U;
  return static_cast<unsigned>(__cvta_generic_to_shared(first)) % reach / chunk_bytes | steps |
         is_swizzled;
}

/// Starts a product that sets eight accumulators, or `adds` to them. The inner axis has 16 halves,
/// and runs along the rows in shared memory, or across them if the factor `IsTransposed`.
template <Half T, bool IsTransposed>
__device__ __forceinline__ void start_product([[maybe_unused]] Sums* sums,
                                              [[maybe_unused]] const LeftWords& left,
                                              [[maybe_unused]] std::uint64_t right,
                                              [[maybe_unused]] bool adds) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
#define WEFT_SUMS(i) "+f"(sums[i][0]), "+f"(sums[i][1]), "+f"(sums[i][2]), "+f"(sums[i][3])
#define WEFT_WGMMA(type)                                                                    \
  asm volatile(                                                                             \
      "{.reg .pred adds; setp.ne.b32 adds, %37, 0;"                                         \
      "wgmma.mma_async.sync.aligned.m64n64k16.f32." type "." type                           \
      " {%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"             \
      " %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29,"              \
      " %30, %31}, {%32, %33, %34, %35}, %36, adds, 1, 1, %38;}"                            \
      : WEFT_SUMS(0), WEFT_SUMS(1), WEFT_SUMS(2), WEFT_SUMS(3), WEFT_SUMS(4), WEFT_SUMS(5), \
        WEFT_SUMS(6), WEFT_SUMS(7)                                                          \
      : "r"(left[0]), "r"(left[1]), "r"(left[2]), "r"(left[3]), "l"(right), "r"(int{adds}), \
        "n"(int{IsTransposed}))
  if constexpr (std::is_same_v<T, float16>) {
    WEFT_WGMMA("f16");
  } else {
    WEFT_WGMMA("bf16");
  }
#undef WEFT_WGMMA
#undef WEFT_SUMS
#endif
}

/// Calls `start` to start some products, and waits for them. The products may use no registers but
/// `sums` and `lefts`.
template <int Count, int Depth, class Start>
__device__ __forceinline__ void multiply_as_group([[maybe_unused]] Sums (&sums)[Count],
                                                  [[maybe_unused]] LeftWords (&lefts)[Depth],
                                                  [[maybe_unused]] Start start) {
#if defined(__CUDA_ARCH_FEAT_SM90_ALL)
  // The empty `asm` keeps the compiler from moving its own use of these registers to where the
  // asynchronous products have them.
  const auto pin = [&] {
#pragma unroll
    for (int i = 0; i < 4 * Count; ++i) asm volatile("" : "+f"(sums[i / 4][i % 4])::"memory");
#pragma unroll
    for (int i = 0; i < 4 * Depth; ++i) asm volatile("" : "+r"(lefts[i / 4][i % 4])::"memory");
  };
  pin();
  asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
  start();
  asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;" ::: "memory");
  pin();
#endif
}

}  // namespace weft::detail::gpu
