#pragma once

// Reductions of each `window` neighbours along an axis, which has `window - 1` fewer results than
// elements. A result is made of its own window alone: nothing is ever taken back out of a total, so
// no NaN, infinity or rounding error outlasts its windows.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/ops/reduce/mean.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/signal.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Calls `write(out, in)` on tiles of three axes, whose windows lie along the middle one. On the
/// CPU a tile stays in the cache, and threads take whole tiles. The tiles depend on the shapes
/// alone, so the result does not depend on the number of threads.
template <class R, class T, class D, class Write>
Tensor<R, D> roll_in_tiles(const char* op, const Tensor<T, D>& t, std::int64_t window, int axis,
                           std::int64_t element_cost, Write write) {
  axis = normalize_axis(op, axis, t.rank());
  if (window < 1 || window > t.size(axis)) {
    fail<ValueError>("{}: the window is {}, but axis {} of shape {} allows 1 to {}", op, window,
                     axis, t.shape(), t.size(axis));
  }
  const OpScope<D> scope(op, BadIndex::ignored);
  Shape shape = t.shape();
  shape[axis] -= window - 1;
  auto result = Access::allocate<R>(op, shape, t.device());
  if (result.size() == 0) return result;
  const auto in = around_axis(t, axis);
  const auto out = Access::output_view(around_axis(result, axis));
  constexpr std::int64_t budget = slab_elements<D> / 8;
  if (in.size() <= budget) {
    write(out, in);
    return result;
  }

  // Neighbouring tiles both read a window, so each is several windows long.
  constexpr std::int64_t least_windows = 8;
  constexpr std::int64_t least_width = 32;
  const std::int64_t least_length = std::min(window * least_windows, in.size(1));
  const std::int64_t width = std::min(std::max(budget / least_length, least_width), out.size(2));
  const std::int64_t length = std::max(budget / width / window * window, least_length);
  const std::array tile{ceil_div(budget, std::min(length, in.size(1)) * width), length, width};
  const auto tiles = [&](std::size_t i) { return ceil_div(out.shape()[i], tile[i]); };
  const auto write_tiles = [&](std::int64_t number, std::int64_t last) {
    for (; number < last; ++number) {
      auto to = out;
      auto from = in;
      std::int64_t rest = number;
      for (std::size_t i = tile.size(); i-- > 0; rest /= tiles(i)) {
        const std::int64_t start = rest % tiles(i) * tile[i];
        const std::int64_t size = std::min(tile[i], out.shape()[i] - start);
        to = to.narrow(i, start, size);
        from = from.narrow(i, start, i == 1 ? size + window - 1 : size);
      }
      write(to, from);
    }
  };
  run_primitive(primitive::Tasks{tiles(0) * tiles(1) * tiles(2), t.size(), element_cost},
                t.device(), write_tiles);
  return result;
}

/// Longer windows than this are quicker to make from scans than by doubling.
inline constexpr std::int64_t longest_doubled = 32;

template <class Combine, class Finish, class D, class R, class T>
void by_default(const primitive::RollingFold<Combine, Finish>& fold, const D& /*device*/,
                const View<R, D>& out, const Tensor<T, D>& in) {
  const char* const op = fold.op;
  const std::int64_t window = fold.window;
  const auto both = [op](auto a, auto b) { return OnAnything<Combine>::trace(op, a, b); };
  const auto finish_both = [&](auto a, auto b) { return fold.finish(both(a, b)); };
  const std::int64_t results = out.size(1);
  if (window == 1) return fuse_into(out, fold.finish, in);
  if (window <= longest_doubled || fold.needs_all_digits) {
    // Each pass joins two runs, and one more element if the length that it needs is odd.
    Tensor<T, D> runs = in;
    for (auto shift = std::bit_width(static_cast<std::uint64_t>(window)) - 1; shift-- > 0;) {
      const std::int64_t run = window >> shift;
      const auto from = [&](const auto& whole, std::int64_t start) {
        return whole.view().narrow(1, start, in.size(1) - run + 1);
      };
      runs = run % 2 == 0 ? fuse(both, from(runs, 0), from(runs, run / 2))
                          : fuse([&](auto a, auto b, auto c) { return both(both(a, b), c); },
                                 from(runs, 0), from(runs, run / 2), from(in, run - 1));
    }
    return fuse_into(out, fold.finish, runs);
  }
  // After van Herk, and Gil and Werman: with blocks one shorter than a window, each window is the
  // end of one block and the start of the next, and one scan in each direction gives all those ends
  // and starts.
  const std::int64_t block = window - 1;
  using Total = std::conditional_t<std::is_same_v<Combine, Add>, RunningTotal<T>, T>;
  const auto write_blocks = [&](std::int64_t start, std::int64_t blocks, std::int64_t used) {
    if (blocks * used == 0) return;
    const auto cut = [&](const auto& whole, std::int64_t first, std::int64_t size) {
      return whole.narrow(1, first, blocks * size).unfold(1, size, size).transpose();
    };
    const auto ends = run_scan<Combine, Total, T>(op, cut(in, start, block).flip(2), 2).flip(2);
    fuse_into(cut(out, start, used), finish_both, ends.narrow(2, 0, used),
              run_scan<Combine, Total, T>(op, cut(in, start + block, used), 2));
  };
  write_blocks(0, results / block, block);
  write_blocks(results - results % block, 1, results % block);
}

template <class Combine, class R, class T, class D, class Finish>
void write_windows(const char* op, const View<R, D>& out, const Tensor<T, D>& in,
                   std::int64_t window, Finish finish, bool needs_all_digits = false) {
  run_primitive(primitive::RollingFold<Combine, Finish>{op, window, finish, needs_all_digits},
                in.device(), out, in);
}

/// Writes the mean of each window of a tile.
template <class R, class T, class D>
void write_means(const char* op, const View<R, D>& out, const Tensor<T, D>& in,
                 std::int64_t window) {
  using Total = MeanTotal<R, R, D>;
  const auto write = [&](const View<R, D>& to, const Tensor<Total, D>& values, double count) {
    const auto divided = divide_by_count(count);
    // Only doubles need all their digits kept: the running totals of floats are in double, and
    // those of integers are exact.
    write_windows<Add>(
        op, to, values, window, [&](auto total) { return cast<R>(divided(total)); },
        std::is_same_v<RealOf<T>, double>);
  };
  const auto values = converted<Total>(in).contiguous();
  if constexpr (WideInteger<T>) {
    if (may_pass_exact_doubles(values, window)) {
      const auto rough = Access::allocate<R>(op, out.shape(), out.device());
      const auto wrapped = Access::allocate<T>(op, out.shape(), out.device());
      write(Access::output_view(rough), values, 1);
      write_windows<Add>(op, Access::output_view(wrapped), in.contiguous(), window, Identity{});
      return fuse_into(out, unwrapped_mean<R>(window), rough, wrapped);
    }
  }
  write(out, values, static_cast<double>(window));
  if constexpr (MayOverflow<T, Total>) {
    const double factor = overflow_scale(window);
    // Most results that are not finite come from gaps in the data, and not from large values.
    const auto safe = Limits<RealOf<Total>>::max() * static_cast<RealOf<Total>>(factor);
    if (!may_hold(
            op, [safe](auto x) { return abs(x) > safe; }, values))
      return;
    const auto shrunk = [&](const Slab& /*all*/, const View<R, D>& to) {
      write(to, values * factor, static_cast<double>(window) * factor);
    };
    redo_where(op, out, 1, is_not_finite, shrunk, out.size());
  }
}

template <class Combine, class T, class D>
Tensor<T, D> rolling_extremum(const char* op, const Tensor<T, D>& t, std::int64_t window,
                              int axis) {
  if (is_differentiated(t))
    return recorded<Tensor<T, D>>(op, rule::RollingExtremum<Combine>{}, t, window, axis);
  const auto write = [&](const View<T, D>& out, const Tensor<T, D>& in) {
    write_windows<Combine>(op, out, converted<Computed<T>>(in).contiguous(), window,
                           [](auto extreme) { return cast<T>(extreme); });
  };
  return roll_in_tiles<T>(op, t, window, axis, tuning::scanned_element_cost, write);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The mean of each `window` neighbours along `axis`, in the type of `mean`. The axis shrinks by
/// `window - 1`. Throws `IndexError` for a bad axis, and `ValueError` unless the window is from 1
/// to its size.
template <detail::Source A>
[[nodiscard]] auto rolling_mean(A&& t, detail::Amount window, detail::Axis axis = -1) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  constexpr const char* op = "rolling_mean";
  if constexpr (detail::Inexact<detail::ElementOf<A>>) {
    if (detail::is_differentiated(t))
      return detail::recorded<detail::Like<A>>(op, detail::rule::RollingMean{}, tensor_of(t),
                                               std::int64_t{window}, int{axis});
  }
  return detail::roll_in_tiles<detail::Fractional<detail::ElementOf<A>>>(
      op, tensor_of(t), window, axis, detail::tuning::scanned_element_cost,
      [&](const auto& out, const auto& in) { detail::write_means(op, out, in, window); });
}

/// The least of each `window` neighbours along `axis`, or NaN if one is, in the type of `t`. The
/// axis shrinks by `window - 1`. Throws `IndexError` for a bad axis, and `ValueError` unless the
/// window is from 1 to its size.
template <detail::Source A>
[[nodiscard]] detail::Like<A> rolling_min(A&& t, detail::Amount window, detail::Axis axis = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_order<T>();
  return detail::rolling_extremum<detail::Minimum>("rolling_min", tensor_of(t), window, axis);
}

/// The largest of each `window` neighbours along `axis`, or NaN if one is, in the type of `t`. The
/// axis shrinks by `window - 1`. Throws `IndexError` for a bad axis, and `ValueError` unless the
/// window is from 1 to its size.
template <detail::Source A>
[[nodiscard]] detail::Like<A> rolling_max(A&& t, detail::Amount window, detail::Axis axis = -1) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  detail::require_order<T>();
  return detail::rolling_extremum<detail::Maximum>("rolling_max", tensor_of(t), window, axis);
}

}  // namespace weft::inline WEFT_ISA
