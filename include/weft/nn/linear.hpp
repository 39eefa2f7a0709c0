#pragma once

#include <utility>

#include "weft/linalg/matmul.hpp"
#include "weft/nn/layer.hpp"

namespace weft::detail::inline WEFT_ISA {

inline void require_linear_shapes(const Shape& x, const Shape& weight) {
  require_rank("linear", "weight", weight, 2, 2, "[outputs, inputs]");
  if (x.rank() == 0 || x[-1] != weight[1]) {
    fail<ShapeError>(
        "linear: the input has shape {}, but a weight of shape {} needs {} features last", x,
        weight, weight[1]);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `x` of `[..., inputs]` times the transpose of a `weight` of `[outputs, inputs]`.
template <class T, class W, class D>
[[nodiscard]] Tensor<T, D> linear(const Tensor<T, D>& x, const Tensor<W, D>& weight) {
  detail::require_layer_operands("linear", x, weight);
  detail::require_linear_shapes(x.shape(), weight.shape());
  return detail::multiplied<T>("linear", x, weight.transpose());
}

/// Likewise, plus a `bias` of `[outputs]`.
template <class T, class W, class B, class D>
[[nodiscard]] Tensor<T, D> linear(const Tensor<T, D>& x, const Tensor<W, D>& weight,
                                  const Tensor<B, D>& bias) {
  detail::require_layer_operands("linear", x, weight, bias);
  detail::require_linear_shapes(x.shape(), weight.shape());
  detail::require_shape("linear", "bias", bias.shape(), Shape{weight.size(0)});
  using Kernels = detail::LayerKernels<T, D>;
  if constexpr (Kernels::are_there) {
    if (auto result = Kernels::linear(x, weight, bias)) return *std::move(result);
  }
  return detail::fused("linear", detail::biased<T>,
                       detail::multiplied<detail::Computed<T>>("linear", x, weight.transpose()),
                       bias);
}

}  // namespace weft::nn::inline WEFT_ISA
