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
#include <utility>
#include <vector>

#include "weft/ops/detail/readable.hpp"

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

template <class Pieces, class T, class D>
Pieces cut_evenly(Pieces pieces, const Tensor<T, D>& t, std::int64_t size, int axis) {
  std::int64_t start = 0;
  for (auto& piece : pieces) piece = t.narrow(axis, std::exchange(start, start + size), size);
  return pieces;
}

template <class T, class D, class Sizes>
std::vector<Tensor<T, D>> cut_by_sizes(const Tensor<T, D>& t, const Sizes& sizes, int axis) {
  constexpr const char* op = "split_with_sizes";
  axis = normalize_axis(op, axis, t.rank());
  std::vector<Tensor<T, D>> pieces;
  pieces.reserve(sizes.size());
  std::int64_t start = 0;
  for (const Extent size : sizes) {
    if (size < 0) fail<ValueError>("{}: the size {} is negative", op, std::int64_t{size});
    if (size > t.size(axis) - start) break;
    pieces.push_back(t.narrow(axis, std::exchange(start, start + size), size));
  }
  if (pieces.size() != sizes.size() || start != t.size(axis)) {
    fail<ShapeError>("{}: the sizes do not add up to the {} of axis {} of shape {}", op,
                     t.size(axis), axis, t.shape());
  }
  return pieces;
}

template <class Pieces, class T, class D>
Pieces cut_into_slices(Pieces pieces, const Tensor<T, D>& t, int axis) {
  pieces = cut_evenly(std::move(pieces), t, 1, axis);
  for (auto& piece : pieces) piece = piece.squeeze(axis);
  return pieces;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Cuts a tensor along `axis` into pieces of `ceil(size / count)`, with no copy. The last may be
/// shorter, and there may be fewer than `count`.
template <class T, class D, class Kind>
[[nodiscard]] std::vector<Tensor<T, D>> chunk(const detail::Readable<T, D, Kind>& whole,
                                              detail::Amount count, detail::Axis axis = 0) {
  const auto& t = detail::owned_tensor(whole);
  axis = detail::normalize_axis("chunk", axis, t.rank());
  if (count < 1) detail::fail<ValueError>("chunk: the count {} is not positive", count);
  const std::int64_t size = t.size(axis);
  if (size == 0) return std::vector<Tensor<T, D>>(static_cast<std::size_t>(count), t);
  const std::int64_t piece = detail::ceil_div(size, count);
  std::vector<Tensor<T, D>> pieces;
  for (std::int64_t start = 0; start < size; start += piece) {
    pieces.push_back(t.narrow(axis, start, std::min(piece, size - start)));
  }
  return pieces;
}

/// `count` pieces of equal size along `axis`.
template <class T, class D, class Kind>
[[nodiscard]] std::vector<Tensor<T, D>> split(const detail::Readable<T, D, Kind>& t,
                                              detail::Amount count, detail::Axis axis = 0) {
  const std::int64_t size = detail::piece_size(t.shape(), count, axis);
  return detail::cut_evenly(std::vector<Tensor<T, D>>(static_cast<std::size_t>(count)),
                            detail::owned_tensor(t), size, axis);
}

template <std::size_t Count, class T, class D, class Kind>
[[nodiscard]] std::array<Tensor<T, D>, Count> split(const detail::Readable<T, D, Kind>& t,
                                                    detail::Axis axis = 0) {
  const std::int64_t size = detail::piece_size(t.shape(), Count, axis);
  return detail::cut_evenly(std::array<Tensor<T, D>, Count>{}, detail::owned_tensor(t), size, axis);
}

/// The pieces before, between and after some indices along `axis`, which act as a slice's bounds.
template <class T, class D, std::integral I, class Kind>
[[nodiscard]] std::vector<Tensor<T, D>> split(const detail::Readable<T, D, Kind>& t,
                                              const std::vector<I>& indices,
                                              detail::Axis axis = 0) {
  axis = detail::normalize_axis("split", axis, t.rank());
  const Tensor<T, D> lines = detail::owned_tensor(t).movedim(axis, 0);
  std::vector<Tensor<T, D>> pieces;
  std::int64_t start = 0;
  const auto cut_at = [&](std::int64_t stop) {
    pieces.push_back(lines.slice({Slice(std::exchange(start, stop), stop)}).movedim(0, axis));
  };
  for (const detail::Extent index : indices) cut_at(index);
  cut_at(t.size(axis));
  return pieces;
}

template <class T, class D, class Kind>
[[nodiscard]] std::vector<Tensor<T, D>> split(const detail::Readable<T, D, Kind>& t,
                                              std::initializer_list<std::int64_t> indices,
                                              detail::Axis axis = 0) {
  return split(t, std::vector(indices), axis);
}

/// Pieces of the given `sizes`, which add up to the size of `axis`.
template <class T, class D, class Kind, detail::IntegerList Sizes = Position>
[[nodiscard]] std::vector<Tensor<T, D>> split_with_sizes(const detail::Readable<T, D, Kind>& t,
                                                         const Sizes& sizes,
                                                         detail::Axis axis = 0) {
  return detail::cut_by_sizes(detail::owned_tensor(t), sizes, axis);
}

template <std::size_t Count, class T, class D, class Kind, detail::IntegerList Sizes = Position>
[[nodiscard]] std::array<Tensor<T, D>, Count> split_with_sizes(
    const detail::Readable<T, D, Kind>& t, const Sizes& sizes, detail::Axis axis = 0) {
  if (sizes.size() != Count)
    detail::fail<ValueError>("split_with_sizes: {} sizes are given for {} pieces", sizes.size(),
                             Count);
  std::array<Tensor<T, D>, Count> pieces;
  std::ranges::move(split_with_sizes(t, sizes, axis), pieces.begin());
  return pieces;
}

/// The slices along `axis`, each without that axis: the inverse of `stack`.
template <class T, class D, class Kind>
[[nodiscard]] std::vector<Tensor<T, D>> unstack(const detail::Readable<T, D, Kind>& t,
                                                detail::Axis axis = 0) {
  const std::int64_t count = t.size(detail::normalize_axis("unstack", axis, t.rank()));
  return detail::cut_into_slices(std::vector<Tensor<T, D>>(static_cast<std::size_t>(count)),
                                 detail::owned_tensor(t), axis);
}

template <std::size_t Count, class T, class D, class Kind>
[[nodiscard]] std::array<Tensor<T, D>, Count> unstack(const detail::Readable<T, D, Kind>& t,
                                                      detail::Axis axis = 0) {
  axis = detail::normalize_axis("unstack", axis, t.rank());
  if (t.size(axis) != std::int64_t{Count}) {
    detail::fail<ShapeError>("unstack: axis {} of shape {} does not have size {}", axis, t.shape(),
                             Count);
  }
  return detail::cut_into_slices(std::array<Tensor<T, D>, Count>{}, detail::owned_tensor(t), axis);
}

}  // namespace weft::inline WEFT_ISA
