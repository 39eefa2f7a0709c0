#pragma once

// The scoreboard in weft, for any device.

#include <cstdint>
#include <weft/weft.hpp>

#include "random_bits.hpp"

namespace bench {

/// Adds the cases to `suite`, with the inputs from `make`, and calls `run` while those last.
template <class Cases, class Maker, class Run>
void run_scoreboard(Cases& suite, const Maker& make, std::int64_t n, int by, Run run) {
  using weft::Compare;
  using weft::Slice;
  const auto x = make.floats(Stream::x, {n, n});
  const auto y = make.floats(Stream::y, {n, n});
  const auto row = make.floats(Stream::row, {1, n});
  const auto col = make.floats(Stream::col, {n, 1});
  const auto x4 = make.floats(Stream::x4, {n * n / 4, 4});
  const auto s4 = make.floats(Stream::s4, {n * n / 4, 1});
  const auto k = make.template integers<std::int32_t>(Stream::k, {n, n}, 1000);
  const auto l = make.template integers<std::int32_t>(Stream::l, {n, n}, 1000);
  const auto m = make.template integers<bool>(Stream::m, {n, n}, 2);
  const auto m2 = make.template integers<bool>(Stream::m2, {n, n}, 2);
  const auto nothing = make.template integers<bool>(Stream::m, {n, n}, 1);
  const auto idx = make.template integers<std::int64_t>(Stream::idx, {n, n}, n);
  const auto pick = make.template integers<std::int64_t>(Stream::pick, {n}, n);
  const auto img = make.template integers<std::uint8_t>(Stream::img, {n, n, 3}, 256);

  suite.add("add", [&] { return x + y; });
  suite.add("add_row", [&] { return x + row; });
  suite.add("greater_scalar", [&] { return x > 0.5F; });
  suite.add("equal_i32", [&] { return k == l; });
  suite.add("tad_rows", [&] { return compare_along(x, {1}, col, Compare::greater); });
  suite.add("tad_cols", [&] { return compare_along(x, {0}, row, Compare::greater); });
  suite.add("tad_short", [&] { return compare_along(x4, {1}, s4, Compare::greater); });
  suite.add("bool_and", [&] { return m & m2; });
  suite.add("bool_to_f32", [&] { return cast<float>(m); });
  suite.add("mask_where", [&] { return mask_where(x, m, y); });
  suite.add("mask_fill", [&] { return mask_fill(x, m, 0.F); });
  suite.add("mask_select", [&] { return mask_select(x, m); });
  suite.add("argwhere", [&] { return argwhere(m); });
  suite.add("gather_dim1", [&] { return gather(x, 1, idx); });
  suite.add("scatter_add_dim1", [&] { return scatter_add(x, 1, idx, y); });
  suite.add("select_dim0", [&] { return select(x, 0, pick); });
  suite.add("select_add_dim0", [&] { return select_add(x, 0, pick, y); });
  suite.add("cat_dim1", [&] { return weft::cat({x, y}, 1); });
  suite.add("slice_step2", [&] { return x.slice({Slice(), Slice({}, {}, 2)}).contiguous(); });
  suite.add("transpose", [&] { return x.transpose().contiguous(); });
  suite.add("hwc_to_chw", [&] { return img.permute({2, 0, 1}).contiguous(); });
  suite.add("sum", [&] { return sum(x); });
  suite.add("sum_dim0", [&] { return sum(x, 0); });
  suite.add("sum_dim1", [&] { return sum(x, 1); });
  suite.add("argmax_dim0", [&] { return argmax(x, 0); });
  suite.add("argmax_dim1", [&] { return argmax(x, 1); });
  suite.add("any_dim1", [&] { return any(nothing, 1); });
  suite.add("count", [&] { return count_nonzero(m); });
  suite.add("div_scalar_i32", [&] { return k / by; });
  suite.add("exp", [&] { return exp(x); });
  suite.add("fused_chain", [&] {
    return fuse([](auto a, auto b) { return where(a > 0.5F, a * b + 1.F, b); }, x, y);
  });
  run();
}

}  // namespace bench
