#pragma once

// DistilGPT2, with the names of distilbert/distilgpt2.

#include <array>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <weft/nn.hpp>

#include "weights.hpp"

namespace example {

/// Reads one text, a few tokens at a time. It keeps the keys and values of those that it has read.
template <class T, class D>
class Distilgpt2 {
  using Values = weft::Tensor<T, D>;
  static constexpr int heads = 12;

 public:
  Distilgpt2(const Weights<T, D>& weights, std::int64_t most_tokens)
      : weights_(weights),
        words_(weights["transformer.wte.weight"]),
        places_(weights["transformer.wpe.weight"]) {
    if (most_tokens > places_.size(0)) {
      throw std::runtime_error("the model takes up to " + std::to_string(places_.size(0)) +
                               " tokens, not " + std::to_string(most_tokens));
    }
    for (Values& cache : caches_) {
      cache = weft::empty<T>({2, heads, most_tokens, words_.size(1) / heads}, words_.device());
    }
  }

  /// The score of each token that could follow these.
  Values read(const weft::Tensor<std::int64_t, D>& tokens) {
    Values x = select(words_, 0, tokens) + places_.narrow(0, length_, tokens.size());
    for (std::size_t number = 0; number < caches_.size(); ++number) {
      const std::string layer = "transformer.h." + std::to_string(number);
      x += dense(attend(dense(norm(x, layer + ".ln_1"), layer + ".attn.c_attn"), caches_[number]),
                 layer + ".attn.c_proj");
      x += dense(weft::nn::gelu_tanh(dense(norm(x, layer + ".ln_2"), layer + ".mlp.c_fc")),
                 layer + ".mlp.c_proj");
    }
    length_ += tokens.size();
    return weft::nn::linear(norm(x.slice({-1}), "transformer.ln_f"), words_);
  }

 private:
  /// GPT-2 stores a weight with its inputs first.
  [[nodiscard]] Values dense(const Values& x, const std::string& name) const {
    return weft::nn::linear(x, weights_[name + ".weight"].transpose(), weights_[name + ".bias"]);
  }

  [[nodiscard]] Values norm(const Values& x, const std::string& name) const {
    return weft::nn::layer_norm(x, weights_[name + ".weight"], weights_[name + ".bias"]);
  }

  /// Each row of `projected` is a token's query, key and value.
  Values attend(const Values& projected, Values& cache) const {
    const std::int64_t count = projected.size(0);
    const Values parts = projected.reshape({count, 3, heads, -1}).movedim(0, 2);
    cache.mutable_view().narrow(2, length_, count).assign(parts.narrow(0, 1, 2));
    const auto [keys, values] = unstack<2>(cache.narrow(2, 0, length_ + count), 0);
    const Values mixed =
        count == 1 ? weft::nn::attention(parts.slice({0}), keys, values)
                   : weft::nn::attention(
                         parts.slice({0}), keys, values,
                         tril(weft::ones<bool>({count, length_ + count}, cache.device()), length_));
    return mixed.swap_dims(0, 1).reshape({count, -1});
  }

  const Weights<T, D>& weights_;
  Values words_;
  Values places_;
  std::array<Values, 6> caches_;
  std::int64_t length_ = 0;
};

/// The `count` likeliest tokens after a `prompt`, each chosen in its turn.
template <class T, class D>
weft::Tensor<std::int64_t, D> continuation(const Weights<T, D>& weights,
                                           const weft::Tensor<std::int64_t, D>& prompt,
                                           std::int64_t count) {
  Distilgpt2<T, D> model(weights, prompt.size() + count);
  auto chosen = weft::empty<std::int64_t>({count}, prompt.device());
  auto latest = prompt;
  for (std::int64_t i = 0; i < count; ++i) {
    latest = argmax(model.read(latest), 0, weft::keepdims);
    chosen.mutable_view().narrow(0, i, 1).assign(latest);
  }
  return chosen;
}

}  // namespace example
