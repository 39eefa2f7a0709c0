#pragma once

// Every tuning number of the CUDA device, each with its reason.

#include <cstddef>
#include <cstdint>

namespace weft::detail::gpu::tuning {

/// Threads in a block. Several such blocks fill a multiprocessor, whatever their registers.
inline constexpr int block_threads = 256;

/// With about this many threads, an H100 is full.
inline constexpr std::int64_t enough_threads = std::int64_t{1} << 18U;

inline constexpr std::int64_t cache_line_bytes = 128;

/// A sector, which is the smallest part of a cache line that a GPU fetches.
inline constexpr std::int64_t sector_bytes = 32;

/// The most static shared memory of a kernel that takes dynamic shared memory too, and the dynamic
/// shared memory that such a kernel can have without opting in to more.
inline constexpr std::size_t declared_shared_bytes = std::size_t{12} << 10U;
inline constexpr std::size_t unasked_shared_bytes =
    (std::size_t{48} << 10U) - declared_shared_bytes;

/// The size of every allocation is a multiple of this.
inline constexpr std::size_t least_block_bytes = 512;

/// The bytes of its widest operand that a thread moves at once: the widest vector load or store.
inline constexpr std::size_t group_bytes = 16;

/// Freed allocations up to this size are cached, since two calls to the pool would double the time
/// of a small op.
inline constexpr std::size_t cached_block_bytes = std::size_t{1} << 20U;

/// The most bytes that the cached allocations add up to.
inline constexpr std::size_t cache_bytes = std::size_t{256} << 20U;

/// A formula of more effort gains nothing from `lazily`, and would not fit a generated kernel's
/// arguments.
inline constexpr std::int64_t most_deferred_effort = 256;

/// The longest row that the threads of a generated kernel hold in their registers.
inline constexpr std::int64_t most_held_elements = 16384;

/// The bytes that one launch uploads as an argument, within the 4 KiB that every GPU allows.
inline constexpr std::size_t argument_bytes = 4000;

/// An upload that needs more launches than this is quicker as a copy, though that waits.
inline constexpr std::size_t most_upload_launches = 8;

/// The most elements in one call of CUB's selection, which every version of CUB can count; and the
/// most if an operand must first be copied to make it dense.
inline constexpr std::int64_t most_selected = std::int64_t{1} << 30U;
inline constexpr std::int64_t most_copied = std::int64_t{1} << 26U;

/// The workspace that NVIDIA recommends for cuBLAS on its newest GPUs.
inline constexpr std::int64_t blas_workspace_bytes = std::int64_t{32} << 20U;

/// A product with up to this many terms gets a workspace small enough to be cached, which saves two
/// calls to the pool.
inline constexpr std::int64_t small_product_terms = std::int64_t{1} << 26U;

/// The most problems for which the algorithm that cuBLASLt or cuDNN chose is cached.
inline constexpr std::size_t most_remembered_choices = 1024;

/// Attention with fewer blocks than the first number splits its keys among more. A split needs the
/// second number of keys to repay the launch that merges the splits.
inline constexpr std::int64_t enough_attention_blocks = 264;
inline constexpr std::int64_t fewest_split_keys = 192;

/// Attention schedules heads in batches whose keys and values add up to this, so that they stay in
/// the L2 cache. The blocks with the most keys in a batch start first.
inline constexpr std::int64_t attention_cache_bytes = std::int64_t{32} << 20U;

/// cuDNN takes 60 ms to plan attention for each new shape, and a second if it must compile a
/// kernel. With fewer tokens in a head, as in decoding, or with fewer products, it cannot repay
/// that.
inline constexpr int fewest_cudnn_tokens = 128;
inline constexpr double least_attention_products_for_cudnn = 0x1p32;

/// A convolution with fewer elements in its windows is unfolded and multiplied in less time than
/// cuDNN takes to start.
inline constexpr double least_unfolded_for_cudnn = 0x1p22;

/// A convolution with this many products of halves goes to cuDNN even if it is small when unfolded,
/// since the tensor cores read the unfolded rows badly.
inline constexpr double least_half_products_for_cudnn = 0x1p29;

/// The workspace that cuDNN may take, as a multiple of its operands' size: enough to pad one
/// channel to eight.
inline constexpr std::int64_t conv_workspace_times = 8;

/// With fewer channels, Winograd's transforms cost as much as they save.
inline constexpr std::int64_t fewest_winograd_channels = 64;

/// A larger pooling window is left to the reductions, where several threads share it.
inline constexpr std::int64_t most_pooled_taps = 256;

// Reductions. Changing these numbers changes the order of a float sum.

/// A thread folds at least this many groups, to repay the merging of its team.
inline constexpr std::int64_t shortest_chain = 32;

/// A thread folds at most this many groups, which bounds the rounding error.
inline constexpr std::int64_t longest_chain = 1024;

/// A reduction is split into up to this many blocks. It is a whole number of waves on an H100, with
/// three, four or six blocks on each multiprocessor.
inline constexpr std::int64_t enough_blocks = 1584;

/// The loads that a thread has in flight at once. With many lanes, it has registers for half as
/// many.
inline constexpr int groups_in_flight = 4;

/// Each split leaves a partial result for each output, so there is a limit to them.
inline constexpr std::int64_t most_splits = 65536;

/// The threads that should read neighbouring memory: a warp, whose loads then coalesce into whole
/// cache lines.
inline constexpr int coalesced_threads = 32;

// Programs over TADs (tensors along dimensions: the sub-tensors that span some axes, such as the
// rows of a matrix). Changing these numbers changes the order of a float sum.

/// The bytes of a TAD that a thread aims to hold. Several blocks then fit a multiprocessor.
inline constexpr std::int64_t tad_thread_bytes = 128;

/// The largest cluster that every GPU with clusters allows.
inline constexpr int most_cluster_blocks = 8;

// Scans. Changing these numbers changes the order of a float sum.

/// The threads of a scan that an H100 has registers for at once.
inline constexpr std::int64_t enough_scan_threads = enough_blocks / 4 * block_threads;

/// The groups in a thread's registers while its block waits for those before it. With fewer, the
/// blocks that wait hold too little to keep the memory busy.
inline constexpr int groups_held_by_scan = 5;

/// The blocks of a scan along rows that a multiprocessor must have registers for.
inline constexpr int scanning_blocks = 3;

/// With this many rows, a warp for each is quicker than blocks that wait for one another.
inline constexpr std::int64_t enough_scanned_rows = 1536;

// Sorting and selection.

/// The items in a thread's registers, when a block sorts.
inline constexpr int sorted_by_thread = 16;

/// Extracting the least key of a line costs about as much as sorting this many keys. Extractions
/// run one after another, so their number is limited too.
inline constexpr int keys_per_extraction = 12;
inline constexpr int most_extractions = 64;

/// The bits in a digit of a radix select. The histogram fits the static shared memory, and a float
/// has three digits.
inline constexpr int select_digit_bits = 11;

/// Each rank reads the line once for each digit, so for more than these a sort is as quick.
inline constexpr std::int64_t most_selected_ranks = 4;

/// Sorting this many candidates is quicker than reading a long line again for one more digit.
inline constexpr std::int64_t fewest_candidates = 512;

// Scatters into a small target.

/// A block sums into a private histogram in shared memory if it has this many items to repay that,
/// and if there is work for this many such blocks.
inline constexpr std::int64_t least_histogram_items = 4096;
inline constexpr std::int64_t fewest_histograms = 32;

/// The largest private histogram, two of which fit a multiprocessor.
inline constexpr std::size_t most_histogram_bytes = std::size_t{96} << 10U;

/// The blocks of `histogram` that an H100 runs at once. More would only add their counts to the
/// same few totals.
inline constexpr std::int64_t counting_blocks = 1056;

// Copies, and element-wise ops on a transposed input.

/// The groups across a tile of an element-wise op. Down the tile, a warp then reads a whole sector
/// of floats.
inline constexpr int map_tile_groups = 4;

/// With fewer elements, tiles save less than the launches for their edges cost.
inline constexpr std::int64_t fewest_tiled_elements = std::int64_t{1} << 21U;

/// The side of a transposed tile, in elements. Each thread then has many loads in flight.
inline constexpr int tile_side = 64;

/// Long slices are gathered a strip at a time, so that one which is named twice is still in the
/// cache.
inline constexpr std::int64_t widest_strip_bytes = 1024;

/// A gather with this many bytes of slices checks its indices in a launch of its own. The host then
/// waits only for that launch, and queues the next op while the slices are copied.
inline constexpr std::int64_t least_bytes_checked_ahead = std::int64_t{8} << 20U;

/// Up to this many interleaved channels are separated in one pass.
inline constexpr int most_channels = 8;

}  // namespace weft::detail::gpu::tuning
