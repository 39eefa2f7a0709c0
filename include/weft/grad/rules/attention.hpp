#pragma once

// The gradient of attention, which is that of two products and a softmax.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/grad/custom.hpp"
#include "weft/grad/rules/reduce.hpp"
#include "weft/nn.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// Attention in ordinary ops, for a block of queries.
template <class T, class D>
struct PlainAttention {
  using C = Computed<T>;
  static constexpr const char* op = "attention";

  /// A weight of 0 passes no gradient, so the masks need no step of their own.
  template <class... Mask>
  Tensor<T, D> operator()(const Tensor<T, D>& q, const Tensor<T, D>& k, const Tensor<T, D>& v,
                          const Mask&... mask) const {
    Tensor<C, D> scores = matmul<C>(q * attention.scale, k.transpose());
    if constexpr ((FloatElement<ElementOf<Mask>> || ...)) scores += converted<C>(mask...);
    const OpCall call(op, scores, mask...);
    auto weights = with_softmax_gradient(op, weights_of(constant_of(scores), mask...), scores, -1);
    scores = {};
    return matmul(converted<T>(std::move(weights)), v);
  }

  /// A query that sees no key has weights of 0.
  template <class... Mask>
  [[nodiscard]] Tensor<C, D> weights_of(Tensor<C, D> scores, const Mask&... mask) const {
    constexpr C unseen = -infinity_of<C>;
    if (!is_spoilt.empty())
      scores = where(is_spoilt.narrow(-1, 0, scores.size(-1)), nan_of<C>, std::move(scores));
    if constexpr ((Boolean<ElementOf<Mask>> || ...)) {
      scores = where(mask..., std::move(scores), unseen);
    } else if constexpr (sizeof...(Mask) > 0) {
      scores = where((mask == unseen)..., unseen, std::move(scores));
    }
    if (attention.is_causal) {
      const D& device = scores.device();
      const auto queries =
          arange<std::int32_t>(first_query, first_query + scores.size(-2), 1, device);
      const auto is_later = arange<std::int32_t>(scores.size(-1), device) > queries.unsqueeze(1);
      scores = where(is_later, unseen, std::move(scores));
    }
    if constexpr (sizeof...(Mask) > 0) {
      const auto is_unseen = [](auto score) { return score == -infinity_of<C>; };
      const auto sees_nothing = fuse_all(-1, keepdims, is_unseen, scores);
      return where(sees_nothing, 0, softmax(std::move(scores)));
    } else {
      return softmax(std::move(scores));
    }
  }

  primitive::Attention attention;
  std::int64_t first_query = 0;
  /// The keys that were not finite, or whose values were not, as a row. It may be empty for none.
  Tensor<bool, D> is_spoilt;
};

/// Queries go in blocks where that lets a causal one skip later keys, or where the weights would be
/// far larger than the keys and values. Then each block is a checkpoint.
template <class T, class D, class... Mask>
Tensor<T, D> attended_in_blocks(PlainAttention<T, D> plain, const Tensor<T, D>& q,
                                const Tensor<T, D>& k, const Tensor<T, D>& v, const Mask&... mask) {
  constexpr std::int64_t most_kept_keys = 512;
  constexpr std::int64_t block = 256;
  const bool is_causal = plain.attention.is_causal;
  const bool recomputes = k.size(-2) > most_kept_keys;
  if (!recomputes && (!is_causal || q.size(-2) <= block)) return plain(q, k, v, mask...);
  CachedVector<Tensor<T, D>> parts;
  for (std::int64_t first = 0; first < q.size(-2); first += block) {
    plain.first_query = first;
    const std::int64_t count = std::min(block, q.size(-2) - first);
    const std::int64_t seen = is_causal ? std::min(k.size(-2), first + count) : k.size(-2);
    const auto queries = q.narrow(-2, first, count);
    const auto keys = k.narrow(-2, 0, seen);
    const auto values = v.narrow(-2, 0, seen);
    const auto attend = [&](const auto& f, const auto&... added) {
      return recomputes ? checkpoint(f)(queries, keys, values, added...)
                        : f(queries, keys, values, added...);
    };
    [[maybe_unused]] const auto part_of = [&](const auto& whole) {
      return whole.narrow(-2, first, count).narrow(-1, 0, seen);
    };
    if constexpr ((Boolean<ElementOf<Mask>> || ...)) {
      parts.push_back(attend([plain, sees = kept(part_of(mask...))](const auto&... operands) {
        return plain(operands..., sees);
      }));
    } else {
      parts.push_back(attend(plain, part_of(mask)...));
    }
  }
  return concatenate<T, D>(parts, -2);
}

/// A product would spread a NaN or an infinity from a hidden key or value. So those become 0, and
/// only the queries that see them get NaN. The keys and the values are made row-major in any case,
/// since heads that lie between the tokens would take a product for each text.
template <class T, class D, class... Mask>
Tensor<T, D> record(const char* op, primitive::Attention attention, const Tensor<T, D>& q,
                    const Tensor<T, D>& k, const Tensor<T, D>& v, const Mask&... mask) {
  const bool hides = attention.is_causal || sizeof...(Mask) > 0;
  if (!hides || !(may_hold(op, is_not_finite, k) || may_hold(op, is_not_finite, v)))
    return attended_in_blocks<T, D>({attention, 0, {}}, q, k.contiguous(), v.contiguous(), mask...);
  const auto cleaned = [op](const Tensor<T, D>& t) {
    const auto finite = [](auto x) { return where(isfinite(x), x, 0); };
    return with_pullback(op, fuse(finite, constant_of(t)), t, Unchanged{});
  };
  const auto is_spoilt =
      (fuse_any(-1, is_not_finite, k) | fuse_any(-1, is_not_finite, v)).unsqueeze(-2);
  return attended_in_blocks<T, D>({attention, 0, is_spoilt}, q, cleaned(k), cleaned(v), mask...);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
