#pragma once

#include <cstdint>

#include "weft/formula/functors/order.hpp"
#include "weft/ops/create/ranges.hpp"

namespace weft {

/// Whether `searchsorted` puts a value before or after the elements that equal it.
enum class Side { left, right };

}  // namespace weft

namespace weft::inline WEFT_ISA {

/// For each value, the `int64_t` index at which inserting it keeps a sorted `input` in ascending
/// order, in the shape of `values`. With more than one axis, each line along the last goes with a
/// line of `values`. Throws `ShapeError` if `input` has rank 0 or its lines do not match those of
/// `values`.
template <detail::Source A, detail::Value V>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> searchsorted(A&& input, V&& values,
                                                                     Side side = Side::left) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A, V> operands(__func__, input, values);
  detail::require_order<T>();
  const auto sorted = constant_of(input);
  constexpr const char* op = "searchsorted";
  const auto given = detail::as_source<T>(op, values, sorted.device());
  const auto wanted = constant_of(given);
  const D& device = detail::common_device(op, sorted, wanted);
  const Shape& lines = sorted.shape();
  bool fits = lines.rank() == 1 || (lines.rank() > 1 && lines.rank() == wanted.rank());
  for (int axis = 0; fits && axis < lines.rank() - 1; ++axis)
    fits = lines[axis] == wanted.size(axis);
  if (!fits) {
    detail::fail<ShapeError>(
        "{}: shape {} must have one axis, or those of the values' shape {} but for the last", op,
        lines, wanted.shape());
  }
  // A dense copy pays only if most of it will be read.
  const Tensor<T, D> table = !sorted.is_contiguous() && wanted.size() >= sorted.size()
                                 ? detail::distinct(sorted).contiguous().expand(lines)
                                 : sorted;
  auto starts = zeros<std::int64_t>({}, device);
  for (int axis = 0; axis < lines.rank() - 1; ++axis) {
    const auto steps = detail::progression<std::int64_t, std::int64_t>(op, 0, table.strides()[axis],
                                                                       lines[axis], device);
    starts = (starts + steps).unsqueeze(-1);
  }
  using C = detail::Canonical<T>;
  const detail::InsertionPoint<C> search{detail::Access::input_as<C>(table).data, lines[-1],
                                         table.strides()[-1], side == Side::right};
  return detail::evaluate<std::int64_t>(op, detail::formula_of<T, std::int64_t>(search), wanted,
                                        starts);
}

}  // namespace weft::inline WEFT_ISA
