#pragma once

#include <cstddef>

namespace weft::detail {

/// A struct has one such base for each of a pack of values. Unlike a `std::tuple`, it then compiles
/// quickly and is trivially copyable.
template <std::size_t I, class T>
struct Numbered {
  T value;
};

}  // namespace weft::detail
