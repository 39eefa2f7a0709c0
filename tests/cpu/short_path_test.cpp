// Few elements take scalar loops or dense copies in place of a plan. These cases sit on both sides
// of each of those thresholds.

#include <thread>
#include <vector>

#include "support/checks.hpp"
#include "weft/linalg.hpp"

namespace weft::test {
namespace {

namespace tuning = detail::tuning;

std::vector<Shape> shapes_near_thresholds() {
  std::vector<Shape> shapes{{},     {1},    {3},    {1, 1}, {1, 5},
                            {5, 1}, {3, 3}, {2, 9}, {9, 2}, {2, 3, 2}};
  for (const i64 most : {tuning::few_elements, tuning::few_strided_elements,
                         tuning::short_path_elements, tuning::longest_scalar_line}) {
    shapes.insert(shapes.end(),
                  {{most}, {most + 1}, {most / 4, 4}, {4, most / 4 + 1}, {2, 2, most / 4}});
  }
  return shapes;
}

/// Calls `body` several times for each shape, so that it meets each kind of layout.
void for_few_elements(FunctionRef<void(Samples&, const Shape&)> body) {
  Samples samples;
  for (const Shape& shape : shapes_near_thresholds()) {
    CAPTURE(shape);
    for (int round = 0; round < 12; ++round) body(samples, shape);
  }
}

TEMPLATE_TEST_CASE("few elements are mapped and copied on any strides", "", u8, i16, float,
                   double) {
  for_few_elements([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<TestType>(shape);
    const auto b = samples.tensor<TestType>(samples.broadcastable_to(shape));
    CHECK(agrees([](const auto& x, const auto& y) { return y - x; }, a, b));
    CHECK(agrees([](const auto& x, const auto& y) { return x < y; }, a, b));
    CHECK(agrees([](const auto& x) { return x.clone(); }, a));
    // The sine is too costly for a scalar loop, so the vector kernel gets dense copies.
    const auto angles = samples.tensor<float>(shape);
    CHECK(identical(sin(angles), sin(angles.clone())));
    if (shape.empty()) return;
    const auto update_flipped = [](auto x, const auto& y) {
      x.at(Slice({}, {}, -1)) -= y;
      return x;
    };
    CHECK(agrees(update_flipped, a, b));
  });
}

TEMPLATE_TEST_CASE("few elements are reduced over any axes", "", i16, float, double) {
  for_few_elements([](Samples& samples, const Shape& shape) {
    const auto a = samples.tensor<TestType>(shape, Values::small);
    const auto b = samples.tensor<TestType>(samples.broadcastable_to(shape), Values::units);
    const std::vector<int> axes = samples.axes(shape.rank());
    const auto products = [&](const auto& x, const auto& y) {
      return fuse_sum(
          axes, [](auto p, auto q) { return p * q; }, x, y);
    };
    CHECK(has_same_sums(products, a, b));
    CHECK(has_same_sums([&](const auto& x) { return sum(x, axes, keepdims); }, a));
    CHECK(has_same_sums([&](const auto& x) { return max(x, axes); },
                        samples.tensor<TestType>(shape)));
  });
}

TEMPLATE_TEST_CASE("tiny products take matrices and vectors on any strides", "", float, double,
                   i32) {
  Samples samples;
  for (i64 cols = 1; cols <= tuning::tiny_matrix_side + 1; ++cols) {
    for (int round = 0; round < 12; ++round) {
      const i64 rows = 1 + samples.below(tuning::tiny_matrix_side + 1);
      const i64 depth = 1 + samples.below(tuning::tiny_matrix_side + 1);
      CAPTURE(rows, depth, cols);
      const auto small = [&](const Shape& shape) {
        return samples.tensor<TestType>(shape, Values::small);
      };
      CHECK(has_same_sums(WEFT_OP(matmul), small({rows, depth}), small({depth, cols})));
      CHECK(has_same_sums(WEFT_OP(matmul), small({rows, depth}), small({depth})));
      CHECK(has_same_sums(WEFT_OP(matmul), small({depth}), small({depth, cols})));
      CHECK(has_same_sums(WEFT_OP(matmul), small({1, rows, depth}), small({depth, cols})));
      CHECK(has_same_sums(WEFT_OP(matmul), small({5, rows, depth}), small({5, depth, cols})));
      CHECK(has_same_sums(WEFT_OP(cross), small({rows, 3}), small({3})));
    }
  }
}

TEST_CASE("a slice that was counted by one thread can end in another") {
  Tensor<float> whole{{1, 2}, {3, 4}};
  const float* const memory = whole.data();
  std::vector<Tensor<float>> rows(1000, whole[1]);
  std::thread other([taken = std::move(rows)]() mutable { taken.clear(); });
  for (int i = 0; i < 1000; ++i) REQUIRE(whole[0](1) == 2);
  other.join();
  whole.set({0, 0}, 5);
  CHECK(whole.data() == memory);
}

}  // namespace
}  // namespace weft::test
