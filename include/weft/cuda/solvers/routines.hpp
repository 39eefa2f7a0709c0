#pragma once

// The routines of cuSOLVER and cuBLAS by element type, and their handles.

#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <type_traits>

#include <cusolverDn.h>

#include "weft/cuda/kernels/blas.hpp"
#include "weft/cuda/runtime/waiting.hpp"

namespace weft::detail::gpu {

template <class T>
struct Routines;

// A routine's name has the letter of its type, and some differ between real and complex types.
#define WEFT_ROUTINES(T, Theirs, X, ev, gqr)                                              \
  template <>                                                                             \
  struct Routines<T> {                                                                    \
    using Native = Theirs;                                                                \
    static constexpr auto& getrf_room = cusolverDn##X##getrf_bufferSize;                  \
    static constexpr auto& getrf = cusolverDn##X##getrf;                                  \
    static constexpr auto& getrf_batched = cublas##X##getrfBatched;                       \
    static constexpr auto& getrs = cusolverDn##X##getrs;                                  \
    static constexpr auto& getrs_batched = cublas##X##getrsBatched;                       \
    static constexpr auto& trsm = cublas##X##trsm_v2;                                     \
    static constexpr auto& trsm_batched = cublas##X##trsmBatched;                         \
    static constexpr auto& potrf_room = cusolverDn##X##potrf_bufferSize;                  \
    static constexpr auto& potrf = cusolverDn##X##potrf;                                  \
    static constexpr auto& potrf_batched = cusolverDn##X##potrfBatched;                   \
    static constexpr auto& geqrf_room = cusolverDn##X##geqrf_bufferSize;                  \
    static constexpr auto& geqrf = cusolverDn##X##geqrf;                                  \
    static constexpr auto& geqrf_batched = cublas##X##geqrfBatched;                       \
    static constexpr auto& orgqr_room = cusolverDn##X##gqr##_bufferSize;                  \
    static constexpr auto& orgqr = cusolverDn##X##gqr;                                    \
    static constexpr auto& gesvd_room = cusolverDn##X##gesvd_bufferSize;                  \
    static constexpr auto& gesvd = cusolverDn##X##gesvd;                                  \
    static constexpr auto& gesvdj_batched_room = cusolverDn##X##gesvdjBatched_bufferSize; \
    static constexpr auto& gesvdj_batched = cusolverDn##X##gesvdjBatched;                 \
    static constexpr auto& syevd_room = cusolverDn##X##ev##d_bufferSize;                  \
    static constexpr auto& syevd = cusolverDn##X##ev##d;                                  \
    static constexpr auto& syevj_batched_room = cusolverDn##X##ev##jBatched_bufferSize;   \
    static constexpr auto& syevj_batched = cusolverDn##X##ev##jBatched;                   \
  }

WEFT_ROUTINES(float, float, S, syev, orgqr);
WEFT_ROUTINES(double, double, D, syev, orgqr);
WEFT_ROUTINES(std::complex<float>, cuComplex, C, heev, ungqr);
WEFT_ROUTINES(std::complex<double>, cuDoubleComplex, Z, heev, ungqr);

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

/// The calling thread's handles, set to a stream. An op waits for that stream before it ends, so
/// that another can have the memory inside them.
class SolverSession {
 public:
  SolverSession(int ordinal, cudaStream_t stream) : queue_(ordinal, stream) {
    require_waitable(queue_, "linalg");
  }

  [[nodiscard]] const Queue& queue() const { return queue_; }

  /// Setting the stream also drops the workspace that a product gave it.
  [[nodiscard]] cublasHandle_t blas() const {
    const cublasHandle_t handle = blas_for(queue_);
    require_blas(cublasSetStream(handle, queue_.stream()));
    return handle;
  }

  [[nodiscard]] cusolverDnHandle_t solver() const {
    using Handle = std::unique_ptr<cusolverDnContext, decltype(&cusolverDnDestroy)>;
    static thread_local std::map<int, Handle> handles;
    auto found = handles.find(queue_.ordinal());
    if (found == handles.end()) {
      const DespiteCapture allowed;
      found = handles.emplace(queue_.ordinal(), solver_object(cusolverDnCreate, cusolverDnDestroy))
                  .first;
    }
    require_solver(cusolverDnSetStream(found->second.get(), queue_.stream()));
    return found->second.get();
  }

 private:
  Queue queue_;
};

}  // namespace weft::detail::gpu
