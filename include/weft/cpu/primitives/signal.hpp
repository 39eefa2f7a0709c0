#pragma once

#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cpu/primitives/elements.hpp"
#include "weft/ops/signal/calculus.hpp"
#include "weft/ops/signal/convolve.hpp"
#include "weft/ops/signal/interp.hpp"
#include "weft/ops/signal/rolling_median.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Rolling sums. The default uses scans, whose vectors run across lines, so long windows over few
/// lines take a scalar loop instead.
template <class Finish>
struct Kernel<primitive::RollingFold<Add, Finish>, Cpu> {
  template <class R, class T>
  static void run(const primitive::RollingFold<Add, Finish>& fold, Cpu device, const View<R>& out,
                  const Tensor<T>& in) {
    if constexpr (FloatElement<T>) {
      if (fold.window > longest_doubled && in.size(2) < tuning::shortest_row) {
        const auto ends = Access::allocate<T>(fold.op, in.shape(), device);
        const auto starts = Access::allocate<T>(fold.op, in.shape(), device);
        scalar_kernel(BlockSumming<T>{Access::input(in), fold.window - 1, Access::output(ends).data,
                                      Access::output(starts).data});
        return fuse_into(
            out, [&](auto a, auto b) { return fold.finish(a + b); }, ends.narrow(1, 0, out.size(1)),
            starts.narrow(1, 0, out.size(1)));
      }
    }
    by_default(fold, device, out, in);
  }
};

template <>
struct Kernel<primitive::MiddleKeys, Cpu> {
  template <class K>
  static std::pair<Tensor<K>, Tensor<K>> run(primitive::MiddleKeys middle, Cpu /*device*/,
                                             const Tensor<K>& keys) {
    const auto order = argsort(keys.reshape({-1, middle.window}));
    const auto lows = empty<K>({keys.size(0), middle.count});
    const auto highs = empty_like(lows);
    scalar_kernel(MedianSliding<K>{Access::input(keys), order.data(), middle.window, middle.count,
                                   Access::output(lows).data, Access::output(highs).data});
    return {lows, highs};
  }
};

template <class R>
struct Kernel<primitive::Interp<R>, Cpu> {
  template <class X, class Line>
  static Tensor<R> run(const primitive::Interp<R>& interp, Cpu device, const Tensor<X>& x,
                       const Line& xp, const Line& fp) {
    if (xp.rank() != 1 || fp.rank() != 1) return by_default(interp, device, x, xp, fp);
    using In = std::conditional_t<std::is_same_v<X, float>, float, double>;
    using Out = std::conditional_t<std::is_same_v<R, float>, float, double>;
    const Formula careful{
        trace<Line, Line, Line, Line, Line>(interpolation<double>(interp.left, interp.right)).node};
    auto result = Access::allocate<Out>("interp", x.shape(), device);
    scalar_kernel(Interpolating<In, Out>{elements_of(converted<In>(x).contiguous()),
                                         elements_of(xp), fp.contiguous().data(), careful,
                                         Access::output(result).data});
    return converted<R>(std::move(result));
  }
};

/// A reduction's vectors run along the axis with the least stride, and a short row of taps would
/// waste them. With the even and the odd taps summed apart, that axis is the one of the results.
template <>
struct Kernel<primitive::WindowProducts, Cpu> {
  template <class T>
  static Tensor<T> run(primitive::WindowProducts products, Cpu device, const Tensor<T>& windows,
                       const Tensor<T>& taps) {
    constexpr std::int64_t most_interleaved = 256;
    constexpr std::int64_t fewest_results = 512;
    const std::int64_t count = taps.size(-1);
    if (count < tuning::shortest_row || count > most_interleaved ||
        windows.size(-2) < fewest_results)
      return by_default(products, device, windows, taps);
    const auto half = [&](int first) {
      const auto alternate = [&](const Tensor<T>& t) {
        return t.slice({ellipsis, Slice(first, {}, 2)});
      };
      return by_default(products, device, alternate(windows), alternate(taps));
    };
    return half(0) + half(1);
  }
};

/// The plain formula is tried first, since it is wrong only where its result is not finite.
template <class R>
struct Kernel<primitive::Trapezoid<R>, Cpu> {
  template <class T, class Widths>
  static Tensor<R> run(primitive::Trapezoid<R> trapezoid, Cpu device, const Tensor<T>& starts,
                       const Tensor<T>& ends, const Widths& widths) {
    if constexpr (!WideInteger<T>) {
      const auto area = [](auto a, auto b, auto half) {
        return (cast<Computed<R>>(a) + cast<Computed<R>>(b)) * half;
      };
      auto quick = fused_reduced<Accumulation<Add, R>>("trapezoid", trapezoid.axis, area, starts,
                                                       ends, widths / 2);
      if (!may_hold("trapezoid", is_not_finite, quick)) return quick;
    }
    return by_default(trapezoid, device, starts, ends, widths);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
