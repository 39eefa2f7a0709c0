#pragma once

// Attention with an online softmax. A slab of queries meets a block of keys at a time, so only
// those scores are ever held. Each block is weighed against the largest score so far, and what came
// before is scaled down to match.

#include <algorithm>
#include <array>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/layer.hpp"
#include "weft/ops/create/ranges.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Attention, a block of scores at a time. The operands broadcast against one another before their
/// last two axes. `Mask` is one or none.
template <class T, class D, class... Mask>
class BlockedAttention {
  using C = Computed<T>;
  using Sums = Tensor<C, D>;
  static constexpr const char* op = "attention";
  static constexpr C unseen = -infinity_of<C>;

  /// The number of scores that are held at once. On the CPU they stay in each core's L2 cache.
  static constexpr std::int64_t held_scores = slab_elements<D> / 2;

 public:
  BlockedAttention(primitive::Attention options, const Tensor<T, D>& k, const Tensor<T, D>& v)
      : k_(k), v_(v), is_causal_(options.is_causal), scale_(static_cast<C>(options.scale)) {}

  /// Calls `attend` with each slab, of at least `least_queries`, and with its part of each tensor.
  template <class Attend>
  void for_each_slab(std::int64_t least_queries, const Tensor<T, D>& out, const Tensor<T, D>& q,
                     const Attend& attend, const Mask&... mask) const {
    constexpr std::int64_t cost_of_a_score = 32;
    const std::int64_t keys = k_.size(-2);
    Shape queries = out.shape();
    queries[-1] = 1;
    const std::int64_t width = std::max({keys, q.size(-1), v_.size(-1)});
    const std::int64_t limit = std::max(held_scores / width, least_queries);
    const primitive::Tasks slabs{Slab::count(queries, limit), Layout(queries).size(),
                                 keys * cost_of_a_score};
    run_primitive(slabs, q.device(), [&](std::int64_t first, std::int64_t last) {
      for (; first < last; ++first) {
        const Slab slab(queries, limit, first);
        attend(slab, slab.of(Access::output_view(out)), slab.of(q), slab.of(mask)...);
      }
    });
  }

  /// Writes a slab's results by the plain formula, which is right wherever they are finite.
  WEFT_NOINLINE void attend_quickly(const Slab& slab, const View<T, D>& out, const Tensor<T, D>& q,
                                    const Mask&... mask) const {
    const Tensor<T, D> v = values_of(slab);
    Sums sums;
    const Sums total = weigh(slab, q, {&v, 1}, {&sums, 1}, mask...);
    fuse_into(
        out, [](auto sum, auto by) { return cast<T>(where(by == 0, 0, sum / by)); }, sums, total);
  }

  /// Writes a slab's results whatever the values are. A product turns a NaN or an infinity of
  /// weight 0 into NaN, and its sums may overflow. So the finite values are weighed apart, shrunk
  /// if they are large, and two more products tell whether any weight falls on an infinity of
  /// either sign. A NaN counts as both.
  WEFT_NOINLINE void attend_carefully(const Slab& slab, const View<T, D>& out,
                                      const Tensor<T, D>& q, const Mask&... mask) const {
    const Tensor<T, D> v = distinct(values_of(slab), AxisSet::before(v_.rank() - 2));
    const auto finite = [](auto x) { return where(isfinite(x), cast<C>(x), 0); };
    const auto factor_for = [factor = static_cast<C>(overflow_scale(v.size(-2)))](auto largest) {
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

 private:
  /// The values that a slab's queries can see.
  [[nodiscard]] Tensor<T, D> values_of(const Slab& slab) const {
    const Tensor<T, D> v = heads_of(slab, v_);
    return is_causal_ ? v.narrow(-2, 0, std::min(v.size(-2), slab.start(-2) + slab.shape()[-2]))
                      : v;
  }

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
    const std::int64_t block = ceil_div(held_scores, element_count(slab.shape()));
    Sums top;
    Sums total;
    for (std::int64_t first = 0; first < keys; first += block) {
      const std::int64_t count = std::min(block, keys - first);
      auto [scores, scale] =
          scores_of(q, k.narrow(-2, first, count), mask.narrow(-1, first, count)...);
      if (is_causal_) hide_later(scores, slab.start(-2) - first);
      Sums new_top = (max)(scores, -1, keepdims) * scale;
      if (first > 0) new_top = maximum(std::move(new_top), top);
      // A query that has seen no key yet subtracts 0 from its scores, since minus infinity less
      // itself is NaN.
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

  const Tensor<T, D>& k_;
  const Tensor<T, D>& v_;
  bool is_causal_;
  C scale_;
};

template <class D, class T, class... Mask>
void by_default(primitive::Attention attention, const D& /*device*/, const Tensor<T, D>& out,
                const Tensor<T, D>& q, const Tensor<T, D>& k, const Tensor<T, D>& v,
                const Mask&... mask) {
  const BlockedAttention<T, D, Mask...> blocks(attention, k, v);
  blocks.for_each_slab(
      1, out, q, [&](const auto&... slab) { blocks.attend_carefully(slab...); }, mask...);
}

}  // namespace weft::detail::inline WEFT_ISA
