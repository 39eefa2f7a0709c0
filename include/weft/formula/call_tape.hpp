#pragma once

// A formula or a reduction as calls of ops whose types are erased, for the generator of GPU
// kernels. A file compiles one tracer for each op, however many of its formulas use that op.

#include <array>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/formula/reduction.hpp"
#include "weft/formula/repeats.hpp"
#include "weft/formula/traced_lanes.hpp"

namespace weft::detail {

/// One functor on operands of given types.
struct OpTracer {
  static constexpr std::size_t most_operands = 4;
  static constexpr std::size_t most_state_bytes = 32;

  /// Writes the functor's lane ops to a tape, and returns their result.
  LaneId (*trace)(const void* op, LaneTape& tape, const LaneId* operands);
  /// The size of the functor, or 0 if it holds nothing.
  std::size_t state_bytes;
  std::size_t arity;
  std::array<std::uint8_t, most_operands> operand_sizes;
  std::uint8_t result_size;
};

class CallTape {
 public:
  virtual LaneId constant(std::size_t size, const void* value) = 0;
  virtual LaneId call(const OpTracer& tracer, const void* op, const LaneId* operands) = 0;
  /// The total of an `element` over the axes that are reduced.
  virtual LaneId fold(const OpTracer& combine, LaneId identity, LaneId element) = 0;

 protected:
  ~CallTape() = default;
};

inline namespace WEFT_ISA {

/// Whether a node has only real values, and ops that a `CallTape` can keep.
template <class Node>
inline constexpr bool has_traceable_calls = RealElement<typename Node::Value>;
template <class Op, class Indices, class... Nodes>
inline constexpr bool has_traceable_calls<CallNode<Op, Indices, Nodes...>> =
    RealElement<typename CallNode<Op, Indices, Nodes...>::Value> &&
    sizeof(Op) <= OpTracer::most_state_bytes &&
    !reads_own_memory<CallNode<Op, Indices, Nodes...>> && (has_traceable_calls<Nodes> && ...);

template <class Op, class Indices, class... Ts>
struct TracerOf;

template <class Op, std::size_t... Is, class... Ts>
struct TracerOf<Op, std::index_sequence<Is...>, Ts...> {
  using Result = ValueOf<std::invoke_result_t<const Op&, Lane<Ts>...>>;

  static LaneId trace(const void* op, LaneTape& tape, const LaneId* operands) {
    start_trace(tape);
    return (*static_cast<const Op*>(op))(TapeLanes<Ts>(operands[Is])...).id;
  }

  static constexpr OpTracer value{
      &trace, Stateless<Op> ? 0 : sizeof(Op), sizeof...(Ts), {sizeof(Ts)...}, sizeof(Result)};
};

template <class Op, class... Ts>
inline constexpr const OpTracer& tracer_of =
    TracerOf<Op, std::make_index_sequence<sizeof...(Ts)>, Ts...>::value;

template <std::size_t I, class T, class Context>
LaneId trace_calls(const InputNode<I, T, Context>& /*node*/, CallTape& /*tape*/,
                   const LaneId* inputs) {
  return inputs[I];
}

template <class T>
LaneId trace_calls(const ConstantNode<T>& node, CallTape& tape, const LaneId* /*inputs*/) {
  return tape.constant(sizeof(T), &node.value);
}

template <class Op, std::size_t... Is, class... Nodes>
LaneId trace_calls(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node, CallTape& tape,
                   const LaneId* inputs) {
  const std::array<LaneId, sizeof...(Is)> operands{
      trace_calls(node.template child<Is>(), tape, inputs)...};
  return tape.call(tracer_of<Op, typename Nodes::Value...>, &node.op, operands.data());
}

template <class Node>
LaneId trace_calls(const Formula<Node>& formula, CallTape& tape, const LaneId* inputs) {
  return trace_calls(formula.root, tape, inputs);
}

/// `Combiner` on any lanes.
template <class Combine>
struct LaneCombiner {
  template <class V, class T = ValueOf<V>>
  WEFT_INLINE V operator()(const V& a, const V& b) const {
    return convert<T>(Combine{}(convert<Computed<T>>(a), convert<Computed<T>>(b)));
  }
};

template <class Combine, class Given, class Element, class Finish>
LaneId trace_calls(const Reduction<Combine, Given, Formula<Element>, Finish>& reduction,
                   CallTape& tape, const LaneId* inputs) {
  using Total = Canonical<Given>;
  const LaneId element = trace_calls(reduction.element, tape, inputs);
  const ConvertTo<Total> to_total;
  const LaneId term =
      tape.call(tracer_of<ConvertTo<Total>, typename Element::Value>, &to_total, &element);
  const LaneId identity =
      trace_calls(ConstantNode<Total>{identity_of<Combine, Total>}, tape, inputs);
  const LaneId total = tape.fold(tracer_of<LaneCombiner<Combine>, Total, Total>, identity, term);
  return trace_calls(reduction.finish, tape, &total);
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
