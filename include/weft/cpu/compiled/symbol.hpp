#pragma once

// Symbolic lanes, which hold no values. An op on them adds a step to a program, so evaluating a
// functor on symbols lowers it to the loops of its lane ops.

#include <cstring>
#include <type_traits>

#include "weft/cpu/compiled/signatures.hpp"

namespace weft::detail::inline WEFT_ISA {

using library::Argument;
using library::Program;
using library::Step;

/// Whether a constant can be an argument. A wider one is the value of a step.
template <class T>
inline constexpr bool fits_argument = sizeof(T) <= sizeof(Argument::value);

template <class T>
struct Symbol : LaneOperators<Symbol<T>> {
  using lane_type = T;

  WEFT_INLINE Symbol(Program* of, const Argument& as) : program(of), argument(as) {}

  WEFT_INLINE Symbol(T constant) : argument{0, Argument::From::constant, sizeof(T)} {
    static_assert(fits_argument<T>);
    std::memcpy(&argument.value, &constant, sizeof constant);
  }

  [[nodiscard]] WEFT_INLINE Lane<T> constant() const {
    T value;
    std::memcpy(static_cast<void*>(&value), &argument.value, sizeof value);
    return value;
  }

  /// The program that the value belongs to, or null for a constant.
  Program* program = nullptr;
  Argument argument;
};

/// A null pointer to the first of the families that lists a signature, or to void.
template <class T, class Signature, class Family = void, class... Others>
constexpr auto* family_among() {
  if constexpr (std::is_void_v<Family>) {
    return static_cast<Family*>(nullptr);
  } else if constexpr (Lists<Family, T, Signature>) {
    return static_cast<Family*>(nullptr);
  } else {
    return family_among<T, Signature, Others...>();
  }
}

template <class Op, class T, class... Rest>
struct LoopFor {
  using Family = std::remove_pointer_t<
      decltype(family_among<T, Op(T, Rest...), library::ArithmeticLoops, library::LogicLoops,
                            library::CastLoops, library::PairLoops, library::MathLoops,
                            library::PowerLoops, library::DivisionLoops, library::OrderLoops,
                            library::RandomLoops, library::ComplexLoops>())>;

  WEFT_HOST_INLINE static const MapKernel& get() { return entry<Family, T, Op(T, Rest...)>(); }
};

template <class Op, class... Ts>
concept HasLoop = !std::is_void_v<typename LoopFor<Op, Ts...>::Family>;

/// A new last step, whose value is an `R`. The caller gives it a loop or a fold.
template <class R, class... Ts>
WEFT_HOST_INLINE Step& append_step(Program& program, const Symbol<Ts>&... arguments) {
  Step& step = *program.steps.extend();
  step.arity = 0;
  ((step.arguments[step.arity++] = arguments.argument), ...);
  step.size = sizeof(R);
  step.output = Step::no_output;
  return step;
}

/// Adds a reduction, whose totals are of type `R`.
template <class R, class... Ts>
WEFT_HOST_INLINE Symbol<R> append_fold(Program& program, const ReduceKernel& fold,
                                       const Symbol<Ts>&... arguments) {
  Step& step = append_step<R>(program, arguments...);
  step.loop = nullptr;
  step.fold = &fold;
  program.after_fold = program.steps.size();
  return {&program, {program.after_fold - 1, Argument::From::step, sizeof(R)}};
}

/// Adds the library's loop for `op`, whose value is an `R`.
template <class R, class Op, class... Ts>
WEFT_HOST_INLINE void append_loop(Program& program, [[maybe_unused]] const Op& op,
                                  const Symbol<Ts>&... arguments) {
  static_assert(sizeof(Op) <= Step::most_state && sizeof...(Ts) <= Step::most_arguments);
  const MapKernel& loop = LoopFor<Op, Ts...>::get();
  Step& step = append_step<R>(program, arguments...);
  step.loop = &loop;
  step.state_size = std::is_empty_v<Op> ? 0 : sizeof(Op);
  if constexpr (!std::is_empty_v<Op>) std::memcpy(step.state, &op, sizeof op);
}

/// The value of the library's loop for `op`, which is not added again if the program has it.
template <class R, class Op, class... Ts>
WEFT_INLINE Symbol<R> looped([[maybe_unused]] Program& program, [[maybe_unused]] const Op& op,
                             [[maybe_unused]] const Symbol<Ts>&... arguments) {
#if defined(__CUDA_ARCH__)
  // Functors are `__host__ __device__`, so nvcc wants a device body here too, though none calls it.
  __builtin_unreachable();
#else
  append_loop<R>(program, op, arguments...);
  const std::size_t number = program.steps.size() == 1 ? 0 : library::share_last_loop(program);
  return {&program, {number, Argument::From::step, sizeof(R)}};
#endif
}

/// Adds a lane op's loop, or folds the op at once if all the operands are constants.
template <class Op, class... Ts>
WEFT_INLINE auto apply_lane_op(const Op& op, const Symbol<Ts>&... operands) {
  using R = ValueOf<decltype(op(operands.constant()...))>;
  Program* program = nullptr;
  ((program = program != nullptr ? program : operands.program), ...);
  if constexpr ((fits_argument<R> && ... && fits_argument<Ts>)) {
    if (program == nullptr) return Symbol<R>(op(operands.constant()...).value);
  }
  return looped<R>(*program, op, operands...);
}

template <class Op, class... Ts>
WEFT_INLINE auto lanewise(const Op& op, const Symbol<Ts>&... operands) {
  return apply_lane_op(op, operands...);
}

template <Boolean T>
WEFT_INLINE Symbol<T> operator!(const Symbol<T>& a) {
  return a ^ Symbol<T>(true);
}

template <class T>
WEFT_INLINE Symbol<T> choose(const Symbol<bool>& condition, const Symbol<T>& a,
                             const Symbol<T>& b) {
  return apply_lane_op(Choose{}, condition, a, b);
}

template <class U, class T>
WEFT_INLINE Symbol<U> reinterpret(const Symbol<T>& a) {
  static_assert(sizeof(U) == sizeof(T));
  return {a.program, a.argument};
}

template <class U, class T>
WEFT_INLINE Symbol<U> convert(const Symbol<T>& a) {
  if constexpr (SameBits<T, U>) {
    return reinterpret<U>(a);
  } else {
    return apply_lane_op(CastTo<U>{}, a);
  }
}

template <class T, class U>
WEFT_INLINE Symbol<U> splat_like(const Symbol<T>& /*model*/, U value) {
  return value;
}

}  // namespace weft::detail::inline WEFT_ISA
