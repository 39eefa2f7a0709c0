#pragma once

// Matrix products: floats through cuBLAS, which has none for the integers.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <utility>

#include <cublas_v2.h>

#include "weft/backend/functors/series.hpp"
#include "weft/backend/indexed_operand.hpp"
#include "weft/cuda/kernels/grid.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

inline void require_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail<DeviceError>("cuda: cuBLAS failed: {}", cublasGetStatusString(status));
}

/// The calling thread's handle for a queue's GPU, set to its stream. Streams can share a handle
/// only if each has a workspace of its own.
inline cublasHandle_t blas_for(const Queue& queue, const Temporary<std::byte>& workspace) {
  using Handle = std::unique_ptr<cublasContext, decltype(&cublasDestroy)>;
  static thread_local std::map<int, Handle> handles;
  auto found = handles.find(queue.ordinal());
  if (found == handles.end()) {
    cublasHandle_t made = nullptr;
    require_blas(cublasCreate(&made));
    found = handles.emplace(queue.ordinal(), Handle(made, &cublasDestroy)).first;
  }
  require_blas(cublasSetStream(found->second.get(), queue.stream()));
  require_blas(
      cublasSetWorkspace(found->second.get(), workspace.data(), tuning::blas_workspace_bytes));
  return found->second.get();
}

/// How cuBLAS, which is column-major, reads the transpose of an operand's matrices.
struct BlasForm {
  explicit BlasForm(const Layout& layout) {
    const bool is_row_major =
        layout.strides()[-1] == 1 && layout.strides()[-2] >= layout.shape()[-1];
    operation = is_row_major ? CUBLAS_OP_N : CUBLAS_OP_T;
    leading = layout.strides()[is_row_major ? -2 : -1];
  }

  cublasOperation_t operation;
  std::int64_t leading;
};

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

template <class T>
void matmul_kernel(const Queue& queue, Operand<T> out, Operand<const T> a, Operand<const T> b) {
  const Shape& shape = out.layout.shape();
  const std::int64_t depth = a.layout.shape()[-1];
  // Without its inner axis, each input broadcasts to the result.
  const IndexedOperand rows(a, -1);
  const IndexedOperand cols(b, -2);
  const std::array<RawOperand, 3> operands{rows.operand, cols.operand, out};
  if constexpr (FloatElement<T>) {
    auto nest = nest_of(shape, operands, AxisSet("matmul", {-2, -1}, shape.rank()).others());
    const auto batch = std::exchange(nest[0], {1, {}});
    const auto stride = [&](std::size_t operand) {
      return batch.strides[operand] / std::int64_t{sizeof(T)};
    };
    const BlasForm left(a.layout);
    const BlasForm right(b.layout);
    const T one = 1;
    const T zero = 0;
    constexpr auto gemm =
        by_precision<T>(&cublasSgemmStridedBatched_64, &cublasDgemmStridedBatched_64);
    const Temporary<std::byte> workspace(queue, tuning::blas_workspace_bytes);
    const cublasHandle_t blas = blas_for(queue, workspace);
    Cursor<usual_operands> at(nest, 0);
    for (std::int64_t left_over = nest.count(); left_over > 0; --left_over, at.advance()) {
      // A row-major result is the column-major product of the transposes, in the other order.
      require_blas(gemm(blas, right.operation, left.operation, shape[-1], shape[-2], depth, &one,
                        moved_by(b.data, at.offsets()[1]), right.leading, stride(1),
                        moved_by(a.data, at.offsets()[0]), left.leading, stride(0), &zero,
                        moved_by(out.data, at.offsets()[2]), shape[-1], stride(2), batch.size));
    }
  } else {
    queue.run_items(out.layout.size(),
                    ProductItem<T>{a.data, b.data, out.data, depth, a.layout.strides()[-1],
                                   b.layout.strides()[-2], Grid(nest_of(shape, operands))});
  }
}

}  // namespace weft::detail::gpu
