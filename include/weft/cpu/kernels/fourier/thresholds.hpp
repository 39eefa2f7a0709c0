#pragma once

// The tuning numbers of the Fourier transforms. None may depend on the thread count.

#include <cstdint>

#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::tuning {

/// A butterfly's cost for each point grows with its radix. Past this a convolution is quicker.
inline constexpr int largest_radix = 47;

/// A block of this size goes through all its stages in the L1 cache.
inline constexpr std::int64_t fourier_block_bytes = 16 * kib;

/// Lines that are neighbours in memory are read in runs of up to this many bytes. Short runs cost
/// more than leaving the L2 cache does, so the panel that holds them may be larger than it.
inline constexpr std::int64_t fourier_run_bytes = 512;
inline constexpr std::int64_t fourier_panel_bytes = 1100 * kib;

/// How many rows ahead the runs of neighbouring lines are prefetched. They lie too far apart for
/// the hardware's prefetcher.
inline constexpr std::int64_t fourier_rows_ahead = 16;

/// Dense lines that would take more than this side by side are quicker one by one.
inline constexpr std::int64_t most_side_by_side_bytes = 2 * mib;
/// Strided lines are slow to read one by one, so they stay side by side up to this length.
inline constexpr std::int64_t longest_interleaved_line = 1 * mib;

/// A shorter line does not repay folding it into a matrix, even if it leaves lanes idle.
inline constexpr std::int64_t shortest_folded_line = 128;
/// How much wider than high a folded line's matrix may be, for sides that fill the lanes better.
inline constexpr std::int64_t most_fold_aspect = 8;

/// Transforming a byte costs about as much as streaming this many.
inline constexpr std::int64_t fourier_byte_cost = 4;

}  // namespace weft::detail::tuning
