#pragma once

// The job that screen.cpp and screen_mpi.cpp share.

#include <cstdint>
#include <functional>
#include <string>
#include <weft/weft.hpp>

namespace example {

using weft::Tensor;

struct Screening {
  /// The row and the column of each flagged cell.
  Tensor<std::int64_t> cells;
  /// For each column, the cells that are NaN or infinite.
  Tensor<std::int64_t> unusable;
};

/// Flags each cell that is more than `sigma` standard deviations from its column's mean. One that
/// is NaN or infinite is flagged too, and left out of the statistics. Where `table` is only some of
/// the rows, `overall` turns each of its column totals into that of all the rows.
template <class T, class D, class Overall = std::identity>
Screening screen(const Tensor<T, D>& table, double sigma, Overall overall = {}) {
  // Each cell becomes a double only as it is read, so the table is never copied.
  const auto value = [](auto cell) { return cast<double>(cell); };
  const auto square = [=](auto cell, auto mean) {
    return (value(cell) - mean) * (value(cell) - mean);
  };
  const auto is_usable = [](auto cell) { return isfinite(cell); };
  const auto if_usable = [=](auto term) {
    return
        [=](auto cell, auto... rest) { return where(is_usable(cell), term(cell, rest...), 0.0); };
  };

  // A cell that is not finite shows in its column's sum. Without one, none need be looked for.
  auto totals = sum<double>(table, 0);
  const bool has_gaps = !all(isfinite(totals)).item();
  if (has_gaps) totals = fuse_sum(0, if_usable(value), table);
  const auto usable = has_gaps
                          ? fuse_count(0, is_usable, table)
                          : weft::full<std::int64_t>(totals.shape(), table.size(0), table.device());
  const auto counts = cast<double>(maximum(overall(usable), 1));
  const auto means = overall(totals) / counts;
  const auto squares =
      has_gaps ? fuse_sum(0, if_usable(square), table, means) : fuse_sum(0, square, table, means);
  const auto limits = sigma * sqrt(overall(squares) / counts);

  // NaN fails every comparison, so asking which cells are within the limit catches it too.
  const auto is_flagged = [=](auto cell, auto mean, auto limit) {
    return !(abs(value(cell) - mean) <= limit);
  };
  return {argwhere(fuse(is_flagged, table, means, limits)).to(weft::Cpu{}),
          overall(table.size(0) - usable).to(weft::Cpu{})};
}

/// `screen` of a table of any type, on the CPU or on a device that is named at run time.
Screening screen_on_cpu(const weft::AnyTensor& table, double sigma);
Screening screen_on(const std::string& device, const weft::AnyTensor& table, double sigma);

}  // namespace example
