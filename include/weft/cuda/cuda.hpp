#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "weft/backend/remembering.hpp"
#include "weft/cuda/kernels/compact.hpp"
#include "weft/cuda/kernels/copy.hpp"
#include "weft/cuda/kernels/gather.hpp"
#include "weft/cuda/kernels/map.hpp"
#include "weft/cuda/kernels/matmul.hpp"
#include "weft/cuda/kernels/reduce.hpp"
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
  static void set_deterministic(bool is_on) { deterministic() = is_on; }
  [[nodiscard]] static bool is_deterministic() { return deterministic(); }

  /// Waits for all GPUs, and returns to them the memory that no tensor holds.
  static void empty_cache() { detail::gpu::Allocator::instance().trim(); }

  /// Waits for all that has been queued.
  void synchronize() const { queue().synchronize(); }

  // The entries of the device contract.

  [[nodiscard]] Buffer allocate(std::size_t bytes) const {
    return detail::gpu::Allocator::instance().on_device(queue(), bytes);
  }

  void upload(void* to, const void* from, std::size_t bytes) const {
    detail::gpu::upload(queue(), to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes) const {
    const auto on = queue();
    detail::gpu::require_success(cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, stream),
                                 "copying from the GPU");
    on.synchronize();
  }

  [[nodiscard]] std::optional<Buffer> adopt(const Cuda& lender, const Buffer& buffer) const {
    if (lender.ordinal != ordinal) return std::nullopt;
    const auto on = queue();
    detail::gpu::require_success(detail::gpu::Event(lender.stream).precede(stream),
                                 "ordering two streams");
    return Buffer::borrowing(
        std::make_unique<detail::gpu::Loan>(buffer, ordinal, lender.stream, stream));
  }

  template <class T>
  void copy(Operand<T> out, Operand<const T> in) const {
    detail::gpu::copy_kernel(queue(), detail::gpu::as_words(out), detail::gpu::as_words(in));
  }

  template <class F, class R, class... Ts>
  void map(const F& f, Operand<R> out, Operand<const Ts>... inputs) const {
    detail::gpu::map_kernel(queue(), detail::remembering(f), out, inputs...);
  }

  template <class Reduction, class R, class... Ts>
  void reduce(const Reduction& reduction, const Shape& shape, Operand<R> out,
              Operand<const Ts>... inputs) const {
    detail::gpu::total_kernel(queue(), detail::remembering(reduction), shape, out, inputs...);
  }

  template <class Ranking, class T>
  void arg_reduce(Ranking /*beats*/, Operand<std::int64_t> out, Operand<const T> in) const {
    detail::gpu::arg_reduce_kernel<Ranking>(queue(), out, in);
  }

  template <class T, class I>
  [[nodiscard]] bool gather(int axis, Operand<T> out, Operand<const T> source,
                            Operand<const I> index) const {
    return detail::gpu::gather_kernel(queue(), axis, detail::gpu::as_words(out),
                                      detail::gpu::as_words(source), index);
  }

  template <class Op, class T, class I>
  [[nodiscard]] bool scatter(detail::Combiner<Op> /*combine*/, int axis, const Shape& shape,
                             Operand<T> target, Operand<const I> index,
                             Operand<const T> values) const {
    return detail::gpu::scatter_kernel<Op>(queue(), is_deterministic(), axis, shape, target, index,
                                           values);
  }

  template <class T>
  void compact(const Shape& shape, Operand<const bool> mask, Operand<const T> values,
               FunctionRef<T*(std::int64_t)> allocate_result) const {
    using Word = detail::Unsigned<sizeof(T)>;
    const auto allocate_words = [&](std::int64_t size) {
      return reinterpret_cast<Word*>(allocate_result(size));
    };
    detail::gpu::compact_kernel<Word>(queue(), shape, mask, detail::gpu::as_words(values),
                                      allocate_words);
  }

  template <class T>
  void find(Operand<const T> values,
            FunctionRef<std::int64_t*(std::int64_t)> allocate_result) const {
    detail::gpu::find_kernel(queue(), values, allocate_result);
  }

  template <class Op, class Total, class R, class T>
  void scan(detail::Combiner<Op> /*combine*/, Total identity, int axis, Operand<R> out,
            Operand<const T> in) const {
    detail::gpu::scan_kernel<Op>(queue(), identity, axis, out, in);
  }

  template <class K>
  void sort(Operand<K> keys, std::int64_t /*first*/, std::int64_t /*last*/) const {
    detail::gpu::sort_kernel(queue(), keys);
  }

  template <class K>
  void argsort(Operand<std::int64_t> out, Operand<K> keys) const {
    detail::gpu::argsort_kernel(queue(), out, keys);
  }

  template <class T>
  void matmul(Operand<T> out, Operand<const T> a, Operand<const T> b) const {
    detail::gpu::matmul_kernel(queue(), out, a, b);
  }

  int ordinal = 0;
  cudaStream_t stream = nullptr;

 private:
  [[nodiscard]] detail::gpu::Queue queue() const { return {ordinal, stream}; }

  static std::atomic<bool>& deterministic() {
    static std::atomic<bool> is_on{false};
    return is_on;
  }
};

}  // namespace weft
