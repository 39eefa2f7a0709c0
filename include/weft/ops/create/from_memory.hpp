#pragma once

// Tensors from memory that the user already has.

#include <algorithm>
#include <iterator>
#include <memory>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

inline void require_count(const char* op, const Shape& shape, std::int64_t count,
                          std::size_t element_size) {
  require_valid_shape(op, shape, element_size);
  if (const std::int64_t needed = element_count(shape); count != needed) {
    fail<ShapeError>("{}: shape {} needs {} elements, but {} are given", op, shape, needed, count);
  }
}

template <class T, class D>
Tensor<T, D> wrap_borrowed(const T* data, const Layout& layout, const D& device,
                           std::shared_ptr<const void> owner) {
  note_op("borrow");
  return Access::wrap(owner.use_count() > 0 ? Buffer::borrowing(std::move(owner)) : Buffer(), data,
                      layout, device);
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A tensor of `shape` that takes over a vector's elements, with no copy. Throws `ShapeError`
/// unless the shape has as many elements.
template <Element T>
  requires(!detail::Boolean<T>)
[[nodiscard]] Tensor<T> from_data(std::vector<T>&& values, const Shape& shape) {
  detail::require_count("from_data", shape, std::ssize(values), sizeof(T));
  T* const data = values.data();
  const std::size_t bytes = values.capacity() * sizeof(T);
  detail::note_op("from_data");
  const Buffer buffer = Buffer::owning(data, std::move(values));
  header_of(buffer)->bytes = bytes;
  return detail::Access::wrap(buffer, data, Layout(shape), Cpu{});
}

/// A tensor of `shape` with a copy of a range's elements, in row-major order. Throws `ShapeError`
/// unless the shape has as many elements.
template <std::ranges::input_range Range, Element T = std::ranges::range_value_t<Range>>
[[nodiscard]] Tensor<T> from_data(Range&& values, const Shape& shape) {
  const detail::LetGoOnReturn<Range> operands(__func__, values);
  if constexpr (std::ranges::forward_range<Range>) {
    detail::require_count("from_data", shape,
                          static_cast<std::int64_t>(std::ranges::distance(values)), sizeof(T));
    auto result = detail::Access::allocate<T>("from_data", shape, Cpu{});
    std::ranges::copy(values, detail::Access::host_output("from_data", result));
    return result;
  } else {
    std::vector<T> all;
    std::ranges::copy(values, std::back_inserter(all));
    return from_data(std::move(all), shape);
  }
}

/// A 1-D tensor that takes over a vector's elements, with no copy.
template <Element T>
  requires(!detail::Boolean<T>)
[[nodiscard]] Tensor<T> from_data(std::vector<T>&& values) {
  const Shape shape{values.size()};
  return from_data(std::move(values), shape);
}

/// A 1-D tensor with a copy of a range's elements.
template <std::ranges::input_range Range, Element T = std::ranges::range_value_t<Range>>
[[nodiscard]] Tensor<T> from_data(Range&& values) {
  const detail::LetGoOnReturn<Range> operands(__func__, values);
  if constexpr (std::ranges::forward_range<Range>) {
    return from_data<Range&, T>(values, {static_cast<std::int64_t>(std::ranges::distance(values))});
  } else {
    std::vector<T> all;
    std::ranges::copy(values, std::back_inserter(all));
    return from_data(std::move(all));
  }
}

/// A tensor over the user's memory, with no copy; weft never writes there. Without an `owner` to
/// keep it alive, the memory must outlive every tensor derived from this one, except by `clone()`.
/// Throws `ShapeError` for a bad shape or strides, and `ValueError` for a misaligned pointer, or a
/// null one with elements.
template <Element T>
[[nodiscard]] Tensor<T> borrow(const T* data, const Shape& shape, const Strides& strides,
                               std::shared_ptr<const void> owner = nullptr) {
  return detail::wrap_borrowed(data, detail::external_layout("borrow", data, shape, &strides),
                               Cpu{}, std::move(owner));
}

/// A row-major tensor over the user's memory, which is never written and must outlive every tensor
/// derived from this one, except by `clone()`. Throws `ShapeError` for a bad shape, and
/// `ValueError` for a misaligned pointer, or a null one with elements.
template <Element T>
[[nodiscard]] Tensor<T> borrow(const T* data, const Shape& shape) {
  return detail::wrap_borrowed(data, detail::external_layout("borrow", data, shape, nullptr), Cpu{},
                               nullptr);
}

/// A row-major tensor over a span's memory, which is never written and must outlive every tensor
/// derived from this one, except by `clone()`. Throws `ShapeError` unless the shape has as many
/// elements as the span.
template <class T, std::size_t Size>
[[nodiscard]] Tensor<std::remove_const_t<T>> borrow(std::span<T, Size> values, const Shape& shape) {
  detail::require_count("borrow", shape, std::ssize(values), sizeof(T));
  return borrow(values.data(), shape);
}

/// A 1-D tensor over a span's memory, which is never written and must outlive every tensor derived
/// from this one, except by `clone()`.
template <class T, std::size_t Size>
[[nodiscard]] Tensor<std::remove_const_t<T>> borrow(std::span<T, Size> values) {
  return borrow(values.data(), {values.size()});
}

/// A tensor with a view's memory, layout and device, which it never writes. Without an `owner` to
/// keep it alive, the memory must outlive every tensor derived from this one, except by `clone()`.
template <class T, class D>
[[nodiscard]] Tensor<std::remove_const_t<T>, D> borrow(
    const View<T, D>& view, std::shared_ptr<const void> owner = nullptr) {
  return detail::wrap_borrowed<std::remove_const_t<T>>(view.data(), view.layout(), view.device(),
                                                       std::move(owner));
}

}  // namespace weft::inline WEFT_ISA
