#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <type_traits>

#include "weft/linalg/products.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/matmul.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// The CPU multiplies factors where they lie, whatever their strides, and widens them as it reads.
struct StridedFactors {
  template <class P, class T>
  using Sum = Factor<T>;

  /// The CPU never writes a broadcast factor out, but its repeats are still better multiplied once.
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
      return real_product<P, StridedFactors>(product.op, left, right, product.shape);
    }
  }
};

/// A tiny product goes straight to its kernel, which takes vectors as they are.
template <std::floating_point R>
struct Kernel<primitive::MatrixProduct<R>, Cpu> {
  template <class T>
  static Tensor<R> run(const primitive::MatrixProduct<R>& product, Cpu device, const Tensor<T>& a,
                       const Tensor<T>& b) {
    if constexpr (std::is_same_v<T, R>) {
      if (is_tiny(a.layout()) && is_tiny(b.layout())) {
        Shape shape;
        if (a.rank() == 2) shape.push_back(a.shape().begin()[0]);
        if (b.rank() == 2) shape.push_back(b.shape().begin()[1]);
        return multiply(product.op, shape, a, b);
      }
    }
    return by_default(product, device, a, b);
  }

 private:
  static bool is_tiny(const Layout& factor) {
    const Shape& shape = factor.shape();
    return shape.rank() <= 2 && factor.size() > 0 &&
           std::max(shape.begin()[0], shape.end()[-1]) <= tuning::tiny_matrix_side;
  }

  WEFT_HOST_INLINE static Tensor<R> multiply(const char* op, const Shape& shape, const Tensor<R>& a,
                                             const Tensor<R>& b) {
    Tensor<R> result = Access::allocate<R>(op, shape, Cpu{});
    StridedFactors::multiply(result, a, b);
    return result;
  }
};

/// A few vectors take one scalar pass, in place of a kernel for each component.
template <class R, class Formula>
struct Kernel<primitive::Cross<R, Formula>, Cpu> {
  template <class T, class U>
  static Tensor<R> run(const primitive::Cross<R, Formula>& cross, Cpu device, const Tensor<T>& a,
                       const Tensor<U>& b) {
    const auto has_rows = [&](int rank) {
      return rank <= 2 && (cross.axis == -1 || cross.axis == rank - 1);
    };
    if (!has_short_path || !has_rows(a.rank()) || !has_rows(b.rank()) ||
        std::max(a.size(), b.size()) > tuning::longest_scalar_line)
      return by_default(cross, device, a, b);
    return of_rows(cross.determinant, a, b);
  }

 private:
  template <class T, class U>
  WEFT_HOST_INLINE static Tensor<R> of_rows(const Formula& determinant, const Tensor<T>& a,
                                            const Tensor<U>& b) {
    Tensor<R> result =
        Access::allocate<R>("cross", *BroadcastShape("cross", a.shape(), b.shape()), Cpu{});
    const auto u = few_of(Access::input(a));
    const auto v = few_of(Access::input(b));
    R* out = Access::output(result).data;
    for (std::int64_t row = 0; 3 * row < result.size(); step_scalar(row)) {
      const std::array p{u(row, 0), u(row, 1), u(row, 2)};
      const std::array q{v(row, 0), v(row, 1), v(row, 2)};
      *out++ = determinant(p[1], q[2], p[2], q[1]);
      *out++ = determinant(p[2], q[0], p[0], q[2]);
      *out++ = determinant(p[0], q[1], p[1], q[0]);
    }
    return result;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
