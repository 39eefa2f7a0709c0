
#include "support/allocations.hpp"
#include "support/checks.hpp"

namespace weft::test {
namespace {

// These tests look at tensors after moving them, since the contract says what they hold.
// NOLINTBEGIN(bugprone-use-after-move, performance-move-const-arg)

TEST_CASE("a donated buffer gives the same result") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<float>(shape);
    const auto b = samples.tensor<float>(samples.broadcastable_to(shape));
    auto donor = a.clone();
    const float* const buffer = donor.data();
    const auto result = b - std::move(donor);
    CHECK(is(result, b - a));
    CHECK(result.data() == buffer);
    if (a.size() > 0) CHECK(donor.shape() == Shape{0});
  });
}

#if !defined(__CUDACC__)
TEST_CASE("donation saves the allocation") {
  const ThreadCount threads(1);
  const auto a = arange<int>(100000);
  const Tensor<int> index{3, 3, -1};
  const Tensor<int> values{1, 2, 3};
  const auto mask = a < 2;
  Tensor<int> t;
  CHECK(uncached_allocations_of([&] { t = a + a + a; }).calls == 1);
  CHECK(uncached_allocations_of([&] {
          t = -std::move(t);
          t = fuse([](auto v, auto w) { return v + 4 * w; }, std::move(t), a);
          t = mask_fill(std::move(t), mask, 7);
          t = slice_assign(std::move(t), {Slice(4, 7)}, values);
          t *= 2;
        }).calls == 0);
  CHECK(uncached_allocations_of([&] { t = scatter_add(std::move(t), 0, index, values); }).bytes <
        1000);
  CHECK(is(t.narrow(0, 0, 8), {14, 14, 4, 9, 2, 4, 6, 14}));
}
#endif

TEST_CASE("only a private row-major buffer of the result's shape is donated") {
  auto shared = arange<int>(6).reshape({2, 3});
  const auto other_owner = shared;
  CHECK(is(std::move(shared) + 1, {{1, 2, 3}, {4, 5, 6}}));
  CHECK(is(other_owner, {{0, 1, 2}, {3, 4, 5}}));

  auto transposed = other_owner.clone().transpose();
  CHECK((std::move(transposed) + 1).is_contiguous());
  CHECK(is(Tensor<int>{1, 2, 3} + other_owner, {{1, 3, 5}, {4, 6, 8}}));

  auto kept = other_owner.clone().to(Cpu{});
  CHECK(map_elements([](int v) { return v + 1; }, std::move(kept)).data() != kept.data());
}

TEST_CASE("a donor that the op also reads another way is not overwritten") {
  auto t = arange<int>(1000);
  const auto backward = borrow(t.view().flip(0));
  CHECK(is(std::move(t) + backward, full<int>({1000}, 999)));

  Tensor<int> u{1, 2, 0};
  CHECK(is(scatter(std::move(u), 0, u, u), {0, 1, 2}));
  Tensor<int> v{1, 2, 3};
  CHECK(is(slice_assign(std::move(v), {Slice({}, {}, -1)}, v), {3, 2, 1}));
  Tensor<int> w{1, 2};
  CHECK(is(std::move(w) * w, {1, 4}));
}

TEST_CASE("an op that throws leaves a moved-in argument as it was") {
  const auto original = arange<int>(1, 200001);
  auto zero_at_end = ones<int>({200000});
  zero_at_end.set({-1}, 0);
  auto bad_at_end = zeros<int>({200000});
  bad_at_end.set({-1}, -200001);

  auto t = original.clone();
  CHECK_THROWS_AS(std::move(t) + zeros<int>({3}), ShapeError);
  CHECK_THROWS_AS((std::move(t) % zero_at_end), ValueError);
  CHECK_THROWS_AS(t %= zero_at_end, ValueError);
  CHECK_THROWS_AS(std::move(t) + highest<i64>, ValueError);
  CHECK_THROWS_AS(fuse([](auto a, auto b) { return (a + 1) / b; }, std::move(t), zero_at_end),
                  ValueError);
  CHECK_THROWS_AS(scatter_add(std::move(t), 0, bad_at_end, 1), IndexError);
  CHECK_THROWS_AS(select_assign(std::move(t), 0, Tensor<u32>{0, 200000}, 9), IndexError);
  CHECK_THROWS_AS(slice_assign(std::move(t), {Slice(0, 2)}, original), ShapeError);
  CHECK(is(t, original));
}

// NOLINTEND(bugprone-use-after-move, performance-move-const-arg)

}  // namespace
}  // namespace weft::test
