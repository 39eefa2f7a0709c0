#pragma once

// The mean, for every op that takes one. A sum that has overflowed is taken again, of values that
// are shrunk by a power of two. A TAD (tensor along dimension) is the sub-tensor that gives one
// mean.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "weft/ops/elementwise/rounding.hpp"
#include "weft/ops/elementwise/wide_integers.hpp"
#include "weft/ops/reduce/redo.hpp"
#include "weft/ops/reduce/rules.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether a NaN makes a statistic NaN, or is left out of it.
enum class Nans { passed_on, skipped };

template <class T>
using InDoublePrecision = std::conditional_t<ComplexElement<T>, std::complex<double>, double>;

/// The traced step that divides a sum by `count`. A float keeps its type, since among tiny groups a
/// division in double is much of the work.
inline auto divide_by_count(double count) {
  return [count](auto total) {
    using C = Fractional<ElementOf<decltype(total)>>;
    return as_type<C>(total) / static_cast<RealOf<C>>(count);
  };
}

/// Whether a sum of many `T` can overflow a `Total`.
template <class T, class Total>
concept MayOverflow = Inexact<T> &&
    (Limits<RealOf<T>>::max_exponent == Limits<RealOf<Total>>::max_exponent);

/// The type in which `T` is summed for a mean. Where a second try would cost as much every time, a
/// wider type is cheaper.
template <class T, class R, class D, class Total = FloatTotal<T, Fractional<R>>>
using MeanTotal = std::conditional_t<!skips_second_tries<D> && MayOverflow<T, Total>,
                                     InDoublePrecision<Total>, Total>;

/// A power of two that keeps the sum of `count` values in range.
inline double overflow_scale(std::int64_t count) {
  return 1 / static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(count)) * 2);
}

/// The mean of `count` wide integers from two sums. The sum that wraps has all the low digits, and
/// a rough one in double tells how often it wrapped.
template <class R>
auto unwrapped_mean(std::int64_t count) {
  return [count](auto rough, auto wrapped) {
    constexpr double wrap = 0x1p64;
    const auto low = as_type<double>(wrapped);
    return as_type<R>((round((rough - low) * (1 / wrap)) * wrap + low) /
                      static_cast<double>(count));
  };
}

/// The sum of the `terms` of each TAD, divided by `divisor(count)`. The term of an `x` that is
/// skipped is neither added nor counted.
template <class R, class Total, Nans Gaps, class D, class E, class Terms, class Divisor = Identity>
auto average(const Recorder<D>& over, [[maybe_unused]] const E& x, const Terms& terms,
             Divisor divisor = {}) {
  if constexpr (Gaps == Nans::skipped) {
    const auto total = over.template run<Total, Add, Total>(where(isnan(x), 0, terms), Identity{});
    return as_type<R>(total / over.template run<RealOf<Total>, Add, std::int64_t>(
                                  !isnan(x), [&](auto n) { return divisor(as_type<double>(n)); }));
  } else {
    return over.template run<R, Add, Total>(
        terms, divide_by_count(divisor(static_cast<double>(over.count))));
  }
}

/// Computes again those `means` of `t` whose sums, in a `Total`, may have overflowed.
template <class Total, class R, class T, class D>
void redo_overflowed(const ReductionShapes& over, const Tensor<T, D>& t,
                     const Tensor<R, D>& means) {
  if constexpr (Inexact<R> && MayOverflow<T, Total>) {
    const auto shrunk = [&](const Slab& slab, const View<R, D>& out) {
      const double factor = overflow_scale(over.count);
      const Tensor<T, D> part = slab.of(tensor_of(t));
      ReductionShapes(over, part.shape())
          .run_into<Add, Total>(out, as_type<Total>(placeholder<0, Tensor<T, D>>()) * factor,
                                divide_by_count(static_cast<double>(over.count) * factor), part);
    };
    redo_where(over.op, over.broadcastable(means), over.count, is_not_finite, shrunk);
  }
}

/// The rule of the mean. Only a program over TADs can skip NaN.
template <class Asked = void, Nans Gaps = Nans::passed_on>
struct Mean {
  template <class T>
  using Result = OrDefault<Asked, Fractional<T>>;

  template <class D, class E, class T = ElementOf<E>, class R = Result<T>>
  static auto run(const Recorder<D>& over, const E& x) {
    require_element<Takes::floats, RealOf<R>>();
    using Total = MeanTotal<T, R, D>;
    if constexpr (WideInteger<T>) {
      return unwrapped_mean<R>(over.count)(over.template run<double, Add, double>(x, Identity{}),
                                           over.template run<T, Add, T>(x, Identity{}));
    } else if constexpr (MayOverflow<T, Total>) {
      const auto quick = over.stored(average<R, Total, Gaps>(over, x, x));
      return over.redone(quick, is_not_finite(quick), [&] {
        const double factor = overflow_scale(over.count);
        return average<R, Total, Gaps>(over, x, as_type<Total>(x) * factor,
                                       [factor](auto count) { return count * factor; });
      });
    } else {
      return average<R, Total, Gaps>(over, x, x);
    }
  }

  template <class E, class T, class D>
    requires(Gaps == Nans::passed_on)
  static auto run(const ReductionShapes& over, const E& element, const Tensor<T, D>& t) {
    using R = Result<T>;
    require_element<Takes::numbers, R>();
    if constexpr (ComplexElement<R> && !ComplexElement<T>) {
      return cast<R>(Mean<RealOf<R>>::run(over, element, t));
    } else if constexpr (!Inexact<R> && !Inexact<T>) {
      return integer_mean<R>(over, element, t);
    } else if constexpr (WideInteger<T>) {
      return fused(over.op, unwrapped_mean<R>(over.count),
                   over.run<double, Add, double>(element, Identity{}, t),
                   over.run<T, Add, T>(element, Identity{}, t));
    } else {
      using Total = MeanTotal<T, R, D>;
      auto means =
          over.run<R, Add, Total>(element, divide_by_count(static_cast<double>(over.count)), t);
      redo_overflowed<Total>(over, t, means);
      return means;
    }
  }

 private:
  /// The exact mean of integers, truncated toward zero.
  template <class R, class E, class... Sources>
  static auto integer_mean(const ReductionShapes& over, const E& element,
                           const Sources&... sources) {
    using W = Widened<ElementOf<E>>;
    const std::int64_t count = std::max<std::int64_t>(over.count, 1);
    if constexpr (sizeof(ElementOf<E>) < sizeof(W)) {
      if (count <= Limits<std::int64_t>::max() >> Limits<ElementOf<E>>::digits) {
        return over.run<R, Add, W>(
            element, [count](auto total) { return total / count; }, sources...);
      }
    }
    // The sum may not fit 64 bits, but the sum of the distances from a close estimate does.
    auto estimate =
        over.run<W, Add, double>(element, divide_by_count(static_cast<double>(count)), sources...);
    const auto center = placeholder<sizeof...(Sources), decltype(estimate)>();
    const auto excess = over.run<std::int64_t, Add, W>(as_type<W>(element) - center, Identity{},
                                                       sources..., over.broadcastable(estimate));
    const auto truncated = [count](auto guess, auto rest) {
      const auto below = guess + as_type<W>(floor_divide(rest, count));
      const auto is_negative = as_type<W>(Uniform<Less, Takes::numbers>::trace("mean", below, 0));
      return as_type<R>(below + is_negative * as_type<W>(as_type<bool>(rest % count)));
    };
    return fused(over.op, truncated, std::move(estimate), excess);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
