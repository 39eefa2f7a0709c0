#include "grad/differences.hpp"

namespace weft::test::differences {

TEST_CASE("Layouts and copies have their gradients") {
  const Doubles a = drawn({3, 4, 5});
  CHECK(WEFT_SMOOTH(
      together(x[1], x[{Slice({}, {}, -2), new_axis, 2}], x.diagonal(1), x.narrow(2, 1, 3)), a));
  CHECK(WEFT_SMOOTH(together(x.permute({2, 0, 1}), x.flip({0, 2}).transpose(),
                             x.unsqueeze(1).expand({2, 3, 2, 4, 5})),
                    a));
  CHECK(WEFT_SMOOTH(
      together(x.unfold(2, 3, 1), x.unfold(1, 2, 2), x.unfold(1, 3, 1).unfold(2, 2, 1).flip(-1)),
      a));
  CHECK(WEFT_SMOOTH(together(x.reshape({6, 10}).transpose().reshape({4, -1}), x.clone(),
                             x.to(Cpu{}).to(x.device())),
                    a));
  CHECK(WEFT_SMOOTH(together(chunk(x, 2, 2)[1], split(x, 2, 1)[0], split_with_sizes(x, {1, 2})[1],
                             unstack(x, 2)[3]),
                    a));
  CHECK(WEFT_SMOOTH(
      together(std::get<1>(meshgrid(x[0], x[{1, 1}])), std::get<0>(broadcast_arrays(x[0], x))), a));
}

TEST_CASE("Joins, pads and repeats have their gradients") {
  const Doubles a = drawn({3, 4});
  const Doubles b = drawn({3, 2});
  CHECK(WEFT_SMOOTH(
      together(weft::cat({x, y, x.narrow(1, 0, 0), x}, 1), weft::stack(Point{x, x * x}, 1)), a, b));
  CHECK(WEFT_SMOOTH(together(roll(x, 1, 1), roll(x, -5), tile(x, {2, 1, 3}), repeat_dim(x, 0, 2)),
                    a));
  CHECK(WEFT_SMOOTH(together(repeat(x, 2, 1), repeat(x, {2, 0, 1}, 0), tril(x, -1), triu(x)), a));
  CHECK(WEFT_SMOOTH(together(diag(x, 1), diag(x[0], -2), pad(x, {{1, 0}, {2, 3}}, 5)), a));
  for (const Pad mode : {Pad::edge, Pad::reflect, Pad::symmetric, Pad::wrap})
    CHECK(WEFT_SMOOTH(pad(x, {{0, 2}, {9, 1}}, mode), a));
}

TEST_CASE("Reads at indices have their gradients") {
  const Doubles a = drawn({3, 4});
  const Tensor<i64> index{{0, -1, 0}, {2, 2, 1}, {3, 0, 0}};
  const Tensor<i64> wild{{0, 7}, {-1, 1}, {2, 2}};
  CHECK(WEFT_SMOOTH(
      together(gather(x, 1, index), select(x, 0, {2, 0, 2}), take(x, 1, index), take(x, index)),
      a));
  CHECK(WEFT_SMOOTH(
      together(gather(x, 1, wild, OutOfRange::clamp), gather(x, 1, wild, OutOfRange::drop)), a));
  CHECK(WEFT_SMOOTH(together(gather_nd(x, wild, OutOfRange::drop),
                             gather_nd(x.transpose(), index.narrow(1, 0, 1))),
                    a));
  CHECK(WEFT_SMOOTH(
      together(mask_select(x, x > 0), mask_select(x[0], x > 0), compress(x, 1, x[0] > 0)), a));
  CHECK(WEFT_SMOOTH(bincount(abs(index[0]), x[{Slice(), 0}], 4), a));
  const auto shuffled = [](const Doubles& t) {
    Philox random(1);
    return permutation(random, t);
  };
  CHECK(WEFT_SMOOTH(shuffled(x), a));
}

TEST_CASE("Writes at indices have their gradients") {
  const Doubles a = drawn({3, 4});
  const Doubles b = drawn({3, 3});
  const Tensor<i64> index{{0, -1, 0}, {2, 2, 2}, {3, 0, 1}};
  const Tensor<i64> wild{{0, 7, 0}, {-1, 1, 1}, {2, 2, 4}};
  CHECK(WEFT_SMOOTH(
      together(scatter(x, 1, index, y), scatter_add(x, 1, index, y), scatter(x, 1, index, 2)), a,
      b));
  CHECK(WEFT_SMOOTH(together(scatter_mul(x, 1, index, y), scatter_min(x, 1, index, y),
                             scatter_max(x, 1, index, y)),
                    a, b));
  for (const OutOfRange policy : {OutOfRange::clamp, OutOfRange::drop})
    CHECK(WEFT_SMOOTH(
        together(scatter(x, 1, wild, y[0], policy), scatter_add(x, 1, wild, y, policy)), a, b));
  CHECK(WEFT_SMOOTH(together(select_assign(x, 1, {3, 1, 3}, y), select_add(x, 1, {3, 1, 3}, y[0])),
                    a, b));
  const Tensor<i64> coordinates{{0, 1}, {2, 3}, {0, 1}};
  CHECK(WEFT_SMOOTH(together(scatter_nd(x, coordinates, y[0]),
                             scatter_nd_add(x, coordinates.narrow(1, 0, 1), y[{0, 0}])),
                    a, b));
  CHECK(WEFT_SMOOTH(slice_assign(x, {Slice(), Slice(1, 4)}, y[1]), a, b));
  const Tensor<i64> groups{0, 0, 1, 1, 2};
  CHECK(WEFT_SMOOTH(scatter_mul(x, 0, groups, y), Doubles({2, 3, 0}), Doubles({0, 5, 0, 0, 4})));
  CHECK(near(WEFT_GRADIENT(scatter_mul(ones<double>({1}), 0, Tensor<i64>{0, 0, 0}, x), 2, 0, 3),
             Doubles{0, 6, 0}, 0));
}

TEST_CASE("Writes in place have their gradients") {
  const Doubles a = drawn({4, 5}, 0.5, 1.5);
  const Doubles b = drawn({5}, 0.5, 1.5);
  const auto compound = [](Doubles t, const Doubles& row) {
    t += row;
    t *= t;
    t -= 1;
    t /= row;
    return t;
  };
  const auto in_parts = [](Doubles t, const Doubles& row) {
    const Doubles old = t;
    t.at(0) = row;
    t.at(1) += t[0] * t[2];
    t.at({Slice(), 1}) *= t[{Slice(), 2}];
    t.at(Slice(1, {})) -= t[Slice({}, -1)];
    t.at(3) /= row;
    t.at(2) = t[1];
    t.at({2, Slice(3, {})}) = 7;
    t.set({-1, 0}, 2);
    return t * old;
  };
  const auto masked = [](Doubles t, const Doubles& row) {
    const Tensor<bool> is_large = t > 1;
    t.at(is_large) *= row.unsqueeze(0);
    t.at(t < 0.7) = 0.25;
    t.at(is_large) = square(mask_select(t, is_large));
    t.at(Tensor<bool>{true, false, false, true}) += t.narrow(0, 1, 2);
    return t;
  };
  const auto into_constant = [](const Doubles& t, const Doubles& row) {
    Doubles rows = zeros<double>({6, 5});
    rows.at(0) = row;
    for (int i = 1; i < 5; ++i) rows.at(i) = sin(rows[i - 1]) + t[i - 1];
    Doubles cleared = t * 2;
    cleared.fill(1);
    return together(rows, cleared * t);
  };
  CHECK(WEFT_SMOOTH(compound(x, y), a, b));
  CHECK(WEFT_SMOOTH(in_parts(x, y), a, b));
  CHECK(WEFT_SMOOTH(masked(x, y), a, b));
  CHECK(WEFT_SMOOTH(into_constant(x, y), a, b));
}

TEST_CASE("A simulation has its gradient") {
  const auto diffused = [](Doubles u, const Doubles& rate) {
    const Slice in(1, -1);
    const Slice low({}, -2);
    const Slice high(2, {});
    for (int step = 0; step < 12; ++step) {
      u.at({in, in}) +=
          rate * (u[{low, in}] + u[{high, in}] + u[{in, low}] + u[{in, high}] - 4 * u[{in, in}]);
      u.at(0) = u[1];
    }
    return u;
  };
  CHECK(WEFT_SMOOTH(diffused(x, y), drawn({20, 37}), drawn({}, 0.1, 0.2)));
}

}  // namespace weft::test::differences
