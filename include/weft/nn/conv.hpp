#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/nn/conv_sums.hpp"

namespace weft::nn {

/// The options of `conv1d`.
struct Conv1dOptions {
  /// The step from one window to the next.
  detail::Extent stride = 1;
  /// The number of zeros added at each end.
  detail::Extent padding = 0;
  /// The distance between a window's taps.
  detail::Extent dilation = 1;
  /// The number of groups of channels. Each group of outputs sees only its own group of inputs.
  detail::Extent groups = 1;
};

/// The options of `conv2d`.
struct Conv2dOptions {
  /// The step from one window to the next.
  Size2d stride = 1;
  /// The number of zeros added at each end of the two axes.
  Size2d padding = 0;
  /// The distance between a window's taps.
  Size2d dilation = 1;
  detail::Extent groups = 1;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

inline void require_groups(const char* op, std::int64_t groups, const Shape& weight) {
  if (groups >= 1 && weight[0] % groups == 0) return;
  fail<ValueError>("{}: {} groups do not divide the first axis of the weight, of shape {}", op,
                   groups, weight);
}

template <class D, class T, class... Bias>
Tensor<T, D> by_default(const primitive::Convolution& convolution, const D& /*device*/,
                        const Tensor<T, D>& x, const Tensor<T, D>& weight, const Bias&... bias) {
  const auto& [op, shape, slides, groups] = convolution;
  const Shape& size = weight.shape();
  const auto weights = weight.reshape({groups, size[0] / groups, size[1], size[2], size[3]});
  // A few images at a time keep their padded copies and their sums in the cache.
  const std::int64_t per_image = std::max({AxisSet::before(1).others().count(x.shape()),
                                           shape[1] * shape[2] * shape[3], std::int64_t{1}});
  const std::int64_t together = ceil_div(4 * slab_elements<D>, per_image);
  if (shape[0] <= together) {
    auto sums = window_sums(op, x, weights, slides);
    if constexpr (sizeof...(Bias) == 0) {
      return converted<T>(std::move(sums)).contiguous();
    } else {
      return fused(op, add_bias<T>, std::move(sums), by_channel(bias, 2)...);
    }
  }
  auto result = Access::allocate<T>(op, shape, x.device());
  for (std::int64_t first = 0; first < shape[0]; first += together) {
    const std::int64_t count = std::min(together, shape[0] - first);
    fuse_into(Access::output_view(result).narrow(0, first, count), add_bias<T>,
              window_sums(op, x.narrow(0, first, count), weights, slides), by_channel(bias, 2)...);
  }
  return result;
}

/// Checks the options and runs the convolution of images that have a batch axis.
template <class T, class D, class... Bias>
WEFT_NOINLINE Tensor<T, D> convolve_batch(const char* op, const Tensor<T, D>& x,
                                          const Tensor<T, D>& weight,
                                          const nn::Conv2dOptions& options, const Bias&... bias) {
  const std::int64_t groups = options.groups;
  const Shape& size = weight.shape();
  const Slides slides(op, x.shape(), {size[2], size[3]}, options.stride, options.padding,
                      options.dilation);
  require_groups(op, groups, size);
  if (x.size(1) % groups != 0 || x.size(1) / groups != size[1]) {
    fail<ShapeError>("{}: the input has {} channels, but the weight takes {} for each of {} groups",
                     op, x.size(1), size[1], groups);
  }
  (require_shape(op, "bias", bias.shape(), Shape{size[0]}), ...);
  slides.require_a_window(op);

  const Shape shape{x.size(0), size[0], slides.down.count(), slides.across.count()};
  require_valid_shape(op, shape, sizeof(double));
  if (is_differentiated(x, weight, bias...))
    return recorded<Tensor<T, D>>(op, rule::Convolution{}, x, weight, options, bias...);
  return run_primitive(primitive::Convolution{op, shape, slides, groups}, x.device(), x, weight,
                       bias...);
}

template <class T, class D, class... Bias>
Tensor<T, D> run_conv2d(const Tensor<T, D>& x, const TensorArg auto& weight,
                        const nn::Conv2dOptions& options, const Bias&... bias) {
  require_layer_operands("conv2d", x, weight, bias...);
  require_rank("conv2d", "weight", weight.shape(), 4, 4,
               "[outputs, inputs of a group, height, width]");
  return as_batch("conv2d", x, [&](const Tensor<T, D>& images) {
    return convolve_batch("conv2d", images, weight, options, bias...);
  });
}

/// `conv1d` as the convolution of images of one row.
template <class T, class D, class... Bias>
Tensor<T, D> run_conv1d(const Tensor<T, D>& x, const TensorArg auto& weight,
                        const nn::Conv1dOptions& options, const Bias&... bias) {
  require_layer_operands("conv1d", x, weight, bias...);
  require_rank("conv1d", "input", x.shape(), 2, 3, "[batch, channels, length], or the last two");
  require_rank("conv1d", "weight", weight.shape(), 3, 3, "[outputs, inputs of a group, length]");
  const nn::Conv2dOptions of_rows{
      {1, options.stride}, {0, options.padding}, {1, options.dilation}, options.groups};
  return as_batch("conv1d", x.unsqueeze(-2),
                  [&](const Tensor<T, D>& images) {
                    return convolve_batch("conv1d", images, weight.unsqueeze(-2), of_rows, bias...);
                  })
      .squeeze(-2);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// The cross-correlation of `[batch, channels, length]` with a `weight` of
/// `[outputs, channels / groups, length]`, as `[batch, outputs, windows]` in the type of `x`. The
/// batch axis may be left out. Throws `ShapeError` if the shapes or a window do not fit, and
/// `ValueError` for a bad option.
template <detail::Source A, detail::Source P>
[[nodiscard]] detail::Like<A> conv1d(A&& x, P&& weight, const Conv1dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P> operands(__func__, x, weight);
  return detail::run_conv1d(tensor_of(x), tensor_of(weight), options);
}

/// The cross-correlation of `[batch, channels, length]` with a `weight`, plus a `bias` of
/// `[outputs]`, as `[batch, outputs, windows]` in the type of `x`. The batch axis may be left out.
/// Throws `ShapeError` if the shapes or a window do not fit, and `ValueError` for a bad option.
template <detail::Source A, detail::Source P, detail::Source B>
[[nodiscard]] detail::Like<A> conv1d(A&& x, P&& weight, B&& bias,
                                     const Conv1dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P, B> operands(__func__, x, weight, bias);
  return detail::run_conv1d(tensor_of(x), tensor_of(weight), options, tensor_of(bias));
}

/// The cross-correlation of `[batch, channels, height, width]` with a `weight` of
/// `[outputs, channels / groups, height, width]`, as `[batch, outputs, rows, columns]` in the type
/// of `x`. The batch axis may be left out. Throws `ShapeError` if the shapes or a window do not
/// fit, and `ValueError` for a bad option.
template <detail::Source A, detail::Source P>
[[nodiscard]] detail::Like<A> conv2d(A&& x, P&& weight, const Conv2dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P> operands(__func__, x, weight);
  return detail::run_conv2d(tensor_of(x), tensor_of(weight), options);
}

/// The cross-correlation of `[batch, channels, height, width]` with a `weight`, plus a `bias` of
/// `[outputs]`, as `[batch, outputs, rows, columns]` in the type of `x`. The batch axis may be left
/// out. Throws `ShapeError` if the shapes or a window do not fit, and `ValueError` for a bad
/// option.
template <detail::Source A, detail::Source P, detail::Source B>
[[nodiscard]] detail::Like<A> conv2d(A&& x, P&& weight, B&& bias,
                                     const Conv2dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P, B> operands(__func__, x, weight, bias);
  return detail::run_conv2d(tensor_of(x), tensor_of(weight), options, tensor_of(bias));
}

}  // namespace weft::nn::inline WEFT_ISA
