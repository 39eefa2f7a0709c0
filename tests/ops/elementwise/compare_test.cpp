#include <functional>

#include "support/checks.hpp"

namespace weft::test {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64, "it must hold every element exactly");

template <class Op, class A, class B>
Verdict is_exact(Op op, const Tensor<A>& a, const Tensor<B>& b) {
  const auto exact = [&](A x, B y) {
    return op(static_cast<long double>(x), static_cast<long double>(y));
  };
  return is_each(op(a, b), exact, a, b);
}

/// Values at and around the limits of all the types.
template <class T>
Tensor<T> boundary_values() {
  std::vector<T> values{lowest<T>, highest<T>, std::numeric_limits<T>::quiet_NaN()};
  for (const int power : {0, 1, 7, 8, 15, 16, 24, 31, 32, 53, 54, 63, 64}) {
    for (const long double nudge : {-1.0L, -0.5L, 0.0L, 1.0L}) {
      for (const int sign : {-1, 1}) {
        const long double value = sign * (std::ldexp(1.0L, power) + nudge);
        if (value >= lowest<T> && value <= highest<T>) values.push_back(static_cast<T>(value));
      }
    }
  }
  return from_data(values, {values.size()});
}

template <class A, class... Bs>
Verdict is_exact_against() {
  const auto a = boundary_values<A>().unsqueeze(1);
  std::string differences;
  ((differences += is_exact(std::less{}, a, boundary_values<Bs>()).difference +
                   is_exact(std::equal_to{}, a, boundary_values<Bs>()).difference),
   ...);
  return {differences};
}

template <class T, class S>
void check_scalars() {
  const auto t = boundary_values<T>();
  for (const S scalar : boundary_values<S>().to_vector()) {
    INFO("scalar " << +scalar);
    const auto s = static_cast<long double>(scalar);
    CHECK(is_each(
        t < scalar, [&](T x) { return x < s; }, t));
    CHECK(is_each(
        scalar <= t, [&](T x) { return s <= x; }, t));
    CHECK(is_each(
        t == scalar, [&](T x) { return x == s; }, t));
    CHECK(is_each(
        t != scalar, [&](T x) { return x != s; }, t));
  }
}

TEMPLATE_TEST_CASE("comparisons agree with the reference", "", WEFT_ELEMENTS) {
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<TestType>(shape);
    const auto b = samples.tensor<TestType>(samples.broadcastable_to(shape));
    CHECK(agrees(std::equal_to{}, a, b));
    CHECK(agrees(std::not_equal_to{}, a, b));
    CHECK(agrees(std::less{}, a, b));
    CHECK(agrees(std::greater_equal{}, a, b));
  });
}

TEMPLATE_TEST_CASE("two types compare by true value", "", bool, i8, u16, i32, u32, i64, u64,
                   float) {
  CHECK(is_exact_against<TestType, u8, i32, i64, u64, double>());
}

TEMPLATE_TEST_CASE("integers compare with any scalar by true value", "", bool, u8, i32, i64, u64) {
  check_scalars<TestType, i64>();
  check_scalars<TestType, u64>();
  check_scalars<TestType, double>();
}

TEST_CASE("comparisons on literals") {
  const Tensor<float> a{1, 2, 3, not_a_number};
  const Tensor<float> b{2, 2, 2, 2};
  CHECK(gives(WEFT_OP(equal), Tensor<bool>{0, 1, 0, 0}, a, b));
  CHECK(gives(WEFT_OP(not_equal), Tensor<bool>{1, 0, 1, 1}, a, b));
  CHECK(gives(WEFT_OP(less), Tensor<bool>{1, 0, 0, 0}, a, b));
  CHECK(gives(std::less_equal{}, Tensor<bool>{1, 1, 0, 0}, a, b));
  CHECK(gives(std::greater{}, Tensor<bool>{0, 0, 1, 0}, a, b));
  CHECK(gives(WEFT_OP(greater_equal), Tensor<bool>{0, 1, 1, 0}, a, b));

  const Tensor<bool> both{1, 1};
  CHECK(gives([](const auto& t) { return t < 300; }, both, Tensor<u8>{10, 200}));
  CHECK(gives([](const auto& t) { return t > -1; }, both, Tensor<u8>{10, 200}));
  CHECK(gives([](const auto& t) { return t >= 2.5; }, Tensor<bool>{0, 1}, Tensor<int>{2, 3}));
  CHECK(gives(std::less{}, Tensor<bool>{1}, Tensor<i64>{-1}, Tensor<u64>{0}));
}

TEST_CASE("a scalar is rounded to a float tensor's type, but a tensor is not") {
  CHECK(is(Tensor<float>{0.1F} == 0.1, {true}));
  CHECK(is(Tensor<float>{0.1F} == Tensor<double>{0.1}, {false}));
}

TEST_CASE("array_equal and allclose") {
  const Tensor<float> a{1, 2, infinity};
  CHECK(array_equal(a, a.clone()));
  CHECK(array_equal(Tensor<int>{1, 2}, Tensor<double>{1, 2}));
  CHECK(array_equal(zeros<float>({0, 2}), zeros<float>({0, 2})));
  CHECK_FALSE(array_equal(a, a.unsqueeze(0)));
  CHECK_FALSE(array_equal(Tensor<float>{not_a_number}, Tensor<float>{not_a_number}));

  CHECK(allclose(a, a + 1e-6));
  CHECK(allclose(Tensor<float>{100, 101}, Tensor<float>{100}, 0.011, 0));
  CHECK_FALSE(allclose(Tensor<float>{100, 101}, Tensor<float>{100}, 0, 0.5));
  CHECK_FALSE(allclose(Tensor<float>{1}, Tensor<float>{infinity}));
  CHECK_FALSE(allclose(Tensor<float>{not_a_number}, Tensor<float>{not_a_number}));
  CHECK_THROWS_AS(allclose(a, Tensor<float>{1, 2}), ShapeError);
}

}  // namespace
}  // namespace weft::test
