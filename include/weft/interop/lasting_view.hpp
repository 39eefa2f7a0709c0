#pragma once

#include <type_traits>

#include "weft/weft.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A view of `t` for another library's type to refer to. A temporary tensor does not compile, since
/// that type would dangle.
template <TensorArg A>
auto lasting_view(A&& t) {
  WEFT_REQUIRE(std::is_lvalue_reference_v<A>,
               "weft: a temporary tensor would not outlast this; name it, or slice its view()");
  return t.view();
}

}  // namespace weft::detail::inline WEFT_ISA
