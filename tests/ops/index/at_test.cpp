#include <array>
#include <utility>

#include "support/allocations.hpp"
#include "support/numpy.hpp"

namespace weft::test {
namespace {

using SliceProxy = std::remove_cvref_t<decltype(std::declval<Tensor<int>&>().at({0}))>;
static_assert(std::is_assignable_v<SliceProxy, int> && !std::is_assignable_v<SliceProxy&, int>);
static_assert(!std::is_move_constructible_v<SliceProxy>);
static_assert(!std::is_convertible_v<SliceProxy, Tensor<int>> &&
              !std::is_convertible_v<SliceProxy, int>);

template <class T>
concept WritesAt = requires(T t) {
  std::forward<T>(t).at({0}) = 1;
};
static_assert(WritesAt<Tensor<int>&> && WritesAt<View<int>>);
static_assert(!WritesAt<const Tensor<int>&> && !WritesAt<Tensor<int>>);

TEST_CASE("at writes scalars, tensors, views and lists to a slice") {
  auto t = zeros<int>({3, 4});
  const Tensor<int> row{1, 2, 3, 4};
  t.at({Slice(1, {})}) = row;
  t.at({0, -1}) = 9;
  t.at({ellipsis, 0}) = row.view().slice(Slice({}, 0, -1));
  t.at({2, Slice(1, 3)}) = {7, 8};
  CHECK(is(t, {{4, 0, 0, 9}, {3, 2, 3, 4}, {2, 7, 8, 4}}));
  t.at(0) = 5;
  t.at(Slice(2, 2)) = 6;
  t.at(std::vector<SliceItem>{1, new_axis}) -= {{1, 1, 1, 0}};
  CHECK(is(t, {{5, 5, 5, 5}, {2, 1, 2, 4}, {2, 7, 8, 4}}));

  auto scalar = ones<int>({});
  scalar.at({}) += 2;
  CHECK(scalar.item() == 3);
  auto nothing = zeros<int>({0, 2});
  nothing.at({Slice(), 1}) = 1;
  nothing.at(nothing > 0) = 1;
  CHECK(nothing.shape() == Shape{0, 2});

  auto halves = ones<float16>({3});
  halves.at(1) += 0.5;
  halves.at(halves < 1.25) *= 4;
  CHECK(is(halves, {4, 1.5, 4}));
}

TEST_CASE("at and fill write complex numbers") {
  auto z = zeros<c64>({2, 2});
  z.fill(c128(1, 1));
  z.at(0) = 2;
  z.at({1, 0}) *= c64(0, 1);
  z.at({Slice(), 1}) /= Tensor<float>{2, 4};
  z.at(imag(z) == 0) = {c64(0, 3), c64(0, 4)};
  z.at(real(z) == 0) /= c64(0, 1);
  z.at(real(z) < 0) += z.transpose();
  CHECK(is(z, {{3, 4}, {c64(3, 1), c64(0.25, 0.25)}}));
}

TEST_CASE("at has every compound operator, for slices and masks") {
  const auto run = [](const auto& choice) {
    Tensor<int> t{100, 100};
    std::vector<int> seen;
    const auto note = [&] { seen.push_back(t(1)); };
    t.at(choice) += 5, note();
    t.at(choice) -= 1, note();
    t.at(choice) *= 2, note();
    t.at(choice) /= 3, note();
    t.at(choice) %= 40, note();
    t.at(choice) &= 14, note();
    t.at(choice) |= 1, note();
    t.at(choice) ^= 7, note();
    t.at(choice) <<= 3, note();
    t.at(choice) >>= 1, note();
    CHECK(seen == std::vector{105, 104, 208, 69, 29, 12, 13, 10, 80, 40});
    CHECK(t(0) == 100);
  };
  run(1);
  run(Tensor<bool>{false, true});
}

TEST_CASE("at acts as if the right side were read first") {
  Tensor<int> a{{1, 10}, {100, 1000}};
  a.at({}) += a.transpose();
  CHECK(is(a, {{2, 110}, {110, 2000}}));
  a.at({Slice({}, {}, -1)}) = a;
  CHECK(is(a, {{110, 2000}, {2, 110}}));
  a.at(a != 110) = a.view().transpose();
  CHECK(is(a, {{110, 2}, {2000, 110}}));
  a.at({Slice(), Slice({}, {}, -1)}) = std::move(a);
  CHECK(is(a, {{2, 110}, {110, 2000}}));  // NOLINT(bugprone-use-after-move)

  constexpr int length = 140001;
  const auto steps = arange<int>(length);
  auto t = steps.clone();
  t.at(Slice(1, {})) = t.slice(Slice({}, -1));
  CHECK(is(t, maximum(steps - 1, 0)));
  t = steps.clone();
  t.at(Slice(1, {})) -= t.view().slice(Slice({}, -1));
  CHECK(is(t, minimum(steps, 1)));
  t = steps.clone();
  t.at(t > 0) = t.slice(Slice({}, -1));
  CHECK(is(t, maximum(steps - 1, 0)));

  // The view is of a buffer that the write replaces.
  auto turned = Tensor<int>{{1, 2}, {3, 4}}.transpose();
  turned.at(0) = turned.view()[1];
  CHECK(is(turned, {{2, 4}, {2, 4}}));

  Tensor<bool> flags{true, false, false};
  flags.at(flags.view().flip(0)) |= flags.flip(0);
  flags.at(flags) ^= {true, true, false};
  CHECK(is(flags, {false, false, true}));
}

TEST_CASE("a write through at never shows in another tensor") {
  Tensor<int> t{{1, 2}, {3, 4}};
  const auto copy = t;
  t.at(0) = t[1];
  CHECK(is(copy, {{1, 2}, {3, 4}}));
  auto row = t[0];
  t.at(0) += row;
  CHECK(is(row, {3, 4}));
  row = t[1];
  t.at(t > 0) = t[Slice(0, 1)] * 0;
  CHECK(is(row, {3, 4}));

  auto repeated = Tensor<int>{1}.expand({3});
  repeated.at(1) = 2;
  CHECK(is(repeated, {1, 2, 1}));

  const std::array<int, 2> memory{1, 2};
  auto borrowed = borrow(memory.data(), {2});
  borrowed.at(0) = borrowed[1];
  CHECK(borrowed.to_vector() == std::vector{2, 2});
  CHECK(memory[0] == 1);
}

TEST_CASE("at takes a mask over the first axes, and a value for each place or for each pick") {
  const auto start = arange<int>(6).reshape({2, 3});
  const Tensor<bool> mask{{true, false, true}, {false, true, false}};
  const auto after = [&](const Tensor<bool>& chosen, const Tensor<int>& value) {
    auto t = start;
    t.at(chosen) = value;
    return t;
  };
  CHECK(is(after(mask, -start), {{0, 1, -2}, {3, -4, 5}}));
  CHECK(is(after(mask, {{7, 8, 9}}), {{7, 1, 9}, {3, 8, 5}}));
  CHECK(is(after(mask, {7, 8, 9}), {{7, 1, 8}, {3, 9, 5}}));
  CHECK(is(after(mask, {7}), {{7, 1, 7}, {3, 7, 5}}));
  CHECK(is(after({false, true}, {7, 8, 9}), {{0, 1, 2}, {7, 8, 9}}));
  CHECK(is(after({{false, true, false}}, {7, 8}), {{0, 7, 2}, {3, 8, 5}}));
  CHECK(is(after(start < 0, {}), start));

  auto t = start.clone();
  t.mutable_view().transpose().at(mask.transpose()) += {10, 20, 30};
  CHECK(is(t, {{10, 1, 32}, {3, 24, 5}}));
  t.at(start != 0) /= start;
  CHECK(is(t, {{10, 1, 16}, {1, 6, 1}}));
}

TEST_CASE("at names what does not fit, and then has written nothing") {
  Tensor<i8> t{{1, 2, 3}, {4, 5, 6}};
  const Tensor<i8> pair{1, 0};
  CHECK(WEFT_ERROR(ShapeError, t.at(0) = pair) == "at: shape [2] does not broadcast to [3]");
  CHECK(WEFT_ERROR(ShapeError, t.at(Tensor<bool>{true, true, true}) = 0) ==
        "at: the mask has shape [3], but needs the first sizes of [2, 3], or 1");
  CHECK(WEFT_ERROR(ShapeError, t.at(t > 2) += pair) ==
        "operator+=: the mask picks shape [4], but the value has [2]; to broadcast it, give it 2 "
        "axes");
  CHECK_THROWS_AS(t.at(2) = 0, IndexError);
  CHECK_THROWS_AS(t.at(0) = 300, ValueError);
  CHECK_THROWS_AS(t.at({Slice(), 0}) /= pair, ValueError);
  CHECK_THROWS_AS(t.at(t > 4) %= pair, ValueError);
  CHECK_THROWS_AS(t.mutable_view()[0].expand({2, 3}).at(t > 4) = pair, ValueError);
  auto row = t[1];
  CHECK_THROWS_AS(t.at({0, 0}) = std::move(row), ShapeError);
  CHECK(is(row, {4, 5, 6}));  // NOLINT(bugprone-use-after-move)
  CHECK(is(t, {{1, 2, 3}, {4, 5, 6}}));
}

TEST_CASE("at agrees with NumPy and with the reference") {
  const auto written = [](auto t, const auto& mask, const auto& other) {
    const Slice inner(1, -1);
    t.at({inner, ellipsis, Slice({}, {}, -2)}) +=
        t.slice({Slice(2, {}), ellipsis, Slice({}, {}, 2)});
    t.at(mask) *= other;
    t.at(mask) -= compress(other.flatten(0, mask.rank() - 1), 0, mask.flatten());
    return t;
  };
  Samples samples(17);
  for (const Shape& shape : {Shape{5, 7}, Shape{33, 2, 67}, Shape{3, 4, 5, 6}, Shape{301, 471}}) {
    const auto t = samples.tensor<float>(shape, Values::small);
    const auto other = samples.tensor<float>(shape, Values::small);
    const auto leading = detail::AxisSet::before(static_cast<int>(1 + samples.below(shape.rank())));
    const auto mask = samples.tensor<bool>(leading.pick(shape));
    CAPTURE(shape, mask.shape());
    CHECK(agrees(written, t, mask, other));
    check_numpy(
        "(x := a.copy(), i := np.s_[1:-1, ..., ::-2], x.__setitem__(i, x[i] + x[2:, ..., ::2]), "
        "x.__setitem__(b, x[b] * c[b] - c[b]))[0]",
        written(t, mask, other), {t, mask, other});
  }
}

TEST_CASE("at writes in place, whatever temporary slices its right side has") {
  auto t = ones<double>({500, 16});
  const double* const buffer = t.data();
  const auto inner = ones<double>({498, 14});
  const auto copy_row = [&] { t.at({1}) = t.slice({0}); };
  const auto decay_row = [&] { t.at({2}) = t.slice({1}) * 0.9; };
  const auto reduce_row = [&] { t.at(3) = t[2] / sum(t.view()[2]); };
  const auto add_inner = [&] { t.at({Slice(1, -1), Slice(1, -1)}) += inner; };
  copy_row(), decay_row(), reduce_row(), add_inner();
  CHECK(t.data() == buffer);
  CHECK(t(2, 0) == 0.9);
  CHECK(t(2, 1) == 1.9);
#if !defined(__CUDACC__)
  const auto mask = t > 0;
  CHECK(uncached_allocations_of(copy_row).calls == 0);
  CHECK(uncached_allocations_of(decay_row).calls == 1);
  CHECK(uncached_allocations_of(decay_row).bytes < 1000);
  CHECK(uncached_allocations_of(reduce_row).bytes < 1000);
  CHECK(uncached_allocations_of(add_inner).calls == 0);
  CHECK(uncached_allocations_of([&] { t.at(mask) *= 2; }).calls == 0);
  CHECK(uncached_allocations_of([&] { t.fill(0); }).calls == 0);
#endif
}

}  // namespace
}  // namespace weft::test
