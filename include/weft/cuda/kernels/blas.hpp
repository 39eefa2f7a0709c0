#pragma once

// What the calls of cuBLAS share.

#include <atomic>
#include <cstdint>
#include <memory>
#include <type_traits>

#include <cublas_v2.h>

#include "weft/core/layout.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// The setting of `Cuda::set_tf32`.
inline std::atomic<bool> allows_tf32{false};

inline void require_blas(cublasStatus_t status) {
  if (status != CUBLAS_STATUS_SUCCESS)
    fail<DeviceError>("cuda: cuBLAS failed: {}", cublasGetStatusString(status));
}

inline Kept<cublasContext> blas_for(const Queue& queue) {
  return {queue, [] {
            cublasHandle_t made = nullptr;
            require_blas(cublasCreate(&made));
            std::shared_ptr<cublasContext> handle(made, &cublasDestroy);
            // Otherwise cuBLAS may add up partial products of halves in half precision.
            require_blas(cublasSetMathMode(made, CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION));
            return handle;
          }};
}

/// The size of the workspace for one product. Each call brings its own, since only then can streams
/// share a handle.
inline std::int64_t blas_workspace_bytes(std::int64_t results, std::int64_t depth) {
  return results <= tuning::small_product_terms / depth ? std::int64_t{tuning::cached_block_bytes}
                                                        : tuning::blas_workspace_bytes;
}

template <FloatElement T>
inline constexpr cudaDataType blas_type = std::is_same_v<T, double>    ? CUDA_R_64F
                                          : std::is_same_v<T, float>   ? CUDA_R_32F
                                          : std::is_same_v<T, float16> ? CUDA_R_16F
                                                                       : CUDA_R_16BF;

template <FloatElement T>
cublasComputeType_t blas_arithmetic() {
  if (std::is_same_v<T, double>) return CUBLAS_COMPUTE_64F;
  return std::is_same_v<T, float> && allows_tf32 ? CUBLAS_COMPUTE_32F_FAST_TF32
                                                 : CUBLAS_COMPUTE_32F;
}

/// How cuBLAS, which is column-major, reads the transpose of an operand's matrices. A row-major
/// result is the column-major product of the transposes, in the other order.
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

}  // namespace weft::detail::gpu
