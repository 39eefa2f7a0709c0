// The README's first program. Every way of using weft must build and run it.

#include <iostream>
#include <weft/weft.hpp>

int main() {
  weft::Tensor<float> x{{0.1f, 0.9f, 0.4f}, {0.7f, 0.2f, 0.8f}};
  weft::Tensor<float> limits{0.5f, 0.75f};  // one per row
  auto hot = compare_along(x, {1}, limits, weft::Compare::greater);
  auto y = fuse([](auto v) { return where(v > 0.5f, v * v, 0.0f); }, x);  // one pass
  std::cout << mask_select(x, hot) << '\n' << sum(y, 1) << '\n';
}
