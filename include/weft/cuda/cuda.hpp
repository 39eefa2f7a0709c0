#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "weft/cuda/kernels/compact.hpp"
#include "weft/cuda/kernels/deferral.hpp"
#include "weft/cuda/kernels/gather.hpp"
#include "weft/cuda/kernels/matmul.hpp"
#include "weft/cuda/kernels/scan.hpp"
#include "weft/cuda/kernels/scatter.hpp"
#include "weft/cuda/kernels/sort.hpp"
#include "weft/cuda/runtime/upload.hpp"

namespace weft {

/// One stream of one GPU, as a device. Ops are queued on the stream, which must outlive its
/// tensors. Two values that differ in either part are different devices.
struct Cuda {
  static constexpr bool is_host = false;

  friend bool operator==(const Cuda&, const Cuda&) = default;

  /// The number of GPUs that can be used, which is 0 without a driver.
  [[nodiscard]] static int count() {
    int gpus = 0;
    if (cudaGetDeviceCount(&gpus) == cudaSuccess) return gpus;
    static_cast<void>(cudaGetLastError());
    return 0;
  }

  /// Whether float scatters apply their updates in order, as on the CPU, instead of atomically. It
  /// holds for all threads and GPUs.
  static void set_deterministic(bool is_on) { is_deterministic_ = is_on; }
  [[nodiscard]] static bool is_deterministic() { return is_deterministic_; }

  /// Whether products of `float` may round their factors to the 11 digits of TF32, and so use
  /// tensor cores. It holds for all threads and GPUs.
  static void set_tf32(bool is_on) { detail::gpu::allows_tf32 = is_on; }
  [[nodiscard]] static bool is_tf32() { return detail::gpu::allows_tf32; }

  /// Waits for all GPUs, and returns to them the memory that no tensor or graph holds, with the
  /// handles and plans of NVIDIA's libraries.
  static void empty_cache() {
    const detail::Eagerly lets_go_of_temporaries;
    detail::gpu::Pending::instance().release_finished();
    detail::gpu::Allocator::instance().trim();
  }

  /// Waits for all that has been queued, and throws the error of a deferred check if there is one.
  void synchronize() const {
    const auto on = queue_of(*this);
    detail::gpu::require_waitable(on, "synchronize");
    detail::gpu::wait_for(on);
  }

  // The entries of the device contract.

  [[nodiscard]] Buffer allocate(std::size_t bytes) const {
    return detail::gpu::Allocator::instance().on_device({ordinal, stream}, bytes);
  }

  void upload(void* to, const void* from, std::size_t bytes) const {
    detail::gpu::upload(queue_of(*this), to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes) const {
    const auto on = queue_of(*this);
    detail::gpu::require_waitable(on, "reading elements");
    detail::gpu::require_success(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, on.stream()),
        "copying from the GPU");
    detail::gpu::wait_for(on);
  }

  [[nodiscard]] std::optional<Buffer> adopt(const Cuda& lender, const Buffer& buffer) const {
    if (lender.ordinal != ordinal) return std::nullopt;
    const auto on = queue_of(*this);
    const cudaStream_t first = queue_of(lender).stream();
    if (!detail::gpu::capture_of(first))
      detail::gpu::require_no_capture(on, "to", "the tensor's stream is not part of the graph");
    detail::gpu::require_success(detail::gpu::Event(first).precede(on.stream()),
                                 "ordering two streams");
    return Buffer::borrowing(
        std::make_unique<detail::gpu::Loan>(buffer, ordinal, lender.stream, stream));
  }

  template <class T>
  void copy(Operand<T> out, Operand<const T> in) const {
    detail::gpu::defer_or_run({ordinal, stream}, detail::gpu::Copying{}, out.layout.shape(),
                              detail::gpu::as_words(out), detail::gpu::as_words(in));
  }

  template <class F, class R, class... Ts>
  void map(const F& f, Operand<R> out, Operand<const Ts>... inputs) const {
    detail::gpu::defer_or_run({ordinal, stream}, f, out.layout.shape(), out, inputs...);
  }

  template <class Reduction, class R, class... Ts>
  void reduce(const Reduction& reduction, const Shape& shape, Operand<R> out,
              Operand<const Ts>... inputs) const {
    detail::gpu::defer_or_run({ordinal, stream}, reduction, shape, out, inputs...);
  }

  template <class Ranking, class T>
  void arg_reduce(Ranking /*beats*/, Operand<std::int64_t> out, Operand<const T> in) const {
    detail::gpu::arg_reduce_kernel<Ranking>(queue_of(*this), out, in);
  }

  template <class T, class I>
  [[nodiscard]] bool gather(int axis, Operand<T> out, Operand<const T> source,
                            Operand<const I> index) const {
    return detail::gpu::gather_kernel(queue_of(*this), axis, detail::gpu::as_words(out),
                                      detail::gpu::as_words(source), index);
  }

  template <class Op, class T, class I>
  [[nodiscard]] bool scatter(detail::Combiner<Op> /*combine*/, int axis, const Shape& shape,
                             Operand<T> target, Operand<const I> index,
                             Operand<const T> values) const {
    return detail::gpu::scatter_kernel<Op>(queue_of(*this), is_deterministic(), axis, shape, target,
                                           index, values);
  }

  template <class T>
  void compact(const Shape& shape, Operand<const bool> mask, Operand<const T> values,
               FunctionRef<T*(std::int64_t)> allocate_result) const {
    using Word = detail::gpu::WordFor<T>;
    const auto allocate_words = [&](std::int64_t size) {
      return reinterpret_cast<Word*>(allocate_result(size));
    };
    detail::gpu::compact_kernel<Word>(queue_of(*this), shape, mask, detail::gpu::as_words(values),
                                      allocate_words);
  }

  template <class T>
  void find(Operand<const T> values,
            FunctionRef<std::int64_t*(std::int64_t)> allocate_result) const {
    detail::gpu::find_kernel(queue_of(*this), values, allocate_result);
  }

  template <class Op, class Total, class R, class T>
  void scan(detail::Combiner<Op> /*combine*/, Total identity, int axis, Operand<R> out,
            Operand<const T> in) const {
    detail::gpu::scan_kernel<Op>(queue_of(*this), identity, axis, out, in);
  }

  template <class K>
  void sort(Operand<K> keys, std::int64_t first, std::int64_t last) const {
    detail::gpu::sort_kernel(queue_of(*this), keys, first, last);
  }

  template <class K>
  void argsort(Operand<std::int64_t> out, Operand<K> keys) const {
    detail::gpu::argsort_kernel(queue_of(*this), out, keys);
  }

  /// Beyond what a device must do, it takes halves, and sums their products in `float`.
  template <class R, class T>
  void matmul(Operand<R> out, Operand<const T> a, Operand<const T> b) const {
    detail::gpu::matmul_kernel(queue_of(*this), out, a, b);
  }

  int ordinal = 0;
  cudaStream_t stream = nullptr;

 private:
  /// The queue for work that must come after all that `lazily` has put off.
  friend detail::gpu::Queue queue_of(const Cuda& device) {
    const detail::Eagerly queues_what_waits;
    return {device.ordinal, device.stream};
  }

  friend detail::StreamId stream_id_of(const Cuda& device) {
    return detail::gpu::Queue(device.ordinal, device.stream).id();
  }

  static inline std::atomic<bool> is_deterministic_{false};
};

}  // namespace weft
