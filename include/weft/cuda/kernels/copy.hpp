#pragma once

// Copies between layouts. Where the two are dense along different loops, a block goes through
// shared memory, so that it reads and writes whole cache lines.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/cuda/kernels/map.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// Two loops of a copy: the output is dense along the columns, and the input down the rows.
template <class Word>
struct Transposition {
  const Word* in;
  Word* out;
  std::int64_t rows;
  std::int64_t cols;
  std::int64_t in_col_step;
  std::int64_t out_row_step;
  /// The copy's other loops.
  Grid<usual_operands> planes;
};

/// A block transposes one square tile through shared memory.
template <class Word>
struct TransposeBlock : Transposition<Word> {
  static constexpr int side = tuning::tile_side;
  static constexpr int lines_at_once = tuning::block_threads / side;

  __device__ void operator()(std::int64_t block) const {
    // The padding avoids bank conflicts when a warp reads down a column of the tile.
    __shared__ Uninitialized<Word>
        tile[side][side + std::max<std::size_t>(sizeof(int) / sizeof(Word), 1)];
    const auto number = static_cast<unsigned>(block);
    const std::int64_t row = std::int64_t{number % down} * side;
    const std::int64_t col = std::int64_t{number / down % across} * side;
    const auto plane = this->planes[number / down / across].offsets;
    const int fast = threadIdx.x % side;
    const int first_slow = threadIdx.x / side;
    const Word* const in = moved_by(this->in, plane[0] + col * this->in_col_step) + row + fast;
    Word held[side / lines_at_once]{};
#pragma unroll
    for (int i = 0; i < side / lines_at_once; ++i) {
      const int slow = first_slow + i * lines_at_once;
      if (row + fast < this->rows && col + slow < this->cols)
        held[i] = *moved_by(in, slow * this->in_col_step);
    }
#pragma unroll
    for (int i = 0; i < side / lines_at_once; ++i)
      tile[first_slow + i * lines_at_once][fast] = held[i];
    __syncthreads();
    Word* const out = moved_by(this->out, plane[1] + row * this->out_row_step) + col + fast;
#pragma unroll
    for (int i = 0; i < side / lines_at_once; ++i) {
      const int slow = first_slow + i * lines_at_once;
      if (col + fast < this->cols && row + slow < this->rows)
        *moved_by(out, slow * this->out_row_step) = tile[fast][slow];
    }
  }

  unsigned down;
  unsigned across;
};

/// Separates a few interleaved rows, such as the channels of an image.
template <class Word>
struct DeinterleaveBlock : Transposition<Word> {
  static constexpr int lanes = group_lanes<Word>;
  static constexpr int width = tuning::block_threads * lanes;
  using Words = Group<Word, lanes>;

  __device__ void operator()(std::int64_t block) const {
    __shared__ Words staged[tuning::block_threads * tuning::most_channels];
    const auto number = static_cast<unsigned>(block);
    const std::int64_t col = std::int64_t{number % across} * width;
    const auto plane = this->planes[number / across].offsets;
    const auto rows = static_cast<int>(this->rows);
    const int cols = at_most(this->cols - col, width);
    const Word* const in = moved_by(this->in, plane[0]) + col * rows;
    const int own = threadIdx.x * lanes;
    for (int at = own; at < rows * cols; at += width) {
      staged[at / lanes] = Words::load(in + at, sizeof(Word), at_most(rows * cols - at, lanes));
    }
    __syncthreads();
    const Word* const words = reinterpret_cast<const Word*>(staged) + own * rows;
    for (int row = 0; own < cols && row < rows; ++row) {
      Words line{};
#pragma unroll
      for (int lane = 0; lane < lanes; ++lane) line.put(lane, words[lane * rows + row]);
      line.store(moved_by(this->out, plane[1] + row * this->out_row_step) + col + own, sizeof(Word),
                 at_most(cols - own, lanes));
    }
  }

  unsigned across;
};

/// Copies through shared memory and returns true, if the layouts call for that.
template <class Word>
bool copy_transposed(const Queue& queue, Operand<Word> out, Operand<const Word> in) {
  constexpr std::int64_t size = sizeof(Word);
  constexpr std::int64_t shortest = tuning::tile_side / 4;
  auto nest = nest_by_output(std::array<RawOperand, 2>{in, out});
  const auto level = transposed_level(nest, 0, size, size + 1, /*allows_reversed=*/false);
  if (!level || nest[0].strides[1] != size || nest[0].size < shortest) return false;
  const auto cols = std::exchange(nest[0], {1, {}});
  const auto rows = std::exchange(nest[*level], {1, {}});
  const Transposition<Word> loops{in.data,         out.data,        rows.size, cols.size,
                                  cols.strides[0], rows.strides[1], Grid(nest)};
  if (rows.size <= tuning::most_channels && cols.strides[0] == rows.size * size) {
    const std::int64_t across = ceil_div(cols.size, DeinterleaveBlock<Word>::width);
    queue.run_blocks(across * nest.count(),
                     DeinterleaveBlock<Word>{loops, static_cast<unsigned>(across)});
    return true;
  }
  if (rows.size < shortest) return false;
  const std::int64_t down = ceil_div(rows.size, tuning::tile_side);
  const std::int64_t across = ceil_div(cols.size, tuning::tile_side);
  queue.run_blocks(
      down * across * nest.count(),
      TransposeBlock<Word>{loops, static_cast<unsigned>(down), static_cast<unsigned>(across)});
  return true;
}

/// The type that a kernel moves in place of `T`, so that types of one size share the kernel. A
/// complex number stays as it is, since it is aligned only to its parts.
template <class T>
using WordFor = std::conditional_t<ComplexElement<T>, T, Unsigned<sizeof(T)>>;

template <class T, class Word = WordFor<std::remove_const_t<T>>>
auto as_words(Operand<T> operand) {
  using Qualified = std::conditional_t<std::is_const_v<T>, const Word, Word>;
  return Operand<Qualified>{reinterpret_cast<Qualified*>(operand.data), operand.layout};
}

template <class Word>
void copy_kernel(const Queue& queue, Operand<Word> out, Operand<const Word> in) {
  if (!copy_transposed(queue, out, in)) map_kernel(queue, Formula{InputNode<0, Word>{}}, out, in);
}

/// An operand's elements, broadcast to a shape and row-major. A copy is made only if the operand is
/// not so already.
template <class Word>
class Dense {
 public:
  Dense(const Queue& queue, const Layout& layout, Operand<const Word> operand)
      : data_(operand.data) {
    if (operand.layout.is_contiguous() && operand.layout.size() == layout.size()) return;
    copy_kernel(queue, Operand<Word>{copy_.emplace(queue, layout.size()).data(), layout}, operand);
    data_ = copy_->data();
  }

  [[nodiscard]] const Word* data() const { return data_; }

 private:
  const Word* data_;
  std::optional<Temporary<Word>> copy_;
};

}  // namespace weft::detail::gpu
