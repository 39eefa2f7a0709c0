#pragma once

// The gradients of running totals.

#include <cstdint>
#include <utility>

#include "weft/grad/rules/reduce.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// The solution of `s[i] = terms[i] + factors[i] * s[i + 1]` along the last axis. Each round
/// doubles the reach of every element.
template <class T, class D>
Tensor<T, D> linear_recurrence(Tensor<T, D> terms, Tensor<T, D> factors) {
  for (std::int64_t reach = 1; reach < terms.size(-1); reach *= 2) {
    const auto joined = [](auto own, auto later, auto by) {
      return own + unless_unused(later, later * by);
    };
    terms = fuse(joined, terms, shifted(terms, -reach, T{0}), factors);
    factors = factors * shifted(factors, -reach, T{1});
  }
  return terms;
}

template <class Combine, class T, class D>
Tensor<T, D> record(const char* op, rule::Scan<Combine> /*rule*/, const Tensor<T, D>& x, int axis) {
  if constexpr (std::is_same_v<Combine, Add>) {
    return with_pullback(op, cumsum(constant_of(x), axis), x, [axis](const Tensor<T, D>& g) {
      return cumsum(g.flip(axis), axis).flip(axis);
    });
  } else if constexpr (std::is_same_v<Combine, Multiply>) {
    Recorded y(op, cumprod(constant_of(x), axis));
    const auto pullback = [axis](const Tensor<T, D>& g, const Tensor<T, D>& v,
                                 const Tensor<T, D>& products) {
      const auto later = shifted(conj(v.movedim(axis, -1)), -1, T{1});
      return chained(linear_recurrence(g.movedim(axis, -1), later),
                     shifted(products.movedim(axis, -1), 1, T{1}))
          .movedim(-1, axis);
    };
    y.from(x, pullback, x, y.value());
    return y.release();
  } else {
    const auto extremes = run_scan<Combine, Computed<T>, T>(op, constant_of(x), axis);
    const auto positions =
        along_axis(arange<std::int64_t>(x.size(axis), x.device()), axis, x.rank());
    const auto if_extreme = [](auto v, auto y, auto i) { return where((v == y) | isnan(v), i, 0); };
    const OpScope<D> scope(op, BadIndex::ignored);
    return gather(x, axis, cummax(fuse(if_extreme, x, extremes, positions), axis));
  }
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
