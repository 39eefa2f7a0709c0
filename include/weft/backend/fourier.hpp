#pragma once

// What the Fourier transforms ask of a kernel.

#include <cstdint>

namespace weft::detail {

/// The sign of the exponent.
enum class Exponent { negative, positive };

/// The transform of each line along an axis. The input is cut or padded with zeros to fit. Of a
/// real input, the output has the first `length / 2 + 1` terms or all. For a real output, the input
/// holds those first terms.
struct LineTransform {
  int axis;
  std::int64_t length;
  Exponent exponent;
  double scale;
};

}  // namespace weft::detail
