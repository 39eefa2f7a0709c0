#pragma once

// The gradients of convolutions and pools.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/nn.hpp"

namespace weft::detail::inline WEFT_ISA::autodiff {

/// The windows of padded images, with the axes `[batch, channels, down, across, rows, columns]`.
template <class T, class D>
Tensor<T, D> windows_over(const Tensor<T, D>& padded, const Slides& slides) {
  return slides.across.windows_of(slides.down.windows_of(padded, 2), 3);
}

/// The gradient of a convolution's weight, of `shape`: the products of `g` and the windows of `x`,
/// summed over the positions and the batch.
template <class T, class D>
Tensor<Computed<T>, D> weight_gradient(const Tensor<T, D>& x, const Tensor<T, D>& g,
                                       const Shape& shape, const nn::Conv2dOptions& options) {
  using C = Computed<T>;
  const Slides slides("grad", x.shape(), {shape[2], shape[3]}, options.stride, options.padding,
                      options.dilation);
  const std::int64_t groups = options.groups;
  const std::int64_t positions = g.size(2) * g.size(3);
  const std::int64_t taps = shape[1] * shape[2] * shape[3];
  const auto windows = windows_over(slides.padded(x, T{0}), slides)
                           .narrow(2, 0, g.size(2))
                           .narrow(3, 0, g.size(3))
                           .permute({0, 1, 4, 5, 2, 3});
  const std::int64_t together = ceil_div(4 * slab_elements<D>, groups * taps * positions);
  Tensor<C, D> total;
  for (std::int64_t first = 0; first < x.size(0); first += together) {
    const std::int64_t count = std::min(together, x.size(0) - first);
    const auto columns = windows.narrow(0, first, count).reshape({count, groups, taps, positions});
    const auto rows = g.narrow(0, first, count).reshape({count, groups, -1, positions});
    auto part = sum(matmul<C>(rows, columns.transpose()), 0);
    total = first == 0 ? std::move(part) : std::move(total) + part;
  }
  return std::move(total).reshape(shape);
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

/// The first of a window's largest elements gets the gradient of a maximum.
template <class Combine, class Finish, class T, class D>
Tensor<T, D> record(const char* op, const primitive::Pool<Combine, Finish>& pool,
                    const Tensor<T, D>& x) {
  const Slides& slides = pool.slides;
  Tensor<T, D> pooled = run_primitive(pool, x.device(), constant_of(x));
  const auto windows =
      windows_over(slides.padded(x, static_cast<T>(identity_of<Combine, Computed<T>>)), slides);
  const auto by_window = [](const auto& t) { return t.unsqueeze(-1).unsqueeze(-1); };
  const Shape window{slides.down.taps, slides.across.taps};
  if constexpr (std::is_same_v<Combine, Add>) {
    return with_pullback(
        op, std::move(pooled), windows, [=, shape = windows.shape()](Tensor<T, D> g) {
          return by_window(std::move(g) / static_cast<double>(element_count(window))).expand(shape);
        });
  } else {
    const auto taps = arange<std::int32_t>(element_count(window), x.device()).reshape(window);
    const auto if_largest = [](auto v, auto largest, auto tap) {
      return where((v == largest) | isnan(v), tap, Limits<std::int32_t>::max());
    };
    const auto chosen = fuse_min({-2, -1}, if_largest, windows, by_window(pooled), taps);
    const auto pullback = [=](const Tensor<T, D>& g, const Tensor<std::int32_t, D>& picks) {
      return fuse([](auto share, auto pick, auto tap) { return where(pick == tap, share, 0); },
                  by_window(g), by_window(picks), taps);
    };
    return with_pullback(op, std::move(pooled), windows, pullback, chosen);
  }
}

}  // namespace weft::detail::inline WEFT_ISA::autodiff
