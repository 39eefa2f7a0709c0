#pragma once

// Between tensors and OpenCV's matrices, with no copy.

#include "weft/core/hide_min_max.inc"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <opencv2/core.hpp>
#include <type_traits>
#include <utility>

#include "weft/interop/lasting_view.hpp"
#include "weft/weft.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type of each of OpenCV's depths, from `CV_8U` to `CV_16F`.
inline constexpr std::array opencv_types{DType::uint8,   DType::int8,   DType::uint16,
                                         DType::int16,   DType::int32,  DType::float32,
                                         DType::float64, DType::float16};

template <class T>
constexpr int opencv_depth() {
  constexpr auto depth = std::ranges::find(opencv_types, dtype_of<T>) - opencv_types.begin();
  static_assert(depth < std::ssize(opencv_types),
                "weft: a cv::Mat holds only 8- and 16-bit integers, int32_t, float16, float and "
                "double; cast to one of those");
  return static_cast<int>(depth);
}

/// The layout of a matrix: its axes, and then its channels. From OpenCV 5 on, a matrix of no axes
/// may hold one element, which has rank 0 if it has one channel.
inline Layout layout_of_opencv(const cv::Mat& mat, int depth) {
  constexpr const char* op = "from_opencv";
  if (mat.dims == 0 && mat.empty()) return Layout(Shape{0, 0, mat.channels()});
  const DType wanted = opencv_types[static_cast<std::size_t>(depth)];
  if (const auto held = static_cast<std::size_t>(mat.depth()); mat.depth() != depth) {
    fail<ValueError>("{}: the Mat holds {} ({}), not {}", op,
                     held < opencv_types.size() ? to_string(opencv_types[held]) : "another type",
                     cv::typeToString(mat.type()), wanted);
  }
  if (mat.dims >= max_rank) {
    fail<ShapeError>("{}: the Mat's {} axes and its channels are more than {} axes", op, mat.dims,
                     max_rank);
  }
  const std::size_t width = element_size(wanted);
  Shape shape;
  Strides strides;
  for (int axis = 0; axis < mat.dims; ++axis) {
    shape.push_back(mat.size[axis]);
    strides.push_back(static_cast<std::int64_t>(mat.step[axis] / width));
  }
  if (mat.dims > 0 || mat.channels() > 1) {
    shape.push_back(mat.channels());
    strides.push_back(1);
  }
  return external_layout(op, mat.data, width, width, shape, &strides);
}

/// A matrix over `data` that owns nothing. `layout` has at least three axes, of which the last is
/// the channels. `given` is the caller's layout before axes were added, for messages.
inline cv::Mat opencv_header(void* data, const Layout& layout, int depth, const Layout& given) {
  constexpr const char* op = "as_opencv";
  const int dims = layout.rank() - 1;
  const std::int64_t channels = layout.shape()[dims];
  if (channels < 1 || channels > CV_CN_MAX) {
    fail<ShapeError>(
        "{}: the last axis of shape {} is the channels, of which a Mat has 1 to {}; "
        "unsqueeze(-1) gives one channel",
        op, given.shape(), CV_CN_MAX);
  }
  const std::size_t width = element_size(opencv_types[static_cast<std::size_t>(depth)]);
  std::array<int, max_rank> sizes{};
  std::array<std::size_t, max_rank> steps{};
  std::int64_t inner_span = 1;
  for (int axis = dims; axis >= 0; --axis) {
    const std::int64_t size = layout.shape()[axis];
    if (size > std::numeric_limits<int>::max()) {
      fail<ShapeError>("{}: a size of shape {} does not fit a Mat's int", op, given.shape());
    }
    const std::int64_t stride = size > 1 && layout.size() > 0 ? layout.strides()[axis] : inner_span;
    // A Mat has gaps only between its rows, and between the planes above them.
    if (axis >= dims - 1 ? stride != inner_span : stride < inner_span) {
      fail<ShapeError>(
          "{}: shape {} with strides {} is not dense rows in ascending order, as a "
          "Mat is; use a contiguous() tensor",
          op, given.shape(), given.strides());
    }
    sizes[static_cast<std::size_t>(axis)] = static_cast<int>(size);
    steps[static_cast<std::size_t>(axis)] = static_cast<std::size_t>(stride) * width;
    inner_span = stride * size;
  }
  return {dims, sizes.data(), CV_MAKETYPE(depth, static_cast<int>(channels)), data, steps.data()};
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A tensor of `T` and shape `[rows, columns, channels]` over a matrix or a region of one, which it
/// keeps alive and never writes to. Memory that the matrix does not own must outlast the tensor.
/// Throws `ValueError` if the matrix's depth is not `T`, and `ShapeError` if it has too many axes.
template <Element T>
[[nodiscard]] Tensor<T> from_opencv(const cv::Mat& mat) {
  const Layout layout = detail::layout_of_opencv(mat, detail::opencv_depth<T>());
  return detail::Access::wrap(mat.u != nullptr ? Buffer::borrowing(mat) : Buffer(),
                              reinterpret_cast<const T*>(mat.data), layout, Cpu{});
}

/// A `cv::Mat` over a view's memory, which lasts as long as the view does and must not be written
/// to if the view is read-only. Of three or more axes, the last is the channels. Throws
/// `ShapeError` if the rows are not dense and ascending, or the channels or a size do not fit a
/// `Mat`.
template <class T>
[[nodiscard]] cv::Mat as_opencv(const View<T>& view) {
  using Plain = std::remove_const_t<T>;
  View<T> with_channels = view;
  while (with_channels.rank() < 3) with_channels = with_channels.unsqueeze(-1);
  return detail::opencv_header(const_cast<Plain*>(view.data()), with_channels.layout(),
                               detail::opencv_depth<Plain>(), view.layout());
}

/// A `cv::Mat` over a tensor's memory, which must not be written to; a temporary tensor does not
/// compile. Of three or more axes, the last is the channels. Throws `ShapeError` if the rows are
/// not dense and ascending, or the channels or a size do not fit a `Mat`.
template <detail::TensorArg A>
[[nodiscard]] cv::Mat as_opencv(A&& t) {
  return as_opencv(detail::lasting_view(std::forward<A>(t)));
}

}  // namespace weft::inline WEFT_ISA

#include "weft/core/restore_min_max.inc"
