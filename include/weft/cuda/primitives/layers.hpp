#pragma once

// The layers that have kernels of their own on a GPU.

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/layers/attention.hpp"
#include "weft/cuda/layers/channels.hpp"
#include "weft/cuda/layers/linear.hpp"
#include "weft/cuda/layers/windows.hpp"
#include "weft/linalg/matmul.hpp"
#include "weft/nn/windows.hpp"

#if defined(WEFT_CUDNN)
#include "weft/cuda/layers/conv.hpp"
#include "weft/cuda/primitives/winograd.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

template <class T>
  requires(sizeof(T) <= sizeof(float))
struct LayerKernels<T, Cuda> {
  static constexpr bool are_there = true;
  using Values = Tensor<T, Cuda>;

  static std::optional<Values> linear(const Values& x, const Values& weight, const Values& bias) {
    if (x.size() == 0 || weight.size() == 0 || would_swell(x) || would_swell(weight)) return {};
    // For odd sizes cuBLASLt rounds a half before it adds the bias.
    if (Half<T> && (weight.size(0) | weight.size(1)) % gpu::group_lanes<T> != 0) return {};
    Shape shape = x.shape();
    shape[-1] = weight.size(0);
    auto result = Access::allocate<T>("linear", shape, x.device());
    if (!gpu::linear_kernel(queue_of(x), Access::output(result.reshape({-1, shape[-1]})),
                            Access::input(as_factor(x.reshape({-1, x.size(-1)}))),
                            Access::input(as_factor(weight.transpose())),
                            Access::input(dense(bias)).data)) {
      return {};
    }
    return result;
  }

  template <class M>
  static bool attention(const Values& out, const Values& q, const Values& k, const Values& v,
                        double scale, bool is_causal, const Tensor<M, Cuda>& mask) {
    return attend(out, q, k, v, scale, is_causal, Access::input(mask));
  }

  static bool attention(const Values& out, const Values& q, const Values& k, const Values& v,
                        double scale, bool is_causal) {
    return attend(out, q, k, v, scale, is_causal, Operand<const bool>{nullptr, Layout({1, 1})});
  }

  /// `f` of each element of `[batch, channels, ...]` and of its channel's `parameters`.
  template <class F, Source A, Source... Parameters>
  static std::optional<Values> mapped_by_channel(const char* op, F f, A&& x,
                                                 const Parameters&... parameters) {
    if (!x.layout().is_contiguous() || x.size() == 0 ||
        x.size() / (x.size(0) * x.size(1)) < gpu::group_lanes<T>) {
      return {};
    }
    Values* const donor = find_donor<Values, A, const Parameters&...>(x.shape(), x, parameters...);
    Values result = donor != nullptr ? Access::share_row_major(*donor)
                                     : Access::allocate<T>(op, x.shape(), x.device());
    gpu::by_channel_kernel(queue_of(result), Formula{trace<A, Parameters...>(f).node},
                           Access::output(result).data, Access::input(x),
                           Access::input(parameters)...);
    let_go<A>(x);
    return result;
  }

  /// The windows of images that are not empty, as `[batch, channels, taps, places]`.
  static std::optional<Values> unfolded(const char* op, const Values& x, const Slides& slides) {
    if (unfolded_size(x, slides) > slab_elements<Cuda>) return {};
    const gpu::Windows windows(Access::input(x), slides.down, slides.across);
    auto result = Access::allocate<T>(
        op, {x.size(0), x.size(1), slides.down.taps * slides.across.taps, windows.plane_places},
        x.device());
    queue_of(x).run_items(windows.places.items(),
                          gpu::UnfoldItem<T, Slide>{windows, Access::output(result).data});
    return result;
  }

  template <class Combine, class Finish>
  static std::optional<Values> pooling(Combine /*combine*/, const char* op, const Values& x,
                                       const Slides& slides, Finish finish) {
    if (x.size() == 0 || slides.down.taps * slides.across.taps > gpu::tuning::most_pooled_taps)
      return {};
    auto result = Access::allocate<T>(
        op, {x.size(0), x.size(1), slides.down.count(), slides.across.count()}, x.device());
    const auto formula = Formula{as_type<T>(finish(placeholder<0, Tensor<float, Cuda>>())).node};
    using Item = gpu::PoolItem<Combine, T, Slide, std::remove_const_t<decltype(formula)>>;
    queue_of(x).run_items(
        result.size(),
        Item{{Access::input(x), slides.down, slides.across}, Access::output(result).data, formula});
    return result;
  }

#if defined(WEFT_CUDNN)
  static std::optional<Values> convolution(const char* op, const Shape& shape, const Values& x,
                                           const Values& weight, const Slides& slides) {
    if (x.size() == 0 || weight.size() == 0) return {};
    const double unfolded = unfolded_size(x, slides);
    const double products = unfolded * static_cast<double>(weight.size(0) * weight.size(1)) /
                            static_cast<double>(x.size(1));
    if (unfolded < gpu::tuning::least_unfolded_for_cudnn &&
        !(Half<T> && products >= gpu::tuning::least_half_products_for_cudnn)) {
      return {};
    }
    if constexpr (std::is_same_v<T, float>) {
      if (repays_winograd(shape, x.shape(), weight.shape(), slides))
        return by_winograd(op, shape, x.contiguous(), weight.contiguous(), slides);
    }
    const auto both = [&](std::int64_t Slide::*step) {
      return std::array<std::int64_t, 2>{slides.down.*step, slides.across.*step};
    };
    const gpu::ConvProblem problem{shape,
                                   x.shape(),
                                   weight.shape(),
                                   both(&Slide::padding),
                                   both(&Slide::stride),
                                   both(&Slide::dilation)};
    auto result = Access::allocate<T>(op, shape, x.device());
    if (!gpu::conv_kernel(queue_of(x), problem, Access::output(result).data,
                          Access::input(dense(x)).data, Access::input(dense(weight)).data)) {
      return {};
    }
    return result;
  }
#else
  static std::optional<Values> convolution(const auto&... /*arguments*/) {
    return {};
  }
#endif

 private:
  /// `t` in row-major order, and aligned as NVIDIA's libraries take for granted.
  static Values dense(const Values& t) {
    const bool is_aligned = gpu::alignment_of(Access::input(t).data) >= gpu::tuning::group_bytes;
    return is_aligned ? t.contiguous() : t.clone();
  }

  static double unfolded_size(const Values& x, const Slides& slides) {
    const auto product = [](auto... sizes) { return (static_cast<double>(sizes) * ...); };
    return product(x.size(0), x.size(1), slides.down.taps, slides.across.taps, slides.down.count(),
                   slides.across.count());
  }

  static gpu::Queue queue_of(const Values& t) {
    return {t.device().ordinal, t.device().stream};
  }

  template <class M>
  static bool attend(const Values& out, const Values& q, const Values& k, const Values& v,
                     double scale, bool is_causal, Operand<const M> mask) {
    return gpu::attention_kernel(queue_of(out), Access::output(out), Access::input(q),
                                 Access::input(k), Access::input(v), mask,
                                 static_cast<float>(scale), is_causal);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
