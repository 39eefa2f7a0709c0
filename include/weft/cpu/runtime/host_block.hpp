#pragma once

// A block of host memory, and the sizes that blocks come in.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <new>

#include "weft/backend/buffer.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail {

/// The cache is off under a sanitizer, which must see every block end where its tensor does, and be
/// freed when its tensor is.
#if defined(WEFT_SANITIZED)
inline constexpr bool caches_blocks = false;
#else
inline constexpr bool caches_blocks = true;
#endif

/// Sizes are rounded up to a few classes in each doubling, so that similar ones share blocks.
struct SizeClass {
  static constexpr unsigned fraction_bits = 2;
  static constexpr std::size_t smallest = platform::cache_line << fraction_bits;

  constexpr explicit SizeClass(std::size_t wanted) {
    const std::size_t last_byte = std::max(wanted, smallest) - 1;
    const auto step_bits = static_cast<unsigned>(std::bit_width(last_byte)) - 1 - fraction_bits;
    const std::size_t steps = (last_byte >> step_bits) + 1;
    index = (std::size_t{step_bits} << fraction_bits) + steps;
    bytes = caches_blocks ? steps << step_bits : wanted;
  }

  /// The class whose `index` is `place`.
  static constexpr SizeClass at(std::size_t place) {
    const std::size_t step_bits = ((place - 1) >> fraction_bits) - 1;
    return SizeClass((place - (step_bits << fraction_bits)) << step_bits);
  }

  std::size_t index = 0;
  std::size_t bytes = 0;
};

inline constexpr std::size_t size_classes = SizeClass(Limits<std::ptrdiff_t>::max()).index + 1;

/// The header of a block of host memory. The elements follow it.
struct alignas(platform::cache_line) HostBlock : BufferHeader {
  /// A new block, or null if there is no memory.
  WEFT_NOINLINE static HostBlock* make(SizeClass size) {
    void* const memory = ::operator new(footprint(size), alignment(size), std::nothrow);
    return memory == nullptr ? nullptr : place_in(memory, size);
  }

  WEFT_COLD static HostBlock* make_or_throw(SizeClass size) {
    return place_in(::operator new(footprint(size), alignment(size)), size);
  }

  WEFT_TAGGED void destroy() {
    ::operator delete(reinterpret_cast<std::byte*>(this) - gap_before(size), alignment(size));
  }

  /// Hands the block to one owner. `on_release` is set anew, since a cached block may come from a
  /// shared library that has since been unloaded.
  WEFT_HOST_INLINE Buffer lend(void (*on_release)(BufferHeader*) noexcept) {
    release = on_release;
    revive();
    return Buffer(this);
  }

  SizeClass size;
  HostBlock* next = nullptr;
  std::uint64_t freed_at = 0;

 private:
  explicit HostBlock(SizeClass of) : BufferHeader(this + 1, nullptr, false), size(of) {
    is_host_block = true;
  }

  /// The padding that makes the elements of a large block start a page, to avoid 4K aliasing. A
  /// large `std::vector` starts just after a page boundary. If a result started a little further
  /// on, each load from the vector would wait for a recent store that it seems to overlap.
  static std::size_t gap_before(SizeClass size) {
    return size.bytes < tuning::least_mapped_bytes ? 0 : tuning::aliased_bytes - sizeof(HostBlock);
  }

  static std::size_t footprint(SizeClass size) {
    return gap_before(size) + sizeof(HostBlock) + size.bytes;
  }

  static std::align_val_t alignment(SizeClass size) {
    if (size.bytes >= platform::huge_page) return std::align_val_t{platform::huge_page};
    return std::align_val_t{gap_before(size) > 0 ? tuning::aliased_bytes : platform::cache_line};
  }

  WEFT_TAGGED static HostBlock* place_in(void* memory, SizeClass size) {
    if (size.bytes >= platform::huge_page) platform::advise_huge_pages(memory, footprint(size));
    return new (static_cast<std::byte*>(memory) + gap_before(size)) HostBlock(size);
  }
};

}  // namespace weft::detail
