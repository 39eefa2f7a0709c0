#pragma once

#include <cstdint>
#include <type_traits>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/kernels/histogram.hpp"
#include "weft/cuda/kernels/sort.hpp"
#include "weft/ops/order/bincount.hpp"
#include "weft/ops/order/histogram.hpp"
#include "weft/ops/order/unique.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Works on sort keys, and turns only the distinct ones back into values.
template <>
struct Kernel<primitive::Distinct, Cuda> {
  template <class T>
  static Tensor<T, Cuda> run(primitive::Distinct /*distinct*/, const Cuda& device,
                             const Tensor<T, Cuda>& flat) {
    if (flat.size() == 0) return flat.clone();
    const auto keys = keys_of<Ties::merged>("unique", flat, 0, ascending);
    const auto found = empty_like(keys);
    const std::int64_t count = gpu::unique_kernel(queue_of(device), Access::output(found).data,
                                                  Access::output(keys).data, keys.size());
    // Merging -0 with 0 raised each negative key by one, which is undone here.
    const auto value_of = [](auto key) {
      if constexpr (FloatElement<T>)
        return from_key<T>(where(key < 0, key - 1, key));
      else
        return from_key<T>(key);
    };
    return fuse(value_of, found.view().narrow(0, 0, count));
  }
};

template <>
struct Kernel<primitive::Histogram, Cuda> {
  template <class T, class E>
  static Tensor<std::int64_t, Cuda> run(primitive::Histogram histogram, const Cuda& device,
                                        const Tensor<T, Cuda>& t, const Tensor<E, Cuda>& edges) {
    using Knot = std::conditional_t<holds_all<T, float> && holds_all<E, float>, float, double>;
    if constexpr (!holds_all<T, Knot> || !holds_all<E, Knot>) {
      if (may_pass_exact_doubles(edges)) return by_default(histogram, device, t, edges);
    }
    const std::int64_t bins = edges.size() - 1;
    auto counts = filled("histogram", {bins}, std::int64_t{0}, device);
    if (bins == 0) return counts;
    const auto knots = converted<Knot>(edges).contiguous();
    gpu::histogram_kernel(queue_of(device), Access::output(counts).data, Access::input(t),
                          Access::input(knots).data, bins);
    return counts;
  }
};

/// Where a scatter adds atomically, all threads can share one set of bins.
template <class R>
struct Kernel<primitive::SumInBins<R>, Cuda> {
  template <class I, class W>
  static auto run(primitive::SumInBins<R> binning, const Cuda& device, const Tensor<I, Cuda>& index,
                  const Tensor<W, Cuda>& weights) {
    binning.uses_pieces = FloatElement<R> && Cuda::is_deterministic();
    return by_default(binning, device, index, weights);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
