#pragma once

// A TAD (tensor along dimension) is one sub-tensor that spans the given axes. TADs are numbered
// row-major over the other axes, so a reduction over those axes gives one scalar for each.

#include <utility>

#include "weft/core/index_iterator.hpp"
#include "weft/ops/elementwise/fuse.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// The result of `tads`: a random-access range of sub-tensors, which keeps their buffer alive.
/// The TADs of a view are plain views.
template <Element T, Device D = Cpu, class Kind = Tensor<T, D>>
class Tads {
 public:
  /// The TADs of `whole` that span `axes`. Call `tads` to make one.
  Tads(const Kind& whole, detail::AxisSet axes)
      : whole_(whole),
        starts_(axes.others().pick(whole.shape()), axes.others().pick(whole.strides())),
        each_(axes.pick(whole.shape()), axes.pick(whole.strides())) {}

  /// The number of TADs.
  [[nodiscard]] std::int64_t size() const { return starts_.size(); }
  /// Whether there are no TADs.
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// One TAD, with no copy. A negative index counts from the end, and one out of range throws
  /// `IndexError`.
  [[nodiscard]] detail::KindOf<Kind> operator[](std::int64_t index) const { return at(index); }

  /// One TAD as a view, which is cheaper than `[]` where threads would contend for the buffer's
  /// reference count. An index out of range throws `IndexError`.
  [[nodiscard]] auto view(std::int64_t index) const& {
    detail::require_constant("tads", whole_);
    if constexpr (!detail::ViewArg<Kind>) detail::settle(detail::Access::buffer(whole_), "tads");
    return detail::make_view(start_of(index), each_, whole_.device());
  }
  /// A compile error, since the view would outlive a temporary range that holds its buffer.
  [[nodiscard]] WEFT_DANGLING_VIEW detail::Slip view(std::int64_t) const&& requires(
      !detail::ViewArg<Kind>);

  /// A random-access iterator at the first TAD.
  [[nodiscard]] auto begin() const {
    return detail::IndexIterator(detail::ByMember<Tads, &Tads::at>{this}, 0);
  }
  /// The iterator past the last TAD.
  [[nodiscard]] auto end() const { return begin() + size(); }

 private:
  [[nodiscard]] detail::KindOf<Kind> at(std::int64_t index) const {
    if constexpr (detail::ViewArg<Kind>) {
      return view(index);
    } else {
      return detail::Access::wrap(detail::Access::buffer(whole_), start_of(index), each_,
                                  whole_.device());
    }
  }

  [[nodiscard]] auto* start_of(std::int64_t index) const {
    index = detail::normalize_index("tads", index, 0, size());
    return origin() + (whole_.empty() ? 0 : starts_.offset_of(index));
  }

  [[nodiscard]] auto* origin() const {
    if constexpr (detail::ViewArg<Kind>) {
      return whole_.data();
    } else {
      return detail::Access::values(whole_).data;
    }
  }

  Kind whole_;
  Layout starts_;
  Layout each_;
};

namespace detail::inline WEFT_ISA {

/// `scalars` in the shape that broadcasts each of them over its TAD.
template <class S, class D>
Tensor<S, D> per_tad(const char* op, const Shape& shape, const Axes& given,
                     const Tensor<S, D>& scalars) {
  const AxisSet axes(op, given, shape.rank());
  if (const std::int64_t count = axes.others().count(shape); scalars.size() != count) {
    fail<ShapeError>("{}: shape {} has {} TADs of shape {}, but there are {} scalars", op, shape,
                     count, axes.pick(shape), scalars.size());
  }
  const Shape spread = axes.collapse(shape);
  return scalars.shape() == spread ? scalars : scalars.reshape(spread);
}

}  // namespace detail::inline WEFT_ISA

inline namespace WEFT_ISA {

/// A range of the TADs (tensors along dimension) of `x`: its sub-tensors that span `axes`, with no
/// copy and with their axes in the order of `x`. The TADs of a mutable view can be written. Throws
/// `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto tads(A&& x, const Axes& axes) {
  const detail::LetGoOnReturn<A> operands(__func__, x);
  // A `MutableView` is kept as it is, so that it holds its buffer for as long as the range lasts.
  using Kind = std::conditional_t<detail::ViewArg<A>, std::remove_cvref_t<A>, detail::Like<A>>;
  return Tads<detail::ElementOf<A>, detail::DeviceOf<A>, Kind>(
      x, detail::AxisSet("tads", axes, x.rank()));
}

/// Calls `f(index, view)` for each TAD, across threads. The views can be written if `x` is a
/// mutable view. Throws `IndexError` for a bad axis.
template <detail::Source A, class F>
void for_each_tad(A&& x, const Axes& axes, const F& f) {
  using T = detail::ElementOf<A>;
  using D = detail::DeviceOf<A>;
  const detail::LetGoOnReturn<A> operands(__func__, x);
  detail::require_constant("for_each_tad", x);
  detail::require_host<D>();
  const auto all = [&] {
    const detail::AxisSet checked("for_each_tad", axes, x.rank());
    if constexpr (detail::ViewArg<A>) {
      return Tads<T, D, detail::KindOf<A>>(x, checked);
    } else {
      return Tads<T, D>(tensor_of(x), checked);
    }
  }();
  const auto visit = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t index = first; index < last; ++index) f(index, all.view(index));
  };
  // Threads would race to write TADs that share elements.
  if (std::is_same_v<detail::KindOf<A>, View<T, D>> && detail::may_repeat_elements(x.layout()))
    return visit(0, all.size());
  const std::int64_t tad_size = x.size() / std::max<std::int64_t>(all.size(), 1);
  const std::int64_t cost =
      std::int64_t{sizeof(View<T, D>)} +
      detail::work_of(tad_size, sizeof(T) * detail::tuning::plain_callable_cost);
  // The callable is the host's code, whichever device has the memory.
  detail::run_primitive(detail::primitive::Tasks{all.size(), all.size(), cost}, Cpu{}, visit);
}

/// `fuse` of `f(element, scalar)` with each TAD's own scalar, in the type of `f`'s expression and
/// the shape of `x`. Throws `ShapeError` unless `scalars` has one element for each TAD, and
/// `IndexError` for a bad axis.
template <detail::Source X, detail::Source Scalars, class F>
[[nodiscard]] auto fuse_along(X&& x, const Axes& axes, Scalars&& scalars, F&& f) {
  const detail::LetGoOnReturn<X, Scalars> operands(__func__, x, scalars);
  const auto spread = detail::per_tad("fuse_along", x.shape(), axes, tensor_of(scalars));
  return detail::fused("fuse_along", f, std::forward<X>(x), spread);
}

/// `map_elements` of `f(element, scalar)` with each TAD's own scalar, in the type that `f` returns
/// and the shape of `x`. Throws `ShapeError` unless `scalars` has one element for each TAD, and
/// `IndexError` for a bad axis.
template <detail::Source A, detail::Source Scalars, class F>
[[nodiscard]] auto map_along(A&& x, const Axes& axes, Scalars&& scalars, const F& f) {
  const detail::LetGoOnReturn<A, Scalars> operands(__func__, x, scalars);
  return detail::map_callable("map_along", f, tensor_of(x),
                              detail::per_tad("map_along", x.shape(), axes, tensor_of(scalars)));
}

}  // namespace WEFT_ISA
}  // namespace weft
