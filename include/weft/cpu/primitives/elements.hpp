#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>

#include "weft/tensor/access.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type as which the scalar kernels read a `T`.
template <class T>
using KernelElement = std::conditional_t<Float8Element<T>, std::uint8_t, Canonical<T>>;

/// The elements of a row-major tensor.
template <class T>
std::span<const KernelElement<T>> elements_of(const Tensor<T>& t) {
  return {Access::input_as<KernelElement<T>>(t).data, static_cast<std::size_t>(t.size())};
}

}  // namespace weft::detail::inline WEFT_ISA
