#pragma once

// The element-wise loops. Signatures that would compile to the same instructions share one.

#include <array>
#include <cstring>
#include <type_traits>

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/compiled/library/tight_loop.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Op>
concept IgnoresSign = OneOf<Op, Add, Subtract, Multiply, IntegerPower, And, Or, Xor, Equal,
                            NotEqual, ShiftAll<ShiftLeft>, ShiftByAny<ShiftLeft>>;

/// Whether an op takes only a few instructions for each register.
template <class Op, class... Ts>
inline constexpr bool is_brief =
    OneOf<Op, Identity, Add, Subtract, Multiply, Lesser, Larger, Minimum, Maximum, Abs, Fma, And,
          Or, Xor, Less, LessEqual, Equal, NotEqual, IsInf, IsFinite, Choose, RealPart, ImagPart,
          JoinParts, Conjugate, ComplexNegate, TimesReal>;
template <class Shift, class T>
inline constexpr bool is_brief<ShiftAll<Shift>, T> = true;
template <class T>
inline constexpr bool is_brief<Quotient<FixedDivisor<T>>, T, T> = sizeof(T) <= sizeof(std::int32_t);
template <class U, class T>
inline constexpr bool is_brief<CastTo<U>, T> = Real<U>&& holds_all<T, double>;
template <class Outer, class Inner, std::size_t Arity, class... Ts>
inline constexpr bool is_brief<Pair<Outer, Inner, Arity>, Ts...> =
    !OneOf<Outer, Exp, Quotient<AnyDivisor>>;

/// Whether an op has a lane op that generated code lacks, so that its trace would only take room.
template <class Op>
inline constexpr bool defies_tracing =
    OneOf<Op, Fmod, ShiftByAny<ShiftLeft>, ShiftByAny<ShiftRight>> || requires {
  &Op::divide;
};

/// The `PureLoop`s of the loops that are one lane op, by code and type. Traces for those would add
/// a tenth of a megabyte to a program.
inline constexpr auto lane_op_loops = [] {
  std::array<std::array<PureLoop, dtype_count>, static_cast<std::size_t>(LaneCode::choose) + 1>
      loops{};
  for (std::size_t code = 0; code < loops.size(); ++code) {
    for (std::size_t type = 0; type < dtype_count; ++type) {
      loops[code][type].lane_op = static_cast<LaneCode>(code);
      loops[code][type].type = static_cast<DType>(type);
    }
  }
  return loops;
}();

template <class Op, class... Ts>
struct TypedLoop {
  using Node = decltype(formula_of<Ts...>(std::declval<Op>()).root);
  using R = typename Node::Value;

  static constexpr std::size_t state_bytes = std::is_empty_v<Op> ? 0 : sizeof(Op);

  WEFT_HOST_INLINE static Formula<Node> formula_from([[maybe_unused]] const void* state) {
    std::array<std::byte, sizeof(Op)> bytes{};
    if constexpr (state_bytes > 0) std::memcpy(bytes.data(), state, state_bytes);
    return formula_of<Ts...>(std::bit_cast<Op>(bytes));
  }

  WEFT_KERNEL static void run(const void* state, const Block& block) {
    const auto formula = formula_from(state);
    if constexpr (is_brief<Op, Ts...>) {
      TightLoop<Op, Ts...>::run(formula, block);
    } else {
      map_block<Node, R, Ts...>(&formula, block);
    }
  }

  WEFT_KERNEL static LaneId trace(const void* state, LaneTape& tape, const LaneId* inputs) {
    const auto formula = formula_from(state);
    return FormulaTracer<Node, std::index_sequence_for<Ts...>, Ts...>::trace(&formula, tape,
                                                                             inputs);
  }

  template <class = void>
  static constexpr PureLoop traced_loop{state_bytes, &trace};

  /// No code is generated for the instruction sets before FMA, so their loops need no trace.
  static constexpr const PureLoop* pure() {
    constexpr LaneCode code = lane_code(static_cast<const Op*>(nullptr));
    if constexpr (!has_fma || defies_tracing<Op> || !WorthTracing<Node, Ts...>) {
      return reads_own_memory<Node> ? nullptr : &untraced_loop<state_bytes>;
    } else if constexpr (code == LaneCode::unknown || code > LaneCode::choose) {
      return &traced_loop<>;
    } else {
      constexpr DType type = nth<sizeof...(Ts) - 1>(DType{dtype_of<Ts>}...);
      return &lane_op_loops[static_cast<std::size_t>(code)][static_cast<std::size_t>(type)];
    }
  }

  static constexpr MapKernel kernel{&run, nullptr, map_lanes<Node, R, Ts...>, Node::cost, pure()};
};

template <class Op, class... Ts>
constexpr MapKernel loop_of(Op (* /*signature*/)(Ts...)) {
  if constexpr (std::is_same_v<Op, Identity>) {
    return TypedLoop<Op, AsWord<Ts>...>::kernel;
  } else if constexpr (IgnoresSign<Op>) {
    return TypedLoop<Op, Signless<Ts>...>::kernel;
  } else {
    return TypedLoop<Op, Ts...>::kernel;
  }
}

template <class T>
constexpr MapKernel loop_of(Choose (* /*signature*/)(bool, T, T)) {
  using Moved = std::conditional_t<FloatElement<T>, T, AsWord<T>>;
  return TypedLoop<Choose, bool, Moved, Moved>::kernel;
}

template <class U, class T>
constexpr MapKernel loop_of(CastTo<U> (* /*signature*/)(T)) {
  if constexpr (Inexact<T> || Inexact<U>) {
    return TypedLoop<CastTo<U>, Stored<T>>::kernel;
  } else {
    return TypedLoop<CastTo<AsWord<U>>,
                     std::conditional_t<(sizeof(U) < sizeof(T)), AsWord<T>, Stored<T>>>::kernel;
  }
}

template <std::derived_from<library::Table<MapKernel>> Family>
struct Build<Family> {
  template <class T, class Signature>
  static constexpr MapKernel of(Signature* signature) {
    return loop_of(signature);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
