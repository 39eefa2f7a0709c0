// A program with known groups. profile_test.cpp runs it, and reads its profile. The work of each
// function has a size of its own, by which the test knows its groups.

#include <weft/lazy.hpp>

#include "elsewhere.hpp"

namespace {

using Floats = weft::Tensor<float>;

bool fuse_a_chain_across_files() {
  const auto x = weft::ones<float>({20001});
  return weft::lazily([&] { return doubled_and_raised(x + x) - x; })(0) == 4;
}

bool drop_dead_work() {
  const auto x = weft::ones<float>({20002});
  const auto y = weft::lazily([&] {
    static_cast<void>(x * x - x);
    return x + x;
  });
  return y(0) == 2;
}

bool fuse_a_stencil_with_its_reduction() {
  const auto x = weft::ones<float>({20004});
  return weft::lazily([&] {
    const Floats total = sum((x[weft::Slice(1, {})] + x[weft::Slice({}, -1)]) * 2);
    return total.item() == 4 * 20003;
  });
}

bool fuse_a_nested_roll() {
  const auto x = weft::ones<float>({20005});
  const auto y = weft::lazily([&] { return weft::lazily([&] { return roll(x, 1, 0); }) - x; });
  return y(0) == 0;
}

}  // namespace

int main() {
  const bool are_right = fuse_a_chain_across_files() && drop_dead_work() &&
                         fuse_a_stencil_with_its_reduction() && fuse_a_nested_roll();
  return are_right ? 0 : 1;
}
