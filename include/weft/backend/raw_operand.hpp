#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/device.hpp"

namespace weft::detail {

/// An output that is one piece of a result, which `streams` if it is too large for the cache.
template <class T>
struct PartOfResult : Operand<T> {
  bool streams;
};

/// An operand without its element type.
struct RawOperand {
  RawOperand(std::byte* start, const Layout& where, std::int64_t size)
      : data(start), layout(&where), element_size(size) {}

  template <class T>
  RawOperand(Operand<T> operand)
      : data(reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(operand.data))),
        layout(&operand.layout),
        element_size(sizeof(T)) {}

  template <class T>
  RawOperand(PartOfResult<T> part) : RawOperand(Operand<T>(part)) {
    streams = part.streams;
  }

  template <class T>
  [[nodiscard]] Operand<T> as() const {
    return {reinterpret_cast<T*>(data), *layout};
  }

  std::byte* data;
  const Layout* layout;
  std::int64_t element_size;
  bool streams = false;
};

}  // namespace weft::detail
