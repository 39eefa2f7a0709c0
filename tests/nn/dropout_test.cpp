#include <cmath>

#include "support/checks.hpp"
#include "weft/nn.hpp"

namespace weft::test {
namespace {

TEST_CASE("dropout zeroes a share of the elements, and scales up the others") {
  const auto x = linspace<double>(1, 2, 40000).reshape({200, 200}).transpose();
  Philox random(3);
  Philox same = random;
  const auto thinned = nn::dropout(random, x, 0.75);
  CHECK(random.position() == 40000);
  CHECK(is(thinned, where(thinned == 0, 0, x * 4)));
  CHECK(std::abs(count_nonzero(thinned).item() - 10000) < 300);
  CHECK(is(nn::dropout(same, x.contiguous(), 0.75), thinned));
  CHECK(!is(nn::dropout(random, x, 0.75), thinned));
}

TEST_CASE("dropout keeps all at 0, and nothing at 1") {
  const Tensor<double> x{-3, infinity, not_a_number};
  Philox random(3);
  CHECK(is(nn::dropout(random, x, 0), x));
  CHECK(is(nn::dropout(random, x, 1), zeros<double>({3})));
  CHECK(WEFT_ERROR(ValueError, nn::dropout(random, x, 1.5)) ==
        "dropout: the probability 1.5 is not from 0 to 1");
  CHECK(random.position() == 6);
}

}  // namespace
}  // namespace weft::test
