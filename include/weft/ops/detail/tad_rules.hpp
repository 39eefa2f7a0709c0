#pragma once

// Means and variances inside `fuse_tads`. Like the eager ones, they are first taken in the quickest
// way, and then again where that may have overflowed or lost its digits.

#include <algorithm>
#include <type_traits>

#include "weft/ops/detail/spread.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A float keeps its type, since among tiny TADs a division in double is much of the work.
inline auto averaged(double count) {
  return [count](auto total) {
    using C = Fractional<ElementOf<decltype(total)>>;
    return as_type<C>(total) / static_cast<C>(count);
  };
}

template <class Asked = void>
struct TadMean {
  template <class T>
  using Result = OrDefault<Asked, Fractional<T>>;

  template <class D, class E, class T = ElementOf<E>, class R = Result<T>>
  static auto run(const Recorder<D>& over, const E& x) {
    require_element<Takes::floats, R>();
    const auto count = static_cast<double>(over.count);
    using Total = MeanTotal<T, R, D>;
    if constexpr (WideInteger<T>) {
      return unwrapped_mean<R>(over.count)(over.template run<double, Add, double>(x, Identity{}),
                                           over.template run<T, Add, T>(x, Identity{}));
    } else if constexpr (MayOverflow<T, Total>) {
      const auto quick = over.stored(over.template run<R, Add, Total>(x, averaged(count)));
      return over.redone(quick, is_not_finite(quick), [&] {
        const double factor = shrinkage(over.count);
        return over.template run<R, Add, Total>(as_type<Total>(x) * factor,
                                                averaged(count * factor));
      });
    } else {
      return over.template run<R, Add, Total>(x, averaged(count));
    }
  }
};

template <class Finish>
class TadSpread {
 public:
  template <class T>
  using Result = Fractional<T>;

  explicit TadSpread(double correction) : correction_(correction) {}

  template <class D, class E, class T = ElementOf<E>>
  [[nodiscard]] auto run(const Recorder<D>& over, const E& x) const {
    using C = Fractional<Computed<T>>;
    const auto careful = [&] { return as_type<C>(carefully(over, x)); };
    if constexpr (D::is_host && FloatElement<T>) {
      const auto checked = [&] {
        const auto mean = mean_of<C>(over, x);
        const auto quick = over.stored(around(over, mean, x));
        return over.redone(quick, is_doubtful_spread<Finish, C>(quick, mean), careful);
      };
      const bool is_tiny = std::is_same_v<C, float> && over.count <= tiny_group;
      return as_type<T>(is_tiny ? over.stored(careful()) : checked());
    } else {
      return as_type<Result<T>>(careful());
    }
  }

 private:
  template <class C, class D, class E>
  static auto mean_of(const Recorder<D>& over, const E& x) {
    return over.stored(over.template run<C, Add, FloatTotal<ElementOf<E>, C>>(
        x, averaged(static_cast<double>(over.count))));
  }

  template <class D, class M, class E, class C = ElementOf<M>>
  [[nodiscard]] auto around(const Recorder<D>& over, const M& mean, const E& x) const {
    const double divisor = std::max(static_cast<double>(over.count) - correction_, 0.0);
    const auto squares = Arithmetic<Square>::trace(over.op, as_type<C>(x) - mean);
    return OnFloats<Finish>::trace(over.op,
                                   over.template run<C, Add, C>(squares, averaged(divisor)));
  }

  /// Floats are widened. What has no wider type is measured from the least of its TAD.
  template <class D, class E, class T = ElementOf<E>>
  [[nodiscard]] auto carefully(const Recorder<D>& over, const E& x) const {
    const auto in_double = [&](const auto& values) {
      return around(over, mean_of<double>(over, values), values);
    };
    if constexpr (sizeof(T) < sizeof(std::int32_t) || std::is_same_v<T, float>) {
      return in_double(x);
    } else if constexpr (IntegerElement<T>) {
      return in_double(difference(x, over.template run<T, Minimum, T>(x, Identity{})));
    } else {
      const auto by = over.stored(over.template run<T, Maximum, T>(abs(x), scale_for_squares));
      const auto least = over.stored(over.template run<T, Minimum, T>(x, Identity{}) * by);
      return unscaled_spread<Finish>(in_double(x * by - least), by);
    }
  }

  double correction_;
};

}  // namespace weft::detail::inline WEFT_ISA
