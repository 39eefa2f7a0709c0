#pragma once

// When a convolution on a GPU goes by Winograd's method, and its steps. cuDNN has the method too,
// but its kernels for it lose NaNs, and are less exact.

#include <algorithm>
#include <cstdint>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/layers/winograd.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/nn/windows.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether a convolution suits Winograd's method. With TF32 on the tensor cores none does, since
/// the products that the method saves cost less than its transforms.
inline bool repays_winograd(const Shape& out, const Shape& x, const Shape& weight,
                            const Slides& slides) {
  const auto suits = [](const Slide& slide) {
    return slide.taps == gpu::winograd::taps && slide.stride == 1 && slide.dilation == 1 &&
           slide.count() >= gpu::winograd::tile;
  };
  return !gpu::allows_tf32 && suits(slides.down) && suits(slides.across) && weight[1] == x[1] &&
         std::min(out[1], x[1]) >= gpu::tuning::fewest_winograd_channels;
}

/// A convolution of row-major operands: transforms the weights and the tiles of the input,
/// multiplies them, and transforms the products back.
template <class D>
Tensor<float, D> by_winograd(const char* op, const Shape& shape, const Tensor<float, D>& x,
                             const Tensor<float, D>& weight, const Slides& slides) {
  using namespace gpu::winograd;
  const auto queue = queue_of(x.device());
  const auto allocate = [&](const Shape& size) {
    return Access::allocate<float>(op, size, x.device());
  };
  const auto tiles_of = [&](std::int64_t channels) {
    return gpu::Grid<usual_operands>(
        Shape{channels, shape[0], ceil_div(shape[2], tile), ceil_div(shape[3], tile)});
  };
  const std::int64_t outputs = shape[1];
  const std::int64_t inputs = x.size(1);
  const Convolution conv{
      Access::input(x).data, Access::input(weight).data, inputs, x.size(2), x.size(3),
      slides.down.padding,   slides.across.padding};

  const auto sums = [&] {
    auto factors = allocate({points * points, outputs, inputs});
    queue.run_items(outputs * inputs,
                    WeightItem{conv.weight, Access::output(factors).data, outputs * inputs});
    const auto grid = tiles_of(inputs);
    auto values = allocate({points * points, inputs, grid.items() / inputs});
    queue.run_items(grid.items(), InputItem{conv, grid, Access::output(values).data});
    return multiplied<float>(op, factors, values).contiguous();
  }();
  auto result = allocate(shape);
  const auto grid = tiles_of(outputs);
  queue.run_items(grid.items(),
                  OutputItem{conv, grid, Access::input(sums).data, Access::output(result).data,
                             outputs, shape[2], shape[3]});
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
