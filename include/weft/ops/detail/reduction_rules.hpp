#pragma once

// The rules of the reductions: what each accumulates, in which type, and how it finishes.

#include <optional>
#include <utility>

#include "weft/ops/detail/reduction_shapes.hpp"
#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/fused/fuse.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type of a mean or variance.
template <class T>
using Fractional = std::conditional_t<FloatElement<T>, T, double>;

/// The type in which `T` is summed for a floating result `R`. Short integers cannot overflow 64
/// bits, so they are summed exactly.
template <class T, class R>
using FloatTotal =
    std::conditional_t<FloatElement<T>, std::common_type_t<Computed<T>, Computed<R>>,
                       std::conditional_t<(sizeof(T) < sizeof(std::int32_t)), Widened<T>, double>>;

template <class Asked, class Default>
using OrDefault = std::conditional_t<std::is_void_v<Asked>, Default, Asked>;

// A rule's `run` takes the shapes, the traced element and the sources that it is made from.

template <class Combine, class Asked = void>
struct Accumulation {
  template <class E, class... Sources>
  static auto run(const ReductionShapes& over, const E& element, const Sources&... sources) {
    using T = ElementOf<E>;
    using R = OrDefault<Asked, Widened<T>>;
    require_element<Takes::numbers, R>();
    if constexpr (FloatElement<R>) {
      return over.run<R, Combine, FloatTotal<T, R>>(element, Identity{}, sources...);
    } else if constexpr (FloatElement<T>) {
      return over.run<R, Combine, Widened<R>>(as_type<R>(element), Identity{}, sources...);
    } else {
      return over.run<R, Combine, Widened<T>>(element, Identity{}, sources...);
    }
  }
};

template <class Combine>
struct Extremum {
  template <class E, class... Sources>
  static auto run(const ReductionShapes& over, const E& element, const Sources&... sources) {
    over.require_elements();
    return over.run<ElementOf<E>, Combine, Computed<ElementOf<E>>>(element, Identity{}, sources...);
  }
};

/// A reduction of whether each element is non-zero.
template <class Combine, class R>
struct OfTruths {
  template <class E, class... Sources>
  static auto run(const ReductionShapes& over, const E& element, const Sources&... sources) {
    return over.run<R, Combine, R>(as_type<bool>(element), Identity{}, sources...);
  }
};

using Any = OfTruths<Maximum, bool>;
using All = OfTruths<Minimum, bool>;
using Count = OfTruths<Add, std::int64_t>;

/// Divides in double, where a count is exact.
inline auto divided_by(std::int64_t count) {
  return [count](auto total) { return as_type<double>(total) / static_cast<double>(count); };
}

template <class Asked = void>
struct Mean {
  template <class E, class... Sources>
  static auto run(const ReductionShapes& over, const E& element, const Sources&... sources) {
    using T = ElementOf<E>;
    using R = OrDefault<Asked, Fractional<T>>;
    require_element<Takes::numbers, R>();
    if constexpr (FloatElement<R> || FloatElement<T>) {
      using Total = FloatTotal<T, Fractional<R>>;
      return over.run<R, Add, Total>(element, divided_by(over.count), sources...);
    } else {
      return exactly<R>(over, element, sources...);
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
    auto estimate = over.run<W, Add, double>(element, divided_by(count), sources...);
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

/// The summed squares of the distances from the mean, over the count less `correction`, and passed
/// through `Finish`. The second pass overwrites the means, so it needs no more memory than they do.
template <class Finish, class T, class D>
auto spread(const char* op, const Tensor<T, D>& t, const Axes& axes, std::optional<KeepDims> keep,
            double correction) {
  using R = Fractional<Computed<T>>;
  const ReductionShapes over(op, t.shape(), axes, keep);
  const auto element = placeholder<0, Tensor<T, D>>();
  auto result = Mean<R>::run(over, element, t);
  const auto distance = as_type<R>(element) - placeholder<1, decltype(result)>();
  const double divisor = std::max(static_cast<double>(over.count) - correction, 0.0);
  const auto finish = [&](auto total) {
    return OnFloats<Finish>::trace(op, as_type<double>(total) / divisor);
  };
  over.run_into<Add, R>(result, Arithmetic<Square>::trace(op, distance), finish, t,
                        over.broadcastable(result));
  if constexpr (Half<T>) {
    return cast<T>(result);
  } else {
    return result;
  }
}

template <class Rule, class T, class D>
WEFT_NOINLINE auto reduced(const char* op, const Tensor<T, D>& t, const Axes& axes,
                           std::optional<KeepDims> keep) {
  return Rule::run(ReductionShapes(op, t.shape(), axes, keep), placeholder<0, Tensor<T, D>>(), t);
}

template <class Rule, class F, Source... Sources>
auto fused_reduced(const char* op, const Axes& axes, std::optional<KeepDims> keep, F&& f,
                   const Sources&... sources) {
  const Shape shape = broadcast(op, sources.shape()...);
  require_valid_shape(op, shape, 1);
  return Rule::run(ReductionShapes(op, shape, axes, keep), trace<Sources...>(f), sources...);
}

template <class Rule, class F, Source... Sources>
auto fused_reduced(const char* op, const Axes& axes, F&& f, const Sources&... sources) {
  return fused_reduced<Rule>(op, axes, std::nullopt, f, sources...);
}

template <class Combine, class T, class D>
WEFT_NOINLINE Tensor<std::int64_t, D> position_of(const char* op, const Tensor<T, D>& t,
                                                  std::optional<int> axis,
                                                  std::optional<KeepDims> keep) {
  const ReductionShapes over(op, t.shape(), axis ? Axes(*axis) : Axes::all(), keep);
  over.require_elements();
  auto result = over.allocate<std::int64_t>(t.device());
  if (result.size() > 0)
    t.device().arg_reduce(Ranking<Combine>{}, over.output(result), Access::input(t));
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
