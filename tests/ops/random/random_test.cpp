#include <array>
#include <bit>
#include <cmath>
#include <numbers>
#include <vector>

#include "support/checks.hpp"

namespace weft::test {
namespace {

/// The four words at a counter.
std::array<u32, 4> block_at(std::array<u32, 4> counter, std::array<u32, 2> key) {
  const auto join = [](u64 low, u64 high) { return low | high << 32U; };
  const detail::PhiloxRounds rounds{join(key[0], key[1]), join(counter[2], counter[3])};
  const auto block = rounds(detail::Lane(join(counter[0], counter[1])));
  Philox generator(rounds.seed, rounds.stream);
  generator.discard(join(counter[0], counter[1]) - 70);
  CHECK(random_bits(generator, {100}, Tested{})(70) == block.low.value);
  return std::bit_cast<std::array<u32, 4>>(std::array{block.low.value, block.high.value});
}

// The known answers for philox4x32-10 that come with its authors' Random123 library.
TEST_CASE("Philox gives the published answers") {
  using Words = std::array<u32, 4>;
  CHECK(block_at({0, 0, 0, 0}, {0, 0}) == Words{0x6627e8d5, 0xe169c58d, 0xbc57ac4c, 0x9b00dbd8});
  CHECK(block_at({~0U, ~0U, ~0U, ~0U}, {~0U, ~0U}) ==
        Words{0x408f276d, 0x41c83b0e, 0xa20bc7c6, 0x6d5451fd});
  CHECK(block_at({0x243f6a88, 0x85a308d3, 0x13198a2e, 0x03707344}, {0xa4093822, 0x299f31d0}) ==
        Words{0xd16cfe09, 0x94fdcceb, 0x5001e420, 0x24126ea1});
}

TEST_CASE("a seed gives the same draws on any threads and devices, and in any pieces") {
  sweep([](Samples& samples, const Shape& shape) {
    Philox own(static_cast<u64>(samples.below(1000)), 3);
    Philox twin = own;
    CHECK(identical(uniform<float>(own, shape), uniform<float>(twin, shape, 0, 1, Reference{})));
    CHECK(identical(normal<double>(own, shape), normal<double>(twin, shape, 0, 1, Reference{})));
    CHECK(identical(integers<i8>(own, shape, -5, 128),
                    integers<i8>(twin, shape, -5, 128, Reference{})));
    CHECK(own == twin);
  });
  Philox whole(7);
  Philox pieces(7);
  const auto first = uniform<float>(pieces, {33});
  CHECK(is(cat({first, uniform<float>(pieces, {67})}), uniform<float>(whole, {100})));
  Philox other_stream(7, 1);
  CHECK(!any(first == uniform<float>(other_stream, {33})).item());
}

/// Whether the counts of the values 0, 1, 2 and so on are within five deviations of their shares.
bool follows(const Tensor<i64>& draws, const Tensor<double>& shares) {
  const auto expected = shares * static_cast<double>(draws.size());
  const auto counts = cast<double>(bincount(draws.flatten(), shares.size()));
  return all(abs(counts - expected) <= 5 * sqrt(expected)).item();
}

TEMPLATE_TEST_CASE("floats have their distributions", "", float, double) {
  using T = TestType;
  Philox random(11);
  const auto tenths = full<double>({10}, 0.1);
  CHECK(follows(cast<i64>(uniform<T>(random, {400000}, -5, 5) + 5), tenths));
  const auto bell = cast<double>(normal<T>(random, {400000}, 3, 2));
  const auto edges = arange<double>(-4, 4.5, 0.5);
  const auto below = (erf(edges / std::numbers::sqrt2) + 1) / 2;
  CHECK(follows(searchsorted(edges * 2 + 3, bell),
                diff(cat({Tensor<double>{0}, below, Tensor<double>{1}}))));
}

TEMPLATE_TEST_CASE("normal draws are the same in any pieces", "", bfloat16, float, double) {
  using T = TestType;
  // The second start is just before the position wraps.
  for (const u64 start : {u64{0}, ~u64{0} - 40}) {
    Philox whole(7);
    whole.discard(start);
    Philox pieces = whole;
    Philox twin = whole;
    std::vector<Tensor<T>> parts;
    for (const i64 count : {37, 63, 1, 0, 2, 3, 7, 5000, 1, 300'001, 5001, 50, 50})
      parts.push_back(normal<T>(pieces, {count}, 1, 3));
    const auto joined = cat(parts);
    CHECK(identical(normal<T>(whole, joined.shape(), 1, 3), joined));
    CHECK(identical(joined, normal<T>(twin, joined.shape(), 1, 3, Reference{})));
    CHECK(whole == pieces);
  }
}

TEST_CASE("normal halves are the floats, rounded") {
  const auto drawn = []<class T>(T /*type*/) {
    Philox random(3);
    return normal<T>(random, {7, 143});
  };
  CHECK(identical(drawn(float16{}), cast<float16>(drawn(0.0F))));
  CHECK(identical(drawn(bfloat16{}), cast<bfloat16>(drawn(0.0F))));
}

/// Which of eight equally likely intervals each standard normal draw is in.
template <class T>
Tensor<i64> octiles(const Tensor<T>& draws) {
  return cast<i64>((erf(cast<double>(draws) / std::numbers::sqrt2) + 1) * 4);
}

/// Whether all pairs of two tensors' values, which are from 0 to 7, are equally common.
bool are_independent(const Tensor<i64>& a, const Tensor<i64>& b) {
  return follows(a * 8 + b, full<double>({64}, 1.0 / 64));
}

TEMPLATE_TEST_CASE("the normal draws of one block are independent", "", float, double) {
  Philox random(23);
  const auto draws = octiles(normal<TestType>(random, {100000, 5})).flatten();
  const auto columns = draws.unfold(0, 5, 4).transpose();
  for (i64 i = 1; i < 5; ++i) {
    for (i64 j = 0; j < i; ++j) CHECK(are_independent(columns[i], columns[j]));
  }
}

TEST_CASE("a normal draw shares no block with its neighbours of other kinds") {
  // Each kind is drawn at every position, and compared at those that a block could span.
  const auto drawn = [](auto draw) {
    Philox random(29);
    return draw(random, Shape{50000, 4}).transpose();
  };
  const std::array kinds{
      drawn(
          [](Philox& random, const Shape& shape) { return octiles(normal<float>(random, shape)); }),
      drawn([](Philox& random, const Shape& shape) {
        return octiles(normal<double>(random, shape));
      }),
      drawn([](Philox& random, const Shape& shape) { return integers<i64>(random, shape, 0, 8); })};
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    for (i64 i = 1; i < 4; ++i) {
      CHECK(are_independent(kinds[kind][0], kinds[(kind + 1) % kinds.size()][i]));
      CHECK(are_independent(kinds[kind][i], kinds[(kind + 1) % kinds.size()][0]));
    }
  }
}

TEMPLATE_TEST_CASE("normal draws reach far into the tails, and are finite", "", float, double) {
  using T = TestType;
  using Word = detail::Lane<detail::Unsigned<sizeof(T)>>;
  const auto radius = [](Word word) {
    const auto pair = detail::Normal<T>{0, 1}.pair_of(word, word);
    return std::hypot(double{pair[0].value}, double{pair[1].value});
  };
  constexpr int bits = detail::bit_width_of<T>;
  CHECK(std::abs(radius(Word(0)) - std::sqrt(2 * bits * std::numbers::ln2)) < 1e-5);
  CHECK(radius(Word(0) - 1) < 1e-4);
}

TEST_CASE("a uniform draw never reaches its upper bound") {
  Philox random(13);
  CHECK(float{max(uniform<bfloat16>(random, {100000})).item()} == 1 - 0x1p-8F);
  CHECK(float{max(uniform<float16>(random, {100000}, -3, -2)).item()} < -2);
  CHECK(max(uniform<float>(random, {100000}, 1e7, 1e7 + 2)).item() == 1e7F + 1);
  CHECK(is(uniform<float>(random, {1}, 2, 2), {2}));
}

TEST_CASE("integers, bools and categories have their distributions") {
  Philox random(17);
  CHECK(follows(integers<i64>(random, {100000}, -3, 4) + 3, full<double>({7}, 1.0 / 7)));
  CHECK(follows(cast<i64>(integers<u8>(random, {100000}, 0, 256)), full<double>({256}, 1.0 / 256)));
  CHECK(follows(cast<i64>(integers<u64>(random, {100000}, 0, u64{3} << 62U) % 3),
                full<double>({3}, 1.0 / 3)));
  CHECK(follows(cast<i64>(bernoulli(random, {100000}, 0.3, Tested{})), {0.7, 0.3}));
  const auto flips =
      cast<i64>(bernoulli(random, Tensor<float>{{0}, {0.25}, {1}}.expand({3, 50000})));
  CHECK(follows(flips.slice({0}), {1, 0}));
  CHECK(follows(flips.slice({1}), {0.75, 0.25}));
  CHECK(follows(flips.slice({2}), {0, 1}));
  const Tensor<float> weights{{0, 1, 0, 3, 0}, {2, 2, 2, 2, 2}};
  const auto picks = categorical(random, weights, 50000);
  CHECK(follows(picks.slice({0}), {0, 0.25, 0, 0.75, 0}));
  CHECK(follows(picks.slice({1}), full<double>({5}, 0.2)));
  CHECK(is(categorical(random, Tensor<int>{{0, 4}, {1, 0}}), {1, 0}));
}

TEST_CASE("a bad argument leaves the generator where it was") {
  Philox random(19);
  CHECK(WEFT_ERROR(ValueError, uniform<float>(random, {1}, 2, 1)) ==
        "uniform: there is no finite range of float32 from 2 to 1");
  CHECK(WEFT_ERROR(ValueError, uniform<float16>(random, {1}, 0, 1e6)) ==
        "uniform: there is no finite range of float16 from 0 to 1e+06");
  CHECK(WEFT_ERROR(ValueError, normal<float>(random, {1}, 0, -1)) ==
        "normal: the deviation -1 is not 0 or more");
  CHECK(WEFT_ERROR(ValueError, integers<int>(random, {1}, 3, 3)) ==
        "integers: there are none from 3 up to 3");
  CHECK(WEFT_ERROR(ValueError, integers<u8>(random, {1}, 0, 257)) ==
        "integers: the scalar 256 does not fit uint8");
  CHECK(WEFT_ERROR(ValueError, bernoulli(random, {1}, 1.5)) ==
        "bernoulli: the probability 1.5 is not from 0 to 1");
  CHECK(WEFT_ERROR(ValueError, bernoulli(random, Tensor<float>{not_a_number})) ==
        "bernoulli: a probability is not from 0 to 1");
  CHECK(WEFT_ERROR(ShapeError, normal<float>(random, {-1})) ==
        "normal: shape [-1] has a negative size");
  CHECK(WEFT_ERROR(ShapeError, uniform<float>(random, {-1})) ==
        "uniform: shape [-1] has a negative size");
  for (const auto& weights : {Tensor<float>{0, 0}, Tensor<float>{2, -1}, Tensor<float>{1, infinity},
                              Tensor<float>{not_a_number}}) {
    CHECK(WEFT_ERROR(ValueError, categorical(random, weights)) ==
          "categorical: each line needs finite weights of 0 or more, and not all 0");
  }
  CHECK(WEFT_ERROR(ShapeError, categorical(random, Tensor<float>{})) ==
        "categorical: shape [0] has no categories");
  CHECK(WEFT_ERROR(ValueError, categorical(random, Tensor<float>{1}, -1)) ==
        "categorical: the count -1 is negative");
  CHECK(random == Philox(19));
}

}  // namespace
}  // namespace weft::test
