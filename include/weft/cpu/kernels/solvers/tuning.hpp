#pragma once

// The sizes at which the CPU's solvers change their methods.

#include <cstdint>

#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::tuning {

/// Halving stops at this many rows, where products no longer repay their set-up. One such matrix is
/// quicker in bundles than in blocks, even with the other lanes spare.
inline constexpr std::int64_t solver_leaf_rows = 16;

/// With more rows, the bundles of a group of matrices outgrow the L2 cache.
inline constexpr std::int64_t most_bundled_rows = 56;

/// With more right sides, lanes are better spent on those than on matrices.
inline constexpr std::int64_t most_bundled_columns = 64;

/// A temporary matrix of up to this size lies on the stack.
inline constexpr std::int64_t local_matrix_bytes = kib;

/// A matrix times a vector adds up this many columns for each store.
inline constexpr std::int64_t summed_columns = 4;

/// This many bundles of right sides are substituted together, to hide the latency of each.
inline constexpr std::int64_t substituted_bundles = 4;

/// A smaller matrix cannot keep several threads busy.
inline constexpr std::int64_t least_rows_for_all_threads = 256;

/// A larger matrix is reflected by matrix products, with `reflections_at_once` in each.
inline constexpr std::int64_t most_singly_reflected_elements = 1024;
inline constexpr std::int64_t reflections_at_once = 32;

/// QR, the SVD and eigenvalues take about this many times as long as an elimination.
inline constexpr std::int64_t orthogonal_slowness = 16;

/// The rotations of this many whole sweeps repay bringing a band of rows into the L1 cache.
inline constexpr std::int64_t waiting_sweeps = 16;

/// A tall matrix is factorised in bands of about this size, which stay in the L2 cache.
inline constexpr std::int64_t factorised_band_bytes = 256 * kib;

}  // namespace weft::detail::tuning
