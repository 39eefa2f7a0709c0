#pragma once

// Sums of products over named axes. The operands are multiplied two at a time.

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <type_traits>
#include <vector>

#include "weft/linalg/contraction/plan.hpp"
#include "weft/linalg/contraction/subscripts.hpp"
#include "weft/linalg/products.hpp"
#include "weft/ops/detail/readable.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
class Contractor {
 public:
  Contractor(const char* op, const Contraction& contraction)
      : op_(op), contraction_(contraction), sizes_(contraction.sizes) {}

  WEFT_NOINLINE Tensor<T, D> operator()(const std::vector<Tensor<T, D>>& operands) const {
    const Shape shape = shape_of(contraction_.output, sizes_);
    require_valid_shape(op_, shape, sizeof(T));
    for (const auto& operand : operands) common_device(op_, operands.front(), operand);
    std::vector<Term> terms;
    std::vector<LabelSet> sets;
    terms.reserve(operands.size());
    for (const auto& operand : operands) {
      if (operand.size() == 0) return filled(op_, shape, T{0}, operand.device());
      terms.push_back(term_of(operand, contraction_.inputs[terms.size()]));
      sets.push_back(terms.back().axes.set());
    }
    const LabelSet output = set_of(contraction_.output);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const LabelSet needed = needed_beyond(sets, i, i, output);
      if ((sets[i] & ~needed) == 0) continue;
      if constexpr (Half<T>) {
        return in_float(operands);
      } else {
        terms[i] = summed(terms[i], needed);
        sets[i] &= needed;
      }
    }
    if constexpr (Half<T>) {
      if (terms.size() > 2) return in_float(operands);
    }
    while (terms.size() > 1) {
      const NextPair pair = next_pair(sets, output, sizes_);
      terms[pair.first] = product(terms[pair.first], terms[pair.second],
                                  needed_beyond(sets, pair.first, pair.second, output));
      sets[pair.first] = terms[pair.first].axes.set();
      terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(pair.second));
      sets.erase(sets.begin() + static_cast<std::ptrdiff_t>(pair.second));
    }
    return Access::share_row_major(along(terms.front(), contraction_.output).contiguous());
  }

 private:
  struct Term {
    Tensor<T, D> tensor;
    LabelledLayout axes;
  };

  static Term term_of(const Tensor<T, D>& t, const Labels& labels) {
    return {t, {t.layout(), labels}};
  }

  static Axes last_axes(std::size_t count) {
    std::vector<int> axes;
    while (axes.size() < count) axes.push_back(-1 - static_cast<int>(axes.size()));
    return axes;
  }

  /// Between steps, halves would lose digits and might overflow.
  [[nodiscard]] auto in_float(const std::vector<Tensor<T, D>>& operands) const {
    std::vector<Tensor<Computed<T>, D>> wide;
    wide.reserve(operands.size());
    for (const auto& operand : operands) wide.push_back(cast<Computed<T>>(operand));
    return cast<T>(Contractor<Computed<T>, D>(op_, contraction_)(wide));
  }

  [[nodiscard]] Tensor<T, D> along(const Term& term, const Labels& labels) const {
    return Access::rearranged(term.tensor, term.axes.along(labels, sizes_));
  }

  [[nodiscard]] Term summed(const Term& term, LabelSet needed) const {
    const Labels kept =
        only_those(contraction_.output + term.axes.labels(), term.axes.set() & needed);
    const Labels dropped = only_those(term.axes.labels(), ~needed);
    return term_of(reduced<Accumulation<Add, T>>(op_, along(term, kept + dropped),
                                                 last_axes(dropped.size()), std::nullopt),
                   kept);
  }

  /// A stack of matrices, whose rows and columns each stand for some labels.
  [[nodiscard]] Tensor<T, D> matrices(const Term& term, const Labels& batch, const Labels& rows,
                                      const Labels& columns) const {
    Shape shape = term.axes.along(batch, sizes_).shape;
    shape.push_back(AxisSet::all().count(shape_of(rows, sizes_)));
    shape.push_back(AxisSet::all().count(shape_of(columns, sizes_)));
    return along(term, only_those(batch, term.axes.set()) + rows + columns).reshape(shape);
  }

  [[nodiscard]] Term product(const Term& a, const Term& b, LabelSet kept) const {
    const Pairing how(a.axes, b.axes, kept, contraction_.output, sizes_);
    const Labels labels = how.batch + how.rows + how.columns;
    if (labels.size() > max_rank) {
      fail<ShapeError>("{}: a partial result has rank {}, which is over the limit of {}", op_,
                       labels.size(), max_rank);
    }
    if (how.uses_matmul) {
      const auto left = matrices(how.is_swapped ? b : a, how.batch, how.rows, how.depth);
      const auto right = matrices(how.is_swapped ? a : b, how.batch, how.depth, how.columns);
      return term_of(multiplied<T>(op_, left, right).reshape(shape_of(labels, sizes_)), labels);
    }
    const auto x = along(a, labels + how.depth);
    const auto y = along(b, labels + how.depth);
    if (how.depth.empty()) return term_of(x * y, labels);
    return term_of(fused_reduced<Accumulation<Add, T>>(op_, last_axes(how.depth.size()),
                                                       unrounded_product, x, y),
                   labels);
  }

  const char* op_;
  const Contraction& contraction_;
  const ByLabel& sizes_;
};

/// The type of a product of any number of factors, as `ProductElement` is of two.
template <class T, class... Ts>
using ContractedElement = std::conditional_t<(ComplexElement<Ts> || ...), ComplexOf<T>, T>;

/// A tensor or a view as a factor of a product of type `R`.
template <class R, class D, class T, class Other, class Kind>
Tensor<R, D> operand_as(const Readable<T, Other, Kind>& t) {
  require_same_element<RealOf<R>, RealOf<T>>();
  static_assert(std::is_same_v<D, Other>,
                "weft: the operands are on different types of device; move one with to(device)");
  if constexpr (SameDType<R, T>) {
    return Access::reinterpret<R>(tensor_of(t));
  } else {
    return cast<R>(tensor_of(t));
  }
}

template <class T, class D>
Tensor<T, D> contracted(std::string_view subscripts, const std::vector<Tensor<T, D>>& operands) {
  require_element<Takes::numbers, T>();
  std::vector<Shape> shapes;
  shapes.reserve(operands.size());
  for (const auto& operand : operands) shapes.push_back(operand.shape());
  return Contractor<T, D>("einsum", SubscriptReader(subscripts).read(shapes))(operands);
}

/// The axes that are not paired stay in their order, first those of `a`.
WEFT_NOINLINE inline Contraction paired_axes(const Shape& a, const Shape& b, const Axes& a_axes,
                                             const Axes& b_axes) {
  const AxisSet summed_in_a("tensordot", a_axes, a.rank());
  const AxisSet summed_in_b("tensordot", b_axes, b.rank());
  if (a_axes.is_all() || b_axes.is_all())
    fail<ValueError>("tensordot: Axes::all() has no order to pair by; give the rank instead");
  if (a_axes.size() != b_axes.size()) {
    fail<ValueError>("tensordot: {} axes cannot be paired with {}", a_axes.size(), b_axes.size());
  }
  Contraction result;
  char next = 0;
  const auto add_operand = [&](const Shape& shape, AxisSet summed) {
    Labels& labels = result.inputs.emplace_back();
    for (int axis = 0; axis < shape.rank(); ++axis, ++next) {
      labels += next;
      result.sizes[next] = shape[axis];
      if (!summed.contains(axis)) result.output += next;
    }
  };
  add_operand(a, summed_in_a);
  add_operand(b, summed_in_b);
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    const int in_a = normalize_axis("tensordot", a_axes.begin()[i], a.rank());
    const int in_b = normalize_axis("tensordot", b_axes.begin()[i], b.rank());
    if (a[in_a] != b[in_b]) {
      fail<ShapeError>("tensordot: axis {} of shape {} and axis {} of shape {} differ in size",
                       in_a, a, in_b, b);
    }
    result.inputs[1][static_cast<std::size_t>(in_b)] = static_cast<char>(in_a);
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// NumPy's `einsum`: a letter names each axis, and the products of the operands are summed over the
/// letters that do not follow `->`. It picks a cheap order, and keeps the element type.
template <class T, class D, class Kind, class... Ts, class... Ds, class... Kinds>
[[nodiscard]] auto einsum(std::string_view subscripts, const detail::Readable<T, D, Kind>& first,
                          const detail::Readable<Ts, Ds, Kinds>&... rest) {
  using R = detail::ContractedElement<T, Ts...>;
  return detail::detached(detail::contracted<R, D>(subscripts, {detail::operand_as<R, D>(first),
                                                                detail::operand_as<R, D>(rest)...}),
                          first);
}

/// Likewise, for a number of operands that is known only at run time.
template <class T, class D>
[[nodiscard]] Tensor<T, D> einsum(std::string_view subscripts,
                                  const std::vector<Tensor<T, D>>& operands) {
  return detail::contracted(subscripts, operands);
}

/// The sums of products over pairs of axes, one from each list. The result has the other axes of
/// `a`, and then those of `b`.
template <class T, class U, class D, class KindA, class KindB>
[[nodiscard]] auto tensordot(const detail::Readable<T, D, KindA>& a,
                             const detail::Readable<U, D, KindB>& b, const Axes& a_axes,
                             const Axes& b_axes) {
  using R = detail::ProductElement<T, U>;
  detail::require_element<detail::Takes::numbers, R>();
  const auto contraction = detail::paired_axes(a.shape(), b.shape(), a_axes, b_axes);
  return detail::Contractor<R, D>(
      "tensordot", contraction)({detail::operand_as<R, D>(a), detail::operand_as<R, D>(b)});
}

/// Likewise over the last `count` axes of `a` and the first of `b`.
template <class T, class U, class D, class KindA, class KindB>
[[nodiscard]] auto tensordot(const detail::Readable<T, D, KindA>& a,
                             const detail::Readable<U, D, KindB>& b, detail::Amount count = 2) {
  if (count < 0 || count > a.rank() || count > b.rank()) {
    detail::fail<ShapeError>("tensordot: shapes {} and {} do not each have {} axes", a.shape(),
                             b.shape(), std::int64_t{count});
  }
  std::vector<int> last;
  std::vector<int> first;
  for (int axis = 0; axis < count; ++axis) {
    last.push_back(axis - static_cast<int>(count));
    first.push_back(axis);
  }
  return tensordot(a, b, last, first);
}

}  // namespace weft::inline WEFT_ISA
