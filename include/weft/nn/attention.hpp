#pragma once

// A slab of queries meets a block of keys at a time, so only those scores are ever held. Each block
// is weighed against the largest score so far, and what came before is scaled down to match.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/layer.hpp"
#include "weft/ops/create/ranges.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::nn {

struct AttentionOptions {
  /// Whether query `i` sees only the keys up to `i`.
  bool causal = false;
  /// If it is not given, it is one over the root of the number of features.
  std::optional<double> scale = std::nullopt;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// The operands broadcast against one another before their last two axes. `Mask` is one or none.
template <class T, class D, class... Mask>
class Attention {
  using C = Computed<T>;
  using Sums = Tensor<C, D>;
  static constexpr const char* op = "attention";
  static constexpr C unseen = -infinity_of<C>;

  /// The scores that are held at once. On the CPU they stay in each core's L2 cache.
  static constexpr std::int64_t held_scores = slab_elements<D> / 2;
  /// Enough to repay packing a block of keys.
  static constexpr std::int64_t least_queries = D::is_host ? 128 : 1;

 public:
  Attention(const Tensor<T, D>& k, const Tensor<T, D>& v, bool is_causal, double scale)
      : k_(k), v_(v), is_causal_(is_causal), scale_(static_cast<C>(scale)) {}

  void run(const View<T, D>& out, const Tensor<T, D>& q, const Mask&... mask) const {
    const std::int64_t keys = k_.size(-2);
    Shape queries = out.shape();
    queries[-1] = 1;
    const std::int64_t width = std::max({keys, q.size(-1), v_.size(-1)});
    const std::int64_t limit = std::max(held_scores / width, least_queries);
    const std::int64_t slabs = Slab::count(queries, limit);
    const auto body = [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) {
        const Slab slab(queries, limit, first);
        attend(slab, slab.of(out), slab.of(q), slab.of(mask)...);
      }
    };
    if constexpr (std::is_same_v<D, Cpu>) {
      parallel_for(slabs, work_of(Layout(queries).size(), work_of(keys, size_of_a_score)), body);
    } else {
      body(0, slabs);
    }
  }

 private:
  static constexpr std::int64_t size_of_a_score = 32;

  /// The keys or values of a slab's heads.
  static Tensor<T, D> heads_of(const Slab& slab, Tensor<T, D> t) {
    for (int axis = -t.rank(); axis < -2; ++axis) {
      if (t.size(axis) > 1) t = t.narrow(axis, slab.start(axis), slab.shape()[axis]);
    }
    return t;
  }

  /// Hides the keys that come after their query. The first query is `lead` keys into the block.
  static void hide_later(Sums& scores, std::int64_t lead) {
    const std::int64_t first = std::max<std::int64_t>(lead + 1, 0);
    const std::int64_t count = scores.size(-1) - first;
    if (count <= 0) return;
    const auto part = Access::output_view(scores).narrow(-1, first, count);
    const auto positions = [&](std::int64_t start, std::int64_t size) {
      return arange<std::int32_t>(start, start + size, 1, scores.device());
    };
    fuse_into(
        part, [](auto score, auto query, auto key) { return where(key > query, unseen, score); },
        part, positions(lead, scores.size(-2)).unsqueeze(1), positions(first, count));
  }

  /// The scores of a block, and the positive factor that they still lack.
  [[nodiscard]] std::pair<Sums, C> scores_of(const Tensor<T, D>& q, const Tensor<T, D>& k,
                                             const Mask&... mask) const {
    Sums scores = multiplied<C>(op, q, k.transpose());
    if (sizeof...(Mask) == 0 && scale_ > 0) return {std::move(scores), scale_};
    const auto masked = [scale = scale_](auto score, [[maybe_unused]] auto... given) {
      if constexpr ((Boolean<ElementOf<Mask>> || ...)) {
        return where(given..., score * scale, unseen);
      } else if constexpr (sizeof...(Mask) > 0) {
        // Adding minus infinity would not hide a score that is NaN or infinite.
        const auto added = cast<C>(given...);
        return where(added == unseen, unseen, score * scale + added);
      } else {
        return score * scale;
      }
    };
    return {fuse(masked, std::move(scores), mask...), 1};
  }

  /// For each of the `values`, leaves their weighted sum in `sums`. Returns the sum of the weights.
  [[nodiscard]] Sums weigh(const Slab& slab, const Tensor<T, D>& q,
                           std::span<const Tensor<T, D>> values, std::span<Sums> sums,
                           const Mask&... mask) const {
    const Tensor<T, D> k = heads_of(slab, k_);
    const std::int64_t keys = values[0].size(-2);
    const std::int64_t block = ceil_div(held_scores, AxisSet::all().count(slab.shape()));
    Sums top;
    Sums total;
    for (std::int64_t first = 0; first < keys; first += block) {
      const std::int64_t count = std::min(block, keys - first);
      auto [scores, scale] =
          scores_of(q, k.narrow(-2, first, count), mask.narrow(-1, first, count)...);
      if (is_causal_) hide_later(scores, slab.start(-2) - first);
      Sums new_top = (max)(scores, -1, keepdims) * scale;
      if (first > 0) new_top = maximum(std::move(new_top), top);
      // A query that has seen no key yet takes nothing from its scores.
      const Sums shift = where(new_top == unseen, 0, new_top);
      Sums weights = fuse([by = scale](auto score, auto less) { return exp(score * by - less); },
                          std::move(scores), shift);
      const Sums fade = first > 0 ? exp(std::move(top) - shift) : Sums();
      const auto carry = [&](Sums& all, Sums fresh) {
        const auto joined = [](auto added, auto old, auto by) { return added + old * by; };
        all = first > 0 ? fuse(joined, std::move(fresh), all, fade) : std::move(fresh);
      };
      carry(total, sum(weights, -1, keepdims));
      const Tensor<T, D> rounded = converted<T>(std::move(weights));
      for (std::size_t i = 0; i < values.size(); ++i)
        carry(sums[i], multiplied<C>(op, rounded, values[i].narrow(-2, first, count)));
      top = std::move(new_top);
    }
    return total;
  }

  WEFT_NOINLINE void attend(const Slab& slab, const View<T, D>& out, const Tensor<T, D>& q,
                            const Mask&... mask) const {
    Tensor<T, D> v = heads_of(slab, v_);
    if (is_causal_) v = v.narrow(-2, 0, std::min(v.size(-2), slab.start(-2) + out.size(-2)));
    if constexpr (D::is_host) {
      Sums sums;
      const Sums total = weigh(slab, q, {&v, 1}, {&sums, 1}, mask...);
      fuse_into(
          out, [](auto sum, auto by) { return cast<T>(where(by == 0, 0, sum / by)); }, sums, total);
      if (!has_non_finite(op, out)) return;
    }
    attend_carefully(slab, out, q, distinct(v, AxisSet::before(v.rank() - 2)), mask...);
  }

  /// A product turns a NaN or an infinity of weight 0 into NaN, and its sums may overflow. So the
  /// finite values are weighed apart, shrunk if they are large, and two more products tell whether
  /// any weight falls on an infinity of either sign. A NaN counts as both.
  void attend_carefully(const Slab& slab, const View<T, D>& out, const Tensor<T, D>& q,
                        const Tensor<T, D>& v, const Mask&... mask) const {
    const auto finite = [](auto x) { return where(isfinite(x), cast<C>(x), 0); };
    const auto factor_for = [factor = static_cast<C>(shrinkage(v.size(-2)))](auto largest) {
      return where(largest > Limits<C>::max() * factor, constant(factor), 1);
    };
    const Sums factor = fuse(factor_for, fuse_max([&](auto x) { return abs(finite(x)); }, v));
    const auto reaching = [&](C end) {
      return fuse([end](auto x) { return cast<T>(isnan(x) | (cast<C>(x) == end)); }, v);
    };
    const std::array values{
        fuse([&](auto x, auto by) { return cast<T>(finite(x) * by); }, v, factor),
        reaching(infinity_of<C>), reaching(unseen)};
    std::array<Sums, std::tuple_size_v<decltype(values)>> sums;
    const Sums total = weigh(slab, q, values, sums, mask...);
    const auto result = [](auto sum, auto above, auto below, auto weight, auto by) {
      // Rounding may take a mean just beyond its largest value.
      const auto most = static_cast<C>(Limits<T>::max());
      const auto mean = where(weight == 0, 0, clamp(sum / weight / by, -most, most));
      return cast<T>(mean + where(above > 0, constant(infinity_of<C>), 0) +
                     where(below > 0, constant(unseen), 0));
    };
    fuse_into(out, result, sums[0], sums[1], sums[2], total, factor);
  }

  const Tensor<T, D>& k_;
  const Tensor<T, D>& v_;
  bool is_causal_;
  C scale_;
};

/// The heads of `t` as an axis of groups and one within each group, if it has as many as the
/// queries.
template <class T, class D>
Tensor<T, D> in_groups(const Tensor<T, D>& t, std::int64_t heads, std::int64_t groups) {
  if (t.rank() < 3) return t;
  if (t.size(-3) != heads) return t.unsqueeze(-3);
  return t.unfold(-3, heads / groups, heads / groups).movedim(-1, -3);
}

/// Checks the shapes, and returns the result's, with the number of groups of heads.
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
  const auto batch_of = [](Shape shape) {
    shape[-1] = shape[-2] = 1;
    return shape;
  };
  Shape shared = broadcast(op, batch_of(k), batch_of(v));
  std::int64_t groups = 0;
  if (q.rank() > 2 && shared.rank() > 2 && q[-3] > 1 && shared[-3] > 1 && q[-3] != shared[-3]) {
    groups = std::exchange(shared[-3], 1);
    if (q[-3] % groups != 0) {
      fail<ShapeError>("{}: {} heads of keys do not divide {} heads of queries", op, groups, q[-3]);
    }
  }
  Shape shape = broadcast(op, batch_of(q), shared);
  shape[-2] = q[-2];
  shape[-1] = v[-1];
  return {shape, groups};
}

template <class T, class D, class... Mask>
Tensor<T, D> attended(const Tensor<T, D>& q, const Tensor<T, D>& k, const Tensor<T, D>& v,
                      const nn::AttentionOptions& options, const Mask&... mask) {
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

  auto result = Access::allocate<T>(op, shape, q.device());
  const auto grouped = [heads = groups > 0 ? shape[-3] : 0, count = groups](const auto& t) {
    return count > 0 ? in_groups(t, heads, count) : t;
  };
  Shape whole_batch = shape;
  whole_batch[-1] = q.size(-1);
  const auto keys = grouped(k);
  const auto values = grouped(v);
  const auto queries = grouped(q.expand(whole_batch));
  const auto out = grouped(result);
  using Kernels = LayerKernels<T, D>;
  if constexpr (Kernels::are_there) {
    if (Kernels::attention(out, queries, keys, values, scale, options.causal,
                           grouped(mask.expand(scores))...)) {
      return result;
    }
  }
  Attention<T, D, Mask...>(keys, values, options.causal, scale)
      .run(Access::output_view(out), queries, grouped(mask.expand(scores))...);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `softmax(q @ k.T * scale) @ v` of `[..., heads, tokens, features]`. The keys and values may have
/// fewer heads, each of which then serves some neighbouring heads of the queries.
template <detail::Source A, detail::Source K, detail::Source V>
[[nodiscard]] detail::Like<A> attention(A&& q, K&& k, V&& v, const AttentionOptions& options = {}) {
  const detail::LetGoOnReturn<A, K, V> operands(q, k, v);
  detail::require_layer_operands("attention", tensor_of(q), k, v);
  return detail::attended(tensor_of(q), tensor_of(k), tensor_of(v), options);
}

/// The `mask` broadcasts to the scores. It is true where a query sees a key, or else is added to
/// them. A query that sees no key gives zeros.
template <detail::Source A, detail::Source K, detail::Source V, detail::Source Mask>
[[nodiscard]] detail::Like<A> attention(A&& q, K&& k, V&& v, Mask&& mask,
                                        const AttentionOptions& options = {}) {
  const detail::LetGoOnReturn<A, K, V, Mask> operands(q, k, v, mask);
  using M = detail::ElementOf<Mask>;
  WEFT_REQUIRE(detail::Boolean<M> || FloatElement<M>,
               "weft: an attention mask is bool, or floats to add; use cast<bool>()");
  detail::require_layer_operands("attention", tensor_of(q), k, v);
  return detail::attended(tensor_of(q), tensor_of(k), tensor_of(v), options, tensor_of(mask));
}

}  // namespace weft::nn::inline WEFT_ISA
