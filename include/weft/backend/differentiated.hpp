#pragma once

// What the core knows of `grad`. An op that has a rule for its gradient starts like this:
//
//   if (is_differentiated(t)) return recorded<Result>(op, rule::Pad{}, t, widths, fill);
//
// The rule is an overload of `record` in grad/rules, which runs the op on constants and notes how
// to pull a gradient back. An op that is made only of other ops needs no rule. Any other way to
// the elements passes `require_constant`, so a gradient is never silently lost.

#include <atomic>
#include <cstdint>
#include <iterator>

#include "weft/backend/buffer.hpp"
#include "weft/core/config.hpp"
#include "weft/core/element.hpp"
#include "weft/core/error.hpp"

namespace weft::detail {

/// Whether an argument is a tensor that depends on an argument of a running `grad`, or is a list
/// with such a tensor.
template <class A>
WEFT_HOST_INLINE bool has_gradient([[maybe_unused]] const A& argument) {
  if constexpr (requires { buffer_of(argument); }) {
    if constexpr (Inexact<typename A::value_type>) {
      const BufferHeader* const header = header_of(buffer_of(argument));
      if (header != nullptr && header->mark != nullptr) [[unlikely]]
        return header->mark->levels.load(std::memory_order_relaxed) != 0;
    }
  } else if constexpr (requires { buffer_of(*std::begin(argument)); }) {
    for (const auto& each : argument) {
      if (has_gradient(each)) return true;
    }
  }
  return false;
}

template <class... As>
WEFT_HOST_INLINE bool is_differentiated(const As&... arguments) {
  return (has_gradient(arguments) || ...);
}

[[noreturn]] WEFT_COLD inline void reject_differentiated(const char* op) {
  fail<ValueError>(
      "{}: this would lose the gradient of a differentiated tensor t; keep to ops, fuse and at(), "
      "or give a rule with custom_gradient, or write stop_gradient(t) if that is meant",
      op);
}

template <class... As>
WEFT_HOST_INLINE void require_constant(const char* op, const As&... arguments) {
  if (is_differentiated(arguments...)) reject_differentiated(op);
}

/// The calls of `grad` that are running.
struct Differentiation {
  /// The tape of the calling thread's, or null.
  WEFT_HOST_INLINE static void*& tape() {
    static constinit thread_local void* own = nullptr;
    return own;
  }

  /// In a shared library a thread's variable costs a call, which the count spares most programs.
  WEFT_HOST_INLINE static bool may_be_running() {
    return tape_count.load(std::memory_order_relaxed) > 0;
  }
  WEFT_HOST_INLINE static bool is_running() { return may_be_running() && tape() != nullptr; }

  /// A sum over the calling thread's random draws, by which `checkpoint` knows that it has repeated
  /// them.
  WEFT_HOST_INLINE static std::uint64_t& digest_of_draws() {
    static constinit thread_local std::uint64_t digest = 0;
    return digest;
  }

  static inline constinit std::atomic<int> tape_count{0};
};

inline namespace WEFT_ISA {

/// The rule for one signature of an op. It stays null unless a file that includes grad.hpp calls
/// the op. So other files compile no rule, and an op's code is the same in every file.
template <class Result, class... Args>
struct RuleSlot {
  using Rule = Result(const char* op, const Args&... args);
  static inline constinit Rule* rule = nullptr;
};

/// grad.hpp defines this, with a member `is_done` whose initialiser fills the slot.
template <class Slot>
struct Enlistment;

[[noreturn]] WEFT_COLD inline void reject_missing_rule(const char* op) {
  fail<ValueError>(
      "{}: the tensor is differentiated, so the file that calls this op must include "
      "<weft/grad.hpp>",
      op);
}

/// Runs an op by its rule. The first of the `args` is a tag from primitives/rules.hpp.
template <class Result, class... Args>
WEFT_HOST_INLINE Result by_rule(const char* op, const Args&... args) {
  using Slot = RuleSlot<Result, Args...>;
  if constexpr (requires { Enlistment<Slot>::is_done; })
    static_cast<void>(&Enlistment<Slot>::is_done);
  if (Slot::rule == nullptr) reject_missing_rule(op);
  return Slot::rule(op, args...);
}

/// A tensor of integers or bools.
template <class Result>
concept Discrete = requires {
  requires !Inexact<typename Result::value_type>;
};

/// `by_rule`, for an op whose operands are differentiated. An op on integers never gets here, and
/// so needs no rule.
template <class Result, class... Args>
WEFT_HOST_INLINE Result recorded(const char* op, [[maybe_unused]] const Args&... args) {
  if constexpr (Discrete<Result>) {
    reject_differentiated(op);
  } else {
    return by_rule<Result>(op, args...);
  }
}

}  // namespace WEFT_ISA
}  // namespace weft::detail
