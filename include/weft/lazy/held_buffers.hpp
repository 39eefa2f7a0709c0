#pragma once

// The buffers that a recording refers to. The recording is one of their owners, so none is freed or
// written by another thread while a statement waits, and one that has no other owner has died.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/cpu/runtime/host_block.hpp"
#include "weft/cpu/runtime/small_vector.hpp"
#include "weft/lazy/tape.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

inline bool lies_in(const void* address, const BufferHeader& header) {
  return reinterpret_cast<std::uintptr_t>(address) - reinterpret_cast<std::uintptr_t>(header.data) <
         header.bytes;
}

/// Whether the program may read or write a buffer with no op. A second tensor shows that the first
/// has been copied or sliced, which ends the plain views of it.
inline bool may_change_unseen(BufferHeader& header) {
  if (header.is_borrowed || header.has_writer()) return true;
  if (!header.is_exposed.load(std::memory_order_relaxed)) return false;
  if (header.has_one_owner()) return true;
  header.is_exposed.store(false, std::memory_order_relaxed);
  return false;
}

/// A buffer of the recording. There are no initialisers, so that an empty recording costs nothing.
struct Held {
  [[nodiscard]] bool is_dead() const { return header->has_one_owner(); }

  /// Null in a vacant entry, and in those of the buffers that are no tensor's.
  BufferHeader* header;
  /// Whether any statement uses the buffer, and whether one writes it.
  bool is_used;
  bool is_written;
  /// Whether the buffer has a new tensor that nothing has written yet.
  bool is_new;
  /// The `Recording::serial` of the op that allocated it, and of the last op to use it.
  std::uint64_t allocated_by;
  std::uint64_t used_by;
  /// The fields of the `StreamId` that the buffer was allocated for, if that is in a capture.
  void* stream;
  std::uint64_t capture;
};

class HeldBuffers {
 public:
  static constexpr std::uint32_t absent = foreign_buffer;

  [[nodiscard]] std::span<Held> all() { return {entries_.begin(), entries_.size()}; }
  Held& operator[](std::uint32_t number) { return entries_[number]; }

  /// The number of the first buffer that `matches`, or `absent`.
  template <class Matches>
  [[nodiscard]] std::uint32_t find_if(Matches matches) const {
    for (std::uint32_t i = first_of_tensors; i < entries_.size(); ++i) {
      if (entries_[i].header != nullptr && matches(*entries_[i].header)) return i;
    }
    return absent;
  }

  [[nodiscard]] std::uint32_t find(const BufferHeader& wanted) const {
    return find_if([&](const BufferHeader& header) { return &header == &wanted; });
  }

  /// Whether so many more buffers can be held.
  [[nodiscard]] bool has_room(std::size_t more) const { return count_ + more <= most_buffers; }
  [[nodiscard]] bool is_empty() const { return count_ == 0; }

  /// Becomes an owner of a buffer, for which there is room.
  std::uint32_t hold(BufferHeader& header) {
    while (entries_.size() < first_of_tensors) *entries_.extend() = {};
    std::uint32_t number = first_of_tensors;
    while (number < entries_.size() && entries_[number].header != nullptr) ++number;
    if (number == entries_.size()) entries_.extend();
    entries_[number] = {};
    entries_[number].header = &header;
    header.add_owner();
    ++count_;
    return number;
  }

  /// Lets go of the buffers that no statement uses.
  void release_unused() {
    for (Held& held : all()) {
      if (held.header == nullptr || held.is_used) continue;
      std::exchange(held, {}).header->drop_owner();
      --count_;
    }
    if (count_ == 0) entries_.truncate(0);
  }

  /// The dead buffer that the cache would have given to eager code for `bytes`, or null. Statements
  /// that still use its old elements come before any that write the new ones.
  Held* find_dead(std::size_t bytes) {
    const std::size_t wanted = SizeClass(bytes).bytes;
    return latest_dead([&](const Held& held) {
      return held.header->is_host_block &&
             static_cast<HostBlock*>(held.header)->size.bytes == wanted;
    });
  }

  /// The same on a GPU. A graph reads its inputs at each launch, so in a capture only what the
  /// graph has allocated will do.
  Held* find_dead(const StreamId& stream, std::size_t bytes) {
    return latest_dead([&](const Held& held) {
      return held.header->bytes == bytes &&
             (stream.capture != 0 ? held.capture == stream.capture && held.stream == stream.handle
                                  : accelerator->may_reuse(stream, *held.header));
    });
  }

  [[nodiscard]] std::size_t dead_bytes() {
    std::size_t bytes = 0;
    for (const Held& held : all())
      bytes += held.header != nullptr && held.is_dead() ? held.header->bytes : 0;
    return bytes;
  }

  /// Whether eager code would by now have given back to the system some of the dead memory.
  [[nodiscard]] bool holds_too_much() {
    std::size_t cached = 0;
    std::size_t freed = 0;
    for (const Held& held : all()) {
      if (held.header != nullptr && held.is_dead())
        (held.header->is_host_block ? cached : freed) += held.header->bytes;
    }
    return freed > least_spare_bytes || (cached > least_spare_bytes && cached > cache_limit());
  }

 private:
  static constexpr std::uint32_t first_of_tensors = constants_buffer + 1;

  template <class Suits>
  Held* latest_dead(Suits suits) {
    Held* latest = nullptr;
    for (Held& held : all()) {
      if (held.header != nullptr && suits(held) && held.is_dead() &&
          (latest == nullptr || held.used_by > latest->used_by))
        latest = &held;
    }
    return latest;
  }

  SmallVector<Held, buffer_numbers> entries_;
  std::size_t count_ = 0;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
