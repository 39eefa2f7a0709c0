#pragma once

// Preparing the arguments of ops that work along one axis.

#include <cstdint>
#include <iterator>
#include <type_traits>

#include "weft/ops/create/from_memory.hpp"
#include "weft/ops/elementwise/bits.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/elementwise/wide_integers.hpp"
#include "weft/ops/reduce/fuse_reduce.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The host, named through a device so that only the files that use an op compile its code for it.
template <class D>
using HostOf = std::conditional_t<Device<D>, Cpu, D>;

/// `t` with three axes: the axes before `axis` merged, `axis` itself, and the later axes merged.
template <class T, class D>
Tensor<T, D> around_axis(const Tensor<T, D>& t, int axis) {
  return t.reshape({AxisSet::before(axis).count(t.shape()), t.size(axis),
                    AxisSet::before(axis + 1).others().count(t.shape())});
}

/// `value * weight` in a formula, but -0.0 for a weight of 0, even if the value is NaN or infinite.
/// Adding -0.0 changes no sum.
template <Traced Value, Traced Weight>
auto weighted_term(const Value& value, const Weight& weight) {
  return where(weight == 0, -0.0, value * weight);
}

/// A braced list or a vector as a 1-D tensor on `device`.
template <class Range, class D>
auto line_of(const Range& values, const D& device) {
  return from_data(values, {std::size(values)}).to(device);
}

/// Whether a sum of some `terms` from `t` may be so large that doubles skip integers near it.
template <class T, class D>
bool may_pass_exact_doubles(const Tensor<T, D>& t, std::int64_t terms = 1) {
  const double limit = exact_doubles / static_cast<double>(terms);
  return may_hold(
      "cast", [limit](auto x) { return abs(cast<double>(x)) >= limit; }, t);
}

/// The elements of `t` as keys of type `Knot`, rounded down so that the same knots are at most each
/// key as are at most its element.
template <class Knot, class T, class D>
Tensor<Knot, D> search_keys(const Tensor<T, D>& t) {
  if constexpr (holds_all<T, Knot>) {
    return converted<Knot>(t);
  } else {
    return fuse([](auto x) { return rounded_down<Knot>(x); }, t);
  }
}

/// Throws `ShapeError` if the last axis has no knot, and `ValueError` with the text `rule` if the
/// knots decrease or one is NaN.
template <class T, class D>
void require_ascending(const char* op, const char* rule, const Tensor<T, D>& knots) {
  if (knots.rank() == 0 || knots.size(-1) == 0)
    fail<ShapeError>("{}: shape {} has no points along a last axis", op, knots.shape());
  const std::int64_t lag = knots.size(-1) > 1 ? 1 : 0;
  const std::int64_t pairs = knots.size(-1) - lag;
  require_unbroken(op, rule,
                   fuse_any([](auto a, auto b) { return !(a <= b); }, knots.narrow(-1, 0, pairs),
                            knots.narrow(-1, lag, pairs)));
}

}  // namespace weft::detail::inline WEFT_ISA
