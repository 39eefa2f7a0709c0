#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/device.hpp"

namespace weft::detail {

/// How a kernel should treat memory when it does one piece of some larger work.
struct Traffic {
  /// Whether the whole result is too large for the cache, and so should get non-temporal stores.
  bool streams = false;
  /// The distance in bytes from the first input to that of the next piece, or 0 for no prefetch.
  std::int32_t ahead = 0;
};

template <class T>
struct PartOfResult : Operand<T> {
  Traffic traffic;
};

/// Whether an operand has `count` elements with no gaps.
WEFT_TAGGED WEFT_HOST_INLINE bool is_dense_run(const Layout& layout, std::int64_t count) {
  return layout.is_contiguous() && layout.size() == count;
}

/// Whether an operand of an op on `count` elements is dense, or one value that is broadcast.
WEFT_TAGGED WEFT_HOST_INLINE bool is_one_run(const Layout& layout, std::int64_t count) {
  return layout.size() == 1 || is_dense_run(layout, count);
}

/// An operand without its element type.
struct RawOperand {
  RawOperand() = default;
  RawOperand(std::byte* start, const Layout& where, std::int64_t size)
      : data(start), layout(&where), element_size(size) {}

  template <class T>
  RawOperand(Operand<T> operand)
      : data(reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(operand.data))),
        layout(&operand.layout),
        element_size(sizeof(T)) {}

  template <class T>
  RawOperand(PartOfResult<T> part) : RawOperand(Operand<T>(part)) {
    traffic = part.traffic;
  }

  template <class T>
  [[nodiscard]] Operand<T> as() const {
    return {reinterpret_cast<T*>(data), *layout};
  }

  std::byte* data;
  const Layout* layout;
  std::int64_t element_size;
  Traffic traffic;
};

}  // namespace weft::detail
