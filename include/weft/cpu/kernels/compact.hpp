#pragma once

// Keeping the elements, or the coordinates, where a mask is true, and the reverse of keeping them.

#include <algorithm>
#include <array>
#include <bit>

#include "weft/cpu/kernels/rows.hpp"
#include "weft/cpu/plan/compact_plan.hpp"

namespace weft::detail::inline WEFT_ISA {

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

/// Writes a row's chosen elements to `to`, and nothing from `limit` on, which is another thread's.
template <class Word>
std::byte* compress_row(const MaskedRow& row, std::byte* to, const std::byte* limit) {
  using Packer = Compressor<std::min(sizeof(Word), sizeof(std::uint64_t))>;
  constexpr std::int64_t size = size_of<Word>;
  constexpr std::int64_t groups = most_lanes / Packer::group;
  constexpr std::int64_t reach = (most_lanes - std::int64_t{Packer::group}) * size + Packer::reach;
  const std::int64_t step = row.repeats_value ? 0 : size;
  for (std::int64_t col = 0; col < row.cols; col += most_lanes) {
    std::uint64_t bits = row.words[col / most_lanes];
    const std::byte* const from = row.values + col * step;
    if (bits == 0) continue;
    if (size < strip_bytes && (row.cols - col) * step >= reach && limit - to >= reach) {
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
WEFT_HOST_INLINE void compact_kernel(const Shape& shape, Operand<const bool> mask,
                                     Operand<const T> values,
                                     FunctionRef<T*(std::int64_t)> allocate) {
  const Layout positions(shape);
  const std::array<RawOperand, 3> operands{mask, values, Operand<std::byte>{nullptr, positions}};
  std::byte* out = nullptr;
  Compaction::run(
      operands, &mask_words<std::uint8_t>, size_of<T>,
      [&](std::int64_t count) { out = reinterpret_cast<std::byte*>(allocate(count)); },
      [&](const MaskedRow& row, std::int64_t next, std::int64_t limit) {
        const std::byte* end =
            compress_row<AsWord<T>>(row, out + next * size_of<T>, out + limit * size_of<T>);
        return (end - out) / size_of<T>;
      });
}

/// Writes dense elements to a row's chosen places, a register at a time, and returns the end of
/// those that it has read. That is null if there is no instruction for it.
template <class Word, class Packer = Compressor<std::min(sizeof(Word), sizeof(std::uint64_t))>>
const std::byte* expand_row(const MaskedRow& row, std::byte* to, const std::byte* from) {
  if constexpr (size_of<Word> < strip_bytes && requires { Packer::expand(to, from, 0); }) {
    for (std::int64_t col = 0; col < row.cols; col += std::int64_t{Packer::group})
      from = Packer::expand(to + col * size_of<Word>, from,
                            row.words[col / most_lanes] >> col % most_lanes);
    return from;
  } else {
    return nullptr;
  }
}

/// Copies `entries` of `bytes` each, which lie `step` apart, in turn to those entries of a dense
/// `out` where a 1-D `mask` is true. `check` gets the number of those first, and may throw.
template <Boolean Mask>
void expand_kernel(std::byte* out, Operand<const Mask> mask, const std::byte* entries,
                   std::int64_t step, std::int64_t bytes, FunctionRef<void(std::int64_t)> check) {
  const Layout positions(mask.layout.shape());
  const std::array<RawOperand, 2> operands{mask, Operand<std::byte>{nullptr, positions}};
  const auto fill = [&](const MaskedRow& row, std::int64_t next,
                        std::int64_t /*limit*/) -> std::int64_t {
    if (step == bytes && bytes <= size_of<DoubleWord> &&
        std::has_single_bit(static_cast<std::uint64_t>(bytes))) {
      const std::byte* const end = with_word(bytes, [&]<class Word>(Word) {
        return expand_row<Word>(row, out + row.position * bytes, entries + next * bytes);
      });
      if (end != nullptr) return (end - entries) / bytes;
    }
    return with_run_copy(bytes, false, [=](auto copy) mutable {
      for (std::int64_t col = 0; col < row.cols; col += most_lanes) {
        std::byte* const to = out + (row.position + col) * bytes;
        for (std::uint64_t bits = row.words[col / most_lanes]; bits != 0; bits &= bits - 1)
          copy(to + std::countr_zero(bits) * bytes, entries + next++ * step);
      }
      return next;
    });
  };
  Compaction::run(operands, &mask_words<std::uint8_t>, 2 * bytes, check, fill);
}

/// Writes the coordinates of a row's chosen elements, and returns their end. `KnownRank` is the
/// rank, which lets them stay in registers, or 0 for any.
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
WEFT_HOST_INLINE void find_kernel(Operand<const T> values,
                                  FunctionRef<std::int64_t*(std::int64_t)> allocate) {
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
