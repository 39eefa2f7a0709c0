#pragma once

#include <algorithm>
#include <bit>
#include <cstdint>
#include <utility>

#include "weft/ops/detail/redo.hpp"
#include "weft/ops/detail/reduction_rules.hpp"
#include "weft/ops/detail/wide_integers.hpp"
#include "weft/ops/elementwise/rounding.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
using InDoublePrecision = std::conditional_t<ComplexElement<T>, std::complex<double>, double>;

/// Divides in double, where a count is exact.
inline auto divided_by(double count) {
  return [count](auto total) {
    return as_type<InDoublePrecision<ElementOf<decltype(total)>>>(total) / count;
  };
}

/// Whether a sum of many `T` can be beyond a `Total`.
template <class T, class Total>
concept MayOverflow = Inexact<T> &&
    (Limits<RealOf<T>>::max_exponent == Limits<RealOf<Total>>::max_exponent);

/// The type in which `T` is summed for a mean. Where a second try would cost as much every time, a
/// wider type is cheaper.
template <class T, class R, class D, class Total = FloatTotal<T, Fractional<R>>>
using MeanTotal = std::conditional_t<!skips_second_tries<D> && MayOverflow<T, Total>,
                                     InDoublePrecision<Total>, Total>;

/// A power of two that keeps the sum of `count` values in range.
inline double shrinkage(std::int64_t count) {
  return 1 / static_cast<double>(std::bit_ceil(static_cast<std::uint64_t>(count)) * 2);
}

inline constexpr auto is_not_finite = [](auto x) { return !isfinite(x); };

/// The mean of `count` wide integers from two sums. One that wraps has all the low digits, and a
/// rough one in double tells how often it wrapped.
template <class R>
auto unwrapped_mean(std::int64_t count) {
  return [count](auto rough, auto wrapped) {
    constexpr double wrap = 0x1p64;
    const auto low = as_type<double>(wrapped);
    return as_type<R>((round((rough - low) * (1 / wrap)) * wrap + low) /
                      static_cast<double>(count));
  };
}

template <class Asked = void>
struct Mean {
  template <class E, class T, class D>
  static auto run(const ReductionShapes& over, const E& element, const Tensor<T, D>& t) {
    using R = OrDefault<Asked, Fractional<T>>;
    require_element<Takes::numbers, R>();
    if constexpr (ComplexElement<R> && !ComplexElement<T>) {
      return cast<R>(Mean<RealOf<R>>::run(over, element, t));
    } else if constexpr (!Inexact<R> && !Inexact<T>) {
      return exactly<R>(over, element, t);
    } else if constexpr (WideInteger<T>) {
      return fused(over.op, unwrapped_mean<R>(over.count),
                   over.run<double, Add, double>(element, Identity{}, t),
                   over.run<T, Add, T>(element, Identity{}, t));
    } else {
      using Total = MeanTotal<T, R, D>;
      const auto count = static_cast<double>(over.count);
      auto result = over.run<R, Add, Total>(element, divided_by(count), t);
      if constexpr (Inexact<R> && MayOverflow<T, Total>) {
        const auto shrunk = [&](const ReductionShapes& shapes, const auto& part, const auto&) {
          const double factor = shrinkage(shapes.count);
          return shapes.run<R, Add, Total>(as_type<Total>(element) * factor,
                                           divided_by(count * factor), part);
        };
        redo_where(over, t, is_not_finite, shrunk, over.broadcastable(result));
      }
      return result;
    }
  }

 private:
  template <class R, class E, class... Sources>
  static auto exactly(const ReductionShapes& over, const E& element, const Sources&... sources) {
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
        over.run<W, Add, double>(element, divided_by(static_cast<double>(count)), sources...);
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
