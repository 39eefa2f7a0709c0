#pragma once

// The pivots of an elimination on any device: their safe sizes, and the determinant that they give.

#include <cmath>
#include <complex>
#include <cstdint>
#include <type_traits>

#include "weft/core/strict_float.hpp"
#include "weft/formula/lane_ops.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// `double`, or its complex type.
template <class T>
using Doubled = std::conditional_t<ComplexElement<T>, std::complex<double>, double>;

/// The sizes of rows and columns at which elimination in `R` neither overflows nor loses digits.
/// For `float` the ratio of two rows stays in range too, since NumPy eliminates in `double`.
template <class R>
struct ModerateRange {
  static constexpr R least = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p-60 : 0x1p-900);
  static constexpr R most = static_cast<R>(sizeof(R) == sizeof(float) ? 0x1p60 : 0x1p1000);
};

/// A product whose exponent is kept apart, so that it cannot overflow or vanish on the way.
template <class T>
class PivotProduct {
  using Real = RealOf<T>;

 public:
  WEFT_HOST_DEVICE explicit PivotProduct(bool is_negated) : value_{is_negated ? -1.0 : 1.0, 0} {}

  WEFT_HOST_DEVICE void multiply(const T& pivot) {
    if constexpr (ComplexElement<T>) {
      const Wide by = tamed({parts_of(pivot).re, parts_of(pivot).im});
      value_ =
          tamed({value_.re * by.re - value_.im * by.im, value_.re * by.im + value_.im * by.re});
    } else {
      value_ = tamed({value_.re * tamed({pivot, 0}).re, 0});
    }
  }

  [[nodiscard]] WEFT_HOST_DEVICE bool is_zero() const { return value_.re == 0 && value_.im == 0; }

  /// Writes the product, or if there is a place for the `log` of its magnitude, its sign.
  WEFT_HOST_DEVICE void store(T* value, Real* log) const {
    constexpr double ln2 = 0.6931471805599453;
    constexpr std::int64_t widest = 1 << 20;
    // Adding zero turns a singular matrix's -0 into NumPy's 0.
    Wide result{value_.re + 0.0, value_.im + 0.0};
    if (log != nullptr) {
      const double size =
          ComplexElement<T> ? std::hypot(result.re, result.im) : std::fabs(result.re);
      *log = static_cast<Real>(std::log(size) + static_cast<double>(exponent_) * ln2);
      if (size != 0) result = {result.re / size, result.im / size};
    } else if (exponent_ != 0) {
      const auto shift = static_cast<int>(exponent_ > widest    ? widest
                                          : exponent_ < -widest ? -widest
                                                                : exponent_);
      result = {std::ldexp(result.re, shift), std::ldexp(result.im, shift)};
    }
    if constexpr (ComplexElement<T>) {
      *value = JoinParts::scalar(static_cast<Real>(result.re), static_cast<Real>(result.im));
    } else {
      *value = static_cast<T>(result.re);
    }
  }

 private:
  using Wide = Parts<double>;

  /// Moves the exponent of a number that is far from 1 to that of the whole.
  WEFT_HOST_DEVICE Wide tamed(Wide z) {
    const double size =
        ComplexElement<T> && std::fabs(z.im) > std::fabs(z.re) ? std::fabs(z.im) : std::fabs(z.re);
    if ((size > 0x1p-300 && size < 0x1p300) || !is_finite(size)) return z;
    int shift = 0;
    static_cast<void>(std::frexp(size, &shift));
    exponent_ += shift;
    return {std::ldexp(z.re, -shift), std::ldexp(z.im, -shift)};
  }

  Wide value_;
  std::int64_t exponent_ = 0;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
