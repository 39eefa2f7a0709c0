#pragma once

// The geometry of windows that slide over an image.

#include <concepts>
#include <cstdint>

#include "weft/nn/layer.hpp"
#include "weft/ops/shape/pad.hpp"

namespace weft::nn {

/// A size for the height and one for the width. A single number stands for both.
struct Size2d {
  /// The same size for the height and the width.
  template <std::integral I>
  constexpr Size2d(I both) : Size2d(both, both) {}
  /// A height and a width, in that order.
  constexpr Size2d(detail::Extent down, detail::Extent across) : height(down), width(across) {}

  std::int64_t height;
  std::int64_t width;
};

}  // namespace weft::nn

namespace weft::detail::inline WEFT_ISA {

inline Shape as_shape(nn::Size2d size) {
  return {size.height, size.width};
}

/// Throws `ValueError` unless both sizes are from `least` to the largest `int32_t`. The upper limit
/// keeps the products of two options from overflowing.
inline void require_at_least(const char* op, const char* name, nn::Size2d given, int least) {
  constexpr std::int64_t most = Limits<std::int32_t>::max();
  if (std::min(given.height, given.width) >= least && std::max(given.height, given.width) <= most)
    return;
  fail<ValueError>("{}: the {} is {}, but must be from {} to {}", op, name, as_shape(given), least,
                   most);
}

/// Windows along one axis.
struct Slide {
  /// The number of elements that a dilated window spans, from its first to its last.
  [[nodiscard]] std::int64_t reach() const { return (taps - 1) * dilation + 1; }
  [[nodiscard]] std::int64_t padded() const { return length + 2 * padding; }
  [[nodiscard]] std::int64_t count() const { return (padded() - reach()) / stride + 1; }

  /// The windows of an `axis` that has been padded, with their taps as a new last axis.
  template <class T, class D>
  [[nodiscard]] Tensor<T, D> windows_of(const Tensor<T, D>& t, int axis) const {
    return t.unfold(axis, reach(), stride).slice({ellipsis, Slice({}, {}, dilation)});
  }

  std::int64_t length;
  std::int64_t taps;
  std::int64_t stride;
  std::int64_t padding;
  std::int64_t dilation;
};

/// Windows over the last two axes.
struct Slides {
  Slides(const char* op, const Shape& image, nn::Size2d taps, nn::Size2d stride, nn::Size2d padding,
         nn::Size2d dilation)
      : down{image[-2], taps.height, stride.height, padding.height, dilation.height},
        across{image[-1], taps.width, stride.width, padding.width, dilation.width} {
    require_at_least(op, "size of a window", taps, 1);
    require_at_least(op, "stride", stride, 1);
    require_at_least(op, "padding", padding, 0);
    require_at_least(op, "dilation", dilation, 1);
  }

  void require_a_window(const char* op) const {
    if (down.reach() <= down.padded() && across.reach() <= across.padded()) return;
    fail<ShapeError>("{}: a window reaches over {}, but the padded input has only {}", op,
                     Shape{down.reach(), across.reach()}, Shape{down.padded(), across.padded()});
  }

  /// An image of four axes with its border.
  template <class T, class D>
  [[nodiscard]] Tensor<T, D> padded(const Tensor<T, D>& image, T fill) const {
    if (down.padding == 0 && across.padding == 0) return image;
    return pad(image,
               {{0, 0}, {0, 0}, {down.padding, down.padding}, {across.padding, across.padding}},
               fill);
  }

  /// The windows of padded images, with the axes `[batch, channels, down, across, rows, columns]`.
  template <class T, class D>
  [[nodiscard]] Tensor<T, D> windows_of(const Tensor<T, D>& images) const {
    return across.windows_of(down.windows_of(images, 2), 3);
  }

  Slide down;
  Slide across;
};

/// `f` of images that have a batch axis, even if `x` has none.
template <class T, class D, class F>
Tensor<T, D> as_batch(const char* op, const Tensor<T, D>& x, F f) {
  require_rank(op, "input", x.shape(), 3, 4, "[batch, channels, height, width], or the last three");
  const bool is_single = x.rank() == 3;
  Tensor<T, D> result = f(is_single ? x.unsqueeze(0) : x);
  return is_single ? std::move(result).squeeze(0) : result;
}

}  // namespace weft::detail::inline WEFT_ISA
