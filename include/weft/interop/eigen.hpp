#pragma once

// Between tensors and Eigen's matrices, arrays and expressions.

#pragma push_macro("min")
#pragma push_macro("max")
#undef min
#undef max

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

/// What Eigen knows to be a vector when it compiles has one axis.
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

/// An Eigen matrix over a view of one or two axes, with any strides and no copy. It can be written
/// to if the view can, and lasts as long as the view does.
template <class T>
[[nodiscard]] auto as_eigen(const View<T>& view) {
  const View<T> m = detail::as_two_axes(view);
  using Stride = Eigen::Stride<Eigen::Dynamic, Eigen::Dynamic>;
  return detail::eigen_map<T, Eigen::Dynamic, Eigen::RowMajor>(
      m.data(), m.size(0), m.size(1), Stride(m.strides()[0], m.strides()[1]));
}

/// Likewise for a view that is dense in a storage `Order`, which lets Eigen vectorise.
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

/// An Eigen column vector over a view of one axis.
template <class T>
[[nodiscard]] auto as_eigen_vector(const View<T>& view) {
  if (view.rank() != 1)
    detail::fail<ShapeError>("as_eigen_vector: shape {} does not have one axis", view.shape());
  return detail::eigen_map<T, 1, Eigen::ColMajor>(view.data(), view.size(), 1,
                                                  Eigen::InnerStride<>(view.strides()[0]));
}

/// The same three over `t.view()`. A temporary tensor does not compile, since the map would dangle.
template <Eigen::StorageOptions... Order, detail::TensorArg A>
[[nodiscard]] auto as_eigen(A&& t) {
  return as_eigen<Order...>(detail::lasting_view(std::forward<A>(t)));
}

template <detail::TensorArg A>
[[nodiscard]] auto as_eigen_vector(A&& t) {
  return as_eigen_vector(detail::lasting_view(std::forward<A>(t)));
}

/// Evaluates an Eigen matrix, array or expression into a new row-major tensor.
template <class Derived>
[[nodiscard]] auto from_eigen(const Eigen::DenseBase<Derived>& m) {
  using T = detail::FromEigen<typename Derived::Scalar>;
  auto result = detail::Access::allocate<T>("from_eigen", detail::shape_of(m), Cpu{});
  detail::eigen_map<T, Eigen::Dynamic, Eigen::RowMajor>(detail::Access::output(result).data,
                                                        m.rows(), m.cols(), Eigen::Stride<0, 0>())
      .noalias() = m.derived().matrix();
  return result;
}

/// Takes over a moved-in matrix or array with no copy. The strides show its storage order.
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

/// A tensor over the memory of a matrix, array, map or block, as `borrow` gives one.
template <class Derived>
[[nodiscard]] auto borrow(const Eigen::DenseBase<Derived>& m) {
  static_assert((Derived::Flags & Eigen::DirectAccessBit) != 0,
                "weft: an Eigen expression has no memory to borrow; use from_eigen");
  return detail::wrap_eigen(m.derived(), Buffer());
}

template <class Derived>
void borrow(const Eigen::PlainObjectBase<Derived>&& /*m*/) {
  static_assert(detail::never<Derived>, "weft: a temporary matrix would not last; use from_eigen");
}

}  // namespace weft::inline WEFT_ISA

#pragma pop_macro("max")
#pragma pop_macro("min")
