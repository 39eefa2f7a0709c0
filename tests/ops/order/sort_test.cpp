#include <algorithm>
#include <cmath>
#include <utility>

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class T>
bool comes_before(T a, T b) {
  return a < b || (std::isnan(b) && !std::isnan(a));
}

template <class T>
Tensor<i64> stable_order(const Tensor<T>& line, Order order) {
  const auto values = line.to_vector();
  auto positions = arange<i64>(line.size()).to_vector();
  std::stable_sort(positions.begin(), positions.end(), [&](std::size_t a, std::size_t b) {
    return comes_before<T>(values[order == ascending ? a : b], values[order == ascending ? b : a]);
  });
  return from_data(std::move(positions), line.shape());
}

TEMPLATE_TEST_CASE("the order is that of the values, with NaN last", "", WEFT_ELEMENTS) {
  const auto line = Samples().tensor<TestType>({5000});
  for (const Order order : {ascending, descending}) {
    const auto expected = stable_order(line, order);
    CHECK(is(argsort(line, 0, order), expected));
    CHECK(near(sort(line, 0, order), gather(line, 0, expected), 0));
  }
}

TEMPLATE_TEST_CASE("sorting agrees with the reference", "", u8, float, i64) {
  sweep([](Samples& samples, const Shape& shape) {
    if (shape.rank() == 0) return;
    const auto t =
        samples.tensor<TestType>(shape, samples.below(3) == 0 ? Values::sparse : Values::wild);
    const auto axis = static_cast<int>(samples.below(shape.rank()));
    const Order order = samples.below(2) == 0 ? ascending : descending;
    CHECK(agrees(WEFT_OP(sort), t, axis, order));
    CHECK(agrees(WEFT_OP(argsort), t, axis, order));
    for (const i64 k :
         {samples.below(shape[axis] + 1), samples.below(std::min<i64>(shape[axis], 40) + 1)}) {
      const auto [values, indices] = topk(t, k, axis, order);
      CHECK(is(indices, argsort(t, axis, order).narrow(axis, 0, k)));
      CHECK(is(values, gather(t, axis, indices)));
    }
    CHECK(agrees(WEFT_OP(quantile), t, static_cast<double>(samples.below(11)) / 10,
                 samples.axes(shape.rank())));
  });
}

TEMPLATE_TEST_CASE("lines of every short length", "", i32, double) {
  Samples samples;
  for (i64 length = 1; length < 300; ++length) {
    const auto lines = samples.tensor<TestType>({length < 30 ? 150 : 3, length});
    CHECK(agrees(WEFT_OP(sort), lines));
    CHECK(agrees(WEFT_OP(sort), lines.slice({0})));
    CHECK(agrees(WEFT_OP(median), lines, 1));
  }
}

TEST_CASE("patterns that defeat a plain quicksort") {
  const auto rising = arange<int>(100000);
  const auto organ_pipe = minimum(rising, rising.flip(0));
  for (const auto& line : {rising, rising.flip(0), organ_pipe, rising % 3, rising % 11111,
                           rising * 0, (rising & 1) << (rising % 31)}) {
    const auto expected = stable_order(line, ascending);
    CHECK(is(argsort(line), expected));
    CHECK(is(topk(line, 50, 0, ascending).indices, expected.narrow(0, 0, 50)));
  }
}

TEST_CASE("sorting on literals") {
  const Tensor<float> x{{3, not_a_number, -1, 3}, {0, -0.0F, infinity, -infinity}};
  CHECK(is(sort(x), {{-1, 3, 3, not_a_number}, {-infinity, -0.0F, 0, infinity}}));
  CHECK(is(argsort(x, 1), {{2, 0, 3, 1}, {3, 0, 1, 2}}));
  CHECK(is(argsort(x, 1, descending), {{1, 0, 3, 2}, {2, 0, 1, 3}}));
  CHECK(is(topk(x, 2, 1).values, {{not_a_number, 3}, {infinity, 0}}));
  CHECK(is(topk(x, 1, 0).indices, {{0, 0, 1, 0}}));
  CHECK(topk(x, 0, 1).values.shape() == Shape{2, 0});
  const auto [largest, where_largest] = max_with_indices(x, 1);
  CHECK(is(largest, {not_a_number, infinity}));
  CHECK(is(where_largest, {1, 2}));
  CHECK(is(min_with_indices(x, 0, keepdims).indices, {{1, 0, 0, 1}}));
  CHECK(WEFT_ERROR(ValueError, topk(x, 5, 1)) ==
        "topk: k is 5, but axis 1 of shape [2, 4] allows 0 to 4");
  CHECK(WEFT_ERROR(ValueError, topk(x, -1, 0)) ==
        "topk: k is -1, but axis 0 of shape [2, 4] allows 0 to 2");
  CHECK(WEFT_ERROR(IndexError, sort(x, 2)) == "sort: axis 2 is out of range for rank 2");
  CHECK(WEFT_ERROR(ValueError, max_with_indices(zeros<float>({2, 0}), 1)) ==
        "max_with_indices: a reduced axis of shape [2, 0] is empty");
  CHECK(WEFT_ERROR(ShapeError, argsort(x.slice({0, Slice(0, 1)}).expand({i64{1} << 32}))) ==
        "argsort: axis 0 of shape [4294967296] is longer than 4294967295; cast to 64 bits");
}

TEST_CASE("median and quantile") {
  const Tensor<i64> k{{7, 1, 4, 10}, {2, 2, 9, 3}};
  CHECK(is(median(k, 1), {5.5, 2.5}));
  CHECK(median(k).item() == 3.5);
  CHECK(is(quantile(k, 0.25, 1, keepdims), {{3.25}, {2}}));
  CHECK(is(quantile(k, 1, 0), {7, 2, 9, 10}));
  CHECK(is(quantile(k, 0, 0), {2, 1, 4, 3}));
  const Tensor<float> x{
      {1, not_a_number, 2}, {1, infinity, 2}, {infinity, infinity, 0}, {3e38F, -3e38F, 3e38F}};
  CHECK(is(median(x, 1), {not_a_number, 2, infinity, 3e38F}));
  CHECK(is(quantile(x, 0.25, 1), {not_a_number, 1.5, infinity, 0}));
  CHECK(is(median(zeros<float>({1, 0}), 1), {not_a_number}));
  CHECK(WEFT_ERROR(ValueError, quantile(k, 1.5)) == "quantile: q is 1.5, but must be from 0 to 1");
}

}  // namespace
}  // namespace weft::test
