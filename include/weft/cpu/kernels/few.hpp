#pragma once

// The short path of the cheap formulas: scalar loops over a vector or a matrix, on any strides. The
// loops are in the user's file even with the library, since a call there would take longer than the
// few elements do.

#include <algorithm>
#include <array>
#include <cstdint>
#include <utility>

#include "weft/backend/raw_operand.hpp"
#include "weft/cpu/runtime/thresholds.hpp"
#include "weft/formula/reduction.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether this file takes the short path. Unoptimised, a scalar loop is slower than the library.
#if defined(WEFT_COMPILED) && !defined(__OPTIMIZE__)
constexpr bool has_short_path = false;
#else
constexpr bool has_short_path = true;
#endif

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

  [[nodiscard]] WEFT_HOST_INLINE FewElements transposed_if(bool transposes) const {
    return transposes ? FewElements{data, col_step, row_step} : *this;
  }
};

/// Reads the elements of a row in turn.
template <class T>
struct RowCursor {
  WEFT_HOST_INLINE T next() { return row[std::exchange(offset, offset + step)]; }

  const T* row;
  std::int64_t step;
  std::int64_t offset = 0;
};

/// An operand as one row if it `is_flat`, and otherwise as the matrix of its one or two axes.
template <class T>
WEFT_HOST_INLINE FewElements<T> few_of(Operand<T> operand, bool is_flat = false) {
  if (is_flat) return {operand.data, 0, operand.layout.size() > 1 ? 1 : 0};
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

/// Writes a formula of each element. The formula is a copy, which cannot alias the output, so its
/// constants stay in registers.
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
WEFT_NOINLINE bool map_few(const F& formula, Operand<R> out, Operand<const Ts>... inputs) {
  const std::int64_t count = out.layout.size();
  const bool are_runs = (out.layout.is_contiguous() && ... && is_one_run(inputs.layout, count));
  const FewCounts counts = few_counts(out.layout.shape(), count, are_runs);
  if (counts.rows > 0)
    map_each(formula, counts, few_of(out, are_runs), few_of(inputs, are_runs)...);
  return counts.rows > 0;
}

/// Copies by the short path, and returns whether the operands suit that.
template <class T>
WEFT_HOST_INLINE bool copy_few(Operand<T> out, Operand<const T> in) {
  return map_few([](const T& value) { return value; }, out, in);
}

/// Folds `count` elements. Four chains take them in turn, so that no addition waits for the one
/// before it. A chain is no longer than in the vector kernel, which bounds the rounding error.
template <class Reduction, class... Ts>
WEFT_HOST_INLINE auto fold_few(const Reduction& reduction, std::int64_t count,
                               RowCursor<Ts>... inputs) {
  using Total = typename Reduction::Total;
  constexpr std::int64_t chains = 4;
  constexpr auto combine = Reduction::combine;
  const auto extend = [&](Total& chain) WEFT_LAMBDA_INLINE {
    chain = combine(chain, static_cast<Total>(reduction.element(inputs.next()...)));
  };
  Total total = Reduction::identity;
  while (count >= 2 * chains) {
    std::array<Total, chains> totals{Reduction::identity, Reduction::identity, Reduction::identity,
                                     Reduction::identity};
    std::int64_t length = std::min(count / chains, tuning::chain_length);
    for (count -= length * chains; length > 0; step_scalar(length, std::int64_t{-1})) {
      WEFT_UNROLL
      for (Total& chain : totals) extend(chain);
    }
    total = combine(total, combine(combine(totals[0], totals[1]), combine(totals[2], totals[3])));
  }
  for (; count > 0; step_scalar(count, std::int64_t{-1})) extend(total);
  return total;
}

/// Gives each row a result of its own, or with `is_whole` all the rows one.
template <class Reduction, class R, class... Ts>
WEFT_HOST_INLINE void reduce_each(const Reduction& reduction, FewCounts counts, bool is_whole,
                                  FewElements<R> out, FewElements<const Ts>... inputs) {
  auto total = Reduction::identity;
  for (std::int64_t row = 0; row < counts.rows; ++row) {
    const auto of_row =
        fold_few(reduction, counts.cols, RowCursor<Ts>{&inputs(row, 0), inputs.col_step}...);
    total = is_whole ? Reduction::combine(total, of_row) : of_row;
    if (!is_whole || row + 1 == counts.rows) out(row, 0) = reduction.finish(total);
  }
}

/// Runs a reduction by the short path, and returns whether the operands suit that.
template <class Reduction, class R, class... Ts>
WEFT_HOST_INLINE bool reduce_few(const Reduction& reduction, const Shape& shape, Operand<R> out,
                                 Operand<const Ts>... inputs) {
  const std::int64_t count = element_count(shape);
  const std::int64_t results = out.layout.size();
  const bool is_flat = ((results == 1) && ... && is_dense_run(inputs.layout, count));
  FewCounts counts = few_counts(shape, count, is_flat);
  if (counts.rows == 0 || (results == count && results > 1)) return false;
  const bool is_by_col = results > 1 && out.layout.shape().begin()[0] == 1;
  if (is_by_col) std::swap(counts.rows, counts.cols);
  reduce_each(reduction, counts, results == 1, few_of(out, is_flat).transposed_if(is_by_col),
              few_of(inputs, is_flat).transposed_if(is_by_col)...);
  return true;
}

}  // namespace weft::detail::inline WEFT_ISA
