#pragma once

// The Tensor Memory Accelerator (TMA): its rules, its descriptor and its bulk copies. Unlike weft,
// the TMA lists axes from the innermost.

#include <array>
#include <cstdint>

#include <cuda/ptx>

#include "weft/core/layout.hpp"
#include "weft/cuda/runtime/queue.hpp"

namespace weft::detail::gpu {

inline constexpr int most_bulk_axes = 5;
inline constexpr std::int64_t bulk_unit_bytes = 16;

inline void require_bulk_layout(const void* data, const Layout& layout, const Shape& tile, int rank,
                                std::int64_t element_size) {
  constexpr std::int64_t longest_side = 256;
  constexpr std::int64_t farthest_bytes = std::int64_t{1} << 40U;
  const Shape& shape = layout.shape();
  const auto require = [&](bool holds, const char* rule) {
    if (holds) return;
    fail<ValueError>("TensorMap: {}, but the view has shape {} and strides {}, and the tile is {}",
                     rule, shape, layout.strides(), tile);
  };
  require(shape.rank() == rank && tile.rank() == rank, "the view and the tile must have its rank");
  for (int axis = 0; axis < rank; ++axis) {
    require(tile[axis] >= 1 && tile[axis] <= longest_side, "a tile's sides must be from 1 to 256");
    require(shape[axis] <= Limits<std::int32_t>::max(), "each axis must be shorter than 2^31");
  }
  require(tile[-1] * element_size % bulk_unit_bytes == 0,
          "a tile's rows must be a multiple of 16 bytes");
  if (layout.size() == 0) return;
  require(shape[-1] == 1 || layout.strides()[-1] == 1, "the last axis must have a stride of 1");
  for (int axis = 0; axis < rank - 1; ++axis) {
    const std::int64_t bytes = layout.strides()[axis] * element_size;
    require(
        shape[axis] == 1 || (bytes > 0 && bytes < farthest_bytes && bytes % bulk_unit_bytes == 0),
        "the other strides must be positive multiples of 16 bytes, below 2^40");
  }
  require(reinterpret_cast<std::uintptr_t>(data) % bulk_unit_bytes == 0,
          "the first element must be aligned to 16 bytes");
}

/// Fills in a descriptor and returns true, unless the GPU has no TMA or the view is empty.
inline bool describe_tiles(CUtensorMap& descriptor, int ordinal, const void* data,
                           const Layout& layout, const Shape& tile, std::int64_t element_size) {
  constexpr int first_with_bulk_copies = 9;
  int generation = 0;
  require_success(cudaDeviceGetAttribute(&generation, cudaDevAttrComputeCapabilityMajor, ordinal),
                  "asking about the GPU");
  if (generation < first_with_bulk_copies || layout.size() == 0) return false;
  std::array<cuuint64_t, most_bulk_axes> sizes{};
  std::array<cuuint64_t, most_bulk_axes> strides{};
  std::array<cuuint32_t, most_bulk_axes> sides{};
  const std::array<cuuint32_t, most_bulk_axes> steps{1, 1, 1, 1, 1};
  for (int i = 0; i < layout.rank(); ++i) {
    const std::int64_t size = layout.shape()[-1 - i];
    sizes[i] = static_cast<cuuint64_t>(size);
    strides[i] = static_cast<cuuint64_t>(size == 1 ? bulk_unit_bytes
                                                   : layout.strides()[-1 - i] * element_size);
    sides[i] = static_cast<cuuint32_t>(tile[-1 - i]);
  }
  const CUtensorMapDataType words = element_size == 1   ? CU_TENSOR_MAP_DATA_TYPE_UINT8
                                    : element_size == 2 ? CU_TENSOR_MAP_DATA_TYPE_UINT16
                                    : element_size == 4 ? CU_TENSOR_MAP_DATA_TYPE_UINT32
                                                        : CU_TENSOR_MAP_DATA_TYPE_UINT64;
  static const auto encode =
      driver_entry<decltype(cuTensorMapEncodeTiled)>("cuTensorMapEncodeTiled");
  const PushedContext context(ordinal);
  const CUresult status =
      encode(&descriptor, words, static_cast<cuuint32_t>(layout.rank()), const_cast<void*>(data),
             sizes.data(), strides.data() + 1, sides.data(), steps.data(),
             CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
             CU_TENSOR_MAP_L2_PROMOTION_L2_128B, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  if (status != CUDA_SUCCESS) {
    fail<ValueError>(
        "TensorMap: the driver refuses tiles of {} over shape {} and strides {}; a tile must fit "
        "in shared memory",
        tile, layout.shape(), layout.strides());
  }
  return true;
}

__device__ inline int thread_in_block() {
  return static_cast<int>((threadIdx.z * blockDim.y + threadIdx.y) * blockDim.x + threadIdx.x);
}

__device__ inline int threads_in_block() {
  return static_cast<int>(blockDim.x * blockDim.y * blockDim.z);
}

__device__ inline bool has_bulk_copies() {
#if __CUDA_ARCH__ >= 900
  return true;
#else
  return false;
#endif
}

/// A tile's coordinates as the TMA takes them.
template <int Rank>
struct BulkCorner {
  __device__ explicit BulkCorner(const std::int64_t (&corner)[Rank]) {
    for (int i = 0; i < Rank; ++i) at[i] = static_cast<std::int32_t>(corner[Rank - 1 - i]);
  }

  std::int32_t at[Rank];
};

/// Starts a copy of a tile to shared memory. The barrier's current phase then lasts until the
/// `bytes` have arrived.
template <int Rank>
__device__ void start_bulk_load([[maybe_unused]] const CUtensorMap& descriptor,
                                [[maybe_unused]] const std::int64_t (&corner)[Rank],
                                [[maybe_unused]] void* shared, [[maybe_unused]] unsigned bytes,
                                [[maybe_unused]] std::uint64_t* barrier) {
#if __CUDA_ARCH__ >= 900
  namespace ptx = ::cuda::ptx;
  fence_async_proxy();
  asm volatile("mbarrier.expect_tx.relaxed.cta.shared::cta.b64 [%0], %1;" ::"r"(
                   static_cast<unsigned>(__cvta_generic_to_shared(barrier))),
               "r"(bytes)
               : "memory");
#if __cccl_ptx_isa >= 860
  // On sm_120 a copy to a cluster's memory is a call into the driver, not an instruction.
  constexpr auto own_block = ptx::space_shared_t{};
#else
  constexpr auto own_block = ptx::space_cluster_t{};
#endif
  ptx::cp_async_bulk_tensor(own_block, ptx::space_global, shared, &descriptor,
                            BulkCorner<Rank>(corner).at, barrier);
#endif
}

/// Copies a tile from shared memory, and waits only until it has been read from there.
template <int Rank>
__device__ void bulk_store([[maybe_unused]] const CUtensorMap& descriptor,
                           [[maybe_unused]] const std::int64_t (&corner)[Rank],
                           [[maybe_unused]] const void* shared) {
#if __CUDA_ARCH__ >= 900
  namespace ptx = ::cuda::ptx;
  ptx::cp_async_bulk_tensor(ptx::space_global, ptx::space_shared, &descriptor,
                            BulkCorner<Rank>(corner).at, shared);
  ptx::cp_async_bulk_commit_group();
  ptx::cp_async_bulk_wait_group_read(ptx::n32_t<0>{});
#endif
}

}  // namespace weft::detail::gpu
