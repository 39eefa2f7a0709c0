#pragma once

// The frequency of each term of a spectrum, and the order that puts zero in the middle.

#include <cstdint>

#include "weft/ops/create/ranges.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The first `count` frequencies of `n` points that are `spacing` apart. From `first_negative` on
/// they are those below zero.
template <class T, class D>
Tensor<T, D> frequencies(const char* op, std::int64_t n, double spacing, std::int64_t count,
                         std::int64_t first_negative, const D& device) {
  require_element<Takes::floats, T>();
  if (n < 1) fail<ValueError>("{}: there are {} points, but at least 1 is needed", op, n);
  if (spacing == 0) fail<ValueError>("{}: the spacing is 0", op);
  const auto points = static_cast<double>(n);
  const auto frequency = [&](auto k) {
    return where(k < static_cast<double>(first_negative), k, k - points) * (1 / (points * spacing));
  };
  return from_positions<T, double>(op, {count}, frequency, device);
}

/// Copies `from` with the two halves of each of `axes` exchanged, starting with `axis`. Of an odd
/// size the first half is the longer, or the second if `is_inverse`.
template <class T, class D>
void exchange_halves(const View<T, D>& to, const View<const T, D>& from, AxisSet axes,
                     bool is_inverse, int axis = 0) {
  while (axis < to.rank() && !axes.contains(axis)) ++axis;
  if (to.size() == 0) return;
  if (axis == to.rank()) return copy_into(to, from);
  const std::int64_t first = (to.size(axis) + (is_inverse ? 0 : 1)) / 2;
  const std::int64_t second = to.size(axis) - first;
  exchange_halves(to.narrow(axis, 0, second), from.narrow(axis, first, second), axes, is_inverse,
                  axis + 1);
  exchange_halves(to.narrow(axis, second, first), from.narrow(axis, 0, first), axes, is_inverse,
                  axis + 1);
}

template <class T, class D>
Tensor<T, D> shift_spectrum(const char* op, const Tensor<T, D>& t, const Axes& axes,
                            bool is_inverse) {
  const AxisSet checked(op, axes, t.rank());
  if (is_differentiated(t))
    return recorded<Tensor<T, D>>(op, rule::ShiftSpectrum{}, t, axes, is_inverse);
  auto result = Access::allocate<T>(op, t.shape(), t.device());
  exchange_halves(Access::output_view(result), t.view(), checked, is_inverse);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::fft::inline WEFT_ISA {

/// The frequency of each term of an `fft` of `n` samples that are `d` apart, as `[n]` of `T`, in
/// cycles for each unit of `d`: zero, the positive ones, and then the negative ones. Throws
/// `ValueError` if `n` is under 1 or `d` is 0.
template <Element T = double, Device D = Cpu>
[[nodiscard]] Tensor<T, D> fftfreq(detail::Amount n, double d = 1, const D& device = {}) {
  const detail::OpCall call(__func__);
  return detail::frequencies<T>("fftfreq", n, d, n, n - n / 2, device);
}

/// The frequency of each term of an `rfft` of `n` samples that are `d` apart, as `[n / 2 + 1]` of
/// `T`, in cycles for each unit of `d`. Throws `ValueError` if `n` is under 1 or `d` is 0.
template <Element T = double, Device D = Cpu>
[[nodiscard]] Tensor<T, D> rfftfreq(detail::Amount n, double d = 1, const D& device = {}) {
  const detail::OpCall call(__func__);
  return detail::frequencies<T>("rfftfreq", n, d, n / 2 + 1, n, device);
}

/// `t` rolled by half its size along some axes, which puts a spectrum's frequencies in order, in
/// its type and shape. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] detail::Like<A> fftshift(A&& t, const Axes& axes = Axes::all()) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::shift_spectrum("fftshift", tensor_of(t), axes, false);
}

/// The inverse of `fftshift`, from which it differs along an axis of odd size, in the type and
/// shape of `t`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] detail::Like<A> ifftshift(A&& t, const Axes& axes = Axes::all()) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::shift_spectrum("ifftshift", tensor_of(t), axes, true);
}

}  // namespace weft::fft::inline WEFT_ISA
