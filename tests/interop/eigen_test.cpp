#include <utility>

#include "support/checks.hpp"
#include "weft/interop/eigen.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("a map shows any layout in place", "", i32, float16, double, c64) {
  Samples samples;
  for (int round = 0; round < 100; ++round) {
    const auto t = samples.tensor<TestType>({samples.below(20), samples.below(20)}, Values::small);
    CHECK(static_cast<const void*>(as_eigen(t).data()) == t.view().data());
    CHECK(is(from_eigen(as_eigen(t)), t));
    CHECK(is(borrow(as_eigen(t).transpose()), t.transpose()));
    if (t.size(0) > 0) CHECK(is(from_eigen(as_eigen_vector(t.view().slice({0}))), t.slice({0})));
  }
}

TEST_CASE("Eigen computes on tensors and writes through views") {
  auto t = arange<float>(7).narrow(0, 1, 6).reshape({2, 3});
  const Tensor<float> v{1, 0, -1};
  CHECK(is(from_eigen(as_eigen<Eigen::RowMajor>(t) * as_eigen_vector(v)), {-2, -2}));
  CHECK(is(from_eigen(as_eigen(t.view().flip(1)) * as_eigen(v)), {{2}, {2}}));
  CHECK(as_eigen<Eigen::ColMajor>(t.view().transpose())(2, 1) == 6);
  const auto before = t;
  as_eigen(t.mutable_view().flip(1)).col(0).setZero();
  CHECK(is(t, {{1, 2, 0}, {4, 5, 0}}));
  CHECK(before(0, 2) == 3);
  CHECK(WEFT_ERROR(ShapeError, as_eigen<Eigen::ColMajor>(t)) ==
        "as_eigen: shape [2, 3] with strides [3, 1] is not dense along axis 0");
  CHECK(WEFT_ERROR(ShapeError, as_eigen(t.view().unsqueeze(0))) ==
        "as_eigen: shape [1, 2, 3] does not have one or two axes");
  CHECK(WEFT_ERROR(ShapeError, as_eigen_vector(t)) ==
        "as_eigen_vector: shape [2, 3] does not have one axis");
}

TEMPLATE_TEST_CASE("tensors come from matrices in either storage order", "", Eigen::MatrixXd,
                   (Eigen::Matrix<double, -1, -1, Eigen::RowMajor>)) {
  TestType m(2, 3);
  m << 1, 2, 3, 4, 5, 6;
  const Tensor<double> expected{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(from_eigen(m), expected));
  CHECK(from_eigen(m).is_contiguous());
  CHECK(is(from_eigen(m.array() > 2), {{0, 0, 1}, {1, 1, 1}}));
  CHECK(is(from_eigen(m.colwise().sum()), {5, 7, 9}));
  CHECK(is(borrow(m.rightCols(2)), {{2, 3}, {5, 6}}));
  CHECK(is(borrow(m.row(1)), {4, 5, 6}));
  const double* const memory = m.data();
  CHECK(origin_of(borrow(m)) == memory);
  const auto adopted = from_eigen(std::move(m));
  CHECK(adopted.view().data() == memory);
  CHECK(is(adopted, expected));
  CHECK(is(from_eigen(Eigen::Vector3i(1, 2, 3)), {1, 2, 3}));
}

}  // namespace
}  // namespace weft::test
