#pragma once

#include <algorithm>
#include <cstdint>

#include "weft/core/axes.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/core/shape.hpp"

namespace weft::detail {

/// A box cut from a shape. It leaves whole the axes along which that shape has size 1, so it also
/// cuts whatever broadcasts against it.
class Slab {
 public:
  /// Calls `f` with slabs of at most `limit` elements that together cover `shape`.
  static void for_each(const Shape& shape, std::int64_t limit, FunctionRef<void(const Slab&)> f) {
    Slab(shape).cut(0, limit, f);
  }

  template <class Strided>
  [[nodiscard]] Strided of(Strided whole) const {
    for (int axis = 0; axis < sizes_.rank(); ++axis) {
      if (sizes_[axis] != whole_[axis]) whole = whole.narrow(axis, starts_[axis], sizes_[axis]);
    }
    return whole;
  }

 private:
  explicit Slab(const Shape& shape) : whole_(shape), sizes_(shape), starts_(shape) {}

  WEFT_NOINLINE void cut(int axis, std::int64_t limit, FunctionRef<void(const Slab&)> f) const {
    const std::int64_t count = AxisSet::all().count(sizes_);
    if (count <= limit) return f(*this);
    const std::int64_t piece = std::max<std::int64_t>(limit / (count / whole_[axis]), 1);
    Slab part = *this;
    for (std::int64_t start = 0; start < whole_[axis]; start += piece) {
      part.starts_[axis] = start;
      part.sizes_[axis] = std::min(piece, whole_[axis] - start);
      part.cut(axis + 1, limit, f);
    }
  }

  Shape whole_;
  Shape sizes_;
  Shape starts_;
};

}  // namespace weft::detail
