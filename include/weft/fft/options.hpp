#pragma once

#include "weft/core/axes.hpp"

namespace weft::fft {

/// Which transforms divide by the number of points.
enum class Norm {
  /// Only the inverse transforms divide.
  backward,
  /// All transforms divide by the square root of the number, so that they keep a line's norm.
  ortho,
  /// Only the forward transforms divide.
  forward
};

/// The options of a transform along one axis.
struct FftOptions {
  /// The number of points. The input is cut to fit, or padded with zeros.
  detail::OptionalWhole<std::int64_t> n = {};
  /// The axis to transform.
  detail::Axis axis = -1;
  Norm norm = Norm::backward;
};

/// The options of a transform over two axes.
struct Fft2Options {
  /// The number of points along each of `axes`, or -1 for the input's size.
  Shape s = {};
  /// The axes to transform.
  Axes axes = {-2, -1};
  Norm norm = Norm::backward;
};

/// The options of a transform over any axes.
struct FftnOptions {
  /// The number of points along each of `axes`, or -1 for the input's size.
  Shape s = {};
  /// The axes to transform: by default all, or the last ones if `s` is given.
  Axes axes = Axes::all();
  Norm norm = Norm::backward;
};

}  // namespace weft::fft
