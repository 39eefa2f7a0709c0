#include <cstdint>
#include <string>
#include <type_traits>

#include "support/numpy.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("vecdot, cross, kron and trace agree with NumPy", "", i16, float, c128) {
  Samples samples;
  const auto draw = [&](const Shape& shape) {
    return samples.tensor<TestType>(shape, Values::small);
  };
  for (int round = 0; round < 6; ++round) {
    const std::int64_t n = round == 0 ? 0 : 1 + samples.below(40);
    const auto a = draw({3, n, 1 + samples.below(5)});
    const auto b = draw({n, a.size(2)});
    check_numpy("np.vecdot(a, b)", vecdot(a, b), {a, b});
    check_numpy("np.vecdot(a, b, axis=-2)", vecdot(a.view(), b, -2), {a, b});
    check_numpy("np.kron(a, b)", kron(a, b), {a, b});
    check_numpy("np.kron(b, a)", kron(b, a.view()), {a, b});

    const auto u = draw({n, 1, 3});
    const auto v = draw({2, 3});
    const auto w = draw({3, a.size(2)});
    check_numpy("np.cross(a, b)", cross(u, v.view()), {u, v});
    check_numpy("np.cross(a, b, axis=0)", cross(a, w, 0), {a, w});

    const std::int64_t offset = samples.below(9) - 4;
    const std::string k = std::to_string(offset);
    check_numpy("np.linalg.trace(a, offset=" + k + ")", trace(a, offset), {a});
    check_numpy("np.trace(a, " + k + ", 2, 0)", trace(a.view(), offset, 2, 0), {a});
  }
}

TEST_CASE("vecdot, cross, kron and trace on literals") {
  const Tensor<float> x{1, 0, 0};
  CHECK(is(linalg::cross(x, Tensor<float>{0, 1, 0}), {0, 0, 1}));
  CHECK(is(linalg::kron(Tensor<float>{1, 10}, Tensor<float>{{1, 2}, {3, 4}}),
           {{1, 2, 10, 20}, {3, 4, 30, 40}}));
  CHECK(is(kron(full<float>({}, 2), full<float>({}, 3)), full<float>({}, 6)));
  CHECK(is(linalg::trace(Tensor<i16>{{30000, 1}, {2, 30000}}), full<i64>({}, 60000)));
  const Tensor<c128> z{c128(0, 1)};
  CHECK(linalg::vecdot(z, z).item() == 1.0);
  CHECK(vecdot(z, Tensor<double>{2}).item() == c128(0, -2));
  // Each product is beyond the range of a half.
  CHECK(is(cross(Tensor<float16>{512, 512, 0}, Tensor<float16>{512, 513, 0}), {0, 0, 512}));

  const auto pair = zeros<float>({2});
  CHECK(WEFT_ERROR(ShapeError, cross(x, pair)) ==
        "cross: axis -1 of shapes [3] and [2] must have size 3");
  CHECK(WEFT_ERROR(ShapeError, vecdot(x, zeros<float>({1}))) ==
        "vecdot: axis -1 of shapes [3] and [1] differs in size");
  CHECK(WEFT_ERROR(IndexError, vecdot(x, x, 1)) == "vecdot: axis 1 is out of range for rank 1");
  CHECK(WEFT_ERROR(ShapeError, trace(x)) == "trace: shape [3] has no matrix");
  CHECK(WEFT_ERROR(IndexError, trace(zeros<float>({2, 2}), 0, 1, -1)) ==
        "trace: axis 1 is listed twice");
  const auto huge = full<float>({1}, 1).expand({std::int64_t{1} << 40});
  CHECK(WEFT_ERROR(ShapeError, kron(huge, huge)).starts_with("kron: the byte count"));
}

TEMPLATE_TEST_CASE("cov and corrcoef agree with NumPy", "", i16, float, c128) {
  const double tolerance = std::is_same_v<TestType, float> ? 1e-5 : 1e-13;
  Samples samples;
  for (int round = 0; round < 4; ++round) {
    const Shape shape{2 + samples.below(40), 2 + samples.below(200)};
    // A layout that repeats elements could make a variable constant, so a ramp is added.
    const auto draw = [&](const Shape& of) {
      const auto t = samples.tensor<TestType>(of, Values::small);
      return t + cast<TestType>(arange<int>(t.size()) % 211).reshape(of);
    };
    const auto a = draw(shape);
    const auto b = draw({shape[1]});
    const auto batch = draw({3, 4, shape[1]});
    check_numpy("np.cov(a)", cov(a), {a}, tolerance);
    check_numpy("np.cov(a.T)", cov(a.view().transpose()), {a}, tolerance);
    check_numpy("np.cov(a)", cov(b), {b}, tolerance);
    check_numpy("np.cov(a, b)", cov(a, b), {a, b}, tolerance);
    check_numpy("np.cov(a, rowvar=False, bias=True)", cov(a, {.rowvar = false, .ddof = 0}), {a},
                tolerance);
    check_numpy("[np.cov(m) for m in a]", cov(batch), {batch}, tolerance);
    check_numpy("np.corrcoef(a)", corrcoef(a), {a}, tolerance);
    check_numpy("np.corrcoef(a.T, b, rowvar=False)", corrcoef(a.transpose(), b, {.rowvar = false}),
                {a, b}, tolerance);
    check_numpy("[np.corrcoef(m) for m in a]", corrcoef(batch), {batch}, tolerance);
  }
}

TEST_CASE("cov and corrcoef at the edges") {
  const Tensor<float> x{{1e6, 1e6 + 1, 1e6 + 2}, {2, 1, 0}};
  CHECK(is(linalg::cov(x), {{1, -1}, {-1, 1}}));
  CHECK(near(linalg::corrcoef(x), Tensor<float>{{1, -1}, {-1, 1}}, 2e-7));
  CHECK(max(abs(corrcoef(x))).item() <= 1);
  CHECK(is(cov(Tensor<float16>{-300, 0, 300, 0, 0}), full<float16>({}, 45000)));
  CHECK(is(cov(Tensor<float>{1}), full<float>({}, not_a_number)));
  CHECK(is(corrcoef(Tensor<float>{1, 1}), full<float>({}, not_a_number)));
  CHECK(is(cov(zeros<float>({2, 0})), full<float>({2, 2}, not_a_number)));
  CHECK(cov(zeros<float>({0, 3})).shape() == Shape{0, 0});
  CHECK(WEFT_ERROR(ShapeError, cov(zeros<float>({}))) ==
        "cov: shape [] has no axis of observations");
  CHECK(WEFT_ERROR(ShapeError, corrcoef(x, zeros<float>({2}))) ==
        "corrcoef: shapes [2, 3] and [2] may differ only in their number of variables");
}

}  // namespace
}  // namespace weft::test
