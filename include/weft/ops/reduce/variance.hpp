#pragma once

// The variance, for every op that takes one, as passes over TADs (the sub-tensors that span the
// reduced axes): the mean, and then the squared distances from it. The few variances that may have
// overflowed, vanished or lost their digits are taken again with more care.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/reduce/mean.hpp"

namespace weft::detail::inline WEFT_ISA {

/// What distances are measured from.
enum class Centre { mean, zero };

/// The `mean` and `variance`, in double, of `values` that stand for `x * scale - origin` and whose
/// sums can neither overflow, vanish nor cancel.
template <class Scale, class Origin, class Values, class Average, class Squares>
struct Moments {
  Scale scale;
  Origin origin;
  Values values;
  Average mean;
  Squares variance;
};

template <class... Es>
Moments(Es...) -> Moments<Es...>;

/// The steps of the quick and the careful variance of each TAD of `x`. Both divide by the count
/// less a `correction`.
template <Nans Gaps, Centre From, class D, class E>
class VarianceSteps {
  using T = ElementOf<E>;

 public:
  VarianceSteps(const Recorder<D>& over, const E& x, double correction)
      : over_(over), x_(x), correction_(correction) {}

  template <class C, class Values>
  [[nodiscard]] auto centre_of(const Values& values) const {
    if constexpr (From == Centre::zero) {
      return constant(C{0});
    } else {
      return over_.stored(average<C, FloatTotal<ElementOf<Values>, C>, Gaps>(over_, x_, values));
    }
  }

  /// The variance of `values`, in the type of their `centre`.
  template <class M, class Values, class C = ElementOf<M>>
  [[nodiscard]] auto around(const M& centre, const Values& values) const {
    const auto divisor = [less = correction_](auto count) {
      if constexpr (Gaps == Nans::skipped) {
        return where(count > std::max(less, 0.0), count - less, nan_of<double>);
      } else {
        return std::max(count - less, 0.0);
      }
    };
    const auto squares = Arithmetic<Square>::trace(over_.op, as_type<C>(values) - centre);
    return average<C, C, Gaps>(over_, x_, squares, divisor);
  }

  template <class C>
  [[nodiscard]] auto least() const {
    using Pick = std::conditional_t<Gaps == Nans::skipped, SkippingNan<Lesser>, Minimum>;
    return over_.template run<C, Pick, C>(x_, Identity{});
  }

  template <class C>
  [[nodiscard]] auto largest() const {
    using Pick = std::conditional_t<Gaps == Nans::skipped, SkippingNan<Larger>, Maximum>;
    return over_.template run<C, Pick, C>(x_, Identity{});
  }

  /// The `Moments` by the slow, safe way. Floats and short types are widened to double. Other
  /// integers are measured from the least of their TAD, and doubles are also scaled.
  [[nodiscard]] auto carefully() const {
    const auto moments = [&](const auto& scale, const auto& origin, const auto& values) {
      const auto mean = centre_of<double>(values);
      return Moments{scale, origin, values, mean, around(mean, values)};
    };
    if constexpr (sizeof(T) < sizeof(std::int32_t) || std::is_same_v<T, float>) {
      return moments(1.0, 0.0, x_);
    } else if constexpr (IntegerElement<T>) {
      const auto origin = least<T>();
      return moments(1.0, origin, difference(x_, origin));
    } else {
      const auto low = least<T>();
      const auto scale = over_.stored(ScaleForSquares<T>{}(maximum(-low, largest<T>())));
      if constexpr (From == Centre::zero) {
        return moments(scale, 0.0, x_ * scale);
      } else {
        const auto origin = over_.stored(low * scale);
        return moments(scale, origin, x_ * scale - origin);
      }
    }
  }

 private:
  const Recorder<D>& over_;
  E x_;
  double correction_;
};

/// Constant folding: an expression of constants alone as one constant, and any other as it is.
template <class T, class Node>
auto folded(const Expression<T, Node>& traced) {
  if constexpr (FactsOf<Node>::varies == Varies::never) {
    return constant<T>(Formula{traced.node}());
  } else {
    return traced;
  }
}

/// Whether a `spread`, which is `Finish` of a quick variance, may have overflowed or vanished, or
/// is so small beside the `mean` that the mean's rounding matters: the variance is under
/// `least_share` times the mean's square.
template <class Finish, class M, class S, class C = ElementOf<S>>
auto is_doubtful(const M& mean, const S& spread, C least_share) {
  constexpr C least_variance = Limits<C>::min() / Limits<C>::epsilon();
  const auto least =
      OnFloats<Finish>::trace("var", folded(folded(mean * mean) * least_share) + least_variance);
  return !(isfinite(spread) & folded(spread > least));
}

/// The rule for `Finish` of the variance.
template <class Finish, Nans Gaps = Nans::passed_on>
class Variance {
 public:
  template <class T>
  using Result = Fractional<RealOf<T>>;

  explicit Variance(double correction) : correction_(correction) {}

  [[nodiscard]] double correction() const { return correction_; }

  /// The variance of complex numbers is the sum of the variances of their two parts.
  template <class D, ComplexArg E>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& z) const {
    const auto of_part = [&](const auto& part) {
      if constexpr (Gaps == Nans::skipped) {
        return run(over, where(isnan(z), nan_of<RealOf<ElementOf<E>>>, part));
      } else {
        return run(over, part);
      }
    };
    const auto re = of_part(real_part(z));
    const auto im = of_part(imag_part(z));
    using Join = std::conditional_t<std::is_same_v<Finish, Sqrt>, Hypot, Add>;
    return OnFloats<Join>::trace(over.op, re, im);
  }

  template <class D, class E>
    requires(!ComplexArg<E>)
  [[nodiscard]] auto run(const Recorder<D>& over, const E& x) const {
    using T = ElementOf<E>;
    using C = Fractional<Computed<T>>;
    const VarianceSteps<Gaps, Centre::mean, D, E> variance(over, x, correction_);
    const auto careful = [&] {
      const auto moments = variance.carefully();
      if constexpr (!std::is_same_v<T, double>) {
        return as_type<C>(apply_finish(moments.variance));
      } else if constexpr (std::is_same_v<Finish, Sqrt>) {
        return apply_finish(moments.variance) / moments.scale;
      } else {
        return moments.variance / moments.scale / moments.scale;
      }
    };
    if constexpr (Recorder<D>::tries_quickly && FloatElement<T>) {
      // Among many groups of floats that are no larger than this, some are always doubtful.
      constexpr std::int64_t tiny_group = 3;
      const bool is_tiny = std::is_same_v<C, float> && over.count <= tiny_group;
      return as_type<T>(is_tiny ? over.stored(careful())
                                : quick_or_careful<C>(over, x, variance, careful));
    } else {
      return as_type<Result<T>>(careful());
    }
  }

 private:
  static auto apply_finish(const auto& variance) {
    return OnFloats<Finish>::trace("var", variance);
  }

  /// The quick variance of floats, replaced by the `careful` one where it is doubtful.
  template <class C, class D, class E, class Careful>
  [[nodiscard]] auto quick_or_careful(const Recorder<D>& over, const E& x,
                                      const VarianceSteps<Gaps, Centre::mean, D, E>& variance,
                                      Careful careful) const {
    const auto mean = variance.template centre_of<C>(x);
    const auto quick = over.stored(apply_finish(variance.around(mean, x)));
    // The error of the mean is squared here, so a small share is enough.
    const auto doubt = is_doubtful<Finish>(mean, quick, Limits<C>::epsilon() * 2);
    // Most doubtful groups are constant, or hold a NaN or an infinity, which their least and
    // largest elements show.
    constexpr C still_doubtful = -1;
    const auto settled = over.redone(quick, doubt, [&] {
      const auto low = variance.template least<C>();
      const auto high = variance.template largest<C>();
      // Too few elements for the correction leave a constant's quick result not finite.
      return where(isfinite(low) & isfinite(high),
                   where((low == high) & isfinite(quick), C{0}, still_doubtful), nan_of<C>);
    });
    return over.redone(settled, settled == still_doubtful, careful);
  }

  double correction_;
};

/// `Finish` of the variance of `t` over some axes.
template <class Finish, Nans Gaps = Nans::passed_on, class T, class D>
auto variance_of(const char* op, const Tensor<T, D>& t, const Axes& axes,
                 std::optional<KeepDims> keep, double correction) {
  return reduce_in_passes(op, Variance < Finish, Inexact<T> ? Gaps : Nans::passed_on > (correction),
                          t, axes, keep);
}

}  // namespace weft::detail::inline WEFT_ISA
