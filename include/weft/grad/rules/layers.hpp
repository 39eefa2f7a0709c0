#pragma once

// The gradients of the other layers of neural networks.

#include <cstdint>
#include <utility>

#include "weft/grad/rules/products.hpp"
#include "weft/nn.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Linear rule, const Tensor<T, D>& x,
                    const Tensor<T, D>& weight, const Tensor<T, D>& bias) {
  if (x.rank() == 1) return record(op, rule, x.unsqueeze(0), weight, bias).squeeze(0);
  Recorded y(op, run_linear(constant_of(x), constant_of(weight), constant_of(bias)));
  add_product_edges(y, x, weight.transpose());
  y.from(bias, Unchanged{});
  return y.release();
}

template <class T, class D, class Taps>
Tensor<T, D> record(const char* /*op*/, rule::Resample /*rule*/, const Tensor<T, D>& x,
                    const Taps& first, const Taps& second) {
  const auto product = [](auto value, auto weight) { return weighted_term(value, weight); };
  return second.template resize<T>(first.template resize<Computed<T>>(x, product), product);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Rotary /*rule*/, const Tensor<T, D>& x,
                    const Tensor<T, D>& cos, const Tensor<T, D>& sin) {
  using Features = Tensor<T, D>;
  const std::int64_t pairs = x.size(-1) / 2;
  const auto half = [pairs](const Features& t, std::int64_t which) {
    return t.narrow(-1, t.size(-1) > pairs ? which * pairs : 0, pairs);
  };
  const auto exchanged = [=](const Features& t) { return weft::cat({half(t, 1), half(t, 0)}, -1); };
  // An angle that serves both halves gets the gradient of both.
  const auto by_angle = [=, is_shared = cos.size(-1) == pairs](const Features& g) {
    return is_shared ? half(g, 0) + half(g, 1) : g;
  };
  Recorded y(op, nn::rotary(constant_of(x), constant_of(cos), constant_of(sin)));
  y.from(
      x,
      [=](const Features& g, const Features& c, const Features& s) {
        return nn::rotary(g, c, -(s.size(-1) > pairs ? exchanged(s) : s));
      },
      cos, sin);
  y.from(
      cos, [=](const Features& g, const Features& v) { return by_angle(g * v); }, x);
  y.from(
      sin,
      [=](const Features& g, const Features& v) {
        return by_angle(g * weft::cat({-half(v, 1), half(v, 0)}, -1));
      },
      x);
  return y.release();
}

/// The gradient of a `loss` by its logits is one pass over their `log_softmax`. `count` is what the
/// sum over the samples was divided by.
template <class T, class D>
Tensor<T, D> record(const char* op, rule::CrossEntropy /*rule*/, Tensor<T, D>* loss,
                    const Tensor<T, D>& logits, const Tensor<T, D>& logs,
                    const Tensor<std::int64_t, D>& labels, const Tensor<T, D>& count,
                    const nn::CrossEntropyOptions& options) {
  using Values = Tensor<T, D>;
  const auto pullback = [options](const Values& g, const Values& logarithms,
                                  const Tensor<std::int64_t, D>& wanted, const Values& divisor) {
    const int axis = logarithms.rank() > 1 ? 1 : 0;
    const std::int64_t classes = logarithms.size(axis);
    const double share = options.label_smoothing / static_cast<double>(classes);
    const auto slope = [&](auto by, auto logarithm, auto label, auto own) {
      const auto target =
          where(label == own, constant(static_cast<T>(1 - options.label_smoothing + share)), share);
      return where(label == options.ignore_index, 0, times(by, exp(logarithm) - target));
    };
    return fuse(slope, (g.rank() > 0 ? g.unsqueeze(axis) : g) / divisor, logarithms,
                wanted.unsqueeze(axis),
                along_axis(arange<std::int64_t>(classes, g.device()), axis, logarithms.rank()));
  };
  return with_pullback(op, std::move(*loss), logits, pullback, logs, labels, count);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
