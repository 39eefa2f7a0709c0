#pragma once

// Exponentials are taken relative to the largest element, so that none overflows.

#include <optional>
#include <utility>

#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/transcendental.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The rule for what is subtracted from each element: the largest, unless that is infinite, so that
/// a group of infinities keeps its sum.
struct SoftmaxShift {
  template <class T>
  using Result = T;

  template <class D, class E, class C = ElementOf<E>>
  static auto run(const Recorder<D>& over, const E& x) {
    return over.template run<C, Maximum, C>(
        x, [](auto largest) { return where(isinf(largest), 0, largest); });
  }
};

/// The rule for `log(sum(exp(x - shift)))`. The largest element adds 1 to the sum, which can swamp
/// all the others. So those are summed again on their own, unless the shift reaches `limit` and so
/// swamps them anyway.
struct LogTotal {
  template <class T>
  using Result = T;

  template <class D, class E, class C = ElementOf<E>>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& x) const {
    const auto shift = over.stored(SoftmaxShift::run(over, x));
    const auto below = x - shift;
    const auto quick = over.stored(log(over.template run<C, Add, C>(exp(below), Identity{})));
    constexpr double least_share = 0x1p-4;
    return over.redone(quick, (quick >= 0) & (quick < least_share) & (abs(shift) <= limit), [&] {
      return log1p(over.template run<C, Add, C>(where(below == 0, 0, exp(below)), Identity{}));
    });
  }

  double limit;
};

/// Runs `f(x, shift)` as a program over TADs (the sub-tensors that span `axes`), where `x` is the
/// element in the type that it is computed in.
template <TensorArg A, class F>
auto over_exponentials(const char* op, A&& t, const Axes& axes, F f) {
  using T = ElementOf<A>;
  require_order<T>();
  require_element<Takes::floats, T>();
  const auto x = as_type<Computed<T>>(placeholder<0, A>());
  return evaluate_passes(op, axes, as_type<T>(f(x, reduction_of(SoftmaxShift{}, x))),
                         std::forward<A>(t));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// `exp(t)` over its sum along `axes`, with the type and shape of `t`. A moved-in tensor donates
/// its buffer. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto softmax(A&& t, const Axes& axes = -1) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("softmax", detail::rule::Softmax{}, tensor_of(t),
                                             axes);
  return detail::over_exponentials(
      "softmax", tensor_of(std::forward<A>(t)), axes, [](auto x, auto shift) {
        const auto weight = exp(x - shift);
        return weight * recip(detail::reduction_of(detail::Accumulation<detail::Add>{}, weight));
      });
}

/// The logarithm of `softmax`, which stays finite where that underflows, with the type and shape of
/// `t`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto log_softmax(A&& t, const Axes& axes = -1) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("log_softmax", detail::rule::LogSoftmax{},
                                             tensor_of(t), axes);
  return detail::over_exponentials(
      "log_softmax", tensor_of(std::forward<A>(t)), axes, [](auto x, auto shift) {
        return x - shift - detail::reduction_of(detail::LogTotal{detail::infinity_of<double>}, x);
      });
}

/// `log(sum(exp(t)))` without overflow, in the type of `t`; of no elements it is minus infinity.
/// The result drops `axes`, or has them with size 1 under `keepdims`. Throws `IndexError` for a bad
/// axis.
template <detail::Source A>
[[nodiscard]] detail::Like<A> logsumexp(A&& t, const Axes& axes = Axes::all(),
                                        std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("logsumexp", detail::rule::LogSumExp{}, tensor_of(t),
                                             axes, keep);
  const detail::ReductionShapes over("logsumexp", t.shape(), axes, keep);
  auto result = detail::over_exponentials(over.op, tensor_of(t), axes, [](auto x, auto shift) {
    return detail::reduction_of(detail::LogTotal{1}, x) + shift;
  });
  detail::Access::set_shape(result, over.result_shape);
  return result;
}

}  // namespace weft::inline WEFT_ISA
