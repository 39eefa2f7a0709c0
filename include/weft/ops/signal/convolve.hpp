#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/mean.hpp"
#include "weft/ops/shape/join.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/signal.hpp"

namespace weft {

/// The part of a convolution of `n` and `m` elements that is wanted, where `n` is the larger.
enum class Convolve {
  /// Wherever the two overlap: `n + m - 1` results.
  full,
  /// The middle `n` results of `full`.
  same,
  /// Only where the two overlap completely: `n - m + 1` results.
  valid
};

}  // namespace weft

namespace weft::detail::inline WEFT_ISA {

template <class D, class T>
Tensor<T, D> by_default(primitive::WindowProducts /*products*/, const D& /*device*/,
                        const Tensor<T, D>& windows, const Tensor<T, D>& taps) {
  return fused_reduced<Accumulation<Add, T>>(
      "convolve", -1, [](auto x, auto w) { return x * w; }, windows, taps);
}

/// Results `first` up to `last` of the full convolution, where the taps come in reverse. Beyond its
/// ends the signal is 0, and if the taps may not be finite their products with that are `masked`.
template <class T, class D>
Tensor<T, D> convolve_range(const Tensor<T, D>& signal, const Tensor<T, D>& taps,
                            std::int64_t first, std::int64_t last, bool masked) {
  const std::int64_t length = signal.size(-1);
  const std::int64_t reach = taps.size(-1) - 1;
  const std::int64_t first_tap = std::max<std::int64_t>(reach - (last - 1), 0);
  const std::int64_t count = std::min(reach, length - 1 + reach - first) + 1 - first_tap;
  const std::int64_t start = first - reach + first_tap;
  const std::int64_t stop = start + last - first + count - 1;
  const std::int64_t before = std::max<std::int64_t>(-start, 0);
  const std::int64_t inside = std::min(stop, length) - (start + before);
  const bool is_inside = inside == stop - start;
  const auto windows_of = [&]<class U>(const Tensor<U, D>& lines) {
    const auto part = lines.narrow(-1, start + before, inside);
    if (is_inside) return part.unfold(-1, count, 1);
    Shape shape = lines.shape();
    shape[-1] = stop - start;
    const auto padded = Access::allocate<U>("convolve", shape, lines.device());
    const auto view = Access::output_view(padded);
    view.narrow(-1, 0, before).fill(U{});
    view.narrow(-1, before, inside).assign(part);
    view.narrow(-1, before + inside, shape[-1] - before - inside).fill(U{});
    return padded.unfold(-1, count, 1);
  };
  const auto windows = windows_of(signal);
  const auto weights = taps.narrow(-1, first_tap, count).unsqueeze(-2);
  if constexpr (Inexact<T>) {
    if (masked && !is_inside) {
      return fused_reduced<Accumulation<Add, T>>(
          "convolve", -1, [](auto x, auto w, auto is_there) { return where(is_there, x * w, 0); },
          windows, weights, windows_of(ones<bool>({length}, signal.device())));
    }
  }
  return run_primitive(primitive::WindowProducts{}, signal.device(), windows, weights);
}

template <class T, class D>
Tensor<T, D> convolve_lines(const Tensor<T, D>& signal, const Tensor<T, D>& kernel, Convolve mode) {
  const std::int64_t reach = kernel.size(-1) - 1;
  const std::int64_t cut = mode == Convolve::valid ? reach : 0;
  const std::int64_t first = mode == Convolve::same ? reach / 2 : cut;
  const std::int64_t last = signal.size(-1) + (mode == Convolve::same ? first : reach - cut);
  const auto taps = kernel.flip(-1).contiguous();
  bool masked = false;
  if constexpr (Inexact<T>)
    masked = mode != Convolve::valid && may_hold("convolve", is_not_finite, taps);
  // At both ends fewer and fewer taps meet the signal. Long ends are computed in steps, each of
  // which skips the taps that it does not meet.
  constexpr std::int64_t least_step = 256;
  constexpr std::int64_t most_steps = 16;
  if (reach < 2 * least_step) return convolve_range(signal, taps, first, last, masked);
  const std::int64_t step = std::max(least_step, reach / most_steps);
  CachedVector<Tensor<T, D>> parts;
  for (std::int64_t from = first; from < last; from += parts.back().size(-1)) {
    const std::int64_t to =
        from >= reach ? std::max(from + step, signal.size(-1)) : std::min(from + step, reach);
    parts.push_back(convolve_range(signal, taps, from, std::min(to, last), masked));
  }
  return concatenate<T, D>(parts, -1);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The convolution along the last axes of two tensors, in their type. The other axes broadcast, and
/// `mode` sets the size of the last. Throws `ShapeError` if they do not broadcast, or if either
/// tensor has no elements along a last axis.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> convolve(A&& a, B&& b, Convolve mode = Convolve::full) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  constexpr const char* op = "convolve";
  detail::require_element<detail::Takes::numbers, detail::ElementOf<A>>();
  detail::require_same_element<detail::ElementOf<A>, detail::ElementOf<B>>();
  const detail::OpScope<detail::DeviceOf<A>> scope(op);
  detail::common_device(op, tensor_of(a), b);
  if (a.rank() == 0 || b.rank() == 0 || a.size(-1) == 0 || b.size(-1) == 0) {
    detail::fail<ShapeError>("{}: shapes {} and {} must both have elements along a last axis", op,
                             a.shape(), b.shape());
  }
  for (int axis = -std::min(a.rank(), b.rank()); axis < -1; ++axis) {
    if (a.size(axis) == b.size(axis) || a.size(axis) == 1 || b.size(axis) == 1) continue;
    detail::fail<ShapeError>("{}: shapes {} and {} do not broadcast before their last axes", op,
                             a.shape(), b.shape());
  }
  if (detail::is_differentiated(a, b))
    return detail::recorded<detail::Like<A>>(op, detail::rule::Convolve{}, tensor_of(a),
                                             tensor_of(b), mode);
  const auto x = detail::converted<detail::Computed<detail::ElementOf<A>>>(tensor_of(a));
  const auto y = detail::converted<detail::Computed<detail::ElementOf<A>>>(tensor_of(b));
  return detail::converted<detail::ElementOf<A>>(x.size(-1) >= y.size(-1)
                                                     ? detail::convolve_lines(x, y, mode)
                                                     : detail::convolve_lines(y, x, mode));
}

}  // namespace weft::inline WEFT_ISA
