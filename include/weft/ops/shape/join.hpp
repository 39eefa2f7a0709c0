#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <vector>

#include "weft/core/slabs.hpp"
#include "weft/graph/evaluate.hpp"
#include "weft/ops/shape/split.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A sum of sizes that stops short of overflow, at a size that no shape may have.
inline std::int64_t add_sizes(std::int64_t a, std::int64_t b) {
  constexpr auto limit = static_cast<std::int64_t>(byte_limit);
  return b < limit - a ? a + b : limit;
}

/// A braced list of views, or of views and tensors.
template <class T, class D, std::size_t Count>
using MixedList = const Placed<T, D> (&)[Count];  // NOLINT(modernize-avoid-c-arrays)

/// A braced list of tensors. Unlike a `std::initializer_list`, its entries are not const, so
/// `let_go` can empty them.
template <class T, class D, std::size_t Count>
using TensorList = Tensor<T, D> (&&)[Count];  // NOLINT(modernize-avoid-c-arrays)

/// `tensors_of`, but a vector of tensors stays as it is, since a copy of a long one takes memory.
template <SourceList List, class A = ElementOf<List>>
decltype(auto) tensors_to_join(const List& list) {
  if constexpr (std::is_same_v<List, std::vector<Like<A>>>) {
    return list;
  } else {
    return tensors_of<ElementOf<A>, DeviceOf<A>>(list);
  }
}

/// The first of the `parts`, after checking that there is one and that all share its device.
template <class T, class D>
const Tensor<T, D>& first_part(const char* op, std::span<const Tensor<T, D>> parts) {
  if (parts.empty()) fail<ValueError>("{}: there are no tensors", op);
  for (const auto& part : parts) common_device(op, parts[0], part);
  return parts[0];
}

/// Copies each of the `parts`, seen through `as_slice`, to its place along an axis of `out`.
template <class T, class D, class AsSlice>
void copy_parts(const View<T, D>& out, std::span<const Tensor<T, D>> parts, int axis,
                AsSlice as_slice) {
  T* to = out.data();
  for (const auto& part : parts) {
    if (part.size() == 0) continue;
    const auto& slice = as_slice(part);
    run_primitive(primitive::Copy{}, out.device(),
                  Operand<T>{to, Layout(slice.shape(), out.strides())}, Access::input(slice));
    to += slice.shape()[axis] * out.strides()[axis];
  }
}

/// A tensor of `shape` filled along `axis` by `parts`.
template <class T, class D, class AsSlice>
Tensor<T, D> join_parts(const char* op, std::span<const Tensor<T, D>> parts, const Shape& shape,
                        int axis, AsSlice as_slice) {
  const std::int64_t thin_bytes = parts.size() < 4 ? 4 : 16;
  constexpr std::int64_t fewest_lines = 2048;
  auto result = Access::allocate<T>(op, shape, parts[0].device());
  const auto out = Access::output_view(result);
  const std::int64_t width = shape[axis] * out.strides()[axis];
  if (width * std::int64_t{sizeof(T)} >= std::ssize(parts) * thin_bytes ||
      out.size() < width * fewest_lines || width == 0) {
    copy_parts(out, parts, axis, as_slice);
    return result;
  }
  // Each of many thin parts would write to every cache line of the result. So a slab of them all is
  // first laid out with the lines last, and then transposed into place.
  Shape lines = shape;
  for (int inner = axis; inner < shape.rank(); ++inner) lines[inner] = 1;
  Slab::for_each(lines, std::max(slab_elements<D> / width, fewest_lines), [&](const Slab& slab) {
    const auto place = slab.of(out);
    const auto memory = Access::allocate<T>(op, {place.size()}, out.device());
    Strides strides = place.strides();
    for (int i = 0; i < shape.rank(); ++i)
      strides[i] = i < axis ? strides[i] / width : strides[i] * (place.size() / width);
    const auto transposed =
        make_view(Access::output(memory).data, Layout(place.shape(), strides), out.device());
    copy_parts(transposed, parts, axis,
               [&](const Tensor<T, D>& part) { return slab.of(as_slice(part)); });
    copy_into(place, transposed);
  });
  return result;
}

template <class T, class D>
WEFT_NOINLINE Tensor<T, D> concatenate(std::span<const Tensor<T, D>> parts, int axis) {
  Shape shape = first_part("cat", parts).shape();
  axis = normalize_axis("cat", axis, shape.rank());
  for (std::size_t i = 1; i < parts.size(); ++i) {
    Shape needed = parts[0].shape();
    if (parts[i].rank() == shape.rank()) needed[axis] = parts[i].shape()[axis];
    if (parts[i].shape() != needed) {
      fail<ShapeError>("cat: tensor {} has shape {}, but {} is needed outside axis {}", i,
                       parts[i].shape(), parts[0].shape(), axis);
    }
    shape[axis] = add_sizes(shape[axis], needed[axis]);
  }
  if (is_differentiated(parts))
    return recorded<Tensor<T, D>>("cat", rule::Join{}, parts, shape, axis);
  return join_parts(
      "cat", parts, shape, axis, [](const Tensor<T, D>& part) -> auto& { return part; });
}

template <class T, class D>
Tensor<T, D> stack_parts(std::span<const Tensor<T, D>> parts, int axis) {
  const auto& first = first_part("stack", parts);
  axis = normalize_axis("stack", axis, first.rank() + 1);
  for (std::size_t i = 1; i < parts.size(); ++i) {
    if (parts[i].shape() != first.shape()) {
      fail<ShapeError>("stack: tensor {} has shape {}, but {} is needed", i, parts[i].shape(),
                       first.shape());
    }
  }
  Shape shape = copy_of(unsqueezed(first.layout(), axis).shape);
  shape[axis] = std::ssize(parts);
  if (is_differentiated(parts))
    return recorded<Tensor<T, D>>("stack", rule::Join{}, parts, shape, axis);
  return join_parts("stack", parts, shape, axis, [axis](const Tensor<T, D>& part) {
    return Access::input_view(part).unsqueeze(axis);
  });
}

/// What is copied several times in a row: a whole axis (a b a b), or each slice along it (a a b b).
enum class Repeats { axis, slices };

template <class T, class D>
Tensor<T, D> repeat_along(const char* op, const Tensor<T, D>& t, int axis, std::int64_t times,
                          Repeats what) {
  axis = normalize_axis(op, axis, t.rank());
  if (times < 0) fail<ValueError>("{}: the count {} is negative", op, times);
  Shape shape = copy_of(t.shape());
  if (static_cast<double>(shape[axis]) * static_cast<double>(times) >= byte_limit) {
    fail<ShapeError>("{}: {} copies of shape {} overflow", op, times, shape);
  }
  shape[axis] *= times;
  if (is_differentiated(t))
    return recorded<Tensor<T, D>>(op, rule::RepeatAlong{}, t, axis, times, what);
  auto result = Access::allocate<T>(op, shape, t.device());
  if (result.size() == 0) return result;

  // The copies are a broadcast along one more axis. At the rank limit, others merge to free one.
  const bool has_spare_axis = t.rank() < max_rank;
  const int added = what == Repeats::axis ? axis : axis + 1;
  const std::int64_t copy_size = AxisSet::before(added).others().count(t.shape());
  const auto source = has_spare_axis ? t.unsqueeze(added) : t.reshape({-1, 1, copy_size});
  Shape copies = copy_of(source.shape());
  copies[has_spare_axis ? added : 1] = times;
  copy_into(make_view(Access::output(result).data, Layout(copies), t.device()), source);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Joins a braced list of tensors along an `axis` that they have, so their sizes there add up.
/// Throws `ShapeError` if their other sizes differ, and `IndexError` for a bad axis.
template <class T, class D, std::size_t Count>
[[nodiscard]] Tensor<T, D> cat(detail::TensorList<T, D, Count> parts, detail::Axis axis = 0) {
  const detail::OpCall call(__func__, parts);
  auto result = detail::concatenate<T, D>(parts, axis);
  for (auto& part : parts) detail::let_go<Tensor<T, D>>(part);
  return result;
}

/// Joins a braced list of views, or of views and tensors, into a tensor, along an `axis` that they
/// have. Throws `ShapeError` if their other sizes differ, and `IndexError` for a bad axis.
template <class T, class D, std::size_t Count>
[[nodiscard]] Tensor<T, D> cat(detail::MixedList<T, D, Count> parts, detail::Axis axis = 0) {
  const detail::OpCall call(__func__, parts);
  return detail::concatenate<T, D>(detail::tensors_of<T, D>(parts), axis);
}

/// Joins a container of tensors or views into a tensor, along an `axis` that they have. Throws
/// `ShapeError` if their other sizes differ, `IndexError` for a bad axis, and `ValueError` if there
/// are none.
template <detail::SourceList List, class A = detail::ElementOf<List>>
[[nodiscard]] detail::Like<A> cat(List&& parts, detail::Axis axis = 0) {
  const detail::LetGoOnReturn<List> operands(__func__, parts);
  return detail::concatenate<detail::ElementOf<A>, detail::DeviceOf<A>>(
      detail::tensors_to_join(parts), axis);
}

/// Joins a braced list of tensors along a new `axis`, whose size is their count. Throws
/// `ShapeError` if their shapes differ, and `IndexError` for a bad axis.
template <class T, class D, std::size_t Count>
[[nodiscard]] Tensor<T, D> stack(detail::TensorList<T, D, Count> parts, detail::Axis axis = 0) {
  const detail::OpCall call(__func__, parts);
  auto result = detail::stack_parts<T, D>(parts, axis);
  for (auto& part : parts) detail::let_go<Tensor<T, D>>(part);
  return result;
}

/// Joins a braced list of views, or of views and tensors, into a tensor, along a new `axis`. Throws
/// `ShapeError` if their shapes differ, and `IndexError` for a bad axis.
template <class T, class D, std::size_t Count>
[[nodiscard]] Tensor<T, D> stack(detail::MixedList<T, D, Count> parts, detail::Axis axis = 0) {
  const detail::OpCall call(__func__, parts);
  return detail::stack_parts<T, D>(detail::tensors_of<T, D>(parts), axis);
}

/// Joins a container of tensors or views into a tensor, along a new `axis`. Throws `ShapeError` if
/// their shapes differ, `IndexError` for a bad axis, and `ValueError` if there are none.
template <detail::SourceList List, class A = detail::ElementOf<List>>
[[nodiscard]] detail::Like<A> stack(List&& parts, detail::Axis axis = 0) {
  const detail::LetGoOnReturn<List> operands(__func__, parts);
  return detail::stack_parts<detail::ElementOf<A>, detail::DeviceOf<A>>(
      detail::tensors_to_join(parts), axis);
}

/// `times` copies of `t` one after another along `axis` (a b a b), in the type of `t`. Throws
/// `IndexError` for a bad axis, and `ValueError` for a negative count.
template <detail::Source A>
[[nodiscard]] detail::Like<A> repeat_dim(A&& t, detail::Axis axis, detail::Amount times) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::repeat_along("repeat_dim", tensor_of(t), axis, times, detail::Repeats::axis);
}

/// A `pattern` repeated along every axis, in its own type. `times` and the shape are matched from
/// the end, with ones for what either lacks, and multiplied. Throws `ValueError` for a negative
/// count.
template <detail::Source A>
[[nodiscard]] detail::Like<A> tile(A&& pattern, const Shape& times) {
  const detail::LetGoOnReturn<A> operands(__func__, pattern);
  detail::Like<A> t = tensor_of(pattern);
  while (t.rank() < times.rank()) t = t.unsqueeze(0);
  // The innermost axis goes first, so that the later, larger copies have long runs.
  for (int axis = -1; axis >= -times.rank(); --axis) {
    if (times[axis] != 1)
      t = detail::repeat_along("tile", t, axis, times[axis], detail::Repeats::axis);
  }
  return detail::detached(t.contiguous(), pattern);
}

/// The elements moved `shift` places `along` an axis, or in row-major order without one, in the
/// type and shape of `input`. Elements that pass one end come in at the other. Throws `IndexError`
/// for a bad axis.
template <detail::Source A>
[[nodiscard]] detail::Like<A> roll(A&& input, detail::Amount shift,
                                   detail::OptionalAxis along = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, input);
  const auto& t = tensor_of(input);
  const std::optional<int> axis = along.given;
  if (!axis) {
    auto result = roll(t.flatten(), shift, 0);
    detail::Access::set_shape(result, t.shape());
    return result;
  }
  const std::int64_t size = t.size(detail::normalize_axis("roll", *axis, t.rank()));
  const std::int64_t wrapped = size == 0 ? 0 : (shift % size + size) % size;
  return cat({t.narrow(*axis, size - wrapped, wrapped), t.narrow(*axis, 0, size - wrapped)}, *axis);
}

}  // namespace weft::inline WEFT_ISA
