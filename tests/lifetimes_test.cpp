// Tensors stay values beside a mutable view, and a write copies a tensor only if another one would
// see it.

#include <algorithm>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include "support/allocations.hpp"
#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

template <class A>
concept GivesView = requires(A&& t) {
  std::forward<A>(t).view();
};
template <class A>
concept GivesMutableView = requires(A&& t) {
  std::forward<A>(t).mutable_view();
};
static_assert(GivesView<const Tensor<int>&> && GivesMutableView<Tensor<int>&>);
static_assert(!GivesView<Tensor<int>> && !GivesView<const Tensor<int>>);
static_assert(!GivesMutableView<Tensor<int>>);
static_assert(std::is_nothrow_move_assignable_v<Tensor<int>>);

// These tests look at tensors after moving them, since the contract says what they hold.
// NOLINTBEGIN(bugprone-use-after-move)

TEST_CASE("a write through a mutable view shows in no tensor that was made beside it") {
  const Tensor<int> before{{1, 2}, {3, 4}};
  auto t = before.clone();
  const auto writer = t.mutable_view();
  Tensor<int> assigned;
  assigned = t;
  const std::vector<std::pair<Tensor<int>, Tensor<int>>> made{
      {t, before},
      {assigned, before},
      {t[1], before[1]},
      {t.transpose(), before.transpose()},
      {t.reshape({4}), before.reshape({4})},
      {t.contiguous(), before},
      {t.to(Tested{}), before},
      {t.expand({3, 2, 2}), before.expand({3, 2, 2})},
      {split(t, 2)[1], before[Slice(1, 2)]},
      {diag(t), diag(before)},
      {tile(t, {1}), before},
      {einsum("ij->ji", t), before.transpose()},
      {tads(t, 1)[0], before[0]},
      {std::get<0>(broadcast_arrays(t)), before},
      {AnyTensor(t.to(Cpu{})).as<int>().to(Tested{}), before},
      {std::move(t) + 0, before},
      {std::move(t).flip(0), before.flip(0)},
      {slice_assign(std::move(t), {0, 0}, 1), before}};
  writer.fill(99);
  for (const auto& [copy, expected] : made) CHECK(is(copy, expected));
  CHECK(is(t, full<int>({2, 2}, 99)));
}

TEST_CASE("a mutable view goes on reaching its tensor") {
  Tensor<int> t{{1, 2}, {3, 4}};
  const auto writer = t.mutable_view();
  const auto snapshot = t;
  const Tensor<int> other{{5, 6}, {7, 8}};
  t.at(0) = t[1] + sum<int>(t[1]);
  t += t.transpose();
  t.set({1, 0}, 0);
  writer.at({1, 1}) = 5;
  CHECK(is(t, {{20, 14}, {0, 5}}));

  t = other.transpose();
  writer.at({0, 0}) = -1;
  CHECK(is(t, {{-1, 7}, {6, 8}}));
  t = (t * 2).flatten();
  writer.at({1, 1}) = 0;
  CHECK(is(t, {-2, 14, 12, 0}));
  t = other;
  t.fill(3);
  CHECK(is(writer.clone(), full<int>({2, 2}, 3)));

  const auto moved = std::move(t);
  writer.fill(4);
  CHECK(is(moved, full<int>({2, 2}, 4)));
  CHECK(is(other, {{5, 6}, {7, 8}}));
  CHECK(is(snapshot, {{1, 2}, {3, 4}}));
}

TEST_CASE("an AnyTensor is no second tensor of a mutable view") {
  Tensor<int, Cpu> t{1, 2};
  const auto writer = t.mutable_view();
  const AnyTensor any = std::move(t);  // NOLINT(performance-move-const-arg)
  writer.fill(0);
  CHECK(is(on_tested(any.as<int>()), {1, 2}));
}

// NOLINTEND(bugprone-use-after-move)

TEST_CASE("a part of a temporary mutable view holds the buffer in its place") {
  Tensor<int> t{{1, 2}, {3, 4}};
  {
    const auto column = t.mutable_view().transpose()[1].unsqueeze(0).squeeze();
    const auto snapshot = t;
    column.fill(0);
    CHECK(is(snapshot, {{1, 2}, {3, 4}}));
  }
  for (const auto row : tads(t.mutable_view(), 1)) {
    const auto snapshot = t;
    row += 1;
    CHECK(sum(t - snapshot).item() == 2);
  }
  CHECK(is(t, {{2, 1}, {4, 1}}));
}

TEST_CASE("the memory of a mutable view outlasts its tensor") {
  std::optional<Tensor<int>> t = arange<int>(4);
  auto writer = t->mutable_view();
  writer = writer.flip(0);
  *t = arange<int>(5);
  writer.at(0) = 9;
  CHECK(is(*t, {0, 1, 2, 3, 4}));
  t.reset();
  const auto reuses_freed_memory = full<int>({4}, 7);
  CHECK(is(writer.clone(), {9, 2, 1, 0}));
}

TEST_CASE("copies are O(1) again when the last mutable view has ended") {
  auto t = arange<int>(4);
  std::optional first = t.mutable_view();
  std::optional second = first;
  first.reset();
  CHECK(origin_of(Tensor<int>(t)) != t.data());
  second.reset();
  CHECK(origin_of(Tensor<int>(t)) == t.data());
  CHECK(origin_of(t[1]) == t.data() + 1);
}

TEST_CASE("a recurrence over rows writes in place") {
  auto t = ones<double>({40, 6});
  const auto turn = eye<double>(6) * 2;
  const double* const buffer = t.data();
  const auto stays = [&] { return t.data() == buffer; };
  CHECK((t.at(1) = matmul(turn, t[0]), stays()));
  CHECK((t.at({2, 0}) -= dot(t[0], t[1]), stays()));
  CHECK((t.at({2, 1}) = sum(t[1]).item() + t[{1, 0}].item() + t[1](0), stays()));
  CHECK((t.at(3) = sum(t.transpose(), 1), stays()));
  CHECK((t.at(4) = cat({t[{2, Slice(0, 2)}], t[{0, Slice(2, 6)}]}), stays()));
  CHECK((t -= t[0], stays()));
  CHECK(
      is(t[Slice(2, 5)], {{-12, 15, 0, 0, 0, 0}, {28, 55, 40, 40, 40, 40}, {-12, 15, 0, 0, 0, 0}}));

  Tensor<bool> flags{{true, false}, {false, false}};
  const bool* const bits = flags.data();
  flags.at(flags[0]) = false;
  CHECK(flags.data() == bits);
  CHECK_FALSE(any(flags).item());
}

TEST_CASE("a loop over the shape of a temporary tensor reads live memory") {
  static_assert(!std::is_reference_v<decltype(zeros<int>({2, 3}).shape())>);
  std::vector<std::int64_t> sizes;
  for (const std::int64_t size : zeros<int>({2, 3}).shape()) sizes.push_back(size);
  CHECK(sizes == std::vector<std::int64_t>{2, 3});
}

#if !defined(__CUDACC__)
TEST_CASE("ops read and update a tensor where it lies beside a mutable view") {
  const ThreadCount threads(1);
  auto t = ones<float>({300, 1000});
  const auto writer = t.mutable_view();
  const auto work = [&] {
    t.at(0) = select(t, 0, {1})[0] + take(t, {5}) + sum(t, 0) + matmul(t[{Slice(), 0}], t);
    t *= 0.5F;
  };
  work();
  CHECK(uncached_allocations_of(work).bytes < 100000);
  CHECK(writer(1, 1) == 0.25F);
}

TEST_CASE("threads write distinct rows through one mutable view") {
  auto t = zeros<int>({2, 1000});
  const auto writer = t.mutable_view();
  std::thread helper([writer] { std::ranges::fill(writer[0], 1); });
  writer.at(1) = 2;
  helper.join();
  CHECK(is(sum(t, 1), {1000, 2000}));
}
#endif

}  // namespace
}  // namespace weft::test
