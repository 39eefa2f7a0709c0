#pragma once

// Comparing each element with the scalar of its TAD (tensor along dimension: a sub-tensor that
// spans the given axes).

#include <cstdint>

#include "weft/core/slabs.hpp"
#include "weft/formula/functors/compare_as.hpp"
#include "weft/ops/elementwise/compare.hpp"
#include "weft/ops/tads/tad.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whichever of `double`, `int64_t` and `uint64_t` holds every `S`. Scalars of another type than
/// `x` are first converted to it, so that kernels exist for each type of `x` and not for each pair.
template <class S>
using Widest =
    std::conditional_t<FloatElement<S>, double,
                       std::conditional_t<holds_all<S, std::int64_t>, std::int64_t, std::uint64_t>>;

/// What a comparison looks at.
enum class CompareKind { values, magnitudes, distance, truths };

struct CompareMeaning {
  CompareKind kind;
  /// The comparison that the functor of that kind makes: `less` for `abs_less`, for example.
  Compare plain;
};

inline CompareMeaning meaning_of(const char* name, Compare op) {
  switch (op) {
    case Compare::equal:
    case Compare::not_equal:
    case Compare::less:
    case Compare::less_equal:
    case Compare::greater:
    case Compare::greater_equal: return {CompareKind::values, op};
    case Compare::close:
    case Compare::not_close: return {CompareKind::distance, op};
    case Compare::abs_less: return {CompareKind::magnitudes, Compare::less};
    case Compare::abs_less_equal: return {CompareKind::magnitudes, Compare::less_equal};
    case Compare::abs_greater: return {CompareKind::magnitudes, Compare::greater};
    case Compare::abs_greater_equal: return {CompareKind::magnitudes, Compare::greater_equal};
    case Compare::logical_and:
    case Compare::logical_or:
    case Compare::logical_xor: return {CompareKind::truths, op};
  }
  fail<ValueError>("{}: {} is not a value of Compare", name, static_cast<int>(op));
}

/// One call of `compare_along`, with scalars that broadcast over `x`.
template <class T, class D>
struct TadComparison {
  /// Converted scalars take memory, so only this many are converted at a time.
  static constexpr std::int64_t scalars_at_once = 16384;

  template <class S>
  void run(const View<const S, D>& scalars) const {
    if constexpr (SameDType<S, T>) {
      compare(scalars);
    } else {
      Slab::for_each(scalars.shape(), scalars_at_once, [&](const Slab& slab) {
        TadComparison{slab.of(out), slab.of(x), meaning, tolerance}.compare(
            cast<Widest<S>>(slab.of(scalars)));
      });
    }
  }

  template <Source Scalars>
  void compare(const Scalars& scalars) const {
    const auto element = as_number(placeholder<0, View<const T, D>>()).node;
    const Compare plain = meaning.plain;
    switch (meaning.kind) {
      case CompareKind::values: return order(element, Ordering{plain}, scalars);
      case CompareKind::magnitudes:
        return order(call(Magnitude{}, element), Ordering{plain}, scalars);
      case CompareKind::distance:
        return write(formula_of<T, ElementOf<Scalars>>(Closeness{plain, Close(tolerance)}),
                     scalars);
      case CompareKind::truths:
        return write(formula_of<T, ElementOf<Scalars>>(Logical{plain}), scalars);
    }
  }

  /// Writes an ordering of `subject`. Scalars of another type become exact bounds in the subject's
  /// type, which keeps its lanes narrow.
  template <class Subject, Source Scalars>
  void order(const Subject& subject, Ordering ordering, const Scalars& scalars) const {
    using C = typename Subject::Value;
    using S = Canonical<ElementOf<Scalars>>;
    if constexpr (SameDType<S, T>) {
      write(Formula{call(ordering, subject, InputNode<1, S>{})}, scalars);
    } else {
      const auto bounds =
          evaluate<C>(name, formula_of<S>(Neighbor<C>{stand_in_for_nan<C>(ordering)}), scalars);
      const auto ties = evaluate<bool>(name, formula_of<C, S>(ordering), bounds, scalars);
      write(Formula{call(ThroughNeighbor<Ordering>{ordering}, subject, InputNode<1, C>{},
                         InputNode<2, bool>{})},
            bounds, ties);
    }
  }

  template <class F, Source... Others>
  void write(const F& formula, const Others&... others) const {
    run_primitive(primitive::Map{formula}, out.device(), Access::output(out), Access::input(x),
                  Access::input(others)...);
  }

  static constexpr const char* name = "compare_along";

  const View<bool, D>& out;
  const View<const T, D>& x;
  CompareMeaning meaning;
  double tolerance;
};

template <class T, class D, TensorArg Scalars>
void compare_tads(const char* name, const View<bool, D>& out, const Tensor<T, D>& x,
                  const Axes& axes, const Scalars& scalars, Compare op, double tolerance) {
  require_order<T, ElementOf<Scalars>>();
  common_device(name, out, x, scalars);
  const CompareMeaning meaning = meaning_of(name, op);
  const auto spread = per_tad(name, x.shape(), axes, scalars);
  if (x.size() > 0)
    TadComparison<T, D>{out, Access::input_view(x), meaning, tolerance}.run(
        Access::input_view(spread));
}

inline constexpr double default_tolerance = 1e-5;

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Compares each element of `x` with the scalar of its TAD (tensor along dimension: a sub-tensor
/// that spans the given axes), by true value whatever the two types, and gives bools in the shape
/// of `x`. Throws `ShapeError` unless `scalars`, of any shape, has one element for each TAD, and
/// `IndexError` for a bad axis.
template <detail::Source A, detail::Source Scalars>
[[nodiscard]] Tensor<bool, detail::DeviceOf<A>> compare_along(
    A&& x, const Axes& axes, Scalars&& scalars, Compare op,
    double tolerance = detail::default_tolerance) {
  const detail::LetGoOnReturn<A, Scalars> operands(__func__, x, scalars);
  auto result = detail::Access::allocate<bool>("compare_along", x.shape(), x.device());
  detail::compare_tads("compare_along", detail::Access::output_view(result), constant_of(x), axes,
                       constant_of(scalars), op, tolerance);
  return result;
}

/// Writes what `compare_along` would give to `out`, which may overlap the inputs. Throws as that op
/// does, and also `ShapeError` unless `out` has the shape of `x`, and `ValueError` if it repeats
/// elements.
template <detail::Source A, detail::Source Scalars>
void compare_along_into(const View<bool, detail::DeviceOf<A>>& out, A&& x, const Axes& axes,
                        Scalars&& scalars, Compare op,
                        double tolerance = detail::default_tolerance) {
  const detail::LetGoOnReturn<A, Scalars> operands(__func__, x, scalars);
  constexpr const char* name = "compare_along_into";
  detail::require_distinct_elements(name, out);
  if (out.shape() != x.shape()) {
    detail::fail<ShapeError>("{}: the destination has shape {}, but {} is needed", name,
                             out.shape(), x.shape());
  }
  const detail::Footprint written = detail::footprint(out);
  if (written.clobbers(detail::footprint(constant_of(x))) ||
      written.overlaps(detail::footprint(scalars))) {
    detail::write_view(name, out, compare_along(x, axes, scalars, op, tolerance));
  } else {
    detail::compare_tads(name, out, constant_of(x), axes, constant_of(scalars), op, tolerance);
  }
}

}  // namespace weft::inline WEFT_ISA
