#pragma once

// Resizing, one axis at a time: each result is a weighted sum of a few rows or columns.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/nn/windows.hpp"
#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/redo.hpp"
#include "weft/ops/shape/lines.hpp"

namespace weft::nn {

enum class Interpolation { nearest, bilinear, bicubic };

struct InterpolateOptions {
  /// Whether the centres of the corner pixels stay in place, rather than the image's edges.
  bool align_corners = false;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

/// Scales are rounded as in PyTorch, since that decides which pixel is the nearest.
template <class T, class D>
Tensor<T, D> nearest_along(const Tensor<T, D>& x, int axis, std::int64_t count) {
  const std::int64_t length = x.size(axis);
  const float scale = static_cast<float>(length) / static_cast<float>(count);
  CachedVector<std::int32_t> sources(static_cast<std::size_t>(count));
  for (std::size_t i = 0; i < sources.size(); ++i) {
    sources[i] = static_cast<std::int32_t>(
        std::min(static_cast<std::int64_t>(static_cast<float>(i) * scale), length - 1));
  }
  const OpScope<D> scope("interpolate", BadIndex::ignored);
  return select(x, axis, from_data(sources, {count}).to(x.device()));
}

/// The weight of a sample at some `distance`, among 2 samples or 4.
template <std::size_t Taps, class C>
C weight_at(C distance) {
  constexpr C a = -0.75;
  if constexpr (Taps == 2) return 1 - distance;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/// One of the last two axes resized, with a result of type `R`.
template <class R, class T, class D, std::size_t... Taps>
Tensor<R, D> blended_along(const Tensor<T, D>& x, int axis, std::int64_t count, bool aligns_corners,
                           [[maybe_unused]] bool is_all_finite,
                           std::index_sequence<Taps...> /*taps*/) {
  using C = Computed<T>;
  constexpr std::int64_t taps = sizeof...(Taps);
  const std::int64_t length = x.size(axis);
  const std::int64_t ends = aligns_corners ? 1 : 0;
  const C scale = count > ends ? static_cast<C>(length - ends) / static_cast<C>(count - ends) : 0;
  CachedVector<std::int32_t> sources(static_cast<std::size_t>(taps * count));
  CachedVector<C> shares(sources.size());
  for (std::int64_t i = 0; i < count; ++i) {
    const C middle = aligns_corners ? 0 : C{0.5};
    C place = scale * (static_cast<C>(i) + middle) - middle;
    // A result that lies on a sample takes nothing from its neighbours, however the scale rounds.
    const std::int64_t above = aligns_corners ? i * (length - 1) : (2 * i + 1) * length - count;
    const std::int64_t below = aligns_corners ? count - 1 : 2 * count;
    if (below > 0 && above % below == 0) place = static_cast<C>(std::int64_t{above / below});
    if (taps == 2) place = std::max<C>(place, 0);
    const C whole = std::floor(place);
    for (std::int64_t tap = 1 - taps / 2; tap <= taps / 2; ++tap) {
      const auto at = static_cast<std::size_t>((tap + taps / 2 - 1) * count + i);
      sources[at] = static_cast<std::int32_t>(
          std::clamp<std::int64_t>(static_cast<std::int64_t>(whole) + tap, 0, length - 1));
      shares[at] = weight_at<taps>(std::abs(place - whole - static_cast<C>(tap)));
    }
  }
  const auto index = from_data(sources, {taps, count}).to(x.device());
  const auto weights =
      by_channel(from_data(shares, {taps, count}).to(x.device()), x.rank() - 1 - axis);
  const OpScope<D> scope("interpolate", BadIndex::ignored);
  const auto blended_by = [&](auto product) {
    const auto blend = [&](auto... all) {
      return cast<R>((... + product(cast<C>(nth<Taps>(all...)), nth<taps + Taps>(all...))));
    };
    return fuse(blend, select(x, axis, index.slice({Taps}))..., weights.slice({Taps})...);
  };
  if constexpr (D::is_host) {
    if (is_all_finite) return blended_by([](auto value, auto weight) { return value * weight; });
  }
  return blended_by([](auto value, auto weight) { return weighted(value, weight); });
}

/// Picking columns is slower than picking rows, so it is done where there are fewer rows.
template <std::size_t Taps, class T, class D>
Tensor<T, D> blended(const Tensor<T, D>& x, const Shape& shape, bool aligns_corners) {
  constexpr std::make_index_sequence<Taps> taps;
  const int first = shape[2] > x.size(2) ? 3 : 2;
  const int second = first == 3 ? 2 : 3;
  auto result = Access::allocate<T>("interpolate", shape, x.device());
  const std::int64_t plane = std::max(shape[2], x.size(2)) * std::max(shape[3], x.size(3));
  Slab::for_each(
      {shape[0], shape[1], 1, 1}, ceil_div(4 * slab_elements<D>, plane), [&](const Slab& slab) {
        const Tensor<T, D> part = slab.of(x);
        bool is_all_finite = false;
        if constexpr (D::is_host) is_all_finite = !has_non_finite("interpolate", part.view());
        const auto half_way = blended_along<Computed<T>>(part, first, shape[first], aligns_corners,
                                                         is_all_finite, taps);
        write_view(
            "interpolate", slab.of(Access::output_view(result)),
            blended_along<T>(half_way, second, shape[second], aligns_corners, is_all_finite, taps));
      });
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `[batch, channels, height, width]` at another `size`, with no smoothing before it shrinks. The
/// batch axis may be left out.
template <detail::Source A>
[[nodiscard]] detail::Like<A> interpolate(A&& x, Size2d size,
                                          Interpolation mode = Interpolation::nearest,
                                          const InterpolateOptions& options = {}) {
  const detail::LetGoOnReturn<A> operands(x);
  constexpr const char* op = "interpolate";
  detail::require_layer_operands(op, tensor_of(x));
  detail::require_at_least(op, "size", size, 1);
  return detail::as_batch(op, tensor_of(x), [&](const detail::Like<A>& images) {
    detail::require_at_least(op, "size of the input", {x.size(-2), x.size(-1)}, 1);
    const Shape shape{images.size(0), images.size(1), size.height, size.width};
    detail::require_valid_shape(op, shape, sizeof(double));
    if (mode == Interpolation::bilinear)
      return detail::blended<2>(images, shape, options.align_corners);
    if (mode == Interpolation::bicubic)
      return detail::blended<4>(images, shape, options.align_corners);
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
