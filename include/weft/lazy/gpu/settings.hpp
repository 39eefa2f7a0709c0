#pragma once

// The tuning numbers of generated GPU kernels, each with its reason.

#include <cstddef>
#include <cstdint>

#include "weft/cuda/runtime/shares.hpp"

namespace weft::detail::lazy {

namespace gpu_tuning = gpu::tuning;

// Caches and memory.

/// The kernels that the process keeps loaded, and the plans and the traces of ops that it
/// remembers.
inline constexpr std::size_t most_gpu_plans = 32;
inline constexpr std::size_t most_kernels = 1024;
inline constexpr std::size_t most_traced_ops = 4096;

/// Dead buffers of other sizes than the new tensors' may take this fraction of a GPU's memory.
inline constexpr std::size_t spare_memory_divisor = 8;

// Chains.

/// The arguments of a kernel, of 8 bytes each, within the 32 KiB that CUDA allows.
inline constexpr std::int64_t most_kernel_arguments = 4000;

/// No op has more scalars than this for each addition's worth of its effort.
inline constexpr std::int64_t scalars_per_effort = 4;

/// The loads and stores of a chain. Those of a longer one would not fit a thread's registers.
inline constexpr std::size_t most_chained_uses = 96;

/// The longest axis that is written out as components.
inline constexpr std::int64_t most_components = 4;

/// The reductions of a kernel, each of which has shared memory, and its sweeps over a row.
inline constexpr int most_folds = 16;
inline constexpr int most_sweeps = 4;

/// With fewer rows or columns, one team for each would leave most of the GPU idle, so long ones are
/// split and get a kernel for each sweep.
inline constexpr std::int64_t enough_swept_rows = 128;
inline constexpr std::int64_t enough_swept_columns = 8192;
inline constexpr std::int64_t short_column = 512;

// Threads.

/// A division or a root takes about as long as this many additions.
inline constexpr int division_effort = 8;

/// The additions' worth of code that a loop is unrolled to. More only takes longer to compile.
inline constexpr int unrolled_effort = 512;

/// A formula of more effort is bound by its arithmetic.
inline constexpr int long_effort = 128;

/// A rare path with this much more effort than the usual one is a call, and is not inlined.
inline constexpr int inlined_rare_effort = 200;

/// The most elements in a vector load. Bytes would otherwise have twice the code of halves.
inline constexpr int most_gpu_lanes = 8;

/// The bytes of its widest operand that a thread should have in flight in a loop, and the registers
/// that all its loads may fill.
inline constexpr int looped_bytes = 64;
inline constexpr int most_loaded_words = 48;

/// The team of a row in a kernel that maps. A block then has several rows, which in a stencil share
/// their loads through the L1 cache.
inline constexpr int row_team = 32;

/// Shorter rows are numbered together, at the cost of a division for each group.
inline constexpr std::int64_t shortest_own_row = 64;

/// So are rows that would leave more than this fraction of the threads with no vector to load.
inline constexpr std::int64_t idle_share = 8;

/// A thread should fold this many elements, to repay the merging of its team. A team reads the
/// second number of neighbouring bytes even so, if each of its threads then has two groups.
inline constexpr std::int64_t folded_by_a_thread = 32;
inline constexpr int coalesced_bytes = 64;

/// The most elements of a row that a thread holds between sweeps. Those of 4 bytes or more are
/// quicker with half as many, up to the largest team.
inline constexpr int held_by_a_thread = 32;
inline constexpr int largest_holding_team = 512;

/// The team that sweeps a row which is too long to hold.
inline constexpr int largest_team = 1024;

}  // namespace weft::detail::lazy
