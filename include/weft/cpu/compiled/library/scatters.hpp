#pragma once

// Scatters have a loop for each op and element type, so the library has them for 64-bit indices
// alone.

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/scatter.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Writes `count` indices as `int64_t`. An index that does not fit stays out of range.
template <class I>
void widen_indices(std::int64_t* to, const std::byte* from, std::int64_t step, std::int64_t count) {
  constexpr int lanes = register_lanes<I>;
  std::int64_t i = 0;
  if constexpr (holds_all<I, std::int64_t>) {
    for (; step == size_of<I> && i + lanes <= count; i += lanes) {
      convert<std::int64_t>(Pack<I, lanes>::load(from + i * step)).store(to + i);
    }
  }
  for (; i < count; ++i) to[i] = Extent(load_as<I>(from + i * step));
}

/// Adapts a kernel for 64-bit indices to another type of index, by widening a piece at a time.
struct WideningScatter {
  bool operator()(const IndexedBlock& block, IndexRange own) const {
    std::array<std::int64_t, tuning::most_piece_elements> wide;
    const Steps from = block.index.steps;
    const bool takes_rows = from.col == 0;
    const std::int64_t cols =
        takes_rows ? block.size.cols : std::min(block.size.cols, std::ssize(wide));
    const std::int64_t pitch = takes_rows ? 1 : cols;
    const std::int64_t rows = std::ssize(wide) / pitch;
    bool is_valid = true;
    for (std::int64_t row = 0; row < block.size.rows; row += rows) {
      for (std::int64_t col = 0; col < block.size.cols; col += cols) {
        IndexedBlock piece = block;
        piece.size = {std::min(rows, block.size.rows - row), std::min(cols, block.size.cols - col)};
        for (StridedBlock* part : {&piece.indexed, &piece.index, &piece.listed}) {
          part->data = part->row(row) + col * part->steps.col;
        }
        if (takes_rows) widen(wide.data(), piece.index.data, from.row, piece.size.rows);
        for (std::int64_t i = 0; !takes_rows && i < piece.size.rows; ++i) {
          widen(wide.data() + i * pitch, piece.index.row(i), from.col, piece.size.cols);
        }
        constexpr std::int64_t size = size_of<std::int64_t>;
        piece.index = {reinterpret_cast<std::byte*>(wide.data()),
                       {pitch * size, takes_rows ? 0 : size}};
        is_valid &= kernel(piece, own);
      }
    }
    return is_valid;
  }

  bool (*kernel)(const IndexedBlock&, IndexRange);
  void (*widen)(std::int64_t*, const std::byte*, std::int64_t, std::int64_t);
};

template <>
struct Build<library::Scatters> {
  template <class... Ts>
  static constexpr auto wideners(List<Ts...> /*types*/) {
    return std::array{&widen_indices<std::conditional_t<IntegerElement<Ts>, Ts, std::uint8_t>>...};
  }

  template <class Op, class T>
  static bool run(int axis, const Shape& shape, const RawOperand& target, const RawOperand& index,
                  DType index_type, const RawOperand& values) {
    static constexpr auto widen = wideners(Elements{});
    const WideningScatter widening{&Scatterer<Op, T, std::int64_t>::run,
                                   widen[static_cast<std::size_t>(index_type)]};
    using Kernel = ScatterPlan::Kernel;
    return ScatterPlan::run(index_type == DType::int64 ? Kernel(widening.kernel) : Kernel(widening),
                            axis, shape, target, index, values);
  }

  template <class T, class Op>
  static constexpr auto of(Op (* /*signature*/)()) {
    if constexpr (std::is_same_v<Op, Overwrite>) {
      return &run<Op, AsWord<T>>;
    } else {
      return &run<Op, std::conditional_t<OneOf<Op, Minimum, Maximum>, Stored<T>, Signless<T>>>;
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
