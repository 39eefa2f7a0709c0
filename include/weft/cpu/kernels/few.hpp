#pragma once

// The short path of the cheap formulas: scalar loops over a vector or a matrix, on any strides. The
// loops are in the user's file even with the library, since a call there would take longer than the
// few elements do.

#include <array>
#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/core/axes.hpp"
#include "weft/cpu/runtime/thresholds.hpp"
#include "weft/formula/reduction.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether a callable is a formula whose scalar loop is little to compile and quick to run.
template <class F>
inline constexpr bool is_cheap = false;
template <class Node>
inline constexpr bool is_cheap<Formula<Node>> = effort_in<Node> <= tuning::most_quick_effort;

/// An operand of the short path, as a matrix. A step is 0 along an axis that is broadcast.
template <class T>
struct FewElements {
  T* data;
  std::int64_t row_step;
  std::int64_t col_step;

  WEFT_HOST_INLINE T& operator()(std::int64_t row, std::int64_t col) const {
    return data[row * row_step + col * col_step];
  }

  WEFT_HOST_INLINE void transpose_if(bool transposes) {
    if (transposes) std::swap(row_step, col_step);
  }
};

/// Whether an operand has `count` elements with no gaps.
WEFT_HOST_INLINE bool is_dense_run(const Layout& layout, std::int64_t count) {
  return layout.is_contiguous() && layout.size() == count;
}

/// An operand as one row if it `is_flat`, and otherwise as the matrix of its one or two axes.
template <class T>
WEFT_HOST_INLINE FewElements<T> few_of(Operand<T> operand, bool is_flat) {
  if (is_flat) return {operand.data, 0, 1};
  const std::int64_t* const sizes = operand.layout.shape().begin();
  const std::int64_t* const strides = operand.layout.strides().begin();
  const int last = operand.layout.rank() - 1;
  return {operand.data, last > 0 && sizes[0] > 1 ? strides[0] : 0,
          last >= 0 && sizes[last] > 1 ? strides[last] : 0};
}

struct FewCounts {
  std::int64_t rows;
  std::int64_t cols;
};

/// The rows and columns of a shape of `count` elements, or no rows if the vector kernels are
/// quicker. Those must first gather a line that is strided, so they gain nothing there.
WEFT_HOST_INLINE FewCounts few_counts(const Shape& shape, std::int64_t count, bool is_flat) {
  if (is_flat) return {count <= tuning::few_elements ? 1 : 0, count};
  if (shape.rank() < 2) return {count <= tuning::longest_scalar_line ? 1 : 0, count};
  if (shape.rank() > 2 || count > tuning::few_strided_elements) return {};
  return {shape.begin()[0], shape.begin()[1]};
}

/// The formula is a copy, which cannot alias the output, so its constants stay in registers.
template <class F, class R, class... Ts>
WEFT_HOST_INLINE void map_each(F formula, FewCounts counts, FewElements<R> out,
                               FewElements<const Ts>... inputs) {
  // Each loop stops before its last step, which could point outside the memory.
  const auto map_row = [&](R* to, const Ts*... from) WEFT_LAMBDA_INLINE {
    for (std::int64_t left = counts.cols;; ((to += out.col_step), ..., (from += inputs.col_step))) {
      *to = formula(*from...);
      step_scalar(left, std::int64_t{-1});
      if (left == 0) break;
    }
  };
  for (;; ((out.data += out.row_step), ..., (inputs.data += inputs.row_step))) {
    map_row(out.data, inputs.data...);
    if (--counts.rows == 0) break;
  }
}

/// Runs a formula by the short path, and returns whether the operands suit that.
template <class F, class R, class... Ts>
WEFT_HOST_INLINE bool map_few(const F& formula, Operand<R> out, Operand<const Ts>... inputs) {
  const std::int64_t count = out.layout.size();
  const bool is_flat = (out.layout.is_contiguous() && ... && is_dense_run(inputs.layout, count));
  // Beside one value that is broadcast, dense operands are as quick in vectors as they are alone.
  if (count > tuning::few_elements &&
      (out.layout.is_contiguous() && ... &&
       (inputs.layout.size() == 1 || is_dense_run(inputs.layout, count))))
    return false;
  const FewCounts counts = few_counts(out.layout.shape(), count, is_flat);
  if (counts.rows == 0) return false;
  map_each(formula, counts, few_of(out, is_flat), few_of(inputs, is_flat)...);
  return true;
}

/// Copies by the short path, and returns whether the operands suit that.
template <class T>
WEFT_NOINLINE bool copy_few(Operand<T> out, Operand<const T> in) {
  return map_few([](const T& value) { return value; }, out, in);
}

/// Folds a row from `total` on. Several chains take the elements in turn, so that none waits for
/// the addition before it, and each stays short enough to keep a sum's error bound.
template <class Reduction, class... Ts>
WEFT_HOST_INLINE auto fold_few(const Reduction& reduction, std::int64_t row, std::int64_t cols,
                               FewElements<const Ts>... inputs) {
  using Total = typename Reduction::Total;
  const auto fold = [&](Total& chain, std::int64_t col) WEFT_LAMBDA_INLINE {
    chain = Reduction::combine(chain, static_cast<Total>(reduction.element(inputs(row, col)...)));
  };
  Total first = Reduction::identity;
  std::int64_t col = 0;
  if (cols >= 8) {
    Total second = first;
    Total third = first;
    Total fourth = first;
    for (; col + 4 <= cols; step_scalar(col, std::int64_t{4})) {
      fold(first, col), fold(second, col + 1), fold(third, col + 2), fold(fourth, col + 3);
    }
    first =
        Reduction::combine(Reduction::combine(first, second), Reduction::combine(third, fourth));
  }
  for (; col < cols; step_scalar(col)) fold(first, col);
  return first;
}

/// Gives each row a result of its own, or all of them one.
template <class Reduction, class R, class... Ts>
WEFT_HOST_INLINE void reduce_each(const Reduction& reduction, FewCounts counts, bool is_by_col,
                                  bool is_whole, FewElements<R> out,
                                  FewElements<const Ts>... inputs) {
  if (is_by_col) std::swap(counts.rows, counts.cols);
  (out.transpose_if(is_by_col), ..., inputs.transpose_if(is_by_col));
  auto total = Reduction::identity;
  for (std::int64_t row = 0; row < counts.rows; step_scalar(row)) {
    const auto of_row = fold_few(reduction, row, counts.cols, inputs...);
    total = is_whole && row > 0 ? Reduction::combine(total, of_row) : of_row;
    if (!is_whole || row + 1 == counts.rows) out(row, 0) = reduction.finish(total);
  }
}

/// Runs a reduction by the short path, and returns whether the operands suit that.
template <class Reduction, class R, class... Ts>
WEFT_HOST_INLINE bool reduce_few(const Reduction& reduction, const Shape& shape, Operand<R> out,
                                 Operand<const Ts>... inputs) {
  const std::int64_t count = AxisSet::all().count(shape);
  const std::int64_t results = out.layout.size();
  const bool is_flat = ((results == 1) && ... && is_dense_run(inputs.layout, count));
  const FewCounts counts = few_counts(shape, count, is_flat);
  if (counts.rows == 0 || (results == count && results > 1)) return false;
  const bool is_by_col = results > 1 && out.layout.shape().begin()[0] == 1;
  reduce_each(reduction, counts, is_by_col, results == 1, few_of(out, is_flat),
              few_of(inputs, is_flat)...);
  return true;
}

}  // namespace weft::detail::inline WEFT_ISA
