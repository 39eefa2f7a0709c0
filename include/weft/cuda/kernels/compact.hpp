#pragma once

// Stream compaction: keeping the elements, or the coordinates, where a mask is true. The mask is
// counted first, so that the result has no more memory than it needs.

#include <cstddef>
#include <cstdint>
#include <vector>

#include <cub/block/block_scan.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "weft/core/slabs.hpp"
#include "weft/cuda/kernels/copy.hpp"
#include "weft/cuda/kernels/cub.hpp"
#include "weft/formula/functors/cast.hpp"

namespace weft::detail::gpu {

/// A row-major mask, cut into a tile for each block.
struct Flags {
  static constexpr int lanes = group_lanes<bool>;
  static constexpr int tile = lanes * tuning::block_threads;

  /// One thread's flags as bits, and how many flags of the tile are true before them and in all.
  struct Share {
    unsigned bits;
    int before;
    int in_tile;
  };

  __device__ Share share_of(std::int64_t number) const {
    using Scan = cub::BlockScan<int, tuning::block_threads, cub::BLOCK_SCAN_WARP_SCANS>;
    __shared__ typename Scan::TempStorage scratch;
    const std::int64_t first = number * tile + threadIdx.x * lanes;
    Share share{};
    if (first < size) {
      const int count = at_most(size - first, lanes);
      const auto group = Group<std::uint8_t, lanes>::load(data + first, 1, count);
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) share.bits |= unsigned{group[lane]} << lane;
      share.bits &= (1U << count) - 1;
    }
    Scan(scratch).ExclusiveSum(__popc(share.bits), share.before, share.in_tile);
    return share;
  }

  const std::uint8_t* data;
  std::int64_t size;
};

struct CountTileBlock {
  __device__ void operator()(std::int64_t tile) const {
    const int count = flags.share_of(tile).in_tile;
    if (threadIdx.x == 0) counts[tile] = count;
  }

  Flags flags;
  std::int64_t* counts;
};

/// Where in the result each tile of a mask starts. The constructor waits for the stream. The class
/// is a template so that a file which does not use it compiles none of its kernels.
template <class Byte>
struct Tiles {
  Tiles(const Queue& queue, const Byte* mask, std::int64_t size)
      : flags{mask, size}, count(ceil_div(size, Flags::tile)), starts(queue, count + 1) {
    Answer<std::int64_t> answer(queue, 0);
    // One more tile, which is empty, makes the exclusive sum end with the total.
    queue.run_blocks(count + 1, CountTileBlock{flags, starts.data()});
    run_cub(queue, "counting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceScan::ExclusiveSum(scratch, bytes, starts.data(),
                                           cub_count("counting", count + 1), queue.stream());
    });
    require_success(cudaMemcpyAsync(answer.data(), starts.data() + count, sizeof total,
                                    cudaMemcpyDeviceToHost, queue.stream()),
                    "counting");
    total = answer.wait();
  }

  Flags flags;
  std::int64_t count;
  Temporary<std::int64_t> starts;
  std::int64_t total;
};

/// Writes the `values` where `mask` is true to the memory from `allocate`. Operands that are not
/// row-major are copied, a slab at a time.
template <class Word>
void compact_kernel(const Queue& queue, const Shape& shape, Operand<const bool> mask,
                    Operand<const Word> values, FunctionRef<Word*(std::int64_t)> allocate) {
  const std::int64_t size = Layout(shape).size();
  const auto is_dense = [&](const Layout& layout) {
    return layout.is_contiguous() && layout.size() == size;
  };
  const std::int64_t limit = is_dense(mask.layout) && is_dense(values.layout)
                                 ? tuning::most_selected
                                 : tuning::most_copied;
  const auto dense_part = [&]<class W>(const Slab& slab, Operand<const W> whole) {
    const Placement place = slab.place_in(whole.layout);
    return Dense<W>(queue, Layout(slab.shape()),
                    {whole.data + place.offset, Layout(place.shape, place.strides)});
  };
  const auto count_in = [&](const Slab& slab, const Dense<std::uint8_t>& flags) {
    return Tiles(queue, flags.data(), Layout(slab.shape()).size()).total;
  };
  const Temporary<std::int64_t> selected(queue, 1);
  const auto select = [&](const Slab& slab, const Dense<std::uint8_t>& flags, Word* out) {
    const auto dense = dense_part(slab, values);
    run_cub(queue, "selecting", [&](void* scratch, std::size_t& bytes) {
      return cub::DeviceSelect::Flagged(
          scratch, bytes, dense.data(), flags.data(), out, selected.data(),
          cub_count("selecting", Layout(slab.shape()).size()), queue.stream());
    });
  };
  if (size <= limit) {
    const Slab whole(shape, limit, 0);
    const auto flags = dense_part(whole, as_words(mask));
    const std::int64_t total = count_in(whole, flags);
    if (Word* const out = allocate(total); total > 0) select(whole, flags, out);
    return;
  }
  std::vector<std::int64_t> starts{0};
  Slab::for_each(shape, limit, [&](const Slab& slab) {
    starts.push_back(starts.back() + count_in(slab, dense_part(slab, as_words(mask))));
  });
  Word* const out = allocate(starts.back());
  for (std::size_t i = 0; i + 1 < starts.size(); ++i) {
    const Slab slab(shape, limit, static_cast<std::int64_t>(i));
    if (starts[i] < starts[i + 1]) select(slab, dense_part(slab, as_words(mask)), out + starts[i]);
  }
}

/// Writes the coordinates of the true flags, a row for each. CUB's selection would have each thread
/// write its own rows, far apart. Here a block lists its true positions in shared memory, so that
/// the stores coalesce.
struct ListCoordinatesBlock {
  __device__ void operator()(std::int64_t tile) const {
    __shared__ std::uint16_t chosen[Flags::tile];
    const Flags::Share share = flags.share_of(tile);
    int next = share.before;
#pragma unroll
    for (int lane = 0; lane < Flags::lanes; ++lane) {
      if (share.bits >> lane & 1U)
        chosen[next++] = static_cast<std::uint16_t>(threadIdx.x * Flags::lanes + lane);
    }
    __syncthreads();
    std::int64_t* const rows = out + starts[tile] * rank;
    for (int row = threadIdx.x; row < share.in_tile; row += tuning::block_threads) {
      std::int64_t rest = tile * Flags::tile + chosen[row];
      if (rank == 2) {
        const std::int64_t col = positions.split(0, rest);
        reinterpret_cast<longlong2*>(rows)[row] = {rest, col};
        continue;
      }
      for (int level = 0; level < rank; ++level)
        rows[(row + 1) * rank - 1 - level] = positions.split(level, rest);
    }
  }

  Flags flags;
  const std::int64_t* starts;
  std::int64_t* out;
  int rank;
  Grid<usual_operands> positions;
};

template <class T>
void find_kernel(const Queue& queue, Operand<const T> values,
                 FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  const Layout layout(values.layout.shape());
  if constexpr (Boolean<T>) {
    const Dense flags(queue, layout, as_words(values));
    const Tiles tiles(queue, flags.data(), layout.size());
    std::int64_t* const out = allocate(tiles.total);
    if (tiles.total == 0) return;
    queue.run_blocks(tiles.count,
                     ListCoordinatesBlock{tiles.flags, tiles.starts.data(), out, layout.rank(),
                                          Grid<usual_operands>(layout.shape())});
  } else {
    const Temporary<bool> flags(queue, layout.size());
    map_kernel(queue, formula_of<T>(CastTo<bool>{}), Operand<bool>{flags.data(), layout}, values);
    find_kernel(queue, Operand<const bool>{flags.data(), layout}, allocate);
  }
}

}  // namespace weft::detail::gpu
