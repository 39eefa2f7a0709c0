#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEST_CASE("several quantiles, and the statistics that skip NaN, match NumPy") {
  Samples samples;
  Philox random(5);
  for (int round = 0; round < 9; ++round) {
    const ThreadCount threads(1 + round % 2);
    Shape shape{1 + samples.below(4), 1 + samples.below(9), 1 + samples.below(4)};
    const int axis = round % 3;
    shape[axis] = 1 + samples.below(round < 3 ? 9 : 3000);
    const auto whole = normal<double>(random, samples.broadcastable_to(shape), 5).expand(shape);
    const auto x = mask_fill(whole, samples.tensor<bool>(shape), not_a_number);
    const auto q = uniform<double>(random, {1 + samples.below(7)});
    const std::string along = "axis=" + std::to_string(axis) + ")";
    CAPTURE(shape, axis);
    check_numpy("np.quantile(a, b, " + along, quantile(whole, q, axis), {whole, q}, 1e-14);
    check_numpy("np.quantile(a, [0, 1], " + along, quantile(x, {0, 1}, axis), {x});
    check_numpy("np.nanquantile(a, b, " + along, nanquantile(x, q, axis), {x, q}, 1e-14);
    check_numpy("np.nanquantile(a, 0.3)", nanquantile(x, 0.3), {x}, 1e-14);
    check_numpy("np.nanmedian(a, (0, 2), keepdims=True)", nanmedian(x, {0, 2}, keepdims), {x});
    const auto y = x + normal<double>(random, shape);
    check_numpy("np.nanvar(a, " + along, nanvar(y, axis), {y}, 1e-12);
    check_numpy("np.nanstd(a, ddof=1, " + along, nanstd(y, axis, Correction(1)), {y}, 1e-12);
    const auto some = weft::cat({x, whole.narrow(axis, 0, 1)}, axis);
    check_numpy("np.nanargmin(a, " + along, nanargmin(some, axis), {some});
    check_numpy("np.nanargmax(a)", nanargmax(some), {some});
    CHECK(agrees(WEFT_OP(nanmedian), x, axis));
  }
}

TEST_CASE("several quantiles on literals") {
  const Tensor<int> k{{1, 2, 3}, {4, 6, 8}};
  CHECK(is(quantile(k.view(), std::vector{0.25}, 1, keepdims), {{{1.5}, {5}}}));
  CHECK(quantile(k, std::vector<double>{}, 0).shape() == Shape{0, 3});
  CHECK(is(quantile(Tensor<int>{}, {0.1, 0.2}), {not_a_number, not_a_number}));
  CHECK(WEFT_ERROR(ValueError, quantile(k, {0.5, 2})) ==
        "quantile: q is 2, but must be from 0 to 1");
}

TEST_CASE("the statistics that skip NaN, on literals") {
  const Tensor<float> x{{not_a_number, 3e19F, -3e19F}, {not_a_number, infinity, not_a_number}};
  CHECK(is(nanstd(x, 1), {3e19F, not_a_number}));
  CHECK(is(nanargmin(x.view(), 1), {2, 1}));
  CHECK(WEFT_ERROR(ValueError, nanargmin(x, 0)) == "nanargmin: all the elements of a line are NaN");
  CHECK(nanvar(full<double>({7}, 0.1)).item() == 0);
  CHECK(is(nanvar(zeros<double>({2, 0}), 1), {not_a_number, not_a_number}));
  CHECK(is(nanmedian(Tensor<double>{{not_a_number}, {-infinity}}, 1), {not_a_number, -infinity}));
}

}  // namespace
}  // namespace weft::test
