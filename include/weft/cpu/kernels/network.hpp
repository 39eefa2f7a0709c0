#pragma once

// Sorting networks, which compare in a fixed order and so never mispredict. They are not stable,
// so they sort keys alone.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/plan/block_copy.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A bitonic sort of the keys in some registers. The low bits of a key's rank pick its register,
/// since those are compared most often and two registers are compared without a shuffle.
template <class K, unsigned Registers>
class RegisterSort {
  static constexpr int lanes = register_lanes<K>;
  static constexpr int register_bits = std::countr_zero(Registers);
  static constexpr int lane_bits = std::countr_zero(unsigned{lanes});
  static constexpr int swapped_bits = std::min(register_bits, lane_bits);
  using Keys = Pack<K, lanes>;
  using All = std::array<Keys, Registers>;

 public:
  static constexpr std::int64_t capacity = std::int64_t{lanes} * Registers;

  WEFT_NOINLINE static void run(K* keys, std::int64_t count) {
    std::array<K, capacity> spilled;
    const K* from = keys;
    if (count < lanes) {
      Keys(K{}).store(spilled.data());
      from = std::copy_n(keys, count, spilled.data() + lanes - count);
      from -= count;
    }
    // The last load ends at the last key, and so overlaps the one before. Lanes that repeat a key
    // are replaced by padding, which sorts last.
    All all;
    WEFT_UNROLL
    for (unsigned i = 0; i < Registers; ++i) {
      const std::int64_t start = std::int64_t{i} * lanes;
      const std::int64_t at = std::min(start, count - lanes);
      all[i] = Keys::load(from + at);
      if (2 * i + 1 < Registers) continue;
      all[i] = choose(lanes_from<sizeof(K), lanes>(start - at), all[i], Keys(Limits<K>::max()));
    }
    merge<2>(all);
    to_memory_order<0>(all);
    K* const to = count == capacity ? keys : spilled.data();
    WEFT_UNROLL
    for (unsigned i = 0; i < Registers; ++i) all[i].store(to + std::int64_t{place_of(i)} * lanes);
    if (count == capacity) return;
    copy_run(reinterpret_cast<std::byte*>(keys), reinterpret_cast<const std::byte*>(to),
             count * size_of<K>);
  }

 private:
  /// The bits of a lane's number that stand for the given bits of a rank.
  static constexpr unsigned in_lanes(unsigned rank) {
    return (rank & ~(Registers - 1) & (lanes - 1)) | rank >> std::max(register_bits, lane_bits);
  }

  /// Where a register belongs in the sorted line, after `to_memory_order`.
  static constexpr unsigned place_of(unsigned number) {
    const unsigned swapped = number & ((1U << swapped_bits) - 1);
    return swapped << (register_bits - swapped_bits) | number >> swapped_bits;
  }

  /// `keys` with each lane exchanged for the one whose number differs in `Bits`.
  template <unsigned Bits>
  WEFT_HOST_INLINE static Keys exchanged(Keys keys) {
    if constexpr (Bits != 0) {
      constexpr unsigned bit = std::bit_floor(Bits);
      keys.parts[0] =
          as_register<K>(swap_groups<bit * sizeof(K)>(as_register<std::uint8_t>(keys.parts[0])));
      return exchanged<Bits - bit>(keys);
    }
    return keys;
  }

  /// Picks each lane by whether `Bit` is set in the lane's number.
  template <unsigned Bit>
  WEFT_HOST_INLINE static Keys blend(const Keys& where_clear, const Keys& where_set) {
    return choose((Keys::load(lane_numbers<K>.data()) & K{Bit}) == K{}, where_clear, where_set);
  }

  /// Orders each pair of keys whose ranks differ in `Bits`.
  template <unsigned Bits>
  WEFT_HOST_INLINE static void order(All& all) {
    constexpr unsigned across = in_lanes(Bits);
    constexpr unsigned top = in_lanes(std::bit_floor(Bits));
    WEFT_UNROLL
    for (unsigned i = 0; i < Registers; ++i) {
      const unsigned other = i ^ (Bits & (Registers - 1));
      if (other < i) continue;
      const Keys partners = exchanged<across>(all[other]);
      const Keys low = Lesser{}(all[i], partners);
      const Keys high = Larger{}(all[i], partners);
      if constexpr (across == 0) {
        all[other] = high;
        all[i] = low;
      } else {
        all[other] = exchanged<across>(blend<top>(high, low));
        all[i] = blend<top>(low, high);
      }
    }
  }

  /// Merges sorted runs in pairs to runs of `Length`, and doubles that until one run is left.
  template <unsigned Length, unsigned Bits = Length - 1>
  WEFT_HOST_INLINE static void merge(All& all) {
    order<Bits>(all);
    if constexpr (Bits > 1) {
      merge<Length, std::bit_floor(Bits) / 2>(all);
    } else if constexpr (Length < capacity) {
      merge<2 * Length>(all);
    }
  }

  /// Swaps bits of the register's number with those of the lane's, so that each register holds
  /// consecutive ranks.
  template <int Bit>
  WEFT_HOST_INLINE static void to_memory_order(All& all) {
    if constexpr (Bit < swapped_bits) {
      constexpr unsigned bit = 1U << Bit;
      WEFT_UNROLL
      for (unsigned i = 0; i < Registers; ++i) {
        if ((i & bit) != 0) continue;
        const Keys low = all[i];
        all[i] = blend<bit>(low, exchanged<bit>(all[i + bit]));
        all[i + bit] = blend<bit>(exchanged<bit>(low), all[i + bit]);
      }
      to_memory_order<Bit + 1>(all);
    }
  }
};

/// The most keys that a network sorts: half the registers, since the comparisons need the rest.
template <class K>
inline constexpr std::int64_t most_network_keys = register_lanes<K>* register_count / 2;

/// Sorts up to `most_network_keys` with the smallest network that holds them.
template <class K, unsigned Registers = register_count / 2>
WEFT_HOST_INLINE void sort_in_registers(K* keys, std::int64_t count) {
  if constexpr (Registers > 1) {
    if (2 * count <= RegisterSort<K, Registers>::capacity) {
      return sort_in_registers<K, Registers / 2>(keys, count);
    }
  }
  RegisterSort<K, Registers>::run(keys, count);
}

/// Sorts many short lines at once, with a lane for each, by Batcher's merge exchange.
template <class K>
WEFT_NOINLINE void sort_side_by_side(K* keys, std::int64_t lines, std::int64_t length) {
  constexpr std::int64_t pitch = tuning::sorted_strip_bytes;
  constexpr std::int64_t together = pitch / size_of<K>;
  using Keys = Pack<K, together>;
  std::array<Keys, tuning::longest_side_by_side> columns;
  std::fill_n(columns.begin(), length, K{});
  BlockCopy load;
  BlockCopy store;
  load.plan(size_of<K>, {pitch, size_of<K>}, {size_of<K>, length * size_of<K>}, length, together);
  store.plan(size_of<K>, {length * size_of<K>, size_of<K>}, {size_of<K>, pitch}, together, length);
  auto* const transposed = reinterpret_cast<std::byte*>(columns.data());
  const auto size = static_cast<std::size_t>(length);
  const std::size_t half = std::bit_ceil(size) / 2;
  for (std::int64_t line = 0; line < lines; line += together) {
    auto* const first = reinterpret_cast<std::byte*>(keys + line * length);
    const std::int64_t count = std::min(together, lines - line);
    load(transposed, first, length, count);
    for (std::size_t bit = half; bit > 0; bit /= 2) {
      for (std::size_t reach = 2 * half; reach > bit; reach /= 2) {
        const bool is_first = reach > half;
        const std::size_t gap = is_first ? bit : reach - bit;
        for (std::size_t i = 0; i + gap < size; ++i) {
          if (((i & bit) == 0) != is_first) continue;
          const Keys low = Lesser{}(columns[i], columns[i + gap]);
          columns[i + gap] = Larger{}(columns[i], columns[i + gap]);
          columns[i] = low;
        }
      }
    }
    store(first, transposed, count, length);
  }
}

}  // namespace weft::detail::inline WEFT_ISA
