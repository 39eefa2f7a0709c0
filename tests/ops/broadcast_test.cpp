// No op writes out a broadcast, or copies a large strided operand whole.

#include <utility>
#include <vector>

#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

TEST_CASE("ops on a broadcast of four terabytes") {
  constexpr i64 n = 1000000;
  const auto line = arange<float>(n);
  const auto rows = line.expand({n, n});
  const auto cols = rows.transpose();
  CHECK(is(gather_nd(rows, Tensor<int>{{1, 2}, {-1, -1}}), {2, n - 1}));
  CHECK(is(gather_nd(cols, Tensor<int>{{1, 2}}), {1}));
  CHECK(is(take(rows, Tensor<i64>{3 * n + 5, -1}), {5, n - 1}));
  CHECK(is(topk(rows, 2).values.slice({7}), {n - 1, n - 2}));
  CHECK(is(topk(cols, 2).indices.slice({7}), {0, 1}));
  CHECK(is(median(cols, 1), line));
  CHECK(median(rows).item() == (n - 1) / 2.F);
  CHECK(is(unique(cols), line));
  CHECK(is(searchsorted(rows, line.unsqueeze(1)), arange<i64>(n).unsqueeze(1)));

  const auto one_hot_line = cast<float>(line == 5);
  CHECK(is(matmul(rows, one_hot_line), full<float>({n}, 5)));
  CHECK(is(matmul(one_hot_line, cols), full<float>({n}, 5)));
  Philox random(1);
  CHECK(all(categorical(random, one_hot_line.expand({n, n})) == 5).item());
  const auto even = categorical(random, ones<float>({n, 1}).expand({n, n}));
  CHECK(std::abs(mean(even).item() / n - 0.5) < 0.01);
}

TEST_CASE("many look-ups in a broadcast") {
  const auto rows = arange<float>(0.F, 20.F, 2.F).expand({3, 10});
  for (const i64 count : {10, 30, 90}) {
    const auto places = arange<i64>(count) % 30;
    CHECK(identical(take(rows, places), take(rows.clone(), places)));
    const auto values = cast<float>(places).expand({3, count});
    CHECK(identical(searchsorted(rows, values), searchsorted(rows.clone(), values)));
    const auto level = full<float>({3, 1}, 4).expand({3, 10});
    CHECK(is(searchsorted(level, values), where(values > 4, i64{10}, i64{0})));
  }
}

TEST_CASE("slabs give what a dense copy does") {
  Samples samples;
  const auto same_as_dense = [](const auto& op, const auto& t) {
    return identical(op(t), op(t.clone()));
  };
  const auto base = samples.tensor<float>({300, 7, 211}, Values::small).clone();
  for (const auto& t :
       {base.swap_dims(0, 2), base.reshape({300, -1}).narrow(1, 0, 1476).reshape({300, -1, 3}),
        base.transpose(), base.narrow(1, 0, 1).expand(base.shape()),
        base.reshape({-1, 2, 2}).transpose(), base.flatten().narrow(0, 0, 900).unfold(0, 400, 1)}) {
    CAPTURE(t.shape(), t.strides());
    const auto places = arange<i64>(-50, 50) * 997;
    const auto coordinates = samples.indices<int>({5, 3, 2}, 2);
    CHECK(same_as_dense([](const auto& x) { return cumsum(x); }, t));
    CHECK(same_as_dense([](const auto& x) { return cummax(x); }, t));
    CHECK(same_as_dense([](const auto& x) { return mask_select(x, x > 0); }, t));
    CHECK(same_as_dense([](const auto& x) { return argwhere(x); }, t));
    CHECK(identical(stack(nonzero(t), 1), argwhere(t)));
    CHECK(same_as_dense([&](const auto& x) { return take(x.flip(0), places); }, t));
    CHECK(same_as_dense([&](const auto& x) { return take(x, places, OutOfRange::drop); }, t));
    CHECK(same_as_dense([&](const auto& x) { return gather_nd(x.flip(1), coordinates); }, t));
    CHECK(same_as_dense([&](const auto& x) { return gather_nd(x, coordinates, OutOfRange::drop); },
                        t));
    CHECK(same_as_dense(
        [](const auto& x) {
          return select(x.flip(-1), 0, Tensor<int>{3, 0, 3});
        },
        t));
    CHECK(same_as_dense([](const auto& x) { return quantile(x, 0.3, {0, 1}); }, t));
    CHECK(same_as_dense([](const auto& x) { return topk(x, 1, 1, ascending).indices; }, t));
    CHECK(same_as_dense(
        [](const auto& x) {
          return matmul(x, ones<float>({x.size(-1), 3})) + 0;
        },
        t));
    CHECK(same_as_dense([](const auto& x) { return dot(ones<float>({2, x.size(-2)}), x) + 0; }, t));
    const auto rows = samples.indices<int>({t.size(0)}, t.size(0));
    CHECK(same_as_dense([&](const auto& x) { return select(x, 0, rows); }, t));
    CHECK(same_as_dense([&](const auto& x) { return select_add(x, 0, rows, x); }, t));
    CHECK(same_as_dense([&](const auto& x) { return compress(x, 0, rows != 1); }, t));
    CHECK(same_as_dense([](const auto& x) { return argmax(x.flip(-1), 0); }, t));
    const auto drawn = [](auto draw) {
      return [draw](const auto& x) {
        Philox random(1);
        return draw(random, x);
      };
    };
    CHECK(same_as_dense(
        drawn([](Philox& random, const auto& x) { return categorical(random, abs(x) + 1, 3); }),
        t));
    Philox random(1);
    Philox again = random;
    CHECK(is(bernoulli(random, sigmoid(t)), uniform<double>(again, t.shape()) < sigmoid(t)));
  }

  const auto bins = arange<int>(600001) % 7;
  const auto weights = samples.tensor<float>(bins.shape(), Values::small);
  CHECK(is(bincount(bins, weights), bincount(bins, cast<double>(weights))));
}

TEMPLATE_TEST_CASE("many thin parts are joined", "", u8, float) {
  Samples samples;
  for (const Shape& shape : {Shape{20001}, Shape{3, 2500}}) {
    std::vector<Tensor<TestType>> parts(19);
    for (auto& part : parts) part = samples.tensor<TestType>(shape);
    CHECK(is(stack(parts, -1), stack(parts).movedim(0, -1)));
  }
  const auto whole = samples.tensor<TestType>({5000, 9, 2});
  CHECK(is(cat(split(whole, {1, 1, 3, 4, 5, 8}, 1), 1), whole));
}

}  // namespace
}  // namespace weft::test
