// The shapes at which the GPU changes from one way to another.

#include "support/checks.hpp"

namespace weft::test {
namespace {

template <class Op, class... Args>
Verdict is_as_on_cpu(const Op& op, const Args&... args) {
  return identical(op(args...), op(on_host(args)...));
}

TEMPLATE_TEST_CASE("a TAD in a thread, a warp, a block, a cluster and none of them", "", float,
                   i16) {
  const std::vector<std::pair<Shape, Axes>> cases{{{70001, 3}, 1},
                                                  {{900, 64}, 1},
                                                  {{2100, 1024}, 1},
                                                  {{5, 4104}, 1},
                                                  {{3, 50257}, 1},
                                                  {{2, 200000}, 1},
                                                  {{1, 600000}, 1},
                                                  {{3, 70001}, 0},
                                                  {{100, 3000}, 0},
                                                  {{4100, 70}, 0},
                                                  {{20000, 3}, 0},
                                                  {{9, 5, 49}, {0, 2}},
                                                  {{40, 6, 800}, {0, 2}},
                                                  {{7, 300, 33}, 1},
                                                  {{3, 4, 5, 2, 6}, {0, 2, 4}},
                                                  {{6, 1}, 1}};
  Samples samples;
  for (const auto& [shape, axes] : cases) {
    CAPTURE(shape);
    const auto program = [&axes = axes](const auto& x, const auto& by) {
      const auto [each, whole] = fuse_tads(
          axes,
          [](auto v, auto w) {
            const auto lifted = cast<double>(v - min(v) + w);
            return std::tuple{cast<TestType>(where(lifted * 3 > sum(lifted), max(v * w), v)),
                              sum(lifted)};
          },
          x, by);
      return cat({cast<double>(each).flatten(), whole.flatten()});
    };
    const auto x = samples.tensor<TestType>(shape, Values::small);
    const auto by = samples.tensor<TestType>(samples.broadcastable_to(shape), Values::small);
    CHECK(near(program(x, by), program(on_host(x), on_host(by)), 0));
    const auto row = samples.tensor<TestType>({shape[-1]}, Values::small).clone();
    CHECK(near(program(x.clone(), row), program(on_host(x), on_host(row)), 0));
  }
}

TEMPLATE_TEST_CASE("a transposed input, in whole tiles and with edges", "", float, u8) {
  Philox random(1);
  for (const Shape& shape :
       {Shape{2048, 1024}, Shape{1499, 1427}, Shape{3, 700, 1001}, Shape{60001, 35},
        Shape{5, 70, 6007}, Shape{2, 2, 2, 2, 2, 2, 181, 182}}) {
    CAPTURE(shape);
    const auto x = cast<TestType>(integers<int>(random, shape, 0, 100));
    const auto turned = x.transpose();
    const auto dense = turned.contiguous();
    const auto other = dense.flip(-1).contiguous();
    CHECK(all(turned == dense).item());
    CHECK(all(other + turned.flip(-2) == other + dense.flip(-2)).item());
    auto written = other.clone();
    written += turned;
    CHECK(identical(written, other + dense));
    CHECK(all(x.swap_dims(0, -1) * 2 == x.swap_dims(0, -1).contiguous() * 2).item());
  }
}

TEST_CASE("a mean that overflows is taken again, in teams of every size") {
  for (const i64 length : {8, 1024, 40000}) {
    auto x = ones<float>({300, length});
    x.mutable_view().slice({77}).fill(0x1p127F);
    const auto centred = fuse_tads(
        1, [](auto v) { return v - mean(v); }, x);
    CHECK(count_nonzero(centred).item() == 0);
  }
}

TEMPLATE_TEST_CASE("lines in registers, selected and sorted whole", "", float, i64) {
  Samples samples;
  for (const Shape& shape : {Shape{700, 5}, Shape{300, 17}, Shape{11, 512}, Shape{7, 1000},
                             Shape{3, 4096}, Shape{5, 4097}, Shape{1, 70001}, Shape{3, 30000}}) {
    for (const Values values : {Values::wild, Values::sparse}) {
      CAPTURE(shape, values);
      const auto x = samples.tensor<TestType>(shape, values);
      CHECK(is_as_on_cpu(WEFT_OP(sort), x));
      CHECK(is_as_on_cpu(WEFT_OP(argsort), x));
      CHECK(
          is_as_on_cpu(WEFT_OP(quantile), samples.tensor<TestType>(shape, Values::small), 0.25, 1));
      for (const i64 k : {2, 50, 3000, 4096, 4097}) {
        const auto leading = [k](const auto& t) { return topk(t, std::min(k, t.size(1))).indices; };
        CHECK(is_as_on_cpu(leading, x));
      }
    }
    Philox random(4);
    CHECK(is_as_on_cpu(WEFT_OP(median), cast<TestType>(normal<double>(random, shape, 0, 1e6)), 1));
  }
}

TEST_CASE("scans by block, by warp and by thread, whole and in pieces") {
  Samples samples;
  for (const Shape& shape :
       {Shape{3000, 33}, Shape{1600, 3001}, Shape{7, 50257}, Shape{1, 1000003}, Shape{50000, 3}}) {
    for (const int axis : {0, 1}) {
      CAPTURE(shape, axis);
      CHECK(
          is_as_on_cpu(WEFT_OP(cumsum), samples.tensor<float>(shape, Values::small).clone(), axis));
      CHECK(is_as_on_cpu(WEFT_OP(cumsum), samples.tensor<u8>(shape), axis));
      CHECK(is_as_on_cpu(WEFT_OP(cummax), samples.tensor<i16>(shape), axis));
    }
  }
}

TEST_CASE("a zero leaves a running sum exactly as it was") {
  Philox random(5);
  for (const Shape& shape : {Shape{50, 3001}, Shape{1, 900001}}) {
    const auto x = maximum(normal<double>(random, shape), 0);
    CHECK_FALSE(any((diff(cumsum(x, 1)) != 0) & (x.narrow(1, 1, shape[1] - 1) == 0)).item());
  }
}

TEST_CASE("a long running sum has the same bits in every run") {
  Philox random(7);
  const auto x = normal<double>(random, {2, 5'000'001});
  const auto sums = cumsum(x, 1);
  CHECK(near(sums.narrow(1, 5'000'000, 1), sum(x, 1, keepdims), 1e-9));
  for (int run = 0; run < 5; ++run) CHECK(array_equal(cumsum(x, 1), sums));
}

TEMPLATE_TEST_CASE("zero divided by anything", "", float, double) {
  using Limits = std::numeric_limits<TestType>;
  const Tensor<TestType> divisors{0,        Limits::denorm_min(), 3, Limits::max(),
                                  infinity, not_a_number};
  const auto divide = [](const auto& a, const auto& b) { return a / b; };
  CHECK(is_as_on_cpu(divide, Tensor<TestType>{{0}, {-0.0F}}, cat({divisors, -divisors})));
}

TEST_CASE("many counts into few bins, and into too many for a block") {
  Philox random(6);
  for (const int bins : {1, 1000, 12000, 100000})
    CHECK(is_as_on_cpu(WEFT_OP(bincount), integers<int>(random, {1'000'003}, 0, bins)));
}

TEMPLATE_TEST_CASE("histograms in shared memory and in too many bins for it", "", float, double,
                   i16) {
  Philox random(8);
  Samples samples;
  const auto x = cast<TestType>(normal<double>(random, {1001, 1999}, 0, 300));
  const auto wild = samples.tensor<TestType>({301, 1001});
  for (const int bins : {1, 100, 7000, 100000}) {
    CAPTURE(bins);
    const auto even = [bins](const auto& t) { return histogram(t, bins, {-500, 500}).counts; };
    const auto between = [](const auto& t, const auto& edges) {
      return histogram(t, edges).counts;
    };
    const auto uneven = sort(x.flatten().narrow(0, 0, bins + 1));
    for (const auto& values : {x, x.transpose().narrow(0, 1, 1500), wild}) {
      CHECK(is_as_on_cpu(even, values));
      CHECK(is_as_on_cpu(between, values, uneven));
    }
  }
}

TEST_CASE("a large take checks its indices before it copies") {
  Philox random(9);
  const auto x = normal<float>(random, {700, 1030});
  auto rows = integers<int>(random, {3000}, -700, 700);
  CHECK(is_as_on_cpu(WEFT_OP(take), x, 0, rows));
  rows.set({2999}, 700);
  CHECK(WEFT_ERROR(IndexError, take(x, 0, rows)).starts_with("take: index 700"));
  const DeferredChecks deferred;
  static_cast<void>(take(x, 0, rows));
  CHECK_THROWS_AS(Cuda{}.synchronize(), IndexError);
}

TEST_CASE("softmax in one kernel keeps the digits of its small weights") {
  const auto x = -arange<float>(1024) / 8;
  const auto exact = softmax(cast<double>(x));
  const auto error = abs(cast<double>(softmax(x)) - exact);
  CHECK(all(error <= exact * 5e-7 + 2 * double{std::numeric_limits<float>::denorm_min()}).item());
}

}  // namespace
}  // namespace weft::test
