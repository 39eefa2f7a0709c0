#pragma once

// The gradients of products and norms.

#include <cmath>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/grad/recorded.hpp"
#include "weft/grad/rules/partials.hpp"
#include "weft/linalg/solvers.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

using dense::adjoint;

/// `matmul(a, b)`, laid out by columns if `by_columns`. A transposed operand then gets its gradient
/// in the order of its own memory.
template <class T, class U, class D>
auto product_in_order(const Tensor<T, D>& a, const Tensor<U, D>& b, bool by_columns) {
  return by_columns ? matmul(b.transpose(), a.transpose()).transpose() : matmul(a, b);
}

/// A cotangent as a factor of type `P`. Several axes of batches are made to merge into one, since a
/// GPU would otherwise launch a product for each outer index.
template <class P, class R, class D>
Tensor<P, D> as_factor(Tensor<R, D> g) {
  return converted<P>(g.rank() > 3 ? std::move(g).contiguous() : std::move(g));
}

/// The edges of `y`, which is `matmul(a, b)` of matrices, plus anything that does not depend on
/// them.
template <class R, class T, class U, class D>
void add_product_edges(Recorded<R, D>& y, const Tensor<T, D>& a, const Tensor<U, D>& b) {
  using P = ProductElement<T, U>;
  const auto is_by_columns = [](const auto& t) {
    return t.strides()[-2] == 1 && t.strides()[-1] > 1;
  };
  const auto to_left = [by_columns = is_by_columns(a)](Tensor<R, D> g, const Tensor<U, D>& right) {
    return product_in_order(as_factor<P>(std::move(g)), adjoint(right), by_columns);
  };
  const auto to_right = [by_columns = is_by_columns(b), is_shared = b.rank() == 2](
                            Tensor<R, D> g, const Tensor<T, D>& left) {
    // One matrix for a whole batch gets one long product, and not a sum of many.
    const auto rows_of = [&](const auto& t) { return is_shared ? t.flatten(0, -2) : t; };
    return product_in_order(adjoint(rows_of(left)), rows_of(as_factor<P>(std::move(g))),
                            by_columns);
  };
  y.from(a, to_left, b);
  y.from(b, to_right, a);
}

template <class R, class T, class U, class D>
Tensor<R, D> record(const char* op, rule::Product rule, std::type_identity<R> type,
                    const Tensor<T, D>& a, const Tensor<U, D>& b) {
  if (a.rank() == 1 && b.rank() > 1) return record(op, rule, type, a.unsqueeze(0), b).squeeze(-2);
  if (a.rank() > 1 && b.rank() == 1) return record(op, rule, type, a, b.unsqueeze(1)).squeeze(-1);
  Recorded y(op, multiplied<R>(op, constant_of(a), constant_of(b)));
  if (a.rank() > 1) {
    add_product_edges(y, a, b);
  } else {
    const auto pullback = [](Tensor<R, D> g, const auto& other) {
      return fuse([](auto by, auto v) { return times(by, cast<R>(v)); }, std::move(g), other);
    };
    y.from(a, pullback, b);
    y.from(b, pullback, a);
  }
  return y.release();
}

template <class T, class U, class D, class R = ProductElement<T, U>>
Tensor<R, D> record(const char* op, rule::Cross /*rule*/, const Tensor<T, D>& a,
                    const Tensor<U, D>& b, int axis) {
  const auto u = vectors_along(op, a, axis);
  const auto v = vectors_along(op, b, axis);
  Recorded y(op, cross(constant_of(u), constant_of(v)));
  y.from(
      u,
      [](const Tensor<R, D>& g, const Tensor<U, D>& other) {
        return cross(dense::conjugated(other), g);
      },
      v);
  y.from(
      v,
      [](const Tensor<R, D>& g, const Tensor<T, D>& other) {
        return cross(g, dense::conjugated(other));
      },
      u);
  return y.release().movedim(-1, axis).contiguous();
}

/// A norm whose derivative is `slope(x, norm)`, and 0 at the origin.
template <class T, class D, class Slope>
Tensor<T, D> with_norm_gradient(const char* op, Tensor<T, D> norms, const Tensor<T, D>& x,
                                const Axes& axes, Slope slope) {
  const Shape aligned = AxisSet(op, axes, x.rank()).collapse(x.shape());
  const auto pullback = [=](const Tensor<T, D>& cotangent, const Tensor<T, D>& values,
                            const Tensor<T, D>& results) {
    const auto formula = [&](auto g, auto v, auto y) {
      return times(g, where(y == 0, 0, slope(v, y)));
    };
    return fuse(formula, cotangent.reshape(aligned), values, results.reshape(aligned));
  };
  Recorded y(op, std::move(norms));
  y.from(x, pullback, x, y.value());
  return y.release();
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Norm /*rule*/, const Tensor<T, D>& x, const Axes& axes,
                    std::optional<KeepDims> keep) {
  return with_norm_gradient(op, norm(constant_of(x), axes, keep), x, axes,
                            [](auto v, auto y) { return v / y; });
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Norm /*rule*/, const Tensor<T, D>& x, const Axes& axes,
                    std::optional<KeepDims> keep, double p) {
  if (!is_finite(p)) return p > 0 ? (max)(abs(x), axes, keep) : (min)(abs(x), axes, keep);
  Tensor<T, D> norms = vector_norm(constant_of(x), p, axes, keep);
  if (p == 0) return norms;
  return with_norm_gradient(op, std::move(norms), x, axes, [p](auto v, auto y) {
    return where(v == 0, 0, sign(v) * pow(abs(v) / y, p - 1));
  });
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
