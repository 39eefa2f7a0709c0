#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("scans agree with the reference", "", bool, i8, u16, i32, u64, float, double) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto wild = samples.tensor<T>(shape);
    const auto terms = FloatElement<T> ? samples.tensor<T>(shape, Values::small) : wild;
    for (int axis = 0; axis < shape.rank(); ++axis) {
      INFO("axis " << axis);
      CHECK(agrees(WEFT_OP(cumsum), terms, axis));
      CHECK(agrees(WEFT_OP(cumprod), wild, axis));
      CHECK(agrees(WEFT_OP(cummin), terms, axis));
      CHECK(agrees(WEFT_OP(cummax), wild, axis));
    }
  });
}

TEST_CASE("a few long lines are scanned in pieces, with the same bits on any threads") {
  Philox random(3);
  for (const Shape& shape : {Shape{100003, 1}, Shape{9001, 20}, Shape{4352, 100}}) {
    const auto x = uniform<double>(random, shape);
    for (const auto& laid_out : {x, x.transpose().clone().transpose(), x.flip(0)}) {
      const ThreadCount one(1);
      const auto sums = cumsum(laid_out, 0);
      CHECK(near(sums, cumsum(on_reference(laid_out), 0), 1e-12));
      const ThreadCount seven(7);
      const BackwardExecutor executor;
      CHECK(is(cumsum(laid_out, 0), sums));
    }
  }
}

TEST_CASE("scans on literals") {
  const Tensor<u8> k{{200, 100, 3}, {1, 2, 250}};
  CHECK(is(cumsum(k, 1), Tensor<u64>{{200, 300, 303}, {1, 3, 253}}));
  CHECK(is(cumsum(k), Tensor<u64>{200, 300, 303, 304, 306, 556}));
  CHECK(is(cumprod(k, 0), Tensor<u64>{{200, 100, 3}, {200, 200, 750}}));
  CHECK(is(cummin(k, -1), {{200, 100, 3}, {1, 1, 1}}));
  CHECK(is(cummax(Tensor<float>{1, 3, 2, not_a_number, 9}), {1, 3, 3, not_a_number, not_a_number}));
  CHECK(is(cumsum(Tensor<bool>{true, false, true}), Tensor<i64>{1, 1, 2}));
  CHECK(WEFT_ERROR(IndexError, cumsum(k, 2)) == "cumsum: axis 2 is out of range for rank 2");
}

TEST_CASE("long float scans keep their digits, their order and their zeros") {
  CHECK(cumsum(ones<float>({1}).expand({20'000'000}))(-1) == 2e7F);
  Philox random(5);
  const auto gappy =
      uniform<double>(random, {50000}) * cast<double>(bernoulli(random, {50000}, 0.5, Tested{}));
  CHECK(is(diff(cumsum(gappy)) == 0, gappy.narrow(0, 1, 49999) == 0));
  CHECK(cumprod(arange<double>(50000))(-1) == 0);
}

TEST_CASE("diff") {
  const Tensor<int> k{{1, 4, 9, 16}, {0, 0, 1, 0}};
  CHECK(is(diff(k), {{3, 5, 7}, {0, 1, -1}}));
  CHECK(is(diff(k, 2), {{2, 2}, {1, -2}}));
  CHECK(is(diff(k, 1, 0), {{-1, -4, -8, -16}}));
  CHECK(is(diff(k, 0), k));
  CHECK(diff(k, 9).shape() == Shape{2, 0});
  CHECK(is(diff(Tensor<bool>{true, true, false}), {false, true}));
  CHECK(WEFT_ERROR(ValueError, diff(k, -1)) == "diff: the order -1 is negative");
}

}  // namespace
}  // namespace weft::test
