#pragma once

// A write to a temporary tensor would be lost, so it does not compile. The attribute words the
// error, and the incomplete result lets a `requires` expression see that the write is invalid.

#include <type_traits>

#include "weft/core/config.hpp"

#define WEFT_LOST_WRITE                                                                  \
  WEFT_UNAVAILABLE(                                                                      \
      "weft: a write to a temporary tensor would be lost; to change a part of t, write " \
      "t.at({...}) = value")

#define WEFT_DANGLING_VIEW                                                                     \
  WEFT_UNAVAILABLE(                                                                            \
      "weft: a view of a temporary tensor would dangle; name the tensor first, or for a part " \
      "of t write t.view()[...]")

#define WEFT_NOT_A_WRITE \
  "weft: assigning to a temporary view changes no element; write v.at({...}) = value"

namespace weft::detail {

/// An element as `t(i, j)` gives it. A temporary of a class type could be assigned to if it were
/// not const, and that write would be lost.
template <class T>
using ReadOnly = std::conditional_t<std::is_class_v<T>, const T, T>;

struct WriteToATemporaryTensor;

struct AnyValue {
  template <class V>
  AnyValue(const V& value);
};

struct NoUpdatesOfTemporaries {
  WEFT_LOST_WRITE WriteToATemporaryTensor operator+=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator-=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator*=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator/=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator%=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator&=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator|=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator^=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator<<=(AnyValue) &&;
  WEFT_LOST_WRITE WriteToATemporaryTensor operator>>=(AnyValue) &&;
};

}  // namespace weft::detail
