#pragma once

// A write to a temporary tensor would be lost, so it does not compile. The attribute words the
// error, and the incomplete result lets a `requires` expression see that the write is invalid.

#if defined(__has_attribute) && !defined(__CUDACC__)
#if __has_attribute(unavailable)
#define WEFT_LOST_WRITE                                                                            \
  __attribute__((                                                                                  \
      unavailable("weft: a write to a temporary tensor would be lost; use slice_assign, or slice " \
                  "mutable_view()")))
#endif
#endif
#if !defined(WEFT_LOST_WRITE)
#define WEFT_LOST_WRITE
#endif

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
