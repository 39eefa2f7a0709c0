#pragma once

// The launch of a program over TADs. A TAD (tensor along dimensions) is a sub-tensor that spans
// some axes, such as one row of a matrix. A team of threads, which may span a cluster of blocks,
// shares the groups of one TAD. Each thread keeps its own groups of the large inputs in shared
// memory, so that global memory is read once.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <span>

#include "weft/cuda/kernels/reduce_plan.hpp"

namespace weft::detail::gpu {

/// The loops over the TADs (`kept`) and within one (`reduced`). The kernel takes at most two of the
/// latter.
template <std::size_t MaxOperands>
struct TadLoops : ReductionLoops<MaxOperands> {
  using ReductionLoops<MaxOperands>::kept;
  using ReductionLoops<MaxOperands>::reduced;

  TadLoops(const Shape& shape, AxisSet axes, std::span<const RawOperand> given, std::size_t sources)
      : ReductionLoops<MaxOperands>(shape, axes, given, sources),
        operands(given),
        inputs(sources) {}

  /// Whether each operand's groups of that many lanes are one broadcast element, or are dense and
  /// aligned.
  [[nodiscard]] bool has_whole_groups(int lanes) const {
    bool are_whole = this->are_rows && reduced[0].size % lanes == 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      if (reduced[0].strides[i] == 0) continue;
      auto places = reinterpret_cast<std::intptr_t>(operands[i].data) | reduced[1].strides[i];
      for (int level = 0; level < kept.depth(); ++level) places |= kept[level].strides[i];
      are_whole &= reduced[0].strides[i] == operands[i].element_size &&
                   places % (lanes * operands[i].element_size) == 0;
    }
    return are_whole;
  }

  /// Whether an operand is staged in shared memory. A broadcast input is not, since it stays in the
  /// caches anyway.
  [[nodiscard]] bool is_staged(std::size_t i) const {
    return i < inputs && reduced[0].strides[i] != 0 &&
           operands[i].layout->size() == kept.count() * reduced.count();
  }

  std::span<const RawOperand> operands;
  std::size_t inputs;
};

/// The bytes from one group to the next across a row of a TAD, and down a column.
struct Walk {
  [[nodiscard]] __device__ std::int64_t to(int row, int column) const {
    return std::int64_t{row} * down + std::int64_t{column} * across;
  }

  int across;
  int down;
};

template <std::size_t MaxOperands>
struct TadPlan {
  static constexpr int not_staged = -1;

  Grid<MaxOperands> tads;
  Teams teams{};
  int cluster = 1;
  /// A TAD is `rows` by `row_groups` groups, which its team covers with a grid of `members_down` by
  /// `members_across` threads.
  int row_groups = 0;
  int rows = 0;
  int members_across = 0;
  int members_down = 0;
  /// The steps between neighbouring groups of each operand.
  Walk strides[MaxOperands]{};
  /// The steps between a thread's own groups: in shared memory for a staged operand, and otherwise
  /// in global memory.
  Walk walks[MaxOperands]{};
  /// Each operand's offset in shared memory, or `not_staged`.
  int staged_at[MaxOperands]{};
  std::size_t shared_bytes = 0;
};

/// The plan, or nothing if a TAD is too large for the chip or its steps overflow an `int`. Up to
/// `most_cluster` blocks may share one TAD.
template <std::size_t MaxOperands>
std::optional<TadPlan<MaxOperands>> plan_tads(const TadLoops<MaxOperands>& loops, int lanes,
                                              int most_cluster, std::size_t most_shared_bytes) {
  const std::int64_t row_groups = loops.reduced[0].size / lanes;
  const std::int64_t rows = loops.reduced[1].size;
  const std::int64_t groups = row_groups * rows;
  const std::int64_t tads = loops.kept.count();
  std::int64_t staged_bytes = 0;
  for (std::size_t i = 0; i < loops.inputs; ++i)
    staged_bytes += loops.is_staged(i) ? lanes * loops.operands[i].element_size : 0;
  const std::int64_t group_bytes = std::max<std::int64_t>(staged_bytes, lanes);

  const std::int64_t share = std::clamp<std::int64_t>(
      groups * tads / tuning::enough_threads, 1, ceil_div(tuning::tad_thread_bytes, group_bytes));
  const int line_groups = static_cast<int>(ceil_div(tuning::cache_line_bytes, group_bytes));
  // Two threads at least share a short row, so that they move whole sectors.
  const int fewest =
      loops.are_rows ? threads_covering(row_groups / (row_groups > 4 ? 4 : 2), line_groups) : 1;
  // Across the fastest axis, neighbouring teams read a sector together.
  const int most = loops.are_rows
                       ? tuning::block_threads
                       : tuning::block_threads / threads_covering(tads, (line_groups + 3) / 4);
  const int team = threads_covering(std::max<std::int64_t>(ceil_div(groups, share), fewest), most);

  TadPlan<MaxOperands> plan{Grid(loops.kept), {team, loops.are_rows}};
  plan.cluster =
      threads_covering(groups * group_bytes / (team * tuning::tad_thread_bytes), most_cluster);
  const int members = team * plan.cluster;
  plan.members_across = threads_covering(
      std::max<std::int64_t>({ceil_div(row_groups, share), members / rows, fewest}), members);
  plan.members_down = members / plan.members_across;
  const std::int64_t own_across = ceil_div(row_groups, plan.members_across);
  const std::int64_t own = own_across * ceil_div(rows, plan.members_down);
  if (own > tuning::longest_chain) return std::nullopt;
  plan.row_groups = static_cast<int>(row_groups);
  plan.rows = static_cast<int>(rows);

  for (std::size_t i = 0; i < loops.operands.size(); ++i) {
    const std::int64_t across = loops.reduced[0].strides[i] * lanes;
    const std::int64_t down = loops.reduced[1].strides[i];
    if (std::max(std::abs(across) * plan.members_across, std::abs(down) * plan.members_down) >
        Limits<int>::max()) {
      return std::nullopt;
    }
    const Walk step{static_cast<int>(across), static_cast<int>(down)};
    plan.strides[i] = step;
    plan.walks[i] = {step.across * plan.members_across, step.down * plan.members_down};
    plan.staged_at[i] = TadPlan<MaxOperands>::not_staged;
    if (!loops.is_staged(i)) continue;
    const auto layer =
        static_cast<int>(tuning::block_threads * lanes * loops.operands[i].element_size);
    plan.walks[i] = {layer, layer * static_cast<int>(own_across)};
    plan.staged_at[i] = static_cast<int>(plan.shared_bytes);
    plan.shared_bytes += static_cast<std::size_t>(layer * own);
  }
  if (plan.shared_bytes > most_shared_bytes) return std::nullopt;
  return plan;
}

}  // namespace weft::detail::gpu
