#pragma once

// How a slip, an everyday mistake in a user's code, becomes one short compile error that says what
// to write. A wrong spelling is an overload that is `WEFT_UNAVAILABLE`, and a wrong type is a
// failed `WEFT_REQUIRE`. A function that checks types, such as `require_order`, returns `auto`: the
// compiler must instantiate it at once to learn that type, so its error comes before any other.

#include <type_traits>

#include "weft/core/config.hpp"

// After a failed assertion GCC goes on instantiating kernels for the wrong type, and prints
// megabytes of errors. Endless recursion is the only error of a template that makes it stop.
#if defined(__GNUC__) && !defined(__clang__) && !defined(__CUDACC__)
#define WEFT_REQUIRE(condition, message) \
  static_assert(condition, message);     \
  static_assert(::weft::detail::StopAfterTheErrorAbove < (condition) ? 0 : 1 > ::value)
#else
#define WEFT_REQUIRE(condition, message) static_assert(condition, message)
#endif

#define WEFT_LOST_WRITE                                                                  \
  WEFT_UNAVAILABLE(                                                                      \
      "weft: a write to a temporary tensor would be lost; to change a part of t, write " \
      "t.at({...}) = value")
#define WEFT_DANGLING_VIEW                                                                        \
  WEFT_UNAVAILABLE(                                                                               \
      "weft: a view of a temporary tensor would dangle; name the tensor first, or for a part of " \
      "t write t.view()[...]")
#define WEFT_NOT_A_WRITE \
  WEFT_UNAVAILABLE(      \
      "weft: assigning to a view changes no element; write v.at({...}) = value, or v.assign(t)")
#define WEFT_NEEDS_BRACES                                                                  \
  WEFT_UNAVAILABLE(                                                                        \
      "weft: a list of sizes, axes or indices is one argument; write it in braces, as in " \
      "reshape({2, 3}) or at({0, 1})")
#define WEFT_NOT_A_SLICE                                                                   \
  WEFT_UNAVAILABLE(                                                                        \
      "weft: a slice takes integers and Slices; for a mask write mask_select(t, mask) or " \
      "t.at(mask) = value, and for indices select(t, axis, indices)")
#define WEFT_NOT_A_SWAP \
  WEFT_UNAVAILABLE("weft: transpose() takes no axes; write swap_dims(a, b) or permute({...})")
#define WEFT_NOT_AN_AXIS                                                                           \
  WEFT_UNAVAILABLE(                                                                                \
      "weft: an axis is an integer. To compare elements with a number, write maximum or minimum; " \
      "quantile takes q before the axis")
#define WEFT_NOT_A_COUNT                                                                           \
  WEFT_UNAVAILABLE(                                                                                \
      "weft: a count or an index is an integer, and this would be truncated; round it, and write " \
      "static_cast<int64_t>")
#define WEFT_NOT_A_FLAG                                                                          \
  WEFT_UNAVAILABLE(                                                                              \
      "weft: this bool would be taken for the number 0 or 1; write the axis, and then keepdims " \
      "or descending")

namespace weft::detail {

/// The return type of an unavailable function. The type is incomplete, so that the call fails
/// inside a `requires` expression too.
struct Slip;

template <int Depth>
struct StopAfterTheErrorAbove : StopAfterTheErrorAbove<Depth + 1> {};
template <>
struct StopAfterTheErrorAbove<0> : std::true_type {};

/// An element as `t(i, j)` gives it. A temporary of a class type could be assigned to if it were
/// not const, and that write would be lost.
template <class T>
using ReadOnly = std::conditional_t<std::is_class_v<T>, const T, T>;

/// A parameter that takes any argument, but only if no other overload does.
struct AnyValue {
  template <class V>
  AnyValue(const V& value);
};

/// A base of `Tensor` that turns `t[i] += x` and its kin into compile errors.
struct NoUpdatesOfTemporaries {
  WEFT_LOST_WRITE Slip operator+=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator-=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator*=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator/=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator%=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator&=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator|=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator^=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator<<=(AnyValue) &&;
  WEFT_LOST_WRITE Slip operator>>=(AnyValue) &&;
};

}  // namespace weft::detail
