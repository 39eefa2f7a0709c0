#pragma once

// Transforms many lines, one in each lane. No lane sees another, so however threads share the lines
// the bits are the same.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "weft/backend/loop_nest.hpp"
#include "weft/cpu/kernels/fourier/panel.hpp"
#include "weft/cpu/runtime/threads.hpp"

namespace weft::detail::fourier::inline WEFT_ISA {

inline Shape one_for_each_line(Shape shape, int axis) {
  shape[axis] = 1;
  return shape;
}

/// The lines along an axis of an input and an output, and the loops that visit them.
template <class T>
struct Batch {
  /// Indices into the nest's offsets.
  enum Offset : std::size_t { of_output, of_input, line_number };

  WEFT_NOINLINE Batch(const RawOperand& output, const RawOperand& input, int axis,
                      const Problem& problem)
      : nest(one_for_each_line(output.layout->shape(), axis), std::array{output, input}),
        out(output, axis, 0),
        in(input, axis, 0) {
    in.values = std::min(in.values, problem.inputs());
    nest.sort_by(out.are_dense() ? of_input : of_output);
    nest.merge();
    while (level < nest.depth() && nest[level].size < lanes<T>) ++level;
    if (level == nest.depth()) level = nest.longest();
    out.line_step = nest[level].strides[of_output];
    in.line_step = nest[level].strides[of_input];
    nest[level].strides[line_number] = 1;
  }

  /// How many lines can lie side by side.
  [[nodiscard]] std::int64_t width() const { return nest[level].size; }

  [[nodiscard]] std::int64_t work() const {
    return work_of(nest.count() * std::max(out.values, in.values),
                   size_of<T> * tuning::fourier_byte_cost);
  }

  LoopNest<usual_operands> nest;
  /// The loop whose lines go in the lanes: the nearest in memory that fills them.
  int level = 0;
  Lines<T> out;
  Lines<T> in;
};

/// How many groups of lines are moved at once. Neighbours are read in long runs, and short lines
/// share the set-up.
template <class T>
std::int64_t groups_per_panel(const Batch<T>& batch, std::int64_t pitch) {
  const std::int64_t group_bytes = pitch * size_of<Points<T>>;
  std::int64_t groups = tuning::fourier_block_bytes / group_bytes;
  if (batch.in.are_neighbours() || batch.out.are_neighbours()) {
    groups = std::max(groups, std::min(tuning::fourier_run_bytes / size_of<Points<T>>,
                                       tuning::fourier_panel_bytes / group_bytes));
  }
  const std::int64_t each_thread = batch.nest.count() / lanes<T> / threads_for(batch.work());
  return std::max<std::int64_t>(std::min(groups, each_thread), 1);
}

/// A callback for each group after its transform, which also gets the number of its first line.
template <class T>
using Finish = FunctionRef<void(Points<T>*, std::int64_t)>;

/// Transforms all the lines of a batch. The output may be the input itself.
template <class T>
WEFT_NOINLINE void transform_side_by_side(const Batch<T>& batch, const LanePlan<T>& plan, T scale,
                                          const Finish<T>* finish = nullptr) {
  // An odd pitch keeps the groups out of one another's cache sets.
  const std::int64_t pitch = plan.scratch_points(batch.out.values) | 1;
  auto panels = batch.nest;
  const Cut cut(panels, batch.level, groups_per_panel(batch, pitch) * lanes<T>, lanes<T>);
  const auto bytes =
      static_cast<std::size_t>(ceil_div(cut.longest(), lanes<T>) * pitch) * sizeof(Points<T>);

  parallel_for(panels.count(), batch.work(), [&](std::int64_t task, std::int64_t last) {
    const Buffer scratch = runtime().allocate_scratch(bytes);
    for (Cursor at(panels, task); task < last; ++task, at.advance()) {
      const Panel<T> panel(static_cast<Points<T>*>(scratch.data()), pitch, at.length(cut));
      panel.load(batch.in.moved(at.offsets()[batch.of_input]), plan.places());
      for (std::int64_t g = 0; g < panel.groups(); ++g) {
        plan.run(panel.group(g), batch.in.values, batch.out.values, scale);
        if (finish != nullptr)
          (*finish)(panel.group(g), at.offsets()[batch.line_number] + panel.first_line(g));
      }
      panel.store(batch.out.moved(at.offsets()[batch.of_output]));
    }
  });
}

}  // namespace weft::detail::fourier::inline WEFT_ISA
