#pragma once

// Matrix products: which way round to multiply, and which tiles each thread takes. Threads cut only
// the rows and columns, so the order of a sum never depends on them.

#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <type_traits>

#include "weft/core/overlap.hpp"
#include "weft/cpu/kernels/products/tile.hpp"
#include "weft/cpu/kernels/products/tiny.hpp"
#include "weft/cpu/plan/copy.hpp"
#include "weft/cpu/runtime/memory.hpp"

#if defined(EIGEN_USE_BLAS)
#include "weft/cpu/kernels/products/blas.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// A product for each trip of a `batch`, whose operands are the two factors.
template <class C, class S>
class ProductPlan {
  using Batch = LoopNest<usual_operands>;
  using Input = StridedMatrix<const S>;

 public:
  /// The results lie one after another. Nothing of the right operand is at or after `right_end`.
  ProductPlan(const Batch& batch, std::size_t left_operand, StridedMatrix<C> out, Input left,
              Input right, const S* right_end)
      : batch_(batch),
        left_operand_(left_operand),
        matrices_(batch.count()),
        out_(out),
        left_(left),
        right_(right),
        right_end_(right_end),
        method_(TileMethod::of<C>(left.rows, right)),
        is_symmetric_(matrices_ == 1 && left.rows > 2 * panel_cols<C> &&
                      left == right.transposed()) {}

  void run() {
    const std::int64_t results = matrices_ * out_.rows * out_.cols;
    const bool has_few_tiles =
        results <= (method_.reads == TileMethod::Reads::lines ? tuning::fewest_lines_to_share
                                                              : tuning::fewest_products_to_share);
    const auto blocks = static_cast<std::uint64_t>(
        std::min(left_.cols / tuning::packed_terms, tuning::most_product_pieces));
    if (has_few_tiles && blocks > 1)
      return run_in_pieces(static_cast<std::int64_t>(std::bit_ceil(blocks)), results);
    multiply(out_.data, 1);
  }

 private:
  /// Few results with many terms: pieces of the sums run side by side, and are then added up.
  WEFT_NOINLINE void run_in_pieces(std::int64_t pieces, std::int64_t results) {
    const Buffer memory = allocate_block(static_cast<std::size_t>(pieces * results) * sizeof(C));
    C* const sums = static_cast<C*>(memory.data());
    if (method_.reads == TileMethod::Reads::lines || method_.reads == TileMethod::Reads::packed) {
      method_ = TileMethod::of<C>(left_.rows, right_.rows_from(0, left_.cols / pieces + 1));
    }
    multiply(sums, pieces);
    for (std::int64_t piece = 1; piece < pieces; ++piece) {
      const Layout line({results});
      map_kernel(formula_of<C, C>(Add{}), Operand<C>{piece + 1 < pieces ? sums : out_.data, line},
                 Operand<const C>{sums, line}, Operand<const C>{sums + piece * results, line});
    }
  }

  void multiply(C* results, std::int64_t pieces) {
    const BlockSize whole{out_.rows, out_.cols};
    const std::int64_t all_work = work_of_products<C>(matrices_, whole, left_.cols);
    const int threads = threads_for(all_work);
    const bool is_triangle = is_symmetric_ && pieces == 1 && threads > 1;
    grid_ = TileGrid::of(pieces * matrices_, whole, {tuning::product_tile_rows, method_.most_cols},
                         PanelProduct<C, S>::most_cols, is_triangle ? 2 * threads : threads,
                         is_triangle);
    if (threads > 1) leave_tiles_to_steal(threads, all_work, pieces * matrices_);
    const std::int64_t parts = pieces * grid_.count();
    parallel_for(parts * matrices_, all_work, [&](std::int64_t first, std::int64_t last) {
      TileMultiplier<C, S> multiplier(method_, right_end_);
      std::int64_t matrix = first == 0 ? 0 : first / parts;
      std::int64_t part = first - matrix * parts;
      for (Cursor<usual_operands> at(batch_, matrix); first < last; at.advance(), ++matrix) {
        StridedMatrix<C> out = out_;
        out.data = results + matrix * out.rows * out.cols;
        const Input left = left_.moved(at.offsets()[left_operand_]);
        const Input right = right_.moved(at.offsets()[1 - left_operand_]);
        if (parts == 1) {
          multiply_tile(multiplier, out, left, right, 0);
          ++first;
          continue;
        }
        for (; part < parts && first < last; ++part, ++first) {
          multiply_part(multiplier, part, pieces, out, left, right);
        }
        part = 0;
      }
    });
    for (std::int64_t piece = 0; is_symmetric_ && piece < pieces; ++piece) {
      mirror(row_major(results + piece * out_.rows * out_.cols, out_.rows, out_.cols));
    }
  }

  /// Cuts a thread's tiles further, so that others can take some over from a slow core. Each cut of
  /// the rows repeats the packing of the right factor, and each cut of the columns the staging of
  /// the left, so a side that repays a copy stays long.
  void leave_tiles_to_steal(int threads, std::int64_t work, std::int64_t results) {
    // A product with a few rows waits for memory, not for its core, and a stolen tile would only
    // lose its place in the cache.
    if (out_.rows <= 2 * strip_rows) return;
    const std::int64_t tiles =
        std::min(threads * tuning::product_tiles_per_thread, work / tuning::least_stolen_tile_work);
    const auto least_side = [](bool repays_copy) {
      return repays_copy ? tuning::least_side_after_copy : tuning::least_product_tile_side;
    };
    const bool stages_left = !std::is_same_v<C, S> || !left_.has_dense_rows();
    const BlockSize least{least_side(method_.reads == TileMethod::Reads::packed),
                          least_side(stages_left)};
    grid_ = grid_.refined(BlockSize{out_.rows, out_.cols}, tiles / results, least,
                          PanelProduct<C, S>::most_cols);
  }

  WEFT_NOINLINE void multiply_part(TileMultiplier<C, S>& multiplier, std::int64_t part,
                                   std::int64_t pieces, StridedMatrix<C> out, const Input& left,
                                   const Input& right) const {
    const std::int64_t piece = part / grid_.count();
    std::int64_t number = part % grid_.across;
    // The tiles of a triangle grow from left to right, so they are taken from both ends in turn.
    if (is_symmetric_) number = number % 2 == 0 ? number / 2 : grid_.across - 1 - number / 2;
    const std::int64_t col = number * grid_.tile.cols;
    const std::int64_t row = part / grid_.across % grid_.down * grid_.tile.rows;
    const std::int64_t first = left.cols * piece / pieces;
    const std::int64_t terms = left.cols * (piece + 1) / pieces - first;
    out.data += piece * matrices_ * out.rows * out.cols;
    if (is_symmetric_ && row >= col + grid_.tile.cols) return;
    multiply_tile(multiplier, out.rows_from(row, grid_.tile.rows).cols_from(col, grid_.tile.cols),
                  left.rows_from(row, grid_.tile.rows).cols_from(first, terms),
                  right.rows_from(first, terms).cols_from(col, grid_.tile.cols), row - col);
  }

  WEFT_HOST_INLINE void multiply_tile(TileMultiplier<C, S>& multiplier, const StridedMatrix<C>& out,
                                      const Input& left, const Input& right,
                                      std::int64_t diagonal) const {
#if defined(EIGEN_USE_BLAS)
    if constexpr (FloatElement<C> && std::is_same_v<C, S>) {
      if (multiply_by_blas(out, left, right)) return;
    }
#endif
    multiplier(out, left, right, is_symmetric_ ? diagonal : no_diagonal);
  }

  /// Fills in what lies below the panels on the diagonal.
  static void mirror(const StridedMatrix<C>& out) {
    constexpr std::int64_t band = panel_cols<C>;
    const std::int64_t work = work_of(out.rows * out.cols, size_of<C>);
    parallel_for(ceil_div(out.rows, band), work, [&](std::int64_t first, std::int64_t last) {
      for (std::int64_t row = std::max<std::int64_t>(first, 1) * band; row < last * band;
           row += band) {
        copy_matrix(out.rows_from(row, band).cols_from(0, row),
                    out.transposed().rows_from(row, band).cols_from(0, row));
      }
    });
  }

  const Batch& batch_;
  std::size_t left_operand_;
  std::int64_t matrices_;
  StridedMatrix<C> out_;
  Input left_;
  Input right_;
  const S* right_end_;
  TileMethod method_;
  /// Whether the product is of a matrix and its own transpose, so that half the result is enough.
  bool is_symmetric_;
  TileGrid grid_{};
};

/// Whether the transposed product is quicker, since it reads the larger factor where it lies.
template <class C, class S>
bool is_better_transposed(StridedMatrix<const S> left, StridedMatrix<const S> right) {
  const std::int64_t depth = left.cols;
  if (left.rows > 4 * right.cols) {
    if (left.col_stride != 1) return left.row_stride == 1 && right.cols <= 2 * strip_rows;
    return right.cols <= tuning::most_rows_for_lines && depth >= right.cols * line_lanes<C, S>;
  }
  const bool has_lines = left.rows <= tuning::most_rows_for_lines && depth >= line_lanes<C, S>;
  return right.cols > 4 * left.rows && right.row_stride == 1 && right.col_stride != 1 &&
         left.rows <= tuning::most_rows_to_transpose && !has_lines;
}

template <class T>
void multiply_tiny(const LoopNest<usual_operands>& batch, T* out,
                   const StridedMatrix<const T>& left, const StridedMatrix<const T>& right,
                   const T* right_end) {
  const std::int64_t results = left.rows * right.cols;
  const Loop<usual_operands>& inner = batch[0];
  const auto multiply = [&](std::int64_t first, std::int64_t last) {
    for (std::int64_t count = 0; first < last; first += count) {
      const Cursor<usual_operands> at(batch, first);
      count = std::min(last - first, inner.size - first % inner.size);
      TinyProduct<T>::run_batch(out + first * results, left.moved(at.offsets()[0]),
                                right.moved(at.offsets()[1]), right_end, count,
                                inner.strides[0] / size_of<T>, inner.strides[1] / size_of<T>);
    }
  };
  const std::int64_t cost = (results + left.cols * (left.rows + right.cols)) * size_of<T>;
  parallel_for(batch.count(), work_of(batch.count(), cost), multiply);
}

/// The address after the highest element of a factor.
template <class T>
WEFT_HOST_INLINE const T* end_of(Operand<const T> factor) {
  const Layout& layout = factor.layout;
  return factor.data + (layout.is_contiguous() ? layout.size() : farthest_offset(layout, 1) + 1);
}

template <class C, class S>
WEFT_NOINLINE void multiply_planned(Operand<C> out, Operand<const S> a, Operand<const S> b) {
  const Shape& shape = out.layout.shape();
  const StridedMatrix<const S> left = matrix_of(a);
  const StridedMatrix<const S> right = matrix_of(b);
  const std::array<RawOperand, 2> factors{a, b};
  LoopNest<usual_operands> batch(shape, factors, AxisSet::before(shape.rank() - 2));
  batch.merge();
  if constexpr (std::is_same_v<C, S>) {
    if (batch.depth() > 0 && TinyProduct<C>::suits(left, right))
      return multiply_tiny(batch, out.data, left, right, end_of(b));
  }
  if (!is_better_transposed<C>(left, right)) {
    return ProductPlan<C, S>(batch, 0, matrix_of(out), left, right, end_of(b)).run();
  }
  const auto multiply_transposed = [&](C* to) {
    ProductPlan<C, S>(batch, 1, row_major(to, right.cols, left.rows), right.transposed(),
                      left.transposed(), end_of(a))
        .run();
  };
  if (left.rows == 1 || right.cols == 1) return multiply_transposed(out.data);
  const Buffer memory = allocate_block(static_cast<std::size_t>(out.layout.size()) * sizeof(C));
  multiply_transposed(static_cast<C*>(memory.data()));
  Strides strides = out.layout.strides();
  strides[-2] = 1;
  strides[-1] = left.rows;
  copy_kernel(out, Operand<const C>{static_cast<C*>(memory.data()), Layout(shape, strides)});
}

/// The factors may have any strides, and a type narrower than the result's. Where the product is
/// tiny and not widened, a factor may also be a vector.
template <class C, class S>
void matmul_kernel(Operand<C> out, Operand<const S> a, Operand<const S> b, ThisIsa /*isa*/) {
  if constexpr (std::is_same_v<C, S>) {
    const StridedMatrix<const S> left = matrix_of(a);
    const StridedMatrix<const S> right =
        b.layout.rank() == 1 ? matrix_of(b).transposed() : matrix_of(b);
    if (out.layout.size() == left.rows * right.cols && TinyProduct<C>::suits(left, right))
      return TinyProduct<C>::run(out.data, left, right, [&] { return end_of(b); });
  }
  multiply_planned(out, a, b);
}

}  // namespace weft::detail::inline WEFT_ISA
