#pragma once

// The types of integer parameters. They take what an integer would, but warn of a float or a bool,
// which is nearly always an argument in the wrong place.

#include <concepts>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/core/element.hpp"

#define WEFT_NOT_AN_AXIS                                                                       \
  "weft: an axis is an integer. To compare elements with a number, write maximum or minimum; " \
  "quantile takes q before the axis"
#define WEFT_NOT_A_COUNT                                                                       \
  "weft: a count or an index is an integer, and this would be truncated; round it, and write " \
  "static_cast<int64_t>"
#define WEFT_NOT_A_FLAG                                                                         \
  "weft: this bool would be taken for the number 0 or 1; write the axis, and then keepdims or " \
  "descending"

namespace weft::detail {

template <class S>
concept Fraction = std::is_floating_point_v<Computed<S>>;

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

  template <Fraction S>
    requires(is_axis)
  [[deprecated(WEFT_NOT_AN_AXIS)]] constexpr Whole(S value) : value_(static_cast<I>(value)) {}

  template <Fraction S>
    requires(!is_axis)
  [[deprecated(WEFT_NOT_A_COUNT)]] constexpr Whole(S value) : value_(static_cast<I>(value)) {}

  template <Boolean S>
  [[deprecated(WEFT_NOT_A_FLAG)]] constexpr Whole(S value) : value_(value) {}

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
  [[deprecated(WEFT_NOT_A_COUNT)]] constexpr OptionalWhole(S value)
      : given(static_cast<I>(value)) {}

  template <Boolean S>
  [[deprecated(WEFT_NOT_A_FLAG)]] constexpr OptionalWhole(S value) : given(value) {}

  std::optional<I> given;
};

using Axis = Whole<int>;
using OptionalAxis = OptionalWhole<int>;
using Amount = Whole<std::int64_t>;

}  // namespace weft::detail
