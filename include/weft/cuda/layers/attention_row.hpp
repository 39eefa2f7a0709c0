#pragma once

// One query's attention without the tensor cores, for a row that they left with a NaN or an
// infinity. Tensor cores multiply a masked value by 0, which is NaN if the value is not finite, and
// their sums may overflow. Here a key with no weight is skipped, and the sums are doubles.

#include <algorithm>
#include <cstdint>

#include "weft/cuda/layers/attention_task.hpp"

namespace weft::detail::gpu {

/// All of a warp's lanes work on the row: each scores its own keys, and sums its own features.
template <class T, class M, int Width>
struct CarefulRow {
  static constexpr int own_features = Width / warp_threads;

  /// Writes the row's result over the keys from `first` up to `end`, as the `row` of the output.
  __device__ __forceinline__ void write(std::int64_t row, int first, int end) const {
    const int lane = lane_in_warp();
    SoftmaxState state;
    for (int key = first + lane; key < end; key += warp_threads)
      state.top = fmaxf(state.top, score(key));
    for (int step = 1; step < warp_threads; step *= 2)
      state.top = fmaxf(state.top, from_lane(state.top, lane ^ step));

    double total = 0;
    double sums[own_features]{};
    for (int start = first; start < end; start += warp_threads) {
      const float own = start + lane < end ? weight_of(score(start + lane) - state.shift()) : 0;
      for (unsigned left = __ballot_sync(whole_warp, own != 0); left != 0; left &= left - 1) {
        const int source = __ffs(static_cast<int>(left)) - 1;
        const double weight = from_lane(own, source);
        const T* const value = values + (start + source) * task.v.pitch;
        total += weight;
#pragma unroll
        for (int i = 0; i < own_features; ++i) {
          const int feature = i * warp_threads + lane;
          if (feature < task.v.features) sums[i] += weight * widened(value[feature]);
        }
      }
    }
    state.total = static_cast<float>(total);
    if (task.splits > 1 && lane == 0) task.states[row] = state;
#pragma unroll
    for (int i = 0; i < own_features; ++i) {
      const int feature = i * warp_threads + lane;
      if (feature >= task.v.features) continue;
      const auto mean = static_cast<float>(total == 0 ? 0 : sums[i] / total);
      if (task.splits > 1) {
        task.means[row * task.v.features + feature] = mean;
      } else {
        task.out[row * task.v.features + feature] = convert<T>(Lane(mean)).value;
      }
    }
  }

  /// The scaled and masked score of one key. A masked key is not read.
  [[nodiscard]] __device__ __forceinline__ float score(int key) const {
    float added = 0;
    if (mask != nullptr) {
      if constexpr (Boolean<M>) {
        added = mask[key * task.mask_across] ? 0 : unseen;
      } else {
        added = widened(mask[key * task.mask_across]);
      }
    }
    if (added == unseen) return unseen;
    using Chunk = Group<T, group_lanes<T>>;
    const auto* const left = reinterpret_cast<const Chunk*>(query);
    const auto* const right = reinterpret_cast<const Chunk*>(keys + key * task.k.pitch);
    float product = 0;
#pragma unroll 1
    for (int chunk = 0; chunk < task.k.features / group_lanes<T>; ++chunk) {
      const Chunk a = left[chunk];
      const Chunk b = right[chunk];
#pragma unroll
      for (int i = 0; i < group_lanes<T>; ++i) product += widened(a[i]) * widened(b[i]);
    }
    return product * task.scale + added;
  }

  template <class U>
  __device__ __forceinline__ static float widened(U value) {
    return convert<float>(Lane(value)).value;
  }

  const AttentionTask<T, M>& task;
  const T* query;
  /// The keys and values of the query's head.
  const T* keys;
  const T* values;
  /// The query's line of the mask, or null.
  const M* mask;
};

/// Recomputes one query's result over the keys of a split. The whole warp must call it.
template <int Width, class T, class M>
__device__ __forceinline__ void redo_row(const AttentionTask<T, M>& task, std::int64_t head,
                                         int query, int split) {
  const auto at = task.heads[head].offsets;
  const int seen = task.is_causal ? std::min(task.k.count, query + 1) : task.k.count;
  const CarefulRow<T, M, Width> row{
      task, moved_by(task.q.data, at[0]) + query * task.q.pitch, moved_by(task.k.data, at[1]),
      moved_by(task.v.data, at[2]),
      task.mask == nullptr ? nullptr : moved_by(task.mask, at[3]) + query * task.mask_down};
  row.write(task.row_of(head, query, split), split * task.split_keys,
            std::min(seen, (split + 1) * task.split_keys));
}

}  // namespace weft::detail::gpu
