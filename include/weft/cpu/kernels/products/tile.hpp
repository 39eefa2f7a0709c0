#pragma once

// One thread's part of a matrix product, a block at a time so that the factors stay in the caches.

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/kernels/products/lines.hpp"
#include "weft/cpu/kernels/products/tile_grid.hpp"

namespace weft::detail::inline WEFT_ISA {

/// How the tiles of a product read their right factor, which follows from the layouts alone.
struct TileMethod {
  enum class Reads {
    /// Dense columns, for dot products.
    lines,
    /// A few rows at a time that lie far apart, so that each goes on where the last one ended.
    streams,
    in_place,
    packed
  };

  template <class C, class S>
  static TileMethod of(std::int64_t rows, StridedMatrix<const S> right) {
    const std::int64_t depth = right.rows;
    if (rows <= tuning::most_rows_for_lines && right.row_stride == 1 && depth >= line_lanes<C, S>) {
      return {Reads::lines, even_piece(depth, tuning::longest_line, 1), right.cols};
    }
    if (right.col_stride == 1) {
      constexpr bool is_wide = std::is_same_v<C, S>;
      const std::int64_t span = depth * std::max(right.cols, std::abs(right.row_stride));
      if (is_wide && span * size_of<S> <= tuning::unpacked_factor_bytes) {
        return {Reads::in_place, depth, right.cols};
      }
      if (rows <= (is_wide ? 2 * strip_rows : tuning::most_rows_for_lines)) {
        const bool is_long = right.cols * size_of<S> >= tuning::least_streamed_row;
        return {is_long ? Reads::streams : Reads::in_place,
                tuning::streamed_terms * (is_long ? 1 : 4),
                tuning::streamed_row_bytes / size_of<C>};
      }
    }
    constexpr std::int64_t block = tuning::packed_block_bytes / size_of<C>;
    const std::int64_t fitting = block / std::max<std::int64_t>(right.cols, panel_cols<C>);
    const std::int64_t terms =
        even_piece(depth, std::clamp(fitting, tuning::packed_terms, tuning::most_packed_terms),
                   register_lanes<C>);
    return {Reads::packed, terms, std::max<std::int64_t>(block / terms, panel_cols<C>)};
  }

  Reads reads;
  /// How many terms are summed at once, which fixes the order of a float sum.
  std::int64_t terms;
  std::int64_t most_cols;
};

template <class C, class S>
class TileMultiplier {
  using Input = StridedMatrix<const S>;

 public:
  /// Nothing of the right operand lies at or after `right_end`.
  TileMultiplier(const TileMethod& method, const S* right_end)
      : method_(method), right_end_(right_end) {}

  /// Row `r` of `out` is needed only from column `r + diagonal` on.
  WEFT_HOST_INLINE void operator()(const StridedMatrix<C>& out, const Input& left,
                                   const Input& right, std::int64_t diagonal) {
    const bool is_spaced = method_.reads == TileMethod::Reads::streams;
    const std::int64_t blocks = left.cols <= method_.terms ? 1 : ceil_div(left.cols, method_.terms);
    for (std::int64_t k = 0; k < blocks; ++k) {
      const auto block_of = [&](const Input& whole) {
        return is_spaced ? whole.every_row_from(k, blocks)
                         : whole.rows_from(k * method_.terms, method_.terms);
      };
      const Input scales = block_of(left.transposed()).transposed();
      const Input terms = block_of(right);
      if (method_.reads == TileMethod::Reads::lines && terms.rows >= line_lanes<C, S>) {
        multiply_lines(out, dense(scales), terms, k > 0);
      } else if ((is_spaced || method_.reads == TileMethod::Reads::in_place) &&
                 has_whole_packs(terms)) {
        by_panels<S>({out, {}, terms.data, {terms.row_stride}, 1, k > 0, diagonal}, scales);
      } else {
        by_panels<C>({out, {}, packed(terms), {panel_cols<C>}, terms.rows, k > 0, diagonal},
                     scales);
      }
    }
  }

 private:
  /// Scratch memory that is taken when it is first needed.
  template <class T>
  class LazyScratch {
   public:
    T* for_elements(std::int64_t count) {
      if (count > count_) {
        memory_ = {};
        memory_ = runtime().allocate_scratch(static_cast<std::size_t>(count) * sizeof(T));
        count_ = count;
      }
      return static_cast<T*>(memory_.data());
    }

   private:
    Buffer memory_;
    std::int64_t count_ = 0;
  };

  [[nodiscard]] bool has_whole_packs(const Input& terms) const {
    const S* const last_row = std::max(terms.data, terms.at(terms.rows - 1, 0));
    return right_end_ - last_row >= PanelProduct<C, S>::columns_read(terms.cols);
  }

  [[nodiscard]] static bool is_ready(const Input& scales) {
    return std::is_same_v<C, S> && scales.has_dense_rows();
  }

  template <class Read>
  WEFT_HOST_INLINE void by_panels(PanelProduct<C, Read> product, const Input& scales) {
    if (!is_ready(scales)) return in_bands(product, scales);
    product.left = dense(scales);
    product.run();
  }

  template <class Read>
  WEFT_NOINLINE void in_bands(const PanelProduct<C, Read>& whole, const Input& scales) {
    const std::int64_t band =
        scales.has_dense_rows() ? strip_rows : tuning::staged_band_bytes / size_of<C>;
    for (std::int64_t row = 0; row < scales.rows; row += band) {
      PanelProduct<C, Read> part = whole;
      part.diagonal += row;
      if (part.diagonal >= whole.out.cols) return;
      part.out = whole.out.rows_from(row, band);
      part.left = dense(scales.rows_from(row, band));
      part.run();
    }
  }

  WEFT_HOST_INLINE StridedMatrix<const C> dense(const Input& scales) {
    if constexpr (std::is_same_v<C, S>) {
      if (is_ready(scales)) return scales;
    }
    C* const to = left_.for_elements(scales.rows * scales.cols);
    stage(to, scales.cols, scales);
    return row_major<const C>(to, scales.rows, scales.cols);
  }

  WEFT_NOINLINE const C* packed(const Input& terms) {
    constexpr std::int64_t width = panel_cols<C>;
    C* const to = right_.for_elements(ceil_div(terms.cols, width) * width * terms.rows);
    // Memory is read in the order in which it lies, a few streams at once.
    const std::int64_t band = terms.has_dense_rows() ? tuning::streamed_terms : terms.rows;
    for (std::int64_t row = 0; row < terms.rows; row += band) {
      for (std::int64_t col = 0; col < terms.cols; col += width) {
        stage(to + col * terms.rows + row * width, width,
              terms.rows_from(row, band).cols_from(col, width));
      }
    }
    return to;
  }

  void stage(C* to, std::int64_t pitch, const Input& from) {
    stage_matrix(to, pitch, from,
                 std::is_same_v<C, S> ? nullptr : narrow_.for_elements(from.rows * pitch));
  }

  TileMethod method_;
  const S* right_end_;
  LazyScratch<C> left_;
  LazyScratch<C> right_;
  LazyScratch<S> narrow_;
};

}  // namespace weft::detail::inline WEFT_ISA
