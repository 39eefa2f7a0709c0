#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/cpu/runtime/cached_vector.hpp"
#include "weft/nn/conv_sums.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/cpu/kernels/correlate.hpp"
#endif

namespace weft::detail::inline WEFT_ISA {

/// The CPU's layout of a convolution's input, in which a tap's inputs for all positions are one
/// run. A stride splits each channel into planes, one for each phase of the stride that a tap falls
/// on.
class TapPlanes {
  /// The phases of one axis that some tap uses. A tap's phase is its offset modulo the stride.
  struct Phases {
    explicit Phases(const Slide& along) : slide(along) {
      for (std::int64_t tap = 0; tap < slide.taps; ++tap)
        used.push_back(tap * slide.dilation % slide.stride);
      std::sort(used.begin(), used.end());
      used.erase(std::unique(used.begin(), used.end()), used.end());
    }

    [[nodiscard]] std::int64_t length() const { return ceil_div(slide.padded(), slide.stride); }
    [[nodiscard]] std::int64_t plane_of(std::int64_t tap) const {
      return std::find(used.begin(), used.end(), tap * slide.dilation % slide.stride) -
             used.begin();
    }
    [[nodiscard]] std::int64_t shift_of(std::int64_t tap) const {
      return tap * slide.dilation / slide.stride;
    }

    /// The part of a plane that is not padding, and the part of the image that fills it.
    [[nodiscard]] std::pair<Slice, Slice> places(std::int64_t plane) const {
      const std::int64_t phase = used[static_cast<std::size_t>(plane)];
      const std::int64_t first =
          ceil_div(std::max<std::int64_t>(slide.padding - phase, 0), slide.stride);
      const std::int64_t source =
          std::min(first * slide.stride + phase - slide.padding, slide.length);
      return {Slice(first, first + ceil_div(slide.length - source, slide.stride)),
              Slice(source, {}, slide.stride)};
    }

    Slide slide;
    CachedVector<std::int64_t> used;
  };

 public:
  /// Without a stride across, the padding after a row also serves as the padding before the next.
  explicit TapPlanes(const Slides& slides)
      : down_(slides.down),
        across_(slides.across),
        pitch_(slides.across.stride > 1 ? across_.length()
                                        : std::max(slides.across.length + slides.across.padding,
                                                   slides.across.count())) {}

  [[nodiscard]] std::int64_t pitch() const { return pitch_; }

  /// The planes of each channel of each image, with zeros after the last.
  template <class T, class C = Computed<T>>
  [[nodiscard]] Tensor<C> of(const char* op, const Tensor<T>& x) const {
    const Shape shape{x.size(0),           x.size(1),      down_.used.size(),
                      across_.used.size(), down_.length(), pitch_};
    require_valid_shape(op, shape, sizeof(C));
    const std::int64_t size = Layout(shape).size();
    auto planes = filled(op, {size + across_.slide.padding + most_lanes}, C{0}, Cpu{})
                      .narrow(0, 0, size)
                      .reshape(shape);
    for (std::int64_t i = 0; i < shape[2]; ++i) {
      for (std::int64_t j = 0; j < shape[3]; ++j) {
        const auto [to_rows, rows] = down_.places(i);
        const auto [to_cols, cols] = across_.places(j);
        const auto to = Access::output_view(planes).slice({ellipsis, i, j, to_rows, to_cols});
        const auto from = x.view().slice({ellipsis, rows, cols});
        if constexpr (Half<T>) {
          fuse_into(
              to, [](auto v) { return cast<C>(v); }, from);
        } else {
          write_view(op, to, from);
        }
      }
    }
    return planes;
  }

  /// The offset in the planes at which each tap's run starts, for each of some `channels`.
  [[nodiscard]] CachedVector<std::int64_t> offsets(std::int64_t channels) const {
    const std::int64_t plane_size = down_.length() * pitch_;
    CachedVector<std::int64_t> all;
    for (std::int64_t i = 0; i < down_.slide.taps; ++i) {
      for (std::int64_t j = 0; j < across_.slide.taps; ++j) {
        const std::int64_t plane =
            down_.plane_of(i) * std::ssize(across_.used) + across_.plane_of(j);
        all.push_back(plane * plane_size + down_.shift_of(i) * pitch_ + across_.shift_of(j));
      }
    }
    const std::size_t taps = all.size();
    all.resize(taps * static_cast<std::size_t>(channels));
    const std::int64_t channel_size =
        std::ssize(down_.used) * std::ssize(across_.used) * plane_size;
    for (std::size_t k = taps; k < all.size(); ++k) all[k] = all[k - taps] + channel_size;
    return all;
  }

 private:
  Phases down_;
  Phases across_;
  std::int64_t pitch_;
};

/// A convolution with no unfolded (im2col) copy. Sums are also computed for the gaps between the
/// result's rows, and the result is a strided view that skips them.
template <>
struct Kernel<primitive::WindowSums, Cpu> {
  template <class T, class C = Computed<T>>
  static Tensor<C> run(const primitive::WindowSums& sum, Cpu device, const Tensor<T>& x,
                       const Tensor<T>& weights) {
    const Slides& slides = sum.slides;
    const TapPlanes layout(slides);
    const std::int64_t groups = weights.size(0);
    const std::int64_t length = (slides.down.count() - 1) * layout.pitch() + slides.across.count();
    const auto sums =
        Access::allocate<C>(sum.op, {x.size(0), groups, weights.size(1), length}, device);
    correlate_kernel(
        Access::output(sums),
        Access::input(converted<C>(weights).contiguous().reshape({groups, weights.size(1), -1})),
        Access::input(layout.of(sum.op, x).reshape({x.size(0), groups, -1})),
        layout.offsets(weights.size(2)).data(), ThisIsa{});
    return sums.reshape({x.size(0), -1, length}).unfold(2, slides.across.count(), layout.pitch());
  }
};

}  // namespace weft::detail::inline WEFT_ISA
