#pragma once

// Every tuning number of the CUDA device, each with its reason.

#include <cstddef>
#include <cstdint>

namespace weft::detail::gpu {

namespace tuning {

/// Threads in a block. Several such blocks fill a multiprocessor, whatever their registers.
inline constexpr int block_threads = 256;

/// What a thread moves of its widest operand at once: the most that one instruction can.
inline constexpr std::size_t group_bytes = 16;

/// Freed blocks up to this size wait on the host: two calls to the pool would double a small op.
inline constexpr std::size_t cached_block_bytes = std::size_t{1} << 20U;

/// The most that those blocks add up to.
inline constexpr std::size_t cache_bytes = std::size_t{256} << 20U;

/// What one launch carries as an argument, within the 4 KiB that every GPU allows.
inline constexpr std::size_t argument_bytes = 4000;

/// An upload that needs more launches than this is quicker as a copy, though that waits.
inline constexpr std::size_t most_upload_launches = 8;

/// The elements that one selection covers, which every version of CUB can count; and those of an
/// operand that must first be made dense.
inline constexpr std::int64_t most_selected = std::int64_t{1} << 30U;
inline constexpr std::int64_t most_copied = std::int64_t{1} << 26U;

/// The workspace that NVIDIA recommends for cuBLAS on its newest GPUs.
inline constexpr std::int64_t blas_workspace_bytes = std::int64_t{32} << 20U;

// Reductions. These fix the order of a float sum.

/// A thread folds at least this many groups, to repay the merging of its team.
inline constexpr std::int64_t shortest_chain = 32;

/// And at most this many, which bounds the rounding error.
inline constexpr std::int64_t longest_chain = 1024;

/// A reduction is split into up to this many blocks. It is a whole number of waves on an H100, with
/// three, four or six blocks on each multiprocessor.
inline constexpr std::int64_t enough_blocks = 1584;

/// The loads that a thread waits for at once. With many lanes, it has registers for half as many.
inline constexpr int groups_in_flight = 4;

/// Each split leaves a partial result for each output, so there is a limit to them.
inline constexpr std::int64_t most_splits = 65536;

/// Neighbouring threads that read neighbouring memory: a warp, for whole cache lines.
inline constexpr int coalesced_threads = 32;

// Scans. These fix the order of a float sum too.

/// With this many lines, a thread for each is enough.
inline constexpr std::int64_t enough_scan_lines = 4096;

/// A line this short ends before a second launch could start.
inline constexpr std::int64_t short_scan = 256;

// Copies.

/// The side of a transposed tile, in elements. Each thread then has many loads in flight.
inline constexpr int tile_side = 64;

/// Long slices are gathered a strip at a time, so that one which is named twice is still in the
/// cache.
inline constexpr std::int64_t widest_strip_bytes = 1024;

/// Up to this many interleaved channels are separated in one pass.
inline constexpr int most_channels = 8;

}  // namespace tuning

}  // namespace weft::detail::gpu
