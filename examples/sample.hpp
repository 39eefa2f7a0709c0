#pragma once

// Picking a language model's next token for each sequence of a batch.

#include <cstdint>
#include <weft/weft.hpp>

namespace example {

struct SamplerSettings {
  /// It must be positive. Lower is more predictable.
  float temperature = 0.8F;
  std::int64_t top_k = 40;
  /// Of those, only the likeliest are kept, until they hold this share of the probability.
  float top_p = 0.9F;
};

/// From logits of shape `[batch, vocabulary]` to tokens of shape `[batch]`.
inline weft::Tensor<std::int64_t> sample(weft::Philox& random, const weft::Tensor<float>& logits,
                                         const SamplerSettings& settings = {}) {
  const auto [best, tokens] = topk(logits, settings.top_k, -1);
  const auto shares = softmax(best / settings.temperature, -1);
  const auto nucleus = mask_fill(shares, cumsum(shares, -1) - shares > settings.top_p, 0);
  return gather(tokens, -1, categorical(random, nucleus, 1)).squeeze(-1);
}

}  // namespace example
