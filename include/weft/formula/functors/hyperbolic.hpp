#pragma once

#include <cstdint>
#include <numbers>

#include "weft/formula/functors/logarithm.hpp"

namespace weft::detail::inline WEFT_ISA {

/// For an `a` above this value, `1 + a * a` rounds to `a * a`.
template <class T>
inline constexpr T dwarfs_one = power_of_two<T>(Limits<T>::digits / 2 + 1);

struct Sinh {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const auto growth = Exponential<V>::of(Abs{}(a));
    const V rise = growth.less_one();
    const V moderate = (rise + rise / (rise + T{1})) * T{0.5};
    return with_sign_of(choose(rise > dwarfs_one<T>, growth.halved(), moderate), a);
  }
};

struct Cosh {
  static constexpr std::int64_t cost = 2;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V half = Exponential<V>::of(Abs{}(a)).halved();
    return half + T{0.25} / half;
  }
};

struct Tanh {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    // At this bound the result already rounds to 1, and the exponential is still finite.
    const V bounded = Lesser{}(V(T{Limits<T>::digits} / 2), Abs{}(a));
    const V rise = Exponential<V>::of(bounded + bounded).less_one();
    return with_sign_of(rise / (rise + T{2}), a);
  }
};

/// `log1p(rise)`, or where `x` is so large that `rise` may have overflowed, `log(2x)`.
template <FloatLanes V, class T = ValueOf<V>>
WEFT_INLINE V log1p_or_log_of_twice(const V& rise, const V& x) {
  const auto is_large = x > dwarfs_one<T>;
  return Log1p{}(choose(is_large, x - T{1}, rise)) +
         choose(is_large, V(std::numbers::ln2_v<T>), V(T{}));
}

struct Asinh {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(a);
    const V rise = x + x * x / (Sqrt{}(mul_add(x, x, T{1})) + T{1});
    return with_sign_of(log1p_or_log_of_twice(rise, x), a);
  }
};

struct Acosh {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V above = choose(a < T{1}, V(nan_of<T>), a - T{1});
    return log1p_or_log_of_twice(above + Sqrt{}(mul_add(above, above, above + above)), a);
  }
};

struct Atanh {
  static constexpr std::int64_t cost = 4;

  template <FloatLanes V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a) const {
    const V x = Abs{}(a);
    return with_sign_of(Log1p{}((x + x) / (T{1} - x)) * T{0.5}, a);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
