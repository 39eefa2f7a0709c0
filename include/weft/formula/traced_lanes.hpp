#pragma once

// Lanes that hold no values, only their number on a tape. Evaluating a formula on them tells a code
// generator which lane ops the formula runs.

#include <bit>
#include <cstddef>
#include <cstdint>
#include <type_traits>
#include <utility>

#include "weft/formula/formula.hpp"
#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/lane_tape.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The tape of the running trace. A functor makes lanes of a constant with no other lanes at hand,
/// so the tape cannot travel in the lanes.
inline thread_local LaneTape* current_tape = nullptr;

// These are out of line, so that a trace compiles to a few plain calls. No kernel calls them, but
// nvcc asks that whatever a functor calls be there on the GPU too.

#if defined(__CUDA_ARCH__)
#define WEFT_ON_TAPE(call) \
  {}
#else
#define WEFT_ON_TAPE(call) current_tape->call
#endif

WEFT_NOINLINE inline void start_trace(LaneTape& tape) noexcept {
  current_tape = &tape;
}

WEFT_NOINLINE WEFT_HOST_DEVICE inline LaneId trace_constant(DType type, std::uint64_t bits) {
  return WEFT_ON_TAPE(constant(type, bits));
}

WEFT_NOINLINE WEFT_HOST_DEVICE inline LaneId trace_op(LaneCode code, DType type, LaneId a,
                                                      LaneId b = {}, LaneId c = {}) {
  return WEFT_ON_TAPE(apply(code, type, a, b, c));
}

WEFT_NOINLINE WEFT_HOST_DEVICE inline bool trace_branch(LaneId truth) {
  return WEFT_ON_TAPE(takes_branch(truth));
}

WEFT_NOINLINE WEFT_HOST_DEVICE inline bool is_traced_for_gpu() {
  return WEFT_ON_TAPE(is_for_gpu());
}

#undef WEFT_ON_TAPE

template <class T>
struct TapeLanes : LaneOperators<TapeLanes<T>> {
  using lane_type = T;

  WEFT_INLINE explicit TapeLanes(LaneId number) : id(number) {}
  WEFT_INLINE TapeLanes(T constant)
      : id(trace_constant(dtype_of<T>, std::bit_cast<Unsigned<sizeof(T)>>(constant))) {}

  LaneId id;
};

/// The `Width` of traced lanes.
struct TapeWidth {
  template <class T>
  WEFT_INLINE static TapeLanes<T> splat(T value) {
    return value;
  }
};

struct Sine;
struct Cosine;
struct Tangent;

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
constexpr LaneCode lane_code(const MultiplyHigh* /*op*/) { return LaneCode::multiply_high; }
constexpr LaneCode lane_code(const MultiplyHalves* /*op*/) { return LaneCode::multiply_halves; }
constexpr LaneCode lane_code(const ShiftLeft* /*op*/) { return LaneCode::shift_left_by; }
constexpr LaneCode lane_code(const ShiftRight* /*op*/) { return LaneCode::shift_right_by; }
constexpr LaneCode lane_code(const Fmod* /*op*/) { return LaneCode::fmod; }
constexpr LaneCode lane_code(const Sine* /*op*/) { return LaneCode::sine; }
constexpr LaneCode lane_code(const Cosine* /*op*/) { return LaneCode::cosine; }
constexpr LaneCode lane_code(const Tangent* /*op*/) { return LaneCode::tangent; }
// clang-format on

template <class Op, class T, class... Ts>
WEFT_INLINE auto lanewise(const Op& /*op*/, const TapeLanes<T>& first,
                          const TapeLanes<Ts>&... others) {
  constexpr LaneCode code = lane_code(static_cast<const Op*>(nullptr));
  return TapeLanes<std::conditional_t<Relation<Op>, bool, T>>(
      trace_op(code, dtype_of<T>, first.id, others.id...));
}

template <class Shift, class T>
WEFT_INLINE TapeLanes<T> lanewise(const ShiftAll<Shift>& shift, const TapeLanes<T>& a) {
  constexpr LaneCode code =
      std::is_same_v<Shift, ShiftLeft> ? LaneCode::shift_left : LaneCode::shift_right;
  return TapeLanes<T>(trace_op(code, dtype_of<T>, a.id, static_cast<LaneId>(shift.count)));
}

template <class T>
WEFT_INLINE TapeLanes<T> native_round(const TapeLanes<T>& a) {
  return TapeLanes<T>(trace_op(LaneCode::round, dtype_of<T>, a.id));
}

template <Boolean T>
WEFT_INLINE TapeLanes<T> operator!(const TapeLanes<T>& a) {
  return Xor{}(a, TapeLanes<T>(true));
}

template <class T>
WEFT_INLINE TapeLanes<T> choose(const TapeLanes<bool>& condition, const TapeLanes<T>& a,
                                const TapeLanes<T>& b) {
  return TapeLanes<T>(trace_op(LaneCode::choose, dtype_of<T>, condition.id, a.id, b.id));
}

template <class U, class T>
WEFT_INLINE TapeLanes<U> convert(const TapeLanes<T>& a) {
  if constexpr (std::is_same_v<T, U>) {
    return a;
  } else {
    return TapeLanes<U>(
        trace_op(LaneCode::convert, dtype_of<T>, a.id, static_cast<LaneId>(dtype_of<U>)));
  }
}

template <class U, class T>
WEFT_INLINE TapeLanes<U> reinterpret(const TapeLanes<T>& a) {
  return TapeLanes<U>(a.id);
}

template <class T, class U>
WEFT_INLINE TapeLanes<U> splat_like(const TapeLanes<T>& /*model*/, U value) {
  return value;
}

template <Boolean T>
WEFT_INLINE bool any_lane(const TapeLanes<T>& truth) {
  return trace_branch(truth.id);
}

template <class T>
WEFT_INLINE bool fuses_steps(const TapeLanes<T>& /*model*/) {
  return is_traced_for_gpu() || fuses_steps();
}

/// Whether a node has an op that points to memory, which may have changed or gone if the op is run
/// later. The only such ops that reach `map` are searches of sorted `lines`.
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

}  // namespace weft::detail::inline WEFT_ISA
