#pragma once

#include <cstddef>

#include "weft/core/function_ref.hpp"

namespace weft::test {

struct Allocations {
  std::size_t calls;
  std::size_t bytes;
};

/// What `f` asks of `operator new`, on all threads.
Allocations allocations_of(FunctionRef<void()> f);

/// The same with the block cache off, so that every tensor shows.
Allocations uncached_allocations_of(FunctionRef<void()> f);

/// The blocks from `operator new` that have not been freed.
std::ptrdiff_t live_allocations();

struct Shortage {
  bool was_met;
  bool threw;
  /// The blocks that were allocated and not freed.
  std::ptrdiff_t growth;
};

/// Runs `f` with the block cache off. After some `granted` allocations, the next `refused` fail.
Shortage when_memory_runs_out(std::size_t granted, std::size_t refused, FunctionRef<void()> f);

}  // namespace weft::test
