#pragma once

#include <array>
#include <cstdint>

#include "weft/formula/functors/erf.hpp"
#include "weft/formula/functors/power.hpp"

namespace weft::detail::inline WEFT_ISA {

/// From this value on, erfc rounds to 0.
template <class T>
inline constexpr T erfc_limit = by_precision<T>(10.25F, 27.5);

/// log((2x + 1) erfc(x)) + x² in powers of (x - 2) / (x + 2), for x from ½ to the limit.
template <class T>
inline constexpr auto erfc_series = by_precision<T>(
    std::array{-0.0006587985F, 0.0010199036F, -0.0023631768F, 0.006121824F, -0.005970842F,
               0.006764675F, -0.042279158F, 0.11889301F, -0.1326564F, -0.072643176F, 0.24449664F},
    std::array{6.064954793876195e-08,   -6.211533678639872e-07, 1.9906518014160882e-06,
               -2.3008573524160187e-06, 1.4563495087570117e-06, -6.462677931733464e-06,
               1.3046669118797088e-05,  -9.329378244477231e-06, 3.1212310145192235e-05,
               -8.607869917070583e-05,  6.870733891880207e-05,  -0.00011001391844472433,
               0.0005041227791744051,   -0.0006983947895848505, 0.0004460645550582698,
               -0.0022457670118134574,  0.006344898268735383,   -0.00601706643592275,
               0.006727061440558096,    -0.042272689366523335,  0.11889561023122283,
               -0.13265669315809447,    -0.072643223977657,     0.2444966478174628});

struct Erfc {
  static constexpr std::int64_t cost = 8;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Lesser{}(V(erfc_limit<T>), Abs{}(a));
    // The exponential would multiply a rounding error in x² by x² itself.
    const auto squared = Doubled<V>::product(x, x);
    const auto power = Doubled<V>::sum(Negate{}(squared.high),
                                       polynomial<erfc_series<T>>((x - T{2}) / (x + T{2})));
    const V tail =
        Exponential<V>::of(power.high, power.low - squared.low).value() / mul_add(x, T{2}, T{1});
    const V central = T{1} - mul_add(a, polynomial<erf_series<T>>(squared.high), a);
    return choose(x < T{0.5}, central, choose(a < T{}, T{2} - tail, tail));
  }
};

}  // namespace weft::detail::inline WEFT_ISA
