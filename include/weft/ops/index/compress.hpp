#pragma once

#include <algorithm>

#include "weft/ops/elementwise/masks.hpp"
#include "weft/ops/index/index.hpp"
#include "weft/ops/reduce/reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Slices of at least this many bytes are copied whole, by index. Shorter ones go through the mask.
inline constexpr std::int64_t whole_slice_bytes = 16;

/// The mask is turned into indices this many elements at a time, so that they take little memory.
inline constexpr std::int64_t indices_at_once = 32768;

/// Short slices go through the mask, element by element.
template <class T, class D>
Tensor<T, D> compress_elements(const Tensor<T, D>& t, int axis, const Tensor<bool, D>& mask) {
  Shape shape = t.shape();
  auto result = compact("compress", shape, t, along_axis(mask, axis, t.rank()));
  shape[axis] = result.size() / (t.size() / shape[axis]);
  Access::set_shape(result, shape);
  return result;
}

/// Long slices are copied whole, by their indices.
template <class T, class D>
Tensor<T, D> compress_slices(const Tensor<T, D>& t, int axis, const Tensor<bool, D>& mask) {
  Shape shape = t.shape();
  shape[axis] = count_nonzero(mask).item();
  auto result = Access::allocate<T>("compress", shape, t.device());
  const auto whole = source_of_slices(t, axis, result.size());
  for (std::int64_t start = 0, done = 0; result.size() > 0 && done < shape[axis];
       start += indices_at_once) {
    const std::int64_t length = std::min(indices_at_once, mask.size() - start);
    const auto index =
        along_axis(argwhere(mask.narrow(0, start, length)).squeeze(1), axis, t.rank());
    if (index.size() == 0) continue;
    const auto out = Access::output_view(result).narrow(axis, done, index.size());
    const auto source = whole.view().narrow(axis, start, length);
    run_primitive(primitive::Gather{axis}, t.device(), Access::output(out), Access::input(source),
                  Access::input(index));
    done += index.size();
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The slices along `axis` where a 1-D `mask` is true, in the type of `input` and with their count
/// as the size of `axis`. Throws `IndexError` for a bad axis, and `ShapeError` unless the mask has
/// its size.
template <detail::Source A, detail::Source Mask>
[[nodiscard]] detail::Like<A> compress(A&& input, detail::Axis axis, Mask&& mask) {
  const detail::LetGoOnReturn<A, Mask> operands(__func__, input, mask);
  const auto& t = tensor_of(input);
  detail::require_element<detail::Takes::bools, detail::ElementOf<Mask>>();
  detail::common_device("compress", t, mask);
  axis = detail::normalize_axis("compress", axis, t.rank());
  if (mask.shape() != Shape{t.size(axis)}) {
    detail::fail<ShapeError>("compress: the mask has shape {}, but axis {} of shape {} needs [{}]",
                             mask.shape(), axis, t.shape(), t.size(axis));
  }
  if (detail::is_differentiated(t))
    return detail::recorded<detail::Like<A>>("compress", detail::rule::Compress{}, t, int{axis},
                                             tensor_of(mask));
  const detail::OpScope<detail::DeviceOf<A>> scope("compress", detail::BadIndex::ignored);
  const std::int64_t slice_bytes = detail::AxisSet::before(axis + 1).others().count(t.shape()) *
                                   std::int64_t{sizeof(detail::ElementOf<A>)};
  const bool is_few = t.size() <= detail::tuning::short_path_elements;
  return t.size() > 0 && (is_few || slice_bytes < detail::whole_slice_bytes)
             ? detail::compress_elements(t, axis, tensor_of(mask))
             : detail::compress_slices(t, axis, tensor_of(mask));
}

}  // namespace weft::inline WEFT_ISA
