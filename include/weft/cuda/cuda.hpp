#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>

#include "weft/cuda/kernels/compact.hpp"
#include "weft/cuda/kernels/copy.hpp"
#include "weft/cuda/kernels/gather.hpp"
#include "weft/cuda/kernels/map.hpp"
#include "weft/cuda/kernels/matmul.hpp"
#include "weft/cuda/kernels/reduce.hpp"
#include "weft/cuda/kernels/scan.hpp"
#include "weft/cuda/kernels/scatter.hpp"
#include "weft/cuda/kernels/shuffle.hpp"
#include "weft/cuda/kernels/sort.hpp"
#include "weft/cuda/kernels/tads.hpp"
#include "weft/cuda/kernels/unique.hpp"
#include "weft/cuda/runtime/upload.hpp"
#include "weft/formula/subexpressions.hpp"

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

  /// Whether products of `float` may round their factors to the 11 digits of TF32, and so use
  /// tensor cores. It holds for all threads and GPUs.
  static void set_tf32(bool is_on) { detail::gpu::tf32() = is_on; }
  [[nodiscard]] static bool is_tf32() { return detail::gpu::tf32(); }

  /// Waits for all GPUs, and returns to them the memory that no tensor or graph holds, with the
  /// handles and plans of NVIDIA's libraries.
  static void empty_cache() {
    detail::gpu::Pending::instance().release_finished();
    detail::gpu::Allocator::instance().trim();
  }

  /// Waits for all that has been queued, and throws the error of a deferred check if there is one.
  void synchronize() const {
    const auto on = queue();
    detail::gpu::require_waitable(on, "synchronize");
    detail::gpu::wait_for(on);
  }

  // The entries of the device contract.

  [[nodiscard]] Buffer allocate(std::size_t bytes) const {
    return detail::gpu::Allocator::instance().on_device(queue(), bytes);
  }

  void upload(void* to, const void* from, std::size_t bytes) const {
    detail::gpu::upload(queue(), to, from, bytes);
  }

  void download(void* to, const void* from, std::size_t bytes) const {
    const auto on = queue();
    detail::gpu::require_waitable(on, "reading elements");
    detail::gpu::require_success(
        cudaMemcpyAsync(to, from, bytes, cudaMemcpyDeviceToHost, on.stream()),
        "copying from the GPU");
    detail::gpu::wait_for(on);
  }

  [[nodiscard]] std::optional<Buffer> adopt(const Cuda& lender, const Buffer& buffer) const {
    if (lender.ordinal != ordinal) return std::nullopt;
    const auto on = queue();
    const cudaStream_t first = lender.queue().stream();
    if (!detail::gpu::capture_of(first))
      detail::gpu::require_no_capture(on, "to", "the tensor's stream is not part of the graph");
    detail::gpu::require_success(detail::gpu::Event(first).precede(on.stream()),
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
    detail::gpu::map_kernel(queue(), detail::sharing_subexpressions(f), out, inputs...);
  }

  template <class Reduction, class R, class... Ts>
  void reduce(const Reduction& reduction, const Shape& shape, Operand<R> out,
              Operand<const Ts>... inputs) const {
    detail::gpu::total_kernel(queue(), detail::sharing_subexpressions(reduction), shape, out,
                              inputs...);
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
    using Word = detail::gpu::WordFor<T>;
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
  void sort(Operand<K> keys, std::int64_t first, std::int64_t last) const {
    detail::gpu::sort_kernel(queue(), keys, first, last);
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
  friend struct detail::Shortcuts<Cuda>;

  [[nodiscard]] detail::gpu::Queue queue() const { return {ordinal, stream}; }

  static std::atomic<bool>& deterministic() {
    static std::atomic<bool> is_on{false};
    return is_on;
  }
};

template <>
struct detail::Shortcuts<Cuda> {
  static constexpr bool are_there = true;

  static bool defers_checks(const Cuda& device) { return gpu::defers_checks(device.queue()); }

  /// Has the next wait throw an `E`, if a bool on the GPU is true.
  template <class E>
  static void fail_later(const Cuda& device, const char* op, const char* rule, const bool* if_so) {
    const auto on = device.queue();
    on.run_items(1, gpu::FailIf{if_so,
                                gpu::Pending::instance().failure_of(on),
                                {&gpu::Failure::break_rule<E>, op, rule}});
  }

  static bool start_upload(const Cuda& device, void* to, const void* from, std::size_t bytes,
                           const Buffer& owner) {
    return gpu::start_upload(device.queue(), to, from, bytes, owner);
  }

  /// Whether `scatter` may add these in any order.
  template <class T>
  static bool adds_atomically() {
    return !FloatElement<T> || !Cuda::is_deterministic();
  }

  /// `out[i] = f(i)`, for `count` elements.
  template <class W, class F, class R>
  static void enumerate(const Cuda& device, const F& f, R* out, std::int64_t count) {
    gpu::enumerate_kernel<W>(device.queue(), sharing_subexpressions(f), out, count);
  }

  /// Where the ops that are now being recorded find the number of their graph's launch. It is null
  /// if there is no graph.
  template <class Count>
  static const Count* launch_number(const Cuda& device,
                                    const std::shared_ptr<const void>& seeding) {
    const auto on = device.queue();
    const auto graph = gpu::GraphMemory::of(on.stream());
    return graph ? graph->count_launches<Count>(on, seeding) : nullptr;
  }

  /// Turns random bits into the order that the host's shuffle makes of them.
  template <class I>
  static void shuffle(const Cuda& device, I* order, std::int64_t count) {
    gpu::shuffle_kernel(device.queue(), order, count);
  }

  /// Puts the distinct keys in order at the start of `out`, and returns their number.
  template <class K>
  static std::int64_t distinct_keys(const Cuda& device, K* out, K* keys, std::int64_t count) {
    return gpu::unique_kernel(device.queue(), out, keys, count);
  }

  /// `matmul` with sums in `float`, which are rounded to an `R`.
  template <class R, Half T>
  static void multiply_halves(const Cuda& device, Operand<R> out, Operand<const T> a,
                              Operand<const T> b) {
    gpu::matmul_kernel(device.queue(), out, a, b);
  }

  /// Runs some `TadSteps` and returns true, if a TAD fits on the chip.
  template <class Program, class... Ts>
  static bool run_tads(const Cuda& device, const Program& program, const Shape& shape, AxisSet axes,
                       Operand<Ts>... operands) {
    return gpu::tads_kernel(device.queue(), program, shape, axes, operands...);
  }
};

}  // namespace weft
