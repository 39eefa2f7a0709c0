#include <array>
#include <iterator>
#include <list>
#include <memory>
#include <span>
#include <sstream>

#include "support/checks.hpp"

namespace weft::test {
namespace {

TEST_CASE("filled tensors") {
  CHECK(is(zeros<float>({2, 1}), {{0}, {0}}));
  CHECK(is(ones<bool>({2}), {true, true}));
  CHECK(is(full<u8>({std::size_t{1}, short{2}}, 7), {{7, 7}}));
  CHECK(full<double>({}, 2).rank() == 0);
  CHECK(empty<int>(std::vector<std::size_t>{2, 3}).shape() == Shape{2, 3});
  CHECK(is(eye<int>(3), {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}));
  CHECK(eye<int>(0).shape() == Shape{0, 0});
  CHECK(identical(eye<int>(3, Reference{}), eye<int>(3)));

  const Tensor<int> t{{1, 2}};
  CHECK(is(zeros_like(t), {{0, 0}}));
  CHECK(is(ones_like(t.transpose()), {{1}, {1}}));
  CHECK(is(full_like(t, 5), {{5, 5}}));
  CHECK(empty_like(t).shape() == t.shape());
  CHECK(ones_like(t, Reference{2}).device().ordinal == 2);
  CHECK(zeros_like(t.to(Reference{3})).device().ordinal == 3);
  CHECK_THROWS_AS(full<u8>({1}, 256), ValueError);
}

TEST_CASE("empty bools are false, even in a reused block") {
  static_cast<void>(full<u8>({1000}, 255));
  CHECK(is(empty<bool>({1000}), zeros<bool>({1000})));
}

TEST_CASE("a bad shape is refused before anything is allocated") {
  CHECK(WEFT_ERROR(ShapeError, zeros<int>({2, -1})) == "zeros: shape [2, -1] has a negative size");
  CHECK(WEFT_ERROR(ShapeError, empty<double>({i64{1} << 31, i64{1} << 31})) ==
        "empty: the byte count of shape [2147483648, 2147483648] overflows");
  CHECK(WEFT_ERROR(ShapeError, ones<int>(std::vector<int>(13, 1))) ==
        "shape: rank 13 is over the limit of 12");
  CHECK_THROWS_AS(zeros<u8>({highest<u64>}), ShapeError);
  CHECK_THROWS_AS(zeros<u8>({0, highest<i64>, 4}), ShapeError);
  CHECK_THROWS_AS(eye<int>(-1), ShapeError);
  const auto line = zeros<u8>({1}).expand({i64{1} << 40});
  CHECK_THROWS_AS(line + line.unsqueeze(1), ShapeError);
}

TEST_CASE("arange") {
  CHECK(is(arange<int>(4), {0, 1, 2, 3}));
  CHECK(is(arange<int>(-2, 1), {-2, -1, 0}));
  CHECK(is(arange<u8>(9, -1, -4), {9, 5, 1}));
  CHECK(is(arange<float>(0, 1, 0.25), {0, 0.25, 0.5, 0.75}));
  CHECK(is(arange<i64>(lowest<i64>, highest<i64>, highest<i64>),
           {lowest<i64>, -1, highest<i64> - 1}));
  CHECK(is(arange<u64>(highest<u64> - 1, highest<u64>), {highest<u64> - 1}));
  CHECK(arange<u8>(256)(255) == 255);
  CHECK(arange<int>(5, 2).shape() == Shape{0});
  CHECK(arange<double>(5, 2).shape() == Shape{0});
  CHECK(identical(arange<int>(1, 100, Reference{}), arange<int>(1, 100)));
  for (const int count : {1, 2, 15, 16, 17, 100003}) {
    std::vector<int> expected{5};
    while (std::ssize(expected) < count) expected.push_back(expected.back() + 3);
    CHECK(arange<int>(5, 5 + 3 * count, 3).to_vector() == expected);
  }
  CHECK(WEFT_ERROR(ValueError, arange<u8>(257)) == "arange: the scalar 256 does not fit uint8");
  CHECK_THROWS_AS(arange<int>(0, 5, 0), ValueError);
  CHECK_THROWS_AS(arange<float>(infinity), ValueError);
  CHECK_THROWS_AS(arange<double>(1e300), ShapeError);
}

#if !defined(__CUDACC__)
TEST_CASE("from_data adopts a vector and copies other ranges") {
  std::vector<float> values{1, 2, 3, 4};
  const float* const address = values.data();
  CHECK(from_data(values, {4}).data() != address);
  CHECK(WEFT_ERROR(ShapeError, from_data(std::move(values), {3})) ==
        "from_data: shape [3] needs 3 elements, but 4 are given");
  auto adopted = from_data(std::move(values), {2, 2});  // NOLINT(bugprone-use-after-move)
  adopted += 1;
  CHECK(adopted.data() == address);
  CHECK(is(adopted, {{2, 3}, {4, 5}}));

  CHECK(is(from_data(std::vector<bool>{true, false}, {2}), {true, false}));
  CHECK(is(from_data(std::list<int>{1, 2}, {2, 1}), {{1}, {2}}));
  CHECK(from_data(std::vector<int>{}, {0, 3}).shape() == Shape{0, 3});
}

TEST_CASE("borrowed memory is never written") {
  std::array<int, 6> memory{1, 2, 3, 4, 5, 6};
  auto t = borrow(memory.data(), {2, 3});
  CHECK(t.data() == memory.data());
  CHECK(is(borrow(memory.data() + 5, {3}, {-2}), {6, 4, 2}));
  CHECK(is(borrow(View<int>(memory.data(), {2, 2}, {1, 2})), {{1, 3}, {2, 4}}));
  const auto detached = t.clone();
  t += 1;
  CHECK(is(borrow(memory.data(), {6}) * 2, {2, 4, 6, 8, 10, 12}));
  CHECK(memory == std::array{1, 2, 3, 4, 5, 6});
  memory[0] = 9;
  CHECK(detached(0, 0) == 1);

  CHECK_THROWS_AS(borrow(memory.data(), {2, 3}, {1}), ShapeError);
  CHECK_THROWS_AS(borrow(memory.data(), {2, 3}, {highest<i64>, 1}), ShapeError);
  CHECK_THROWS_AS(borrow<int>(nullptr, {1}), ValueError);
  CHECK(borrow<int>(nullptr, {0}).size() == 0);
}

TEST_CASE("an owner lives as long as any tensor derived from the borrow") {
  auto owner = std::make_shared<std::array<int, 2>>(std::array{1, 2});
  const std::weak_ptr<std::array<int, 2>> watch = owner;
  auto part = borrow(owner->data(), {2}, {1}, owner).narrow(0, 1, 1);
  owner.reset();
  CHECK(part.item() == 2);
  CHECK_FALSE(watch.expired());
  part += 1;
  CHECK(watch.expired());
}
#endif

TEST_CASE("a count or a container alone gives one axis") {
  const Tested device;
  CHECK(is(weft::zeros<int>(2, device), {0, 0}));
  CHECK(is(weft::ones<int>(std::size_t{1}, device), {1}));
  CHECK(is(weft::full<int>(2, 7, device), {7, 7}));
  CHECK(weft::empty<float>(0).shape() == Shape{0});
  CHECK(weft::zeros<float>({}).rank() == 0);
  CHECK(weft::full<float>({}, 1).rank() == 0);
  CHECK_THROWS_AS(weft::zeros<float>(-1), ShapeError);

  std::vector<int> values{1, 2, 3, 4};
  const int* const memory = values.data();
  CHECK(identical(weft::from_data(values), Tensor<int>{1, 2, 3, 4}));
  CHECK(identical(weft::from_data(std::vector{true, false}), Tensor<bool>{true, false}));
  struct ReadOnce {
    [[nodiscard]] auto begin() { return std::istream_iterator<int>(text); }
    [[nodiscard]] static auto end() { return std::istream_iterator<int>(); }
    std::istringstream text{"5 6"};
  };
  CHECK(identical(weft::from_data(ReadOnce{}), Tensor<int>{5, 6}));
  CHECK(borrow(std::span(values)).shape() == Shape{4});
  CHECK(borrow(std::span(values), {2, 2}).data() == memory);
  CHECK(WEFT_ERROR(ShapeError, borrow(std::span<const int>(values), {5})) ==
        "borrow: shape [5] needs 5 elements, but 4 are given");
  const auto adopted = weft::from_data(std::move(values));
  CHECK(adopted.data() == memory);
}

TEST_CASE("ranges of complex numbers") {
  CHECK(is(arange<c64>(1, 2, 0.5), {1, 1.5}));
  CHECK(is(linspace<c128>(1, c64(0, 2), 3), {1, c128(0.5, 1), c128(0, 2)}));
}

}  // namespace
}  // namespace weft::test
