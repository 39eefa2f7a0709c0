#pragma once

// The description of a Fourier transform that a kernel is given.

#include <cstdint>

namespace weft::detail {

/// The sign of the exponent in the transform's sum.
enum class Exponent { negative, positive };

/// The transform of each line along an axis. The input is cut or padded with zeros to fit `length`.
/// For a real input, the output has either the first `length / 2 + 1` terms or all of them. For a
/// real output, the input holds those first terms.
struct LineTransform {
  int axis;
  std::int64_t length;
  Exponent exponent;
  double scale;
};

}  // namespace weft::detail
