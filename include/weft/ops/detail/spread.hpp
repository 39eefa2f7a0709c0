#pragma once

// Variances, as passes over TADs: the mean, and then the squared distances from it. The few that
// may have overflowed, vanished or lost their digits are taken again with more care.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/ops/detail/tad_mean.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The rule for `Finish` of the variance.
template <class Finish>
class Spread {
 public:
  template <class T>
  using Result = Fractional<RealOf<T>>;

  explicit Spread(double correction) : correction_(correction) {}

  /// The squared distances of complex numbers are the sums of those of their parts.
  template <class D, ComplexArg E>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& z) const {
    const Spread of_part(correction_);
    const auto re = of_part.run(over, real_part(z));
    const auto im = of_part.run(over, imag_part(z));
    return OnFloats<std::conditional_t<std::is_same_v<Finish, Sqrt>, Hypot, Add>>::trace(over.op,
                                                                                         re, im);
  }

  template <class D, class E>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& x) const {
    using T = ElementOf<E>;
    using C = Fractional<Computed<T>>;
    const auto careful = [&] { return as_type<C>(carefully(over, x)); };
    if constexpr (D::is_host && FloatElement<T>) {
      // Among many groups of floats that are no larger than this, some are always doubtful.
      constexpr std::int64_t tiny_group = 3;
      const bool is_tiny = std::is_same_v<C, float> && over.count <= tiny_group;
      return as_type<T>(is_tiny ? over.stored(careful()) : checked<C>(over, x, careful));
    } else {
      return as_type<Result<T>>(careful());
    }
  }

 private:
  [[nodiscard]] double divisor(std::int64_t count) const {
    return std::max(static_cast<double>(count) - correction_, 0.0);
  }

  static auto finished(const auto& variance) { return OnFloats<Finish>::trace("var", variance); }

  template <class C, class D, class E>
  static auto mean_of(const Recorder<D>& over, const E& x) {
    return over.stored(over.template run<C, Add, FloatTotal<ElementOf<E>, C>>(
        x, averaged(static_cast<double>(over.count))));
  }

  template <class D, class M, class E, class C = ElementOf<M>>
  [[nodiscard]] auto around(const Recorder<D>& over, const M& mean, const E& x) const {
    const auto squares = Arithmetic<Square>::trace(over.op, as_type<C>(x) - mean);
    return finished(over.template run<C, Add, C>(squares, averaged(divisor(over.count))));
  }

  template <class C, class D, class E, class Careful>
  [[nodiscard]] auto checked(const Recorder<D>& over, const E& x, Careful careful) const {
    const auto mean = mean_of<C>(over, x);
    const auto quick = over.stored(around(over, mean, x));
    // Below this, the rounding of the mean or a square that vanished may be much of the result.
    constexpr C least_share = Limits<C>::epsilon() * 2;
    constexpr C least_variance = Limits<C>::min() / Limits<C>::epsilon();
    const auto least = finished(mean * mean * least_share + least_variance);
    // Most doubtful groups are constant, or hold a NaN or an infinity, which their ends show.
    constexpr C still_doubtful = -1;
    const auto settled = over.redone(quick, !(isfinite(quick) & (quick > least)), [&] {
      const auto low = over.template run<C, Minimum, C>(x, Identity{});
      const auto high = over.template run<C, Maximum, C>(x, Identity{});
      const auto if_constant = constant(divisor(over.count) > 0 ? C{0} : nan_of<C>);
      return where(isfinite(low) & isfinite(high), where(low == high, if_constant, still_doubtful),
                   nan_of<C>);
    });
    return over.redone(settled, settled == still_doubtful, careful);
  }

  /// Floats are widened. What has no wider type is measured from the least of its TAD.
  template <class D, class E, class T = ElementOf<E>>
  [[nodiscard]] auto carefully(const Recorder<D>& over, const E& x) const {
    const auto in_double = [&](const auto& values) {
      return around(over, mean_of<double>(over, values), values);
    };
    if constexpr (sizeof(T) < sizeof(std::int32_t) || std::is_same_v<T, float>) {
      return in_double(x);
    } else if constexpr (IntegerElement<T>) {
      return in_double(difference(x, over.template run<T, Minimum, T>(x, Identity{})));
    } else {
      const auto by = over.stored(over.template run<T, Maximum, T>(abs(x), scale_for_squares));
      const auto least = over.stored(over.template run<T, Minimum, T>(x, Identity{}) * by);
      const auto scaled = in_double(x * by - least);
      if constexpr (std::is_same_v<Finish, Sqrt>) {
        return scaled / by;
      } else {
        return scaled / by / by;
      }
    }
  }

  double correction_;
};

template <class Finish, class T, class D>
WEFT_NOINLINE Tensor<Fractional<RealOf<T>>, D> spread_of(const char* op, const Tensor<T, D>& t,
                                                         const Axes& axes,
                                                         std::optional<KeepDims> keep,
                                                         double correction) {
  const ReductionShapes over(op, t.shape(), axes, keep);
  auto result = over.allocate<Fractional<RealOf<T>>>(t.device());
  const auto out = over.broadcastable(result);
  const auto spread = reduction_of(Spread<Finish>(correction), placeholder<0, Tensor<T, D>>());
  // A rolling variance has about as many results as inputs, and each needs room for its mean. The
  // CPU works in tiles anyway.
  if constexpr (std::is_same_v<D, Cpu>) {
    write_passes(op, out, over.axes, spread, t);
  } else {
    Slab::for_each(out.shape(), slab_elements<D> / (D::is_host ? 8 : 1), [&](const Slab& slab) {
      write_passes(op, slab.of(out), over.axes, spread, slab.of(t));
    });
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
