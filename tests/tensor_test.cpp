#include <numeric>
#include <ranges>
#include <thread>

#include "support/checks.hpp"
#include "support/numpy.hpp"

namespace weft::test {
namespace {

static_assert(std::ranges::random_access_range<Tensor<float, Cpu>>);
static_assert(!std::is_constructible_v<Tensor<float>, Shape>);
static_assert(std::is_nothrow_move_constructible_v<Tensor<float>>);

template <class T>
concept AssignsToTemporary = requires(T t) {
  t.flip(0) = t;
};
template <class T>
concept AddsToTemporary = requires(T t) {
  t.flip(0) += t;
};
template <class T>
concept AssignsToElement = requires(T t) {
  t(0) = 1;
};
static_assert(!AssignsToTemporary<Tensor<int>> && !AddsToTemporary<Tensor<int>> &&
              !AssignsToElement<Tensor<int>>);
static_assert(AddsToTemporary<View<int>> && !AddsToTemporary<View<const int>>);

TEST_CASE("literals nest to any rank") {
  CHECK(Tensor<int>{}.shape() == Shape{0});
  CHECK(Tensor<int>{5}.shape() == Shape{1});
  CHECK(Tensor<int>{{1}, {2}}.shape() == Shape{2, 1});
  CHECK(Tensor<int>{{1, 2}}.shape() == Shape{1, 2});
  CHECK(Tensor<int>{{}, {}}.shape() == Shape{2, 0});
  CHECK(Tensor<int>{{{{{7}}}}}.shape() == Shape{1, 1, 1, 1, 1});
  CHECK(Tensor<double>{{1, 2.5}, {3U, 4.5F}}.to_vector() == std::vector{1.0, 2.5, 3.0, 4.5});
  CHECK(Tensor<int, Reference>{1, 2}.to_vector() == std::vector{1, 2});
  CHECK(WEFT_ERROR(ShapeError, Tensor<int>{{1, 2}, {3}}) ==
        "Tensor: the list is ragged: an item at depth 1 does not fit shape [2, 2]");
  CHECK_THROWS_AS((Tensor<int>{1, {2}}), ShapeError);
  CHECK_THROWS_AS((Tensor<int>{{1}, 2}), ShapeError);
  CHECK_THROWS_AS(Tensor<i8>{128}, ValueError);
  CHECK_THROWS_AS(Tensor<bool>{2}, ValueError);
}

TEST_CASE("asking and reading") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  CHECK(t.rank() == 2);
  CHECK(t.size() == 6);
  CHECK(t.size(-1) == 3);
  CHECK(t.shape() == std::vector<i64>{2, 3});
  CHECK(t.strides() == Strides{3, 1});
  CHECK(t(1, 0) == 4);
  CHECK(t(-1, std::size_t{2}) == 6);
  CHECK(t.slice({0, 1})() == 2);
  CHECK(t.to(Cpu{}).data()[4] == 5);
  CHECK(reinterpret_cast<std::uintptr_t>(t.data()) % 64 == 0);
  const auto turned = t.transpose();
  const auto walked = on_host(turned);
  CHECK(std::vector(walked.begin(), walked.end()) == std::vector{1, 4, 2, 5, 3, 6});
  CHECK(turned.to_vector() == std::vector{1, 4, 2, 5, 3, 6});
  CHECK((t > 3).to_vector() == std::vector{false, false, false, true, true, true});

  CHECK(WEFT_ERROR(IndexError, t(2, 0)) ==
        "operator(): index 2 is out of range for axis 0 of size 2");
  CHECK_THROWS_AS(t(0), IndexError);
  CHECK_THROWS_AS(t(0, highest<u64>), IndexError);
  CHECK_THROWS_AS(t.size(2), IndexError);
  CHECK_THROWS_AS(t.shape()[2], IndexError);
  CHECK_THROWS_AS(turned.data(), ShapeError);
  CHECK_THROWS_AS(t.item(), ShapeError);
  CHECK_THROWS_AS(static_cast<bool>(t > 0), ShapeError);
  CHECK_THROWS_AS(static_cast<bool>(Tensor<bool>{}), ShapeError);
}

TEST_CASE("a write never shows in another tensor") {
  Tensor<int> a{{1, 2}, {3, 4}};
  const auto copy = a;
  auto column = a.slice({Slice(), 1});
  CHECK(copy.data() == a.data());
  a.set({0, 1}, 9);
  column.set({-1}, 8);
  CHECK(is(a, {{1, 9}, {3, 4}}));
  CHECK(is(copy, {{1, 2}, {3, 4}}));
  CHECK(is(column, {2, 8}));

  auto expanded = Tensor<int>{1}.expand({3});
  expanded.set({0}, 2);
  CHECK(is(expanded, {2, 1, 1}));

  const int* const buffer = a.data();
  a.set({0, 0}, 0);
  CHECK(a.mutable_view().data() == buffer);
  CHECK_THROWS_AS(a.set({2, 0}, 1), IndexError);
}

TEST_CASE("a moved-from tensor has shape [0]") {
  Tensor<int> a{1, 2};
  Tensor<int> b = std::move(a);
  CHECK(a.shape() == Shape{0});  // NOLINT(bugprone-use-after-move)
  a = std::move(b);
  CHECK(b.shape() == Shape{0});  // NOLINT(bugprone-use-after-move)
  Tensor<int>& same = a;
  a = std::move(same);
  CHECK(is(a, {1, 2}));
}

TEST_CASE("threads may write to tensors that share a buffer") {
  const auto shared = zeros<int>({1000});
  std::vector<Tensor<int>> copies(4, shared);
  std::vector<std::thread> threads;
  threads.reserve(copies.size());
  for (auto& copy : copies) {
    threads.emplace_back([&] {
      for (int i = 0; i < 100; ++i) copy += shared + 1;
    });
  }
  for (auto& thread : threads) thread.join();
  for (const auto& copy : copies) CHECK(is(copy, full<int>({1000}, 100)));
  CHECK(is(shared, zeros<int>({1000})));
}

TEMPLATE_TEST_CASE("copies between layouts agree with the reference", "", WEFT_SIZES) {
  sweep(
      [](Samples& samples, const Shape& shape) {
        const auto t = samples.tensor<TestType>(shape);
        CAPTURE(t.strides());
        CHECK(agrees([](const auto& x) { return x.clone(); }, t));
        CHECK(identical(t.flatten().reshape(shape), t));
      },
      30);
}

TEST_CASE("results large enough to be streamed are right") {
  for (const i64 side : {2112, 2111}) {
    const auto t = arange<int>(side * side).reshape({side, side});
    const auto row = t.narrow(0, 1, 1);
    CHECK(identical(t.transpose().clone(), t.transpose()));
    CHECK(identical(t.flip(0).clone(), t.flip(0)));
    CHECK(identical(t.flip(1).clone(), t.flip(1)));
    CHECK(identical(row.transpose().expand(t.shape()).clone(), row.transpose().expand(t.shape())));
    CHECK(identical(select(t, 0, arange<int>(side - 1, -1, -1)), t.flip(0)));
    CHECK(is_each(t - row, std::minus{}, t, row));
    CHECK(is_each(t - t.transpose(), std::minus{}, t, t.transpose()));
    const auto turned = t.transpose();
    CHECK(is_each(turned - turned.flip(1), std::minus{}, turned, turned.flip(1)));
  }
}

TEST_CASE("tensors move between devices") {
  const auto t = arange<int>(6).reshape({2, 3}).transpose();
  const auto there = t.to(Reference{1});
  CHECK(is(there.flip(0).to(Reference{2}).to(Tested{}), t.flip(0)));
  CHECK(there.to(Reference{1}).data() == there.data());
  CHECK(origin_of(t.to(Tested{})) == t.view().data());
  CHECK(WEFT_ERROR(DeviceError, there + t.to(Reference{2})) ==
        "operator+: the operands are on different devices");
}

TEST_CASE("AnyTensor holds any element type") {
  const auto t = Tensor<i16, Cpu>{{1, 2}, {3, 4}}.transpose();
  const AnyTensor held = t;
  CHECK(held.dtype() == DType::int16);
  CHECK(held.shape() == Shape{2, 2});
  CHECK(origin_of(held.as<i16>()) == t.view().data());
  CHECK(identical(held.cast<double>(), Tensor<double>{{1, 3}, {2, 4}}));
  CHECK(held.visit([](const auto& typed) { return sizeof(typed(0, 0)); }) == 2);
  CHECK(WEFT_ERROR(ValueError, held.as<float>()) == "as: the tensor holds int16, not float32");
  CHECK(AnyTensor(Tensor<long long, Cpu>{5}).as<long long>().item() == 5);
  STATIC_REQUIRE(dtype_of<long long> == DType::int64);
  STATIC_REQUIRE(dtype_of<unsigned short> == DType::uint16);
}

TEST_CASE("sizes, empty, and slices without braces") {
  const auto x = arange<int>(6).reshape({2, 3});
  const auto [height, width] = x.sizes<2>();
  CHECK(Shape{height, width} == x.shape());
  CHECK(WEFT_ERROR(ShapeError, x.sizes<3>()) == "sizes: shape [2, 3] does not have rank 3");
  CHECK(x.slice(Slice(1, 1)).empty());
  CHECK_FALSE(x[0][0].empty());
  CHECK(is(x[-1], {3, 4, 5}));
  CHECK(x[1].data() == x.data() + 3);
  CHECK(x[std::size_t{1}][2].item() == 5);
  CHECK(is(x[{Slice(), 1}], {1, 4}));
  CHECK(is(x.slice(0), x.slice({0})));
  CHECK(is(x.slice(Slice(0, 1)), {{0, 1, 2}}));
  CHECK(x.slice(new_axis).shape() == Shape{1, 2, 3});
  CHECK(is(x.slice({}), x));
  CHECK_THROWS_AS(x[2], IndexError);
  CHECK_THROWS_AS(x[0][0][0], IndexError);
}

TEST_CASE("flatten of some axes, and squeeze of all") {
  const auto x = arange<int>(24).reshape({2, 1, 3, 4, 1});
  CHECK(x.flatten(2).shape() == Shape{2, 1, 12});
  CHECK(x.flatten(0, -3).shape() == Shape{6, 4, 1});
  CHECK(x.flatten(1, 1).data() == x.data());
  CHECK(is(x.swap_dims(2, 3).flatten(1).flatten(), x.swap_dims(2, 3).flatten()));
  CHECK(zeros<int>({0, 2, 3}).flatten(1).shape() == Shape{0, 6});
  CHECK(zeros<int>({}).flatten(0).shape() == Shape{1});
  CHECK(WEFT_ERROR(IndexError, x.flatten(-1, 1)) == "flatten: axis 4 comes after axis 1");
  CHECK(is(x.squeeze(), x.reshape({2, 3, 4})));
  CHECK(zeros<int>({1, 1}).squeeze().rank() == 0);
  CHECK(zeros<int>({1, 0}).squeeze().shape() == Shape{0});
}

TEST_CASE("diagonal shares the buffer, and agrees with NumPy") {
  Samples samples(5);
  for (const Shape& shape : {Shape{4, 4}, Shape{3, 7}, Shape{2, 3, 6, 2}, Shape{2, 0, 3}}) {
    const auto t = samples.tensor<int>(shape);
    for (const int k : {-9, -1, 0, 2})
      check_numpy("np.linalg.diagonal(a, offset=" + std::to_string(k) + ")", t.diagonal(k), {t});
  }
  auto t = zeros<int>({2, 3});
  t.mutable_view().diagonal(1).fill(1);
  CHECK(is(t, {{0, 1, 0}, {0, 0, 1}}));
  CHECK(origin_of(t.diagonal()) == t.data());
  CHECK(t.diagonal(lowest<i64>).empty());
  CHECK(WEFT_ERROR(ShapeError, t[0].diagonal()) == "diagonal: shape [3] has no rows and columns");
}

TEST_CASE("fill never shows in another tensor") {
  const Tensor<i8> source{1, 2};
  auto t = source.expand({2, 2});
  CHECK_THROWS_AS(t.fill(300), ValueError);
  CHECK(is(t, {{1, 2}, {1, 2}}));
  t.fill(7);
  CHECK(is(t, {{7, 7}, {7, 7}}));
  CHECK(is(source, {1, 2}));
}

}  // namespace
}  // namespace weft::test
