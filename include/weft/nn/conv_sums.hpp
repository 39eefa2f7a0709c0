#pragma once

// The sums of a convolution, before any bias.

#include <algorithm>
#include <cstdint>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/windows.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The windows of a slab of positions at a time become the columns of a matrix (im2col), which the
/// weights multiply.
template <class D, class T, class C = Computed<T>>
Tensor<C, D> by_default(const primitive::WindowSums& sum, const D& /*device*/,
                        const Tensor<T, D>& x, const Tensor<T, D>& weights) {
  const char* const op = sum.op;
  const Slides& slides = sum.slides;
  const std::int64_t groups = weights.size(0);
  const std::int64_t inputs = weights.size(2);
  const auto padded = slides.padded(x, T{0});
  const auto windows = slides.across.windows_of(
      slides.down.windows_of(
          padded.reshape({x.size(0), groups, inputs, padded.size(2), padded.size(3)}), 3),
      4);
  const Shape positions{x.size(0), 1, 1, windows.size(3), windows.size(4)};
  if (inputs == 1) {
    const auto term = [](auto v, auto w) { return cast<C>(v) * cast<C>(w); };
    return fuse_sum({-2, -1}, term, windows, weights.unsqueeze(2))
        .reshape({x.size(0), -1, positions[3], positions[4]});
  }
  const auto matrices = weights.reshape({groups, weights.size(1), -1});
  const auto sums = Access::allocate<C>(
      op, {x.size(0), groups, weights.size(1), positions[3], positions[4]}, x.device());
  const std::int64_t per_position = groups * std::max(matrices.size(1), matrices.size(2));
  const auto taps_first = windows.movedim(-1, 0).movedim(-1, 0);
  Slab::for_each(positions, ceil_div(slab_elements<D>, per_position), [&](const Slab& slab) {
    const auto out = slab.of(Access::output_view(sums));
    const auto columns = slab.of(taps_first).permute({2, 3, 4, 0, 1, 5, 6});
    const auto product =
        multiplied<C>(op, matrices, columns.reshape({out.size(0), groups, matrices.size(2), -1}));
    write_view(op, out, product.reshape(out.shape()));
  });
  return sums.reshape({x.size(0), -1, positions[3], positions[4]});
}

/// `WindowSums` of operands that may be empty. Windows of one tap need only a product.
template <class T, class D, class C = Computed<T>>
Tensor<C, D> window_sums(const char* op, const Tensor<T, D>& x, const Tensor<T, D>& weights,
                         const Slides& slides) {
  const Shape shape{x.size(0), weights.size(0) * weights.size(1), slides.down.count(),
                    slides.across.count()};
  if (x.size() == 0 || weights.size() == 0) return filled(op, shape, C{0}, x.device());
  if (slides.down.taps * slides.across.taps == 1 && weights.size(2) > 1) {
    const auto points = slides.padded(x, T{0}).slice(
        {ellipsis, Slice({}, {}, slides.down.stride), Slice({}, {}, slides.across.stride)});
    return multiplied<C>(op, weights.squeeze(-1).squeeze(-1),
                         points.reshape({shape[0], weights.size(0), weights.size(2), -1}))
        .reshape(shape);
  }
  return run_primitive(primitive::WindowSums{op, slides}, x.device(), x, weights);
}

}  // namespace weft::detail::inline WEFT_ISA
