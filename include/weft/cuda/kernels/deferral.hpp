#pragma once

// Offers `copy`, `map` and `reduce` to the recording of `lazily`, in the two forms that its
// evaluation needs: as calls to fuse, and as the compiled kernel for an op that stays alone.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "weft/backend/recording.hpp"
#include "weft/cuda/kernels/copy.hpp"
#include "weft/cuda/kernels/reduce.hpp"
#include "weft/formula/call_tape.hpp"
#include "weft/formula/subexpressions.hpp"

namespace weft::detail::gpu {

struct Copying {};

template <class Work>
struct DeferralOf {
  static constexpr bool is_possible = false;
};

template <>
struct DeferralOf<Copying> {
  static constexpr bool is_possible = true;
  static constexpr auto kind = QueuedKernel::Kind::copy;
  static constexpr std::int64_t cost = 1;
  static constexpr std::int64_t effort = 0;
};

template <class Node>
struct DeferralOf<Formula<Node>> {
  static constexpr auto kind = QueuedKernel::Kind::map;
  static constexpr std::int64_t cost = Node::cost;
  static constexpr std::int64_t effort = effort_in<Node>;
  static constexpr bool is_possible =
      has_traceable_calls<Node> && effort <= tuning::most_deferred_effort;
};

template <class Combine, class Total, class Element, class Finish>
struct DeferralOf<Reduction<Combine, Total, Element, Finish>> {
  static constexpr auto kind = QueuedKernel::Kind::reduce;
  static constexpr std::int64_t cost = DeferralOf<Element>::cost;
  static constexpr std::int64_t effort =
      DeferralOf<Element>::effort + 1 + DeferralOf<Finish>::effort;
  static constexpr bool is_possible =
      DeferralOf<Element>::is_possible && DeferralOf<Finish>::is_possible;
};

template <class Word>
void run_work(const Queue& queue, Copying /*work*/, const Shape& /*shape*/, Operand<Word> out,
              Operand<const Word> in) {
  copy_kernel(queue, out, in);
}

template <class Node, class R, class... Ts>
void run_work(const Queue& queue, const Formula<Node>& formula, const Shape& /*shape*/,
              Operand<R> out, Operand<const Ts>... inputs) {
  map_kernel(queue, sharing_subexpressions(formula), out, inputs...);
}

template <class... Parts, class R, class... Ts>
void run_work(const Queue& queue, const Reduction<Parts...>& reduction, const Shape& shape,
              Operand<R> out, Operand<const Ts>... inputs) {
  total_kernel(queue, sharing_subexpressions(reduction), shape, out, inputs...);
}

template <class Work, class Indices, class R, class... Ts>
struct Deferred;

template <class Work, std::size_t... Is, class R, class... Ts>
struct Deferred<Work, std::index_sequence<Is...>, R, Ts...> {
  using Facts = DeferralOf<Work>;

  static void launch(const void* work, const StreamId& stream, const Shape& shape,
                     std::span<const RawOperand> operands) {
    run_work(Queue(stream), *static_cast<const Work*>(work), shape, operands.back().as<R>(),
             operands[Is].template as<const Ts>()...);
  }

  static LaneId trace([[maybe_unused]] const void* work, [[maybe_unused]] CallTape& tape,
                      const LaneId* inputs) {
    if constexpr (std::is_same_v<Work, Copying>) {
      return *inputs;
    } else {
      return trace_calls(*static_cast<const Work*>(work), tape, inputs);
    }
  }

  static constexpr bool fills =
      sizeof...(Ts) == 0 && std::is_same_v<Work, Formula<ConstantNode<Canonical<R>>>>;
  static constexpr QueuedKernel kernel{fills ? QueuedKernel::Kind::fill : Facts::kind,
                                       sizeof(Work),
                                       Facts::cost,
                                       Facts::effort,
                                       &launch,
                                       &trace};
};

/// Whether the thread's recording has taken the kernel. If not, all that the kernel depends on has
/// been queued.
template <class Work, class R, class... Ts>
bool is_deferred([[maybe_unused]] const Queue& queue, [[maybe_unused]] const Work& work,
                 [[maybe_unused]] const Shape& shape, [[maybe_unused]] Operand<R> out,
                 [[maybe_unused]] Operand<const Ts>... inputs) {
  // nvcc reads a file again for each GPU, and those passes need no tracer.
#if !defined(__CUDA_ARCH__)
  if constexpr (DeferralOf<Work>::is_possible && RealElement<R> && (RealElement<Ts> && ...)) {
    if (Recording* const recording = Recording::active_on_gpu()) {
      using Typed = Deferred<Work, std::make_index_sequence<sizeof...(Ts)>, R, Ts...>;
      const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};
      return recording->defer(queue.id(), Typed::kernel, &work, shape, operands);
    }
  }
  const Eagerly queues_what_waits;
#endif
  return false;
}

template <class Work, class R, class... Ts>
void defer_or_run(const Queue& queue, const Work& work, const Shape& shape, Operand<R> out,
                  Operand<const Ts>... inputs) {
  if (!is_deferred(queue, work, shape, out, inputs...))
    run_work(queue, work, shape, out, inputs...);
}

}  // namespace weft::detail::gpu
