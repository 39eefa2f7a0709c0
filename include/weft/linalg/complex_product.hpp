#pragma once

// A product of complex matrices as one real product, which has the same number of operations. A
// dense row of complex numbers is a row of twice as many real ones, so only one factor is
// rewritten.

#include <algorithm>
#include <cstdint>

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/complex.hpp"
#include "weft/ops/elementwise/fuse.hpp"

namespace weft::detail::inline WEFT_ISA {

inline bool has_dense_rows(const Layout& layout) {
  return layout.strides()[-1] == 1 || layout.shape()[-1] == 1;
}

/// Complex matrices as real ones with twice the columns. They are copied only if their rows are not
/// dense.
template <ComplexElement T, class D>
Tensor<RealOf<T>, D> as_real_rows(const Tensor<T, D>& t) {
  const Tensor<T, D> dense = has_dense_rows(t.layout()) ? t : t.clone();
  Shape shape = dense.shape();
  Strides strides = dense.strides();
  for (std::int64_t& stride : strides) stride *= 2;
  shape[-1] *= 2;
  strides[-1] = 1;
  return Access::wrap(Access::buffer(dense),
                      reinterpret_cast<const RealOf<T>*>(dense.view().data()),
                      Layout(shape, strides), t.device());
}

/// The inverse of `as_real_rows`, for a row-major tensor.
template <class T, class D>
Tensor<ComplexOf<T>, D> as_complex_rows(const Tensor<T, D>& t) {
  Shape shape = t.shape();
  shape[-1] /= 2;
  return Access::wrap(Access::buffer(t), reinterpret_cast<const ComplexOf<T>*>(t.data()),
                      Layout(shape), t.device());
}

/// The even rows of some matrices if `first` is 0, and the odd ones if it is 1.
template <class T, class D>
View<T, D> alternate_rows(const Tensor<T, D>& t, std::int64_t first) {
  Shape shape = t.shape();
  Strides strides = t.strides();
  shape[-2] /= 2;
  strides[-2] *= 2;
  return make_view(Access::output(t).data + first * t.strides()[-2], Layout(shape, strides),
                   t.device());
}

/// Matrices with two rows for each of `t`: the traced `even` of that row, and then its `odd`.
template <class R, class T, class D, class Even, class Odd>
Tensor<R, D> doubled_rows(const char* op, const Tensor<T, D>& t, Even even, Odd odd) {
  Shape shape = t.shape();
  shape[-2] *= 2;
  auto result = Access::allocate<R>(op, shape, t.device());
  fuse_into(alternate_rows(result, 0), even, t);
  fuse_into(alternate_rows(result, 1), odd, t);
  return result;
}

/// A complex product through `multiplies`, which takes two stacks of real matrices and gives their
/// row-major product. Of the product and its transpose, it computes the one that copies less.
template <class Multiplies>
class ComplexProduct {
 public:
  ComplexProduct(const char* op, Multiplies multiplies) : op_(op), multiplies_(multiplies) {}

  /// The product, in the given `shape`, of two stacks that are not empty.
  template <class T, class U, class D>
  Tensor<ComplexOf<T>, D> operator()(const Tensor<T, D>& a, const Tensor<U, D>& b,
                                     const Shape& shape) const {
    const auto left = distinct(a, AxisSet(op_, -1, a.rank()).others());
    const auto right = distinct(b, AxisSet(op_, -2, b.rank()).others());
    const std::int64_t results = element_count(shape);
    const auto first = right.transpose();
    const auto second = left.transpose();
    const Plan straight = plan(left, right, results);
    const Plan transposed = plan(first, second, results);
    const auto product = transposed.moved + results < straight.moved
                             ? run(transposed, first, second).transpose()
                             : run(straight, left, right);
    return product.expand(shape).contiguous();
  }

 private:
  struct Plan {
    /// Whether each row of the left factor becomes a row of real parts and one of imaginary parts.
    bool splits_left;
    /// About how many complex numbers are written, besides the result.
    std::int64_t moved;
  };

  template <class T, class U, class D>
  static Plan plan(const Tensor<T, D>& left, const Tensor<U, D>& right, std::int64_t results) {
    const auto copied = [](const auto& t) { return has_dense_rows(t.layout()) ? 0 : t.size(); };
    if constexpr (!ComplexElement<T>) {
      return {false, copied(right)};
    } else if constexpr (!ComplexElement<U>) {
      return {true, left.size() + results};
    } else {
      const std::int64_t split = left.size() + copied(right) + 2 * results;
      const std::int64_t whole = copied(left) + 2 * right.size();
      return {split < whole, std::min(split, whole)};
    }
  }

  template <class T, class U, class D>
  [[nodiscard]] Tensor<ComplexOf<T>, D> run([[maybe_unused]] Plan how, const Tensor<T, D>& left,
                                            const Tensor<U, D>& right) const {
    if constexpr (!ComplexElement<T>) {
      return as_complex_rows(multiplies_(left, as_real_rows(right)));
    } else if constexpr (!ComplexElement<U>) {
      const auto both = multiplies_(split_rows(left), right);
      return make_complex(alternate_rows(both, 0), alternate_rows(both, 1));
    } else if (how.splits_left) {
      const auto both = as_complex_rows(multiplies_(split_rows(left), as_real_rows(right)));
      return fused(
          op_, [](auto of_real, auto of_imag) { return of_real + times_i(of_imag); },
          alternate_rows(both, 0), alternate_rows(both, 1));
    } else {
      // The real part of an element of `left` meets a row, and its imaginary part i times that row.
      const auto rows = doubled_rows<U>(
          op_, right, [](auto z) { return z; }, [](auto z) { return times_i(z); });
      return as_complex_rows(multiplies_(as_real_rows(left), as_real_rows(rows)));
    }
  }

  template <Traced E>
  static auto times_i(const E& z) {
    return make_complex(-imag(z), real(z));
  }

  template <class T, class D>
  [[nodiscard]] Tensor<RealOf<T>, D> split_rows(const Tensor<T, D>& t) const {
    return doubled_rows<RealOf<T>>(
        op_, t, [](auto z) { return real(z); }, [](auto z) { return imag(z); });
  }

  const char* op_;
  Multiplies multiplies_;
};

}  // namespace weft::detail::inline WEFT_ISA
