
#include "support/allocations.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

const auto product = [](const auto& a, const auto& b) { return a * cast<float>(b); };
const auto exceeds = [](const auto& a, const auto& b) { return a * cast<float>(b) > 15; };

TEST_CASE("fused reductions equal reductions of the fused result") {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto a = samples.tensor<float>(samples.broadcastable_to(shape), Values::small);
        const auto b = samples.tensor<i8>(shape, Values::small);
        const auto axes = samples.axes(shape.rank());
        const auto products = product(a, b);
        const auto values = on_reference(products);
        CAPTURE(axes, a.shape(), a.strides(), b.strides());
        CHECK(identical(fuse_sum(axes, product, a, b), sum(values, axes)));
        CHECK(identical(fuse_any(axes, exceeds, a, b), any(values > 15, axes)));
        CHECK(identical(fuse_all(axes, product, a, b), all(values, axes)));
        CHECK(identical(fuse_count(axes, keepdims, exceeds, a, b),
                        count_nonzero(values > 15, axes, keepdims)));
        if (b.size() == 0) return;
        CHECK(near(fuse_min(axes, product, a, b), min(values, axes), 0));
        CHECK(near(fuse_max(axes, product, a, b), max(values, axes), 0));
      },
      9);
}

TEST_CASE("fused reductions on literals") {
  const Tensor<float> a{{1, 2}, {3, 4}};
  const Tensor<i8> b{4, 5};
  CHECK(fuse_sum(product, a, b).item() == 46);
  CHECK(is(fuse_sum(0, product, a, b), {16, 30}));
  CHECK(is(fuse_max({1}, keepdims, product, a, b), {{10}, {20}}));
  CHECK(fuse_min(product, a, b).item() == 4);
  CHECK(fuse_any(exceeds, a, b).item());
  CHECK(fuse_all(product, a, b).item());
  CHECK(fuse_count(exceeds, a, b).item() == 1);
  CHECK(is(fuse_sum({}, product, a, b), {{4, 10}, {12, 20}}));
  CHECK_THROWS_AS(fuse_max(product, zeros<float>({0, 2}), b), ValueError);
  CHECK_THROWS_AS(fuse_sum([](auto v) { return 1 / (v - 4); }, b), ValueError);
}

#if !defined(__CUDACC__)
TEST_CASE("a fused reduction makes no temporary") {
  const auto a = ones<float>({2000, 1});
  const auto b = ones<i8>({2000});
  const ThreadCount threads(1);
  CHECK(uncached_allocations_of([&] { CHECK(fuse_sum(product, a, b).item() == 4e6); }).bytes <
        4096);
}

TEST_CASE("any and all stop at the element that decides them") {
  // Reading all of this would take days.
  const auto a = arange<float>(1000).expand({1000000, 1000000, 1000});
  const Tensor<i8> b{1};
  CHECK(fuse_any(exceeds, a, b).item());
  CHECK_FALSE(fuse_all(product, a, b).item());
}
#endif

}  // namespace
}  // namespace weft::test
