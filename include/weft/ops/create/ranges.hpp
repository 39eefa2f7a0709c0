#pragma once

// Evenly spaced values.

#include <algorithm>
#include <cmath>
#include <complex>
#include <concepts>
#include <cstdint>
#include <type_traits>

#include "weft/ops/create/create.hpp"
#include "weft/ops/elementwise/complex.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `start + i * step` for each `i` below `count`, computed in `W`.
template <class T, class W, class D>
Tensor<T, D> progression(const char* op, W start, W step, std::int64_t count, const D& device) {
  return from_positions<T, W>(
      op, {count}, [&](auto i) { return i * step + start; }, device);
}

template <IntegerElement T, class W, class D>
Tensor<T, D> integer_range(W start, W stop, std::int64_t step, const D& device) {
  const auto first = static_cast<std::uint64_t>(start);
  const auto stride = static_cast<std::uint64_t>(step);
  std::uint64_t count = 0;
  if (step > 0 ? start < stop : stop < start) {
    const std::uint64_t distance = static_cast<std::uint64_t>(stop) - first;
    count = (step > 0 ? (distance - 1) / stride : (0 - distance - 1) / (0 - stride)) + 1;
    to_element<T>("arange", start);
    to_element<T>("arange", static_cast<W>(first + (count - 1) * stride));
  }
  return progression<T>("arange", first, stride, Extent(count), device);
}

/// `float` if any of the arguments had no more digits than that, and otherwise `double`.
template <class... Scalars>
using Precision =
    std::conditional_t<(std::is_same_v<Computed<Scalars>, float> || ...), float, double>;

/// What to divide two doubles by so that their distance does not overflow: 1 or 2.
inline double unit_between(double a, double b) {
  return is_finite((Lane(a) - b).value) ? 1 : 2;
}

template <FloatElement T, class Given, class D>
Tensor<T, D> float_range(double start, double stop, double step, const D& device) {
  const double unit = unit_between(start, stop);
  const Lane distance = Lane(stop / unit) - start / unit;
  const double steps = (distance / step * unit).value;
  if (!is_finite(steps)) {
    fail<ValueError>("arange: there is no finite count from {} to {} by {}", start, stop, step);
  }
  double count = std::clamp(std::ceil(steps), 0.0, byte_limit);
  // A step that dwarfs the distance, or is infinite, still leaves the start.
  if (step > 0 ? start < stop : stop < start) count = std::max(count, 1.0);
  // As in NumPy, the count is worked out with the digits that the arguments had.
  const double last = (Lane(count - 1) * step + start).value;
  const bool reaches_stop =
      (convert<double>(convert<Given>(distance) / static_cast<Given>(step)) * unit).value <=
          count - 1 ||
      (step > 0 ? last >= stop : last <= stop) || static_cast<T>(last) == static_cast<T>(stop);
  if (count > 1 && reaches_stop && steps - (count - 1) < 0.5) --count;
  const double stride = is_finite(step) ? step / unit : 0;
  return from_positions<T, double>(
      "arange", {static_cast<std::int64_t>(count)},
      [&](auto i) { return (i * stride + start / unit) * unit; }, device);
}

/// An end of a `linspace`: any number, with all its digits if it is an integer.
class Bound {
 public:
  template <std::convertible_to<double> S>
  Bound(const S& given) : value(static_cast<double>(given)) {
    if constexpr (std::is_integral_v<S>) {
      bits_ = static_cast<std::uint64_t>(given);
      is_integer_ = true;
    }
  }

  [[nodiscard]] bool is_whole() const { return std::floor(value) == value; }

  /// The value rounded down, as a `T`. Throws `ValueError` if it does not fit.
  template <IntegerElement T>
  [[nodiscard]] T as() const {
    if (is_integer_) {
      return value < 0 ? to_element<T>("linspace", static_cast<std::int64_t>(bits_))
                       : to_element<T>("linspace", bits_);
    }
    const double beyond = std::ldexp(1.0, Limits<T>::digits);
    if (!is_within(value, static_cast<double>(Limits<T>::min()), beyond) || value == beyond) {
      fail<ValueError>("linspace: the scalar {} does not fit {}", value, dtype_of<T>);
    }
    return static_cast<T>(std::floor(value));
  }

  double value;

 private:
  std::uint64_t bits_ = 0;
  bool is_integer_ = false;
};

/// The exact values of an integer `linspace`, rounded down. Each step is `whole + rest / steps`,
/// and the rests so far are estimated in double and then corrected, since their product may wrap.
template <IntegerElement T, class D>
Tensor<T, D> integer_space(T first, T last, std::int64_t count, const D& device) {
  using Bits = std::uint64_t;
  const auto steps = static_cast<Bits>(std::max<std::int64_t>(count - 1, 1));
  const Bits distance =
      static_cast<Bits>(std::max(first, last)) - static_cast<Bits>(std::min(first, last));
  const bool falls = last < first;
  const Bits whole = falls ? ~(distance / steps) : distance / steps;
  const Bits rest = falls ? steps - distance % steps : distance % steps;
  const double share = static_cast<double>(rest) / static_cast<double>(steps);
  const auto value = [&](auto i) {
    const auto guess = cast<Bits>(cast<double>(i) * share);
    const auto error = floor_divide(cast<std::int64_t>(i * rest - guess * steps), steps);
    return i * whole + guess + cast<Bits>(error) + static_cast<Bits>(first);
  };
  return from_positions<T, Bits>("linspace", {count}, value, device);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A 1-D tensor of `T` from `start` up to but not including `stop`, `step` apart. Floats are
/// computed in double and rounded once, and a last value that is `stop` but for rounding is left
/// out. Throws `ValueError` for a step of 0, a count that is not finite, or integers that do not
/// fit `T`.
template <Element T, detail::Scalar A, detail::Scalar B, detail::Scalar S, Device D = Cpu>
[[nodiscard]] Tensor<T, D> arange(A start, B stop, S step, const D& device = {}) {
  const detail::OpCall call(__func__);
  using detail::to_element;
  detail::require_element<detail::Takes::numbers, T>();
  WEFT_REQUIRE(!(ComplexElement<A> || ComplexElement<B> || ComplexElement<S>),
               "weft: arange takes real numbers; between complex ones, use linspace");
  if (step == S{}) detail::fail<ValueError>("arange: the step is 0");
  if constexpr (ComplexElement<T>) {
    return cast<T>(arange<detail::RealOf<T>>(start, stop, step, device));
  } else if constexpr (FloatElement<T>) {
    return detail::float_range<T, detail::Precision<A, B, S>>(
        static_cast<double>(start), static_cast<double>(stop), static_cast<double>(step), device);
  } else {
    using W = std::conditional_t<detail::holds_all<T, std::int64_t>, std::int64_t, std::uint64_t>;
    return detail::integer_range<T>(to_element<W>("arange", start), to_element<W>("arange", stop),
                                    to_element<std::int64_t>("arange", step), device);
  }
}

/// A 1-D tensor of `T` from `start` up to but not including `stop`, in steps of 1. Throws
/// `ValueError` for a count that is not finite, or integers that do not fit `T`.
template <Element T, detail::Scalar A, detail::Scalar B, Device D = Cpu>
[[nodiscard]] Tensor<T, D> arange(A start, B stop, const D& device = {}) {
  return arange<T>(start, stop, 1, device);
}

/// A 1-D tensor of `T` from 0 up to but not including `stop`, in steps of 1. Throws `ValueError`
/// for a count that is not finite, or integers that do not fit `T`.
template <Element T, detail::Scalar B, Device D = Cpu>
[[nodiscard]] Tensor<T, D> arange(B stop, const D& device = {}) {
  return arange<T>(0, stop, 1, device);
}

/// A 1-D tensor of `count` evenly spaced values of `T` from `start` to `stop`, both included;
/// integers are rounded down. Throws `ValueError` for a negative count, or an end that does not fit
/// an integer `T`.
template <RealElement T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> linspace(detail::Bound start, detail::Bound stop, detail::Amount count,
                                    const D& device = {}) {
  const detail::OpCall call(__func__);
  detail::require_element<detail::Takes::numbers, T>();
  if (count < 0) detail::fail<ValueError>("linspace: the count {} is negative", count);
  if constexpr (IntegerElement<T>) {
    const T first = start.as<T>();
    const T last = stop.as<T>();
    if (start.is_whole() && stop.is_whole())
      return detail::integer_space(first, last, count, device);
  }
  const auto steps = static_cast<double>(std::max<std::int64_t>(count - 1, 1));
  const double unit = detail::unit_between(start.value, stop.value);
  const double first = start.value / unit;
  const double step = ((detail::Lane(stop.value / unit) - first) / steps).value;
  const auto value = [&](auto i) {
    const auto exact =
        where(i == steps, (count > 1 ? stop : start).value, (i * step + first) * unit);
    if constexpr (FloatElement<T>) {
      return exact;
    } else {
      return floor(exact);
    }
  };
  return detail::from_positions<T, double>("linspace", {count}, value, device);
}

/// A 1-D tensor of `count` evenly spaced complex numbers from `start` to `stop`, both included.
/// Throws `ValueError` for a negative count.
template <ComplexElement T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> linspace(std::complex<double> start, std::complex<double> stop,
                                    detail::Amount count, const D& device = {}) {
  const detail::OpCall call(__func__);
  using Part = detail::RealOf<T>;
  return make_complex(linspace<Part>(start.real(), stop.real(), count, device),
                      linspace<Part>(start.imag(), stop.imag(), count, device));
}

}  // namespace weft::inline WEFT_ISA
