#pragma once

#include <cmath>
#include <cstdint>

#include "weft/ops/elementwise/arithmetic.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/math.hpp"
#include "weft/ops/elementwise/rounding.hpp"
#include "weft/primitives/creation.hpp"
#include "weft/tensor/on_host.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> filled(const char* op, const Shape& shape, T value, const D& device) {
  const OpCall call(op, ResultSize{saturated_count(shape) * std::int64_t{sizeof(T)}});
  auto result = Access::allocate<T>(op, shape, device);
  if constexpr (Float8Element<T>) {
    write_view(op, Access::output_view(result), value);
  } else if (result.size() > 0) {
    run_primitive(primitive::Map{Formula{node_of<T>(op, value)}}, device, Access::output(result));
  }
  return result;
}

/// A device's element-wise entry does not see positions. So the result is written as rows of whole
/// packs and one last row, where a short table of 0, 1, 2 and so on gives both the rows and the
/// columns.
template <class W, class F, class D, class T>
void by_default(const primitive::Enumerate<W, F>& enumerate, const D& device,
                const Tensor<T, D>& result) {
  const std::int64_t count = result.size();
  const std::int64_t side =
      count <= tuning::short_path_elements
          ? count
          : std::min(count, (static_cast<std::int64_t>(std::sqrt(static_cast<double>(count))) /
                                 most_lanes +
                             1) *
                                most_lanes);
  const Tensor<W, D> table =
      tabulated<W>(enumerate.op, side, [](std::int64_t i) { return static_cast<W>(i); }).to(device);
  const auto at = [&](auto row, auto col) {
    return cast<T>(enumerate.f(row * static_cast<W>(side) + col));
  };
  const Formula formula{trace<Tensor<W, D>, Tensor<W, D>>(at).node};
  const W* const numbers = Access::input(table).data;
  const auto write_rows = [&](std::int64_t first, std::int64_t rows, std::int64_t cols) {
    run_primitive(primitive::Map{formula}, device,
                  Operand<T>{Access::output(result).data + first * side, Layout({rows, cols})},
                  Operand<const W>{numbers + first, Layout({rows, 1})},
                  Operand<const W>{numbers, Layout({cols})});
  };
  write_rows(0, count / side, side);
  if (count % side > 0) write_rows(count / side, 1, count % side);
}

/// A tensor of the traced `f` of each element's row-major position, which it gets as a `W`.
template <class T, class W, class F, class D>
Tensor<T, D> from_positions(const char* op, const Shape& shape, const F& f, const D& device) {
  auto result = Access::allocate<T>(op, shape, device);
  if (result.size() > 0) run_primitive(primitive::Enumerate<W, F>{op, f}, device, result);
  return result;
}

/// A scalar as a tensor of rank 0. A tensor or a view stays as it is.
template <class T, Value V, class D>
auto as_source(const char* op, const V& value, const D& device) {
  if constexpr (Scalar<V>) {
    return filled(op, {}, to_element<T>(op, value), device);
  } else {
    require_same_element<T, ElementOf<V>>();
    return tensor_of(value);
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A tensor of `T` and `shape` with `value` everywhere. Throws `ShapeError` for a negative size or
/// too large a shape, and `ValueError` for an integer that does not fit `T`.
template <Element T, detail::Scalar S, Device D = Cpu>
[[nodiscard]] Tensor<T, D> full(const Shape& shape, S value, const D& device = {}) {
  return detail::filled("full", shape, detail::to_element<T>("full", value), device);
}

/// Zeros of type `T` in `shape`. Throws `ShapeError` for a negative size or too large a shape.
template <Element T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> zeros(const Shape& shape, const D& device = {}) {
  return detail::filled("zeros", shape, T{0}, device);
}

/// Ones of type `T` in `shape`. Throws `ShapeError` for a negative size or too large a shape.
template <Element T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> ones(const Shape& shape, const D& device = {}) {
  return detail::filled("ones", shape, T{1}, device);
}

/// A tensor of `T` and `shape` whose elements have no particular values yet; bools are false.
/// Throws `ShapeError` for a negative size or too large a shape.
template <Element T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> empty(const Shape& shape, const D& device = {}) {
  const detail::OpCall call(__func__);
  if constexpr (detail::Boolean<T>) {
    return detail::filled("empty", shape, false, device);
  } else {
    return detail::Access::allocate<T>("empty", shape, device);
  }
}

/// A 1-D tensor of `count` elements of `T`, all `value`. Throws `ShapeError` for a negative or too
/// large count, and `ValueError` for an integer that does not fit `T`.
template <Element T, IntegerElement N, detail::Scalar S, Device D = Cpu>
[[nodiscard]] Tensor<T, D> full(N count, S value, const D& device = {}) {
  return full<T>(Shape{count}, value, device);
}

/// A 1-D tensor of `count` zeros of `T`. Throws `ShapeError` for a negative or too large count.
template <Element T, IntegerElement N, Device D = Cpu>
[[nodiscard]] Tensor<T, D> zeros(N count, const D& device = {}) {
  return zeros<T>(Shape{count}, device);
}

/// A 1-D tensor of `count` ones of `T`. Throws `ShapeError` for a negative or too large count.
template <Element T, IntegerElement N, Device D = Cpu>
[[nodiscard]] Tensor<T, D> ones(N count, const D& device = {}) {
  return ones<T>(Shape{count}, device);
}

/// A 1-D tensor of `count` elements of `T` with no particular values yet; bools are false. Throws
/// `ShapeError` for a negative or too large count.
template <Element T, IntegerElement N, Device D = Cpu>
[[nodiscard]] Tensor<T, D> empty(N count, const D& device = {}) {
  return empty<T>(Shape{count}, device);
}

/// `value` everywhere, with the type and shape of `t`, on `device`. Throws `ValueError` for an
/// integer that does not fit.
template <detail::Source A, detail::Scalar S, Device Target>
[[nodiscard]] Tensor<detail::ElementOf<A>, Target> full_like(A&& t, S value, const Target& device) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return full<detail::ElementOf<A>>(t.shape(), value, device);
}

/// `value` everywhere, with the type, shape and device of `t`. Throws `ValueError` for an integer
/// that does not fit.
template <detail::Source A, detail::Scalar S>
[[nodiscard]] detail::Like<A> full_like(A&& t, S value) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return full_like(t, value, t.device());
}

/// Zeros with the type and shape of `t`, on its device unless another is given.
template <detail::Source A, Device... Target>
[[nodiscard]] auto zeros_like(A&& t, const Target&... device) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return full_like(t, T{0}, device...);
}

/// Ones with the type and shape of `t`, on its device unless another is given.
template <detail::Source A, Device... Target>
[[nodiscard]] auto ones_like(A&& t, const Target&... device) {
  using T = detail::ElementOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return full_like(t, T{1}, device...);
}

/// A tensor with the type and shape of `t`, on `device`, with no particular values yet.
template <detail::Source A, Device Target>
[[nodiscard]] Tensor<detail::ElementOf<A>, Target> empty_like(A&& t, const Target& device) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return empty<detail::ElementOf<A>>(t.shape(), device);
}

/// A tensor with the type, shape and device of `t`, with no particular values yet.
template <detail::Source A>
[[nodiscard]] detail::Like<A> empty_like(A&& t) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return empty_like(t, t.device());
}

/// The `n` by `n` identity matrix of `T`. Throws `ShapeError` if `n` is negative or too large.
template <Element T, Device D = Cpu>
[[nodiscard]] Tensor<T, D> eye(detail::Extent n, const D& device = {}) {
  const detail::OpCall call(__func__);
  auto result = detail::filled("eye", {n, n}, T{0}, device);
  const Layout diagonal({n}, {n + 1});
  detail::make_view(detail::Access::output(result).data, diagonal, device).fill(T{1});
  return result;
}

}  // namespace weft::inline WEFT_ISA
