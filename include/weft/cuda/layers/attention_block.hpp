#pragma once

// Attention in one kernel. A warp keeps 16 queries and their sums in registers, while tiles of keys
// and values pass through shared memory.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numbers>

#include <cuda_pipeline_primitives.h>

#include "weft/cuda/kernels/group.hpp"
#include "weft/cuda/kernels/warp.hpp"
#include "weft/cuda/layers/tensor_cores.hpp"

namespace weft::detail::gpu {

inline constexpr int warp_queries = 16;
inline constexpr int block_queries = warp_queries * block_warps;
inline constexpr float unseen = -infinity_of<float>;

/// The rows of one of the queries, keys and values.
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

/// `exp`, to about 22 bits. What would be subnormal is 0.
__device__ inline float weight_of(float score) {
  float weight;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(weight) : "f"(score * std::numbers::log2e_v<float>));
  return weight;
}

/// The largest score of some keys, and the sum of their weights against it.
struct Weighing {
  [[nodiscard]] __device__ float shift() const { return top == unseen ? 0 : top; }

  /// A query that sees no key gives zeros.
  [[nodiscard]] __device__ float scale() const { return total == 0 ? 0 : 1 / total; }

  float top = unseen;
  float total = 0;
};

template <class T, class M>
struct AttentionTask {
  Rows<T> q;
  Rows<T> k;
  Rows<T> v;
  /// It is null if there is none.
  const M* mask;
  std::int64_t mask_down;
  std::int64_t mask_across;
  /// The operands are those four.
  Grid<usual_operands> heads;
  T* out;
  float scale;
  bool is_causal;
  int splits = 1;
  int split_keys = 0;
  /// For each query and split, if there are several.
  Weighing* weighings = nullptr;
  float* sums = nullptr;
};

/// Features past the operands' own, up to `Width`, are zeros.
template <class T, class M, int Width>
struct AttentionBlock : AttentionTask<T, M> {
  static constexpr int chunk = tuning::group_bytes / sizeof(T);
  static constexpr int tile_keys = 8 * chunk;
  /// The gap puts neighbouring rows in different banks.
  static constexpr int pitch = Width + chunk;
  static constexpr int tile_size = tile_keys * pitch;
  static constexpr std::size_t shared_bytes = 4 * tile_size * sizeof(T);

  using Queries = LeftWords[Width / (2 * chunk)];
  using Scores = Sums[tile_keys / 8];
  using Totals = Sums[Width / 8];

  __device__ void operator()(std::int64_t block) const {
    const auto query_blocks = static_cast<unsigned>(ceil_div(this->q.count, block_queries));
    const unsigned tile = static_cast<unsigned>(block) / this->splits;
    const int split = static_cast<int>(static_cast<unsigned>(block) % this->splits);
    const std::int64_t head = tile / query_blocks;
    // Later queries see more keys, so they start first.
    const int block_first =
        static_cast<int>(query_blocks - 1 - tile % query_blocks) * block_queries;
    const int first = block_first + static_cast<int>(threadIdx.x / warp_threads) * warp_queries;
    const int query = first + lane_in_warp() / 4;
    const auto at = this->heads[head].offsets;
    const auto keys_seen_before = [&](int next_query) {
      return this->is_causal ? std::min(this->k.count, next_query) : this->k.count;
    };
    const int end =
        std::min(keys_seen_before(block_first + block_queries), (split + 1) * this->split_keys);
    const auto fetch = [&](int key, int stage) {
      T* const to = shared_memory<T>() + 2 * stage * tile_size;
      fetch_tile(to, this->k, at[1], key);
      fetch_tile(to + tile_size, this->v, at[2], key);
      __pipeline_commit();
    };

    int key = split * this->split_keys;
    if (key < end) fetch(key, 0);
    Queries queries;
    read_queries(queries, moved_by(this->q.data, at[0]), query);
    Totals totals{};
    Weighing weighings[2];
    for (int stage = 0; key < end; key += tile_keys, stage ^= 1) {
      __pipeline_wait_prior(0);
      __syncthreads();
      if (key + tile_keys < end) fetch(key + tile_keys, stage ^ 1);
      if (first >= this->q.count || key >= keys_seen_before(first + warp_queries)) continue;
      const T* const keys = shared_memory<T>() + 2 * stage * tile_size;
      Scores scores{};
      score(scores, queries, keys);
      if (this->mask != nullptr || key + tile_keys > keys_seen_before(first + 1))
        hide(scores, at[3], query, key);
      float fades[2];
      weigh(scores, weighings, fades);
      add_values(totals, fades, scores, keys + tile_size);
    }
    write(totals, weighings, head, query, split);
  }

  __device__ static void fetch_tile(T* to, const Rows<T>& rows, std::int64_t offset, int first) {
    constexpr int row_chunks = Width / chunk;
#pragma unroll
    for (int done = 0; done < tile_keys * row_chunks; done += tuning::block_threads) {
      const int row = static_cast<int>((done + threadIdx.x) / row_chunks);
      const int feature = static_cast<int>(threadIdx.x % row_chunks) * chunk;
      T* const place = to + row * pitch + feature;
      if (first + row < rows.count && feature < rows.features) {
        __pipeline_memcpy_async(place,
                                moved_by(rows.data, offset) + (first + row) * rows.pitch + feature,
                                tuning::group_bytes);
      } else {
        *reinterpret_cast<uint4*>(place) = {};
      }
    }
  }

  __device__ __forceinline__ void read_queries(Queries& queries, const T* data, int query) const {
#pragma unroll
    for (int i = 0; i < 2 * Width / chunk; ++i) {
      const int row = query + i % 2 * 8;
      const int feature = i / 2 * chunk;
      const auto* const words =
          reinterpret_cast<const std::uint32_t*>(data + row * this->q.pitch + feature);
      queries[i / 4][i % 4] =
          row < this->q.count && feature < this->q.features ? words[lane_in_warp() % 4] : 0;
    }
  }

  __device__ __forceinline__ void score(Scores& scores, const Queries& queries,
                                        const T* keys) const {
    const T* const own = keys + lane_in_warp() % 8 * pitch + lane_in_warp() / 8 * chunk;
#pragma unroll
    for (int step = 0; step < Width / (4 * chunk); ++step) {
#pragma unroll
      for (int column = 0; column < tile_keys / 8; ++column) {
        std::uint32_t words[4];
        load_squares<false>(words, own + column * 8 * pitch + step * 4 * chunk);
        multiply_add<T>(scores[column], queries[2 * step], words[0], words[1]);
        multiply_add<T>(scores[column], queries[2 * step + 1], words[2], words[3]);
      }
    }
    for_each_sum(scores, [&](float& sum, int /*half*/, int /*column*/) { sum *= this->scale; });
  }

  /// Calls `f` with each of this lane's sums, which of its two rows that is of, and its column.
  template <int Count, class F>
  __device__ __forceinline__ static void for_each_sum(Sums (&sums)[Count], F f) {
#pragma unroll
    for (int i = 0; i < 4 * Count; ++i)
      f(sums[i / 4][i % 4], i % 4 / 2, i / 4 * 8 + lane_in_warp() % 4 * 2 + i % 2);
  }

  __device__ __forceinline__ void hide(Scores& scores, std::int64_t offset, int query,
                                       int first) const {
#pragma unroll
    for (int own = 0; own < 2; ++own) {
      const int row = std::min(query + 8 * own, this->q.count - 1);
      const int seen = (this->is_causal ? std::min(row + 1, this->k.count) : this->k.count) - first;
      for_each_sum(scores, [&](float& score, int half, int column) {
        if (half == own && column >= seen) score = unseen;
      });
      if (this->mask == nullptr) continue;
      const M* const line =
          moved_by(this->mask, offset) + row * this->mask_down + first * this->mask_across;
      for_each_sum(scores, [&](float& score, int half, int column) {
        if (half != own || column >= seen) return;
        if constexpr (Boolean<M>) {
          score = line[column * this->mask_across] ? score : unseen;
        } else {
          score += convert<float>(Lane(line[column * this->mask_across])).value;
        }
      });
    }
  }

  /// Turns scores into weights. The `fades` scale what came before to match.
  __device__ __forceinline__ static void weigh(Scores& scores, Weighing (&weighings)[2],
                                               float (&fades)[2]) {
    float tops[2]{weighings[0].top, weighings[1].top};
    for_each_sum(scores, [&](float score, int half, int /*column*/) {
      tops[half] = fmaxf(tops[half], score);
    });
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float top = tops[half];
      top = fmaxf(top, from_lane(top, lane_in_warp() ^ 1));
      top = fmaxf(top, from_lane(top, lane_in_warp() ^ 2));
      const float earlier = weighings[half].top;
      weighings[half].top = top;
      fades[half] = weight_of(earlier - weighings[half].shift());
      weighings[half].total *= fades[half];
    }
    for_each_sum(scores, [&](float& score, int half, int /*column*/) {
      score = weight_of(score - weighings[half].shift());
      weighings[half].total += score;
    });
  }

  /// A tile is summed from zero, since a tensor core's own additions are cut off, not rounded.
  __device__ __forceinline__ static void add_values(Totals& totals, const float (&fades)[2],
                                                    const Scores& weights, const T* values) {
    const int lane = lane_in_warp();
#pragma unroll
    for (int column = 0; column < Width / 8; column += 2) {
      Sums fresh[2]{};
#pragma unroll
      for (int step = 0; step < tile_keys / (2 * chunk); ++step) {
        const T* const corner = values + step * 2 * chunk * pitch + column * 8;
        LeftWords left;
        std::uint32_t right[4];
        if constexpr (Half<T>) {
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            const Sums& pairs = weights[2 * step + i / 2];
            left[i] = as_halves<T>(pairs[i % 2 * 2], pairs[i % 2 * 2 + 1]);
          }
          load_squares<true>(right, corner + lane % 16 * pitch + lane / 16 * 8);
        } else {
          // The keys are taken in the order in which the lanes already have their weights.
#pragma unroll
          for (int i = 0; i < 4; ++i) {
            left[i] = __float_as_uint(weights[step][i % 2 * 2 + i / 2]);
            right[i] =
                __float_as_uint(corner[(lane % 4 * 2 + i % 2) * pitch + i / 2 * 8 + lane / 4]);
          }
        }
        multiply_add<T>(fresh[0], left, right[0], right[1]);
        multiply_add<T>(fresh[1], left, right[2], right[3]);
      }
#pragma unroll
      for (int i = 0; i < 8; ++i) {
        float& total = totals[column + i / 4][i % 4];
        total = total * fades[i % 4 / 2] + fresh[i / 4][i % 4];
      }
    }
  }

  __device__ __forceinline__ void write(Totals& totals, Weighing (&weighings)[2], std::int64_t head,
                                        int query, int split) const {
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      Weighing& weighing = weighings[half];
      weighing.total += from_lane(weighing.total, lane_in_warp() ^ 1);
      weighing.total += from_lane(weighing.total, lane_in_warp() ^ 2);
      if (query + 8 * half >= this->q.count) continue;
      const std::int64_t row = (head * this->q.count + query + 8 * half) * this->splits + split;
      const int first = lane_in_warp() % 4 * 2;
      const auto write_row = [&]<class R>(R* to, float scale) {
        auto* const pairs = reinterpret_cast<Group<R, 2>*>(to + row * this->v.features + first);
#pragma unroll
        for (int column = 0; column < Width / 8; ++column) {
          Group<R, 2> pair{};
          pair.put(0, convert<R>(Lane(totals[column][2 * half] * scale)).value);
          pair.put(1, convert<R>(Lane(totals[column][2 * half + 1] * scale)).value);
          if (column * 8 + first < this->v.features) pairs[column * 4] = pair;
        }
      };
      if (this->splits == 1) {
        write_row(this->out, weighing.scale());
      } else {
        write_row(this->sums, 1);
        if (first == 0) this->weighings[row] = weighing;
      }
    }
  }
};

template <class T, class M, int Width>
inline constexpr int resident_blocks<AttentionBlock<T, M, Width>> = Width * sizeof(T) <= 128 ? 2
                                                                                             : 1;

}  // namespace weft::detail::gpu
