#pragma once

// The layers that have kernels of their own on a GPU. Doubles take the defaults.

#include <type_traits>
#include <utility>

#include "weft/cuda/layers/attention.hpp"
#include "weft/cuda/layers/channels.hpp"
#include "weft/cuda/layers/linear.hpp"
#include "weft/cuda/layers/windows.hpp"
#include "weft/cuda/primitives/conv.hpp"
#include "weft/nn/attention_blocks.hpp"
#include "weft/nn/linear.hpp"
#include "weft/nn/norms.hpp"
#include "weft/nn/pool.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Kernel<primitive::Linear, Cuda> {
  template <class T>
  static Tensor<T, Cuda> run(primitive::Linear linear, const Cuda& device, const Tensor<T, Cuda>& x,
                             const Tensor<T, Cuda>& weight, const Tensor<T, Cuda>& bias) {
    if constexpr (NarrowFloat<T>) {
      using Factors = DenseFactors<T>;
      // For odd sizes cuBLASLt rounds a half before it adds the bias.
      const bool rounds_early =
          Half<T> && (weight.size(0) | weight.size(1)) % gpu::group_lanes<T> != 0;
      if (x.size() > 0 && weight.size() > 0 && !rounds_early && !would_swell<Factors>(x) &&
          !would_swell<Factors>(weight)) {
        Shape shape = x.shape();
        shape[-1] = weight.size(0);
        auto result = Access::allocate<T>("linear", shape, device);
        if (gpu::linear_kernel(queue_of(device), Access::output(result.reshape({-1, shape[-1]})),
                               Access::input(Factors::prepared(x.reshape({-1, x.size(-1)}))),
                               Access::input(Factors::prepared(weight.transpose())),
                               Access::input(aligned_row_major(bias)).data)) {
          return result;
        }
      }
    }
    return by_default(linear, device, x, weight, bias);
  }
};

template <>
struct Kernel<primitive::Attention, Cuda> {
  template <class T, class... Mask>
  static void run(primitive::Attention attention, const Cuda& device, const Tensor<T, Cuda>& out,
                  const Tensor<T, Cuda>& q, const Tensor<T, Cuda>& k, const Tensor<T, Cuda>& v,
                  const Mask&... mask) {
    if constexpr (NarrowFloat<T>) {
      const Layout unmasked({1, 1});
      if (gpu::attention_kernel(
              queue_of(device), Access::output(out), Access::input(q), Access::input(k),
              Access::input(v),
              nth<0>(Access::input(mask)..., Operand<const bool>{nullptr, unmasked}),
              static_cast<float>(attention.scale), attention.is_causal)) {
        return;
      }
    }
    by_default(attention, device, out, q, k, v, mask...);
  }
};

/// A formula of a row-major `[batch, channels, ...]`, whose other inputs have a value for each
/// channel.
template <class Node>
struct ChannelFormula {
  Formula<Node> formula;
};

template <class Node>
struct Kernel<primitive::Map<ChannelFormula<Node>>, Cuda> {
  template <class T, class... Inputs>
  static void run(primitive::Map<ChannelFormula<Node>> map, const Cuda& device, Operand<T> out,
                  Inputs... inputs) {
    gpu::by_channel_kernel(queue_of(device), map.f.formula, out.data, inputs...);
  }
};

/// Batch normalisation in one launch, which also works out each channel's factor. The default takes
/// three.
template <>
struct Kernel<primitive::BatchNorm, Cuda> {
  template <TensorArg A, class... Parameters>
  static Like<A> run(primitive::BatchNorm norm, const Cuda& device, A&& x,
                     const Parameters&... parameters) {
    using T = ElementOf<A>;
    if constexpr (NarrowFloat<T>) {
      if (x.is_contiguous() && x.size() > 0 &&
          x.size() / (x.size(0) * x.size(1)) >= gpu::group_lanes<T>) {
        using Norm = BatchNormSteps<T>;
        const auto traced = trace<A, Parameters...>(
            [&](auto value, auto mean, auto variance, auto gain, auto bias) {
              return Norm::apply(value, Norm::centre(mean), Norm::scale(norm.eps)(gain, variance),
                                 bias);
            });
        const int later = x.rank() - 2;
        return evaluate<T>("batch_norm", ChannelFormula<decltype(traced.node)>{{traced.node}},
                           std::forward<A>(x), by_channel(parameters, later)...);
      }
    }
    return by_default(norm, device, std::forward<A>(x), parameters...);
  }
};

template <class Combine, class Finish>
struct Kernel<primitive::Pool<Combine, Finish>, Cuda> {
  template <class T>
  static Tensor<T, Cuda> run(const primitive::Pool<Combine, Finish>& pool, const Cuda& device,
                             const Tensor<T, Cuda>& x) {
    const Slides& slides = pool.slides;
    if constexpr (NarrowFloat<T>) {
      if (x.size() > 0 && slides.down.taps * slides.across.taps <= gpu::tuning::most_pooled_taps) {
        auto result = Access::allocate<T>(
            pool.op, {x.size(0), x.size(1), slides.down.count(), slides.across.count()}, device);
        const auto formula =
            Formula{as_type<T>(pool.finish(placeholder<0, Tensor<float, Cuda>>())).node};
        using Item = gpu::PoolItem<Combine, T, Slide, std::remove_const_t<decltype(formula)>>;
        queue_of(device).run_items(result.size(),
                                   Item{{Access::input(x), slides.down, slides.across},
                                        Access::output(result).data,
                                        formula});
        return result;
      }
    }
    return by_default(pool, device, x);
  }
};

template <>
struct Kernel<primitive::Peaks, Cuda> {
  template <class T>
  static Tensor<std::int32_t, Cuda> run(const primitive::Peaks& peaks, const Cuda& device,
                                        const Tensor<T, Cuda>& x) {
    const auto& [down, across] = peaks.slides;
    if constexpr (NarrowFloat<T>) {
      if (down.taps * across.taps <= gpu::tuning::most_pooled_taps) {
        auto positions = Access::allocate<std::int32_t>(
            peaks.op, {x.size(0), x.size(1), down.count(), across.count()}, device);
        queue_of(device).run_items(positions.size(),
                                   gpu::PeakItem<T, Slide>{{Access::input(x), down, across},
                                                           Access::output(positions).data});
        return positions;
      }
    }
    return by_default(peaks, device, x);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
