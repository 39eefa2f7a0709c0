#include <utility>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEST_CASE("softmax and its kin match their definitions") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<float>(shape, Values::small);
    const auto axes = samples.axes(shape.rank());
    const auto exact = exp(cast<double>(x));
    const auto shares = exact / sum(exact, axes, keepdims);
    CHECK(near(softmax(x, axes), cast<float>(shares), 2e-6));
    CHECK(allclose(log_softmax(x, axes), log(shares), 2e-6, 2e-6));
    CHECK(allclose(logsumexp(x, axes), log(sum(exact, axes)), 2e-6, 2e-6));
  });
}

TEST_CASE("softmax and its kin at the edges") {
  const Tensor<float> x{{1000, 1000, -infinity}, {-2000, -1000, -3000}};
  CHECK(is(softmax(x), {{0.5, 0.5, 0}, {0, 1, 0}}));
  CHECK(is(log_softmax(x).slice({1}), {-1000, 0, -2000}));
  CHECK(identical(softmax(on_reference(x), 0), softmax(x, 0)));
  CHECK(is(logsumexp(Tensor<float>{{-infinity, -infinity}, {infinity, 1}, {not_a_number, 1}}, 1),
           {-infinity, infinity, not_a_number}));
  CHECK(is(logsumexp(zeros<float>({1, 0}), 1, keepdims), {{-infinity}}));
  CHECK(is(softmax(full<float>({2}, -infinity)), {not_a_number, not_a_number}));
  CHECK(WEFT_ERROR(IndexError, softmax(x, 2)) == "softmax: axis 2 is out of range for rank 2");
  auto donor = x.clone();
  const float* const memory = donor.data();
  const auto shares = softmax(std::move(donor));
  CHECK(shares.data() == memory);
}

}  // namespace
}  // namespace weft::test
