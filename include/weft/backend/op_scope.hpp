#pragma once

// The op that this thread is in: for the profile, and for a device that queues its work.

#include <cstddef>
#include <iterator>
#include <type_traits>

#include "weft/backend/allocation_ban.hpp"
#include "weft/core/shape.hpp"

namespace weft::detail {

/// The functions that record a profile. Ops reach them only through this table, so that an op holds
/// no more of their code than a test and a call.
struct Profiler {
  /// Returns false, and records nothing, inside another op.
  bool (*begin_op)(const char* op, std::size_t operand_bytes);
  void (*end_op)();
  /// The running op has allocated a tensor.
  void (*note_allocation)(std::size_t bytes);
  /// A write has had to copy a tensor whose buffer is shared. The copy is listed under the
  /// outermost op, or under `op` if none is running.
  void (*note_copy)(const char* op, const Shape& shape, std::size_t bytes);
};

/// Null unless WEFT_PROFILE is set. cpu/runtime/runtime.hpp sets this as the program starts.
inline constinit const Profiler* profiler = nullptr;

/// The bytes of the elements of a tensor, a view or a list of those, and 0 for anything else.
template <class A>
std::size_t operand_bytes([[maybe_unused]] const A& operand) {
  std::size_t bytes = 0;
  if constexpr (requires {
                  operand.layout();
                  typename A::value_type;
                }) {
    bytes = static_cast<std::size_t>(operand.layout().size()) * sizeof(typename A::value_type);
  } else if constexpr (requires { std::begin(operand)->layout(); }) {
    for (const auto& each : operand) bytes += operand_bytes(each);
  }
  return bytes;
}

/// Counts its own lifetime as one call of `op` in the profile, unless an outer op is counting it.
/// Most ops have one in their `LetGoOnReturn`.
class ProfileScope {
 public:
  template <class... Operands>
  WEFT_HOST_INLINE explicit ProfileScope(const char* op, const Operands&... operands) {
    if (profiler != nullptr) [[unlikely]]
      is_outermost_ = profiler->begin_op(op, (operand_bytes(operands) + ... + 0));
  }
  ProfileScope(const ProfileScope&) = delete;
  ProfileScope& operator=(const ProfileScope&) = delete;
  WEFT_HOST_INLINE ~ProfileScope() {
    if (is_outermost_) [[unlikely]]
      profiler->end_op();
  }

 private:
  bool is_outermost_ = false;
};

/// How an op wants to hear of an index that a kernel finds out of range.
enum class BadIndex {
  /// The kernel's entry returns false, unless checks are deferred.
  reported,
  /// The entry returns false even if checks are deferred.
  awaited,
  /// No index is bad, or bad ones are meant to be skipped, so the host does not wait for the check.
  ignored
};

struct RunningOp {
  const char* name = nullptr;
  BadIndex bad_index = BadIndex::reported;
};

inline thread_local RunningOp running_op;

/// The number of `CudaGraph`s that this thread is recording.
inline thread_local int graphs_being_recorded = 0;

/// Tells a device that queues its work which op this thread is in, for the errors that the device
/// itself throws. Where ops nest, errors name the outermost. On such a device even
/// the read of one element waits for the queue, so the scope also counts in the profile.
template <class D>
class OpScope {
 public:
  explicit OpScope(const char* op, BadIndex bad_index = BadIndex::reported) : profile_(op) {
    note_op(op);
    if constexpr (!D::is_host) {
      outer_ = running_op;
      if (outer_.name == nullptr) running_op.name = op;
      if (bad_index != BadIndex::reported) running_op.bad_index = bad_index;
    }
  }
  OpScope(const OpScope&) = delete;
  OpScope& operator=(const OpScope&) = delete;
  ~OpScope() {
    if constexpr (!D::is_host) running_op = outer_;
  }

 private:
  RunningOp outer_;
  /// On the host, where reading an element must stay free, this only holds the name.
  std::conditional_t<D::is_host, const char*, ProfileScope> profile_;
};

}  // namespace weft::detail
