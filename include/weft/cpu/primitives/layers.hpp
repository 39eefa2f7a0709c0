#pragma once

// The CPU's kernels for layers. The CPU can look at its elements, so it takes the plain formula
// wherever they are finite.

#include "weft/nn/attention_blocks.hpp"
#include "weft/nn/backward.hpp"
#include "weft/nn/interpolate.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Kernel<primitive::Attention, Cpu> {
  template <class T, class... Mask>
  static void run(primitive::Attention attention, Cpu /*device*/, const Tensor<T>& out,
                  const Tensor<T>& q, const Tensor<T>& k, const Tensor<T>& v, const Mask&... mask) {
    const BlockedAttention<T, Cpu, Mask...> blocks(attention, k, v);
    const auto attend = [&](const Slab& slab, const View<T>& results, const auto&... inputs) {
      blocks.attend_quickly(slab, results, inputs...);
      if (may_hold("attention", is_not_finite, results))
        blocks.attend_carefully(slab, results, inputs...);
    };
    blocks.for_each_slab(tuning::least_attended_queries, out, q, attend, mask...);
  }
};

template <>
struct Kernel<primitive::Resample, Cpu> {
  template <class T, class Taps>
  static void run(primitive::Resample resample, Cpu device, const View<T>& out, const Tensor<T>& x,
                  const Taps& first, const Taps& second) {
    if (may_hold("interpolate", is_not_finite, x))
      return by_default(resample, device, out, x, first, second);
    resample_into(out, x, first, second, [](auto value, auto weight) { return value * weight; });
  }
};

template <>
struct Kernel<primitive::Peaks, Cpu> {
  template <class T, class C = Computed<T>>
  static Tensor<std::int32_t> run(const primitive::Peaks& peaks, Cpu device, const Tensor<T>& x) {
    const auto& [down, across] = peaks.slides;
    auto positions = Access::allocate<std::int32_t>(
        peaks.op, {x.size(0), x.size(1), down.count(), across.count()}, device);
    const auto planes = converted<C>(x).contiguous();
    const auto axis_of = [](const Slide& slide) {
      return PooledAxis{slide.length, slide.taps, slide.stride, slide.padding};
    };
    scalar_kernel(PeakFinding<C>{
        Access::input(planes).data, {axis_of(down), axis_of(across)}, Access::output(positions)});
    return positions;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
