#pragma once

// A tile of keys or values in shared memory, and its products with a warp's rows.

#include <cstdint>

#include <cuda_pipeline_primitives.h>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/warp.hpp"
#include "weft/cuda/layers/warp_groups.hpp"

namespace weft::detail::gpu {

/// The rows of the queries, the keys or the values. The `pitch` is in elements.
template <class T>
struct Rows {
  explicit Rows(Operand<const T> given)
      : data(given.data),
        pitch(given.layout.strides()[-2]),
        count(static_cast<int>(given.layout.shape()[-2])),
        features(static_cast<int>(given.layout.shape()[-1])) {}

  const T* data;
  std::int64_t pitch;
  int count;
  int features;
};

/// Starts an asynchronous copy of a group to shared memory, which writes zeros instead unless
/// `is_there`.
__device__ inline void start_copy([[maybe_unused]] void* to, [[maybe_unused]] const void* from,
                                  [[maybe_unused]] bool is_there) {
#if __CUDA_ARCH__ >= 800
  asm volatile(
      "{.reg .pred zeros; setp.eq.b32 zeros, %2, 0; cp.async.cg.shared.global [%0], [%1], 16, "
      "zeros;}" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(to))),
      "l"(from), "r"(int{is_there})
      : "memory");
#endif
}

/// A tile of keys or values with `Width` features. Features past the operand's own are zeros.
template <class T, int Width>
struct KeyTile {
  static constexpr int chunk = tuning::group_bytes / sizeof(T);
  static constexpr int keys = 8 * chunk;
  static constexpr int size = keys * (Width + chunk);
  static constexpr bool is_for_groups = has_warp_groups && Half<T> && Width >= group_columns;

  using Queries = LeftWords[Width / (2 * chunk)];
  using Scores = Sums[keys / 8];
  using Totals = Sums[Width / 8];

  /// An element's index in the tile. Rows are swizzled for `wgmma` and otherwise padded, so that
  /// neighbouring keys are in different banks.
  __device__ static constexpr unsigned place(unsigned key, unsigned feature) {
    if constexpr (is_for_groups) {
      return place_in_factor(feature / group_columns * keys + key, feature % group_columns);
    } else {
      return key * (Width + chunk) + feature;
    }
  }

  /// One thread's share in copying tile after tile, from row `first` on.
  class Fetcher {
   public:
    __device__ Fetcher(const Rows<T>& rows, std::int64_t offset, int first)
        : rows_(rows),
          from_(moved_by(rows.data, offset) + (first + row()) * rows.pitch + feature()),
          left_(feature() < rows.features ? rows.count - first - row() : 0) {}

    __device__ __forceinline__ void start_next(T* tile) {
#pragma unroll
      for (int done = 0; done < keys; done += rows_at_once) {
        start_copy(tile + place(row(), feature()) + place(done, 0), from_, done < left_);
        from_ += rows_at_once * rows_.pitch;
      }
      left_ -= keys;
    }

   private:
    static constexpr int row_chunks = Width / chunk;
    static constexpr int rows_at_once = tuning::block_threads / row_chunks;

    __device__ static int row() {
      return static_cast<int>(threadIdx.x / row_chunks);
    }
    __device__ static int feature() {
      return static_cast<int>(threadIdx.x % row_chunks) * chunk;
    }

    const Rows<T>& rows_;
    const T* from_;
    int left_;
  };

  /// Sets `scores` to the products of the warp's queries with a tile of keys.
  __device__ __forceinline__ static void score(Scores& scores, Queries& queries, const T* tile) {
    if constexpr (is_for_groups) {
      multiply_as_group(scores, queries, [&] {
#pragma unroll
        for (int step = 0; step < Width / 16; ++step) {
          start_product<T, false>(scores, queries[step],
                                  describe_factor(tile) + place(0, step * 16) / chunk, step > 0);
        }
      });
    } else {
      const T* const own = tile + place(lane_in_warp() % 8, lane_in_warp() / 8 * chunk);
#pragma unroll
      for (int i = 0; i < keys / 2; ++i) scores[i / 4][i % 4] = 0;
#pragma unroll
      for (int step = 0; step < Width / (4 * chunk); ++step) {
#pragma unroll
        for (int column = 0; column < keys / 8; ++column) {
          std::uint32_t words[4];
          load_squares<false>(words, own + place(column * 8, step * 4 * chunk));
          multiply_add<T>(scores[column], queries[2 * step], words[0], words[1]);
          multiply_add<T>(scores[column], queries[2 * step + 1], words[2], words[3]);
        }
      }
    }
  }

  /// Multiplies the totals of a lane's two rows by their `rescales`, and adds the weighted values
  /// of a tile.
  __device__ __forceinline__ static void add_values(Totals& totals, const float (&rescales)[2],
                                                    const Scores& weights, const T* tile) {
#pragma unroll
    for (int i = 0; i < Width / 2; ++i) totals[i / 4][i % 4] *= rescales[i % 4 / 2];
    if constexpr (Half<T>) {
      add_halves(totals, weights, tile);
    } else {
      add_floats(totals, weights, tile);
    }
  }

 private:
  __device__ __forceinline__ static void add_halves(Totals& totals, const Scores& weights,
                                                    const T* tile) {
    constexpr int steps = keys / 16;
    LeftWords lefts[steps];
#pragma unroll
    for (int i = 0; i < 4 * steps; ++i)
      lefts[i / 4][i % 4] = as_halves<T>(weights[i / 2][i % 2 * 2], weights[i / 2][i % 2 * 2 + 1]);
    if constexpr (is_for_groups) {
      multiply_as_group(totals, lefts, [&] {
#pragma unroll
        for (int i = 0; i < steps * Width / group_columns; ++i) {
          const int column = i / steps * group_columns;
          start_product<T, true>(totals + column / 8, lefts[i % steps],
                                 describe_factor(tile) + place(i % steps * 16, column) / chunk,
                                 true);
        }
      });
    } else {
      const T* const own = tile + place(lane_in_warp() % 16, lane_in_warp() / 16 * 8);
#pragma unroll
      for (int step = 0; step < steps; ++step) {
#pragma unroll
        for (int column = 0; column < Width / 8; column += 2) {
          std::uint32_t right[4];
          load_squares<true>(right, own + place(step * 16, column * 8));
          multiply_add<T>(totals[column], lefts[step], right[0], right[1]);
          multiply_add<T>(totals[column + 1], lefts[step], right[2], right[3]);
        }
      }
    }
  }

  /// A tile is summed from zero and then added, since a tensor core's own additions truncate
  /// instead of rounding. The keys are taken in the order in which the lanes already have their
  /// weights.
  __device__ __forceinline__ static void add_floats(Totals& totals, const Scores& weights,
                                                    const T* tile) {
    const T* const own = tile + place(lane_in_warp() % 4 * 2, lane_in_warp() / 4);
#pragma unroll
    for (int column = 0; column < Width / 8; ++column) {
      Sums fresh{};
#pragma unroll
      for (int step = 0; step < keys / 8; ++step) {
        LeftWords left;
#pragma unroll
        for (int i = 0; i < 4; ++i) left[i] = __float_as_uint(weights[step][i % 2 * 2 + i / 2]);
        multiply_add<T>(fresh, left, __float_as_uint(own[place(step * 8, column * 8)]),
                        __float_as_uint(own[place(step * 8 + 1, column * 8)]));
      }
#pragma unroll
      for (int i = 0; i < 4; ++i) totals[column][i] += fresh[i];
    }
  }
};

}  // namespace weft::detail::gpu
