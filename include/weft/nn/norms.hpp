#pragma once

// The normalisation layers. A moved-in input donates its buffer.

#include <utility>

#include "weft/nn/layer.hpp"
#include "weft/ops/reduce/deviations.hpp"

namespace weft::detail::inline WEFT_ISA {

inline void require_epsilon(const char* op, double eps) {
  if (!is_within(eps, 0, infinity_of<double>))
    fail<ValueError>("{}: eps is {}, but must be 0 or more", op, eps);
}

/// The last axes of the input, which must be those of the gain.
inline AxisSet normalized_axes(const char* op, const Shape& input, const Shape& gain) {
  const AxisSet axes = AxisSet::before(std::max(input.rank() - gain.rank(), 0)).others();
  if (gain.rank() == 0 || axes.pick(input) != gain) {
    fail<ShapeError>("{}: the gain has shape {}, but must have the last axes of the input, {}", op,
                     gain, input);
  }
  return axes;
}

/// Runs `f` over the TADs of `x` (its sub-tensors that span `axes`) and some parameters, all
/// widened from halves.
template <class F, Source A, Source... Parameters>
auto run_norm(const char* op, AxisSet axes, F f, A&& x, const Parameters&... parameters) {
  using T = ElementOf<A>;
  const auto widened = [&](auto... values) { return cast<T>(f(cast<Computed<T>>(values)...)); };
  return differentiable_passes(op, axes, trace_over<true, A, Parameters...>(widened),
                               std::forward<A>(x), parameters...);
}

inline auto standardize(double eps) {
  return [eps](auto v, auto gain, auto bias) {
    return reduction_of(Deviation<DeviationPart::standardized>(eps), v) * gain + bias;
  };
}

/// The traced steps of `batch_norm`. The mean is subtracted from each element first, so that an
/// offset costs no digits. Both are halved, so that their difference cannot overflow.
template <class T, class C = Computed<T>>
struct BatchNormSteps {
  static constexpr auto centre = [](auto mean) { return cast<C>(mean) * 0.5; };
  static constexpr auto apply = [](auto x, auto middle, auto factor, auto bias) {
    return cast<T>((cast<C>(x) * 0.5 - middle) * factor + cast<C>(bias));
  };
  static auto scale(double eps) {
    return [eps](auto gain, auto variance) {
      return cast<C>(gain) * rsqrt(cast<C>(variance) + eps) * 2;
    };
  }
};

template <class D, TensorArg A, class T>
Tensor<T, D> by_default(primitive::BatchNorm norm, const D& /*device*/, A&& x,
                        const Tensor<T, D>& mean, const Tensor<T, D>& variance,
                        const Tensor<T, D>& gain, const Tensor<T, D>& bias) {
  using Norm = BatchNormSteps<T>;
  const int later = x.rank() - 2;
  return fused(
      "batch_norm", Norm::apply, std::forward<A>(x), by_channel(fuse(Norm::centre, mean), later),
      by_channel(fuse(Norm::scale(norm.eps), gain, variance), later), by_channel(bias, later));
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// Gives the last axes of `x`, as many as the `gain` has, a mean of 0 and a variance of 1, and then
/// applies the `gain` and `bias`. The result has the type and shape of `x`. Throws `ShapeError`
/// unless both parameters have the shape of those axes, and `ValueError` if `eps` is negative or
/// NaN.
template <detail::Source A, detail::Source P = detail::Like<A>, detail::Source B = detail::Like<A>>
[[nodiscard]] auto layer_norm(A&& x, P&& gain, B&& bias, double eps = 1e-5) {
  const detail::LetGoOnReturn<A, P, B> operands(__func__, x, gain, bias);
  constexpr const char* op = "layer_norm";
  detail::require_layer_operands(op, x, gain, bias);
  detail::require_epsilon(op, eps);
  const auto axes = detail::normalized_axes(op, x.shape(), gain.shape());
  detail::require_shape(op, "bias", bias.shape(), gain.shape());
  return detail::run_norm(op, axes, detail::standardize(eps), std::forward<A>(x), gain, bias);
}

/// Divides the last axes of `x`, as many as the `gain` has, by the root of their mean square, and
/// applies the `gain`, in the type and shape of `x`. Without an `eps` it takes the epsilon of the
/// type that it computes in. Throws `ShapeError` unless the gain has the shape of those axes, and
/// `ValueError` if `eps` is negative or NaN.
template <detail::Source A, detail::Source P>
[[nodiscard]] auto rms_norm(
    A&& x, P&& gain,
    double eps =
        detail::Limits<detail::RealOf<detail::Computed<detail::ElementOf<A>>>>::epsilon()) {
  const detail::LetGoOnReturn<A, P> operands(__func__, x, gain);
  constexpr const char* op = "rms_norm";
  detail::require_layer_operands(op, x, gain);
  detail::require_epsilon(op, eps);
  const auto axes = detail::normalized_axes(op, x.shape(), gain.shape());
  using Rule = detail::Deviation<detail::DeviationPart::standardized, detail::Centre::zero>;
  const auto scaled = [eps](auto v, auto by) { return detail::reduction_of(Rule(eps), v) * by; };
  return detail::run_norm(op, axes, scaled, std::forward<A>(x), gain);
}

/// Standardises each of some `groups` of the channels of each item of `[batch, channels, ...]`, and
/// then applies a `gain` and `bias` for each channel. The result has the type and shape of `x`.
/// Throws `ShapeError` below rank 2 or for parameters that are not `[channels]`, and `ValueError`
/// if `groups` does not divide the channels or `eps` is negative or NaN.
template <detail::Source A, detail::Source P = detail::Like<A>, detail::Source B = detail::Like<A>>
[[nodiscard]] auto group_norm(A&& x, detail::Amount groups, P&& gain, B&& bias, double eps = 1e-5) {
  const detail::LetGoOnReturn<A, P, B> operands(__func__, x, gain, bias);
  constexpr const char* op = "group_norm";
  detail::require_layer_operands(op, x, gain, bias);
  detail::require_epsilon(op, eps);
  const Shape shape = x.shape();
  detail::require_rank(op, "input", shape, 2, max_rank, "[batch, channels, ...]");
  if (groups < 1 || shape[1] % groups != 0) {
    detail::fail<ValueError>("{}: {} groups do not divide {} channels", op, groups, shape[1]);
  }
  detail::require_shape(op, "gain", gain.shape(), Shape{shape[1]});
  detail::require_shape(op, "bias", bias.shape(), Shape{shape[1]});
  const Shape channels{groups, shape[1] / groups, 1};
  const auto later = detail::AxisSet::before(2).others();
  return detail::run_norm(op, later, detail::standardize(eps),
                          tensor_of(std::forward<A>(x))
                              .reshape({shape[0], groups, channels[1], later.count(shape)}),
                          tensor_of(gain).reshape(channels), tensor_of(bias).reshape(channels))
      .reshape(shape);
}

/// Standardises each channel of `[batch, channels, ...]` by a known `mean` and `variance`, and then
/// applies its `gain` and `bias`. The result has the type and shape of `x`. Throws `ShapeError`
/// below rank 2 or for parameters that are not `[channels]`, and `ValueError` if `eps` is negative
/// or NaN.
template <detail::Source A, detail::Source P = detail::Like<A>, detail::Source V = detail::Like<A>,
          detail::Source G = detail::Like<A>, detail::Source B = detail::Like<A>>
[[nodiscard]] auto batch_norm(A&& x, P&& mean, V&& variance, G&& gain, B&& bias,
                              double eps = 1e-5) {
  const detail::LetGoOnReturn<A, P, V, G, B> operands(__func__, x, mean, variance, gain, bias);
  constexpr const char* op = "batch_norm";
  detail::require_layer_operands(op, x, mean, variance, gain, bias);
  detail::require_epsilon(op, eps);
  detail::require_rank(op, "input", x.shape(), 2, max_rank, "[batch, channels, ...]");
  const Shape channels{x.size(1)};
  detail::require_shape(op, "mean", mean.shape(), channels);
  detail::require_shape(op, "variance", variance.shape(), channels);
  detail::require_shape(op, "gain", gain.shape(), channels);
  detail::require_shape(op, "bias", bias.shape(), channels);
  return detail::run_differentiably(op, detail::primitive::BatchNorm{eps}, x.device(),
                                    tensor_of(std::forward<A>(x)), tensor_of(mean),
                                    tensor_of(variance), tensor_of(gain), tensor_of(bias));
}

}  // namespace weft::nn::inline WEFT_ISA
