#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/formula/lanes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The type in which devices multiply matrices of `T`. Signed integers are multiplied as unsigned
/// ones, which give the same bits and wrap without undefined behaviour.
template <class T>
using Factor = std::conditional_t<FloatElement<T>, Computed<T>,
                                  Unsigned<std::max(sizeof(T), sizeof(std::uint32_t))>>;

}  // namespace weft::detail::inline WEFT_ISA
