#pragma once

// The launch of the attention kernel, and the operands that it accepts. If queries are few, several
// blocks split the keys, and a second launch merges their results.

#include <algorithm>
#include <array>
#include <cstdint>

#include "weft/cuda/layers/attention_block.hpp"
#include "weft/cuda/runtime/memory.hpp"

#if defined(WEFT_CUDNN)
#include "weft/cuda/layers/attention_dnn.hpp"
#endif

namespace weft::detail::gpu {

/// Merges the splits' results for one feature of one query, each weighted by its share of the
/// softmax.
template <class T, class M>
struct JoinSplits : AttentionTask<T, M> {
  __device__ void operator()(std::int64_t at) const {
    const int features = this->v.features;
    const std::int64_t first = at / features * this->splits;
    SoftmaxState whole;
    for (int i = 0; i < this->splits; ++i)
      whole.top = fmaxf(whole.top, this->states[first + i].top);
    // Each split's result is a mean, so only their sum could overflow a float.
    double sum = 0;
    double total = 0;
    for (int i = 0; i < this->splits; ++i) {
      const SoftmaxState part = this->states[first + i];
      const double weight = part.total * weight_of(part.top - whole.shift());
      const float mean = this->means[(first + i) * features + at % features];
      total += weight;
      sum += weight == 0 ? 0 : mean * weight;
    }
    this->out[at] = convert<T>(Lane(static_cast<float>(total == 0 ? 0 : sum / total))).value;
  }
};

/// Launches the kernel for up to `Width` features. Returns false if it was not compiled for tensor
/// cores.
template <int Width, class T, class M>
bool run_attention(const Queue& queue, AttentionTask<T, M> task) {
  using Body = AttentionBlock<T, M, Width>;
  if (queue.architecture_of<Body>() < first_with_tensor_cores) return false;
  const std::int64_t blocks = task.heads.items() * ceil_div(task.q.count, block_queries);
  const std::int64_t wanted = std::max<std::int64_t>(
      std::min(tuning::enough_attention_blocks / blocks, task.k.count / tuning::fewest_split_keys),
      1);
  task.split_keys =
      static_cast<int>(ceil_div(task.k.count, wanted * Body::tile_keys) * Body::tile_keys);
  task.splits = static_cast<int>(ceil_div(task.k.count, task.split_keys));
  const std::int64_t head_bytes = std::int64_t{task.k.count} * 2 * Width * std::int64_t{sizeof(T)};
  task.heads_together = static_cast<int>(ceil_div(tuning::attention_cache_bytes, head_bytes));
  if (task.splits == 1) {
    queue.run_blocks(blocks, Body{task}, {Body::shared_bytes});
    return true;
  }
  const std::int64_t rows = task.heads.items() * task.q.count;
  const Temporary<SoftmaxState> states(queue, rows * task.splits);
  const Temporary<float> means(queue, rows * task.splits * task.v.features);
  task.states = states.data();
  task.means = means.data();
  queue.run_blocks(blocks * task.splits, Body{task}, {Body::shared_bytes});
  queue.run_items(rows * task.v.features, JoinSplits<T, M>{task});
  return true;
}

/// Whether every row is a run of whole, aligned groups.
template <class T>
bool has_aligned_rows(Operand<const T> rows) {
  const Layout& layout = rows.layout;
  auto places =
      reinterpret_cast<std::intptr_t>(rows.data) / std::int64_t{sizeof(T)} | layout.shape()[-1];
  for (int axis = 0; axis < layout.rank() - 1; ++axis)
    places |= layout.shape()[axis] > 1 ? layout.strides()[axis] : 0;
  return layout.strides()[-1] == 1 && places % group_lanes<T> == 0 && layout.size() > 0;
}

/// Attention of operands that broadcast to the row-major `out` before their last two axes. Returns
/// false, having queued nothing, if the kernel does not take them.
template <class T, class M>
bool attention_kernel(const Queue& queue, Operand<T> out, Operand<const T> q, Operand<const T> k,
                      Operand<const T> v, Operand<const M> mask, float scale, bool is_causal) {
  const Shape& shape = out.layout.shape();
  const std::int64_t width = std::max(q.layout.shape()[-1], shape[-1]);
  if (std::max({width, shape[-2], k.layout.shape()[-2]}) > Limits<int>::max() / 2 ||
      !has_aligned_rows(q) || !has_aligned_rows(k) || !has_aligned_rows(v)) {
    return false;
  }
  const auto heads =
      nest_of(shape, std::array<RawOperand, 4>{q, k, v, mask}, AxisSet::before(shape.rank() - 2));
  const AttentionTask<T, M> task{Rows(q),
                                 Rows(k),
                                 Rows(v),
                                 mask.data,
                                 mask.layout.strides()[-2],
                                 mask.layout.strides()[-1],
                                 Grid(heads),
                                 out.data,
                                 scale,
                                 is_causal};
#if defined(WEFT_CUDNN)
  if constexpr (Half<T> && Boolean<M>) {
    if (run_dnn_attention(queue, task, heads)) return true;
  }
#endif
  if (width > 128) return false;
  if (width <= 32) return run_attention<32>(queue, task);
  return width <= 64 ? run_attention<64>(queue, task) : run_attention<128>(queue, task);
}

}  // namespace weft::detail::gpu
