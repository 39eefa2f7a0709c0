#pragma once

// One step of heat flow over a plate with cold edges, written twice: on plain views, and on tiles.

#include <weft/cuda.hpp>

namespace example {

using Plate = weft::Tensor<float, weft::Cuda>;
using Source = weft::TensorMap<const float, 2>;
using Target = weft::TensorMap<float, 2>;

constexpr int tile_rows = 32;
constexpr int tile_cols = 128;
constexpr int thread_rows = 2;

/// The hardware starts a row only at a multiple of 16 bytes, so the border is wider than is needed.
constexpr int border_cols = 4;
constexpr int read_rows = tile_rows + 2;
constexpr int read_cols = tile_cols + 2 * border_cols;

/// `at(down, across)` reads a neighbour.
template <class At>
__device__ float heat(At at) {
  return (at(-1, 0) + at(1, 0) + at(0, -1) + at(0, 1)) * 0.125F + at(0, 0) * 0.5F;
}

static __global__ void flow_on_views(weft::View<const float, weft::Cuda> in,
                                     weft::View<float, weft::Cuda> out) {
  const int col = blockIdx.x * tile_cols + threadIdx.x;
  for (int i = threadIdx.y; i < tile_rows; i += thread_rows) {
    const int row = blockIdx.y * tile_rows + i;
    const auto at = [&](int down, int across) {
      return in.read_checked({row + down, col + across});
    };
    out.write_checked({row, col}, heat(at));
  }
}

/// Neither copy needs a check of the edges.
static __global__ void flow_on_tiles(const __grid_constant__ Source in,
                                     const __grid_constant__ Target out) {
  alignas(Source::alignment) __shared__ float before[read_rows][read_cols];
  alignas(Target::alignment) __shared__ float after[tile_rows][tile_cols];
#pragma nv_diag_suppress static_var_with_dynamic_init
  __shared__ Source::Barrier barrier;
  if (threadIdx.x == 0 && threadIdx.y == 0) init(&barrier, tile_cols * thread_rows);
  __syncthreads();

  const int top = blockIdx.y * tile_rows;
  const int left = blockIdx.x * tile_cols;
  in.load(barrier, before[0], {top - 1, left - border_cols});
  barrier.arrive_and_wait();
  const int col = threadIdx.x;
  for (int row = threadIdx.y; row < tile_rows; row += thread_rows) {
    after[row][col] = heat(
        [&](int down, int across) { return before[row + 1 + down][col + border_cols + across]; });
  }
  out.store(after[0], {top, left});
}

inline Plate flow(const Plate& plate, bool on_tiles) {
  Plate next = empty_like(plate);
  const dim3 blocks(static_cast<unsigned>((plate.size(1) + tile_cols - 1) / tile_cols),
                    static_cast<unsigned>((plate.size(0) + tile_rows - 1) / tile_rows));
  const dim3 threads(tile_cols, thread_rows);
  const cudaStream_t stream = plate.device().stream;
  if (on_tiles) {
    flow_on_tiles<<<blocks, threads, 0, stream>>>(Source(plate, {read_rows, read_cols}),
                                                  Target(next, {tile_rows, tile_cols}));
  } else {
    flow_on_views<<<blocks, threads, 0, stream>>>(plate.view(), next.mutable_view());
  }
  return next;
}

}  // namespace example
