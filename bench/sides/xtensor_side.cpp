// The scoreboard in xtensor with xsimd, on tensors of fixed rank. Its argument is n.
// xtensor has no gather or scatter along an axis, and no `any` along one: `amax` stands in for
// that.

#define XTENSOR_USE_XSIMD

#include <xtensor/containers/xtensor.hpp>
#include <xtensor/core/xmath.hpp>
#include <xtensor/generators/xbuilder.hpp>
#include <xtensor/misc/xmanipulation.hpp>
#include <xtensor/misc/xsort.hpp>
#include <xtensor/views/xindex_view.hpp>
#include <xtensor/views/xview.hpp>

#include "harness.hpp"

namespace bench {
namespace {

template <class T, class Source, class... Sizes>
auto tensor_of(const std::vector<Source>& values, Sizes... sizes) {
  auto result = xt::xtensor<T, sizeof...(Sizes)>::from_shape({static_cast<std::size_t>(sizes)...});
  std::transform(values.begin(), values.end(), result.data(),
                 [](Source v) { return static_cast<T>(v); });
  return result;
}

/// The result of `argwhere`, seen as one run of numbers.
struct Coordinates {
  [[nodiscard]] const std::size_t* data() const { return pairs.front().data(); }
  [[nodiscard]] std::size_t size() const { return 2 * pairs.size(); }

  std::vector<std::array<std::size_t, 2>> pairs;
};

}  // namespace

void run_side(const std::vector<std::string>& arguments) {
  using Floats = xt::xtensor<float, 2>;
  using Bools = xt::xtensor<bool, 2>;
  constexpr auto now = xt::evaluation_strategy::immediate;

  const std::int64_t n = std::stoll(arguments[0]);
  const auto floats = [](Stream stream, std::int64_t rows, std::int64_t cols) {
    return tensor_of<float>(uniform(stream, rows * cols), rows, cols);
  };
  const auto x = floats(Stream::x, n, n);
  const auto y = floats(Stream::y, n, n);
  const auto row = floats(Stream::row, 1, n);
  const auto col = floats(Stream::col, n, 1);
  const auto x4 = floats(Stream::x4, n * n / 4, 4);
  const auto s4 = floats(Stream::s4, n * n / 4, 1);
  const auto k = tensor_of<int>(below(Stream::k, n * n, 1000), n, n);
  const auto l = tensor_of<int>(below(Stream::l, n * n, 1000), n, n);
  const auto m = tensor_of<bool>(below(Stream::m, n * n, 2), n, n);
  const auto m2 = tensor_of<bool>(below(Stream::m2, n * n, 2), n, n);
  const auto nothing = tensor_of<bool>(below(Stream::m, n * n, 1), n, n);
  const auto pick = below(Stream::pick, n, n);
  const auto img = tensor_of<std::uint8_t>(below(Stream::img, n * n * 3, 256), n, n, 3);
  const int by = divisor();

  Suite suite;
  suite.add("add", [&] { return Floats(x + y); });
  suite.add("add_row", [&] { return Floats(x + row); });
  suite.add("greater_scalar", [&] { return Bools(x > 0.5F); });
  suite.add("equal_i32", [&] { return Bools(xt::equal(k, l)); });
  suite.add("tad_rows", [&] { return Bools(x > col); });
  // Without the explicit broadcast, xtensor 0.27 with xsimd gives wrong values here.
  suite.add("tad_cols", [&] { return Bools(x > xt::broadcast(row, x.shape())); });
  suite.add("tad_short", [&] { return Bools(x4 > s4); });
  suite.add("bool_and", [&] { return Bools(m && m2); });
  suite.add("bool_to_f32", [&] { return Floats(xt::cast<float>(m)); });
  suite.add("mask_where", [&] { return Floats(xt::where(m, y, x)); });
  suite.add("mask_fill", [&] { return Floats(xt::where(m, 0.F, x)); });
  suite.add("mask_select", [&] { return xt::xtensor<float, 1>(xt::filter(x, m)); });
  suite.add("argwhere", [&] { return Coordinates{xt::argwhere(m)}; });
  suite.add("select_dim0", [&] { return Floats(xt::view(x, xt::keep(pick), xt::all())); });
  suite.add("cat_dim1", [&] { return Floats(xt::concatenate(xt::xtuple(x, y), 1)); });
  suite.add("slice_step2", [&] { return Floats(xt::view(x, xt::all(), xt::range(0, n, 2))); });
  suite.add("transpose", [&] { return Floats(xt::transpose(x)); });
  suite.add("hwc_to_chw", [&] {
    return xt::xtensor<std::uint8_t, 3>(xt::transpose(img, {2, 0, 1}));
  });
  suite.add("sum", [&] { return xt::sum(x, now); });
  suite.add("sum_dim0", [&] { return xt::sum(x, {0}, now); });
  suite.add("sum_dim1", [&] { return xt::sum(x, {1}, now); });
  suite.add("argmax_dim0", [&] { return xt::argmax(x, 0); });
  suite.add("argmax_dim1", [&] { return xt::argmax(x, 1); });
  suite.add("any_dim1", [&] { return xt::amax(nothing, {1}, now); });
  suite.add("count", [&] { return xt::sum<int>(m, now); });
  suite.add("div_scalar_i32", [&] { return xt::xtensor<int, 2>(k / by); });
  suite.add("exp", [&] { return Floats(xt::exp(x)); });
  suite.add("fused_chain", [&] { return Floats(xt::where(x > 0.5F, x * y + 1.F, y)); });
  suite.run();
}

}  // namespace bench
