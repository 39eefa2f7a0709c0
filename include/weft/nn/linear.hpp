#pragma once

#include "weft/linalg/matmul.hpp"
#include "weft/nn/layer.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
Tensor<Computed<T>, D> weighted_sums(const Tensor<T, D>& x, const Tensor<T, D>& weight) {
  require_rank("linear", "weight", weight.shape(), 2, 2, "[outputs, inputs]");
  if (x.rank() == 0 || x.size(-1) != weight.size(1)) {
    fail<ShapeError>(
        "linear: the input has shape {}, but a weight of shape {} needs {} features last",
        x.shape(), weight.shape(), weight.size(1));
  }
  return multiplied<Computed<T>>("linear", x, weight.transpose());
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `x` of `[..., inputs]` times the transpose of a `weight` of `[outputs, inputs]`.
template <class T, class W, class D>
[[nodiscard]] Tensor<T, D> linear(const Tensor<T, D>& x, const Tensor<W, D>& weight) {
  detail::require_layer_operands("linear", x, weight);
  return detail::converted<T>(detail::weighted_sums(x, weight));
}

/// Likewise, plus a `bias` of `[outputs]`.
template <class T, class W, class B, class D>
[[nodiscard]] Tensor<T, D> linear(const Tensor<T, D>& x, const Tensor<W, D>& weight,
                                  const Tensor<B, D>& bias) {
  detail::require_layer_operands("linear", x, weight, bias);
  auto sums = detail::weighted_sums(x, weight);
  detail::require_shape("linear", "bias", bias.shape(), Shape{weight.size(0)});
  return detail::fused("linear", detail::biased<T>, std::move(sums), bias);
}

}  // namespace weft::nn::inline WEFT_ISA
