#pragma once

// Matrix products: floats go to cuBLAS, and integers, which cuBLAS lacks, to a plain kernel.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/backend/indexed_operand.hpp"
#include "weft/cuda/kernels/blas.hpp"
#include "weft/cuda/kernels/grid.hpp"

namespace weft::detail::gpu {

template <class T>
struct ProductItem {
  __device__ void operator()(std::int64_t item) const {
    const auto at = grid[item].offsets;
    T total = 0;
    for (std::int64_t k = 0; k < depth; ++k)
      total += moved_by(a, at[0])[k * a_stride] * moved_by(b, at[1])[k * b_stride];
    out[item] = total;
  }

  const T* a;
  const T* b;
  T* out;
  std::int64_t depth;
  std::int64_t a_stride;
  std::int64_t b_stride;
  Grid<usual_operands> grid;
};

/// `out = a @ b`. Products of halves are summed in `float`, and `R` is then either the half type or
/// `float`.
template <class R, class T>
void matmul_kernel(const Queue& queue, Operand<R> out, Operand<const T> a, Operand<const T> b) {
  const Shape& shape = out.layout.shape();
  const std::int64_t depth = a.layout.shape()[-1];
  // Without its inner axis, each input broadcasts to the result.
  const IndexedOperand rows(a, -1);
  const IndexedOperand cols(b, -2);
  const std::array<RawOperand, 3> operands{rows.operand, cols.operand, out};
  if constexpr (FloatElement<T>) {
    auto nest = nest_of(shape, operands, AxisSet("matmul", {-2, -1}, shape.rank()).others());
    // cuBLAS takes one strided batch, so it gets the longest loop, and the host runs the others.
    const auto batch = std::exchange(nest[nest.longest()], {1, {}});
    const auto stride = [&](std::size_t i) { return batch.strides[i] / operands[i].element_size; };
    const BlasForm left(a.layout);
    const BlasForm right(b.layout);
    const Computed<T> one = 1;
    const Computed<T> zero = 0;
    const std::int64_t workspace_bytes = blas_workspace_bytes(out.layout.size(), depth);
    const Temporary<std::byte> workspace(queue, workspace_bytes);
    const auto kept = blas_for(queue);
    const cublasHandle_t blas = kept.get();
    require_blas(cublasSetStream(blas, queue.stream()));
    require_blas(cublasSetWorkspace(blas, workspace.data(), workspace_bytes));
    Cursor<usual_operands> at(nest, 0);
    for (std::int64_t left_over = nest.count(); left_over > 0; --left_over, at.advance()) {
      require_blas(cublasGemmStridedBatchedEx_64(
          blas, right.operation, left.operation, shape[-1], shape[-2], depth, &one,
          moved_by(b.data, at.offsets()[1]), blas_type<T>, right.leading, stride(1),
          moved_by(a.data, at.offsets()[0]), blas_type<T>, left.leading, stride(0), &zero,
          moved_by(out.data, at.offsets()[2]), blas_type<R>, shape[-1], stride(2), batch.size,
          blas_arithmetic<T>(), CUBLAS_GEMM_DEFAULT));
    }
  } else {
    queue.run_items(out.layout.size(),
                    ProductItem<T>{a.data, b.data, out.data, depth, a.layout.strides()[-1],
                                   b.layout.strides()[-2], Grid(nest_of(shape, operands))});
  }
}

}  // namespace weft::detail::gpu
