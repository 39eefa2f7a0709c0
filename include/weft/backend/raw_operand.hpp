#pragma once

#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "weft/backend/device.hpp"

namespace weft::detail {

/// An operand without its element type.
struct RawOperand {
  template <class T>
  RawOperand(Operand<T> operand)
      : data(reinterpret_cast<std::byte*>(const_cast<std::remove_const_t<T>*>(operand.data))),
        layout(&operand.layout),
        element_size(sizeof(T)) {}

  template <class T>
  [[nodiscard]] Operand<T> as() const {
    return {reinterpret_cast<T*>(data), *layout};
  }

  std::byte* data;
  const Layout* layout;
  std::int64_t element_size;
};

}  // namespace weft::detail
