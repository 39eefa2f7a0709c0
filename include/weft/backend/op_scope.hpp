#pragma once

// The op that this thread is in, for a device that queues its work.

#include <type_traits>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/op_call.hpp"

namespace weft::detail {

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
  explicit OpScope(const char* op, BadIndex bad_index = BadIndex::reported) : call_(op) {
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
  std::conditional_t<D::is_host, const char*, OpCall> call_;
};

}  // namespace weft::detail
