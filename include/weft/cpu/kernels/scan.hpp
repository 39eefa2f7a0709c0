#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cpu/kernels/few.hpp"
#include "weft/cpu/kernels/rows.hpp"
#include "weft/cpu/plan/scan_plan.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The typed loops of a scan that reads `T`, accumulates in `Total`, and writes `R`.
template <class Op, class T, class Total, class R>
class Scanner {
  static constexpr int lanes = lanes_for<sizeof(T), sizeof(Total), sizeof(R)>;
  using Totals = Pack<Total, lanes>;

 public:
  static ScanKernel kernel(const Total& identity) {
    return {.lanes = lanes,
            .identity = reinterpret_cast<const std::byte*>(&identity),
            .total_size = size_of<Total>,
            // A piece's product may overflow where the whole line's, which has met a zero, does
            // not.
            .may_regroup = !(Inexact<Total> && std::is_same_v<Op, Multiply>),
            .scan_columns = &scan_columns,
            .scan_line = &scan_line,
            .carry = &carry};
  }

 private:
  static void scan_columns(const Block& block, std::byte* totals, const std::byte* bases) {
    const Run in = block.runs[0];
    const Run out = block.runs[1];
    const std::int64_t rows = block.rows;
    const std::int64_t last = std::max<std::int64_t>(block.cols - lanes, 0);
    // The last pack overlaps the one before, so its totals are read before that one advances them.
    const Totals last_totals = Totals::load(totals + last * size_of<Total>);
    for (std::int64_t next = 0; next < block.cols; next += lanes) {
      const std::int64_t col = std::min(next, last);
      const std::int64_t slot = col * size_of<Total>;
      Totals total = col == last ? last_totals : Totals::load(totals + slot);
      for (std::int64_t row = 0; row < rows; ++row) {
        total = Op{}(total, convert<Total>(RowReader<T>(in, row).template load<lanes>(col)));
        convert<R>(bases != nullptr ? Op{}(Totals::load(bases + slot), total) : total)
            .store(out.data + row * out.row_step + col * size_of<R>);
      }
      total.store(totals + slot);
    }
  }

  static void scan_line(ScanLine line, std::byte* running, const std::byte* base) {
    constexpr Combiner<Op> combine;
    auto total = load_as<Total>(running);
    for (std::int64_t i = 0; i < line.length; ++i) {
      total = combine(total, static_cast<Total>(load_as<T>(line.in + i * line.in_step)));
      store_as(line.out + i * line.out_step,
               static_cast<R>(base != nullptr ? combine(load_as<Total>(base), total) : total));
    }
    store_as(running, total);
  }

  static void carry(std::byte* totals, std::int64_t count, std::int64_t lag) {
    for (std::int64_t i = lag; i < count; ++i) {
      std::byte* const own = totals + i * size_of<Total>;
      store_as(own,
               Combiner<Op>{}(load_as<Total>(own - lag * size_of<Total>), load_as<Total>(own)));
    }
  }
};

/// Runs a scan by the short path, and returns whether the operands suit that.
template <class Op, class Total, class R, class T>
bool scan_few(Total identity, int axis, Operand<R> out, Operand<const T> in) {
  FewCounts counts = few_counts(out.layout.shape(), out.layout.size(), false);
  if (counts.rows == 0) return false;
  const bool is_by_col = axis < out.layout.rank() - 1;
  if (is_by_col) std::swap(counts.rows, counts.cols);
  const FewElements<R> totals = few_of(out).transposed_if(is_by_col);
  const FewElements<const T> terms = few_of(in).transposed_if(is_by_col);
  for (std::int64_t row = 0; row < counts.rows; ++row) {
    Total total = identity;
    for (std::int64_t col = 0; col < counts.cols; ++col) {
      total = Combiner<Op>{}(total, static_cast<Total>(terms(row, col)));
      totals(row, col) = static_cast<R>(total);
    }
  }
  return true;
}

template <class Op, class Total, class R, class T>
void scan_kernel(Total identity, int axis, Operand<R> out, Operand<const T> in) {
  if (scan_few<Op>(identity, axis, out, in)) return;
  const Stored<Total> stored = identity;
  ScanPlan<usual_operands>::run(Scanner<Op, Stored<T>, Stored<Total>, Stored<R>>::kernel(stored),
                                axis, out, in);
}

}  // namespace weft::detail::inline WEFT_ISA
