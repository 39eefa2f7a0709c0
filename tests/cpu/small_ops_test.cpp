// The short paths of the scans, masks, indices, sorts and statistics, on both sides of their
// bounds.

#include <limits>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {
namespace {

/// Calls `body` several times for each shape, since each sample has a layout of its own.
void sweep_few(FunctionRef<void(Samples&, const Shape&)> body) {
  constexpr int rounds = 8;
  const std::vector<Shape> shapes{{1},      {2},      {5},       {6},       {16},        {17},
                                  {64},     {65},     {256},     {257},     {1, 4},      {4, 1},
                                  {3, 3},   {4, 4},   {2, 5},    {3, 6},    {16, 16},    {17, 15},
                                  {2, 128}, {129, 2}, {2, 3, 2}, {4, 8, 8}, {2, 1, 3, 2}};
  Samples samples;
  for (const Shape& shape : shapes) {
    INFO("shape " << shape);
    for (int round = 0; round < rounds; ++round) body(samples, shape);
  }
}

TEMPLATE_TEST_CASE("a few elements are scanned and ranked as by the reference", "", u8, double) {
  sweep_few([](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<TestType>(shape);
    const auto tied = samples.tensor<TestType>(shape, Values::small);
    CHECK(agrees(WEFT_OP(cumsum), tied));
    CHECK(agrees(WEFT_OP(argmax), x));
    CHECK(agrees(WEFT_OP(argmin), tied));
    for (int axis = 0; axis < shape.rank(); ++axis) {
      INFO("axis " << axis);
      CHECK(agrees(WEFT_OP(cumsum), tied, axis));
      CHECK(agrees(WEFT_OP(argmax), x, axis));
      CHECK(agrees(WEFT_OP(argmin), tied, axis));
      CHECK(agrees(WEFT_OP(sort), x, axis));
      CHECK(agrees(WEFT_OP(argsort), tied, axis));
      const auto best = [&](const auto& t) { return topk(t, (shape[axis] + 1) / 2, axis).indices; };
      CHECK(agrees(best, x));
    }
  });
}

TEMPLATE_TEST_CASE("a few elements are masked and indexed as by the reference", "", u8, double,
                   c128) {
  sweep_few([](Samples& samples, const Shape& shape) {
    const auto x = samples.tensor<TestType>(shape, Values::small);
    CHECK(agrees(WEFT_OP(mask_select), x, samples.tensor<bool>(samples.broadcastable_to(shape))));
    CHECK(agrees(WEFT_OP(argwhere), x));
    const auto values = samples.tensor<TestType>(samples.broadcastable_to(shape), Values::small);
    for (int axis = 0; axis < shape.rank(); ++axis) {
      INFO("axis " << axis);
      const auto index = samples.indices<i64>(shape, shape[axis]);
      const auto slices = samples.indices<i64>({shape[axis]}, shape[axis]);
      CHECK(agrees(WEFT_OP(compress), x, axis, samples.tensor<bool>({shape[axis]})));
      CHECK(agrees(WEFT_OP(gather), x, axis, index));
      CHECK(agrees(WEFT_OP(select), x, axis, slices));
      CHECK(agrees(WEFT_OP(scatter_add), x, axis, index, values));
      CHECK(agrees(WEFT_OP(select_add), x, axis, slices, values));
      CHECK(agrees(WEFT_OP(select_assign), x, axis, slices, values));
    }
  });
}

TEMPLATE_TEST_CASE("picks go to their places, whatever the size of a slice", "", u8, double) {
  using T = TestType;
  const auto written = [](auto t, const auto& mask, const auto& picks) {
    t.at(mask) = picks;
    t.at(mask) += picks;
    return t;
  };
  const auto check = [&](Samples& samples, const Shape& shape) {
    Shape covered;
    for (const std::int64_t size : shape) {
      covered.push_back(size);
      const auto mask = samples.tensor<bool>(covered);
      Shape listed{count_nonzero(mask).item()};
      for (int axis = covered.rank(); axis < shape.rank(); ++axis) listed.push_back(shape[axis]);
      CHECK(agrees(written, samples.tensor<T>(shape, Values::small), mask,
                   samples.tensor<T>(listed, Values::small)));
    }
  };
  sweep_few(check);
  sweep(check);
}

TEMPLATE_TEST_CASE("the statistics of a few elements are those of the reference", "", float,
                   double) {
  const double tolerance = 64 * std::numeric_limits<TestType>::epsilon();
  sweep_few([&](Samples& samples, const Shape& shape) {
    const Axes axes = samples.axes(shape.rank());
    const auto tame = samples.tensor<TestType>(shape, Values::small);
    // The offset and the wild values make results doubtful, so that they are done again.
    for (const auto& x : {tame, tame + 1e6, samples.tensor<TestType>(shape)}) {
      CHECK(near(var(x, axes), var(on_reference(x), axes), tolerance));
      CHECK(near(nanstd(x, axes, Correction(1)), nanstd(on_reference(x), axes, Correction(1)),
                 tolerance));
    }
    CHECK(near(nanmean(tame, axes), nanmean(on_reference(tame), axes), tolerance));
  });
}

TEST_CASE("a warm loop over a few elements does not allocate at its first doubtful variance") {
  auto x = arange<double>(96).reshape({16, 6});
  empty_cache();
  static_cast<void>(nanvar(x, 1));
  const NoAllocationScope scope;
  x.fill(1);
  CHECK(nanvar(x, 1)(0) == 0);
}

TEST_CASE("picks are written as if their mask were read first") {
  constexpr std::int64_t count = 100000;
  auto flags = arange<i64>(count) < count - 1;
  const auto view = flags.mutable_view();
  view.at(view.flip(0)) = zeros<bool>(count - 1);
  CHECK(is(flags, arange<i64>(count) == 0));
}

TEST_CASE("ranges and draws are the start of longer ones") {
  constexpr std::int64_t longest = 1000;
  Philox random(7);
  const auto draws = uniform<double>(random, {longest});
  for (const std::int64_t count : {1, 2, 64, 65, 256, 257}) {
    INFO("count " << count);
    Philox again(7);
    CHECK(is(uniform<double>(again, {count}), draws.narrow(0, 0, count)));
    CHECK(is(arange<float>(0.3, static_cast<double>(count)),
             arange<float>(0.3, longest).narrow(0, 0, count)));
    CHECK(arange<i64>(count)(-1) == count - 1);
  }
}

}  // namespace
}  // namespace weft::test
