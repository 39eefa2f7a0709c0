#pragma once

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

#include "weft/cpu/runtime/profile_name.hpp"

namespace weft::detail {

/// The totals under one name in a profile.
struct ProfileRow {
  using Total = std::atomic<unsigned long long>;

  /// The hash of the name, or 0 in a row that is free.
  std::atomic<std::uint64_t> hash{0};
  std::atomic<bool> has_name{false};
  std::array<char, ProfileName::capacity> name{};
  Total count{0};
  Total nanoseconds{0};
  Total bytes{0};
  Total allocated_bytes{0};
  Total kernels{0};
};

/// A hash table of rows by name. Having no lock and no memory on the heap, the table works on any
/// thread, across a fork, and inside a `NoAllocationScope`.
class ProfileTable {
 public:
  /// The row for a name. Once the table is full, new names share one last row.
  WEFT_COLD ProfileRow& operator[](const char* name) {
    const std::uint64_t hash = hash_of(name);
    for (std::size_t probe = 0; probe < capacity; ++probe) {
      if (ProfileRow& row = rows_[(hash + probe) % capacity]; claim(row, hash, name)) return row;
    }
    claim(rows_.back(), hash, "(others)");
    return rows_.back();
  }

  /// Prints `heading` and then each row, from the greatest `total` down, unless there is no row.
  WEFT_COLD void print(const char* heading, ProfileRow::Total ProfileRow::*total,
                       void (*print_row)(const ProfileRow&)) const {
    struct Entry {
      unsigned long long key;
      const ProfileRow* row;
    };
    std::array<Entry, capacity + 1> entries{};
    std::size_t count = 0;
    for (const ProfileRow& row : rows_) {
      if (row.has_name) entries[count++] = {row.*total, &row};
    }
    // `std::sort` would add far more to the compile time of each file.
    std::qsort(entries.data(), count, sizeof(Entry), [](const void* a, const void* b) {
      const auto left = static_cast<const Entry*>(a)->key;
      const auto right = static_cast<const Entry*>(b)->key;
      return static_cast<int>(left < right) - static_cast<int>(left > right);
    });
    if (count > 0) std::fputs(heading, stderr);
    for (std::size_t i = 0; i < count; ++i) print_row(*entries[i].row);
  }

 private:
  static constexpr std::size_t capacity = 512;

  /// FNV-1a, but never 0.
  static std::uint64_t hash_of(const char* name) {
    constexpr std::uint64_t basis = 0xcbf29ce484222325;
    constexpr std::uint64_t prime = 0x100000001b3;
    std::uint64_t hash = basis;
    for (; *name != '\0'; ++name) hash = (hash ^ static_cast<unsigned char>(*name)) * prime;
    return hash == 0 ? 1 : hash;
  }

  /// Takes the row for a name if the row is free, and returns whether the row is that name's. The
  /// text is copied, since it may belong to a library that is unloaded before the report.
  WEFT_COLD static bool claim(ProfileRow& row, std::uint64_t hash, const char* name) {
    std::uint64_t seen = row.hash;
    if (seen != 0 || !row.hash.compare_exchange_strong(seen, hash)) return seen == hash;
    std::snprintf(row.name.data(), row.name.size(), "%s", name);
    row.has_name = true;
    return true;
  }

  std::array<ProfileRow, capacity + 1> rows_{};
};

}  // namespace weft::detail
