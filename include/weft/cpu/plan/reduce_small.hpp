#pragma once

#include <array>
#include <cstdint>
#include <cstring>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/plan/partials.hpp"
#include "weft/cpu/plan/short_path.hpp"
#include "weft/cpu/plan/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A row-major input seen as one matrix, whose rows or whose columns each give a result.
struct Matrix {
  std::int64_t rows;
  std::int64_t cols;
  bool folds_rows;
};

/// The `Matrix` of a reduction whose reduced axes all come before the kept ones or all after. Any
/// other gets one with no rows: a `std::optional` went through memory, which cost a tenth of a
/// small sum.
WEFT_HOST_INLINE Matrix as_matrix(const Shape& shape, const Layout& out) {
  std::int64_t before = 1;
  std::int64_t after = 1;
  std::int64_t kept = 1;
  for (int axis = 0; axis < shape.rank(); ++axis) {
    const std::int64_t size = shape.begin()[axis];
    if (out.shape().begin()[axis] == size) {
      kept *= size;
    } else if (kept == out.size()) {
      after *= size;
    } else if (kept == 1) {
      before *= size;
    } else {
      return {};
    }
  }
  if (before == 1) return {kept, after, true};
  if (after == 1) return {before, kept, false};
  return {};
}

/// Describes an input as the rows of a leaf, and returns whether it is small enough and has them.
WEFT_HOST_INLINE bool as_leaf(const RawOperand& input, const Shape& shape, BlockSize size,
                              std::int64_t lanes, Run& run) {
  const bool is_short = size.cols < lanes;
  const std::int64_t count = size.rows * size.cols;
  if (work_of(count, input.element_size) >
      (is_short ? tuning::padded_input_bytes : tuning::unplanned_bytes))
    return false;
  run = {input.data, size.cols * input.element_size, false};
  if (input.layout->is_contiguous() && input.layout->size() == count) return true;
  return !is_short && shape.rank() == 2 && shape.begin()[1] == size.cols && as_rows(input, run);
}

/// Reduces small inputs over their first or their last axes, as one leaf, and
/// returns false for any other reduction. The output follows the inputs in `operands`.
template <std::size_t Inputs>
WEFT_NOINLINE bool reduce_unplanned(const ReduceKernel& kernel, const Shape& shape,
                                    const RawOperand* operands) {
  const RawOperand& out = operands[Inputs];
  const std::int64_t results = out.layout->size();
  const auto [rows, cols, folds_rows] = as_matrix(shape, *out.layout);
  if (rows == 0 || rows > tuning::most_leaf_rows || results > tuning::most_leaf_rows) return false;
  if (!out.layout->is_contiguous()) return false;

  std::array<Run, Inputs> runs;
  Local<
      std::array<std::array<std::byte, tuning::padded_input_bytes + 2 * widest_pack_bytes>, Inputs>>
      padded;
  for (std::size_t i = 0; i < Inputs; ++i) {
    const std::int64_t size = operands[i].element_size;
    const bool has_rows = as_leaf(operands[i], shape, {rows, cols}, kernel.lanes, runs[i]);
    if (has_rows && cols >= kernel.lanes) continue;
    if (!has_rows && !ShortPath::suits(shape, rows * cols)) return false;
    // The kernel reads a whole pack at the first and last rows too.
    const std::int64_t bytes = rows * cols * size;
    runs[i] = {(*padded)[i].data() + widest_pack_bytes, cols * size, false};
    const auto pack_bytes = static_cast<std::size_t>(kernel.lanes * size);
    if (folds_rows) std::memset(runs[i].data - pack_bytes, 0, pack_bytes);
    std::memset(runs[i].data + bytes, 0, pack_bytes);
    if (has_rows) {
      copy_run(runs[i].data, operands[i].data, bytes);
    } else {
      ShortPath(shape).gather(runs[i].data, operands[i]);
    }
  }

  const ReduceKernel::Fold fold = folds_rows ? kernel.fold_rows : kernel.fold_columns;
  const Leaf leaf{{runs.data(), rows, cols}, 0, 1};
  if (kernel.totals_are_results && (folds_rows || cols >= kernel.lanes)) {
    fold(kernel.reduction, leaf, {out.data, results, results});
    return true;
  }
  alignas(most_lanes) std::array<std::byte, tuning::most_leaf_rows * sizeof(DoubleWord)> totals;
  alignas(most_lanes) std::array<std::byte, tuning::most_leaf_rows * sizeof(double)> finished;
  const Partials partials{totals.data(), results, tuning::most_leaf_rows};
  // Finishing may take a whole pack, which needs values to read and room to write. That of a
  // complex type fills two registers.
  constexpr std::int64_t whole_pack = std::int64_t{2} * most_lanes;
  const bool is_short =
      results > 1 && results * std::min(out.element_size, kernel.partial_size) < whole_pack;
  if (is_short) std::memset(totals.data(), 0, most_lanes * sizeof(double));
  fold(kernel.reduction, leaf, partials);
  kernel.finish(kernel.reduction, partials, is_short ? finished.data() : out.data);
  if (is_short) copy_run(out.data, finished.data(), results * out.element_size);
  return true;
}

}  // namespace weft::detail::inline WEFT_ISA
