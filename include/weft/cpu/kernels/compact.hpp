#pragma once

// Keeping the elements, or the coordinates, where a mask is true. The threads count their shares
// first, so that each knows where its part of the result starts, and then fill them.

#include <algorithm>
#include <array>
#include <bit>
#include <span>

#include "weft/cpu/kernels/rows.hpp"
#include "weft/cpu/plan/tiling.hpp"

namespace weft::detail::inline WEFT_ISA {

/// One row of a block, with its mask as bits.
struct MaskedRow {
  const std::uint64_t* words;
  std::int64_t cols;
  /// The row-major position of its first element.
  std::int64_t position;
  /// The second operand's elements, if there is one.
  const std::byte* values;
  bool repeats_value;
};

/// Sets one bit for each non-zero element of a row.
template <class T>
void mask_words(const Run& run, std::int64_t row, std::int64_t cols, std::uint64_t* words) {
  const RowReader<T> input(run, row);
  for (std::int64_t col = 0; col < cols; col += most_lanes) {
    const std::int64_t at = std::min(col, cols - most_lanes);
    *words++ =
        lane_bits(convert<Computed<T>>(input.template load<most_lanes>(at)) != Computed<T>{}) >>
        (col - at);
  }
}

class Compaction {
  static constexpr std::size_t room = usual_operands;
  static constexpr std::int64_t most_shares = 256;
  static constexpr std::int64_t block_elements = tuning::direct_block_work / 2;

 public:
  using MaskWords = void (*)(const Run&, std::int64_t, std::int64_t, std::uint64_t*);
  /// Writes a row's results between the two indices, and returns the index of their end.
  using Fill = FunctionRef<std::int64_t(const MaskedRow&, std::int64_t, std::int64_t)>;

  /// The operands are the mask, the values if there are any, and the row-major positions.
  WEFT_NOINLINE static void run(std::span<const RawOperand> operands, MaskWords mask_words,
                                std::int64_t result_size, FunctionRef<void(std::int64_t)> allocate,
                                Fill fill) {
    const Compaction plan(operands, mask_words);
    const std::int64_t work = work_of(operands.back().layout->size(), 1 + result_size);
    const std::int64_t blocks = plan.nest_.count();
    const std::int64_t share_size =
        ceil_div(blocks, std::min(threads_for(work) * tuning::pieces_per_share, most_shares));
    const std::int64_t shares = ceil_div(blocks, share_size);
    const auto blocks_of = [&](std::int64_t share) {
      return std::pair(share * share_size, std::min((share + 1) * share_size, blocks));
    };

    std::array<std::int64_t, most_shares + 1> boundaries;
    std::int64_t* const starts = boundaries.data();
    parallel_for(shares, work, [&](std::int64_t share, std::int64_t last) {
      for (; share < last; ++share) {
        starts[share + 1] = plan.for_each_row(blocks_of(share), 1, 0, 0, count_row);
      }
    });
    starts[0] = 0;
    for (std::int64_t share = 0; share < shares; ++share) starts[share + 1] += starts[share];

    allocate(starts[shares]);
    parallel_for(shares, work, [&](std::int64_t share, std::int64_t last) {
      for (; share < last; ++share) {
        if (starts[share] == starts[share + 1]) continue;
        static_cast<void>(plan.for_each_row(blocks_of(share), operands.size() - 1, starts[share],
                                            starts[share + 1], fill));
      }
    });
  }

 private:
  static constexpr auto count_row = [](const MaskedRow& row, std::int64_t count, std::int64_t) {
    for (std::int64_t i = 0; i * most_lanes < row.cols; ++i) count += std::popcount(row.words[i]);
    return count;
  };

  static LoopNest<room> merged(std::span<const RawOperand> operands) {
    LoopNest<room> nest(operands.back().layout->shape(), operands);
    nest.merge();
    return nest;
  }

  Compaction(std::span<const RawOperand> operands, MaskWords mask_words)
      : mask_words_(mask_words),
        positions_(operands.size() - 1),
        nest_(merged(operands)),
        staging_(operands.first(positions_), false, nest_[1], nest_[0],
                 {.lanes = most_lanes,
                  .elements = block_elements,
                  .joins_rows = true,
                  .keeps_order = true}),
        rows_(staging_.cut_rows(nest_, 1)),
        cols_(staging_.cut_cols(nest_, 0)) {}

  /// Passes each row of some blocks to `f`, with the first `used` operands. Each call gets
  /// the `next` that the one before returned.
  [[nodiscard]] WEFT_NOINLINE std::int64_t for_each_row(
      std::pair<std::int64_t, std::int64_t> blocks, std::size_t used, std::int64_t next,
      std::int64_t limit, Fill f) const {
    Staging<room>::Scratch scratch(staging_, used);
    std::array<std::uint64_t, 2 * block_elements / most_lanes> words;
    for (Cursor<room> at(nest_, blocks.first); blocks.first < blocks.second;
         ++blocks.first, at.advance()) {
      const Block block = scratch.fetch(at.offsets(), {at.length(rows_), at.length(cols_)});
      const Run& values = block.runs[used - 1];
      for (std::int64_t row = 0; row < block.rows; ++row) {
        mask_words_(block.runs[0], row, block.cols, words.data());
        next = f({words.data(), block.cols, at.offsets()[positions_] + row * block.cols,
                  values.data + row * values.row_step, values.repeats},
                 next, limit);
      }
    }
    return next;
  }

  MaskWords mask_words_;
  std::size_t positions_;
  LoopNest<room> nest_;
  Staging<room> staging_;
  Cut rows_;
  Cut cols_;
};

/// Writes a row's chosen elements to `to`, and nothing from `limit` on, which is another thread's.
template <class Word>
std::byte* compress_row(const MaskedRow& row, std::byte* to, const std::byte* limit) {
  using Packer = Compressor<sizeof(Word)>;
  constexpr std::int64_t size = size_of<Word>;
  constexpr std::int64_t groups = most_lanes / Packer::group;
  constexpr std::int64_t reach = (most_lanes - std::int64_t{Packer::group}) * size + Packer::reach;
  const std::int64_t step = row.repeats_value ? 0 : size;
  for (std::int64_t col = 0; col < row.cols; col += most_lanes) {
    std::uint64_t bits = row.words[col / most_lanes];
    const std::byte* const from = row.values + col * step;
    if (bits == 0) continue;
    if ((row.cols - col) * step >= reach && limit - to >= reach) {
      WEFT_UNROLL
      for (std::size_t i = 0; i < groups; ++i) {
        to = Packer::compress(to, from + i * Packer::group * sizeof(Word),
                              bits >> i * Packer::group);
      }
      continue;
    }
    for (; bits != 0; bits &= bits - 1, to += size) {
      store_as(to, load_as<Word>(from + std::countr_zero(bits) * step));
    }
  }
  return to;
}

template <class T>
void compact_kernel(const Shape& shape, Operand<const bool> mask, Operand<const T> values,
                    FunctionRef<T*(std::int64_t)> allocate) {
  const Layout positions(shape);
  const std::array<RawOperand, 3> operands{mask, values, Operand<std::byte>{nullptr, positions}};
  std::byte* out = nullptr;
  Compaction::run(
      operands, &mask_words<std::uint8_t>, size_of<T>,
      [&](std::int64_t count) { out = reinterpret_cast<std::byte*>(allocate(count)); },
      [&](const MaskedRow& row, std::int64_t next, std::int64_t limit) {
        const std::byte* end = compress_row<Unsigned<sizeof(T)>>(row, out + next * size_of<T>,
                                                                 out + limit * size_of<T>);
        return (end - out) / size_of<T>;
      });
}

/// Writes the coordinates of a row's chosen elements. A `KnownRank` keeps them in registers.
template <std::size_t KnownRank>
std::int64_t* write_coordinates(const MaskedRow& row, const Shape& shape, std::int64_t* to) {
  const std::size_t last = (KnownRank != 0 ? KnownRank : shape.size()) - 1;
  const std::int64_t* const sizes = shape.begin();
  const std::int64_t width = sizes[last];
  // The coordinates of a line along the last axis, and the column of `row` at which it starts.
  std::array<std::int64_t, KnownRank != 0 ? KnownRank : max_rank> line{};
  std::int64_t line_start = -row.position;
  for (std::int64_t col = 0; col < row.cols; col += most_lanes) {
    for (std::uint64_t bits = row.words[col / most_lanes]; bits != 0; bits &= bits - 1) {
      std::int64_t within = col + std::countr_zero(bits) - line_start;
      if (within >= width) {
        std::int64_t carry = within < 2 * width ? 1 : within / width;
        line_start += carry * width;
        within -= carry * width;
        for (std::size_t axis = last; axis-- > 0;) {
          line[axis] += carry;
          carry = line[axis] < sizes[axis] ? 0 : line[axis] / sizes[axis];
          line[axis] -= carry * sizes[axis];
        }
      }
      for (std::size_t axis = 0; axis != last; ++axis) *to++ = line[axis];
      *to++ = within;
    }
  }
  return to;
}

/// Lists the coordinates of the non-zero elements of a tensor of rank 1 or more.
template <class T>
void find_kernel(Operand<const T> values, FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  const Shape& shape = values.layout.shape();
  const Layout positions(shape);
  const std::array<RawOperand, 2> operands{values, Operand<std::byte>{nullptr, positions}};
  const std::int64_t rank = shape.rank();
  const auto write = rank == 1   ? &write_coordinates<1>
                     : rank == 2 ? &write_coordinates<2>
                                 : &write_coordinates<0>;
  std::int64_t* out = nullptr;
  Compaction::run(
      operands, &mask_words<Stored<T>>, rank * size_of<std::int64_t>,
      [&](std::int64_t count) { out = allocate(count); },
      [&](const MaskedRow& row, std::int64_t next, std::int64_t /*limit*/) {
        return (write(row, shape, out + next * rank) - out) / rank;
      });
}

}  // namespace weft::detail::inline WEFT_ISA
