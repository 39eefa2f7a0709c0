#pragma once

// Cutting a tensor into pieces, with no copy. The pieces of a view share one copy of it, so that
// they can outlive its memory. The forms that take the count as a template argument give a
// `std::array`, for structured bindings.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <iterator>
#include <utility>
#include <vector>

#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The size of each of `count` equal pieces of an axis.
inline std::int64_t piece_size(const Shape& shape, std::int64_t count, int axis) {
  axis = normalize_axis("split", axis, shape.rank());
  if (count < 1) fail<ValueError>("split: the count {} is not positive", count);
  if (shape[axis] % count != 0) {
    fail<ShapeError>("split: axis {} of shape {} does not divide into {} equal pieces", axis, shape,
                     count);
  }
  return shape[axis] / count;
}

/// A vector for `count` pieces. It takes memory, so a `NoAllocationScope` is asked first.
template <class T, class D>
std::vector<Tensor<T, D>> piece_list(const char* op, std::int64_t count) {
  const auto length = static_cast<std::size_t>(count);
  note_op(op);
  if (length > 0) require_may_allocate(length * sizeof(Tensor<T, D>));
  return std::vector<Tensor<T, D>>(length);
}

template <class T, class D, class Indices>
std::vector<Tensor<T, D>> cut_at(const Tensor<T, D>& t, const Indices& indices, int axis) {
  axis = normalize_axis("split", axis, t.rank());
  auto pieces = piece_list<T, D>("split", std::ssize(indices) + 1);
  auto piece = pieces.begin();
  std::int64_t start = 0;
  const auto cut = [&](std::int64_t stop) {
    const std::int64_t size = t.size(axis);
    stop = std::clamp<std::int64_t>(stop < 0 ? stop + size : stop, 0, size);
    *piece++ = t.narrow(axis, start, std::max<std::int64_t>(stop - start, 0));
    start = stop;
  };
  for (const Extent index : indices) cut(index);
  cut(t.size(axis));
  return pieces;
}

template <class Pieces, class T, class D>
Pieces cut_evenly(Pieces pieces, const Tensor<T, D>& t, std::int64_t size, int axis) {
  std::int64_t start = 0;
  for (auto& piece : pieces) piece = t.narrow(axis, std::exchange(start, start + size), size);
  return pieces;
}

template <class Pieces, class T, class D, class Sizes>
Pieces cut_by_sizes(Pieces pieces, const Tensor<T, D>& t, const Sizes& sizes, int axis) {
  constexpr const char* op = "split_with_sizes";
  axis = normalize_axis(op, axis, t.rank());
  if (sizes.size() != pieces.size())
    fail<ValueError>("{}: {} sizes are given for {} pieces", op, sizes.size(), pieces.size());
  auto piece = pieces.begin();
  std::int64_t start = 0;
  for (const Extent size : sizes) {
    if (size < 0) fail<ValueError>("{}: the size {} is negative", op, std::int64_t{size});
    if (size > t.size(axis) - start) break;
    *piece++ = t.narrow(axis, std::exchange(start, start + size), size);
  }
  if (piece != pieces.end() || start != t.size(axis)) {
    fail<ShapeError>("{}: the sizes do not add up to the {} of axis {} of shape {}", op,
                     t.size(axis), axis, t.shape());
  }
  return pieces;
}

template <class Pieces, class T, class D>
Pieces cut_into_slices(Pieces pieces, const Tensor<T, D>& t, int axis) {
  axis = normalize_axis("unstack", axis, t.rank());
  Placement place;
  place.copy_axes(t.layout(), 0, axis);
  place.copy_axes(t.layout(), axis + 1, t.rank());
  for (auto& piece : pieces) {
    piece = Access::rearranged(t, place);
    place.offset += t.strides()[axis];
  }
  return pieces;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Cuts a tensor along `axis` into pieces of `ceil(size / count)`, with no copy. The last may be
/// shorter, and there may be fewer than `count`. Throws `IndexError` for a bad axis, and
/// `ValueError` if `count` is not positive.
template <detail::Source A>
[[nodiscard]] std::vector<detail::Like<A>> chunk(A&& whole, detail::Amount count,
                                                 detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, whole);
  const auto& t = detail::owned_tensor(whole);
  axis = detail::normalize_axis("chunk", axis, t.rank());
  if (count < 1) detail::fail<ValueError>("chunk: the count {} is not positive", count);
  const std::int64_t size = t.size(axis);
  const std::int64_t step = detail::ceil_div(size, count);
  auto pieces = detail::piece_list<detail::ElementOf<A>, detail::DeviceOf<A>>(
      "chunk", size == 0 ? std::int64_t{count} : detail::ceil_div(size, step));
  std::int64_t start = 0;
  for (auto& piece : pieces) {
    piece = t.narrow(axis, start, std::min(step, size - start));
    start += step;
  }
  return pieces;
}

/// A vector of `count` pieces of equal size along `axis`, with no copy of a tensor. Throws
/// `ShapeError` if the axis does not divide evenly, `IndexError` for a bad axis, and `ValueError`
/// if `count` is not positive.
template <detail::Source A>
[[nodiscard]] std::vector<detail::Like<A>> split(A&& t, detail::Amount count,
                                                 detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  const std::int64_t size = detail::piece_size(t.shape(), count, axis);
  return detail::cut_evenly(
      detail::piece_list<detail::ElementOf<A>, detail::DeviceOf<A>>("split", count),
      detail::owned_tensor(t), size, axis);
}

/// An array of `Count` pieces of equal size along `axis`, for structured bindings. Throws
/// `ShapeError` if the axis does not divide evenly, and `IndexError` for a bad axis.
template <std::size_t Count, detail::Source A>
[[nodiscard]] std::array<detail::Like<A>, Count> split(A&& t, detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  const std::int64_t size = detail::piece_size(t.shape(), Count, axis);
  return detail::cut_evenly(std::array<detail::Like<A>, Count>{}, detail::owned_tensor(t), size,
                            axis);
}

/// A vector of the pieces before, between and after a vector of indices along `axis`, which act as
/// a slice's bounds. Throws `IndexError` for a bad axis.
template <detail::Source A, std::integral I>
[[nodiscard]] std::vector<detail::Like<A>> split(A&& t, const std::vector<I>& indices,
                                                 detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::cut_at(detail::owned_tensor(t), indices, axis);
}

/// A vector of the pieces before, between and after a braced list of indices along `axis`, which
/// act as a slice's bounds. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] std::vector<detail::Like<A>> split(A&& t, std::initializer_list<std::int64_t> indices,
                                                 detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::cut_at(detail::owned_tensor(t), indices, axis);
}

/// A vector of pieces of the given `sizes` along `axis`. Throws `ShapeError` unless they add up to
/// its size, `IndexError` for a bad axis, and `ValueError` for a negative size.
template <detail::Source A, detail::IntegerList Sizes = Position>
[[nodiscard]] std::vector<detail::Like<A>> split_with_sizes(A&& t, const Sizes& sizes,
                                                            detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::cut_by_sizes(detail::piece_list<detail::ElementOf<A>, detail::DeviceOf<A>>(
                                  "split_with_sizes", std::ssize(sizes)),
                              detail::owned_tensor(t), sizes, axis);
}

/// An array of `Count` pieces of the given `sizes` along `axis`. Throws `ShapeError` unless they
/// add up to its size, `IndexError` for a bad axis, and `ValueError` for a negative size or another
/// number of sizes.
template <std::size_t Count, detail::Source A, detail::IntegerList Sizes = Position>
[[nodiscard]] std::array<detail::Like<A>, Count> split_with_sizes(A&& t, const Sizes& sizes,
                                                                  detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::cut_by_sizes(std::array<detail::Like<A>, Count>{}, detail::owned_tensor(t), sizes,
                              axis);
}

/// A vector of the slices along `axis`, each without that axis: the inverse of `stack`. Throws
/// `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] std::vector<detail::Like<A>> unstack(A&& t, detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  const std::int64_t count = t.size(detail::normalize_axis("unstack", axis, t.rank()));
  return detail::cut_into_slices(
      detail::piece_list<detail::ElementOf<A>, detail::DeviceOf<A>>("unstack", count),
      detail::owned_tensor(t), axis);
}

/// An array of the slices along `axis`, each without that axis. Throws `ShapeError` unless there
/// are `Count` of them, and `IndexError` for a bad axis.
template <std::size_t Count, detail::Source A>
[[nodiscard]] std::array<detail::Like<A>, Count> unstack(A&& t, detail::Axis axis = 0) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  axis = detail::normalize_axis("unstack", axis, t.rank());
  if (t.size(axis) != std::int64_t{Count}) {
    detail::fail<ShapeError>("unstack: axis {} of shape {} does not have size {}", axis, t.shape(),
                             Count);
  }
  return detail::cut_into_slices(std::array<detail::Like<A>, Count>{}, detail::owned_tensor(t),
                                 axis);
}

}  // namespace weft::inline WEFT_ISA
