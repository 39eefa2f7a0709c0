#pragma once

// The defaults of the primitives that only the gradients of layers need.

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/windows.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/primitives/layers.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class D, class T>
Tensor<T, D> by_default(const primitive::WeightGradient& gradient, const D& /*device*/,
                        const Tensor<T, D>& x, const Tensor<T, D>& g) {
  using C = Computed<T>;
  const auto& [shape, slides, groups] = gradient;
  const std::int64_t positions = g.size(2) * g.size(3);
  const std::int64_t taps = shape[1] * shape[2] * shape[3];

  const std::int64_t together = ceil_div(2 * slab_elements<D>, groups * taps * positions);
  Tensor<C, D> total;
  for (std::int64_t first = 0; first < x.size(0); first += together) {
    const std::int64_t count = std::min(together, x.size(0) - first);
    const auto columns = slides.windows_of(slides.padded(x.narrow(0, first, count), T{0}))
                             .narrow(2, 0, g.size(2))
                             .narrow(3, 0, g.size(3))
                             .permute({0, 1, 4, 5, 2, 3})
                             .reshape({count, groups, taps, positions});
    const auto rows = g.narrow(0, first, count).reshape({count, groups, -1, positions});
    // A product packs its right factor, so that is the smaller of the two.
    auto part = sum(matmul<C>(columns, rows.transpose()), 0);
    total = first == 0 ? std::move(part) : std::move(total) + part;
  }
  return converted<T>(total.transpose().reshape(shape));
}

/// A window of minus infinity ties with its padding, so the position is kept inside the image.
template <class D, class T>
Tensor<std::int32_t, D> by_default(const primitive::Peaks& peaks, const D& device,
                                   const Tensor<T, D>& x) {
  const Slides& slides = peaks.slides;
  const auto windows = slides.windows_of(slides.padded(x, static_cast<T>(-infinity_of<float>)));
  const auto places = [&](const Slide& slide) {
    const auto padded =
        arange<std::int32_t>(-slide.padding, slide.length + slide.padding, 1, device);
    return slide.windows_of(clamp(padded, 0, slide.length - 1), 0);
  };
  const auto if_largest = [width = x.size(3)](auto v, auto largest, auto row, auto column) {
    return where((v == largest) | isnan(v), row * width + column, Limits<std::int32_t>::max());
  };
  return fuse_min({-2, -1}, if_largest, windows, (max)(windows, {-2, -1}, keepdims),
                  places(slides.down).unsqueeze(1).unsqueeze(3),
                  places(slides.across).unsqueeze(1));
}

}  // namespace weft::detail::inline WEFT_ISA
