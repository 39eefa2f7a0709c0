#pragma once

// The gradients of reductions. `reduced` takes the rule of one, and keeps the reduced axes.

#include <cstdint>
#include <optional>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/grad/rules/partials.hpp"
#include "weft/ops/reduce/deviations.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// `t` as a matrix, with a row for each of the groups that a reduction over `axes` would make.
template <class T, class D>
Tensor<T, D> as_rows(const Tensor<T, D>& t, AxisSet axes) {
  Placement reordered;
  for (const bool goes_last : {false, true}) {
    for (int axis = 0; axis < t.rank(); ++axis) {
      if (axes.contains(axis) == goes_last) reordered.copy_axes(t.layout(), axis, axis + 1);
    }
  }
  return Access::rearranged(t, reordered)
      .reshape({axes.others().count(t.shape()), axes.count(t.shape())});
}

/// `t` moved along its last axis, towards the end for a positive `count`, with `fill` in the gap.
template <class T, class D>
Tensor<T, D> shifted(const Tensor<T, D>& t, std::int64_t count, T fill) {
  const std::int64_t gap = std::abs(count);
  const auto rest = t.narrow(-1, count > 0 ? 0 : gap, t.size(-1) - gap);
  const auto filler = full<T>({}, fill, t.device()).expand(t.narrow(-1, 0, gap).shape());
  return count > 0 ? weft::cat({filler, rest}, -1) : weft::cat({rest, filler}, -1);
}

/// For each element, the product of the others in its line. With no division, zeros are right too.
template <class T, class D>
Tensor<T, D> products_of_others(const Tensor<T, D>& t) {
  const auto of_earlier = [](const Tensor<T, D>& lines) {
    return cumprod(shifted(lines, 1, T{1}), -1);
  };
  return of_earlier(t) * of_earlier(t.flip(-1)).flip(-1);
}

/// `g` times the conjugate of `slope`, which does not make NaN of a cotangent of 0.
template <class G, class T, class D>
auto chained(Tensor<G, D> g, const Tensor<T, D>& slope) {
  return fuse([](auto a, auto b) { return times(a, b); }, std::move(g), slope);
}

template <class T, class D>
double count_over(const Tensor<T, D>& x, const Axes& axes) {
  return static_cast<double>(AxisSet("grad", axes, x.rank()).count(x.shape()));
}

template <class Rule, class T, class D>
auto reduced_constant(const char* op, const Tensor<T, D>& x, const Axes& axes) {
  return run_reduction<Rule>(op, constant_of(x), axes, keepdims);
}

template <class Combine, class R, class T, class D>
auto reduced(const char* op, OfTruths<Combine, R> /*rule*/, const Tensor<T, D>& x,
             const Axes& axes) {
  return reduced_constant<OfTruths<Combine, R>>(op, x, axes);
}

template <class Combine, class Asked, class T, class D>
auto reduced(const char* op, Accumulation<Combine, Asked> rule, const Tensor<T, D>& x,
             const Axes& axes) {
  auto total = reduced_constant<decltype(rule)>(op, x, axes);
  if constexpr (!Differentiable<ElementOf<decltype(total)>, Tensor<T, D>>) {
    return total;
  } else if constexpr (std::is_same_v<Combine, Add>) {
    return with_pullback(op, std::move(total), x, [shape = x.shape()](auto g) {
      return gradient_as<T>(std::move(g)).expand(shape);
    });
  } else {
    const auto rows = as_rows(x, AxisSet(op, axes, x.rank()));
    const auto pullback = [](auto g, const Tensor<T, D>& factors) {
      return chained(std::move(g).reshape({-1, 1}), products_of_others(factors));
    };
    return with_pullback(op, std::move(total), rows, pullback, rows);
  }
}

template <class Combine, class T, class D>
auto reduced(const char* op, Extremum<Combine> rule, const Tensor<T, D>& x, const Axes& axes) {
  auto extreme = reduced_constant<decltype(rule)>(op, x, axes);
  if constexpr (!Inexact<T>) {
    return extreme;
  } else {
    const auto ties =
        fuse([](auto v, auto y) { return (v == y) | (isnan(v) & isnan(y)); }, x, extreme);
    const auto pullback = [axes](Tensor<T, D> g, const Tensor<bool, D>& shares) {
      return where(shares, std::move(g) / sum<T>(shares, axes, keepdims), 0);
    };
    return with_pullback(op, std::move(extreme), x, pullback, ties);
  }
}

template <class Asked, Nans Gaps, class T, class D>
auto reduced(const char* op, Mean<Asked, Gaps> rule, const Tensor<T, D>& x, const Axes& axes) {
  if constexpr (Gaps == Nans::skipped) {
    const auto pullback = [axes](Tensor<T, D> g, const Tensor<bool, D>& counts) {
      using C = Computed<T>;
      return where(counts, converted<C>(std::move(g)) / sum<RealOf<C>>(counts, axes, keepdims), 0);
    };
    return with_pullback(op, reduce_in_passes(op, rule, constant_of(x), axes, keepdims), x,
                         pullback, !isnan(x));
  } else if constexpr (Differentiable<typename Mean<Asked>::template Result<T>, Tensor<T, D>>) {
    const auto pullback = [shape = x.shape(), count = count_over(x, axes)](auto g) {
      return converted<T>(gradient_as<Computed<T>>(std::move(g)) / count).expand(shape);
    };
    return with_pullback(op, reduced_constant<Mean<Asked>>(op, x, axes), x, pullback);
  } else {
    return reduced_constant<Mean<Asked>>(op, x, axes);
  }
}

template <class Finish, Nans Gaps, class T, class D>
auto reduced(const char* op, const Variance<Finish, Gaps>& rule, const Tensor<T, D>& x,
             const Axes& axes) {
  Recorded spread(op, reduce_in_passes(op, rule, constant_of(x), axes, keepdims));
  if constexpr (Inexact<T>) {
    using C = Computed<T>;
    // The derivative of half the variance.
    const auto slopes = [axes, less = rule.correction()](const Tensor<T, D>& given) {
      const auto v = converted<C>(given);
      if constexpr (Gaps == Nans::skipped) {
        const auto counts = !isnan(v);
        const auto degrees = sum<RealOf<C>>(counts, axes, keepdims) - less;
        return where(counts, (v - nanmean(v, axes, keepdims)) / degrees, 0);
      } else {
        return (v - mean(v, axes, keepdims)) / std::max(count_over(v, axes) - less, 0.0);
      }
    };
    using Real = Tensor<RealOf<T>, D>;
    const auto scaled = [](const auto& slope, const auto& g) {
      return fuse([](auto s, auto by) { return unless_unused(by, s * by); }, slope,
                  converted<RealOf<C>>(g));
    };
    if constexpr (std::is_same_v<Finish, Sqrt>) {
      const auto pullback = [=](const Real& g, const Tensor<T, D>& v, const Real& y) {
        return scaled(slopes(v),
                      fuse([](auto a, auto b) { return where(b == 0, 0, over(a, b)); }, g, y));
      };
      spread.from(x, pullback, x, spread.value());
    } else {
      spread.from(
          x, [=](const Real& g, const Tensor<T, D>& v) { return scaled(slopes(v), g * 2); }, x);
    }
  }
  return spread.release();
}

/// A scale is a power of two that only keeps squares in range, and so is constant.
template <DeviationPart Part, class T, class D>
  requires(Part == DeviationPart::scaled || Part == DeviationPart::scale)
auto reduced(const char* op, const Deviation<Part>& rule, const Tensor<T, D>& x, const Axes& axes) {
  const auto run = [&](const auto& which) {
    return evaluate_passes(op, axes, reduction_of(which, placeholder<0, Tensor<T, D>>()),
                           constant_of(x));
  };
  if constexpr (Inexact<T> && Part == DeviationPart::scaled) {
    const auto pullback = [axes](const Tensor<T, D>& g, const Tensor<T, D>& scale) {
      return (g - mean(g, axes, keepdims)) * scale;
    };
    return with_pullback(op, run(rule), x, pullback, run(Deviation<DeviationPart::scale>()));
  } else {
    return run(rule);
  }
}

/// A norm's gain keeps the standardised values anyway, so the pullback takes those and the inverse
/// deviation, and not the input. That inverse has an edge too, for second derivatives.
template <Centre From, class T, class D>
Tensor<T, D> reduced(const char* op, const Deviation<DeviationPart::standardized, From>& rule,
                     const Tensor<T, D>& x, const Axes& axes) {
  using Values = Tensor<T, D>;
  const auto input = placeholder<0, Values>();
  auto [standardized, inverses] = evaluate_passes(
      op, axes,
      std::tuple(reduction_of(rule, input),
                 reduction_of(Deviation<DeviationPart::inverse, From>(rule.eps()), input)),
      constant_of(x));
  Recorded y(op, std::move(standardized));
  Recorded inverse(op, std::move(inverses));
  const auto from_values = [axes](Values cotangent, const Values& values, const Values& factors) {
    const auto formula = [](auto g, auto v, auto by) {
      if constexpr (From == Centre::mean) {
        return (g - mean(g) - v * mean(g * v)) * by;
      } else {
        return (g - v * mean(g * v)) * by;
      }
    };
    return fuse_tads(axes, formula, std::move(cotangent), values, factors);
  };
  const auto from_inverse = [count = count_over(x, axes)](const Values& g, const Values& values,
                                                          const Values& factors) {
    return values * (g * square(factors) / -count);
  };
  y.from(x, from_values, y.value(), inverse.value());
  inverse.from(x, from_inverse, y.value(), inverse.value());
  return y.release();
}

/// Gives `shares` the gradient of the softmax of `x`.
template <class T, class D>
Tensor<T, D> with_softmax_gradient(const char* op, Tensor<T, D> shares, const Tensor<T, D>& x,
                                   const Axes& axes) {
  using C = Computed<T>;
  const auto pullback = [axes](Tensor<T, D> cotangent, const Tensor<T, D>& results) {
    const auto formula = [](auto g, auto y) {
      const auto change = cast<C>(g) - sum(times(cast<C>(g), cast<C>(y)));
      return cast<T>(times(change, cast<C>(y)));
    };
    return fuse_tads(axes, formula, std::move(cotangent), results);
  };
  Recorded y(op, std::move(shares));
  y.from(x, pullback, y.value());
  return y.release();
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Softmax /*rule*/, const Tensor<T, D>& x,
                    const Axes& axes) {
  return with_softmax_gradient(op, softmax(constant_of(x), axes), x, axes);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::LogSoftmax /*rule*/, const Tensor<T, D>& x,
                    const Axes& axes) {
  using C = Computed<T>;
  const auto pullback = [axes](Tensor<T, D> cotangent, const Tensor<T, D>& logs) {
    const auto formula = [](auto g, auto y) {
      return cast<T>(cast<C>(g) - times(sum<C>(g), exp(cast<C>(y))));
    };
    return fuse_tads(axes, formula, std::move(cotangent), logs);
  };
  Recorded y(op, log_softmax(constant_of(x), axes));
  y.from(x, pullback, y.value());
  return y.release();
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::LogSumExp /*rule*/, const Tensor<T, D>& x,
                    const Axes& axes, std::optional<KeepDims> keep) {
  const auto pullback = [axes](Tensor<T, D> g, const Tensor<T, D>& v) {
    const Shape aligned = AxisSet("grad", axes, v.rank()).collapse(v.shape());
    return chained(std::move(g).reshape(aligned), softmax(v, axes));
  };
  return with_pullback(op, logsumexp(constant_of(x), axes, keep), x, pullback, x);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
