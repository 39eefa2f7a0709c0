#pragma once

// Lanes that hold no values, only their number on a tape. Evaluating a formula on them tells the
// code generator which lane ops the formula's loop runs.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/cpu/plan/lane_tape.hpp"
#include "weft/formula/repeats.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The tape of the running trace. A functor makes lanes of a constant with no other lanes at hand,
/// so the tape cannot travel in the lanes.
inline thread_local LaneTape* current_tape = nullptr;

// These three are out of line, so that a trace compiles to a few plain calls.

WEFT_NOINLINE inline void start_trace(LaneTape& tape) noexcept {
  current_tape = &tape;
}

WEFT_NOINLINE inline LaneId trace_constant(DType type, std::uint64_t bits) noexcept {
  return current_tape->constant(type, bits);
}

WEFT_NOINLINE inline LaneId trace_op(LaneCode code, DType type, LaneId a, LaneId b = {},
                                     LaneId c = {}) noexcept {
  return current_tape->apply(code, type, a, b, c);
}

template <class T>
struct TapeLanes : LaneOperators<TapeLanes<T>> {
  using lane_type = T;

  WEFT_HOST_INLINE explicit TapeLanes(LaneId number) : id(number) {}
  WEFT_HOST_INLINE TapeLanes(T constant)
      : id(trace_constant(dtype_of<T>, std::bit_cast<Unsigned<sizeof(T)>>(constant))) {}

  LaneId id;
};

/// The `Width` of traced lanes.
struct TapeWidth {
  template <class T>
  WEFT_HOST_INLINE static TapeLanes<T> splat(T value) {
    return value;
  }
};

// clang-format off
constexpr LaneCode lane_code(const void* /*op*/) { return LaneCode::unknown; }
constexpr LaneCode lane_code(const Add* /*op*/) { return LaneCode::add; }
constexpr LaneCode lane_code(const Subtract* /*op*/) { return LaneCode::subtract; }
constexpr LaneCode lane_code(const Multiply* /*op*/) { return LaneCode::multiply; }
constexpr LaneCode lane_code(const Divide* /*op*/) { return LaneCode::divide; }
constexpr LaneCode lane_code(const Fma* /*op*/) { return LaneCode::fma; }
constexpr LaneCode lane_code(const Sqrt* /*op*/) { return LaneCode::sqrt; }
constexpr LaneCode lane_code(const Floor* /*op*/) { return LaneCode::floor; }
constexpr LaneCode lane_code(const Lesser* /*op*/) { return LaneCode::lesser; }
constexpr LaneCode lane_code(const Larger* /*op*/) { return LaneCode::larger; }
constexpr LaneCode lane_code(const And* /*op*/) { return LaneCode::bit_and; }
constexpr LaneCode lane_code(const Or* /*op*/) { return LaneCode::bit_or; }
constexpr LaneCode lane_code(const Xor* /*op*/) { return LaneCode::bit_xor; }
constexpr LaneCode lane_code(const Less* /*op*/) { return LaneCode::less; }
constexpr LaneCode lane_code(const LessEqual* /*op*/) { return LaneCode::less_equal; }
constexpr LaneCode lane_code(const Equal* /*op*/) { return LaneCode::equal; }
constexpr LaneCode lane_code(const NotEqual* /*op*/) { return LaneCode::not_equal; }
constexpr LaneCode lane_code(const Choose* /*op*/) { return LaneCode::choose; }
// clang-format on

template <class Op, class T, class... Ts>
WEFT_HOST_INLINE auto lanewise(const Op& /*op*/, const TapeLanes<T>& first,
                               const TapeLanes<Ts>&... others) {
  constexpr LaneCode code = lane_code(static_cast<const Op*>(nullptr));
  return TapeLanes<std::conditional_t<Relation<Op>, bool, T>>(
      trace_op(code, dtype_of<T>, first.id, others.id...));
}

template <class Shift, class T>
WEFT_HOST_INLINE TapeLanes<T> lanewise(const ShiftAll<Shift>& shift, const TapeLanes<T>& a) {
  constexpr LaneCode code =
      std::is_same_v<Shift, ShiftLeft> ? LaneCode::shift_left : LaneCode::shift_right;
  return TapeLanes<T>(trace_op(code, dtype_of<T>, a.id, static_cast<LaneId>(shift.count)));
}

template <class T>
WEFT_HOST_INLINE TapeLanes<T> native_round(const TapeLanes<T>& a) {
  return TapeLanes<T>(trace_op(LaneCode::round, dtype_of<T>, a.id));
}

template <Boolean T>
WEFT_HOST_INLINE TapeLanes<T> operator!(const TapeLanes<T>& a) {
  return Xor{}(a, TapeLanes<T>(true));
}

template <class T>
WEFT_HOST_INLINE TapeLanes<T> choose(const TapeLanes<bool>& condition, const TapeLanes<T>& a,
                                     const TapeLanes<T>& b) {
  return TapeLanes<T>(trace_op(LaneCode::choose, dtype_of<T>, condition.id, a.id, b.id));
}

template <class U, class T>
WEFT_HOST_INLINE TapeLanes<U> convert(const TapeLanes<T>& a) {
  if constexpr (std::is_same_v<T, U>) {
    return a;
  } else {
    return TapeLanes<U>(
        trace_op(LaneCode::convert, dtype_of<T>, a.id, static_cast<LaneId>(dtype_of<U>)));
  }
}

template <class U, class T>
WEFT_HOST_INLINE TapeLanes<U> reinterpret(const TapeLanes<T>& a) {
  return TapeLanes<U>(a.id);
}

template <class T, class U>
WEFT_HOST_INLINE TapeLanes<U> splat_like(const TapeLanes<T>& /*model*/, U value) {
  return value;
}

/// Generated code has no branches, so a formula that asks this keeps its own loop.
template <Boolean T>
WEFT_HOST_INLINE bool any_lane(const TapeLanes<T>& truth) {
  trace_op(LaneCode::unknown, DType::boolean, truth.id);
  return false;
}

/// Whether a node has an op that points to memory, which may have changed or gone if the op is run
/// later. The only such ops on the CPU are searches of sorted `lines`.
template <class Node>
inline constexpr bool reads_own_memory = false;
template <class Op, class Indices, class... Nodes>
inline constexpr bool reads_own_memory<CallNode<Op, Indices, Nodes...>> = (requires {
  &Op::lines;
} || ... || reads_own_memory<Nodes>);
template <class Wrapper>
  requires requires {
    &Wrapper::node;
  }
inline constexpr bool reads_own_memory<Wrapper> = reads_own_memory<decltype(Wrapper::node)>;

template <class T>
concept TraceableElement = RealElement<T> && !Half<T>;

/// Whether a node is a plain tree, all of whose values are of types that generated code has.
template <class Node>
inline constexpr bool has_traceable_values =
    Node::calls == 0 && TraceableElement<typename Node::Value>;
template <class Op, class Indices, class... Nodes>
inline constexpr bool has_traceable_values<CallNode<Op, Indices, Nodes...>> =
    (TraceableElement<typename CallNode<Op, Indices, Nodes...>::Value> && ... &&
     has_traceable_values<Nodes>);

/// A longer formula gains little from sharing a loop, and every user would pay to compile its
/// trace.
inline constexpr std::int64_t most_traced_effort = 7;

#if defined(__x86_64__) && !defined(_WIN32) && !defined(__CUDACC__)
template <class Node, class... Ts>
concept WorthTracing = (Node::cost == 1 && effort_in<Node> <= most_traced_effort &&
                        has_traceable_values<Node> && (TraceableElement<Ts> && ...));
#else
template <class Node, class... Ts>
concept WorthTracing = false;
#endif

template <bool Answer>
bool whatever_the_constants(const void* /*formula*/, const void* /*other*/) {
  return Answer;
}

/// The `PureLoop::have_same_constants` of a node. Only short formulas pay to compile a comparison.
template <class Node>
inline constexpr auto comparison_of = &whatever_the_constants<is_stateless<Node>>;
template <class Op, class Indices, class... Nodes>
  requires(!is_stateless<CallNode<Op, Indices, Nodes...>> && (Nodes::calls + ...) == 0)
inline constexpr auto comparison_of<CallNode<Op, Indices, Nodes...>> =
    &have_same_constants<CallNode<Op, Indices, Nodes...>>;

template <class Node, class Indices, class... Ts>
struct FormulaTracer;

template <class Node, std::size_t... Is, class... Ts>
struct FormulaTracer<Node, std::index_sequence<Is...>, Ts...> {
  WEFT_HOST_INLINE static LaneId trace(const void* function, LaneTape& tape,
                                       [[maybe_unused]] const LaneId* inputs) {
    start_trace(tape);
    const Node& root = static_cast<const Formula<Node>*>(function)->root;
    return root.evaluate(TapeWidth{}, TapeLanes<Ts>(inputs[Is])...).id;
  }

  static constexpr PureLoop loop{sizeof(Formula<Node>), &trace, comparison_of<Node>};
};

template <std::size_t FunctionBytes, bool (*Comparison)(const void*, const void*) = nullptr>
inline constexpr PureLoop untraced_loop{FunctionBytes, nullptr, Comparison};

/// The `MapKernel::pure` of a loop whose function is a `Formula<Node>` on inputs of types `Ts`.
template <class Node, class... Ts>
inline constexpr const PureLoop* pure_loop_of =
    reads_own_memory<Node> ? nullptr : &untraced_loop<sizeof(Formula<Node>), comparison_of<Node>>;
template <class Node, class... Ts>
  requires WorthTracing<Node, Ts...>
inline constexpr const PureLoop* pure_loop_of<Node, Ts...> =
    &FormulaTracer<Node, std::index_sequence_for<Ts...>, Ts...>::loop;

}  // namespace weft::detail::inline WEFT_ISA
