#pragma once

// Writing through a view, everywhere or where a mask is true. `combine` traces the new element from
// the old one and the given one. The result is as if every input were read before any write, and
// all checks come before the first write.

#include <type_traits>
#include <utility>

#include "weft/ops/index/compress.hpp"
#include "weft/primitives/masks.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The `combine` of a plain assignment.
struct Replace {
  template <class Old, class Given>
  Given operator()(const Old& /*old*/, const Given& given) const {
    if constexpr (!Scalar<Given>) require_same_element<ElementOf<Old>, ElementOf<Given>>();
    return given;
  }
};

/// `out = f(out, others..., value)`, in one pass.
template <class T, class D, class F, Value V, Source... Others>
void rewrite(const char* op, const View<T, D>& out, F f, const V& value, const Others&... others) {
  const auto run = [&]<class... Sources>(const auto& of_sources, const Sources&... sources) {
    const auto traced = trace<Sources...>(of_sources);
    require_same_element<T, ElementOf<decltype(traced)>>();
    evaluate_into(op, out, Formula{traced.node}, sources...);
  };
  if constexpr (Scalar<V>) {
    run([&](auto... elements) { return f(elements..., value); }, out, others...);
  } else {
    run(f, out, others..., value);
  }
}

template <class T, class D, class Combine, Value V>
void write_combined(const char* op, const View<T, D>& out, Combine combine, const V& value) {
  if constexpr (std::is_same_v<Combine, Replace>) {
    write_view(op, out, value);
  } else {
    rewrite(op, out, combine, value);
  }
}

/// The first sizes of `shape`, which a `mask` must cover.
WEFT_NOINLINE inline Shape masked_axes(const char* op, const Shape& shape, const Shape& mask) {
  bool fits = mask.rank() <= shape.rank();
  for (int axis = 0; fits && axis < mask.rank(); ++axis)
    fits = mask[axis] == shape[axis] || mask[axis] == 1;
  if (!fits) {
    fail<ShapeError>("{}: the mask has shape {}, but needs the first sizes of {}, or 1", op, mask,
                     shape);
  }
  return AxisSet::before(mask.rank()).pick(shape);
}

/// Whether a `value` lists one entry for each true element of the mask, instead of broadcasting to
/// `shape`. Where a value could be either, both mean the same.
inline bool is_listed(const Shape& value, const Shape& shape, int mask_rank) {
  return mask_rank > 0 && value.rank() == shape.rank() - mask_rank + 1 && value[0] != 1 &&
         (mask_rank > 1 || value[0] != shape[0]);
}

template <class D, class T>
void by_default(const primitive::Expand& expand, const D& /*device*/, const Tensor<T, D>& rows,
                const Tensor<bool, D>& mask, const Tensor<T, D>& entries) {
  const auto index = argwhere(mask).squeeze(1);
  expand.check(index.size());
  if (index.size() == 0 || rows.size() == 0) return;
  const OpScope<D> scope(expand.op, BadIndex::ignored);
  const Indexing by(expand.op, rows.shape(), 0, index, IndexUnit::slices);
  scatter_into<Overwrite>(rows, by, by.index, entries);
}

/// Writes the entries of a listed `value` to the places where a flat `mask` is true, in order.
template <class T, class D, class Combine, class V>
void write_listed(const char* op, const View<T, D>& out, const Tensor<bool, D>& mask, int mask_rank,
                  Combine combine, const V& value) {
  const auto shape_of_rows = [&](std::int64_t count) {
    Shape shape{count};
    for (int axis = mask_rank; axis < out.rank(); ++axis) shape.push_back(out.size(axis));
    return shape;
  };
  const auto require_fit = [&](std::int64_t count) {
    const Shape picked = shape_of_rows(count);
    if (value.size(0) != count) {
      fail<ShapeError>(
          "{}: the mask picks shape {}, but the value has {}; to broadcast it, give it {} axes", op,
          picked, value.shape(), out.rank());
    }
    require_broadcast_to(op, value.shape(), picked);
  };
  // A device scatters only to row-major memory.
  auto rows = out.is_contiguous() ? tensor_of(out) : out.clone();
  Access::set_shape(rows, shape_of_rows(mask.size()));
  const auto write = [&](const Tensor<T, D>& entries) {
    run_primitive(primitive::Expand{op, require_fit}, out.device(), std::as_const(rows), mask,
                  entries);
  };
  if constexpr (std::is_same_v<Combine, Replace>) {
    require_same_element<T, ElementOf<V>>();
    write(Access::reinterpret<T>(footprint(out).overlaps(footprint(value)) ? value.clone()
                                                                           : tensor_of(value)));
  } else {
    const auto entries = compress(rows, 0, mask);
    require_fit(entries.size(0));
    rewrite(op, Access::output_view(entries), combine, value);
    write(entries);
  }
  if (out.is_contiguous()) return;
  Access::set_shape(rows, out.shape());
  write_view(op, out, rows);
}

template <class T, class D, class M, class E, class Combine, Value V>
void write_masked(const char* op, const View<T, D>& out, const Tensor<M, E>& mask, Combine combine,
                  const V& value) {
  WEFT_REQUIRE(Boolean<M>,
               "weft: at() takes slices or a bool mask; for indices, use select_assign");
  common_device(op, out, mask);
  require_distinct_elements(op, out);
  const Shape covered = masked_axes(op, out.shape(), mask.shape());
  if constexpr (!Scalar<V>) {
    common_device(op, out, value);
    if (is_listed(value.shape(), out.shape(), mask.rank()))
      return write_listed(op, out,
                          (mask.shape() == covered ? mask : mask.expand(covered)).flatten(),
                          mask.rank(), combine, value);
  }
  auto spread = Access::input_view(mask);
  while (spread.rank() < out.rank()) spread = spread.unsqueeze(-1);
  const auto masked = [&]<class Given>(auto old, auto is_chosen, Given given) {
    // An integer divisor of 0 is no error where the mask leaves it out.
    if constexpr (Traced<Given> && IntegerElement<T> && !std::is_same_v<Combine, Replace>) {
      return where(is_chosen, combine(old, where(is_chosen, given, 1)), old);
    } else {
      return where(is_chosen, combine(old, given), old);
    }
  };
  rewrite(op, out, masked, value, spread);
}

}  // namespace weft::detail::inline WEFT_ISA
