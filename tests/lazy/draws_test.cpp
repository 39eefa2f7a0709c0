#include "lazy/settings.hpp"

namespace weft::test {
namespace {

TEST_CASE("normal draws are the same in lazily") {
  const auto program = [] {
    Philox random(31);
    auto total = zeros<float>({5001});
    for (int step = 0; step < 5; ++step)
      total = total * 2 + normal<float>(random, {5001}) * normal<float>(random, {3, 1})[1];
    return total + (normal<float>(random, {70, 1}) * 2 + 1)[69];
  };
  const InLazyMode mode;
  CHECK(identical(lazily(program), program()));
}

}  // namespace
}  // namespace weft::test
