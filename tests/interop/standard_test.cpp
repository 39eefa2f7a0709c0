#include <array>
#include <ranges>
#include <string>

#include "support/checks.hpp"
#include "weft/interop/format.hpp"
#include "weft/interop/mdspan.hpp"

namespace weft::test {
namespace {

static_assert(std::ranges::random_access_range<Tensor<float>> &&
              std::ranges::sized_range<Tensor<float>>);
static_assert(std::ranges::random_access_range<Tads<float>> &&
              std::ranges::sized_range<Tads<float>>);
static_assert(!std::ranges::borrowed_range<Tensor<float>>);

TEST_CASE("tensors and TADs are ranges") {
  const auto t = Tensor<int>{{1, 5}, {4, 2}, {3, 9}}.transpose();
  CHECK(std::ranges::equal(t, std::array{1, 4, 3, 5, 2, 9}));
  CHECK(std::ranges::max_element(t) - t.begin() == 5);
  CHECK(is(from_data(t, {3, 2}), {{1, 4}, {3, 5}, {2, 9}}));
  const auto columns = tads(t, 0);
  CHECK(is(*std::ranges::find_if(columns, [](const auto& column) { return column(0) > column(1); }),
           {4, 2}));
  // Before version 16, clang cannot compile the views of libstdc++.
#if !defined(__clang__) || __clang_major__ >= 16
  const auto total = [](const Tensor<int>& column) { return sum(column).item(); };
  CHECK(std::ranges::equal(tads(t, 0) | std::views::reverse | std::views::transform(total),
                           std::array{12, 6, 6}));
  CHECK(is(from_data(t | std::views::filter([](int v) { return v % 2 == 0; }), {2}), {4, 2}));
#endif
}

TEST_CASE("printing has options for precision and elision") {
  const Tensor<double> x{1.0 / 3, 1234.5, 2, -1e-9 / 7, infinity};
  CHECK(to_string(x, {.precision = 3}) == "[0.333, 1230, 2, -1.43e-10, inf]");
  CHECK(to_string(Tensor<float>{0.1F}, {.precision = 30}) == "[0.1]");
  CHECK(to_string(arange<int>(10), {.threshold = 5, .edge_items = 2}) == "[0, 1, ..., 8, 9]");
  CHECK(to_string(arange<int>(2000), {.threshold = highest<i64>}).find("...") == std::string::npos);
  CHECK(WEFT_ERROR(ValueError, to_string(x, {.precision = -1})) ==
        "to_string: the precision -1 must be 0 or more, and the edge items 3 at least 1");
}

#if defined(__cpp_lib_format)
TEST_CASE("std::format applies its options to each element") {
  const Tensor<float> x{{0.5F, 12.345F}, {-1, 0.1F}};
  CHECK(std::format("{}", x) == to_string(x));
  CHECK(std::format("{:.1f}", x) == "[[ 0.5, 12.3],\n [-1.0,  0.1]]");
  CHECK(std::format("{:#x} {:d}", Tensor<u8>{255}, Tensor<bool>{true}) == "[0xff] [1]");
  const Tensor<float16> tenth{0.1};
  CHECK(std::format("{:.2f} {}", tenth.view(), float16(2)) == "[0.10] 2");
  CHECK(std::format("{} {:>8}", x.shape(), dtype_of<float>) == "[2, 2]  float32");
}
#endif

#if defined(__cpp_lib_mdspan)
TEST_CASE("views and mdspans share memory") {
  auto t = arange<int>(6).reshape({2, 3});
  const auto turned = as_mdspan<2>(t.mutable_view().transpose());
  turned[std::array{2, 0}] = 9;
  CHECK(is(t, {{0, 1, 9}, {3, 4, 5}}));
  CHECK(as_mdspan<2>(t).extent(1) == 3);
  CHECK(is(borrow(as_view(turned)), t.transpose()));
  const std::mdspan<const int, std::extents<int, 3, 2>, std::layout_left> columns(t.data());
  CHECK(is(borrow(as_view(columns)), t.transpose()));
  CHECK_THROWS_AS(as_mdspan<3>(t), ShapeError);
  CHECK_THROWS_AS(as_mdspan<2>(t.view().flip(0)), ShapeError);
  CHECK_THROWS_AS(as_mdspan<3>(t.view().expand({2, 2, 3})), ShapeError);
}
#endif

}  // namespace
}  // namespace weft::test
