#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/formula/formula.hpp"
#include "weft/formula/functors/arithmetic.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type of a sum or product: floats keep theirs, and integers take 64 bits.
template <class T>
using Widened = std::conditional_t<
    Inexact<T>, T, std::conditional_t<Boolean<T>, std::int64_t, Resized<T, sizeof(std::int64_t)>>>;

/// The type of a scan's running total. A scan is one long chain of roundings, so floats take the
/// next wider type.
template <class T>
using RunningTotal =
    std::conditional_t<ComplexElement<T>, std::complex<double>,
                       std::conditional_t<std::is_same_v<T, float>, double, Computed<Widened<T>>>>;

/// The type in which devices multiply matrices of `T`. Signed integers are multiplied as unsigned
/// ones, which give the same bits and wrap without undefined behaviour.
template <class T>
using Factor = std::conditional_t<FloatElement<T>, Computed<T>,
                                  Unsigned<std::max(sizeof(T), sizeof(std::uint32_t))>>;

/// The value that leaves any other unchanged under `Combine`.
template <class Combine, class T>
inline constexpr T identity_of = static_cast<T>(std::is_same_v<Combine, Multiply>);
template <class T>
inline constexpr T identity_of<Minimum, T> = Limits<T>::max();
template <class T>
inline constexpr T identity_of<Maximum, T> = Limits<T>::lowest();
template <FloatElement T>
inline constexpr T identity_of<Minimum, T> = infinity_of<T>;
template <FloatElement T>
inline constexpr T identity_of<Maximum, T> = -infinity_of<T>;
template <class Pick, class T>
inline constexpr T identity_of<SkippingNan<Pick>, T> = nan_of<T>;

/// `Op` on two scalars.
template <class Op>
struct Combiner {
  template <class T>
  WEFT_INLINE T operator()(T a, T b) const {
    using Value = Lane<Canonical<Computed<T>>>;
    return static_cast<T>(Op{}(Value(a), Value(b)).value);
  }
};

/// The description of a reduction for a device. Each result is `finish` of all the `element`
/// values, which are converted to `Total` and joined by `combine` in any order.
template <class CombineOp, class TotalType, class ElementFormula, class FinishFormula>
struct Reduction {
  using Combine = CombineOp;
  using Total = TotalType;
  static constexpr Total identity = identity_of<Combine, Total>;
  static constexpr Combiner<Combine> combine{};

  ElementFormula element;
  FinishFormula finish;
};

template <class Combine, class Total, class ElementFormula, class FinishFormula>
auto make_reduction(const ElementFormula& element, const FinishFormula& finish) {
  return Reduction<Combine, Total, ElementFormula, FinishFormula>{element, finish};
}

/// The order of `argmin` or `argmax`: a NaN beats any number, and a tie is no win.
template <class Extremum>
struct Ranking {
  using Combine = Extremum;

  template <class V>
  WEFT_INLINE static auto beats(const V& challenger, const V& holder) {
    const V& low = std::is_same_v<Extremum, Minimum> ? challenger : holder;
    const V& high = std::is_same_v<Extremum, Minimum> ? holder : challenger;
    if constexpr (FloatLanes<V>) {
      return (!(high <= low)) & Equal{}(holder, holder);
    } else {
      return low < high;
    }
  }

  template <Element T>
  WEFT_INLINE bool operator()(T challenger, T holder) const {
    return beats(Lane<Computed<T>>(challenger), Lane<Computed<T>>(holder)).value;
  }
};

/// The combining op of a plain `scatter`: the new element replaces the old.
struct Overwrite {
  template <class V>
  WEFT_INLINE V operator()(const V& /*old*/, const V& value) const {
    return value;
  }
};

/// An index as an offset along an axis of `size`: negative ones count from the end, and one that
/// is out of range gives `size` or more.
template <IntegerElement I>
WEFT_INLINE std::uint64_t wrap_index(I index, std::int64_t size) {
  if constexpr (std::is_signed_v<I>) {
    return static_cast<std::uint64_t>(index < 0 ? index + size : index);
  } else {
    return index;
  }
}

}  // namespace weft::detail::inline WEFT_ISA
