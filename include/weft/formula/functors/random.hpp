#pragma once

// Random values as functions of a counter. Each element uses up one whole block of 128 bits.

#include <array>
#include <cstdint>
#include <numbers>
#include <type_traits>

#include "weft/formula/formula.hpp"
#include "weft/formula/functors/division.hpp"
#include "weft/formula/functors/logarithm.hpp"
#include "weft/formula/functors/trigonometric.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class V>
struct RandomBlock {
  V low;
  V high;
};

/// Philox4x32-10, of Salmon, Moraes, Dror and Shaw (2011). The seed is its key, and the upper half
/// of its counter is the stream.
struct PhiloxRounds {
  template <class V>
  WEFT_INLINE RandomBlock<V> operator()(const V& position) const {
    constexpr int half = bit_width_of<std::uint32_t>;
    constexpr int rounds = 10;
    constexpr std::array<std::uint64_t, 2> multipliers{0xD2511F53, 0xCD9E8D57};
    constexpr std::array<std::uint64_t, 2> key_steps{0x9E3779B9, 0xBB67AE85};
    // Each word is the lower half of a lane. The upper half collects junk, which is never used.
    std::array<V, 4> words{position, position >> half, stream, stream >> half};
    WEFT_UNROLL
    for (unsigned round = 0; round < rounds; ++round) {
      const V first = MultiplyHalves{}(words[0], V(multipliers[0]));
      const V second = MultiplyHalves{}(words[2], V(multipliers[1]));
      words = {(second >> half) ^ words[1] ^ (seed + round * key_steps[0]), second,
               (first >> half) ^ words[3] ^ ((seed >> half) + round * key_steps[1]), first};
    }
    constexpr std::uint64_t lower = Limits<std::uint32_t>::max();
    return {(words[0] & lower) | words[1] << half, (words[2] & lower) | words[3] << half};
  }

  std::uint64_t seed;
  std::uint64_t stream;
};

/// The value that a `Distribution` makes of the random block at each position.
template <class Distribution>
struct Draw {
  static constexpr std::int64_t cost = 8;
  static constexpr std::size_t narrowest = narrowest_of<Distribution>;

  template <class V>
  WEFT_INLINE auto operator()(const V& position) const {
    return distribution(generator(position));
  }

  PhiloxRounds generator;
  Distribution distribution;
};

/// A `Draw` that a GPU's graph can repeat. Each launch has a key of its own, and the first launch's
/// key is the seed. So no launch repeats the blocks of another, or any that the generator gives
/// later.
template <class Distribution>
struct DrawPerLaunch {
  template <class V>
  WEFT_INLINE auto operator()(const V& position) const {
    // The step is odd, so no key comes twice. It is also unlike the constants by which programs
    // space their own seeds.
    constexpr std::uint64_t key_step = 0x8CB92BA72F3D8DD7;
    Draw<Distribution> keyed = draw;
    keyed.generator.seed += *launch * key_step;
    return keyed(position);
  }

  Draw<Distribution> draw;
  /// The number of the launch, in the GPU's memory.
  const std::uint64_t* launch;
};

/// The first `Digits` of 64 bits, as a fraction from 0 up to 1.
template <class T, int Digits = Limits<T>::digits, class V>
WEFT_INLINE auto fraction_of(const V& bits) {
  const auto whole = convert<Signed<sizeof(T)>>(bits >> (bit_width_of<std::uint64_t> - Digits));
  return convert<T>(whole) * power_of_two<T>(-Digits);
}

struct RawBits {
  template <class V>
  WEFT_INLINE V operator()(const RandomBlock<V>& block) const {
    return block.low;
  }
};

/// A uniform float over `width` from `low`. Rounding could leave the range, so the result is
/// clamped from `least` to `largest`.
template <class T, class C = Computed<T>>
struct UniformReal {
  static constexpr std::size_t narrowest = sizeof(T);

  template <class V>
  WEFT_INLINE auto operator()(const RandomBlock<V>& block) const {
    const auto rise = fraction_of<C>(block.high) * width;
    auto value = rise + low;
    if (is_coarse()) {
      // Rounded to the nearest, the first value would come half as often as the others, so round
      // down. Subtracting between a half and one and a half of the last digit rounds to the value
      // before.
      const auto rounded = [](const auto& x) { return convert<C>(convert<T>(x)); };
      const auto nearest = rounded(value);
      const auto step =
          Larger{}(Abs{}(nearest) * (last_digit * C{0.625}), splat_like(rise, least_step));
      value = choose(nearest - low > rise, rounded(nearest - step), nearest);
    }
    return Lesser{}(Larger{}(value, splat_like(rise, least)), splat_like(rise, largest));
  }

  /// Whether the range holds so few values that an uneven share for one of them would show.
  [[nodiscard]] WEFT_INLINE bool is_coarse() const {
    constexpr C few = 0x1p16;
    return width <= (largest > -least ? largest : -least) * (last_digit * few);
  }

  static constexpr C last_digit = Limits<T>::epsilon();
  static constexpr C least_step = Limits<T>::denorm_min();

  C low;
  C width;
  C least;
  C largest;
};

/// A uniform integer among the `count` from `low`: the block, as a fraction of 128 bits, is
/// multiplied by `count` and floored. The bias is under 2^-64.
struct UniformInteger {
  template <class V>
  WEFT_INLINE V operator()(const RandomBlock<V>& block) const {
    // A count of 0 has wrapped, and means all 2^64 values.
    if (count == 0) return block.high + low;
    const V fraction = block.high * count;
    const V whole = multiply_high(block.high, V(count)) + low;
    return choose(fraction + multiply_high(block.low, V(count)) < fraction, whole + 1, whole);
  }

  std::uint64_t low;
  std::uint64_t count;
};

/// A normal draw, by the Box-Muller transform.
template <class T>
struct Normal {
  template <class V>
  WEFT_INLINE auto operator()(const RandomBlock<V>& block) const {
    // Small fractions make the tails, so this one has more digits than a `T`, and is never 0.
    constexpr int digits = bit_width_of<T> - 1;
    const auto depth = fraction_of<T, digits>(block.high) + power_of_two<T>(-digits - 1);
    const Angle angle(fraction_of<T>(block.low) * (2 * std::numbers::pi_v<T>));
    const auto radius =
        Sqrt{}(Binade<std::remove_const_t<decltype(depth)>>::of(depth).log() * T{-2});
    return radius * angle.sine(1) * deviation + mean;
  }

  T mean;
  T deviation;
};

struct Bernoulli {
  template <class V>
  WEFT_INLINE auto operator()(const RandomBlock<V>& block) const {
    return fraction_of<double>(block.high) < probability;
  }

  double probability;
};

}  // namespace weft::detail::inline WEFT_ISA
