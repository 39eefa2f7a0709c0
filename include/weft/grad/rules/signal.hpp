#pragma once

// The gradients of filters, windows, interpolation and Fourier transforms.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/fft.hpp"
#include "weft/grad/recorded.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// `t` with zeros before and after it along one axis.
template <class T, class D>
Tensor<T, D> padded_along(const Tensor<T, D>& t, int axis, std::int64_t before,
                          std::int64_t after) {
  if (before == 0 && after == 0) return t;
  const auto gap = [&](std::int64_t length) {
    Shape shape = t.shape();
    shape[axis] = length;
    return zeros<T>({}, t.device()).expand(shape);
  };
  return weft::cat({gap(before), t, gap(after)}, axis);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Convolve /*rule*/, const Tensor<T, D>& a,
                    const Tensor<T, D>& b, weft::Convolve mode) {
  Recorded y(op, convolve(constant_of(a), constant_of(b), mode));
  const std::int64_t cut = a.size(-1) + b.size(-1) - 1 - y.value().size(-1);
  const auto pullback = [cut](const Tensor<T, D>& g, const Tensor<T, D>& other) {
    return convolve(padded_along(g, -1, cut / 2, cut - cut / 2), conj(other.flip(-1)),
                    weft::Convolve::valid);
  };
  y.from(a, pullback, b);
  y.from(b, pullback, a);
  return y.release();
}

/// `axis` counts from the end.
template <class T, class D, Value Spacing>
auto record(const char* op, rule::Gradient /*rule*/, const Tensor<T, D>& t, const Spacing& spacing,
            int axis) {
  using C = Computed<Fractional<T>>;
  auto value = gradient(constant_of(t), constant_term(spacing), axis);
  const std::int64_t count = t.size(axis) - 1;
  const auto gaps = [&] {
    if constexpr (Scalar<Spacing>) {
      return full<RealOf<C>>({}, spacing, t.device()).expand(t.narrow(axis, 0, count).shape());
    } else {
      return gaps_between<RealOf<C>>(op, t, tensor_of(spacing), axis + t.rank());
    }
  }();
  const auto slopes = diff(converted<C>(t), 1, axis) / gaps;
  const auto part = [&](const auto& whole, int start) {
    return whole.narrow(axis, start, count - 1);
  };
  const auto inner = (part(slopes, 0) * part(gaps, 1) + part(slopes, 1) * part(gaps, 0)) /
                     (part(gaps, 0) + part(gaps, 1));
  return with_gradient_of(
      op, std::move(value),
      weft::cat({slopes.narrow(axis, 0, 1), inner, slopes.narrow(axis, count - 1, 1)}, axis));
}

/// At a knot the slope is that of the segment which starts there, or at the last, which ends there.
template <class R, class X, class D>
Tensor<R, D> record(const char* op, const primitive::Interp<R>& interp, const Tensor<X, D>& x,
                    const Tensor<double, D>& xp, const Tensor<double, D>& fp) {
  auto value = run_primitive(interp, x.device(), constant_of(x), constant_of(xp), constant_of(fp));
  const auto line = [&](auto at, auto x0, auto x1, auto y0, auto y1) {
    const auto inside = where(x0 == x1, y1, y0 + (y1 - y0) * (at - x0) / (x1 - x0));
    return where(at < x0, y0 * (interp.left ? 0 : 1),
                 where(at > x1, y1 * (interp.right ? 0 : 1), inside));
  };
  return with_gradient_of(op, std::move(value),
                          interp_by_search<double>(converted<double>(x), xp, fp, line));
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::RollingMean /*rule*/, const Tensor<T, D>& t,
                    std::int64_t window, int axis) {
  return with_pullback(
      op, rolling_mean(constant_of(t), window, axis), t, [=](const Tensor<T, D>& g) {
        return rolling_mean(padded_along(g, axis, window - 1, window - 1), window, axis);
      });
}

template <class Combine, class T, class D>
Tensor<T, D> record(const char* op, rule::RollingExtremum<Combine> /*rule*/, const Tensor<T, D>& t,
                    std::int64_t window, int along) {
  auto value = rolling_extremum<Combine>(op, constant_of(t), window, along);
  const int axis = normalize_axis(op, along, t.rank());
  const auto starts =
      along_axis(arange<std::int64_t>(value.size(axis), t.device()), axis, t.rank());
  const auto positions = position_of<Combine>(op, t.unfold(axis, window, 1), -1, {}) + starts;
  const OpScope<D> scope(op, BadIndex::ignored);
  return with_gradient_of(op, std::move(value), gather(t, axis, positions));
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::RollingMedian /*rule*/, const Tensor<T, D>& t,
                    std::int64_t window, int axis) {
  auto value = rolling_median(constant_of(t), window, axis);
  return with_gradient_of(op, std::move(value), median(t.unfold(axis, window, 1), -1));
}

/// Each term of a half spectrum stands for two of the whole, but for those at 0 and at the Nyquist
/// frequency. This multiplies the former by a `factor`.
template <class Z, class D>
Tensor<Z, D> scaled_pairs(Tensor<Z, D> half, const FourierRequest& request, double factor) {
  const auto axis = static_cast<int>(request.axes[-1]);
  const auto bins =
      along_axis(arange<std::int64_t>(half.size(axis), half.device()), axis, half.rank());
  const auto weight = [&](auto bin) {
    return cast<RealOf<Z>>(where((bin == 0) | (bin * 2 == request.lengths[-1]), 1.0, factor));
  };
  return std::move(half) * fuse(weight, bins);
}

/// The adjoint of a transform is the one with the other exponent, and the same scale.
template <class Out, class In, class D>
Tensor<Out, D> record(const char* op, const primitive::Fourier<Out>& fourier,
                      const Tensor<In, D>& x) {
  FourierRequest adjoint = fourier.request;
  std::swap(adjoint.shape, adjoint.read);
  adjoint.way.exponent =
      adjoint.way.exponent == Exponent::negative ? Exponent::positive : Exponent::negative;
  if (adjoint.form != FourierForm::whole)
    adjoint.form =
        adjoint.form == FourierForm::to_half ? FourierForm::from_half : FourierForm::to_half;
  const auto pullback = [adjoint, shape = x.shape()](Tensor<Out, D> g) {
    using Z = ComplexOf<RealOf<In>>;
    const auto cropped = [&](auto padded) {
      for (int axis = 0; axis < shape.rank(); ++axis)
        padded = std::move(padded).narrow(axis, 0, shape[axis]);
      return padded;
    };
    if constexpr (!ComplexElement<Out>) {
      return cropped(scaled_pairs(fourier_transform<Z, Out>(std::move(g), adjoint), adjoint, 2));
    } else {
      if constexpr (!ComplexElement<In>) {
        if (adjoint.form == FourierForm::from_half)
          return cropped(
              fourier_transform<In, Z>(scaled_pairs(std::move(g), adjoint, 0.5), adjoint));
      }
      return gradient_as<In>(cropped(fourier_transform<Z, Z>(std::move(g), adjoint)));
    }
  };
  return with_pullback(op, run_primitive(fourier, x.device(), constant_of(x)), x, pullback);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::ShiftSpectrum /*rule*/, const Tensor<T, D>& t,
                    const Axes& axes, bool is_inverse) {
  return with_pullback(
      op, shift_spectrum(op, constant_of(t), axes, is_inverse), t,
      [=](const Tensor<T, D>& g) { return shift_spectrum(op, g, axes, !is_inverse); });
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
