#pragma once

// The mean inside `fuse_tads`. Like the eager one, it is first taken in the quickest way, and then
// again where that has overflowed.

#include "weft/ops/detail/mean.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A float keeps its type, since among tiny TADs a division in double is much of the work.
inline auto averaged(double count) {
  return [count](auto total) {
    using C = Fractional<ElementOf<decltype(total)>>;
    return as_type<C>(total) / static_cast<RealOf<C>>(count);
  };
}

template <class Asked = void>
struct TadMean {
  template <class T>
  using Result = OrDefault<Asked, Fractional<T>>;

  template <class D, class E, class T = ElementOf<E>, class R = Result<T>>
  static auto run(const Recorder<D>& over, const E& x) {
    require_element<Takes::floats, RealOf<R>>();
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

}  // namespace weft::detail::inline WEFT_ISA
