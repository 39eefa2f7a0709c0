#pragma once

// The gradients of convolutions and pools.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/nn.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// The gradient of a convolution's weight, of `shape`.
template <class T, class D>
Tensor<T, D> weight_gradient(const Tensor<T, D>& x, const Tensor<T, D>& g, const Shape& shape,
                             const nn::Conv2dOptions& options) {
  if (x.empty() || g.empty()) return zeros<T>(shape, x.device());
  const OpCall call("grad", x, g);
  const Slides slides("grad", x.shape(), {shape[2], shape[3]}, options.stride, options.padding,
                      options.dilation);
  return run_differentiably("grad", primitive::WeightGradient{shape, slides, options.groups},
                            x.device(), x, g);
}

/// The gradient of a convolution's input, of `shape`. With strides of 1 that is a convolution too,
/// whose kernel is quicker than the transposed one's.
template <class T, class D>
Tensor<T, D> input_gradient(const Tensor<T, D>& weight, const Tensor<T, D>& g, const Shape& shape,
                            const nn::Conv2dOptions& options) {
  const Shape& size = weight.shape();
  const auto [down, across] =
      Slides("grad", shape, {size[2], size[3]}, options.stride, options.padding, options.dilation);
  const auto margin = [](const Slide& slide) { return slide.reach() - 1 - slide.padding; };
  if (down.stride == 1 && across.stride == 1 && margin(down) >= 0 && margin(across) >= 0) {
    const auto turned = weight.reshape({options.groups, -1, size[1], size[2], size[3]})
                            .swap_dims(1, 2)
                            .flip({3, 4})
                            .reshape({shape[1], -1, size[2], size[3]});
    return nn::conv2d(g, turned,
                      {1, {margin(down), margin(across)}, options.dilation, options.groups});
  }
  const auto unreached = [](const Slide& slide) {
    return (slide.padded() - slide.reach()) % slide.stride;
  };
  return nn::conv_transpose2d(g, weight,
                              {options.stride,
                               options.padding,
                               {unreached(down), unreached(across)},
                               options.dilation,
                               options.groups});
}

inline constexpr auto bias_gradient = [](const auto& g) { return sum(g, {0, 2, 3}); };

template <class T, class D, class... Bias>
Tensor<T, D> record(const char* op, rule::Convolution /*rule*/, const Tensor<T, D>& x,
                    const Tensor<T, D>& weight, const nn::Conv2dOptions& options,
                    const Bias&... bias) {
  using Images = Tensor<T, D>;
  Recorded y(
      op, convolve_batch(op, constant_of(x), constant_of(weight), options, constant_of(bias)...));
  y.from(
      x,
      [options, shape = x.shape()](const Images& g, const Images& w) {
        return input_gradient(w, g, shape, options);
      },
      weight);
  y.from(
      weight,
      [options, shape = weight.shape()](const Images& g, const Images& images) {
        return weight_gradient(images, g, shape, options);
      },
      x);
  (y.from(bias, bias_gradient), ...);
  return y.release();
}

/// A transposed convolution is the adjoint of one with the same weight.
template <class T, class D, class... Bias>
Tensor<T, D> record(const char* op, rule::TransposedConvolution /*rule*/, const Tensor<T, D>& x,
                    const Tensor<T, D>& weight, const nn::ConvTranspose2dOptions& options,
                    const Bias&... bias) {
  using Images = Tensor<T, D>;
  const nn::Conv2dOptions plain{options.stride, options.padding, options.dilation, options.groups};
  Recorded y(op, transposed_convolution(constant_of(x), constant_of(weight), options,
                                        constant_of(bias)...));
  y.from(
      x,
      [plain, shape = x.shape()](const Images& g, const Images& w) {
        return nn::conv2d(g, w, plain).narrow(2, 0, shape[2]).narrow(3, 0, shape[3]);
      },
      weight);
  y.from(
      weight,
      [plain, shape = weight.shape()](const Images& g, const Images& images) {
        return weight_gradient(g, images, shape, plain);
      },
      x);
  (y.from(bias, bias_gradient), ...);
  return y.release();
}

template <class Finish, class T, class D>
Tensor<T, D> record(const char* op, const primitive::Pool<Add, Finish>& pool,
                    const Tensor<T, D>& x) {
  const auto windows = pool.slides.windows_of(pool.slides.padded(x, T{0}));
  const auto pullback = [shape = windows.shape()](Tensor<T, D> g) {
    return (std::move(g) / static_cast<double>(shape[-2] * shape[-1]))
        .unsqueeze(-1)
        .unsqueeze(-1)
        .expand(shape);
  };
  return with_pullback(op, run_primitive(pool, x.device(), constant_of(x)), windows, pullback);
}

/// The first of a window's largest elements gets the gradient.
template <class Finish, class T, class D>
Tensor<T, D> record(const char* op, const primitive::Pool<Maximum, Finish>& pool,
                    const Tensor<T, D>& x) {
  if (x.empty()) return run_primitive(pool, x.device(), constant_of(x));
  if (x.size(2) * x.size(3) > Limits<std::int32_t>::max())
    fail<ShapeError>("{}: the images of shape {} are too large to differentiate", op, x.shape());
  const auto peaks = run_primitive(primitive::Peaks{op, pool.slides}, x.device(), constant_of(x));
  const OpScope<D> scope(op, BadIndex::ignored);
  return gather(x.flatten(2), 2, peaks.flatten(2)).reshape(peaks.shape());
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
