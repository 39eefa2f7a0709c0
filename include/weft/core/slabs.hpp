#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/core/function_ref.hpp"
#include "weft/core/rearrange.hpp"

namespace weft::detail {

/// How many elements an op copies or converts at a time, where doing all at once would take much
/// memory. A slab fits the cache on the host, and elsewhere is large enough to hide a launch's
/// cost.
template <class D>
inline constexpr std::int64_t slab_elements = D::is_host ? 1 << 17 : 1 << 24;

/// A box cut from a shape, whose elements are neighbours in row-major order. Axes along which that
/// shape has size 1 are left whole, so a slab also cuts whatever broadcasts against the shape.
class Slab {
 public:
  /// Slab `number` of those of at most `limit` elements that together cover `shape`, in order.
  WEFT_NOINLINE Slab(const Shape& shape, std::int64_t limit, std::int64_t number)
      : whole_(shape), sizes_(shape), starts_(shape) {
    if (element_count(shape) <= limit) return;
    std::int64_t inner = 1;
    for (int axis = shape.rank() - 1; axis >= 0; inner *= shape[axis--]) {
      const std::int64_t piece = std::clamp<std::int64_t>(limit / inner, 1, shape[axis]);
      const std::int64_t pieces = ceil_div(shape[axis], piece);
      starts_[axis] = number / count_ % pieces * piece;
      sizes_[axis] = std::min(piece, shape[axis] - starts_[axis]);
      position_ += starts_[axis] * inner;
      count_ *= pieces;
    }
  }

  WEFT_TAGGED static std::int64_t count(const Shape& shape, std::int64_t limit) {
    return Slab(shape, limit, 0).count_;
  }

  WEFT_NOINLINE static void for_each(const Shape& shape, std::int64_t limit,
                                     FunctionRef<void(const Slab&)> f) {
    for (std::int64_t number = 0, slabs = 1; number < slabs; ++number) {
      const Slab slab(shape, limit, number);
      slabs = slab.count_;
      f(slab);
    }
  }

  [[nodiscard]] const Shape& shape() const { return sizes_; }
  [[nodiscard]] std::int64_t start(int axis) const { return is_cut(axis) ? starts_[axis] : 0; }
  /// The row-major position of the slab's first element in the whole shape.
  [[nodiscard]] std::int64_t position() const { return position_; }

  /// The slab's part of a layout, whose last axes are matched with the shape's.
  [[nodiscard]] WEFT_NOINLINE Placement place_in(const Layout& layout) const {
    Placement part(layout);
    for (int axis = -std::min(layout.rank(), sizes_.rank()); axis < 0; ++axis) {
      if (!is_cut(axis) || part.shape[axis] == 1) continue;
      part.shape[axis] = sizes_[axis];
      part.offset += starts_[axis] * part.strides[axis];
    }
    return part;
  }

  /// The slab's part of a tensor or a view.
  template <class Strided>
  [[nodiscard]] Strided of(const Strided& whole) const {
    return whole.with(place_in(whole.layout()));
  }

 private:
  [[nodiscard]] bool is_cut(int axis) const { return sizes_[axis] != whole_[axis]; }

  Shape whole_;
  Shape sizes_;
  Shape starts_;
  std::int64_t position_ = 0;
  std::int64_t count_ = 1;
};

}  // namespace weft::detail
