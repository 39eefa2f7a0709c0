#include <algorithm>
#include <array>
#include <ranges>

#include "support/checks.hpp"

namespace weft::test {
namespace {

static_assert(std::is_trivially_copyable_v<View<float>>);

TEST_CASE("a view's reads and writes, inside and outside its shape") {
  std::array<int, 6> memory{1, 2, 3, 4, 5, 6};
  const View<int> v(memory.data(), {2, 3});
  CHECK(v.is_in_bounds({1, 2}));
  CHECK(v.read({1, 2}) == 6);
  CHECK(v.read_checked({1, 0}) == 4);
  CHECK(v.read_masked({0, 1}, -1) == 2);
  CHECK(v.read_unchecked({0, 2}) == 3);
  v.write({0, 0}, 10);
  CHECK(v.write_checked({0, 1}, 20));
  v(1, 1) = 50;

  const auto check_outside = [&](Position position) {
    CHECK_FALSE(v.is_in_bounds(position));
    CHECK_THROWS_AS(v.read(position), IndexError);
    CHECK_THROWS_AS(v.write(position, 0), IndexError);
    CHECK(v.read_checked(position) == 0);
    CHECK(v.read_masked(position, -1) == -1);
    CHECK_FALSE(v.write_checked(position, 0));
  };
  check_outside({2, 0});
  check_outside({0, 3});
  check_outside({1, -1});
  check_outside({highest<u64>, 0});
  check_outside({0});
  CHECK(memory == std::array{10, 20, 3, 4, 50, 6});
  CHECK(WEFT_ERROR(IndexError, v.read({1, -1})) ==
        "read: position [1, -1] is outside shape [2, 3]");

  const View<const int> turned = v.transpose().flip(0);
  CHECK(turned.read({0, 1}) == 6);
}

TEST_CASE("linear slices are inclusive and clamped") {
  const auto t = arange<int>(6).reshape({2, 3});
  const auto v = t.view();
  const auto values = [](std::span<const int> span) {
    return std::vector(span.begin(), span.end());
  };
  CHECK(v.as_linear_slice().size() == 6);
  CHECK(values(v.as_linear_slice(1, 3)) == std::vector{1, 2, 3});
  CHECK(values(v.as_linear_slice(-5, 0)) == std::vector{0});
  CHECK(values(v.as_linear_slice(4, highest<i64>)) == std::vector{4, 5});
  CHECK(v.as_linear_slice(3, 2).empty());
  CHECK(v.as_linear_slice(6, 9).empty());
  CHECK(View<int>().as_linear_slice().empty());
  CHECK_THROWS_AS(v.transpose().as_linear_slice(), ShapeError);
}

TEST_CASE("assign, fill and compound assignment write through a view") {
  auto t = zeros<int>({2, 3});
  const auto before = t;
  const auto v = t.mutable_view();
  v.slice({0}).fill(7);
  v.slice({Slice(), 2}).assign(Tensor<int>{1, 2});
  v.slice({1}) += 10;
  v.transpose() *= Tensor<int>{1, 2};
  v.slice({0}) -= v.slice({1});
  CHECK(is(t, {{-13, -13, -23}, {20, 20, 24}}));
  CHECK(is(before, zeros<int>({2, 3})));
  CHECK_THROWS_AS(v.assign(Tensor<int>{1, 2}), ShapeError);
  CHECK(WEFT_ERROR(ValueError, v.slice({0}).expand({2, 3}).fill(1)) ==
        "fill: the destination, of shape [2, 3] and strides [0, 1], overlaps itself");
  CHECK_THROWS_AS(v.unfold(1, 2, 1) += 1, ValueError);
}

TEST_CASE("writes through a view read their inputs first") {
  for (const int n : {5, 301}) {
    const auto original = arange<int>(n * n).reshape({n, n});
    auto t = original;
    t.mutable_view().assign(t.transpose());
    CHECK(is(t, original.transpose()));
    t.mutable_view() += t.transpose();
    CHECK(is(t, original + original.transpose()));

    auto line = original.flatten();
    const auto v = line.mutable_view();
    v.slice({Slice(1, {})}).assign(v.slice({Slice({}, -1)}));
    CHECK(is(line, maximum(original.flatten() - 1, 0)));
    v -= v.slice({2});
    CHECK(is(line, maximum(original.flatten() - 1, 0) - 1));
  }
}

static_assert(std::ranges::random_access_range<View<const float>> &&
              std::ranges::output_range<View<float>, float> &&
              std::ranges::borrowed_range<View<float>> && std::ranges::view<View<float>>);

TEST_CASE("a view is a range of its elements in row-major order") {
  sweep([](Samples& samples, const Shape& shape) {
    const auto t = samples.tensor<int>(shape);
    CAPTURE(shape, t.strides());
    const auto first = t.view().begin();
    CHECK(std::vector(first, first + t.size()) == t.to_vector());
    CHECK(t.view().end() - first == t.size());
  });

  Tensor<int> t{{5, 4, 3}, {2, 1, 0}};
  const auto v = t.mutable_view();
  std::ranges::sort(v.transpose());
  CHECK(is(t, {{0, 2, 4}, {1, 3, 5}}));
  for (int& element : v[{Slice(), 1}]) element = -element;
  CHECK(*std::ranges::min_element(v[1]) == -3);
  CHECK(std::ranges::empty(View<int>()));
}

TEST_CASE("a view can be read out") {
  Tensor<int> t{{1, 2}, {3, 4}};
  const auto v = t.mutable_view().transpose();
  CHECK(v[0][1].item() == 3);
  CHECK(v.to_vector() == std::vector{1, 3, 2, 4});
  const auto copies = {v[0].clone(), v[0].to(Cpu{}), v[0].to(Reference{}).to(Cpu{})};
  v.fill(0);
  for (const auto& copy : copies) CHECK(is(copy, {1, 3}));
}

}  // namespace
}  // namespace weft::test
