#pragma once

// A product and its bias in one call of cuBLASLt.

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>

#include <cublasLt.h>

#include "weft/backend/device.hpp"
#include "weft/cuda/kernels/blas.hpp"

namespace weft::detail::gpu {

/// The algorithm that a library's heuristic chose for each recent problem. Asking again would take
/// longer than a small product.
template <std::size_t Facts, class Choice>
class Choices {
 public:
  template <class Ask>
  Choice of(const std::array<std::int64_t, Facts>& problem, Ask ask) {
    if (const auto found = known_.find(problem); found != known_.end()) return found->second;
    if (known_.size() == tuning::most_remembered_choices) known_.clear();
    return known_.emplace(problem, ask()).first->second;
  }

 private:
  std::map<std::array<std::int64_t, Facts>, Choice> known_;
};

/// The alignment of an address in bytes, up to the most that NVIDIA's libraries can use.
inline std::uint32_t alignment_of(const void* data) {
  constexpr std::uintptr_t enough = 16;
  const auto bits = reinterpret_cast<std::uintptr_t>(data) | enough;
  return static_cast<std::uint32_t>(bits & (0 - bits));
}

template <class T>
cublasLtMatrixLayoutOpaque_t lt_matrix(const Layout& layout) {
  const BlasForm form(layout);
  const int dense_axis = form.operation == CUBLAS_OP_N ? -1 : -2;
  cublasLtMatrixLayoutOpaque_t matrix{};
  require_blas(cublasLtMatrixLayoutInit(&matrix, blas_type<T>, layout.shape()[dense_axis],
                                        layout.shape()[-3 - dense_axis], form.leading));
  return matrix;
}

/// `out = a @ b + bias`, of matrices that are dense along an axis. The bias must be aligned to a
/// group, since cuBLASLt cannot be told its alignment. Returns false if cuBLASLt has no algorithm.
template <class T>
bool linear_kernel(const Queue& queue, Operand<T> out, Operand<const T> a, Operand<const T> b,
                   const T* bias) {
  const auto kept = blas_for(queue);
  // A cuBLAS handle contains a cuBLASLt one, and NVIDIA allows this cast.
  const auto handle = reinterpret_cast<cublasLtHandle_t>(kept.get());
  const BlasForm left(a.layout);
  const BlasForm right(b.layout);
  const cublasComputeType_t arithmetic = blas_arithmetic<T>();
  cublasLtMatmulDescOpaque_t product{};
  require_blas(cublasLtMatmulDescInit(&product, arithmetic, CUDA_R_32F));
  const auto describe = [&](cublasLtMatmulDescAttributes_t name, auto value) {
    require_blas(cublasLtMatmulDescSetAttribute(&product, name, &value, sizeof(value)));
  };
  describe(CUBLASLT_MATMUL_DESC_TRANSA, right.operation);
  describe(CUBLASLT_MATMUL_DESC_TRANSB, left.operation);
  describe(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
  describe(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
  auto first = lt_matrix<T>(b.layout);
  auto second = lt_matrix<T>(a.layout);
  auto result = lt_matrix<T>(out.layout);

  const Shape& shape = out.layout.shape();
  const std::int64_t depth = a.layout.shape()[1];
  const auto ask = [&]() -> std::optional<cublasLtMatmulHeuristicResult_t> {
    cublasLtMatmulPreferenceOpaque_t wishes{};
    require_blas(cublasLtMatmulPreferenceInit(&wishes));
    const auto wish = [&](cublasLtMatmulPreferenceAttributes_t name, auto value) {
      require_blas(cublasLtMatmulPreferenceSetAttribute(&wishes, name, &value, sizeof(value)));
    };
    wish(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, blas_workspace_bytes(out.layout.size(), depth));
    wish(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE);
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, alignment_of(b.data));
    wish(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, alignment_of(a.data));
    cublasLtMatmulHeuristicResult_t way{};
    int ways = 0;
    cublasLtMatmulAlgoGetHeuristic(handle, &product, &first, &second, &result, &result, &wishes, 1,
                                   &way, &ways);
    return ways > 0 ? std::optional(way) : std::nullopt;
  };
  static thread_local Choices<11, decltype(ask())> choices;
  const auto way = choices.of(
      {queue.ordinal(), arithmetic, shape[0], shape[1], depth, left.operation, left.leading,
       right.operation, right.leading, alignment_of(a.data), alignment_of(b.data)},
      ask);
  if (!way) return false;
  const Temporary<std::byte> workspace(queue, static_cast<std::int64_t>(way->workspaceSize));
  const float one = 1;
  const float zero = 0;
  require_blas(cublasLtMatmul(handle, &product, &one, b.data, &first, a.data, &second, &zero,
                              out.data, &result, out.data, &result, &way->algo, workspace.data(),
                              way->workspaceSize, queue.stream()));
  return true;
}

}  // namespace weft::detail::gpu
