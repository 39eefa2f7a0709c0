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
  return enumerated<T, double>(op, {count}, frequency, device);
}

/// Copies `from` with the two halves of each of `axes` exchanged, starting with `axis`. Of an odd
/// size the first half is the longer, unless it `undoes` that.
template <class T, class D>
void exchange_halves(const View<T, D>& to, const View<const T, D>& from, AxisSet axes, bool undoes,
                     int axis = 0) {
  while (axis < to.rank() && !axes.contains(axis)) ++axis;
  if (to.size() == 0) return;
  if (axis == to.rank()) return copy_into(to, from);
  const std::int64_t first = (to.size(axis) + (undoes ? 0 : 1)) / 2;
  const std::int64_t second = to.size(axis) - first;
  exchange_halves(to.narrow(axis, 0, second), from.narrow(axis, first, second), axes, undoes,
                  axis + 1);
  exchange_halves(to.narrow(axis, second, first), from.narrow(axis, 0, first), axes, undoes,
                  axis + 1);
}

template <class T, class D>
Tensor<T, D> with_halves_exchanged(const char* op, const Tensor<T, D>& t, const Axes& axes,
                                   bool undoes) {
  const AxisSet checked(op, axes, t.rank());
  auto result = Access::allocate<T>(op, t.shape(), t.device());
  exchange_halves(Access::output_view(result), t.view(), checked, undoes);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::fft::inline WEFT_ISA {

/// The frequency of each term of an `fft` of `n` samples that are `d` apart, in cycles for each
/// unit of `d`: zero, the positive ones, and then the negative ones.
template <Element T = double, Device D = Cpu>
[[nodiscard]] Tensor<T, D> fftfreq(detail::Amount n, double d = 1, const D& device = {}) {
  return detail::frequencies<T>("fftfreq", n, d, n, n - n / 2, device);
}

/// Likewise for the `n / 2 + 1` terms of an `rfft`, none of which is negative.
template <Element T = double, Device D = Cpu>
[[nodiscard]] Tensor<T, D> rfftfreq(detail::Amount n, double d = 1, const D& device = {}) {
  return detail::frequencies<T>("rfftfreq", n, d, n / 2 + 1, n, device);
}

/// `t` rolled by half its size along some axes, which puts a spectrum's frequencies in order.
template <detail::Source A>
[[nodiscard]] detail::Like<A> fftshift(A&& t, const Axes& axes = Axes::all()) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::with_halves_exchanged("fftshift", tensor_of(t), axes, false);
}

/// The inverse of `fftshift`, from which it differs along an axis of odd size.
template <detail::Source A>
[[nodiscard]] detail::Like<A> ifftshift(A&& t, const Axes& axes = Axes::all()) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::with_halves_exchanged("ifftshift", tensor_of(t), axes, true);
}

}  // namespace weft::fft::inline WEFT_ISA
