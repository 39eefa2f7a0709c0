#pragma once

// Every tuning number of the CPU device, each with its reason.

#include <cstddef>
#include <cstdint>

namespace weft::detail::tuning {

inline constexpr std::int64_t kib = 1024;
inline constexpr std::int64_t mib = 1024 * kib;

// Threads. Work is counted in bytes read and written.

/// Handing work to a spinning thread costs about as much as moving this much through the cache.
inline constexpr std::int64_t work_per_thread = 64 * kib;

/// An op or a burst below this size ends before a sleeping worker could join it, so it wakes none.
inline constexpr std::int64_t work_worth_waking = 4 * mib;

/// Workers spin this long for the next op before they sleep: about the cost of waking them.
inline constexpr std::int64_t spin_microseconds = 100;

/// A thread's share comes in pieces, so that others can take over from one that is late.
inline constexpr std::int64_t pieces_per_share = 8;

/// A thread waits this long for a share's owner before it steals a piece: about the time that a
/// piece takes to come from a distant core's cache.
inline constexpr std::int64_t patience_microseconds = 40;

/// A plain callable's cost is unknown, and is taken to be this many times that of vector code.
inline constexpr std::int64_t plain_callable_cost = 8;

/// An element reached through an index costs about as much as this many streamed bytes.
inline constexpr std::int64_t indexed_element_cost = 24;

/// A worker's stack. Users' callables run there, so it is as large as a Linux program's main stack.
inline constexpr std::size_t worker_stack_bytes = 8 * mib;

// Memory.

/// Kernels must fit a stack of 64 KiB, so no one array on it is larger than this.
inline constexpr std::size_t most_stack_array_bytes = 8 * kib;

/// Larger arrays go in scratch blocks of this size, which holds any of them for `usual_operands`.
inline constexpr std::size_t scratch_block_bytes = 128 * kib;

/// A thread's scratch block grows up to this size, which holds the panels of a matrix product.
inline constexpr std::size_t most_scratch_bytes = 1536 * kib;

/// A thread keeps at most this many scratch blocks, which is more than any kernel holds at once.
inline constexpr std::size_t most_scratch_blocks = 6;

/// A plan costs more to remake than a block, so it outlasts this many blocks that are freed after
/// its last use.
inline constexpr std::uint64_t plan_grace = 256;

/// 4K aliasing: a CPU first compares only the low bits of a load and a store, so addresses this
/// many bytes apart seem to overlap.
inline constexpr std::size_t aliased_bytes = 4 * kib;

/// From this size on, glibc's `malloc` may give a block pages of its own.
inline constexpr std::size_t least_mapped_bytes = 128 * kib;

/// Blocks up to this size come from a list of the thread's own: a lock would show in such an op.
inline constexpr std::size_t thread_cached_bytes = 16 * kib;

/// A thread keeps this many blocks of one size: enough for the temporaries of an expression.
inline constexpr int thread_cached_blocks = 4;

/// The block cache may keep one part in this many of the machine's memory, up to the ceiling. It
/// must hold the largest temporaries of a loop, or each round pays for page faults again.
inline constexpr std::size_t cache_share_of_memory = 8;
inline constexpr std::uint64_t cache_ceiling = 4096 * mib;

/// A result this large would push its own inputs out of the cache, so it is streamed: written with
/// non-temporal stores. That also saves reading the lines that it is about to overwrite.
inline constexpr std::int64_t streamed_result_bytes = 16 * mib;

/// Shorter rows are not streamed. The ends of a row go through the cache, and a line that is
/// written both ways is very slow.
inline constexpr std::int64_t least_streamed_row_bytes = 256;
/// A kernel streams only its aligned rows. Where some rows are not aligned, streaming pays only
/// from this row length on.
inline constexpr std::int64_t least_ragged_streamed_bytes = 2 * kib;

// Blocks: the two innermost loops, which one call of a kernel covers.

/// The least work in a block that is used where it lies: enough to hide the call, yet little enough
/// to split over threads.
inline constexpr std::int64_t direct_block_work = 32 * kib;
/// The most work in a block. A large op has blocks enough for any threads, and is quicker with
/// fewer calls and whole rows.
inline constexpr std::int64_t most_block_work = 256 * kib;
/// Between those bounds, an op is cut so that each piece of a thread's share has this many blocks.
inline constexpr std::int64_t blocks_per_piece = 2;

/// The bytes of one operand in a block that passes through scratch. A few such blocks fit the L1
/// cache.
inline constexpr std::int64_t staged_block_bytes = 8 * kib;

/// The least that one step of an element-wise loop covers of its widest operand: a cache line.
inline constexpr int step_bytes = 64;
/// From this `cost` on, a formula's loop takes steps of twice `step_bytes`.
inline constexpr std::int64_t least_long_cost = 4;

/// A formula of up to this many additions' worth repays compiling a second, tighter loop.
inline constexpr std::int64_t most_quick_effort = 7;

/// A row shorter than this does not repay the set-up of a row, even in a scalar loop.
inline constexpr std::int64_t shortest_row = 8;

/// When the two innermost loops cover fewer elements than this, a longer loop takes their place.
inline constexpr std::int64_t smallest_block = 48;

/// The side of a tile in a copy between layouts, in bytes: whole cache lines both ways.
inline constexpr std::int64_t tile_side_bytes = 128;

/// With more source windows than this for a register, a shuffle is no quicker than a scalar copy.
inline constexpr int most_shuffle_windows = 16;

/// A copy of fewer elements does not repay working out a shuffle.
inline constexpr std::int64_t fewest_to_shuffle = 256;

/// A mask whose two innermost loops cover fewer elements than this is quicker to copy first.
inline constexpr std::int64_t least_compacted_block = 1024;

/// The elements of a mask that are copied at a time: enough rows of a wide matrix to transpose it
/// in tiles.
inline constexpr std::int64_t compacted_slab_elements = 128 * kib;

/// Slices up to this size are written straight from a mask. Longer ones go by their indices, which
/// threads can share however few they are.
inline constexpr std::int64_t most_expanded_bytes = 64;

// Programs, which the library runs a step at a time on each piece of a block. In a reduction these
// numbers fix the order of a float sum.

/// The values between the steps share the L1 cache with the inputs that stream through it.
inline constexpr std::int64_t program_scratch_bytes = 16 * kib;

/// The most elements in a piece. A longer one hides the cost of starting a step no better, and
/// leaves memory idle for longer.
inline constexpr std::int64_t most_piece_elements = 1024;

// Tiles of whole TADs, on which all the passes of a program run in turn. A TAD (tensor along
// dimension) is one of the sub-tensors that span some chosen axes, such as each row of a matrix.
// These numbers fix the order of a float sum too.

/// A program over up to this many elements is not tiled, since planning would take longer than it
/// saves.
inline constexpr std::int64_t untiled_elements = 2048;

/// The bytes of a tile's operands and stored values: few enough to stay in the L2 cache, and enough
/// to hide each pass's set-up.
inline constexpr std::int64_t tad_tile_bytes = 128 * kib;

/// From this size on an input comes from memory, so each tile is fetched during the one before.
inline constexpr std::int64_t prefetched_input_bytes = 8 * mib;

/// The least that a tile covers of an operand's neighbours in memory, so that the prefetcher works.
inline constexpr std::int64_t tad_tile_run_bytes = 4 * kib;

/// A tile this large gives each of its passes work enough for several threads.
inline constexpr std::int64_t large_tad_tile_bytes = 512 * kib;

/// A larger tile falls out of the cache between passes, so they are quicker on whole operands.
inline constexpr std::int64_t most_tad_tile_bytes = 8 * mib;

/// A tile with shorter rows is transposed once, so that no pass has short rows.
inline constexpr std::int64_t shortest_tad_row = 16;

// Reductions. These numbers fix the order of a float sum, so none may depend on the thread count.

/// Registers that accumulate side by side, to cover the latency of an addition.
inline constexpr int accumulators = 4;

/// The additions in a chain before it is folded. This length bounds the rounding error, and keeps a
/// count of bools within a byte.
inline constexpr std::int64_t chain_length = 32;

/// The input in a leaf of the pairwise tree: enough to hide the cost of merging leaves.
inline constexpr std::int64_t leaf_bytes = 64 * kib;

/// Rows in a leaf of a reduction down columns. More streams than the fewest defeat the prefetcher
/// when rows are long, and more than the most overflow a count in a byte.
inline constexpr std::int64_t fewest_leaf_rows = 8;
inline constexpr std::int64_t most_leaf_rows = 128;

/// The partial results of one tile of outputs. A wide tile reads long runs of each row, but a few
/// levels of the tree should stay in the cache.
inline constexpr std::int64_t partials_bytes = 16 * kib;

/// A dense input up to this size is reduced without a plan, which would take longer than the work.
inline constexpr std::int64_t unplanned_bytes = 64 * kib;
/// The bound instead where rows are shorter than a pack, since such an input is first copied with
/// padding.
inline constexpr std::int64_t padded_input_bytes = 16 * kib;

/// How far ahead to fetch in each row of a leaf: a few cache lines for each of many rows.
inline constexpr std::int64_t prefetch_bytes = 256;

/// Bytes of a row that one thread takes when a scatter is split by columns. Narrower strips would
/// share too many cache lines.
inline constexpr std::int64_t scatter_strip_bytes = 512;

// Scans. The first three numbers fix the order of a float sum.

/// The length of the pieces of a long line: not a power of two, so that the pieces share no cache
/// set.
inline constexpr std::int64_t scan_piece = 272;

/// Pieces cost a second pass, which pays only if they fill a vector.
inline constexpr std::int64_t fewest_scan_pieces = 16;

/// With this many lines, several threads can fill their vectors without cutting a line into pieces.
inline constexpr std::int64_t enough_scan_lines = 128;

/// An element of a scan is often transposed twice, which costs about this many streamed bytes.
inline constexpr std::int64_t scanned_element_cost = 24;

// Sorting.

/// Sorting an element costs about as much as streaming this many bytes.
inline constexpr std::int64_t sorted_element_cost = 256;

/// With positions, up to this many registers of keys are ranked by comparing all pairs, which never
/// mispredicts.
inline constexpr int ranked_registers = 4;
inline constexpr int most_ranked_keys = 32;

/// The keys of a line up to this long are ranked as scalars, since they would not fill a register.
inline constexpr std::int64_t longest_scalar_ranked = 5;

/// Lines up to this long are sorted side by side, in strips this wide, if they fill one.
inline constexpr std::int64_t longest_side_by_side = 24;
inline constexpr std::int64_t sorted_strip_bytes = 256;

/// From `fewest_tallied` elements on, distinct values are sought in hash tables before any sort.
/// Each table holds up to `most_tallied` values, and from `tallied_sample` on it estimates whether
/// the rest will fit.
inline constexpr std::int64_t fewest_tallied = 4096;
inline constexpr std::int64_t most_tallied = 256 * kib;
inline constexpr std::int64_t tallied_sample = 16 * kib;

/// From this many keys on, a pivot is worth nine samples instead of three.
inline constexpr std::int64_t keys_for_nine_samples = 160;

/// The best `k` of a line are first bounded by the best keys of this many times `k` groups. More
/// groups let fewer other keys through, but take longer to rank.
inline constexpr std::int64_t groups_per_wanted_key = 2;

// Matrix products. The numbers about terms, lines and pieces fix the order of a float sum.

/// The terms that are summed in registers at once. Six rows of them stay in the L1 cache.
inline constexpr std::int64_t packed_terms = 256;
/// A narrow right factor leaves cache for up to this many terms, so that the left one is read in
/// longer runs.
inline constexpr std::int64_t most_packed_terms = 1024;

/// A packed block of the right factor, which stays in the L2 cache.
inline constexpr std::int64_t packed_block_bytes = 256 * kib;

/// The rows of the left factor that use one packed block, which repay packing it many times over.
inline constexpr std::int64_t product_tile_rows = 1536;

/// A thread gets up to this many tiles of a product, so that a slow core's can be stolen.
inline constexpr std::int64_t product_tiles_per_thread = 4;
/// A tile with less work ends before a thief's patience does, so it is not worth cutting off.
inline constexpr std::int64_t least_stolen_tile_work = 4 * mib;
/// The shortest side of a tile that is cut off for thieves, which repays reading a factor again.
inline constexpr std::int64_t least_product_tile_side = 128;
/// The shortest side instead where each tile copies the factor.
inline constexpr std::int64_t least_side_after_copy = 384;

/// A left factor that must be transposed comes in bands with columns of this length: whole cache
/// lines, and whole strips of six rows.
inline constexpr std::int64_t staged_band_bytes = 192;

/// A right factor of this size stays in the L1 cache as it lies.
inline constexpr std::int64_t unpacked_factor_bytes = 16 * kib;

/// Against a few rows, a right factor is read once: `streamed_terms` of its rows at a time, and up
/// to `streamed_row_bytes` of each.
inline constexpr std::int64_t streamed_terms = 8;
inline constexpr std::int64_t streamed_row_bytes = 16 * kib;
/// A right factor with rows of fewer bytes is better read as one stream, more rows at a time.
inline constexpr std::int64_t least_streamed_row = 1024;

/// Matrices with no side longer than this are multiplied without a plan.
inline constexpr std::int64_t tiny_matrix_side = 16;

/// Up to this many rows take dot products with dense columns, and keep up with the memory.
inline constexpr std::int64_t most_rows_for_lines = 4;
/// The most terms that one such dot product sums at a time.
inline constexpr std::int64_t longest_line = 4096;

/// Up to this many rows do not repay transposing the right factor, so the transposed product is
/// computed instead.
inline constexpr std::int64_t most_rows_to_transpose = 64;

/// With no more results than this, threads share out the terms of each sum instead of the results.
inline constexpr std::int64_t fewest_products_to_share = 16 * kib;
/// The bound instead for results that are dot products of dense lines.
inline constexpr std::int64_t fewest_lines_to_share = 32;
/// The most pieces that a sum is then cut into.
inline constexpr std::int64_t most_product_pieces = 16;

/// The rows, the row length and the terms of a convolution's tile, chosen so that the part of the
/// image that a tile reads stays in the L2 cache.
inline constexpr std::int64_t correlated_rows = 96;
inline constexpr std::int64_t correlated_row_bytes = 2 * kib;
inline constexpr std::int64_t correlated_terms = 288;

/// The multiplications that take as long as streaming one element.
inline constexpr std::int64_t products_per_element = 4;

/// Up to this many elements, a scalar loop ends before a vector kernel has been set up.
inline constexpr std::int64_t few_elements = 16;

/// The bound instead for a matrix that is strided or broadcast, which a vector kernel must plan
/// for.
inline constexpr std::int64_t few_strided_elements = 96;

/// The bound for one strided line, which a vector kernel must first copy.
inline constexpr std::int64_t longest_scalar_line = 512;

/// A tiny product with up to this many columns has a loop for exactly that many.
inline constexpr std::int64_t most_unrolled_cols = 8;

/// Up to this many scattered elements are quicker to move one by one than to plan for.
inline constexpr std::int64_t short_path_elements = 256;

/// The stack memory for the dense copies of such elements.
inline constexpr std::int64_t short_path_bytes = 8 * kib;

/// Up to this many results of a statistic are checked without a kernel, and any that must be
/// recomputed use scratch on the stack.
inline constexpr std::int64_t few_results = 64;

/// The queries that attention takes together, to repay packing a block of keys.
inline constexpr std::int64_t least_attended_queries = 128;

}  // namespace weft::detail::tuning
