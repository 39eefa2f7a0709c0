#pragma once

// Convolutions on a GPU: by cuDNN or Winograd's method if they are large, and else as a product.

#include <array>
#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/cuda/layers/windows.hpp"
#include "weft/cuda/primitives/products.hpp"
#include "weft/nn/backward.hpp"
#include "weft/nn/conv.hpp"

#if defined(WEFT_CUDNN)
#include "weft/cuda/layers/conv.hpp"
#include "weft/cuda/primitives/winograd.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// The element types that the GPU's kernels for layers take.
template <class T>
concept NarrowFloat = sizeof(T) <= sizeof(float);

/// `t` in row-major order, and aligned as NVIDIA's libraries take for granted.
template <class T>
Tensor<T, Cuda> aligned_row_major(const Tensor<T, Cuda>& t) {
  const bool is_aligned = gpu::alignment_of(Access::input(t).data) >= gpu::tuning::group_bytes;
  return is_aligned ? t.contiguous() : t.clone();
}

/// The number of elements in all the windows of some images, as a double, which cannot overflow.
inline double unfolded_size(const Shape& images, const Slides& slides) {
  const auto product = [](auto... sizes) { return (static_cast<double>(sizes) * ...); };
  return product(images[0], images[1], slides.down.taps, slides.across.taps, slides.down.count(),
                 slides.across.count());
}

/// Windows that fit one slab are unfolded by one kernel, which pads them too.
template <>
struct Kernel<primitive::WindowSums, Cuda> {
  template <class T, class C = Computed<T>>
  static Tensor<C, Cuda> run(const primitive::WindowSums& sum, const Cuda& device,
                             const Tensor<T, Cuda>& x, const Tensor<T, Cuda>& weights) {
    const Slides& slides = sum.slides;
    if constexpr (NarrowFloat<T>) {
      if (weights.size(2) > 1 && unfolded_size(x.shape(), slides) <= slab_elements<Cuda>) {
        const gpu::Windows windows(Access::input(x), slides.down, slides.across);
        const std::int64_t groups = weights.size(0);
        const auto matrices = weights.reshape({groups, weights.size(1), -1});
        const auto columns = Access::allocate<T>(
            sum.op, {x.size(0), groups, matrices.size(2), windows.plane_places}, device);
        queue_of(device).run_items(
            windows.places.items(),
            gpu::UnfoldItem<T, Slide>{windows, Access::output(columns).data});
        return multiplied<C>(sum.op, matrices, columns)
            .reshape({x.size(0), -1, slides.down.count(), slides.across.count()});
      }
    }
    return by_default(sum, device, x, weights);
  }
};

#if defined(WEFT_CUDNN)
inline gpu::ConvProblem conv_problem(gpu::ConvUnknown unknown, const Shape& out, const Shape& x,
                                     const Shape& weight, const Slides& slides) {
  const auto both = [&](std::int64_t Slide::*step) {
    return gpu::ConvProblem::Pair{slides.down.*step, slides.across.*step};
  };
  return {
      unknown, out, x, weight, both(&Slide::padding), both(&Slide::stride), both(&Slide::dilation)};
}

template <>
struct Kernel<primitive::WeightGradient, Cuda> {
  template <class T>
  static Tensor<T, Cuda> run(const primitive::WeightGradient& gradient, const Cuda& device,
                             const Tensor<T, Cuda>& x, const Tensor<T, Cuda>& g) {
    const Slides& slides = gradient.slides;
    if constexpr (NarrowFloat<T>) {
      if (g.size(2) == slides.down.count() && g.size(3) == slides.across.count()) {
        const auto problem =
            conv_problem(gpu::ConvUnknown::weight, g.shape(), x.shape(), gradient.shape, slides);
        auto result = Access::allocate<T>("grad", gradient.shape, device);
        if (gpu::conv_kernel<T>(queue_of(device), problem, Access::input(aligned_row_major(g)).data,
                                Access::input(aligned_row_major(x)).data,
                                Access::output(result).data))
          return result;
      }
    }
    return by_default(gradient, device, x, g);
  }
};

template <>
struct Kernel<primitive::Convolution, Cuda> {
  template <class T, class... Bias>
  static Tensor<T, Cuda> run(const primitive::Convolution& convolution, const Cuda& device,
                             const Tensor<T, Cuda>& x, const Tensor<T, Cuda>& weight,
                             const Bias&... bias) {
    if constexpr (NarrowFloat<T>) {
      if (auto result = try_large(convolution, x, weight)) {
        ((*result += by_channel(bias, 2)), ...);
        return *std::move(result);
      }
    }
    return by_default(convolution, device, x, weight, bias...);
  }

 private:
  /// The convolution without its bias, by Winograd's method or cuDNN. Returns nothing if it is too
  /// small to repay them, or if cuDNN refuses it.
  template <class T>
  static std::optional<Tensor<T, Cuda>> try_large(const primitive::Convolution& convolution,
                                                  const Tensor<T, Cuda>& x,
                                                  const Tensor<T, Cuda>& weight) {
    const Shape& shape = convolution.shape;
    const Slides& slides = convolution.slides;
    if (x.size() == 0 || weight.size() == 0) return {};
    const double unfolded = unfolded_size(x.shape(), slides);
    const double products = unfolded * static_cast<double>(weight.size(0) * weight.size(1)) /
                            static_cast<double>(x.size(1));
    if (unfolded < gpu::tuning::least_unfolded_for_cudnn &&
        !(Half<T> && products >= gpu::tuning::least_half_products_for_cudnn)) {
      return {};
    }
    if constexpr (std::is_same_v<T, float>) {
      if (repays_winograd(shape, x.shape(), weight.shape(), slides))
        return by_winograd(convolution.op, shape, x.contiguous(), weight.contiguous(), slides);
    }
    const auto problem =
        conv_problem(gpu::ConvUnknown::result, shape, x.shape(), weight.shape(), slides);
    auto result = Access::allocate<T>(convolution.op, shape, x.device());
    if (!gpu::conv_kernel<T>(queue_of(x.device()), problem, Access::output(result).data,
                             Access::input(aligned_row_major(x)).data,
                             Access::input(aligned_row_major(weight)).data)) {
      return {};
    }
    return result;
  }
};
#endif

}  // namespace weft::detail::inline WEFT_ISA
