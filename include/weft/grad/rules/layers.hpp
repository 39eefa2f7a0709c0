#pragma once

// The gradients of the other layers of neural networks.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>

#include "weft/grad/custom.hpp"
#include "weft/grad/rules/products.hpp"
#include "weft/grad/rules/reduce.hpp"
#include "weft/nn.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Linear rule, const Tensor<T, D>& x,
                    const Tensor<T, D>& weight, const Tensor<T, D>& bias) {
  if (x.rank() == 1) return record(op, rule, x.unsqueeze(0), weight, bias).squeeze(0);
  Recorded y(op, run_linear(constant_of(x), constant_of(weight), constant_of(bias)));
  add_product_edges(y, x, weight.transpose());
  y.from(bias, Unchanged{});
  return y.release();
}

template <class T, class D, class Taps>
Tensor<T, D> record(const char* /*op*/, rule::Resample /*rule*/, const Tensor<T, D>& x,
                    const Taps& first, const Taps& second) {
  const auto product = [](auto value, auto weight) { return weighted_term(value, weight); };
  return second.template resize<T>(first.template resize<Computed<T>>(x, product), product);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Rotary /*rule*/, const Tensor<T, D>& x,
                    const Tensor<T, D>& cos, const Tensor<T, D>& sin) {
  using Features = Tensor<T, D>;
  const std::int64_t pairs = x.size(-1) / 2;
  const auto half = [pairs](const Features& t, std::int64_t which) {
    return t.narrow(-1, t.size(-1) > pairs ? which * pairs : 0, pairs);
  };
  const auto exchanged = [=](const Features& t) { return weft::cat({half(t, 1), half(t, 0)}, -1); };
  // An angle that serves both halves gets the gradient of both.
  const auto by_angle = [=, is_shared = cos.size(-1) == pairs](const Features& g) {
    return is_shared ? half(g, 0) + half(g, 1) : g;
  };
  Recorded y(op, nn::rotary(constant_of(x), constant_of(cos), constant_of(sin)));
  y.from(
      x,
      [=](const Features& g, const Features& c, const Features& s) {
        return nn::rotary(g, c, -(s.size(-1) > pairs ? exchanged(s) : s));
      },
      cos, sin);
  y.from(
      cos, [=](const Features& g, const Features& v) { return by_angle(g * v); }, x);
  y.from(
      sin,
      [=](const Features& g, const Features& v) {
        return by_angle(g * weft::cat({-half(v, 1), half(v, 0)}, -1));
      },
      x);
  return y.release();
}

/// The gradient of a `loss` by its logits is one pass over their `log_softmax`. `count` is what the
/// sum over the samples was divided by.
template <class T, class D>
Tensor<T, D> record(const char* op, rule::CrossEntropy /*rule*/, Tensor<T, D>* loss,
                    const Tensor<T, D>& logits, const Tensor<T, D>& logs,
                    const Tensor<std::int64_t, D>& labels, const Tensor<T, D>& count,
                    const nn::CrossEntropyOptions& options) {
  using Values = Tensor<T, D>;
  const auto pullback = [options](const Values& g, const Values& logarithms,
                                  const Tensor<std::int64_t, D>& wanted, const Values& divisor) {
    const int axis = logarithms.rank() > 1 ? 1 : 0;
    const std::int64_t classes = logarithms.size(axis);
    const double share = options.label_smoothing / static_cast<double>(classes);
    const auto slope = [&](auto by, auto logarithm, auto label, auto own) {
      const auto target =
          where(label == own, constant(static_cast<T>(1 - options.label_smoothing + share)), share);
      return where(label == options.ignore_index, 0, times(by, exp(logarithm) - target));
    };
    return fuse(slope, (g.rank() > 0 ? g.unsqueeze(axis) : g) / divisor, logarithms,
                wanted.unsqueeze(axis),
                along_axis(arange<std::int64_t>(classes, g.device()), axis, logarithms.rank()));
  };
  return with_pullback(op, std::move(*loss), logits, pullback, logs, labels, count);
}

/// The weights of attention, as constants. A query that sees no key has weights of 0.
template <class C, class D, class... Mask>
Tensor<C, D> attention_weights(Tensor<C, D> scores, std::optional<std::int64_t> first_causal_query,
                               const Mask&... mask) {
  constexpr C unseen = -infinity_of<C>;
  if constexpr ((Boolean<ElementOf<Mask>> || ...)) {
    scores = where(mask..., std::move(scores), unseen);
  } else if constexpr (sizeof...(Mask) > 0) {
    scores = where((mask == unseen)..., unseen, std::move(scores));
  }
  if (const auto first = first_causal_query) {
    const auto queries = arange<std::int32_t>(*first, *first + scores.size(-2), 1, scores.device());
    const auto is_later =
        arange<std::int32_t>(scores.size(-1), scores.device()) > queries.unsqueeze(1);
    scores = where(is_later, unseen, std::move(scores));
  }
  if constexpr (sizeof...(Mask) > 0) {
    const auto sees_nothing = fuse_all(
        -1, keepdims, [](auto score) { return score == -infinity_of<C>; }, scores);
    return where(sees_nothing, 0, softmax(std::move(scores)));
  } else {
    return softmax(std::move(scores));
  }
}

/// Attention in ordinary ops, for queries of which the first is number `first_query`. A weight of 0
/// passes no gradient, so the masks need no step of their own.
template <class T, class D, class... Mask>
Tensor<T, D> plain_attention(primitive::Attention attention, std::int64_t first_query,
                             const Tensor<T, D>& q, const Tensor<T, D>& k, const Tensor<T, D>& v,
                             const Mask&... mask) {
  using C = Computed<T>;
  Tensor<C, D> scores = matmul<C>(q * attention.scale, k.transpose());
  if constexpr ((FloatElement<ElementOf<Mask>> || ...)) scores += converted<C>(mask...);
  const OpCall call("attention", scores, mask...);
  const auto first = attention.is_causal ? std::optional(first_query) : std::nullopt;
  auto weights = with_softmax_gradient(
      "attention", attention_weights(constant_of(scores), first, mask...), scores, -1);
  scores = {};
  return matmul(converted<T>(std::move(weights)), v);
}

/// Queries go in blocks where that lets a causal one skip later keys, or where the weights would be
/// far larger than the keys and values. Then each block is a checkpoint.
template <class T, class D, class... Mask>
Tensor<T, D> record(const char* /*op*/, primitive::Attention attention, const Tensor<T, D>& q,
                    const Tensor<T, D>& given_k, const Tensor<T, D>& given_v, const Mask&... mask) {
  // Heads that lie between the tokens would take a product for each text, and not one in all.
  const Tensor<T, D> k = given_k.contiguous();
  const Tensor<T, D> v = given_v.contiguous();
  constexpr std::int64_t most_kept_keys = 512;
  constexpr std::int64_t block = 256;
  const bool recomputes = k.size(-2) > most_kept_keys;
  if (!recomputes && (!attention.is_causal || q.size(-2) <= block))
    return plain_attention(attention, 0, q, k, v, mask...);
  CachedVector<Tensor<T, D>> parts;
  for (std::int64_t first = 0; first < q.size(-2); first += block) {
    const std::int64_t count = std::min(block, q.size(-2) - first);
    const std::int64_t keys =
        attention.is_causal ? std::min(k.size(-2), first + count) : k.size(-2);
    const auto attend = [&](const auto& f, const auto&... added) {
      const auto queries = q.narrow(-2, first, count);
      const auto [some_keys, values] = std::pair(k.narrow(-2, 0, keys), v.narrow(-2, 0, keys));
      return recomputes ? checkpoint(f)(queries, some_keys, values, added...)
                        : f(queries, some_keys, values, added...);
    };
    [[maybe_unused]] const auto part_of = [&](const auto& whole) {
      return whole.narrow(-2, first, count).narrow(-1, 0, keys);
    };
    if constexpr ((Boolean<ElementOf<Mask>> || ...)) {
      parts.push_back(attend([=, seen = kept(part_of(mask...))](const auto&... operands) {
        return plain_attention(attention, first, operands..., seen);
      }));
    } else {
      parts.push_back(attend(
          [=](const auto&... operands) { return plain_attention(attention, first, operands...); },
          part_of(mask)...));
    }
  }
  return concatenate<T, D>(parts, -2);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
