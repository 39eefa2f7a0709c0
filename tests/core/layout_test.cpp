
#include "support/checks.hpp"

namespace weft::test {
namespace {

TEST_CASE("layout ops share the buffer") {
  const Tensor<int> t{{1, 2, 3}, {4, 5, 6}};
  CHECK(is(t.transpose(), {{1, 4}, {2, 5}, {3, 6}}));
  CHECK(is(t.unsqueeze(-1).swap_dims(0, 2), {{{1, 4}, {2, 5}, {3, 6}}}));
  CHECK(is(t.unsqueeze(1).permute({2, -3, 1}), {{{1}, {4}}, {{2}, {5}}, {{3}, {6}}}));
  CHECK(is(t.unsqueeze(1).squeeze(1), t));
  CHECK(is(t.flip({0, 1}), {{6, 5, 4}, {3, 2, 1}}));
  CHECK(is(t.flip({}), t));
  CHECK(is(t.narrow(1, -2, 2), {{2, 3}, {5, 6}}));
  CHECK(is(t.narrow(0, 0, 1).expand({2, 1, 3}), {{{1, 2, 3}}, {{1, 2, 3}}}));
  CHECK(is(t.unfold(1, 2, 1), {{{1, 2}, {2, 3}}, {{4, 5}, {5, 6}}}));
  CHECK(is(t.unfold(0, 2, highest<i64>), {{{1, 4}, {2, 5}, {3, 6}}}));
  CHECK(origin_of(t.transpose().unsqueeze(0)) == t.data());
  CHECK(t.narrow(0, 1, 1).is_contiguous());
  CHECK_FALSE(t.narrow(1, 0, 2).is_contiguous());
  CHECK(t.narrow(1, 3, 0).flip(1).shape() == Shape{2, 0});
}

TEST_CASE("layout ops refuse what does not fit") {
  const auto t = zeros<int>({2, 3});
  CHECK(WEFT_ERROR(ShapeError, t.squeeze(0)) ==
        "squeeze: axis 0 of shape [2, 3] does not have size 1");
  CHECK_THROWS_AS(t.unsqueeze(3), IndexError);
  CHECK_THROWS_AS(Tensor<int>{1}.transpose(), IndexError);
  CHECK_THROWS_AS(t.permute({0}), IndexError);
  CHECK_THROWS_AS(t.permute({0, 0}), IndexError);
  CHECK_THROWS_AS(t.flip(-3), IndexError);
  CHECK_THROWS_AS(t.expand({4, 3}), ShapeError);
  CHECK_THROWS_AS(t.expand({3}), ShapeError);
  CHECK_THROWS_AS(t.unfold(1, 4, 1), ShapeError);
  CHECK_THROWS_AS(t.unfold(1, 2, 0), ValueError);
  CHECK_THROWS_AS(t.narrow(1, 2, 2), IndexError);
  CHECK_THROWS_AS(t.narrow(1, 1, highest<i64>), IndexError);
  CHECK_THROWS_AS(zeros<int>(std::vector<int>(max_rank, 1)).unsqueeze(0), ShapeError);
}

TEST_CASE("reshape copies only if it must") {
  const auto t = arange<int>(24).reshape({2, -1, 4});
  CHECK(t.shape() == Shape{2, 3, 4});
  CHECK(t.flatten().data() == t.data());
  CHECK(t.contiguous().data() == t.data());
  CHECK(t.clone().data() != t.data());

  const auto stepped = t.slice({ellipsis, Slice({}, {}, 2)});
  CHECK(stepped.reshape({3, 4}).strides() == Strides{8, 2});
  CHECK(origin_of(t.narrow(2, 0, 3).reshape({3, 2, 1, 3})) == t.data());
  CHECK(is(t.narrow(0, 0, 1).narrow(2, 0, 2).reshape({2, 3}), {{0, 1, 4}, {5, 8, 9}}));
  CHECK(zeros<int>({0, 3}).reshape({-1, 5}).shape() == Shape{0, 5});
  CHECK(Tensor<int>{7}.reshape({}).rank() == 0);

  CHECK(WEFT_ERROR(ShapeError, t.reshape({5, -1})) ==
        "reshape: shape [5, -1] cannot hold the 24 elements of shape [2, 3, 4]");
  CHECK_THROWS_AS(t.reshape({-1, -1}), ShapeError);
  CHECK_THROWS_AS(t.reshape({-2, -12}), ShapeError);
  CHECK_THROWS_AS(zeros<int>({0}).reshape({0, -1}), ShapeError);

  Samples samples;
  const std::vector<Shape> shapes{{24},       {4, 6},       {6, 4},    {2, 3, 4},
                                  {2, 1, 12}, {3, 2, 2, 2}, {1, 24, 1}};
  for (int round = 0; round < 20; ++round) {
    for (const Shape& from : shapes) {
      const auto source = samples.tensor<int>(from);
      for (const Shape& to : shapes) CHECK(source.reshape(to).to_vector() == source.to_vector());
    }
  }
}

TEST_CASE("slices follow NumPy") {
  const auto a = arange<int>(6);
  CHECK(arange<int>(7).slice({Slice(5, 2)}).shape() == Shape{0});
  CHECK(is(a.slice({Slice(1, 4, -1)}), Tensor<int>{}));
  CHECK(is(a.slice({Slice(4, 1, -1)}), {4, 3, 2}));
  CHECK(is(a.slice({Slice(3, {}, -1)}), {3, 2, 1, 0}));
  CHECK(is(a.slice({Slice({}, {}, -4)}), {5, 1}));
  CHECK(is(a.slice({Slice(-2, 100)}), {4, 5}));
  CHECK(is(a.slice({Slice(-100, -3, 2)}), {0, 2}));
  CHECK(is(a.slice({Slice(highest<i64>, lowest<i64>, lowest<i64>)}), {5}));
  CHECK(is(a.slice({Slice(0, {}, highest<i64>)}), {0}));

  const auto t = arange<int>(24).reshape({2, 3, 4});
  CHECK(is(t.slice({1, Slice(1, 3), -1}), {19, 23}));
  CHECK(is(t.slice({ellipsis, 0, new_axis}), {{{0}, {4}, {8}}, {{12}, {16}, {20}}}));
  CHECK(t.slice({new_axis, 0}).shape() == Shape{1, 3, 4});
  CHECK(t.slice({0, 0, ellipsis, 0}).rank() == 0);
  CHECK(is(t.slice(std::vector<SliceItem>{0, Slice(), std::size_t{1}}), {1, 5, 9}));

  CHECK(WEFT_ERROR(IndexError, t.slice({0, 3})) ==
        "slice: index 3 is out of range for axis 1 of size 3");
  CHECK_THROWS_AS(t.slice({0, 0, 0, 0}), IndexError);
  CHECK_THROWS_AS(t.slice({ellipsis, ellipsis}), IndexError);
  CHECK_THROWS_AS(t.slice({Slice(0, 1, 0)}), ValueError);
  STATIC_REQUIRE(!std::is_constructible_v<Slice, int>);
}

}  // namespace
}  // namespace weft::test
