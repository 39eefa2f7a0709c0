#include "support/allocations.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEMPLATE_TEST_CASE("the reductions that skip NaN match those of filled gaps", "", float, double) {
  using T = TestType;
  sweep([](Samples& samples, const Shape& shape) {
    const auto gaps = samples.tensor<bool>(shape);
    const auto numbers = samples.tensor<T>(shape, Values::small);
    const auto x = mask_fill(numbers, gaps, not_a_number);
    const auto axes = samples.axes(shape.rank());
    const auto total = sum(mask_fill(numbers, gaps, 0), axes);
    CHECK(is(nansum(x, axes), total));
    CHECK(is(nanmean(x, axes), total / cast<T>(count_nonzero(!gaps, axes))));
    if (x.size() == 0) return;
    const auto is_all_gaps = all(gaps, axes);
    CHECK(is(nanmin(x, axes),
             mask_fill(min(mask_fill(numbers, gaps, 99), axes), is_all_gaps, not_a_number)));
    CHECK(is(nanmax(x, axes),
             mask_fill(max(mask_fill(numbers, gaps, -99), axes), is_all_gaps, not_a_number)));
    CHECK(agrees(WEFT_OP(nanmax), x, axes));
  });
}

#if !defined(__CUDACC__)
TEST_CASE("a rolling reduction that skips NaN needs little more memory than its result") {
  const auto windows =
      mask_fill(arange<float>(1'000'000), arange<int>(1'000'000) % 2 == 0, not_a_number)
          .unfold(0, 16, 1);
  const auto result_bytes = static_cast<std::size_t>(windows.size(0)) * sizeof(float);
  CHECK(uncached_allocations_of([&] { static_cast<void>(nansum(windows, 1)); }).bytes <
        2 * result_bytes);
  CHECK(uncached_allocations_of([&] { static_cast<void>(nanmax(windows, 1)); }).bytes <
        2 * result_bytes);
  // The pieces of `nanmean` reuse one another's blocks.
  empty_cache();
  if (cache_limit() > 0)
    CHECK(allocations_of([&] { static_cast<void>(nanmean(windows, 1)); }).bytes < 2 * result_bytes);
  CHECK(is(nanmean(windows, 1), cast<float>((arange<int>(windows.size(0)) & ~1) + 8)));
}
#endif

TEST_CASE("gaps on literals") {
  const Tensor<float> x{not_a_number, infinity, -infinity, 2};
  CHECK(gives(WEFT_OP(nan_to_num), Tensor<float>{0, highest<float>, lowest<float>, 2}, x));
  CHECK(is(nan_to_num(x, -1, 9, -9.5), {-1, 9, -9.5, 2}));
  CHECK(is(fuse([](auto v) { return nan_to_num(v, 1, 2, 3) * 2; }, x), {2, 4, 6, 4}));
  CHECK(is(nan_to_num(Tensor<float16>{infinity}), {65504}));
  const Tensor<int> k{{1, 2}, {4, 8}};
  CHECK(is(nan_to_num(k), k));
  CHECK(is(nansum(k, 0, keepdims), {{5, 10}}));
  CHECK(is(nanmean(k, 1), {1.5, 6}));
  CHECK(nanmin(k).item() == 1);
  CHECK(WEFT_ERROR(ValueError, nanmax(Tensor<float>{})) ==
        "nanmax: a reduced axis of shape [0] is empty");
}

TEST_CASE("var and stddev take a correction") {
  const Tensor<int> k{{1, 3, 5}, {2, 2, 2}};
  CHECK(is(var(k, 1, Correction(1)), {4, 0}));
  CHECK(is(stddev(k, 1, keepdims, Correction(1)), {{2}, {0}}));
  CHECK(var(k, Correction(1)).item() == 1.9);
  CHECK(is(var(k, 1, Correction(4)), {infinity, not_a_number}));
}

}  // namespace
}  // namespace weft::test
