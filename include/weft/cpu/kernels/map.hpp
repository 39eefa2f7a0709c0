#pragma once

#include <array>
#include <span>

#include "weft/cpu/kernels/map_plainly.hpp"
#include "weft/cpu/kernels/rows.hpp"
#include "weft/cpu/plan/map_plan.hpp"
#include "weft/cpu/plan/pure_loops.hpp"
#include "weft/formula/subexpressions.hpp"

namespace weft::detail::inline WEFT_ISA {

/// With narrow registers, a step takes several, to spread the cost of its branches. A long formula
/// takes more, since the CPU cannot look far enough ahead to overlap two steps.
template <class Node>
inline constexpr int step_bytes = tuning::step_bytes*(
    Node::cost >= tuning::least_long_cost && register_bytes > strip_bytes ? 2 : 1);

template <class Node, class R, class... Ts>
inline constexpr int map_lanes =
    std::max(lanes_for<Node::narrowest, sizeof(R), sizeof(Ts)...>,
             std::min(step_bytes<Node> / static_cast<int>(std::max({sizeof(R), sizeof(Ts)...})),
                      most_lanes));

/// Whether a formula is so quick that the branches of a loop would be most of its time. The library
/// has loops of its own for those.
template <class Node>
#if defined(WEFT_LIBRARY)
inline constexpr bool is_quick = false;
#else
inline constexpr bool is_quick = effort_in<Node> <= tuning::most_quick_effort;
#endif

/// A row from its `first` column to the pack that starts at its `last`. That pack overlaps the one
/// before, so a tail runs through the same code. Each pack is stored only after the next has been
/// read, so the output may also be an input.
template <int Lanes, class R, class Node, class Inputs>
WEFT_HOST_INLINE void map_row(const Formula<Node>& formula, const Inputs& inputs, std::byte* to,
                              std::int64_t first, std::int64_t last, Traffic traffic) {
  Pack<R, Lanes> pending(R{});
  for (std::int64_t col = first;; col += Lanes) {
    const Pack<R, Lanes> values =
        storable(inputs.template evaluate<Lanes>(formula, std::min(col, last)));
    inputs.prefetch(col, traffic.ahead);
    if (col > first) pending.store(to + (col - Lanes) * size_of<R>, traffic.streams);
    pending = values;
    if (col >= last) break;
  }
  pending.store(to + last * size_of<R>, traffic.streams && last % Lanes == 0);
}

/// The vector loop of every element-wise op.
template <class Node, class R, class... Ts>
WEFT_KERNEL void map_block(const void* function, const Block& block) {
  constexpr int lanes = map_lanes<Node, R, Ts...>;
  const Formula<Node> formula = *static_cast<const Formula<Node>*>(function);
  const Run out = block.runs[sizeof...(Ts)];
  const std::int64_t last = block.cols - lanes;
  for (std::int64_t row = 0; row < block.rows; ++row) {
    const InputRow<Ts...> inputs(block.runs, row);
    std::byte* const to = out.data + row * out.row_step;
    const Traffic traffic{block.streams && misalignment(to) == 0, block.ahead};
    std::int64_t first = 0;
    if constexpr (is_quick<Node>) {
      if (!traffic.streams && traffic.ahead == 0 && last >= lanes) {
        first = last % lanes == 0 ? block.cols : last - last % lanes;
        inputs.template write_packs<lanes, R>(formula, to, first);
      }
    }
    if (first <= last) map_row<lanes, R>(formula, inputs, to, first, last, traffic);
  }
}

template <class R, class... Ts, class Node>
WEFT_HOST_INLINE MapKernel make_map_kernel(const Formula<Node>& formula) {
  return {&map_block<Node, Canonical<R>, Canonical<Ts>...>, &formula, map_lanes<Node, R, Ts...>,
          Node::cost, pure_loop_of<Node, Canonical<Ts>...>};
}

template <std::size_t Count>
void defer_or_run_map(const MapKernel& kernel, const std::array<RawOperand, Count>& operands) {
  Recording* const recording = Recording::active();
  if (recording != nullptr && recording->defer(kernel, operands)) [[unlikely]]
    return;
  run_map<max_operands_for(Count)>(kernel, std::span(operands));
}

template <class F, template <class> class Output, class R, class... Ts>
WEFT_HOST_INLINE void map_kernel(const F& f, Output<R> out, Operand<const Ts>... inputs) {
  const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};
  defer_or_run_map(make_map_kernel<R, Ts...>(sharing_subexpressions(f)), operands);
}

}  // namespace weft::detail::inline WEFT_ISA
