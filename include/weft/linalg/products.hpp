#pragma once

// Products of vectors, the Kronecker product and the trace.

#include <algorithm>
#include <cstdint>
#include <optional>

#include "weft/linalg/matmul.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A traced product, which for halves stays a float.
inline constexpr auto unrounded_product = [](auto x, auto y) {
  require_same_element<RealOf<ElementOf<decltype(x)>>, RealOf<ElementOf<decltype(y)>>>();
  return as_type<Computed<ElementOf<decltype(x)>>>(x) *
         as_type<Computed<ElementOf<decltype(y)>>>(y);
};

/// An operand whose vectors lie along its own `axis`, with that axis last.
template <class T, class D>
Tensor<T, D> vectors_along(const char* op, const Tensor<T, D>& t, int axis) {
  return t.movedim(normalize_axis(op, axis, t.rank()), -1);
}

template <class R, class F, class D, class T, class U>
WEFT_NOINLINE Tensor<R, D> by_default(const primitive::Cross<R, F>& cross, const D& device,
                                      const Tensor<T, D>& a, const Tensor<U, D>& b) {
  const auto u = vectors_along("cross", tensor_of(a), cross.axis);
  const auto v = vectors_along("cross", tensor_of(b), cross.axis);
  const Layout axis_last(broadcast("cross", u.shape(), v.shape()));
  auto result = Access::allocate<R>("cross", moved(axis_last, -1, cross.axis).shape, device);
  const auto out = Access::output_view(result).movedim(cross.axis, -1);
  for (int i = 0; i < 3; ++i) {
    const auto part = [i](const auto& t, int later) { return t.narrow(-1, (i + later) % 3, 1); };
    evaluate_into("cross", part(out, 0), cross.determinant, part(u, 1), part(v, 2), part(u, 2),
                  part(v, 1));
  }
  return result;
}

template <class T, class U, class D, class R = ProductElement<T, U>>
Tensor<R, D> cross_product(const Tensor<T, D>& a, const Tensor<U, D>& b, int axis) {
  const auto length = [axis](const Shape& shape) {
    return shape[normalize_axis("cross", axis, shape.rank())];
  };
  if (const std::int64_t of_a = length(a.shape()); length(b.shape()) != 3 || of_a != 3) {
    fail<ShapeError>("cross: axis {} of shapes {} and {} must have size 3", axis, a.shape(),
                     b.shape());
  }
  if (is_differentiated(a, b)) return recorded<Tensor<R, D>>("cross", rule::Cross{}, a, b, axis);
  const auto determinant = [](auto p, auto q, auto r, auto s) {
    return cast<R>(unrounded_product(p, q) - unrounded_product(r, s));
  };
  const Formula formula{
      trace<Tensor<T, D>, Tensor<U, D>, Tensor<T, D>, Tensor<U, D>>(determinant).node};
  return run_primitive(primitive::Cross<R, decltype(formula)>{axis, formula},
                       common_device("cross", a, b), a, b);
}

/// Layouts for two operands such that their broadcast product, reshaped to `shape`, is their
/// Kronecker product.
struct Interleaving {
  WEFT_NOINLINE Interleaving(const Layout& a, const Layout& b) {
    const auto take = [](const Layout& from, int axis, Placement& own, Placement& other) {
      const std::int64_t size = axis < -from.rank() ? 1 : from.shape()[axis];
      if (size == 1) return size;
      own.add_axis(size, from.strides()[axis]);
      other.add_axis(1, 0);
      return size;
    };
    for (int axis = -std::max(a.rank(), b.rank()); axis < 0; ++axis) {
      const std::int64_t blocks = take(a, axis, outer, inner);
      const std::int64_t within = take(b, axis, inner, outer);
      require_valid_shape("kron", {blocks, within}, 1);
      shape.push_back(blocks * within);
    }
  }

  Placement outer;
  Placement inner;
  Shape shape;
};

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The sum of `conj(a) * b` along `axis`, in the type of `matmul` and the broadcast shape of the
/// other axes. Throws `ShapeError` if the sizes along `axis` differ or the others do not broadcast,
/// and `IndexError` for a bad axis.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto vecdot(A&& a, B&& b, detail::Axis axis = -1) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  const auto u = detail::vectors_along("vecdot", tensor_of(a), axis);
  const auto v = detail::vectors_along("vecdot", tensor_of(b), axis);
  if (u.size(-1) != v.size(-1)) {
    detail::fail<ShapeError>("vecdot: axis {} of shapes {} and {} differs in size", int{axis},
                             a.shape(), b.shape());
  }
  const auto term = [](auto x, auto y) { return detail::unrounded_product(conj(x), y); };
  using R = detail::ProductElement<detail::ElementOf<A>, detail::ElementOf<B>>;
  return detail::fused_reduced<detail::Accumulation<detail::Add, R>>("vecdot", -1, term, u, v);
}

/// The cross products of the vectors along `axis`, in the type of `matmul`. The other axes
/// broadcast. Throws `ShapeError` if they do not, or unless `axis` has size 3 in both, and
/// `IndexError` for a bad axis.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto cross(A&& a, B&& b, detail::Axis axis = -1) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  return detail::cross_product(detail::unsliced(a), detail::unsliced(b), axis);
}

/// The Kronecker product: a block `a(i, j, ...) * b` for each element of `a`, in the type of
/// `a * b`. Each size of the result is the product of the operands', where the one of lower rank
/// gains leading axes. Throws `ShapeError` if that overflows.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto kron(A&& a, B&& b) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  using detail::Access;
  const detail::Interleaving blocks(a.layout(), b.layout());
  return detail::fused(
             "kron", [](auto x, auto y) { return x * y; },
             Access::rearranged(tensor_of(a), blocks.outer),
             Access::rearranged(tensor_of(b), blocks.inner))
      .reshape(blocks.shape);
}

/// The sum of a diagonal of each matrix, in the type of `sum` and without the two axes of the
/// matrices. A positive `offset` is above the main diagonal. Throws `ShapeError` below rank 2, and
/// `IndexError` for a bad axis or two equal ones.
template <detail::Source A>
[[nodiscard]] auto trace(A&& t, detail::Amount offset = 0, detail::Axis row_axis = -2,
                         detail::Axis column_axis = -1) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  if (t.rank() < 2) detail::fail<ShapeError>("trace: shape {} has no matrix", t.shape());
  const int rows = detail::normalize_axis("trace", row_axis, t.rank());
  const int columns = detail::normalize_axis("trace", column_axis, t.rank());
  if (rows == columns) detail::fail<IndexError>("trace: axis {} is listed twice", rows);
  const auto matrices =
      tensor_of(t).movedim(rows, -1).movedim(columns - (columns > rows ? 1 : 0), -1);
  return detail::run_reduction<detail::Accumulation<detail::Add>>(
      "trace", matrices.diagonal(offset), -1, std::nullopt);
}

}  // namespace weft::inline WEFT_ISA
