#pragma once

// The routines of cuSOLVER and cuBLAS by element type, and their handles.

#include <complex>
#include <memory>
#include <optional>

#include <cusolverDn.h>

#include "weft/cuda/kernels/blas.hpp"
#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

template <class T>
struct Routines;

// A routine's name has the letter of its type, and some differ between real and complex types.
#define WEFT_ROUTINES(T, Theirs, code, X, ev, gqr)                                               \
  template <>                                                                                    \
  struct Routines<T> {                                                                           \
    using Native = Theirs;                                                                       \
    static constexpr cudaDataType type = code;                                                   \
    static constexpr auto& getrf_buffer_size = cusolverDn##X##getrf_bufferSize;                  \
    static constexpr auto& getrf = cusolverDn##X##getrf;                                         \
    static constexpr auto& getrf_batched = cublas##X##getrfBatched;                              \
    static constexpr auto& getrs = cusolverDn##X##getrs;                                         \
    static constexpr auto& getrs_batched = cublas##X##getrsBatched;                              \
    static constexpr auto& trsm = cublas##X##trsm_v2;                                            \
    static constexpr auto& trsm_batched = cublas##X##trsmBatched;                                \
    static constexpr auto& potrf_buffer_size = cusolverDn##X##potrf_bufferSize;                  \
    static constexpr auto& potrf = cusolverDn##X##potrf;                                         \
    static constexpr auto& potrf_batched = cusolverDn##X##potrfBatched;                          \
    static constexpr auto& geqrf_buffer_size = cusolverDn##X##geqrf_bufferSize;                  \
    static constexpr auto& geqrf = cusolverDn##X##geqrf;                                         \
    static constexpr auto& geqrf_batched = cublas##X##geqrfBatched;                              \
    static constexpr auto& orgqr_buffer_size = cusolverDn##X##gqr##_bufferSize;                  \
    static constexpr auto& orgqr = cusolverDn##X##gqr;                                           \
    static constexpr auto& gesvdj_batched_buffer_size = cusolverDn##X##gesvdjBatched_bufferSize; \
    static constexpr auto& gesvdj_batched = cusolverDn##X##gesvdjBatched;                        \
    static constexpr auto& syevj_buffer_size = cusolverDn##X##ev##j_bufferSize;                  \
    static constexpr auto& syevj = cusolverDn##X##ev##j;                                         \
    static constexpr auto& syevj_batched_buffer_size = cusolverDn##X##ev##jBatched_bufferSize;   \
    static constexpr auto& syevj_batched = cusolverDn##X##ev##jBatched;                          \
  }

WEFT_ROUTINES(float, float, CUDA_R_32F, S, syev, orgqr);
WEFT_ROUTINES(double, double, CUDA_R_64F, D, syev, orgqr);
WEFT_ROUTINES(std::complex<float>, cuComplex, CUDA_C_32F, C, heev, ungqr);
WEFT_ROUTINES(std::complex<double>, cuDoubleComplex, CUDA_C_64F, Z, heev, ungqr);

#undef WEFT_ROUTINES

inline void require_solver(cusolverStatus_t status) {
  if (status != CUSOLVER_STATUS_SUCCESS)
    fail<DeviceError>("cuda: cuSOLVER failed with status {}", static_cast<int>(status));
}

/// An object of cuSOLVER's, which ends with its owner.
template <class Object>
auto solver_object(cusolverStatus_t (*create)(Object**), cusolverStatus_t (*destroy)(Object*)) {
  Object* made = nullptr;
  require_solver(create(&made));
  return std::unique_ptr<Object, decltype(destroy)>(made, destroy);
}

/// The handles of one op, set to its stream. The op waits for that stream before it ends, so that
/// another can have the memory inside them.
class SolverSession {
 public:
  SolverSession(int ordinal, cudaStream_t stream)
      : queue_(ordinal, stream), blas_(blas_for(waitable(queue_))) {}

  [[nodiscard]] const Queue& queue() const { return queue_; }

  /// Setting the stream also drops the workspace that a product gave the handle.
  [[nodiscard]] cublasHandle_t blas() const {
    require_blas(cublasSetStream(blas_.get(), queue_.stream()));
    return blas_.get();
  }

  [[nodiscard]] cusolverDnHandle_t solver() const {
    if (!solver_) {
      solver_.emplace(queue_, [] { return solver_object(cusolverDnCreate, cusolverDnDestroy); });
    }
    require_solver(cusolverDnSetStream(solver_->get(), queue_.stream()));
    return solver_->get();
  }

 private:
  static const Queue& waitable(const Queue& queue) {
    require_waitable(queue, "linalg");
    return queue;
  }

  Queue queue_;
  Kept<cublasContext> blas_;
  mutable std::optional<Kept<cusolverDnContext>> solver_;
};

}  // namespace weft::detail::gpu
