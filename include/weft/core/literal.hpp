#pragma once

#include <cstdint>
#include <initializer_list>
#include <iterator>

#include "weft/core/element.hpp"
#include "weft/core/shape.hpp"

namespace weft::detail {

/// One node of a nested braced list: an element, or a list of nodes. A node refers to the lists of
/// the expression that it is written in, and must not outlive that expression.
template <Element T>
class Literal {
 public:
  Literal() = default;
  Literal(std::initializer_list<Literal> items)
      : items_(std::data(items)), count_(std::ssize(items)) {}
  template <Scalar S>
  Literal(S value) : value_(to_element<T>("Tensor", value)), is_list_(false) {}

  /// The shape that the first item at each depth implies. A ragged list throws `ShapeError`.
  [[nodiscard]] Shape shape() const {
    Shape result;
    for (const Literal* node = this; node->is_list_; node = node->items_) {
      result.push_back(node->count_);
      if (node->count_ == 0) break;
    }
    require_shape(result, 0);
    return result;
  }

  /// Writes the elements in row-major order, and returns the end of what it wrote.
  T* copy_to(T* out) const {
    if (!is_list_) *out++ = value_;
    for (std::int64_t i = 0; i < count_; ++i) out = items_[i].copy_to(out);
    return out;
  }

 private:
  void require_shape(const Shape& shape, int depth) const {
    if (is_list_ != (depth < shape.rank()) || (is_list_ && count_ != shape[depth])) {
      fail<ShapeError>("Tensor: the list is ragged: an item at depth {} does not fit shape {}",
                       depth, shape);
    }
    for (std::int64_t i = 0; i < count_; ++i) items_[i].require_shape(shape, depth + 1);
  }

  const Literal* items_ = nullptr;
  std::int64_t count_ = 0;
  T value_{};
  bool is_list_ = true;
};

}  // namespace weft::detail
