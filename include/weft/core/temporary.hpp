#pragma once

// A write to a temporary tensor would be lost, so it does not compile. The attribute words the
// error, and the incomplete result lets a `requires` expression see that the write is invalid.

#include "weft/core/config.hpp"

#define WEFT_LOST_WRITE                                                                  \
  WEFT_UNAVAILABLE(                                                                      \
      "weft: a write to a temporary tensor would be lost; to change a part of t, write " \
      "t.at({...}) = value")

#define WEFT_NOT_A_WRITE \
  "weft: assigning to a temporary view changes no element; write v.at({...}) = value"

namespace weft::detail {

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
