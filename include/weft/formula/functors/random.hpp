#pragma once

// Random values as functions of a counter. A block of 128 bits makes one element, or a group of
// normal ones.

#include <array>
#include <bit>
#include <complex>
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

/// The step between the keys that one seed gives. It is odd, so no key comes twice, and unlike the
/// constants by which programs space their own seeds.
inline constexpr std::uint64_t philox_key_step = 0x8CB92BA72F3D8DD7;

/// How many elements a `Distribution` makes of one block, as a group in a single value.
template <class Distribution>
inline constexpr int group_size_of = 1;
template <class Distribution>
  requires(Distribution::group_size > 1)
inline constexpr int group_size_of<Distribution> = Distribution::group_size;

/// The value that a `Distribution` makes of the random block at each position. Group `i` takes the
/// block at the position of its first element, so the groups wrap when the positions do.
template <class Distribution>
struct Draw {
  static constexpr std::int64_t cost = 8;
  static constexpr std::size_t narrowest = narrowest_of<Distribution>;
  static constexpr int group_size = group_size_of<Distribution>;

  template <class V>
  WEFT_INLINE auto operator()(const V& i) const {
    if constexpr (group_size == 1) {
      return distribution(generator(i));
    } else {
      // A group may straddle the draws of other ops, which must not share its block. So each size
      // of group has its own key, which is further on than a graph's launches can count.
      constexpr std::uint64_t steps = Limits<std::uint64_t>::max() / 5 * group_size;
      constexpr int shift = std::countr_zero(unsigned{group_size});
      const PhiloxRounds keyed{generator.seed + steps * philox_key_step, generator.stream};
      return distribution(keyed(i << shift));
    }
  }

  PhiloxRounds generator;
  Distribution distribution;
};

/// A `Draw` that a GPU's graph can repeat. Each launch has a key of its own, and the first launch's
/// key is the seed. So no launch repeats the blocks of another, or any that the generator gives
/// later.
template <class Distribution>
struct DrawPerLaunch {
  static constexpr int group_size = group_size_of<Distribution>;

  template <class V>
  WEFT_INLINE auto operator()(const V& i) const {
    Draw<Distribution> keyed = draw;
    keyed.generator.seed += *launch * philox_key_step;
    return keyed(i);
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

/// A group of normal draws of `T`, by the Box-Muller transform: two doubles, or four of a shorter
/// type. A formula has one result, so the group is returned as the bytes of a `Group`.
template <class T, class C = Computed<T>>
struct Normal {
  /// Doubles ask for as many lanes as halves, since their long chains of steps must overlap.
  static constexpr std::size_t narrowest = std::is_same_v<T, float> ? sizeof(T) : sizeof(float16);
  static constexpr int group_size = 2 * sizeof(std::uint64_t) / sizeof(C);
  using Group = std::conditional_t<Half<T>, std::uint64_t, std::complex<double>>;

  template <class V>
  WEFT_INLINE auto operator()(const RandomBlock<V>& block) const {
    if constexpr (std::is_same_v<T, double>) {
      const auto pair = pair_of(block.high, block.low);
      return JoinParts{}(pair[0], pair[1]);
    } else if constexpr (Half<T>) {
      return packed_pair_of(block.low) | packed_pair_of(block.high) << 2 * bit_width_of<T>;
    } else {
      return JoinParts{}(reinterpret<double>(packed_pair_of(block.low)),
                         reinterpret<double>(packed_pair_of(block.high)));
    }
  }

  /// Two independent draws, from two random words as wide as a `C`.
  template <class W>
  [[nodiscard]] WEFT_INLINE auto pair_of(const W& for_radius, const W& for_angle) const {
    using F = decltype(reinterpret<C>(for_angle));
    // Small fractions make the tails, so this one has more digits than a `C`, and is never 0.
    constexpr int digits = bit_width_of<C> - 1;
    const F depth = mul_add(convert<C>(reinterpret<Signed<sizeof(C)>>(for_radius >> 1)),
                            power_of_two<C>(-digits), power_of_two<C>(-digits - 1));
    const F radius = Sqrt{}(Binade<F>::of(depth).log() * C{-2});

    // The upper bits give an angle within π/4 of 0, which needs no reduction. The last two bits
    // reflect it into any of the four quarters.
    constexpr int spare_bits = bit_width_of<C> - (Limits<C>::digits - 1);
    constexpr C quarter_turn = std::numbers::pi_v<C> / 2;
    const F one_to_two = reinterpret<C>(for_angle >> spare_bits | std::bit_cast<ValueOf<W>>(C{1}));
    const F angle = mul_add(one_to_two - C{1.5}, quarter_turn,
                            quarter_turn * power_of_two<C>(-Limits<C>::digits));
    const F square = angle * angle;
    const F sine = odd_series<sin_series<C>>(angle, square);
    const F cosine = times_sign_of(mul_add(square, polynomial<cos_series<C>>(square), C{1}),
                                   reinterpret<C>(for_angle << digits));
    const auto is_swapped = (for_angle & 2U) == 0U;
    return std::array<F, 2>{mul_add(radius * choose(is_swapped, sine, cosine), deviation, mean),
                            mul_add(radius * choose(is_swapped, cosine, sine), deviation, mean)};
  }

  /// The bits of two draws of `T` side by side, from 64 random bits.
  template <class V>
  [[nodiscard]] WEFT_INLINE V packed_pair_of(const V& bits) const {
    const auto pair =
        pair_of(convert<std::uint32_t>(bits >> bit_width_of<C>), convert<std::uint32_t>(bits));
    return convert<std::uint64_t>(bits_of(convert<T>(pair[0]))) |
           convert<std::uint64_t>(bits_of(convert<T>(pair[1]))) << bit_width_of<T>;
  }

  C mean;
  C deviation;
};

struct Bernoulli {
  template <class V>
  WEFT_INLINE auto operator()(const RandomBlock<V>& block) const {
    return fraction_of<double>(block.high) < probability;
  }

  double probability;
};

}  // namespace weft::detail::inline WEFT_ISA
