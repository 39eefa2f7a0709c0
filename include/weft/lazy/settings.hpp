#pragma once

// The tuning numbers of `lazily`, each with its reason. Those that shape tiles fix the order of a
// float sum too.

#include <atomic>
#include <cstddef>
#include <cstdint>

#include "weft/cpu/runtime/thresholds.hpp"

namespace weft::detail::lazy {

// Recording.

/// A tape is evaluated at this length, which bounds its memory and holds many steps of a loop.
inline constexpr std::size_t most_statements = 512;

/// A tape is evaluated when it holds this many buffers, since they are searched one by one.
inline constexpr std::size_t most_buffers = 64;

/// A kernel with more axes than this, not counting those of size 1, is not recorded.
inline constexpr int most_axes = 6;

/// The most inputs and outputs of a recorded kernel, and of a group.
inline constexpr std::size_t most_operands = 32;

/// Recording and planning a small op, such as the write to a boundary, takes about as long as a
/// tenth of this traffic. Small ops wait only while the large ones on the tape pay for them.
inline constexpr std::int64_t small_op_bytes = 128 * tuning::kib;

/// The same for a small op that only has to be checked against the tape.
inline constexpr std::int64_t passing_op_bytes = 16 * tuning::kib;

/// Buffers that have died count as cached memory. A tape may keep this much whatever the limit.
inline constexpr auto least_spare_bytes = static_cast<std::size_t>(256 * tuning::kib);

// Fusion.

/// A statement may join only this many of the groups that follow it, so planning takes linear time.
inline constexpr int open_groups = 12;

/// The statements of a group. Longer chains gain nothing more from sharing a loop.
inline constexpr int most_members = 96;

/// On a GPU, each so many additions' worth of a formula count as one more statement.
inline constexpr std::int64_t effort_per_member = 4;

/// A cheap op on small inputs is computed again for up to this many readers, and not stored.
inline constexpr std::int64_t most_recomputations = 4;

/// An operand is small beside a result that has this many times its elements.
inline constexpr std::int64_t small_operand_ratio = 8;

/// The most cells that rolls, joins and pads may cut a group into: enough for two neighbours on
/// each side in a plane, or one in a volume.
inline constexpr std::int64_t most_cells = 32;

/// Shorter rows are not cut into cells, whose loops would be mostly set-up.
inline constexpr std::int64_t shortest_cut_row = 32;

/// A group's routine is compared with those of this many earlier groups, to share its loop.
inline constexpr int compared_loops = 16;

/// The plans that one call of `lazily` keeps, and the statements that they may have in all.
inline constexpr std::size_t most_plans = 16;
inline constexpr std::size_t planned_statements = 2 * most_statements;

// Bands.

/// The bytes of all the operands in one tile of a band: few enough for the L2 cache. Tiles for the
/// L1 cache were slower, by their many short calls. Tests lower this.
#if defined(WEFT_COMPILED)
WEFT_VISIBLE
#endif
inline constinit std::atomic<std::int64_t> tile_bytes{256 * tuning::kib};

/// The rows between a band's first stage and its last should stay in the L2 cache.
inline constexpr std::int64_t band_bytes = 512 * tuning::kib;

/// Where rows are too large for that, a few stages still share the L3 cache.
inline constexpr std::int64_t wide_band_bytes = 8 * tuning::mib;
inline constexpr std::size_t wide_band_groups = 8;

/// Each new stage is compared with all the distinct operands of its band, so those are bounded.
inline constexpr std::size_t most_tracks = 96;

/// A thread's chunk of a band is this many times as long as the seams, which run afterwards with
/// fewer threads.
inline constexpr std::int64_t chunk_to_seam = 8;

/// A tape that reduces rows is tiled as if for this many threads, so that its bits are the same for
/// any number.
inline constexpr int nominal_threads = 8;

/// Shorter rows go to the planner, which joins them.
inline constexpr std::int64_t shortest_direct_row = 16;

/// Up to this many strided elements are quicker to run one at a time than to stage.
inline constexpr std::int64_t most_unstaged_elements = 128;

}  // namespace weft::detail::lazy
