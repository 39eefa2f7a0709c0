#pragma once

// Every tuning number of the CUDA device, each with its reason.

#include <cstddef>
#include <cstdint>

namespace weft::detail::gpu {

namespace tuning {

/// Threads in a block. Several such blocks fill a multiprocessor, whatever their registers.
inline constexpr int block_threads = 256;

/// With about this many threads, an H100 is full.
inline constexpr std::int64_t enough_threads = std::int64_t{1} << 18U;

inline constexpr std::int64_t cache_line_bytes = 128;

/// The least that is fetched of a cache line.
inline constexpr std::int64_t sector_bytes = 32;

/// The most shared memory that one of weft's kernels declares, and what it can have besides without
/// asking first.
inline constexpr std::size_t declared_shared_bytes = std::size_t{12} << 10U;
inline constexpr std::size_t unasked_shared_bytes =
    (std::size_t{48} << 10U) - declared_shared_bytes;

/// Blocks of memory are multiples of this.
inline constexpr std::size_t least_block_bytes = 512;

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

/// A product with fewer terms takes a workspace from the cache on the host, and saves two calls.
inline constexpr std::int64_t small_product_terms = std::int64_t{1} << 26U;

/// The shapes for which the choice of cuBLASLt or cuDNN is remembered.
inline constexpr std::size_t most_remembered_choices = 1024;

/// With fewer blocks, attention splits its keys, if a share of this many repays a second launch.
inline constexpr std::int64_t enough_attention_blocks = 264;
inline constexpr std::int64_t fewest_split_keys = 192;

/// The blocks of heads whose keys and values add up to this start together, the longest first.
inline constexpr std::int64_t attention_cache_bytes = std::int64_t{32} << 20U;

/// A smaller convolution is unfolded and multiplied in less time than cuDNN takes to start.
inline constexpr double least_unfolded_for_cudnn = 0x1p22;

/// But not one with this many products of halves, whose unfolded rows the tensor cores read badly.
inline constexpr double least_half_products_for_cudnn = 0x1p29;

/// The workspace that cuDNN may take, in sizes of its operands: enough to pad one channel to eight.
inline constexpr std::int64_t conv_workspace_times = 8;

/// With fewer, Winograd's transforms cost what they save.
inline constexpr std::int64_t fewest_winograd_channels = 64;

/// A larger window is left to the reductions, whose threads share it.
inline constexpr std::int64_t most_pooled_taps = 64;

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

// Programs over TADs. These fix the order of a float sum too.

/// What a thread holds of a TAD, if it can choose. Several blocks then fit a multiprocessor.
inline constexpr std::int64_t tad_thread_bytes = 128;

/// The largest cluster that every GPU with clusters allows.
inline constexpr int most_cluster_blocks = 8;

// Scans. So do these.

/// As many as have room for their registers on an H100 at once.
inline constexpr std::int64_t enough_scan_threads = enough_blocks / 4 * block_threads;

/// The groups in a thread's registers while its block waits for those before it. With fewer, the
/// blocks that wait hold too little to keep the memory busy.
inline constexpr int groups_held_by_scan = 5;

/// The blocks of a scan along rows that have room on a multiprocessor.
inline constexpr int scanning_blocks = 3;

/// With this many rows, a warp for each is quicker than blocks that wait for one another.
inline constexpr std::int64_t enough_scanned_rows = 1536;

// Order.

/// The items in a thread's registers, when a block sorts.
inline constexpr int sorted_by_thread = 16;

/// Taking the least key out of a line costs about as much as sorting this many. One follows
/// another, so there is a limit to them.
inline constexpr int keys_per_extraction = 12;
inline constexpr int most_extractions = 64;

/// A digit of a selection: its counts fit the declared shared memory, and a float takes three.
inline constexpr int select_digit_bits = 11;

/// Each rank reads the line once for each digit, so for more than these a sort is as quick.
inline constexpr std::int64_t most_selected_ranks = 4;

/// Sorting this many is quicker than reading a long line again for one more digit.
inline constexpr std::int64_t fewest_candidates = 512;

// Scatters into a small target.

/// A block counts in shared memory if it has this many updates to repay its table, and if there is
/// work for this many such blocks.
inline constexpr std::int64_t least_histogram_items = 4096;
inline constexpr std::int64_t fewest_histograms = 32;

/// Two such tables fit a multiprocessor.
inline constexpr std::size_t most_histogram_bytes = std::size_t{96} << 10U;

// Copies, and element-wise ops on a transposed input.

/// The groups across a tile of such an op. A warp then has a sector of floats down it.
inline constexpr int map_tile_groups = 4;

/// With fewer, tiles save less than the launches for their edges cost.
inline constexpr std::int64_t fewest_tiled_elements = std::int64_t{1} << 21U;

/// The side of a transposed tile, in elements. Each thread then has many loads in flight.
inline constexpr int tile_side = 64;

/// Long slices are gathered a strip at a time, so that one which is named twice is still in the
/// cache.
inline constexpr std::int64_t widest_strip_bytes = 1024;

/// Up to this many interleaved channels are separated in one pass.
inline constexpr int most_channels = 8;

}  // namespace tuning

}  // namespace weft::detail::gpu
