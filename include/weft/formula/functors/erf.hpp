#pragma once

#include <array>
#include <cstdint>

#include "weft/formula/functors/power.hpp"

namespace weft::detail::inline WEFT_ISA {

/// erf(x) / x - 1 in powers of x², for x up to 1.
template <class T>
inline constexpr auto erf_series = by_precision<T>(
    std::array{7.92413048e-05F, -0.00080318359F, 0.00519084465F, -0.0268551745F, 0.11283619F,
               -0.376126289F, 0.128379166F},
    std::array{-7.7869562500049803e-10, 1.3714791760620129e-08, -1.6207129445805435e-07,
               1.6447225975866891e-06, -1.4924718552124795e-05, 0.00012055293796273463,
               -0.0008548325931352817, 0.0052239776059883232, -0.026866170643060287,
               0.11283791670943444, -0.37612638903183476, 0.12837916709551256});

/// From this value on, erf rounds to 1.
template <class T>
inline constexpr T erf_limit = by_precision<T>(4.F, 6.0);

/// log(1 - erf(x)) in powers of x - 1, for x from 1 to the limit.
template <class T>
inline constexpr auto erf_tail_series = by_precision<T>(
    std::array{0.000176625792F, -0.00178863003F, 0.00983381364F, -0.0414616838F, -0.84313035F,
               -2.63896537F, -1.84960556F},
    std::array{-4.9430064643547695e-12, 1.210074413829324e-10, -1.3353726207978155e-09,
               8.612264668454706e-09, -3.3747259649649122e-08, 5.8960690157553397e-08,
               2.0298665128804758e-07, -2.1293681844713409e-06, 9.6687077064735135e-06,
               -2.7196935936446036e-05, 2.62951950302532e-05, 0.00023731688524777063,
               -0.0019779013408671694, 0.010033825202400617, -0.041561098027811473,
               -0.84310725635923034, -2.6389675142347815, -1.8496055099332482});

struct Erf {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Lesser{}(V(erf_limit<T>), Abs{}(a));
    const V excess = polynomial<erf_series<T>>(x * x);
    // Rounded on its own, a tiny `x * excess` would be lost where subnormals are flushed.
    const V central = fuses_steps(x) ? Fma{}(x, excess, x) : x * (excess + T{1});
    const V tail = T{1} - Exp{}(polynomial<erf_tail_series<T>>(x - T{1}));
    return with_sign_of(choose(x < T{1}, central, tail), a);
  }
};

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
