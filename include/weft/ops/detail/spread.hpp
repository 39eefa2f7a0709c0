#pragma once

// Variances: the summed squares of the distances from the mean, over a divisor, and passed through
// `Finish`, which for a standard deviation takes the root.

#include <algorithm>
#include <optional>
#include <type_traits>

#include "weft/ops/detail/mean.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether a result is so small that the rounding of the mean, or a square that vanished, may be a
/// good part of it.
template <class Finish, class R>
inline constexpr auto is_doubtful_spread = [](auto result, auto mean) {
  constexpr R least_share = Limits<R>::epsilon() * 2;
  constexpr R least_variance = Limits<R>::min() / Limits<R>::epsilon();
  const auto least = OnFloats<Finish>::trace("var", mean * mean * least_share + least_variance);
  return !(isfinite(result) & (result > least));
};

/// Among many groups of floats that are no larger than this, some are always doubtful.
inline constexpr std::int64_t tiny_group = 3;

/// A result without the factor that its elements were multiplied by.
template <class Finish>
inline constexpr auto unscaled_spread = [](auto result, auto factor) {
  if constexpr (std::is_same_v<Finish, Sqrt>) {
    return result / factor;
  } else {
    return result / factor / factor;
  }
};

template <class Finish, class T, class D>
class Spread {
  using R = Fractional<Computed<T>>;
  using Input = Tensor<T, D>;

  static constexpr auto is_doubtful = is_doubtful_spread<Finish, R>;

  /// A rolling variance has about as many results as inputs, and each needs room for its mean.
  static constexpr std::int64_t results_at_once = slab_elements<D> / (D::is_host ? 8 : 1);

 public:
  static Tensor<Fractional<T>, D> run(const char* op, const Input& t, const Axes& axes,
                                      std::optional<KeepDims> keep, double correction) {
    const ReductionShapes over(op, t.shape(), axes, keep);
    const Spread spread(std::max(static_cast<double>(over.count) - correction, 0.0));
    auto result = over.allocate<R>(t.device());
    const auto out = over.broadcastable(result);
    if (out.size() <= results_at_once) {
      spread.write(over, t, out);
    } else {
      Slab::for_each(out.shape(), results_at_once, [&](const Slab& slab) {
        const Input part = slab.of(t);
        spread.write(ReductionShapes(over, part.shape()), part, slab.of(out));
      });
    }
    if constexpr (Half<T>) {
      return cast<T>(result);
    } else {
      return result;
    }
  }

 private:
  explicit Spread(double divisor) : divisor_(divisor) {}

  static auto finished(const auto& variance) { return OnFloats<Finish>::trace("var", variance); }

  void write(const ReductionShapes& over, const Input& t, const View<R, D>& out) const {
    if constexpr (!D::is_host || WideInteger<T>) {
      write_carefully(over, t, out);
    } else {
      if (std::is_same_v<R, float> && over.count <= tiny_group)
        return write_carefully(over, t, out);
      const auto means = two_passes<R>(over, out, placeholder<0, Input>(), t);
      // Short integers are summed exactly.
      if constexpr (FloatElement<T> || sizeof(T) >= sizeof(std::int32_t)) {
        const auto careful = [&](const auto&... parts) { return second_opinion(parts...); };
        redo_where(over, t, is_doubtful, careful, out, over.broadcastable(means));
      }
    }
  }

  /// The first element of each group.
  static View<const T, D> firsts(const ReductionShapes& over, const Input& t) {
    return make_view(Access::input(t).data, Layout(over.kept.shape(), t.strides()), t.device());
  }

  /// Most doubtful groups are constant, or hold a NaN or an infinity. One quick pass settles those.
  [[nodiscard]] Tensor<R, D> second_opinion(const ReductionShapes& over, const Input& t,
                                            const View<R, D>& rough,
                                            const View<R, D>& means) const {
    const auto halved = [](const auto& x) { return as_type<R>(x) * R{0.5}; };
    // A negative result stands for one that is still in doubt.
    const auto settled = [&](auto reach, auto result, auto mean) {
      return where(reach == 0, divisor_ > 0 ? R{0} : nan_of<R>,
                   where(isfinite(reach), where(is_doubtful(result, mean), -1, result), nan_of<R>));
    };
    auto results = over.run<R, Maximum, R>(
        abs(halved(placeholder<0, Input>()) - placeholder<1, Tensor<R, D>>()), Identity{}, t,
        fuse(halved, firsts(over, t)));
    results = fuse(settled, std::move(results), rough, means);
    const auto careful = [&](const ReductionShapes& shapes, const Input& part, const auto&) {
      auto better = shapes.allocate<R>(t.device());
      write_carefully(shapes, part, shapes.broadcastable(better));
      return better;
    };
    redo_where(
        over, t, [](auto result) { return result < 0; }, careful, over.broadcastable(results));
    return results;
  }

  /// Floats are widened. What has no wider type is measured from the first of its group.
  void write_carefully(const ReductionShapes& over, const Input& t, const View<R, D>& out) const {
    const auto x = placeholder<0, Input>();
    if constexpr (sizeof(T) < sizeof(std::int32_t) || std::is_same_v<T, float>) {
      two_passes<double>(over, out, x, t);
    } else {
      if (t.size() == 0) return out.fill(nan_of<R>);
      const auto first = firsts(over, t);
      if constexpr (IntegerElement<T>) {
        two_passes<double>(over, out, difference(x, placeholder<1, Input>()), t, first);
      } else {
        const auto scales = over.run<T, Maximum, T>(abs(x), scale_for_squares, t);
        const auto scale = over.broadcastable(scales);
        const auto by = placeholder<2, Input>();
        two_passes<double>(over, out, x * by - placeholder<1, Input>() * by, t, first, scale);
        fuse_into(out, unscaled_spread<Finish>, out, scale);
      }
    }
  }

  /// Writes the results for some traced `values`, and returns their means.
  template <class C, Traced E, Source... Sources>
  // NOLINTNEXTLINE(modernize-use-nodiscard)
  Tensor<C, D> two_passes(const ReductionShapes& over, const View<R, D>& out, const E& values,
                          const Sources&... sources) const {
    auto means = over.run<C, Add, FloatTotal<ElementOf<E>, C>>(
        values, divided_by(static_cast<double>(over.count)), sources...);
    const auto distance = as_type<C>(values) - placeholder<sizeof...(Sources), Tensor<C, D>>();
    const auto finish = [&](auto total) { return finished(as_type<double>(total) / divisor_); };
    over.run_into<Add, C>(out, Arithmetic<Square>::trace(over.op, distance), finish, sources...,
                          over.broadcastable(means));
    return means;
  }

  double divisor_;
};

}  // namespace weft::detail::inline WEFT_ISA
