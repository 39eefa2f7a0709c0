#pragma once

#include <cstddef>

namespace weft::detail {

/// The base that holds value `I` of a parameter pack. Unlike a `std::tuple`, a struct of such bases
/// compiles quickly and is trivially copyable.
template <std::size_t I, class T>
struct Numbered {
  T value;
};

}  // namespace weft::detail
