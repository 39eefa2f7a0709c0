#pragma once

// The matrices of a batch, and how threads share them.

#include <algorithm>
#include <cstdint>

#include "weft/cpu/kernels/solvers/matrix.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// The matrices of an operand, by their numbers in the batch of a shape to which it broadcasts.
/// A 1-D operand is one column.
template <class T>
class Matrices {
 public:
  Matrices(Operand<T> operand, const Shape& whole) : operand_(operand), whole_(whole) {}
  explicit Matrices(Operand<T> operand) : Matrices(operand, operand.layout.shape()) {}

  WEFT_HOST_INLINE StridedMatrix<T> operator[](std::int64_t number) const {
    const Layout& layout = operand_.layout;
    if (layout.rank() == 1) return {operand_.data, layout.size(), 1, *layout.strides().begin(), 1};
    StridedMatrix<T> matrix = matrix_of(operand_);
    for (int axis = -3; number != 0 && axis >= -layout.rank(); --axis) {
      const std::int64_t size = whole_.end()[axis];
      const std::int64_t stride =
          layout.shape().end()[axis] == 1 ? 0 : layout.strides().end()[axis];
      // The outermost axis needs no division, and most batches have no other.
      const std::int64_t outer = number < size ? 0 : number / size;
      matrix.data += (number - outer * size) * stride;
      number = outer;
    }
    return matrix;
  }

 private:
  Operand<T> operand_;
  const Shape& whole_;
};

/// The number of a batch's matrices, and their size with any right sides beside them.
struct BatchSize {
  WEFT_HOST_INLINE explicit BatchSize(const Shape& shape)
      : rows(shape.end()[-2]), cols(shape.end()[-1]) {
    for (int axis = 0; axis < shape.rank() - 2; ++axis) count *= shape.begin()[axis];
  }

  /// The work of eliminating all the matrices, in bytes moved, if each element counts as `cost`.
  [[nodiscard]] std::int64_t work(std::int64_t cost) const {
    const std::int64_t passes = 4 + std::min({rows, cols, std::int64_t{1024}}) / 4;
    return work_of(count * rows * cols, cost * passes);
  }

  /// Calls `body` on ranges of the matrices. A very few large ones are better taken in turn, each
  /// on all the threads.
  WEFT_HOST_INLINE void share(std::int64_t cost, RangeBody body) const {
    if (count == 1) return body(0, 1);
    const bool takes_turns =
        std::min(rows, cols) >= tuning::least_rows_for_all_threads && 2 * count <= num_threads();
    parallel_for(count, takes_turns ? 0 : work(cost), body);
  }

  std::int64_t count = 1;
  std::int64_t rows;
  std::int64_t cols;
};

}  // namespace weft::detail::dense::inline WEFT_ISA
