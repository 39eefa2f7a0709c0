#pragma once

// Vector loops over dense lines, which BLAS calls level 1.

#include <complex>
#include <cstdint>

#include "weft/cpu/simd/simd.hpp"
#include "weft/formula/functors/complex.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

template <class T>
WEFT_HOST_INLINE T conjugate(const T& value) {
  if constexpr (ComplexElement<T>) {
    return std::conj(value);
  } else {
    return value;
  }
}

/// `a * b + c`, or with `Conjugates` the same for the conjugate of `a`, on real or complex lanes.
template <bool Conjugates = false, class V>
WEFT_HOST_INLINE V product_plus(const V& a, const V& b, const V& c) {
  if constexpr (FloatLanes<V>) {
    return mul_add(a, b, c);
  } else if constexpr (Packed<V>) {
    // Fusing both products into the sum takes half the operations of `a * b + c`.
    using Reals = Pack<RealOf<ValueOf<V>>, 2 * V::lanes>;
    const auto signs = repacked<Reals>(V(Conjugates ? ValueOf<V>{1, -1} : ValueOf<V>{-1, 1}));
    const Reals straight = mul_add(in_pairs<0, 0>(a), repacked<Reals>(b), repacked<Reals>(c));
    return repacked<V>(mul_add(in_pairs<1, 1>(a) * signs, in_pairs<1, 0>(b), straight));
  } else {
    return (Conjugates ? Conjugate{}(a) : a) * b + c;
  }
}

/// A place along some lines, at which each is read or written as the lanes `V`.
template <class V>
struct LinePlace {
  WEFT_HOST_INLINE V operator()(const ValueOf<V>* line) const {
    if constexpr (Packed<V>) {
      return V::load(line + offset);
    } else {
      return line[offset];
    }
  }

  WEFT_HOST_INLINE void store(ValueOf<V>* line, const V& values) const {
    if constexpr (Packed<V>) {
      values.store(line + offset);
    } else {
      line[offset] = values.value;
    }
  }

  WEFT_HOST_INLINE static V splat(ValueOf<V> value) { return value; }

  std::int64_t offset;
};

template <class T, int Registers = 1>
using LinePack = Pack<T, Registers * register_lanes<T>>;

/// Calls `step(at)` with a `LinePlace` for each register of a line, and then for each element left.
template <class T, class Step>
WEFT_HOST_INLINE void along_line(std::int64_t length, const Step& step) {
  constexpr int lanes = register_lanes<T>;
  std::int64_t k = 0;
  WEFT_UNROLL_TWICE
  for (; k + lanes <= length; k += lanes) step(LinePlace<LinePack<T>>{k});
  for (; k < length; ++k) step(LinePlace<Lane<T>>{k});
}

/// Runs `sum = step(at, sum)` along a line, and returns the total. Several registers of sums hide
/// each other's latency.
template <class T, class Step>
WEFT_HOST_INLINE T sum_along_line(std::int64_t length, const Step& step) {
  using Wide = LinePack<T, 4>;
  using Narrow = LinePack<T>;
  Lane<T> total = T{};
  std::int64_t k = length - length % Narrow::lanes;
  if (const std::int64_t packed = k; packed > 0) {
    Wide wide = T{};
    for (k = 0; k + Wide::lanes <= packed; k += Wide::lanes) wide = step(LinePlace<Wide>{k}, wide);
    Narrow narrow = fold_to<Narrow::lanes>(Add{}, wide);
    for (; k < packed; k += Narrow::lanes) narrow = step(LinePlace<Narrow>{k}, narrow);
    total = fold_lanes(Add{}, narrow);
  }
  for (; k < length; ++k) total = step(LinePlace<Lane<T>>{k}, total);
  return total.value;
}

/// The sum of `conj(x) * y`.
template <class T>
WEFT_FLATTEN T dot(const T* x, const T* y, std::int64_t length) {
  return sum_along_line<T>(
      length, [=](auto at, auto sum) { return product_plus<true>(at(x), at(y), sum); });
}

/// Adds `factor * x` to `y`.
template <class T>
void axpy(T* y, T factor, const T* x, std::int64_t length) {
  along_line<T>(length,
                [=](auto at) { at.store(y, product_plus(at.splat(factor), at(x), at(y))); });
}

template <class T>
void scale_line(T* x, T factor, std::int64_t length) {
  along_line<T>(length, [=](auto at) { at.store(x, at.splat(factor) * at(x)); });
}

}  // namespace weft::detail::dense::inline WEFT_ISA
