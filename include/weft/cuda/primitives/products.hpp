#pragma once

#include <type_traits>

#include "weft/cuda/cuda.hpp"
#include "weft/linalg/real_product.hpp"

namespace weft::detail::inline WEFT_ISA {

/// cuBLAS reads halves as they are, and rounds its sums to the type of the result.
template <class P>
struct Kernel<primitive::Product<P>, Cuda> {
  template <class T>
  static Tensor<P, Cuda> run(const primitive::Product<P>& product, const Cuda& /*device*/,
                             const Tensor<T, Cuda>& left, const Tensor<T, Cuda>& right) {
    using Factors = DenseFactors<std::conditional_t<Half<T>, T, Factor<T>>>;
    return real_product<P, Factors>(product.op, left, right, product.shape);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
