#pragma once

// The kernels of QR, the SVD and eigenvectors. A matrix is reflected to a triangle, or to two
// diagonals for the QR iteration. As in NumPy, all is computed in double.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

#include "weft/cpu/kernels/solver_jobs.hpp"
#include "weft/cpu/kernels/solvers/qr_iteration.hpp"
#include "weft/cpu/kernels/solvers/reductions.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The memory in which a thread reduces one matrix of a batch after another, and forms some
/// `columns` of vectors on the left, which may be none.
template <class T>
class ReductionSpace {
  using Wide = Doubled<T>;

 public:
  ReductionSpace(const BatchSize& batch, std::int64_t columns)
      : transpose_(batch.cols, batch.rows),
        scales_(2, std::min(batch.rows, batch.cols)),
        vectors_(batch.rows, columns) {}

  /// Copies a matrix in, and returns whether it is all finite. Of a Hermitian matrix, only the
  /// lower triangle and the real parts of the diagonal are read.
  WEFT_NOINLINE bool load(const ConstMatrix<T> from, bool is_hermitian = false) {
    std::uint64_t largest = 0;
    tabulate(matrix(), [&](std::int64_t row, std::int64_t col) {
      Wide value = is_hermitian && col > row ? T{} : from(row, col);
      if (is_hermitian && col == row) value = std::real(value);
      largest = std::max(largest, extent_bits(value));
      return value;
    });
    unit_ = 1;
    if (largest >= infinity_bits<double>) return false;
    // A huge matrix is scaled no further than its sums need, so that its small elements survive.
    constexpr double tiny = 0x1p-100;
    const double huge = 0x1p1017 / static_cast<double>(from.rows + from.cols);
    if (const auto size = std::bit_cast<double>(largest); size > huge || size < tiny) {
      unit_ = unit_of(size > huge ? size / huge : size);
      tabulate(transpose_, [&](auto row, auto col) { return transpose_(row, col) / unit_; });
    }
    return true;
  }

  /// Writes to `to` the matrix of `element(row, col)`, with its last rows reflected.
  template <class F>
  void store_reflected(const StridedMatrix<T>& to, const Reflections<Wide>& reflections,
                       const F& element, bool is_identity = false) const {
    const StridedMatrix<Wide> wide = vectors_.rows_from(0, to.rows).cols_from(0, to.cols);
    tabulate(wide, element);
    reflections.apply_to(wide.rows_from(to.rows - reflections.vectors.rows), is_identity);
    tabulate(to, [=](auto row, auto col) { return wide(row, col); });
  }

  [[nodiscard]] StridedMatrix<Wide> matrix() const { return transpose_.transposed(); }
  /// Two rows, for the scales of reflections.
  [[nodiscard]] StridedMatrix<Wide> scales() const { return scales_; }
  /// The power of two that the matrix was divided by, away from an end of the range.
  [[nodiscard]] double unit() const { return unit_; }

 private:
  Scratch<Wide> transpose_;
  Scratch<Wide> scales_;
  Scratch<Wide> vectors_;
  double unit_ = 1;
};

template <class T>
void solver_kernel(const QrJob<T>& job) {
  const BatchSize batch(job.a.layout.shape());
  const std::int64_t columns = matrix_of(job.q).cols;
  batch.share(tuning::orthogonal_slowness * size_of<T>, [&](std::int64_t first, std::int64_t last) {
    ReductionSpace<T> space(batch, columns);
    const auto reduced = space.matrix();
    const auto scales = space.scales();
    for (std::int64_t number = first; number < last; ++number) {
      space.load(Matrices(job.a)[number]);
      reduce_to_triangle(reduced, scales.data);
      tabulate(Matrices(job.r)[number], [&](std::int64_t row, std::int64_t col) {
        return row > col ? Doubled<T>{} : reduced(row, col) * space.unit();
      });
      if (columns == 0) continue;
      space.store_reflected(Matrices(job.q)[number],
                            {reduced.cols_from(0, scales.cols), scales.data}, identity,
                            /*is_identity=*/true);
    }
  });
}

template <class T>
void solver_kernel(const SvdJob<T>& job) {
  const BatchSize batch(job.a.layout.shape());
  const std::int64_t n = batch.cols;
  const std::int64_t columns = matrix_of(job.u).cols;
  batch.share(tuning::orthogonal_slowness * size_of<T>, [&](std::int64_t first, std::int64_t last) {
    ReductionSpace<T> space(batch, columns);
    TwoDiagonals diagonals(n);
    RotatedColumns left(std::min(n, columns));
    RotatedColumns right(std::min(n, columns));
    const auto reduced = space.matrix();
    const auto converges = [&] {
      reduce_to_bidiagonal(reduced, space.scales());
      diagonals.load(reduced);
      return diagonals.find_singular_values(left, right);
    };
    const auto on_left = [&](std::int64_t row, std::int64_t col) {
      return row < n && col < n ? left(row, diagonals.column(col)) : double{identity(row, col)};
    };
    const auto on_right = [&](std::int64_t row, std::int64_t col) {
      const double element = right(row, diagonals.column(col));
      return diagonals.value(col) < 0 ? -element : element;
    };
    for (std::int64_t number = first; number < last; ++number) {
      if (!space.load(Matrices(job.a)[number]) || !converges())
        return job.status.note_fault(number);
      for (std::int64_t k = 0; k < n; ++k)
        job.values[number * n + k] =
            static_cast<RealOf<T>>(std::abs(diagonals.value(k)) * space.unit());
      if (columns == 0) continue;
      const auto of_rows = reduced.rows_from(0, n - 1).cols_from(1).transposed();
      space.store_reflected(Matrices(job.u)[number], {reduced, space.scales().at(0, 0)}, on_left);
      space.store_reflected(Matrices(job.vh)[number].transposed(),
                            {of_rows, space.scales().at(1, 0)}, on_right);
    }
  });
}

template <class T>
void solver_kernel(const EighJob<T>& job) {
  const BatchSize batch(job.a.layout.shape());
  const std::int64_t n = batch.cols;
  const std::int64_t columns = matrix_of(job.vectors).cols;
  batch.share(tuning::orthogonal_slowness * size_of<T>, [&](std::int64_t first, std::int64_t last) {
    ReductionSpace<T> space(batch, columns);
    TwoDiagonals diagonals(n);
    RotatedColumns rotated(columns);
    const auto reduced = space.matrix();
    const auto converges = [&] {
      reduce_to_tridiagonal(reduced, space.scales().data);
      diagonals.load(reduced.transposed());
      return diagonals.find_eigenvalues(rotated);
    };
    for (std::int64_t number = first; number < last; ++number) {
      if (!space.load(Matrices(job.a)[number], /*is_hermitian=*/true) || !converges())
        return job.status.note_fault(number);
      for (std::int64_t k = 0; k < n; ++k)
        job.values[number * n + k] = static_cast<RealOf<T>>(diagonals.value(k) * space.unit());
      if (columns == 0) continue;
      space.store_reflected(
          Matrices(job.vectors)[number],
          {reduced.rows_from(1).cols_from(0, n - 1), space.scales().data},
          [&](std::int64_t row, std::int64_t col) { return rotated(row, diagonals.column(col)); });
    }
  });
}

}  // namespace weft::detail::dense::inline WEFT_ISA
