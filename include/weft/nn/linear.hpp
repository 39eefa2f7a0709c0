#pragma once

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

template <class D, class T>
Tensor<T, D> by_default(primitive::Linear /*linear*/, const D& /*device*/, const Tensor<T, D>& x,
                        const Tensor<T, D>& weight, const Tensor<T, D>& bias) {
  return fused("linear", add_bias<T>, multiplied<Computed<T>>("linear", x, weight.transpose()),
               bias);
}

/// Checks the operands of `linear` and runs it, with one `Bias` or none.
template <class T, class W, class D, class... Bias>
Tensor<T, D> run_linear(const Tensor<T, D>& x, const Tensor<W, D>& weight, const Bias&... bias) {
  constexpr const char* op = "linear";
  require_layer_operands(op, x, weight, bias...);
  require_linear_shapes(x.shape(), weight.shape());
  (require_shape(op, "bias", bias.shape(), Shape{weight.size(0)}), ...);
  if constexpr (sizeof...(Bias) == 0) {
    return multiplied<T>(op, x, weight.transpose());
  } else {
    if (is_differentiated(x, weight, bias...))
      return recorded<Tensor<T, D>>(op, rule::Linear{}, x, weight, bias...);
    return run_primitive(primitive::Linear{}, x.device(), x, weight, bias...);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::nn::inline WEFT_ISA {

/// `x` of `[..., inputs]` times the transpose of a `weight` of `[outputs, inputs]`, as
/// `[..., outputs]` in the type of `x`. Throws `ShapeError` if the shapes do not fit.
template <detail::Source A, detail::Source B>
[[nodiscard]] detail::Like<A> linear(A&& x, B&& weight) {
  const detail::LetGoOnReturn<A, B> operands(__func__, x, weight);
  return detail::run_linear(tensor_of(x), tensor_of(weight));
}

/// `x` of `[..., inputs]` times the transpose of a `weight` of `[outputs, inputs]`, plus a `bias`
/// of `[outputs]`, as `[..., outputs]` in the type of `x`. Throws `ShapeError` if the shapes do not
/// fit.
template <detail::Source A, detail::Source C, detail::Source E>
[[nodiscard]] detail::Like<A> linear(A&& x, C&& weight, E&& bias) {
  const detail::LetGoOnReturn<A, C, E> operands(__func__, x, weight, bias);
  return detail::run_linear(tensor_of(x), tensor_of(weight), tensor_of(bias));
}

}  // namespace weft::nn::inline WEFT_ISA
