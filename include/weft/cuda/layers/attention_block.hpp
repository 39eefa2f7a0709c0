#pragma once

// Attention in one kernel, with an online softmax as in FlashAttention. A warp keeps 16 queries and
// their sums in registers, while tiles of keys and values pass through two stages of shared memory.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/cuda/layers/attention_row.hpp"

namespace weft::detail::gpu {

inline constexpr int warp_queries = 16;
inline constexpr int block_queries = warp_queries * block_warps;

template <class T, class M, int Width>
struct AttentionBlock : AttentionTask<T, M> {
  using Tile = KeyTile<T, Width>;
  using Queries = typename Tile::Queries;
  using Scores = typename Tile::Scores;
  using Totals = typename Tile::Totals;

  static constexpr int chunk = Tile::chunk;
  static constexpr int tile_keys = Tile::keys;
  static constexpr std::size_t shared_bytes = 4 * Tile::size * sizeof(T) + factor_alignment;

  __device__ void operator()(std::int64_t block) const {
    const auto query_blocks = static_cast<unsigned>(ceil_div(this->q.count, block_queries));
    const unsigned tile = static_cast<unsigned>(block) / this->splits;
    const int split = static_cast<int>(static_cast<unsigned>(block) % this->splits);
    // Within a batch of heads, later queries start first, since they see more keys if attention is
    // causal.
    const unsigned leader = tile / query_blocks / this->heads_together * this->heads_together;
    const unsigned together = std::min<unsigned>(
        this->heads_together, static_cast<unsigned>(this->heads.items()) - leader);
    const unsigned turn = tile - leader * query_blocks;
    const std::int64_t head = leader + turn % together;
    const int block_first = static_cast<int>(query_blocks - 1 - turn / together) * block_queries;
    const int first = block_first + static_cast<int>(threadIdx.x / warp_threads) * warp_queries;
    const int query = first + lane_in_warp() / 4;
    const auto at = this->heads[head].offsets;
    const auto keys_seen_before = [&](int next_query) {
      return this->is_causal ? std::min(this->k.count, next_query) : this->k.count;
    };
    const int end =
        std::min(keys_seen_before(block_first + block_queries), (split + 1) * this->split_keys);
    int key = split * this->split_keys;
    const auto skipped =
        -static_cast<unsigned>(__cvta_generic_to_shared(shared_memory<T>())) % factor_alignment;
    const auto tiles_of = [=](int stage) {
      return moved_by(shared_memory<T>(), skipped) + 2 * stage * Tile::size;
    };
    typename Tile::Fetcher keys(this->k, at[1], key);
    typename Tile::Fetcher values(this->v, at[2], key);
    const auto fetch = [&](int next, int stage) {
      if (next >= end) return;
      keys.start_next(tiles_of(stage));
      values.start_next(tiles_of(stage) + Tile::size);
      __pipeline_commit();
    };
    // The warps of a warpgroup must skip the same tiles, since they multiply together.
    constexpr int team_queries = warp_queries * (Tile::is_for_groups ? group_warps : 1);
    const int team_first = first / team_queries * team_queries;
    const int team_end =
        team_first < this->q.count ? keys_seen_before(team_first + team_queries) : 0;
    // A positive scale keeps the order of the scores, so without a mask it is folded into the
    // exponent.
    const bool scales_first = this->mask != nullptr || !(this->scale > 0);
    const float scale_left = scales_first ? 1 : this->scale;

    fetch(key, 0);
    Queries queries;
    read_queries(queries, moved_by(this->q.data, at[0]), query);
    Totals totals{};
    SoftmaxState states[2];
    Scores scores{};
    for (int stage = 0; key < end; key += tile_keys, stage ^= 1) {
      __pipeline_wait_prior(0);
      if constexpr (Tile::is_for_groups) fence_async_proxy();
      __syncthreads();
      fetch(key + tile_keys, stage ^ 1);
      if (key >= team_end) continue;
      Tile::score(scores, queries, tiles_of(stage));
      if (scales_first)
        for_each_sum(scores, [&](float& sum, int /*half*/, int /*column*/) { sum *= this->scale; });
      if (this->mask != nullptr || key + tile_keys > keys_seen_before(first + 1))
        apply_masks(scores, at[3], query, key);
      float rescales[2];
      softmax_step(scores, scale_left, states, rescales);
      Tile::add_values(totals, rescales, scores, tiles_of(stage) + Tile::size);
    }
    for (SoftmaxState& state : states) state.top *= scale_left;
    const unsigned doubtful = write(totals, states, head, query, split);
    if (__builtin_expect(doubtful != 0, 0)) redo(doubtful, head, first, split);
  }

  /// Recomputes, without the tensor cores, the warp's rows whose bits are set in `rows`. The warp's
  /// queries start at `first`.
  __device__ __forceinline__ void redo(unsigned rows, std::int64_t head, int first,
                                       int split) const {
    __syncwarp();
    for (; rows != 0; rows &= rows - 1)
      redo_row<Width>(*this, head, first + __ffs(static_cast<int>(rows)) - 1, split);
  }

  /// Loads this lane's fragments of rows `query` and `query + 8`, with zeros outside the operand.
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

  /// Calls `f` with each of this lane's sums, which of the lane's two rows it is in, and its
  /// column.
  template <int Count, class F>
  __device__ __forceinline__ static void for_each_sum(Sums (&sums)[Count], F f) {
#pragma unroll
    for (int i = 0; i < 4 * Count; ++i)
      f(sums[i / 4][i % 4], i % 4 / 2, i / 4 * 8 + lane_in_warp() % 4 * 2 + i % 2);
  }

  /// Applies the causal limit, the end of the keys and the mask to a tile whose keys start at
  /// `first`.
  __device__ __forceinline__ void apply_masks(Scores& scores, std::int64_t offset, int query,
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

  /// One step of the online softmax, which turns a tile's scores into weights. The earlier totals
  /// of the lane's two rows must then be multiplied by `rescales`.
  __device__ __forceinline__ static void softmax_step(Scores& scores, float scale,
                                                      SoftmaxState (&states)[2],
                                                      float (&rescales)[2]) {
    float tops[2]{states[0].top, states[1].top};
    for_each_sum(scores, [&](float score, int half, int /*column*/) {
      tops[half] = fmaxf(tops[half], score);
    });
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      float top = tops[half];
      top = fmaxf(top, from_lane(top, lane_in_warp() ^ 1));
      top = fmaxf(top, from_lane(top, lane_in_warp() ^ 2));
      const float earlier = states[half].top;
      states[half].top = top;
      rescales[half] = weight_of(earlier - states[half].shift(), scale);
      states[half].total *= rescales[half];
    }
    for_each_sum(scores, [&](float& score, int half, int /*column*/) {
      score = weight_of(score - states[half].shift(), scale);
      states[half].total += score;
    });
  }

  /// Writes the warp's results. Returns a bit for each row that has a NaN or a result outside the
  /// range of `T`.
  __device__ __forceinline__ unsigned write(Totals& totals, SoftmaxState (&states)[2],
                                            std::int64_t head, int query, int split) const {
    constexpr float largest = Limits<T>::max();
    unsigned doubtful = 0;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      SoftmaxState& state = states[half];
      state.total += from_lane(state.total, lane_in_warp() ^ 1);
      state.total += from_lane(state.total, lane_in_warp() ^ 2);
      if (query + 8 * half >= this->q.count) continue;
      const std::int64_t row = this->row_of(head, query + 8 * half, split);
      const int first = lane_in_warp() % 4 * 2;
      const float scale = state.scale();
      bool fits = true;
      const auto write_row = [&]<class R>(R* to) {
        auto* const pairs = reinterpret_cast<Group<R, 2>*>(to + row * this->v.features + first);
#pragma unroll
        for (int column = 0; column < Width / 8; ++column) {
          Group<R, 2> pair{};
#pragma unroll
          for (int i = 0; i < 2; ++i) {
            const float mean = totals[column][2 * half + i] * scale;
            fits &= fabsf(mean) <= largest;
            pair.put(i, convert<R>(Lane(mean)).value);
          }
          if (column * 8 + first < this->v.features) pairs[column * 4] = pair;
        }
      };
      if (this->splits == 1) {
        write_row(this->out);
      } else {
        write_row(this->means);
        if (first == 0) this->states[row] = state;
      }
      if (!fits) doubtful |= 1U << (lane_in_warp() / 4 + 8 * half);
    }
    return union_in_warp(doubtful);
  }
};

template <class T, class M, int Width>
inline constexpr int resident_blocks<AttentionBlock<T, M, Width>> = Width * sizeof(T) <= 128 ? 2
                                                                                             : 1;

}  // namespace weft::detail::gpu
