#pragma once

#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/cuda/kernels/tads.hpp"
#include "weft/cuda/primitives/softmax.hpp"
#include "weft/graph/steps.hpp"
#include "weft/primitives/passes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether `lazily` should have the passes, which it makes one kernel with the ops around them. It
/// would read a longer TAD again for each pass, where a cluster of blocks holds it.
inline bool is_better_deferred(const PassProgram& program, const Cuda& device) {
  Recording* const recording = Recording::active_on_gpu();
  const auto tensors = program.operands.first(program.operands.size() - 1);
  return recording != nullptr && !program.list.may_fail &&
         program.axes.count(program.shape) <= gpu::tuning::most_held_elements &&
         recording->may_wait_on(stream_id_of(device), tensors);
}

/// Runs all the passes as one kernel, if a TAD fits in a block's shared memory.
template <class... Es>
struct Kernel<primitive::Passes<std::tuple<const Es&...>>, Cuda> {
  static constexpr bool minds_recordings = true;

  template <class... Ts>
  static void run(const primitive::Passes<std::tuple<const Es&...>>& passes, const Cuda& device,
                  Operand<Ts>... operands) {
    const PassProgram& program = passes.program;
    // The one kernel moves whole elements, but a complex one is aligned only to its parts.
    if constexpr (Steppable<decltype(Es::node)...> &&
                  !(ComplexElement<std::remove_const_t<Ts>> || ...)) {
      if (is_better_deferred(program, device)) return by_default(passes, device, operands...);
      TadSteps<std::index_sequence_for<Es...>,
               decltype(with_hardware_exp(std::declval<Es>().node))...>
          steps;
      const auto record = [&](const Es&... results) {
        return steps.record(program.op, program.axes.count(program.shape),
                            with_hardware_exp(results.node)...);
      };
      if (!program.list.may_fail && element_count(program.shape) > 0 &&
          std::apply(record, passes.results) &&
          gpu::tads_kernel(queue_of(device), steps, program.shape, program.axes, operands...)) {
        return;
      }
    }
    by_default(passes, device, operands...);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
