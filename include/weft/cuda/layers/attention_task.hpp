#pragma once

// What the kernels of attention share: their operands, and how scores become weights.

#include <cstdint>
#include <numbers>

#include "weft/cuda/layers/attention_tile.hpp"

namespace weft::detail::gpu {

inline constexpr float unseen = -infinity_of<float>;

/// `exp(score * scale)`, to about 22 bits. What would be subnormal is 0.
__device__ inline float weight_of(float score, float scale = 1) {
  float weight;
  asm("ex2.approx.ftz.f32 %0, %1;"
      : "=f"(weight)
      : "f"(score * (scale * std::numbers::log2e_v<float>)));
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
  /// Null if there is no mask.
  const M* mask;
  std::int64_t mask_down;
  std::int64_t mask_across;
  /// The offsets of each head in `q`, `k`, `v` and `mask`.
  Grid<usual_operands> heads;
  T* out;
  float scale;
  bool is_causal;
  int heads_together = 1;
  int splits = 1;
  int split_keys = 0;
  /// For each query and split, if there are several: its weighing, and the result over its keys.
  Weighing* weighings = nullptr;
  float* means = nullptr;
};

}  // namespace weft::detail::gpu
