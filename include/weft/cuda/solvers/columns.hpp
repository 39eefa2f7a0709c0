#pragma once

// Batches of matrices as cuSOLVER and cuBLAS take them.

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "weft/cuda/solvers/routines.hpp"

namespace weft::detail::gpu {

namespace tuning {
/// Larger matrices keep a GPU busy one at a time.
inline constexpr int most_batched_rows = 256;
/// One thread makes each column of Q.
inline constexpr int most_batched_qr_rows = 64;
/// The limit of cuSOLVER's batched Jacobi methods.
inline constexpr int most_jacobi_rows = 32;
/// Singular values are found as the eigenvalues of a larger matrix, unless there are so few that
/// cuSOLVER's SVD is as quick, or that matrix would have so many rows that its memory matters.
inline constexpr int most_unembedded_columns = 64;
inline constexpr int most_embedded_rows = 8192;
/// Jacobi's method has long converged by then, though rounding may keep it from a tight tolerance.
inline constexpr int most_graded_sweeps = 30;
/// A batched routine may lay its matrices along a short axis of its grid.
inline constexpr std::int64_t most_batched_matrices = 32768;
}  // namespace tuning

/// Column-major matrices that lie one after another.
template <class T>
struct Columns {
  using Native = typename Routines<T>::Native;

  /// The transposes of a row-major operand's. One with no matrices stands for none that are wanted.
  explicit Columns(Operand<T> operand) : data(reinterpret_cast<Native*>(operand.data)) {
    if (operand.layout.size() == 0) return;
    const Shape& shape = operand.layout.shape();
    if (shape[-1] * shape[-2] > Limits<int>::max())
      fail<DeviceError>("cuda: a matrix of {} by {} is over cuSOLVER's limit of {} elements",
                        shape[-1], shape[-2], Limits<int>::max());
    rows = static_cast<int>(shape[-1]);
    cols = static_cast<int>(shape[-2]);
    count = operand.layout.size() / size();
  }

  [[nodiscard]] __host__ __device__ std::int64_t size() const { return std::int64_t{rows} * cols; }
  [[nodiscard]] __host__ __device__ Native* operator[](std::int64_t matrix) const {
    return data + matrix * size();
  }

  [[nodiscard]] bool suits_batch(int most_rows) const {
    return count > 1 && rows <= most_rows && cols <= most_rows;
  }

  Native* data;
  int rows = 0;
  int cols = 0;
  std::int64_t count = 0;
};

template <class Native>
struct PointerItem {
  __device__ void operator()(std::int64_t item) const { pointers[item] = data + item * step; }

  Native** pointers;
  Native* data;
  std::int64_t step;
};

/// The list of its matrices that a batched routine wants.
template <class T>
Temporary<typename Routines<T>::Native*> pointers_to(const Queue& queue, const Columns<T>& batch) {
  using Native = typename Routines<T>::Native;
  Temporary<Native*> pointers(queue, batch.count);
  queue.run_items(batch.count, PointerItem<Native>{pointers.data(), batch.data, batch.size()});
  return pointers;
}

/// Calls `f(first, count)` on pieces of a batch that one call can take.
template <class F>
void in_pieces(std::int64_t count, const F& f) {
  for (std::int64_t first = 0; first < count; first += tuning::most_batched_matrices) {
    f(first, static_cast<int>(std::min(count - first, tuning::most_batched_matrices)));
  }
}

/// Checks the status of a routine that was asked how much memory it needs for some matrices. With
/// weft's arguments, the routine refuses only if its own integers overflow.
template <class T>
void require_countable(cusolverStatus_t status, const Columns<T>& a) {
  if (status == CUSOLVER_STATUS_INVALID_VALUE) {
    fail<DeviceError>(
        "cuda: a matrix of {} by {} is too large for this cuSOLVER, whose workspace for it would "
        "pass the limit of {} elements",
        a.rows, a.cols, Limits<int>::max());
  }
  require_solver(status);
}

/// The memory that a routine asks for, when `ask` is called with a place for the length.
template <class T>
class Workspace {
 public:
  template <class Ask>
  Workspace(const Queue& queue, const Columns<T>& a, const Ask& ask)
      : length_(asked(a, ask)), memory_(queue, std::max(length_, 1)) {}

  [[nodiscard]] auto* data() const { return memory_.data(); }
  [[nodiscard]] int length() const { return length_; }

 private:
  template <class Ask>
  static int asked(const Columns<T>& a, const Ask& ask) {
    int length = 0;
    const cusolverStatus_t status = ask(&length);
    require_countable(length < 0 ? CUSOLVER_STATUS_INVALID_VALUE : status, a);
    return length;
  }

  int length_;
  Temporary<typename Routines<T>::Native> memory_;
};

/// The workspace of a routine of cuSOLVER's 64-bit interface, which counts bytes on the GPU and on
/// the host.
class WideWorkspace {
 public:
  template <class T, class Ask>
  WideWorkspace(const Queue& queue, const Columns<T>& a, const Ask& ask) : queue_(queue) {
    require_countable(ask(&gpu_bytes_, &host_bytes_), a);
    on_gpu_ = Allocator::instance().on_device(queue, gpu_bytes_);
    on_host_ = Allocator::instance().pinned(host_bytes_);
  }
  WideWorkspace(const WideWorkspace&) = delete;
  WideWorkspace& operator=(const WideWorkspace&) = delete;
  ~WideWorkspace() {
    if (host_bytes_ > 0) cudaStreamSynchronize(queue_.stream());
  }

  /// Calls a routine with its own `arguments`, then the workspaces, and then its `status`.
  template <class Routine, class... Arguments>
  void call(Routine routine, int* status, Arguments... arguments) const {
    require_solver(
        routine(arguments..., on_gpu_.data(), gpu_bytes_, on_host_.data(), host_bytes_, status));
  }

 private:
  const Queue& queue_;
  std::size_t gpu_bytes_ = 0;
  std::size_t host_bytes_ = 0;
  Buffer on_gpu_;
  Buffer on_host_;
};

}  // namespace weft::detail::gpu
