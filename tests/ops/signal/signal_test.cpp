#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEST_CASE("convolve matches NumPy in each mode") {
  Samples samples;
  const std::array<std::pair<Convolve, std::string>, 3> modes{
      {{Convolve::full, "full"}, {Convolve::same, "same"}, {Convolve::valid, "valid"}}};
  for (int round = 0; round < 18; ++round) {
    const auto& [mode, name] = modes.at(static_cast<std::size_t>(round % 3));
    const auto a = samples.tensor<float>({2, 1 + samples.below(1500)}, Values::small);
    auto b = samples.tensor<float>({1 + samples.below(round < 9 ? 30 : 1500)}, Values::small);
    if (round % 4 == 3) b.set({samples.below(b.size())}, not_a_number);
    CAPTURE(a.shape(), b.shape(), name);
    const std::string expected = "np.array([np.convolve(x, b, '" + name + "') for x in a])";
    check_numpy(expected, convolve(a, b, mode), {a, b});
    if (b.size() < 600) CHECK(has_same_sums(WEFT_OP(convolve), b, a, mode));
  }
}

TEST_CASE("convolve on literals") {
  const Tensor<i8> a{1, 2, 100};
  CHECK(is(convolve(a, Tensor<i8>{{1, 1}, {0, 2}}), {{1, 3, 102, 100}, {0, 2, 4, -56}}));
  CHECK(is(convolve(a.view(), a.view(), Convolve::valid), {-52}));
  CHECK(convolve(zeros<i8>({0, 4}), a).shape() == Shape{0, 6});
  CHECK(WEFT_ERROR(ShapeError, convolve(a, Tensor<i8>{})) ==
        "convolve: shapes [3] and [0] must both have elements along a last axis");
  CHECK(WEFT_ERROR(ShapeError, convolve(ones<i8>({2, 3}), ones<i8>({3, 1}))) ==
        "convolve: shapes [2, 3] and [3, 1] do not broadcast before their last axes");
}

TEST_CASE("interp matches NumPy") {
  Samples samples;
  Philox random(2);
  for (int round = 0; round < 12; ++round) {
    const ThreadCount threads(1 + round % 3);
    const i64 knots = 2 + samples.below(round % 2 == 0 ? 5 : 3000);
    const auto xp = sort(round % 3 == 0 ? floor(normal<double>(random, {knots}, 0, 9))
                                        : exp(normal<double>(random, {knots})));
    const auto fp = round < 8 ? normal<double>(random, {knots}) : samples.tensor<double>({knots});
    auto x = weft::cat(
        {normal<double>(random, {samples.below(9000)}, 1, 4), xp, samples.tensor<double>({50})});
    if (round % 4 < 2) x = sort(x);
    if (round == 7) x = x.narrow(0, 0, 9).reshape({3, 3}).transpose();
    CAPTURE(round);
    check_numpy("np.interp(a, b, c)", interp(x, xp, fp), {x, xp, fp}, 1e-15);
    check_numpy("np.interp(a, b, c, -7, 7)", interp(x, xp, fp, -7, 7), {x, xp, fp}, 1e-15);
    CHECK(has_same_sums(WEFT_OP(interp), x, xp, fp));
  }
}

TEST_CASE("interp on literals") {
  const Tensor<double> xp{0, 1, 3};
  const Tensor<double> x{-1, 0.5, 2, 4};
  const Tensor<double> two{{0, 2, 4}, {0, 4, 8}};
  CHECK(is(interp(x, xp, two), {{0, 1, 3, 4}, {0, 2, 6, 8}}));
  CHECK(is(interp(x, two, xp), {{0, 0.25, 1, 3}, {0, 0.125, 0.5, 1}}));
  CHECK(is(interp(2, xp.view(), two.view()), {3, 6}));
  CHECK(interp(2, xp, Tensor<int>{0, 2, 5}).item() == 3.5);
  CHECK(is(interp(x, Tensor<double>{2}, Tensor<double>{5}, 1), {1, 1, 5, 5}));
  CHECK(WEFT_ERROR(ValueError, interp(x, xp.flip(0), xp)) ==
        "interp: xp must ascend, and not be NaN");
  const auto many = arange<double>(50000);
  CHECK(is(interp(x, many, many), {0, 0.5, 2, 4}));
  CHECK(WEFT_ERROR(ValueError, interp(x, many.flip(0), many)) != "no error");
  CHECK(WEFT_ERROR(ShapeError, interp(x, xp, x)) ==
        "interp: xp has shape [3] and fp has shape [4], but their last axes must agree");
  CHECK(WEFT_ERROR(ShapeError, interp(x, Tensor<double>{}, Tensor<double>{})) ==
        "interp: shape [0] has no points along a last axis");
}

TEST_CASE("interp checks every knot") {
  auto xp = arange<double>(100000);
  xp.set({49999}, 1e9);
  CHECK_THROWS_AS(interp(70000.5, xp, xp), ValueError);
  constexpr i64 far = i64{1} << 62;
  CHECK_THROWS_AS(interp(0, Tensor<i64>{far + 1, far}, Tensor<float>{1, 2}), ValueError);
}

TEST_CASE("signals keep all the digits of 64-bit integers") {
  constexpr i64 far = 1'800'000'000'000'000'000;
  const Tensor<i64> xp{0, far, far + 100, far + 104};
  const Tensor<double> fp{0, 0, 8, 9};
  const auto at = [&](const auto& x) { return interp(x, xp, fp, -1, -2); };
  const Tensor<i64> x{-1, far + 25, far + 100, far + 101, far + 104, far + 105};
  CHECK(gives(at, Tensor<double>{-1, 2, 8, 8.25, 9, -2}, x));
  CHECK(at(far + 25).item() == 2);
  CHECK(is(at(Tensor<u64>{far + 25, highest<u64>}), {2, -2}));
  CHECK(is(at(Tensor<double>{1.8e18, 1e30, not_a_number}), {0, -2, not_a_number}));
  CHECK(is(interp(Tensor<i64>{far - 64, far + 64},
                  Tensor<double>{1.8e18 - 256, 1.8e18, 1.8e18 + 256}, Tensor<double>{0, 4, 12}),
           {3, 6}));
  CHECK(interp(0.5, Tensor<double>{0, 1}, Tensor<i64>{-far, far + 2}).item() == 1);

  const Tensor<i64> y{far, far + 1, far + 4, far + 9};
  CHECK(is(gradient(y), {1, 2, 4, 5}));
  CHECK(is(gradient(y, arange<i64>(4) + far), {1, 2, 4, 5}));
  CHECK(near(gradient(cast<u64>(y).flip(0), y.flip(0)), ones<double>({4}), 1e-15));
  CHECK(trapezoid(ones<i64>({4}), y).item() == 9);
  CHECK(trapezoid(Tensor<i64>{far + 1, -far, far + 3}).item() == 2);
}

TEST_CASE("a sample of no weight has no effect on a signal") {
  const Tensor<float> y{1, not_a_number, 5, 6};
  const Tensor<float> slopes{not_a_number, 2, not_a_number, 1};
  CHECK(is(gradient(y, arange<float>(4)), slopes));
  const auto rows = repeat_dim(y.unsqueeze(0), 0, 50000);
  CHECK(is(gradient(rows, arange<i64>(4)), slopes.expand(rows.shape())));
  CHECK(trapezoid(Tensor<float>{1, 1, infinity, 3, 3}, Tensor<float>{0, 1, 1, 1, 2}).item() == 4);
  CHECK(trapezoid(Tensor<float>{2e38F, 2e38F}).item() == 2e38F);
  const auto at = [&](const auto& x) { return interp(x, arange<float>(4), y); };
  CHECK(gives(at, Tensor<float>{1, 1, not_a_number, 5}, Tensor<float>{-1, 0, 0.5, 2}));
  CHECK(is(quantile(Tensor<float>{-infinity, 2, infinity}, {0.5, 1.0}), {2, infinity}));
}

TEST_CASE("gradient and trapezoid match NumPy") {
  Samples samples;
  Philox random(3);
  for (int round = 0; round < 9; ++round) {
    const Shape shape{2 + samples.below(4), 2 + samples.below(70), 2 + samples.below(40)};
    const int axis = round % 3;
    const auto y = cast<float>(integers<int>(random, shape, -9, 9)).flip(round % 2);
    const auto x = cumsum(uniform<double>(random, {shape[axis]}, 0.5, 2));
    const std::string along = ", axis=" + std::to_string(axis) + ")";
    check_numpy("np.gradient(a, 0.3" + along, gradient(y, 0.3, axis), {y}, 1e-6);
    check_numpy("np.gradient(a, b" + along, gradient(y, x, axis), {y, x}, 1e-6);
    check_numpy("np.trapezoid(a, dx=0.25" + along, trapezoid(y, 0.25, axis), {y});
    check_numpy("np.trapezoid(a, b" + along, trapezoid(y, x, axis), {y, x}, 1e-5);
    CHECK(agrees(WEFT_OP(gradient), y, 0.3, axis));
  }
}

TEST_CASE("gradient and trapezoid on literals") {
  const Tensor<u8> y{9, 4, 1, 0};
  CHECK(is(gradient(y), {-5, -4, -2, -1}));
  CHECK(trapezoid(y.view()).item() == 9.5);
  CHECK(trapezoid(Tensor<u8>{}).item() == 0);
  const Tensor<double> x{{0, 1}, {5, 3}};
  CHECK(is(trapezoid(ones<float>({2, 2}), x), {1, -2}));
  CHECK(WEFT_ERROR(ShapeError, gradient(Tensor<u8>{1})) ==
        "gradient: axis 0 of shape [1] has fewer than 2 samples");
  CHECK(WEFT_ERROR(ShapeError, trapezoid(ones<float>({2, 3}), x)) ==
        "trapezoid: the positions have shape [2, 2], but axis 1 of shape [2, 3] needs 3");
}

TEST_CASE("signals may be complex") {
  Samples samples;
  const auto z = samples.tensor<c64>({70}, Values::small);
  const auto x = arange<float>(70);
  check_numpy("np.convolve(a, a[:9])", convolve(z, z.narrow(0, 0, 9)), {z});
  check_numpy("np.gradient(a, 2)", gradient(z, 2), {z});
  check_numpy("np.trapezoid(a, b)", trapezoid(z, x), {z, x});
  check_numpy("np.interp(b - 0.5, b, a, 3)", interp(x - 0.5, x, z, 3), {z, x});
  const auto gappy = mask_fill(z, x < 5, c64(0, not_a_number));
  check_numpy("np.nanmean(a)", nanmean(gappy), {gappy}, 1e-6);
  check_numpy("np.nanstd(a)", nanstd(gappy), {gappy}, 1e-6);
}

}  // namespace
}  // namespace weft::test
