#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <optional>
#include <utility>

#include "weft/nn/attention_blocks.hpp"

namespace weft::nn {

/// The options of `attention`.
struct AttentionOptions {
  /// Whether query `i` sees only the keys up to `i`.
  bool causal = false;
  /// The factor of the scores. By default it is one over the root of the number of features.
  std::optional<double> scale = std::nullopt;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// The heads of `t` as an axis of groups and one within each group, for grouped-query attention. A
/// `t` without the queries' number of `heads` has size 1 within a group.
template <class T, class D>
Tensor<T, D> in_groups(const Tensor<T, D>& t, std::int64_t heads, std::int64_t groups) {
  if (t.rank() < 3) return t;
  if (t.size(-3) != heads) return t.unsqueeze(-3);
  return t.unfold(-3, heads / groups, heads / groups).movedim(-1, -3);
}

/// Checks the shapes, and returns the result's, with the number of groups of heads, or 0 if they
/// are not grouped.
inline std::pair<Shape, std::int64_t> attention_shape(const Shape& q, const Shape& k,
                                                      const Shape& v) {
  constexpr const char* op = "attention";
  for (const auto& [name, shape] : {std::pair{"query", &q}, {"key", &k}, {"value", &v}}) {
    require_rank(op, name, *shape, 2, max_rank - 1, "[..., tokens, features]");
  }
  if (q[-1] != k[-1])
    fail<ShapeError>("{}: the queries {} and keys {} differ in their features", op, q, k);
  if (k[-2] != v[-2])
    fail<ShapeError>("{}: the keys {} and values {} differ in their tokens", op, k, v);
  const auto collapse_matrices = [](Shape shape) {
    shape[-1] = shape[-2] = 1;
    return shape;
  };
  Shape shared = broadcast(op, collapse_matrices(k), collapse_matrices(v));
  std::int64_t groups = 0;
  if (q.rank() > 2 && shared.rank() > 2 && q[-3] > 1 && shared[-3] > 1 && q[-3] != shared[-3]) {
    groups = std::exchange(shared[-3], 1);
    if (q[-3] % groups != 0) {
      fail<ShapeError>("{}: {} heads of keys do not divide {} heads of queries", op, groups, q[-3]);
    }
  }
  Shape shape = broadcast(op, collapse_matrices(q), shared);
  shape[-2] = q[-2];
  shape[-1] = v[-1];
  return {shape, groups};
}

template <class T, class D, class... Mask>
Tensor<T, D> scaled_dot_product_attention(const Tensor<T, D>& q, const Tensor<T, D>& k,
                                          const Tensor<T, D>& v,
                                          const nn::AttentionOptions& options,
                                          const Mask&... mask) {
  constexpr const char* op = "attention";
  common_device(op, q, k, v, mask...);
  const auto [shape, groups] = attention_shape(q.shape(), k.shape(), v.shape());
  Shape scores = shape;
  scores[-1] = k.size(-2);
  (require_broadcast_to(op, mask.shape(), scores), ...);
  const double scale =
      options.scale.value_or(1 / std::sqrt(std::max<double>(static_cast<double>(q.size(-1)), 1)));
  if (!is_finite(scale)) fail<ValueError>("{}: the scale is {}, but must be finite", op, scale);
  if (k.size(-2) == 0 || Layout(shape).size() == 0) return filled(op, shape, T{0}, q.device());

  const auto grouped = [heads = groups > 0 ? shape[-3] : 0, count = groups](const auto& t) {
    return count > 0 ? in_groups(t, heads, count) : t;
  };
  Shape whole_batch = shape;
  whole_batch[-1] = q.size(-1);
  const primitive::Attention attention{scale, options.causal};
  if (is_differentiated(q, k, v, mask...)) {
    return recorded<Tensor<T, D>>(op, attention, grouped(q.expand(whole_batch)), grouped(k),
                                  grouped(v), grouped(mask.expand(scores))...)
        .reshape(shape);
  }
  auto result = Access::allocate<T>(op, shape, q.device());
  run_primitive(attention, q.device(), grouped(result), grouped(q.expand(whole_batch)), grouped(k),
                grouped(v), grouped(mask.expand(scores))...);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `softmax(q @ k.T * scale) @ v` of `[..., heads, tokens, features]`, in the type of `q` and with
/// its tokens and the features of `v`. The keys and values may have fewer heads, each of which then
/// serves some neighbouring heads of the queries. Throws `ShapeError` if the shapes do not fit, and
/// `ValueError` for a scale that is not finite.
template <detail::Source A, detail::Source K, detail::Source V>
[[nodiscard]] detail::Like<A> attention(A&& q, K&& k, V&& v, const AttentionOptions& options = {}) {
  const detail::LetGoOnReturn<A, K, V> operands(__func__, q, k, v);
  detail::require_layer_operands("attention", tensor_of(q), k, v);
  return detail::scaled_dot_product_attention(tensor_of(q), tensor_of(k), tensor_of(v), options);
}

/// `softmax(q @ k.T * scale) @ v` under a `mask`, with the type, shape and errors of `attention`
/// without one. The mask is true where a query sees a key, or is floats that are added to the
/// scores; a query that sees no key gives zeros. Throws `ShapeError` unless the mask broadcasts to
/// the scores.
template <detail::Source A, detail::Source K, detail::Source V, detail::Source Mask>
[[nodiscard]] detail::Like<A> attention(A&& q, K&& k, V&& v, Mask&& mask,
                                        const AttentionOptions& options = {}) {
  const detail::LetGoOnReturn<A, K, V, Mask> operands(__func__, q, k, v, mask);
  using M = detail::ElementOf<Mask>;
  WEFT_REQUIRE(detail::Boolean<M> || FloatElement<M>,
               "weft: an attention mask is bool, or floats to add; use cast<bool>()");
  detail::require_layer_operands("attention", tensor_of(q), k, v);
  return detail::scaled_dot_product_attention(tensor_of(q), tensor_of(k), tensor_of(v), options,
                                              tensor_of(mask));
}

}  // namespace weft::nn::inline WEFT_ISA
