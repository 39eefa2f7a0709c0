#pragma once

// A convolution as a matrix product whose right factor is never written out: each of its rows is a
// run of the image, at an offset of its own.

#include <cstdint>

#include "weft/cpu/kernels/products/tile_grid.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::inline WEFT_ISA {

/// `out(n, g, m, p)` is the sum over `k` of `weights(g, m, k) * images(n, g, offsets[k] + p)`. All
/// are row-major, and `most_lanes` more elements can be read after the images.
template <class T>
void correlate_kernel(Operand<T> out, Operand<const T> weights, Operand<const T> images,
                      const std::int64_t* offsets, ThisIsa /*isa*/) {
  const StridedMatrix<T> first_out = matrix_of(out);
  const StridedMatrix<const T> first_weights = matrix_of(weights);
  const BlockSize whole{first_out.rows, first_out.cols};
  const std::int64_t groups = weights.layout.shape()[0];
  const std::int64_t results = out.layout.shape()[0] * groups;
  const std::int64_t image_size = images.layout.shape()[-1];
  const std::int64_t depth = first_weights.cols;
  const std::int64_t terms = even_piece(depth, tuning::correlated_terms, 1);
  const std::int64_t work = work_of_products<T>(results, whole, depth);
  const TileGrid grid = TileGrid::of(
      results, whole, {tuning::correlated_rows, tuning::correlated_row_bytes / size_of<T>},
      panel_cols<T>, threads_for(work));

  parallel_for(results * grid.count(), work, [&](std::int64_t task, std::int64_t last) {
    for (; task < last; ++task) {
      const std::int64_t result = task / grid.count();
      const std::int64_t row = task % grid.down * grid.tile.rows;
      const std::int64_t col = task / grid.down % grid.across * grid.tile.cols;
      const auto tile = first_out.moved(result * whole.rows * whole.cols * size_of<T>)
                            .rows_from(row, grid.tile.rows)
                            .cols_from(col, grid.tile.cols);
      const auto scales = first_weights.moved(result % groups * whole.rows * depth * size_of<T>)
                              .rows_from(row, grid.tile.rows);
      const T* const image = images.data + result * image_size + col;
      for (std::int64_t k = 0; k < depth; k += terms) {
        PanelProduct<T, T, ListedRows>{
            tile, scales.cols_from(k, terms), image, {offsets + k}, 1, k > 0, no_diagonal}
            .run();
      }
    }
  });
}

}  // namespace weft::detail::inline WEFT_ISA
