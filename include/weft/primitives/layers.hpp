#pragma once

// The primitives of the layers of neural networks. Images are `[batch, channels, height, width]`.

#include <cstdint>

#include "weft/core/shape.hpp"
#include "weft/primitives/run.hpp"

namespace weft::detail::inline WEFT_ISA {

struct Slides;

namespace primitive {

/// Takes an input, a weight and a bias, and returns the result of `nn::linear`.
struct Linear {};

/// Takes images, a weight and one bias or none, and returns the result of `nn::conv2d` in the given
/// `shape`.
struct Convolution {
  const char* op;
  const Shape& shape;
  const Slides& slides;
  std::int64_t groups;
};

/// Takes images and weights of `[groups, outputs, inputs, height, width]`, neither of them empty,
/// and returns the sums of their convolution as `Computed<T>`, with any strides.
struct WindowSums {
  const char* op;
  const Slides& slides;
};

/// Takes images, and returns the traced `finish` of the `Combine` of each window.
template <class Combine, class Finish>
struct Pool {
  const char* op;
  const Slides& slides;
  Finish finish;
};

/// Takes images that are not empty, and returns as `int32_t` where in its flattened plane each
/// undilated window has its first largest element, or a NaN.
struct Peaks {
  const char* op;
  const Slides& slides;
};

/// Takes the images of a convolution and the cotangent of its result, neither of them empty.
/// Returns the gradient of the weight, which has the `shape`.
struct WeightGradient {
  const Shape& shape;
  const Slides& slides;
  std::int64_t groups;
};

/// Takes the input of `nn::batch_norm`, whose buffer may be reused, and the mean, variance, gain
/// and bias. Returns the normalised input.
struct BatchNorm {
  double eps;
};

/// Takes a view, images, and the `AxisTaps` of their two axes. Writes to the view the images
/// resized along the one axis and then along the other.
struct Resample {};

/// Takes a result, queries, keys, values and one mask or none, which all broadcast before their
/// last two axes. It writes `nn::attention` to the result, which is not empty.
struct Attention {
  double scale;
  bool is_causal;
};

}  // namespace primitive

}  // namespace weft::detail::inline WEFT_ISA
