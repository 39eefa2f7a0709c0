#pragma once

// What a file that is built with -Ofast offers to tests that are not.

#include <vector>

#include "support/accuracy.hpp"

namespace weft::test {

/// `math_functions`, and then the exact ops of `exact_functions`.
template <class T>
std::vector<MathFunction<T>> fast_math_functions();

/// Ops that have one right result.
template <class T, class = detail::ThisIsa>
std::vector<MathFunction<T>> exact_functions() {
#define WEFT_EXACT(...)                                                                          \
  MathFunction<T> {                                                                              \
#__VA_ARGS__,                                                                                \
        [](const Tensor <T>& x,                                                                  \
           [[maybe_unused]] const Tensor <T>& y) { return cast<T>(__VA_ARGS__); }, nullptr, true \
  }
  return {WEFT_EXACT(round(x)),
          WEFT_EXACT(floor(x)),
          WEFT_EXACT(sqrt(x)),
          WEFT_EXACT(x / y),
          WEFT_EXACT(x / 3),
          WEFT_EXACT(floor_mod(x, y)),
          WEFT_EXACT(isnan(x)),
          WEFT_EXACT(isinf(x)),
          WEFT_EXACT(isfinite(x)),
          WEFT_EXACT(!(x < y)),
          WEFT_EXACT(minimum(x, y)),
          WEFT_EXACT(signbit(x)),
          WEFT_EXACT(copysign(x, y)),
          WEFT_EXACT(nextafter(x, y)),
          WEFT_EXACT(cast<float16>(x)),
          WEFT_EXACT(cast<std::int64_t>(x) / 7),
          WEFT_EXACT(cast<std::uint32_t>(x) / (cast<std::uint32_t>(y) | 1)),
          WEFT_EXACT(sort(x)),
          WEFT_EXACT(cummax(x)),
          WEFT_EXACT(nanmax(x)),
          WEFT_EXACT(argmin(x)),
          WEFT_EXACT(fuse([](auto a, auto b) { return a + b - b; }, x, y)),
          WEFT_EXACT(fuse([](auto a) { return isnan(log(a)); }, x))};
#undef WEFT_EXACT
}

}  // namespace weft::test
