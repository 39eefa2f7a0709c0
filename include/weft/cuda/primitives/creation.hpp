#pragma once

#include <cstdint>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/kernels/shuffle.hpp"
#include "weft/ops/random/random.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class W, class F>
struct Kernel<primitive::Enumerate<W, F>, Cuda> {
  template <class T>
  static void run(const primitive::Enumerate<W, F>& enumerate, const Cuda& device,
                  const Tensor<T, Cuda>& result) {
    const Formula formula{cast<T>(enumerate.f(placeholder<0, Tensor<W, Cuda>>())).node};
    gpu::enumerate_kernel<W>(queue_of(device), sharing_subexpressions(formula),
                             Access::output(result).data, result.size());
  }
};

/// In a graph, each launch draws new numbers, by a launch count that the kernel reads from memory.
/// Reading the count is slower, so ops outside a graph take the default.
template <class T, class Variate, class Distribution>
struct Kernel<primitive::Random<T, Variate, Draw<Distribution>>, Cuda> {
  static Tensor<T, Cuda> run(const primitive::Random<T, Variate, Draw<Distribution>>& random,
                             const Cuda& device) {
    const auto queue = queue_of(device);
    const auto graph = gpu::GraphMemory::of(queue.stream());
    const std::uint64_t* const launch =
        graph ? graph->template count_launches<std::uint64_t>(queue, random.seeding) : nullptr;
    if (launch == nullptr) return by_default(random, device);
    return by_default(
        primitive::Random<T, Variate, DrawPerLaunch<Distribution>>{
            random.op, random.shape, {random.draw, launch}, random.position, random.seeding},
        device);
  }
};

/// Gives the CPU's permutation, but on the device so that a graph shuffles anew at each
/// launch.
template <>
struct Kernel<primitive::Shuffle, Cuda> {
  template <class Word>
  static auto run(primitive::Shuffle /*shuffle*/, const Cuda& device,
                  const Tensor<Word, Cuda>& bits) {
    auto order = Access::reinterpret<std::int64_t>(bits);
    if (order.size() > 0)
      gpu::shuffle_kernel(queue_of(device), Access::output(order).data, order.size());
    return order;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
