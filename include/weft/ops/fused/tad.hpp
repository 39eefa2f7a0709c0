#pragma once

// A TAD (tensor along dimension) is one sub-tensor that spans the given axes. TADs are numbered
// row-major over the other axes, so a reduction over those axes gives one scalar for each.

#include <utility>

#include "weft/core/index_iterator.hpp"
#include "weft/ops/fused/fuse.hpp"

namespace weft {

/// The result of `tads`: a random-access range of sub-tensors, which keeps their buffer alive.
template <Element T, Device D = Cpu>
class Tads {
  [[nodiscard]] const T* start_of(std::int64_t index) const {
    const T* const origin = whole_.view().data();
    return whole_.size() == 0 ? origin : origin + starts_.offset_of(index);
  }

 public:
  Tads(const Tensor<T, D>& whole, detail::AxisSet axes)
      : whole_(whole),
        starts_(axes.others().pick(whole.shape()), axes.others().pick(whole.strides())),
        each_(axes.pick(whole.shape()), axes.pick(whole.strides())) {}

  [[nodiscard]] std::int64_t size() const { return starts_.size(); }
  [[nodiscard]] bool empty() const { return size() == 0; }

  /// One TAD. A negative index counts from the end.
  [[nodiscard]] Tensor<T, D> operator[](std::int64_t index) const {
    return detail::Access::wrap(detail::Access::buffer(whole_), view(index).data(), each_,
                                whole_.device());
  }

  /// One TAD as a view, which is cheaper where threads would contend for the buffer's count.
  [[nodiscard]] View<const T, D> view(std::int64_t index) const {
    return detail::make_view(start_of(detail::normalize_index("tads", index, 0, size())), each_,
                             whole_.device());
  }

  [[nodiscard]] auto begin() const {
    return detail::IndexIterator < Tads, &Tads::operator[]>(this, 0);
  }
  [[nodiscard]] auto end() const { return begin() + size(); }

 private:
  Tensor<T, D> whole_;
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

/// The sub-tensors that span `axes`, with no copy. Their axes keep the order that they have in `x`.
template <class T, class D>
[[nodiscard]] Tads<T, D> tads(const Tensor<T, D>& x, const Axes& axes) {
  return {x, detail::AxisSet("tads", axes, x.rank())};
}

/// Calls `f(index, view)` for each TAD, across threads.
template <class T, class D, class F>
void for_each_tad(const Tensor<T, D>& x, const Axes& axes, const F& f) {
  static_assert(D::is_host, "weft: a plain callable runs only on the host; call to(Cpu{}) first");
  const Tads<T, D> all(x, detail::AxisSet("for_each_tad", axes, x.rank()));
  const std::int64_t work =
      detail::work_of(x.size(), sizeof(T) * detail::tuning::plain_callable_cost) +
      detail::work_of(all.size(), sizeof(View<T, D>));
  detail::parallel_for(all.size(), work, [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t index = first; index < last; ++index) f(index, all.view(index));
  });
}

/// `fuse` of `f(element, scalar)`, with each TAD's own scalar.
template <detail::TensorArg X, detail::TensorArg Scalars, class F>
[[nodiscard]] auto fuse_along(X&& x, const Axes& axes, const Scalars& scalars, F&& f) {
  const auto spread = detail::per_tad("fuse_along", x.shape(), axes, scalars);
  return detail::fused("fuse_along", f, std::forward<X>(x), spread);
}

/// `map_elements` of `f(element, scalar)`, with each TAD's own scalar.
template <class T, class D, detail::TensorArg Scalars, class F>
[[nodiscard]] auto map_along(const Tensor<T, D>& x, const Axes& axes, const Scalars& scalars,
                             const F& f) {
  return detail::mapped("map_along", f, x, detail::per_tad("map_along", x.shape(), axes, scalars));
}

}  // namespace WEFT_ISA
}  // namespace weft
