#pragma once

// Resizing, one axis at a time: each result is a weighted sum of a few rows or columns.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/nn/windows.hpp"
#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/shape/lines.hpp"
#include "weft/primitives/resampling.hpp"

namespace weft::nn {

/// How `interpolate` makes a pixel: from the nearest one, or from 2 by 2 or 4 by 4 neighbours.
enum class Interpolation { nearest, bilinear, bicubic };

/// The options of `interpolate`.
struct InterpolateOptions {
  /// Whether the centres of the corner pixels stay in place, rather than the image's edges.
  bool align_corners = false;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// `x` resized to `count` along one axis by the nearest pixels. The scale is rounded to `float` as
/// in PyTorch, since that decides which pixel is the nearest.
template <class T, class D>
Tensor<T, D> nearest_along(const Tensor<T, D>& x, int axis, std::int64_t count) {
  const std::int64_t length = x.size(axis);
  const float scale = static_cast<float>(length) / static_cast<float>(count);
  const auto nearest = [&](std::int64_t i) {
    return static_cast<std::int32_t>(
        std::min(static_cast<std::int64_t>(static_cast<float>(i) * scale), length - 1));
  };
  const OpScope<D> scope("interpolate", BadIndex::ignored);
  return select(x, axis, tabulated<std::int32_t>("interpolate", count, nearest).to(x.device()));
}

/// The samples and the weights that resize one `axis`, with a row for each tap.
template <std::size_t Taps, class C, class D>
struct AxisTaps {
  AxisTaps(const Shape& from, const Shape& to, int along, bool aligns_corners, const D& device)
      : axis(along) {
    const ResamplingTable<Taps, C> table(from[axis], to[axis], aligns_corners);
    index = from_data(table.sources, {Taps, to[axis]}).to(device);
    weights =
        by_channel(from_data(table.weights, {Taps, to[axis]}).to(device), to.rank() - 1 - axis);
  }

  /// `x` resized, as an `R`: the sum of the traced `product` of each sample and its weight.
  template <class R, class T, class Product>
  [[nodiscard]] Tensor<R, D> resize(const Tensor<T, D>& x, Product product) const {
    return resize<R>(x, product, std::make_index_sequence<Taps>{});
  }

  int axis;
  Tensor<std::int32_t, D> index;
  Tensor<C, D> weights;

 private:
  template <class R, class T, class Product, std::size_t... Is>
  [[nodiscard]] Tensor<R, D> resize(const Tensor<T, D>& x, Product product,
                                    std::index_sequence<Is...> /*taps*/) const {
    const auto blend = [&](auto... all) {
      return cast<R>((... + product(cast<C>(nth<Is>(all...)), nth<Taps + Is>(all...))));
    };
    return fuse(blend, select(x, axis, index.slice({Is}))..., weights.slice({Is})...);
  }
};

template <class T, class D, class Taps, class Product>
void resample_into(const View<T, D>& out, const Tensor<T, D>& x, const Taps& first,
                   const Taps& second, Product product) {
  write_view("interpolate", out,
             second.template resize<T>(first.template resize<Computed<T>>(x, product), product));
}

template <class D, class T, class Taps>
void by_default(primitive::Resample /*resample*/, const D& /*device*/, const View<T, D>& out,
                const Tensor<T, D>& x, const Taps& first, const Taps& second) {
  resample_into(out, x, first, second,
                [](auto value, auto weight) { return weighted_term(value, weight); });
}

/// Resizes one axis and then the other, with `Taps` samples each. Picking columns is slower than
/// picking rows, so it is done before the rows grow, or after they shrink.
template <std::size_t Taps, class T, class D>
Tensor<T, D> resample_separable(const Tensor<T, D>& x, const Shape& shape, bool aligns_corners) {
  const OpScope<D> scope("interpolate", BadIndex::ignored);

  using Along = AxisTaps<Taps, Computed<T>, D>;
  const Along first(x.shape(), shape, shape[2] > x.size(2) ? 3 : 2, aligns_corners, x.device());
  const Along second(x.shape(), shape, first.axis == 3 ? 2 : 3, aligns_corners, x.device());
  if (is_differentiated(x))
    return recorded<Tensor<T, D>>("interpolate", rule::Resample{}, x, first, second);
  auto result = Access::allocate<T>("interpolate", shape, x.device());
  const std::int64_t plane = std::max(shape[2], x.size(2)) * std::max(shape[3], x.size(3));
  Slab::for_each({shape[0], shape[1], 1, 1}, ceil_div(4 * slab_elements<D>, plane),
                 [&](const Slab& slab) {
                   run_primitive(primitive::Resample{}, x.device(),
                                 slab.of(Access::output_view(result)), slab.of(x), first, second);
                 });
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `[batch, channels, height, width]` with images of another `size`, in the type of `x` and with no
/// smoothing before it shrinks; the batch axis may be left out. Throws `ShapeError` for another
/// rank, and `ValueError` for empty images, a size under 1, or `align_corners` with `nearest`.
template <detail::Source A>
[[nodiscard]] detail::Like<A> interpolate(A&& x, Size2d size,
                                          Interpolation mode = Interpolation::nearest,
                                          const InterpolateOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  constexpr const char* op = "interpolate";
  detail::require_layer_operands(op, tensor_of(x));
  detail::require_at_least(op, "size", size, 1);
  return detail::as_batch(op, tensor_of(x), [&](const detail::Like<A>& images) {
    detail::require_at_least(op, "size of the input", {x.size(-2), x.size(-1)}, 1);
    const Shape shape{images.size(0), images.size(1), size.height, size.width};
    detail::require_valid_shape(op, shape, sizeof(double));
    if (mode == Interpolation::bilinear)
      return detail::resample_separable<2>(images, shape, options.align_corners);
    if (mode == Interpolation::bicubic)
      return detail::resample_separable<4>(images, shape, options.align_corners);
    if (options.align_corners) {
      detail::fail<ValueError>("{}: only bilinear and bicubic can align corners, not nearest", op);
    }
    const int first = size.height > x.size(-2) ? 3 : 2;
    const int second = first == 3 ? 2 : 3;
    return detail::nearest_along(detail::nearest_along(images, first, shape[first]), second,
                                 shape[second]);
  });
}

}  // namespace weft::nn::inline WEFT_ISA
