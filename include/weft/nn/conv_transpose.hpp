#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/nn/conv.hpp"

namespace weft::nn {

/// The options of `conv_transpose2d`.
struct ConvTranspose2dOptions {
  /// The step in the result between the windows of neighbouring inputs.
  Size2d stride = 1;
  /// What is cut from each end of the result.
  Size2d padding = 0;
  /// What is added to the bottom and the right of the result: less than the stride or the dilation.
  Size2d output_padding = 0;
  /// The distance between a window's taps.
  Size2d dilation = 1;
  /// The number of groups of channels. Each group of outputs sees only its own group of inputs.
  detail::Extent groups = 1;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// Adds to `sums` what each input spreads over its window. One matrix product gives all the taps of
/// a slab, which are then added to their places (col2im).
template <class T, class D, class C>
void overlap_add(const char* op, const View<C, D>& sums, const Tensor<T, D>& x,
                 const Tensor<T, D>& weight, std::int64_t groups, const Slides& slides) {
  const Slide& down = slides.down;
  const Slide& across = slides.across;
  const auto matrices = weight.reshape({groups, weight.size(0) / groups, -1}).transpose();
  const std::int64_t positions = ceil_div(8 * slab_elements<D>, groups * matrices.size(1));
  Slab::for_each({x.size(0), 1, x.size(2), x.size(3)}, positions, [&](const Slab& slab) {
    const Shape& size = slab.shape();
    const auto taps =
        multiplied<C>(op, matrices, slab.of(x).reshape({size[0], groups, matrices.size(2), -1}))
            .reshape({size[0], -1, down.taps, across.taps, size[2], size[3]});
    const auto reached = [&](const Slide& slide, int axis, std::int64_t tap) {
      const std::int64_t first = slab.start(axis) * slide.stride + tap * slide.dilation;
      return Slice(first, first + (size[axis] - 1) * slide.stride + 1, slide.stride);
    };
    const auto images = sums.narrow(0, slab.start(0), size[0]);
    for (std::int64_t i = 0; i < down.taps; ++i) {
      for (std::int64_t j = 0; j < across.taps; ++j) {
        images.slice({ellipsis, reached(down, 2, i), reached(across, 3, j)}) +=
            taps.view().slice({Slice(), Slice(), i, j});
      }
    }
  });
}

template <class T, class D, class... Bias>
WEFT_NOINLINE Tensor<T, D> transposed_convolution(const Tensor<T, D>& given,
                                                  const TensorArg auto& weight,
                                                  const nn::ConvTranspose2dOptions& options,
                                                  const Bias&... bias) {
  constexpr const char* op = "conv_transpose2d";
  require_layer_operands(op, given, weight, bias...);
  const Shape& size = weight.shape();
  require_rank(op, "weight", size, 4, 4, "[inputs, outputs of a group, height, width]");
  require_groups(op, options.groups, size);
  require_at_least(op, "output padding", options.output_padding, 0);
  return as_batch(op, given, [&](const Tensor<T, D>& x) {
    const Slides slides(op, x.shape(), {size[2], size[3]}, options.stride, options.padding,
                        options.dilation);
    if (x.size(1) != size[0]) {
      fail<ShapeError>("{}: the input has {} channels, but the weight takes {}", op, x.size(1),
                       size[0]);
    }
    const auto uncut = [&](const Slide& slide, std::int64_t extra) {
      if (extra >= std::max(slide.stride, slide.dilation)) {
        fail<ValueError>(
            "{}: the output padding {} must be less than the stride {} or the dilation {}", op,
            extra, slide.stride, slide.dilation);
      }
      require_valid_shape(op, {slide.length, slide.stride}, sizeof(double));
      const std::int64_t length = (slide.length - 1) * slide.stride + slide.reach() + extra;
      if (slide.length == 0 || length <= 2 * slide.padding) {
        fail<ShapeError>("{}: an input of shape {} and a padding of {} leave no result", op,
                         given.shape(), slide.padding);
      }
      return length;
    };
    const Shape shape{x.size(0), size[1] * options.groups,
                      uncut(slides.down, options.output_padding.height),
                      uncut(slides.across, options.output_padding.width)};
    (require_shape(op, "bias", bias.shape(), Shape{shape[1]}), ...);
    if (is_differentiated(x, weight, bias...))
      return recorded<Tensor<T, D>>(op, rule::TransposedConvolution{}, x, weight, options, bias...);
    auto sums = filled(op, shape, Computed<T>{0}, x.device());
    if (x.size() > 0 && weight.size() > 0) {
      overlap_add(op, Access::output_view(sums), x, weight, options.groups, slides);
    }
    const auto [top, left] = options.padding;
    return fused(
        op, add_bias<T>,
        std::move(sums).slice({ellipsis, Slice(top, shape[2] - top), Slice(left, shape[3] - left)}),
        by_channel(bias, 2)...);
  });
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// The transpose of `conv2d`, in which each input spreads over a window, with a `weight` of
/// `[channels, outputs / groups, height, width]`. The result is `[batch, outputs, height, width]`
/// in the type of `x`, without the batch axis if `x` has none. Throws `ShapeError` if the shapes do
/// not fit or leave no result, and `ValueError` for a bad option.
template <detail::Source A, detail::Source P>
[[nodiscard]] detail::Like<A> conv_transpose2d(A&& x, P&& weight,
                                               const ConvTranspose2dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P> operands(__func__, x, weight);
  return detail::transposed_convolution(tensor_of(x), tensor_of(weight), options);
}

/// The transpose of `conv2d` with a `weight` of `[channels, outputs / groups, height, width]`, plus
/// a `bias` of `[outputs]`. The result is `[batch, outputs, height, width]` in the type of `x`,
/// without the batch axis if `x` has none. Throws `ShapeError` if the shapes do not fit or leave no
/// result, and `ValueError` for a bad option.
template <detail::Source A, detail::Source P, detail::Source B>
[[nodiscard]] detail::Like<A> conv_transpose2d(A&& x, P&& weight, B&& bias,
                                               const ConvTranspose2dOptions& options = {}) {
  const detail::LetGoOnReturn<A, P, B> operands(__func__, x, weight, bias);
  return detail::transposed_convolution(tensor_of(x), tensor_of(weight), options, tensor_of(bias));
}

}  // namespace weft::nn::inline WEFT_ISA
