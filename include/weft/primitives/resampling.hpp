#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/runtime/cached_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The weight of a sample at some `distance`: linear for 2 taps, and for 4 Keys' cubic, with
/// PyTorch's `a`.
template <std::size_t Taps, class C>
C weight_at(C distance) {
  constexpr C a = -0.75;
  if constexpr (Taps == 2) return 1 - distance;
  if (distance <= 1) return ((a + 2) * distance - (a + 3)) * distance * distance + 1;
  return ((a * distance - 5 * a) * distance + 8 * a) * distance - 4 * a;
}

/// For a line of `length` that is resized to `count`, the positions and the weights of the `Taps`
/// samples that each result is blended from. Each tap has a row.
template <std::size_t Taps, class C>
struct ResamplingTable {
  ResamplingTable(std::int64_t length, std::int64_t count, bool aligns_corners)
      : sources(Taps * static_cast<std::size_t>(count)), weights(sources.size()) {
    constexpr std::int64_t taps = Taps;
    const std::int64_t ends = aligns_corners ? 1 : 0;
    const C scale = count > ends ? static_cast<C>(length - ends) / static_cast<C>(count - ends) : 0;
    for (std::int64_t i = 0; i < count; ++i) {
      const C middle = aligns_corners ? 0 : C{0.5};
      C place = scale * (static_cast<C>(i) + middle) - middle;
      // A result that lies on a sample takes nothing from its neighbours, however the scale rounds.
      const std::int64_t numerator =
          aligns_corners ? i * (length - 1) : (2 * i + 1) * length - count;
      const std::int64_t denominator = aligns_corners ? count - 1 : 2 * count;
      if (denominator > 0 && numerator % denominator == 0)
        place = static_cast<C>(std::int64_t{numerator / denominator});
      if (taps == 2) place = std::max<C>(place, 0);
      const C whole = std::floor(place);
      for (std::int64_t tap = 1 - taps / 2; tap <= taps / 2; ++tap) {
        const auto at = static_cast<std::size_t>((tap + taps / 2 - 1) * count + i);
        sources[at] = static_cast<std::int32_t>(
            std::clamp<std::int64_t>(static_cast<std::int64_t>(whole) + tap, 0, length - 1));
        weights[at] = weight_at<taps>(std::abs(place - whole - static_cast<C>(tap)));
      }
    }
  }

  CachedVector<std::int32_t> sources;
  CachedVector<C> weights;
};

}  // namespace weft::detail::inline WEFT_ISA
