#pragma once

#include <type_traits>

#include "weft/linalg/real_product.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// The CPU multiplies factors where they lie, whatever their strides, and widens them as it reads.
struct StridedFactors {
  /// Nothing is written out, but a broadcast is still better multiplied once.
  template <class T>
  static bool avoids_repeats(const Tensor<T>& t) {
    return !has_dense_matrices(t.layout()) && distinct(t).size() < t.size();
  }

  template <class P, class T>
  static void multiply(const Tensor<P>& out, const Tensor<T>& a, const Tensor<T>& b) {
    using Read = std::conditional_t<sizeof(T) == sizeof(P), P, Canonical<T>>;
    run_primitive(primitive::Matmul{}, Cpu{}, Access::output(out), Access::input_as<Read>(a),
                  Access::input_as<Read>(b));
  }
};

template <class P>
struct Kernel<primitive::Product<P>, Cpu> {
  template <class T>
  static Tensor<P> run(const primitive::Product<P>& product, Cpu device, const Tensor<T>& left,
                       const Tensor<T>& right) {
    if constexpr (IntegerElement<T> && sizeof(T) == 2) {
      return by_default(product, device, left, right);
    } else {
      return converted<P>(
          real_product<Factor<T>, StridedFactors>(product.op, left, right, product.shape));
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
