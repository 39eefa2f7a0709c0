#pragma once

#include <cstdint>

#include "weft/cpu/plan/bytes.hpp"
#include "weft/cpu/plan/shuffle.hpp"
#include "weft/cpu/plan/transpose.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Copies two-dimensional blocks between two fixed patterns of steps. `BlockCopy` is the one place
/// that turns strided memory into dense memory, for copies and for every other kernel.
class BlockCopy {
 public:
  /// Picks the method for blocks cut from `rows` by `cols` elements of `size` bytes.
  WEFT_NOINLINE void plan(std::int64_t size, Steps to, Steps from, std::int64_t rows,
                          std::int64_t cols) {
    swaps_axes_ = to.col != size && to.row == size && from.col == size;
    if (swaps_axes_) {
      std::swap(rows, cols);
      to = {to.col, to.row};
      from = {from.col, from.row};
    }
    size_ = size;
    to_ = to;
    from_ = from;
    const bool is_long = cols * size >= register_bytes;
    const bool may_shuffle = rows * cols >= tuning::fewest_to_shuffle;
    if (to.col != size) {
      method_ = Method::elements;
    } else if (may_shuffle && !is_long && to.row == cols * size &&
               shuffle_.plan(size, cols, from)) {
      method_ = Method::shuffled_rows;
    } else if (from.col == size) {
      method_ = Method::rows;
    } else if (from.col == 0) {
      method_ = is_long ? Method::filled_rows : Method::elements;
    } else if (from.row == size && fits_transpose(size, rows, cols)) {
      method_ = Method::transposed;
    } else {
      const bool shuffles = may_shuffle && is_long && shuffle_.plan(size, 1, {from.col, 0});
      method_ = shuffles ? Method::shuffled_elements : Method::elements;
    }
  }

  /// Copies one block as planned, with non-temporal stores where it can if `streams`.
  WEFT_NOINLINE void operator()(std::byte* to, const std::byte* from, std::int64_t rows,
                                std::int64_t cols, bool streams = false) const {
    if (swaps_axes_) std::swap(rows, cols);
    const bool streams_rows = streams && cols * size_ >= tuning::least_streamed_row_bytes;
    switch (method_) {
      case Method::rows: return copy_rows(to, from, rows, cols, streams_rows);
      case Method::filled_rows:
        // A complex number may be aligned only to its parts, and so straddle two registers.
        if ((reinterpret_cast<std::uintptr_t>(to) & static_cast<std::uintptr_t>(size_ - 1)) != 0)
          break;
        return fill_rows(to, from, rows, cols, streams_rows);
      case Method::shuffled_rows:
        if (cols * size_ != to_.row) break;
        return shuffle_rows(to, from, rows, cols, streams);
      case Method::shuffled_elements: return shuffle_elements(to, from, rows, cols, streams);
      case Method::transposed:
        if (!fits_transpose(size_, rows, cols)) break;
        return with_word(size_, [&](auto word) {
          transpose<decltype(word)>(to, to_.row, from, from_.col, rows, cols, streams);
        });
      case Method::elements: break;
    }
    copy_elements(to, from, {0, rows}, {0, cols});
  }

 private:
  enum class Method { rows, filled_rows, shuffled_rows, shuffled_elements, transposed, elements };

  struct Range {
    std::int64_t first;
    std::int64_t end;
  };

  void copy_rows(std::byte* to, const std::byte* from, std::int64_t rows, std::int64_t cols,
                 bool streams) const {
    with_run_copy(cols * size_, streams, [=, to_row = to_.row, from_row = from_.row](auto copy) {
      for (std::int64_t row = 0; row < rows; ++row) copy(to + row * to_row, from + row * from_row);
    });
  }

  void fill_rows(std::byte* to, const std::byte* from, std::int64_t rows, std::int64_t cols,
                 bool streams) const {
    for (std::int64_t row = 0; row < rows; ++row) {
      const Bytes value = with_word(size_, [&]<class Word>(Word) {
        if constexpr (sizeof(Word) == strip_bytes) {
          return load_strips(from + row * from_.row, 0);
        } else {
          return as_register<std::uint8_t>(Register<Word>(load_as<Word>(from + row * from_.row)));
        }
      });
      write_run(to + row * to_.row, cols * size_, streams, [&](std::int64_t) { return value; });
    }
  }

  void shuffle_rows(std::byte* to, const std::byte* from, std::int64_t rows, std::int64_t cols,
                    bool streams) const {
    const auto [first, end] = shuffle_(to, from, rows, streams);
    copy_elements(to, from, {0, first}, {0, cols});
    copy_elements(to, from, {end, rows}, {0, cols});
  }

  void shuffle_elements(std::byte* to, const std::byte* from, std::int64_t rows, std::int64_t cols,
                        bool streams) const {
    std::pair<std::int64_t, std::int64_t> done;
    for (std::int64_t row = 0; row < rows; ++row) {
      done = shuffle_(to + row * to_.row, from + row * from_.row, cols, streams);
    }
    copy_elements(to, from, {0, rows}, {0, done.first});
    copy_elements(to, from, {0, rows}, {done.second, cols});
  }

  WEFT_NOINLINE void copy_elements(std::byte* to, const std::byte* from, Range rows,
                                   Range cols) const {
    if (cols.first == cols.end) return;
    Steps to_step = to_;
    Steps from_step = from_;
    // A very short inner loop does not repay its set-up, so the longer loop goes inside.
    if (cols.end - cols.first < std::min(tuning::shortest_row, rows.end - rows.first)) {
      std::swap(rows, cols);
      std::swap(to_step.row, to_step.col);
      std::swap(from_step.row, from_step.col);
    }
    with_word(size_, [&]<class Word>(Word) {
      for (std::int64_t row = rows.first; row < rows.end; ++row) {
        WEFT_UNROLL_BY_FOUR
        for (std::int64_t col = cols.first; col < cols.end; ++col) {
          store_as(to + (row * to_step.row + col * to_step.col),
                   load_as<Word>(from + (row * from_step.row + col * from_step.col)));
        }
      }
    });
  }

  // No member is initialised before `plan`, so an op pays nothing for operands that it does not
  // copy.
  Method method_;
  /// Whether the destination is dense down its columns, which are then treated as its rows.
  bool swaps_axes_;
  std::int64_t size_;
  Steps to_;
  Steps from_;
  Shuffle shuffle_;
};

/// Copies `count` elements of `size` bytes, with the given steps between them.
inline void copy_strided(std::int64_t size, std::byte* to, std::int64_t to_step,
                         const std::byte* from, std::int64_t from_step, std::int64_t count) {
  BlockCopy copy;
  copy.plan(size, {0, to_step}, {0, from_step}, 1, 1);
  copy(to, from, 1, count);
}

}  // namespace weft::detail::inline WEFT_ISA
