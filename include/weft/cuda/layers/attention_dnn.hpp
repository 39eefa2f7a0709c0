#pragma once

// Large attention of halves with no mask, through cuDNN. A second launch redoes the rows that it
// left with a NaN or an infinity.

#include <algorithm>
#include <array>
#include <cstdint>

#include "weft/cuda/layers/attention_graph.hpp"
#include "weft/cuda/layers/attention_row.hpp"

namespace weft::detail::gpu {

/// The most features that cuDNN's fused kernel takes.
inline constexpr int most_dnn_features = 256;

/// A warp searches some neighbouring rows of the result, and redoes those that are not finite.
template <class T, class M>
struct MendRowsItem : AttentionTask<T, M> {
  static constexpr int warp_rows = 16;
  static constexpr int lanes = group_lanes<T>;

  __device__ void operator()(std::int64_t item) const {
    // The last rows come first, since they are the likeliest to be still in the cache.
    const std::int64_t end = this->heads.items() * this->q.count - item / warp_threads * warp_rows;
    const int rows = at_most(end, warp_rows);
    const std::int64_t first = end - rows;
    const int row_groups = this->v.features / lanes;
    const auto* const groups =
        reinterpret_cast<const Group<T, lanes>*>(this->out) + first * row_groups;
    unsigned doubtful = 0;
#pragma unroll 4
    for (int i = lane_in_warp(); i < rows * row_groups; i += warp_threads) {
      const Group<T, lanes> group = groups[i];
      float zero_if_finite = 0;
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane)
        zero_if_finite = fmaf(convert<float>(Lane(group[lane])).value, 0, zero_if_finite);
      if (zero_if_finite != 0) doubtful |= 1U << (i / row_groups);
    }
    for (doubtful = union_in_warp(doubtful); doubtful != 0; doubtful &= doubtful - 1) {
      const std::int64_t row = first + __ffs(static_cast<int>(doubtful)) - 1;
      redo_row<most_dnn_features>(*this, row / this->q.count, static_cast<int>(row % this->q.count),
                                  0);
    }
  }
};

template <class T, class M>
inline constexpr int resident_blocks<EachItem<MendRowsItem<T, M>>> = 4;

/// Runs a task whose heads are the loops of `nest`. Returns false, having queued nothing, if it is
/// too small to repay cuDNN or does not suit it.
template <class T, class M>
bool run_dnn_attention(const Queue& queue, const AttentionTask<T, M>& task,
                       const LoopNest<usual_operands>& nest) {
  constexpr std::int64_t most_heads = 65535;
  constexpr std::int64_t size = sizeof(T);
  const std::int64_t rows = task.heads.items() * task.q.count;
  const double products =
      static_cast<double>(rows) * task.k.count * (task.q.features + task.v.features);
  if (task.mask != nullptr || !(task.scale > 0) ||
      std::min(task.q.count, task.k.count) < tuning::fewest_cudnn_tokens ||
      products < tuning::least_attention_products_for_cudnn || task.heads.items() > most_heads ||
      std::max(task.q.features, task.v.features) > most_dnn_features ||
      rows * task.v.features > Limits<int>::max()) {
    return false;
  }
  // cuDNN has a loop over the batch and one over the heads, whose neighbours may share their keys.
  const bool shares_keys = nest[0].strides[1] == 0 && nest[0].strides[2] == 0;
  const bool has_groups =
      shares_keys && nest.depth() == 3 && nest[1].strides[0] == nest[0].size * nest[0].strides[0];
  if (nest.depth() > 2 && !has_groups) return false;
  const auto& batch = nest[has_groups ? 2 : 1];
  const std::int64_t groups = has_groups ? nest[1].size : 1;
  bool suits = true;
  const auto layout_of = [&](std::size_t i, const Rows<T>& of) {
    const bool is_shared = i > 0 && shares_keys;
    const Shape shape{batch.size, is_shared ? groups : nest[0].size * groups, of.count,
                      of.features};
    Strides strides{batch.strides[i] / size, nest[is_shared ? 1 : 0].strides[i] / size, of.pitch,
                    1};
    std::int64_t span = of.features;
    for (int axis = 2; axis >= 0; --axis) {
      if (shape[axis] == 1) strides[axis] = span;
      suits &= strides[axis] >= of.features;
      span = std::max(span, shape[axis] * strides[axis]);
    }
    suits &= span <= Limits<int>::max();
    return Layout(shape, strides);
  };
  const Layout q = layout_of(0, task.q);
  const Layout k = layout_of(1, task.k);
  const Layout v = layout_of(2, task.v);
  if (!suits) return false;

  const std::array<std::int64_t, 18> problem{
      dnn_type<T>,    task.is_causal, batch.size,      q.shape()[1],    k.shape()[1],
      task.q.count,   task.k.count,   task.q.features, task.v.features, q.strides()[0],
      q.strides()[1], q.strides()[2], k.strides()[0],  k.strides()[1],  k.strides()[2],
      v.strides()[0], v.strides()[1], v.strides()[2]};
  const auto make_plan = [&](cudnnHandle_t handle) {
    const AttentionGraph graph(dnn_type<T>, q, k, v, task.is_causal);
    return choose_plan(handle, graph.operations(), true, tuning::blas_workspace_bytes);
  };
  const float hidden = unseen;
  const bool has_run =
      task.is_causal ? run_dnn(queue, problem,
                               std::array<const void*, 6>{task.q.data, task.k.data, task.v.data,
                                                          task.out, &task.scale, &hidden},
                               make_plan)
                     : run_dnn(queue, problem,
                               std::array<const void*, 5>{task.q.data, task.k.data, task.v.data,
                                                          task.out, &task.scale},
                               make_plan);
  if (!has_run) return false;
  using Mend = MendRowsItem<T, M>;
  queue.run_items(ceil_div(rows, Mend::warp_rows) * warp_threads, Mend{task});
  return true;
}

}  // namespace weft::detail::gpu
