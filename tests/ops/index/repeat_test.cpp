#include <algorithm>
#include <array>
#include <random>

#include "support/numpy.hpp"

namespace weft::test {
namespace {

TEST_CASE("repeat, and pads that wrap or mirror, match NumPy") {
  Samples samples;
  Philox random(6);
  for (int round = 0; round < 12; ++round) {
    const ThreadCount threads(1 + round % 4);
    const Shape shape{1 + samples.below(5), 1 + samples.below(60), 1 + samples.below(90)};
    const int axis = round % 3;
    const auto x = samples.tensor<i16>(shape);
    const auto counts = integers<int>(random, {shape[axis]}, 0, round < 6 ? 3 : 14);
    const std::string along = ", " + std::to_string(axis) + ")";
    check_numpy("np.repeat(a, 3" + along, repeat(x, 3, axis), {x});
    check_numpy("np.repeat(a, b" + along, repeat(x, counts, axis), {x, counts});
    CHECK(agrees(WEFT_OP(repeat), x, counts, axis));
    const std::vector<PadWidth> widths{{17, 2}, {0, 5}, {3, 11}};
    const std::string padding = "np.pad(a, ((17, 2), (0, 5), (3, 11)), ";
    check_numpy(padding + "'wrap')", pad(x, widths, Pad::wrap), {x});
    check_numpy(padding + "'symmetric')", pad(x.view(), widths, Pad::symmetric), {x});
  }
}

TEST_CASE("repeat on literals") {
  const Tensor<i16> x{{1, 2}, {3, 4}};
  CHECK(is(repeat(x, 2), {1, 1, 2, 2, 3, 3, 4, 4}));
  CHECK(is(repeat(x.view(), {0, 2}, 0), {{3, 4}, {3, 4}}));
  CHECK(is(repeat(x, {2}, -1), {{1, 1, 2, 2}, {3, 3, 4, 4}}));
  CHECK(is(repeat(x, std::vector{1, 0, 0, 2}), {1, 4, 4}));
  CHECK(is(repeat(full<i16>({}, 7), 2), {7, 7}));
  CHECK(repeat(x, {0, 0}, 1).shape() == Shape{2, 0});
  CHECK(WEFT_ERROR(ValueError, repeat(x, {1, -1}, 0)) == "repeat: the count -1 is negative");
  CHECK(WEFT_ERROR(ShapeError, repeat(x, {1, 1})) ==
        "repeat: the counts have shape [2], but axis 0 of shape [4] needs [4] or [1]");
  CHECK(WEFT_ERROR(ShapeError, repeat(x, {highest<i64>, highest<i64>}, 0)) ==
        "repeat: the sum of the counts overflows");
}

TEST_CASE("shapes and tensors broadcast together") {
  CHECK(broadcast_shapes().empty());
  CHECK(broadcast_shapes({2, 1}, {3}, {}, Shape{0, 1, 1}) == Shape{0, 2, 3});
  CHECK(WEFT_ERROR(ShapeError, broadcast_shapes({2}, {3})) ==
        "broadcast_shapes: shapes [2] and [3] do not broadcast together");
  CHECK(WEFT_ERROR(ShapeError, broadcast_shapes({-2})) != "no error");
  const auto [rows, cols] = broadcast_arrays(Tensor<int>{{1}, {2}}, Tensor<float>{3, 4});
  CHECK(is(rows, {{1, 1}, {2, 2}}));
  CHECK(is(cols, {{3, 4}, {3, 4}}));
}

TEST_CASE("permutation draws every order equally often, and the same on every device") {
  Philox random(7);
  Philox again = random;
  const auto order = permutation(random, 5000, Tested{});
  CHECK(random.position() == 5000);
  CHECK(is(sort(order), arange<i64>(5000)));
  CHECK(identical(order, permutation(again, 5000, Reference{})));
  again = random;
  CHECK(is(permutation(random, order), select(order, 0, permutation(again, 5000, Tested{}))));
  CHECK(permutation(random, 0).shape() == Shape{0});
  CHECK(WEFT_ERROR(ValueError, permutation(random, -1)) == "permutation: the count -1 is negative");

  std::array<int, 9> seen{};
  for (int draw = 0; draw < 6000; ++draw) {
    const auto three = permutation(random, 3);
    ++seen.at(static_cast<std::size_t>(3 * three(0) + three(1)));
  }
  for (std::size_t i = 0; i < seen.size(); ++i)
    CHECK(std::abs(seen.at(i) - (i % 4 == 0 ? 0 : 1000)) < 100);
}

TEST_CASE("a Philox drives the standard library") {
  static_assert(std::uniform_random_bit_generator<Philox>);
  Philox random(8, 3);
  Philox again = random;
  CHECK(random_bits(again, {2}).to_vector() == std::vector{random(), random()});
  CHECK(random == again);
  const std::vector ordered = arange<int>(20).to_vector();
  std::vector shuffled = ordered;
  std::shuffle(shuffled.begin(), shuffled.end(), random);
  CHECK(shuffled != ordered);
  CHECK(std::is_permutation(shuffled.begin(), shuffled.end(), ordered.begin()));
}

}  // namespace
}  // namespace weft::test
