#pragma once

#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/windows.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail {

/// An optional `Size2d` that, unlike `std::optional`, can be written as `{height, width}`.
struct OptionalSize2d : std::optional<nn::Size2d> {
  using optional::optional;
  constexpr OptionalSize2d(optional given) : optional(given) {}
  constexpr OptionalSize2d(Extent down, Extent across) : optional(nn::Size2d(down, across)) {}
};

}  // namespace weft::detail

namespace weft::nn {

/// The options of `max_pool2d` and `avg_pool2d`.
struct Pool2dOptions {
  /// The step from one window to the next. By default it is the size of a window.
  detail::OptionalSize2d stride = std::nullopt;
  /// What is added at each end, at most half a window. The padding counts towards an average, and
  /// never wins a maximum.
  Size2d padding = 0;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// Pools down the columns first, where the inputs of a vector are neighbours.
template <class Combine, class Finish, class D, class T, class C = Computed<T>>
Tensor<T, D> by_default(const primitive::Pool<Combine, Finish>& pool, const D& /*device*/,
                        const Tensor<T, D>& x) {
  const char* const op = pool.op;
  const Slides& slides = pool.slides;
  const auto tall =
      slides.down.windows_of(slides.padded(x, static_cast<T>(identity_of<Combine, C>)), 2);
  const auto columns = ReductionShapes(op, tall.shape(), -1, {})
                           .run<C, Combine, C>(placeholder<0, Tensor<T, D>>(), Identity{}, tall);
  const auto wide = slides.across.windows_of(columns, 3);
  auto result = ReductionShapes(op, wide.shape(), -1, {})
                    .run<T, Combine, C>(placeholder<0, Tensor<C, D>>(), pool.finish, wide);
  if constexpr (std::is_same_v<Combine, Add>) {
    const auto windows = slides.across.windows_of(tall, 3);
    redo_overflowed<C>(ReductionShapes(op, windows.shape(), {-2, -1}, {}), windows, result);
  }
  return result;
}

/// `finish` of the `Combine` of each window.
template <class Combine, class T, class D, class Finish>
Tensor<T, D> pool_windows(const char* op, const Tensor<T, D>& given, nn::Size2d size,
                          const nn::Pool2dOptions& options, Finish finish) {
  require_layer_operands(op, given);
  return as_batch(op, given, [&](const Tensor<T, D>& x) {
    const Slides slides(op, x.shape(), size, options.stride.value_or(size), options.padding, 1);
    if (options.padding.height > size.height / 2 || options.padding.width > size.width / 2) {
      fail<ValueError>("{}: the padding {} is more than half of the window {}", op,
                       as_shape(options.padding), as_shape(size));
    }
    slides.require_a_window(op);
    const primitive::Pool<Combine, Finish> pool{op, slides, finish};
    if (is_differentiated(x)) return recorded<Tensor<T, D>>(op, pool, x);
    return run_primitive(pool, x.device(), x);
  });
}

/// The means of `count` stretches that together cover an axis.
template <class T, class D, class C = Computed<T>>
Tensor<C, D> adaptive_means(const char* op, const Tensor<T, D>& x, int axis, std::int64_t count) {
  const std::int64_t length = x.size(axis);
  if (count > 0 && length % count == 0)
    return mean<C>(x.unfold(axis, length / count, length / count), -1);
  Shape shape = x.shape();
  shape[axis] = count;
  if (count == 0) return Access::allocate<C>(op, shape, x.device());
  CachedVector<Tensor<C, D>> means;
  for (std::int64_t i = 0; i < count; ++i) {
    const std::int64_t first = i * length / count;
    const auto stretch = x.narrow(axis, first, ceil_div((i + 1) * length, count) - first);
    means.push_back(mean<C>(stretch, axis, keepdims));
  }
  return concatenate<C, D>(means, axis);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// The largest element, or NaN, of each window over `[batch, channels, height, width]`, in the type
/// of `x` and with an element for each window; the batch axis may be left out. Throws `ShapeError`
/// for another rank or if no window fits, and `ValueError` for a bad size or option.
template <detail::Source A>
[[nodiscard]] detail::Like<A> max_pool2d(A&& x, Size2d size, const Pool2dOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  return detail::pool_windows<detail::Maximum>("max_pool2d", tensor_of(x), size, options,
                                               detail::Identity{});
}

/// The mean of each window over `[batch, channels, height, width]`, in the type of `x` and with an
/// element for each window; the batch axis may be left out. Throws `ShapeError` for another rank or
/// if no window fits, and `ValueError` for a bad size or option.
template <detail::Source A>
[[nodiscard]] detail::Like<A> avg_pool2d(A&& x, Size2d size, const Pool2dOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  const double count = static_cast<double>(size.height) * static_cast<double>(size.width);
  return detail::pool_windows<detail::Add>("avg_pool2d", tensor_of(x), size, options,
                                           detail::divide_by_count(count));
}

/// The means of windows over `[batch, channels, height, width]` that are chosen to give images of
/// this `size`, in the type of `x`; the batch axis may be left out. Throws `ShapeError` for another
/// rank or empty images, and `ValueError` for a negative size.
template <detail::Source A>
[[nodiscard]] detail::Like<A> adaptive_avg_pool2d(A&& x, Size2d size) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  constexpr const char* op = "adaptive_avg_pool2d";
  detail::require_layer_operands(op, tensor_of(x));
  detail::require_at_least(op, "size", size, 0);
  return detail::as_batch(op, tensor_of(x), [&](const detail::Like<A>& images) {
    if (x.size(-2) == 0 || x.size(-1) == 0) {
      detail::fail<ShapeError>("{}: the images of shape {} are empty", op, x.shape());
    }
    if (size.height == 1 && size.width == 1) return mean(images, {2, 3}, keepdims);
    const auto rows = detail::adaptive_means(op, images, 2, size.height);
    return detail::converted<detail::ElementOf<A>>(detail::adaptive_means(op, rows, 3, size.width));
  });
}

}  // namespace weft::nn::inline WEFT_ISA
