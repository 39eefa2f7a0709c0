#pragma once

// Sums of products over named axes. The operands are multiplied two at a time.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

#include "weft/linalg/contraction/order.hpp"
#include "weft/linalg/contraction/plan.hpp"
#include "weft/linalg/contraction/subscripts.hpp"
#include "weft/linalg/products.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Runs a `Contraction`. It sums out the labels that only one operand needs, and then multiplies
/// the operands in pairs, in the order that `ContractionOrder` picks.
template <class T, class D>
class Contractor {
 public:
  Contractor(const char* op, const Contraction& contraction)
      : op_(op), contraction_(contraction), sizes_(contraction.sizes) {}

  WEFT_NOINLINE Tensor<T, D> operator()(std::span<const Tensor<T, D>> operands) const {
    const Shape shape = shape_of(contraction_.output, sizes_);
    require_valid_shape(op_, shape, sizeof(T));
    for (const auto& operand : operands) common_device(op_, operands.front(), operand);
    CachedVector<Term> terms;
    CachedVector<LabelSet> sets;
    terms.reserve(operands.size());
    for (const auto& operand : operands) {
      if (operand.size() == 0) return filled(op_, shape, T{0}, operand.device());
      terms.push_back(term_of(operand, contraction_.inputs[terms.size()]));
      sets.push_back(terms.back().axes.set());
    }
    const LabelSet output = set_of(contraction_.output);
    const LabelUses uses(sets, output);
    for (std::size_t i = 0; i < terms.size(); ++i) {
      const LabelSet needed = uses.kept_of(sets[i]);
      if ((sets[i] & ~needed) == 0) continue;
      if constexpr (Half<T>) {
        return in_float(operands);
      } else {
        terms[i] = sum_out(terms[i], needed);
        sets[i] &= needed;
      }
    }
    if constexpr (Half<T>) {
      if (terms.size() > 2) return in_float(operands);
    }
    for (ContractionOrder order(std::move(sets), output, sizes_); terms.size() > 1;) {
      const ContractionOrder::Step step = order.next();
      terms[step.first] = product(terms[step.first], terms[step.second], step.kept);
      terms.erase(terms.begin() + static_cast<std::ptrdiff_t>(step.second));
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

  /// The contraction computed in `float`, since between steps halves would lose digits and might
  /// overflow.
  [[nodiscard]] auto in_float(std::span<const Tensor<T, D>> operands) const {
    CachedVector<Tensor<Computed<T>, D>> wide;
    wide.reserve(operands.size());
    for (const auto& operand : operands) wide.push_back(cast<Computed<T>>(operand));
    return cast<T>(Contractor<Computed<T>, D>(op_, contraction_)(wide));
  }

  [[nodiscard]] Tensor<T, D> along(const Term& term, const Labels& labels) const {
    return Access::rearranged(term.tensor, term.axes.along(labels, sizes_));
  }

  /// The sum of a traced `f` of some tensors, over all their axes after those of the `kept` labels.
  template <class F, class... Tensors>
  [[nodiscard]] Term sum_after(const Labels& kept, const F& f, const Tensors&... tensors) const {
    const Shape shape = broadcast(op_, tensors.shape()...);
    require_valid_shape(op_, shape, 1);
    const AxisSet summed = AxisSet::before(static_cast<int>(kept.size())).others();
    const ReductionShapes over(op_, shape, summed.listed(shape.rank()), keepdims);
    return term_of(reduce_formula<Accumulation<Add, T>>(over, trace<Tensors...>(f), tensors...),
                   kept);
  }

  [[nodiscard]] Term sum_out(const Term& term, LabelSet needed) const {
    const Labels kept =
        filter_labels(contraction_.output + term.axes.labels(), term.axes.set() & needed);
    return sum_after(kept, Identity{},
                     along(term, kept + filter_labels(term.axes.labels(), ~needed)));
  }

  /// A stack of matrices, whose rows and columns each stand for some labels.
  [[nodiscard]] Tensor<T, D> matrices(const Term& term, const Labels& batch, const Labels& rows,
                                      const Labels& columns) const {
    Shape shape = term.axes.along(batch, sizes_).shape;
    shape.push_back(element_count(shape_of(rows, sizes_)));
    shape.push_back(element_count(shape_of(columns, sizes_)));
    return along(term, filter_labels(batch, term.axes.set()) + rows + columns).reshape(shape);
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
    return how.depth.empty() ? term_of(x * y, labels) : sum_after(labels, unrounded_product, x, y);
  }

  const char* op_;
  const Contraction& contraction_;
  const ByLabel& sizes_;
};

/// The type of a product of any number of factors, as `ProductElement` is of two.
template <class T, class... Ts>
using ContractedElement = std::conditional_t<(ComplexElement<Ts> || ...), ComplexOf<T>, T>;

/// A tensor or a view as a factor of a product of type `R`.
template <class R, class D, Source A, class T = ElementOf<A>>
Tensor<R, D> operand_as(const A& t) {
  require_same_element<RealOf<R>, RealOf<T>>();
  if constexpr (SameDType<R, T>) {
    return Access::reinterpret<R>(tensor_of(t));
  } else {
    return cast<R>(tensor_of(t));
  }
}

template <class T, class D>
Tensor<T, D> contract(std::string_view subscripts, std::span<const Tensor<T, D>> operands) {
  require_element<Takes::numbers, T>();
  CachedVector<Shape> shapes;
  shapes.reserve(operands.size());
  for (const auto& operand : operands) shapes.push_back(operand.shape());
  return Contractor<T, D>("einsum", SubscriptReader(subscripts).read(shapes))(operands);
}

/// A user's axes for `tensordot`, checked and made positive, in the order given.
inline Shape axes_to_pair(const Axes& axes, int rank) {
  if (axes.is_all())
    fail<ValueError>("tensordot: Axes::all() has no order to pair by; give the rank instead");
  [[maybe_unused]] const AxisSet distinct("tensordot", axes, rank);
  Shape listed;
  for (const std::int64_t axis : axes) listed.push_back(normalize_axis("tensordot", axis, rank));
  return listed;
}

/// The contraction of a `tensordot`. The axes that are not paired stay in their order, first those
/// of `a`.
WEFT_NOINLINE inline Contraction paired_axes(const Shape& a, const Shape& b, const Shape& a_axes,
                                             const Shape& b_axes) {
  if (a_axes.size() != b_axes.size())
    fail<ValueError>("tensordot: {} axes cannot be paired with {}", a_axes.size(), b_axes.size());
  Contraction result;
  char next = 0;
  const auto add_operand = [&](const Shape& shape, const Shape& paired) {
    Labels& labels = result.inputs.emplace_back();
    for (int axis = 0; axis < shape.rank(); ++axis, ++next) {
      labels += next;
      result.sizes[next] = shape[axis];
      if (std::find(paired.begin(), paired.end(), axis) == paired.end()) result.output += next;
    }
  };
  add_operand(a, a_axes);
  add_operand(b, b_axes);
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    if (a[a_axes[i]] != b[b_axes[i]]) {
      fail<ShapeError>("tensordot: axis {} of shape {} and axis {} of shape {} differ in size",
                       a_axes[i], a, b_axes[i], b);
    }
    result.inputs[1][static_cast<std::size_t>(b_axes[i])] = static_cast<char>(a_axes[i]);
  }
  return result;
}

template <class T, class U, class D, class R = ProductElement<T, U>>
Tensor<R, D> contract_axis_pairs(const Tensor<T, D>& a, const Tensor<U, D>& b, const Shape& a_axes,
                                 const Shape& b_axes) {
  require_element<Takes::numbers, R>();
  const std::array operands{operand_as<R, D>(a), operand_as<R, D>(b)};
  return Contractor<R, D>("tensordot", paired_axes(a.shape(), b.shape(), a_axes, b_axes))(operands);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// NumPy's `einsum`: a letter names each axis, and the products of the operands are summed over the
/// letters that do not follow `->`. The result has an axis for each letter that does, and the
/// operands' type, which is complex if any is. Throws `ValueError` for bad subscripts, and
/// `ShapeError` if the operands' shapes do not fit them.
template <detail::Source A, detail::Source... Rest>
[[nodiscard]] auto einsum(std::string_view subscripts, A&& first, Rest&&... rest) {
  using R = detail::ContractedElement<detail::ElementOf<A>, detail::ElementOf<Rest>...>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A, Rest...> operands(__func__, first, rest...);
  const std::array<Tensor<R, D>, 1 + sizeof...(Rest)> factors{detail::operand_as<R, D>(first),
                                                              detail::operand_as<R, D>(rest)...};
  return detail::detached(detail::contract<R, D>(subscripts, factors), first);
}

/// NumPy's `einsum` of a container of operands, whose number is known only at run time. The result
/// has their type, and an axis for each letter after `->`. Throws `ValueError` for bad subscripts,
/// and `ShapeError` if the operands' shapes do not fit them.
template <detail::SourceList List>
[[nodiscard]] auto einsum(std::string_view subscripts, List&& list) {
  using A = detail::ElementOf<List>;
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<List> operands(__func__, list);
  auto result = detail::contract<T, D>(subscripts, detail::tensors_of<T, D>(list));
  return detail::detached(std::move(result), list.front());
}

/// The sums of products over pairs of axes, one from each list, in the type of `matmul`. The result
/// has the other axes of `a`, and then those of `b`. Throws `ShapeError` if paired sizes differ,
/// `IndexError` for a bad axis, and `ValueError` for lists of unequal length or `Axes::all()`.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto tensordot(A&& a, B&& b, const Axes& a_axes, const Axes& b_axes) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  return detail::contract_axis_pairs(tensor_of(a), tensor_of(b),
                                     detail::axes_to_pair(a_axes, a.rank()),
                                     detail::axes_to_pair(b_axes, b.rank()));
}

/// The sums of products over the last `count` axes of `a` and the first of `b`, in the type of
/// `matmul`. The result has the other axes of `a`, and then those of `b`. Throws `ShapeError` if
/// either has too few axes, or if paired sizes differ.
template <detail::Source A, detail::Source B>
[[nodiscard]] auto tensordot(A&& a, B&& b, detail::Amount count = 2) {
  const detail::LetGoOnReturn<A, B> operands(__func__, a, b);
  if (count < 0 || count > a.rank() || count > b.rank()) {
    detail::fail<ShapeError>("tensordot: shapes {} and {} do not each have {} axes", a.shape(),
                             b.shape(), std::int64_t{count});
  }
  Shape last;
  Shape first;
  for (std::int64_t axis = 0; axis < count; ++axis) {
    last.push_back(a.rank() - count + axis);
    first.push_back(axis);
  }
  return detail::contract_axis_pairs(tensor_of(a), tensor_of(b), last, first);
}

}  // namespace weft::inline WEFT_ISA
