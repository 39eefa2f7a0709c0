#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("searchsorted counts the elements that come first", "", u8, i64, float16,
                   float) {
  using T = TestType;
  Samples samples;
  for (const i64 length : {0, 1, 2, 7, 64, 333}) {
    const auto sorted = sort(samples.tensor<T>({3, 1, length}));
    for (const i64 count : {1, 5, 700}) {
      const auto values = samples.tensor<T>({3, count, 1});
      const auto is_less = (sorted < values) | (isnan(values) & !isnan(sorted));
      const auto is_not_greater = (sorted <= values) | isnan(values);
      CHECK(is(searchsorted(sorted.squeeze(1), values.squeeze(2)), sum(is_less, 2)));
      CHECK(is(searchsorted(sorted.squeeze(1), values.squeeze(2), Side::right),
               sum(is_not_greater, 2)));
      CHECK(agrees(WEFT_OP(searchsorted), sorted.slice({0, 0}), values));
    }
  }
}

TEST_CASE("searchsorted on literals") {
  const auto edges = Tensor<float>{5, 2, 2, 1}.flip(0);
  CHECK(is(searchsorted(edges, Tensor<float>{{0, 2}, {3, 9}}), {{0, 1}, {3, 4}}));
  CHECK(searchsorted(edges, 2, Side::right).item() == 3);
  CHECK(WEFT_ERROR(ShapeError, searchsorted(edges.reshape({2, 2}), edges)) ==
        "searchsorted: shape [2, 2] must have one axis, or those of the values' shape [4] but for "
        "the last");
}

TEST_CASE("unique") {
  const Tensor<float> x{{2, not_a_number, 0}, {2, -0.0F, not_a_number}};
  CHECK(near(unique(x), Tensor<float>{0, 2, not_a_number}, 0));
  CHECK(is(unique(Tensor<double>{-1.5, 2, -infinity, -1.5}), {-infinity, -1.5, 2}));
  const auto [values, inverse, counts] = unique_all(x);
  CHECK(is(values, {0, 2, not_a_number}));
  CHECK(is(inverse, {{1, 2, 0}, {1, 0, 2}}));
  CHECK(is(counts, {2, 2, 2}));
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<u8>(shape);
    const auto all = unique_all(t);
    const auto bins = bincount(t.flatten());
    CHECK(is(cast<i64>(all.values), argwhere(bins).squeeze(1)));
    CHECK(is(all.counts, mask_select(bins, bins > 0)));
    CHECK(is(take(all.values, all.inverse), t));
    CHECK(identical(unique(on_reference(t)), all.values));
  });
}

TEST_CASE("unique does not depend on how many values there are, or on the threads") {
  Philox random(3);
  const BackwardExecutor executor;
  const Tensor<float> odd{-0.0F, 0, not_a_number, -not_a_number, infinity};
  for (const int distinct : {1, 700, 30000, 1 << 24}) {
    const auto draws = integers<int>(random, {150000}, 0, distinct);
    const auto x = where(draws % 9 == 8, take(odd, draws % 5), cast<float>(draws));
    const auto expected = unique_all(on_reference(x));
    for (const int count : {1, 7}) {
      const ThreadCount threads(count);
      const auto [values, inverse, counts] = unique_all(x);
      CHECK(identical(values, expected.values));
      CHECK(identical(inverse, expected.inverse));
      CHECK(identical(counts, expected.counts));
      CHECK(near(unique(x), values, 0));
    }
  }
}

TEST_CASE("bincount") {
  const Tensor<int> k{1, 3, 1, 0};
  CHECK(is(bincount(k), {1, 2, 0, 1}));
  CHECK(is(bincount(k, 6), {1, 2, 0, 1, 0, 0}));
  CHECK(is(bincount(k, 2), {1, 2, 0, 1}));
  CHECK(is(bincount(arange<int>(100003) % 3, 3), {33335, 33334, 33334}));
  for (const int length : {4, 300}) {
    CHECK(WEFT_ERROR(ValueError, bincount(Tensor<i8>{1, -1}, length)) ==
          "bincount: the value -1 is negative");
  }
  CHECK(is(bincount(k, Tensor<float>{0.5, 1, 2, 4}), {4, 2.5, 0, 1}));
  CHECK(is(bincount(Tensor<int>{}, 2), {0, 0}));
  CHECK(WEFT_ERROR(ValueError, bincount(-k)) == "bincount: the value -3 is negative");
  CHECK(WEFT_ERROR(ValueError, bincount(k, -1)) == "bincount: the length -1 is negative");
  CHECK(WEFT_ERROR(ShapeError, bincount(k.reshape({2, 2}))) ==
        "bincount: shape [2, 2] does not have one axis");
  CHECK(WEFT_ERROR(ShapeError, bincount(k, Tensor<float>{1})) ==
        "bincount: the weights have shape [1], but [4] is needed");
  CHECK(WEFT_ERROR(ShapeError, bincount(Tensor<u64>{highest<u64>})) ==
        "bincount: the byte count of shape [9223372036854775807] overflows");
}

}  // namespace
}  // namespace weft::test
