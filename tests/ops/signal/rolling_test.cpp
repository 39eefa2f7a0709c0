#include "support/numpy.hpp"

namespace weft::test {
namespace {

std::string of_numpy_windows(const std::string& function, i64 window, int axis) {
  return "np." + function + "(np.lib.stride_tricks.sliding_window_view(a, " +
         std::to_string(window) + ", " + std::to_string(axis) + "), axis=-1)";
}

TEST_CASE("rolling reductions are those of NumPy's sliding windows") {
  Samples samples;
  Philox random(1);
  for (int round = 0; round < 24; ++round) {
    const ThreadCount threads(1 + round % 3);
    Shape shape{1 + samples.below(3), 1 + samples.below(12), 1 + samples.below(3)};
    const int axis = round % 3;
    shape[axis] = 1 + samples.below(300);
    const i64 window = 1 + samples.below(round % 2 == 0 ? shape[axis] : (shape[axis] + 7) / 8);
    CAPTURE(shape, axis, window);
    const auto x = normal<double>(random, shape).flip(round % 2);
    check_numpy(of_numpy_windows("mean", window, axis), rolling_mean(x, window, axis), {x}, 1e-14);
    check_numpy(of_numpy_windows("max", window, axis), rolling_max(x, window, axis), {x});
    check_numpy(of_numpy_windows("median", window, axis), rolling_median(x, window, axis), {x});
    const auto k = samples.tensor<i16>(shape);
    check_numpy(of_numpy_windows("min", window, axis), rolling_min(k, window, axis), {k});
    check_numpy(of_numpy_windows("mean", window, axis), rolling_mean(k, window, axis), {k});
    CHECK(agrees(WEFT_OP(rolling_mean), k, window, axis));
    CHECK(agrees(WEFT_OP(rolling_median), x, window, axis));
  }
}

TEST_CASE("rolling reductions cross tiles, and keep a NaN or an infinity to its own windows") {
  Samples samples;
  for (const Shape& shape : {Shape{40000, 1}, Shape{9000, 3}, Shape{500, 70}}) {
    const auto numbers = cast<double>(samples.tensor<i16>(shape, Values::small));
    const auto is_odd_one = [&] {
      return samples.tensor<bool>(shape, Values::sparse) & (numbers == 1);
    };
    const auto x =
        mask_fill(mask_fill(numbers, is_odd_one(), not_a_number), is_odd_one(), infinity);
    for (const i64 window : {1, 6, 9, 32, 33, 40}) {
      const ThreadCount threads(window % 2 == 0 ? 1 : 3);
      CAPTURE(shape, window);
      const auto windows = x.unfold(0, window, 1);
      CHECK(near(rolling_mean(x, window, 0), sum(windows, -1) / window, 0));
      CHECK(near(rolling_max(x, window, 0), max(windows, -1), 0));
      CHECK(near(rolling_median(x, window, 0), median(windows, -1), 0));
    }
  }
}

TEST_CASE("a long window of doubles keeps its digits") {
  for (const i64 lines : {1, 40}) {
    CHECK(near(rolling_mean(full<double>({20100, lines}, 0.1), 20000, 0),
               full<double>({101, lines}, 0.1), 1e-15));
  }
}

TEST_CASE("rolling reductions on literals") {
  const Tensor<float> x{1, 5, 3, 1e30F, 2, 4, 6};
  CHECK(is(rolling_mean(x, 2), {3, 4, 5e29F, 5e29F, 3, 5}));
  CHECK(is(rolling_mean(x.view(), 7), mean(x, 0, keepdims)));
  CHECK(rolling_mean(weft::cat({x, ones<float>({5000})}), 1000)(-1) == 1);
  CHECK(is(rolling_max(Tensor<bool>{true, false, false}, 2), {true, false}));
  CHECK(is(rolling_median(full<i64>({30}, highest<i64>), 20), full<double>({11}, highest<i64>)));
  CHECK(rolling_mean(zeros<float>({0, 5}), 2).shape() == Shape{0, 4});
  CHECK(WEFT_ERROR(ValueError, rolling_mean(x, 8)) ==
        "rolling_mean: the window is 8, but axis 0 of shape [7] allows 1 to 7");
  CHECK(WEFT_ERROR(ValueError, rolling_mean(x, 0)) != "no error");
  CHECK(WEFT_ERROR(IndexError, rolling_mean(ones<float>({}), 1)) ==
        "rolling_mean: axis -1 is out of range for rank 0");
}

}  // namespace
}  // namespace weft::test
