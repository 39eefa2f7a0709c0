#pragma once

// The sentence encoder MiniLM, with the names of sentence-transformers/all-MiniLM-L6-v2.

#include <cstdint>
#include <string>
#include <weft/nn.hpp>

#include "weights.hpp"

namespace example {

/// A unit vector for each row of `tokens`, of which only those that are `present` count.
template <class T, class D>
weft::Tensor<T, D> minilm(const Weights<T, D>& weights, const weft::Tensor<std::int64_t, D>& tokens,
                          const weft::Tensor<bool, D>& present) {
  namespace nn = weft::nn;
  using Values = weft::Tensor<T, D>;
  constexpr int layers = 6;
  constexpr int heads = 12;
  const std::int64_t texts = tokens.size(0);
  const std::int64_t length = tokens.size(1);
  const auto dense = [&](const Values& x, const std::string& name) {
    return nn::linear(x, weights[name + ".weight"], weights[name + ".bias"]);
  };
  const auto normalized = [&](Values x, const std::string& name) {
    return nn::layer_norm(std::move(x), weights[name + ".LayerNorm.weight"],
                          weights[name + ".LayerNorm.bias"], 1e-12);
  };
  const auto table = [&](const std::string& kind) {
    return weights["embeddings." + kind + "_embeddings.weight"];
  };

  Values x = normalized(take(table("word"), 0, tokens) + (table("position").narrow(0, 0, length) +
                                                          table("token_type").slice({0})),
                        "embeddings");
  for (int number = 0; number < layers; ++number) {
    const std::string layer = "encoder.layer." + std::to_string(number);
    const auto by_head = [&](const char* role) {
      return dense(x, layer + ".attention.self." + role)
          .reshape({texts, length, heads, -1})
          .swap_dims(1, 2);
    };
    const Values mixed = nn::attention(by_head("query"), by_head("key"), by_head("value"),
                                       present.reshape({texts, 1, 1, length}));
    x = normalized(
        dense(mixed.swap_dims(1, 2).reshape(x.shape()), layer + ".attention.output.dense") + x,
        layer + ".attention.output");
    x = normalized(
        dense(nn::gelu(dense(x, layer + ".intermediate.dense")), layer + ".output.dense") + x,
        layer + ".output");
  }
  const Values totals = fuse_sum(
      1, [](auto v, auto counts) { return where(counts, v, 0); }, x, present.unsqueeze(-1));
  return totals / norm(totals, -1, weft::keepdims);
}

}  // namespace example
