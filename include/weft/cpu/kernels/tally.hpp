#pragma once

// Counting distinct values in hash tables, which is far quicker than sorting if they are few.

#include <algorithm>
#include <atomic>
#include <bit>
#include <cstdint>

#include "weft/backend/device.hpp"
#include "weft/cpu/plan/words.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/cpu/runtime/workspaces.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Lists up to `capacity` distinct words in the order in which they first come, and counts each.
template <class Word>
class Tally {
 public:
  Tally(Word* listed, std::int64_t* counts, std::int64_t capacity, std::byte* table)
      : listed_(listed),
        counts_(counts),
        capacity_(capacity),
        slots_(reinterpret_cast<std::int32_t*>(table)) {}

  /// The bytes that the hash table can grow to. Only the part that is used is touched.
  static std::int64_t table_bytes(std::int64_t capacity) {
    return slots_for(capacity) * size_of<std::int32_t>;
  }

  /// Tallies the `values`, and writes each one's place in the list, plus `base`, to `places` unless
  /// that is null. Returns false if the values are too varied, or collide too often.
  bool run(const Word* values, std::int64_t count, std::int32_t* places, std::int64_t base) {
    std::fill_n(counts_, capacity_, 0);
    std::int64_t probes_left = 2 * count;
    for (std::int64_t i = 0; i < count;) {
      if (found_ == capacity_ || would_overflow(i)) return false;
      const Table table = rehash();
      const std::int64_t most = std::min(capacity_, table.size() / slots_per_value);
      std::int64_t found = found_;
      for (; i < count && found < most; ++i) {
        const Word value = values[i];
        std::size_t slot = table.home_of(value);
        for (; table.slots[slot] != vacant && listed_[table.slots[slot]] != value;
             slot = table.after(slot)) {
          if (--probes_left < 0) return false;
        }
        if (table.slots[slot] == vacant) {
          listed_[found] = value;
          table.slots[slot] = static_cast<std::int32_t>(found++);
        }
        const std::int32_t place = table.slots[slot];
        ++counts_[place];
        if (places != nullptr) places[i] = static_cast<std::int32_t>(base + place);
      }
      found_ = found;
    }
    return true;
  }

 private:
  static constexpr std::int32_t vacant = -1;
  /// A sparse table seldom needs a second probe, which would be mispredicted.
  static constexpr std::int64_t slots_per_value = 8;

  struct Table {
    [[nodiscard]] std::int64_t size() const { return std::int64_t{1} << bits; }
    [[nodiscard]] std::size_t after(std::size_t slot) const {
      return (slot + 1) & static_cast<std::size_t>(size() - 1);
    }
    [[nodiscard]] std::size_t home_of(std::uint64_t value) const {
      constexpr std::uint64_t golden_ratio = 0x9e3779b97f4a7c15;
      constexpr int half = 32;
      const std::uint64_t mixed = value * golden_ratio;
      return static_cast<std::size_t>((mixed ^ mixed >> half) * golden_ratio >> (2 * half - bits));
    }

    std::int32_t* slots;
    int bits;
  };

  /// Whether the values `seen` so far suggest more distinct ones than the capacity. Among `n`
  /// values drawn from `d` distinct ones, about `n * n / (2 * d)` are repeats.
  [[nodiscard]] bool would_overflow(std::int64_t seen) const {
    return found_ >= tuning::tallied_sample && (seen - found_) * 2 * capacity_ < found_ * found_;
  }

  /// The slots of a table that can hold twice the values `found` so far.
  static std::int64_t slots_for(std::int64_t found) {
    return std::max<std::int64_t>(2 * found, 256) * slots_per_value;
  }

  Table rehash() {
    const auto size = static_cast<std::size_t>(slots_for(found_));
    const Table table{slots_, std::countr_zero(size)};
    std::fill_n(table.slots, size, vacant);
    for (std::int32_t place = 0; place < found_; ++place) {
      std::size_t slot = table.home_of(listed_[place]);
      while (table.slots[slot] != vacant) slot = table.after(slot);
      table.slots[slot] = place;
    }
    return table;
  }

  Word* listed_;
  std::int64_t* counts_;
  std::int64_t capacity_;
  std::int32_t* slots_;
  std::int64_t found_ = 0;
};

/// Tallies one piece of the dense `values` into each row of `listed` and `counts`, and returns
/// false if any piece gave up. `places` may be null.
template <class Word>
// NOLINTNEXTLINE(readability-non-const-parameter)
bool tally_kernel(Operand<Word> listed, std::int64_t* counts, std::int32_t* places,
                  Operand<const Word> values) {
  const std::int64_t pieces = listed.layout.shape()[0];
  const std::int64_t capacity = listed.layout.shape()[1];
  const std::int64_t size = values.layout.size();
  std::atomic<bool> fits{true};
  Workspaces tables(pieces, Tally<Word>::table_bytes(capacity));
  const auto tally = [&](std::int64_t piece, std::int64_t last) {
    const Workspaces::Lease table(tables);
    for (; piece < last && fits; ++piece) {
      const std::int64_t first = size / pieces * piece;
      const std::int64_t count = piece + 1 < pieces ? size / pieces : size - first;
      const std::int64_t base = piece * capacity;
      if (!Tally<Word>(listed.data + base, counts + base, capacity, table.data())
               .run(values.data + first, count, places ? places + first : nullptr, base)) {
        fits = false;
      }
    }
  };
  parallel_for(pieces, work_of(size, tuning::indexed_element_cost), tally);
  return fits;
}

}  // namespace weft::detail::inline WEFT_ISA
