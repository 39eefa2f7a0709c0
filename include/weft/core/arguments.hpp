#pragma once

// The types of integer parameters. They take what an integer would, but refuse a float or a bool,
// which is nearly always an argument in the wrong place.

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/core/element.hpp"
#include "weft/core/slips.hpp"

namespace weft::detail {

template <class S>
concept Fraction = std::is_floating_point_v<Computed<S>>;

template <class S, bool Condition>
concept FractionIf = Condition && Fraction<S>;

template <class S, class I>
concept WholeFor = std::is_convertible_v<const S&, I> && !Fraction<S> && !Boolean<S>;

/// An `int` is an axis, and an `int64_t` a count or an index.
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

/// Likewise, where there may be none.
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
