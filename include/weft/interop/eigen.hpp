#pragma once

// Between tensors and Eigen's matrices, arrays and expressions.

#include "weft/core/hide_min_max.inc"

#include <cstdint>
#include <memory>
#include <type_traits>
#include <utility>

#include "weft/cpu/kernels/eigen.hpp"
#include "weft/interop/lasting_view.hpp"
#include "weft/weft.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T>
using ToEigen =
    std::conditional_t<std::is_same_v<T, float16>, Eigen::half,
                       std::conditional_t<std::is_same_v<T, bfloat16>, Eigen::bfloat16, T>>;

template <class S>
using FromEigen =
    std::conditional_t<std::is_same_v<S, Eigen::half>, float16,
                       std::conditional_t<std::is_same_v<S, Eigen::bfloat16>, bfloat16, S>>;

/// An Eigen map of the memory of a view of `T`, which may be const.
template <class T, int Cols, int Order, class Stride>
auto eigen_map(T* data, Eigen::Index rows, Eigen::Index cols, Stride stride) {
  using Plain = Eigen::Matrix<ToEigen<std::remove_const_t<T>>, Eigen::Dynamic, Cols, Order>;
  using Map =
      Eigen::Map<std::conditional_t<Mutable<T>, Plain, const Plain>, Eigen::Unaligned, Stride>;
  return Map(reinterpret_cast<typename Map::PointerType>(data), rows, cols, stride);
}

/// A view with two axes. One with a single axis becomes a column.
template <class T>
View<T> as_two_axes(const View<T>& view) {
  if (view.rank() == 1) return view.unsqueeze(1);
  if (view.rank() != 2)
    fail<ShapeError>("as_eigen: shape {} does not have one or two axes", view.shape());
  return view;
}

/// The shape of an Eigen expression. A type that is a vector at compile time has one axis.
template <class Derived>
Shape shape_of(const Eigen::DenseBase<Derived>& m) {
  return Derived::IsVectorAtCompileTime ? Shape{m.size()} : Shape{m.rows(), m.cols()};
}

template <class Derived>
auto wrap_eigen(const Derived& m, Buffer buffer) {
  using T = FromEigen<typename Derived::Scalar>;
  const Strides strides = Derived::IsVectorAtCompileTime ? Strides{m.innerStride()}
                                                         : Strides{m.rowStride(), m.colStride()};
  return Access::wrap(std::move(buffer), reinterpret_cast<const T*>(m.data()),
                      Layout(shape_of(m), strides), Cpu{});
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// An `Eigen::Map` over a view of two axes, or of one as a column, with any strides. The map is
/// writable if the view is, and lasts as long. Throws `ShapeError` for any other rank.
template <class T>
[[nodiscard]] auto as_eigen(const View<T>& view) {
  const View<T> m = detail::as_two_axes(view);
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return detail::eigen_map<T, Eigen::Dynamic, Eigen::RowMajor>(
      m.data(), m.size(0), m.size(1), Stride(m.strides()[0], m.strides()[1]));
}

/// An `Eigen::Map` in storage `Order` over a view of one or two axes, which Eigen can vectorise.
/// Throws `ShapeError` for any other rank, or if the inner axis of that order is not dense.
template <Eigen::StorageOptions Order, class T>
[[nodiscard]] auto as_eigen(const View<T>& view) {
  const View<T> m = detail::as_two_axes(view);
  constexpr int inner = Order == Eigen::RowMajor ? 1 : 0;
  if (m.size() > 0 && m.size(inner) > 1 && m.strides()[inner] != 1) {
    detail::fail<ShapeError>("as_eigen: shape {} with strides {} is not dense along axis {}",
                             m.shape(), m.strides(), inner);
  }
  const std::int64_t outer = m.size(1 - inner) > 1 ? m.strides()[1 - inner] : m.size(inner);
  return detail::eigen_map<T, Eigen::Dynamic, Order>(m.data(), m.size(0), m.size(1),
                                                     Eigen::OuterStride<>(outer));
}

/// An `Eigen::Map` of a column vector over a view, with any stride. Throws `ShapeError` unless the
/// view has one axis.
template <class T>
[[nodiscard]] auto as_eigen_vector(const View<T>& view) {
  if (view.rank() != 1)
    detail::fail<ShapeError>("as_eigen_vector: shape {} does not have one axis", view.shape());
  return detail::eigen_map<T, 1, Eigen::ColMajor>(view.data(), view.size(), 1,
                                                  Eigen::InnerStride<>(view.strides()[0]));
}

/// A read-only `Eigen::Map` over a tensor of two axes, or of one as a column; a temporary tensor
/// does not compile. Throws `ShapeError` for any other rank, or if an `Order` is given whose inner
/// axis is not dense.
template <Eigen::StorageOptions... Order, detail::TensorArg A>
[[nodiscard]] auto as_eigen(A&& t) {
  return as_eigen<Order...>(detail::lasting_view(std::forward<A>(t)));
}

/// A read-only `Eigen::Map` of a column vector over a tensor; a temporary tensor does not compile.
/// Throws `ShapeError` unless the tensor has one axis.
template <detail::TensorArg A>
[[nodiscard]] auto as_eigen_vector(A&& t) {
  return as_eigen_vector(detail::lasting_view(std::forward<A>(t)));
}

/// Evaluates an Eigen matrix, array or expression into a new row-major tensor of its scalar type.
/// The shape is `[rows, cols]`, or `[size]` for a type that is a vector at compile time.
template <class Derived>
[[nodiscard]] auto from_eigen(const Eigen::DenseBase<Derived>& m) {
  using T = detail::FromEigen<typename Derived::Scalar>;
  auto result = detail::Access::allocate<T>("from_eigen", detail::shape_of(m), Cpu{});
  detail::eigen_map<T, Eigen::Dynamic, Eigen::RowMajor>(
      detail::Access::host_output("from_eigen", result), m.rows(), m.cols(), Eigen::Stride<0, 0>())
      .noalias() = m.derived().matrix();
  return result;
}

/// A tensor that takes over a moved-in Eigen matrix or array, with its scalar type and storage
/// order. The shape is `[rows, cols]`, or `[size]` for a type that is a vector at compile time.
template <class Derived>
[[nodiscard]] auto from_eigen(Eigen::PlainObjectBase<Derived>&& m) {
  // The matrix moves only when nothing is left that can throw.
  auto owner = std::make_unique<Derived>();
  Derived& kept = *owner;
  Buffer buffer = Buffer::owning(nullptr, std::move(owner));
  kept = std::move(m.derived());
  header_of(buffer)->bytes =
      static_cast<std::size_t>(kept.size()) * sizeof(typename Derived::Scalar);
  return detail::wrap_eigen(kept, std::move(buffer));
}

/// A tensor over the memory of an Eigen matrix, array, map or block, which must outlast it and is
/// never written to. The shape is `[rows, cols]`, or `[size]` for a type that is a vector at
/// compile time.
template <class Derived>
[[nodiscard]] auto borrow(const Eigen::DenseBase<Derived>& m) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "weft: an Eigen expression has no memory to borrow; use from_eigen");
  return detail::wrap_eigen(m.derived(), Buffer());
}

/// Refuses a temporary Eigen matrix at compile time, since the tensor would dangle.
template <class Derived>
void borrow(const Eigen::PlainObjectBase<Derived>&& /*m*/) {
  static_assert(detail::never<Derived>, "weft: a temporary matrix would not last; use from_eigen");
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
