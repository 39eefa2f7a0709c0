#pragma once

#include <algorithm>
#include <array>
#include <bit>

#include "weft/cpu/kernels/few_tads.hpp"
#include "weft/cpu/kernels/reduce.hpp"
#include "weft/cpu/runtime/platform.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The typed loops of `argmin` or `argmax`. A tile's partials are all its positions, and then all
/// its values.
template <class Rank, class T>
class ArgReduceLoops {
  using Value = Computed<T>;
  static constexpr int lanes = register_lanes<T>;
  using Values = Pack<Value, lanes>;
  using Positions = Pack<std::int64_t, lanes>;

 public:
  static ReduceKernel kernel() {
    return {.lanes = lanes,
            .partial_size = size_of<std::int64_t> + size_of<Value>,
            .fold_rows = &fold_rows,
            .fold_columns = &fold_columns,
            .merge = &merge,
            .finish = &finish};
  }

 private:
  static std::int64_t position_at(std::int64_t i) { return i * size_of<std::int64_t>; }
  static std::int64_t value_at(Partials partials, std::int64_t i) {
    return position_at(partials.capacity) + i * size_of<Value>;
  }

  WEFT_HOST_INLINE static Values load(RowReader<T> input, std::int64_t col) {
    return convert<Value>(input.template load<lanes>(col));
  }

  /// Finding the extreme and then its first place, while the row is still in the cache, takes fewer
  /// instructions than carrying positions along.
  static void fold_rows(const void* /*reduction*/, const Leaf& leaf, Partials into) {
    const Formula element{InputNode<0, T>{}};
    const auto extremum =
        make_reduction<typename Rank::Combine, Value>(element, Formula{InputNode<0, Value>{}});
    using Extremes = ReduceLoops<std::remove_const_t<decltype(extremum)>, T>;
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const Value extreme = Extremes::fold_row(extremum, {leaf.runs, row}, leaf.cols);
      const std::int64_t col = find({leaf.runs[0], row}, leaf.cols, extreme);
      store_as(into.data + position_at(row), leaf.first_position + col * leaf.position_step);
      store_as(into.data + value_at(into, row), extreme);
    }
  }

  /// The first column that holds `extreme` or a NaN. There is one branch for each group of packs,
  /// so a short row is never mispredicted.
  WEFT_HOST_INLINE static std::int64_t find(RowReader<T> input, std::int64_t cols, Value extreme) {
    const auto is_hit = [&](const auto& values) { return (values == extreme) | IsNan{}(values); };
    std::int64_t first = 0;
    for (; first + most_lanes < cols; first += most_lanes) {
      if (any_lane(is_hit(convert<Value>(input.template load<most_lanes>(first))))) break;
    }
    std::uint64_t hits = 0;
    for (std::int64_t col = first; col < std::min(first + most_lanes, cols); col += lanes) {
      const std::int64_t at = std::min(col, cols - lanes);
      hits |= lane_bits(is_hit(load(input, at))) >> (col - at) << (col - first);
    }
    return first + std::countr_zero(hits);
  }

  static void fold_columns(const void* /*reduction*/, const Leaf& leaf, Partials into) {
    using Rows = Pack<Unsigned<sizeof(Value)>, lanes>;
    const std::int64_t last = std::max<std::int64_t>(leaf.cols - lanes, 0);
    for (std::int64_t next = 0; next < leaf.cols; next += lanes) {
      const std::int64_t col = std::min(next, last);
      Values best = load({leaf.runs[0], 0}, col);
      Rows best_row(0);
      Rows this_row(0);
      for (std::int64_t row = 1; row < leaf.rows; ++row) {
        const Values values = load({leaf.runs[0], row}, col);
        // The hardware's prefetcher does not follow this many rows at once.
        platform::prefetch(leaf.runs[0].data,
                           row * leaf.runs[0].row_step + col * size_of<T> + tuning::prefetch_bytes);
        const auto wins = Rank::beats(values, best);
        this_row = this_row + 1;
        best = choose(wins, values, best);
        best_row = choose(wins, this_row, best_row);
      }
      (convert<std::int64_t>(best_row) * leaf.position_step + leaf.first_position)
          .store(into.data + position_at(col));
      best.store(into.data + value_at(into, col));
    }
  }

  /// Leaves come in memory order, so a tie goes to the lower position, not to the earlier leaf.
  static void merge(Partials into, const std::byte* later) {
    for (std::int64_t i = 0; i < into.count; i += lanes) {
      const Values held = Values::load(into.data + value_at(into, i));
      const Values other = Values::load(later + value_at(into, i));
      const Positions held_at = Positions::load(into.data + position_at(i));
      const Positions other_at = Positions::load(later + position_at(i));
      const auto wins =
          Rank::beats(other, held) | ((!Rank::beats(held, other)) & (other_at < held_at));
      choose(wins, other, held).store(into.data + value_at(into, i));
      choose(wins, other_at, held_at).store(into.data + position_at(i));
    }
  }

  static void finish(const void* /*reduction*/, Partials from, std::byte* to) {
    copy_run(to, from.data, position_at(from.count));
  }
};

/// The row-major position of the winner among a few elements.
template <class Rank, class T>
WEFT_HOST_INLINE std::int64_t winner_of_few(FewElements<const T> elements, FewCounts counts) {
  T best = elements(0, 0);
  std::int64_t position = 0;
  for (std::int64_t row = 0; row < counts.rows; ++row) {
    for (std::int64_t col = 0; col < counts.cols; ++col) {
      if (!Rank{}(elements(row, col), best)) continue;
      best = elements(row, col);
      position = row * counts.cols + col;
    }
  }
  return position;
}

/// Writes the extreme's row-major position over the axes where `out` has size 1.
template <class Rank, class T>
WEFT_HOST_INLINE void arg_reduce_kernel(Operand<std::int64_t> out, Operand<const T> in) {
  const auto winner = [](auto elements, FewCounts counts) {
    return winner_of_few<Rank>(elements, counts);
  };
  if (in.layout.size() <= tuning::few_elements && map_few_tads(out, in, winner)) return;
  const Shape& shape = in.layout.shape();
  const ReduceKernel kernel = ArgReduceLoops<Rank, Stored<T>>::kernel();
  if (reduce_unplanned<1>(kernel, shape, std::array<RawOperand, 2>{in, out}.data())) return;
  const Layout positions = reduced_positions(shape, out.layout);
  const std::array<RawOperand, 3> operands{in, out, Operand<std::byte>{nullptr, positions}};
  reduce_planned<usual_operands>(kernel, shape, operands, 1);
}

}  // namespace weft::detail::inline WEFT_ISA
