#pragma once

// The types of integer parameters. Each accepts what a plain integer would, but refuses a float or
// a bool, which is nearly always an argument in the wrong place.

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/core/element.hpp"
#include "weft/core/slips.hpp"

namespace weft::detail {

template <class S>
concept Fraction = std::is_floating_point_v<Computed<S>>;

/// `Fraction` under a condition, so that two constructors can give floats different errors.
template <class S, bool Condition>
concept FractionIf = Condition && Fraction<S>;

template <class S, class I>
concept WholeFor = std::is_convertible_v<const S&, I> && !Fraction<S> && !Boolean<S>;

/// An integer parameter: an axis if `I` is `int`, and a count or an index if `I` is `int64_t`.
template <std::signed_integral I>
class Whole {
  static constexpr bool is_axis = std::is_same_v<I, int>;

 public:
  constexpr Whole() = default;

  template <WholeFor<I> S>
  WEFT_HOST_INLINE constexpr Whole(const S& value) : value_(static_cast<I>(value)) {}

  template <FractionIf<is_axis> S>
  WEFT_NOT_AN_AXIS Whole(S) WEFT_OR_DELETED;

  template <FractionIf<!is_axis> S>
  WEFT_NOT_A_COUNT Whole(S) WEFT_OR_DELETED;

  template <Boolean S>
  WEFT_NOT_A_FLAG Whole(S) WEFT_OR_DELETED;

  WEFT_HOST_INLINE constexpr operator I() const { return value_; }

 private:
  I value_ = 0;
};

/// An integer parameter that may be absent. Like `Whole`, it refuses a float or a bool.
template <std::signed_integral I>
struct OptionalWhole {
  constexpr OptionalWhole() = default;

  template <class S>
    requires(std::is_convertible_v<const S&, std::optional<I>> &&
             !std::is_convertible_v<const S&, I>)
  constexpr OptionalWhole(const S& value) : given(value) {}

  template <WholeFor<I> S>
  constexpr OptionalWhole(const S& value) : given(static_cast<I>(value)) {}

  template <Fraction S>
  WEFT_NOT_A_COUNT OptionalWhole(S) WEFT_OR_DELETED;

  template <Boolean S>
  WEFT_NOT_A_FLAG OptionalWhole(S) WEFT_OR_DELETED;

  std::optional<I> given;
};

using Axis = Whole<int>;
using OptionalAxis = OptionalWhole<int>;
using Amount = Whole<std::int64_t>;

}  // namespace weft::detail
