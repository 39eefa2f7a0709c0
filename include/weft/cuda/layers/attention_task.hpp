#pragma once

// What the kernels of attention share: their operands, and how scores become weights.

#include <cstdint>
#include <numbers>

#include "weft/cuda/layers/attention_tile.hpp"

namespace weft::detail::gpu {

inline constexpr float unseen = -infinity_of<float>;

/// `exp(score * scale)`, to about 22 bits. A subnormal result is flushed to 0.
__device__ inline float weight_of(float score, float scale = 1) {
  float weight;
  asm("ex2.approx.ftz.f32 %0, %1;"
      : "=f"(weight)
      : "f"(score * (scale * std::numbers::log2e_v<float>)));
  return weight;
}

/// The state of an online softmax: the largest score so far, and the sum of the weights relative to
/// that.
struct SoftmaxState {
  /// What is subtracted from each score. If all are masked, subtracting `top` would give NaN.
  [[nodiscard]] __device__ float shift() const { return top == unseen ? 0 : top; }

  /// The factor that normalises the weights. A query that sees no key gives zeros.
  [[nodiscard]] __device__ float scale() const { return total == 0 ? 0 : 1 / total; }

  float top = unseen;
  float total = 0;
};

template <class T, class M>
struct AttentionTask {
  [[nodiscard]] __device__ std::int64_t row_of(std::int64_t head, int query, int split) const {
    return (head * q.count + query) * splits + split;
  }

  Rows<T> q;
  Rows<T> k;
  Rows<T> v;
  /// The mask, or null.
  const M* mask;
  std::int64_t mask_down;
  std::int64_t mask_across;
  /// The offsets of each head in `q`, `k`, `v` and `mask`.
  Grid<usual_operands> heads;
  T* out;
  float scale;
  bool is_causal;
  /// The heads in a batch whose keys and values fit the L2 cache together.
  int heads_together = 1;
  /// The keys are cut into `splits` ranges of `split_keys`, each for its own blocks.
  int splits = 1;
  int split_keys = k.count;
  /// If there are several splits, the softmax state and the result of each query over each split's
  /// keys.
  SoftmaxState* states = nullptr;
  float* means = nullptr;
};

}  // namespace weft::detail::gpu
