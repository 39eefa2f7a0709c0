#pragma once

// What the core knows of `lazily`. Every file has these hooks, so an op joins the recording of its
// thread whether or not its own file includes lazy.hpp. docs/architecture.md explains them.

#include <array>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/backend/accelerator.hpp"
#include "weft/core/function_ref.hpp"

namespace weft {
struct Cpu;
}

namespace weft::detail {

/// Whether a device offers its kernels to a recording.
template <class D>
concept Recordable = std::is_same_v<D, Cpu> || HasStreams<D>;

struct MapKernel;
struct ReduceKernel;
namespace library {
struct Program;
}

/// An op whose operands are all smaller ends sooner than it could be recorded and planned.
inline constinit std::atomic<std::int64_t> least_recorded_bytes{std::int64_t{1} << 16};

inline constexpr std::int64_t nothing_watched = INT64_MAX;

/// The size of operand from which an op announces itself, to the profile or to a recording. Below
/// it, an op inside `lazily` runs the very instructions that it would outside.
inline constinit std::atomic<std::int64_t> least_watched_bytes{nothing_watched};

/// The kernels that a thread has put off.
class Recording {
 public:
  /// A tensor argument of a running op.
  struct Argument {
    const Buffer* buffer;
    bool is_moved_in;
  };

  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// The calling thread's variable, which is null outside `lazily` and while a kernel runs at once.
  WEFT_HOST_INLINE static Recording*& slot() {
    static constinit thread_local Recording* recording = nullptr;
    return recording;
  }

  /// Whether any thread may have a recording. In a shared library a thread's variable costs a call,
  /// which this test spares a program that never records.
  WEFT_HOST_INLINE static bool may_exist() {
    return least_watched_bytes.load(std::memory_order_relaxed) != nothing_watched;
  }

  /// The recording that kernels and allocations must be offered to, or null.
  WEFT_HOST_INLINE static Recording* active() { return may_exist() ? find_active() : nullptr; }

  /// The same for a GPU, whose kernels wait only if there is an accelerator to evaluate them.
  WEFT_NOINLINE static Recording* active_on_gpu() {
    Recording* const recording = active();
    return recording != nullptr && accelerator != nullptr && accelerator->is_enabled() ? recording
                                                                                       : nullptr;
  }

  // Each `defer` takes a kernel's inputs and then its output. On false, the caller runs the kernel
  // itself, and all that the kernel depends on has been evaluated.

  virtual bool defer_copy(std::span<const RawOperand> operands) = 0;
  virtual bool defer(const MapKernel& kernel, std::span<const RawOperand> operands) = 0;
  virtual bool defer(const ReduceKernel& kernel, const Shape& shape,
                     std::span<const RawOperand> operands) = 0;
  virtual bool defer(const library::Program& program, const Shape& shape,
                     std::span<const RawOperand> operands) = 0;
  virtual bool defer(const StreamId& stream, const QueuedKernel& kernel, const void* work,
                     const Shape& shape, std::span<const RawOperand> operands) = 0;

  /// Whether all the operands lie in memory on which kernels may be left to wait.
  virtual bool may_wait_on(const StreamId& stream, std::span<const RawOperand> operands) = 0;

  /// The memory for a new tensor, which may be that of a pending one that has died.
  virtual Buffer allocate(std::size_t bytes) = 0;
  virtual Buffer allocate(const StreamId& stream, std::size_t bytes,
                          FunctionRef<Buffer()> fresh) = 0;

  /// Whether the recording is one of a buffer's owners.
  virtual bool holds(const BufferHeader& header) = 0;

  /// Runs all the pending kernels, for the op that is running.
  virtual void evaluate() = 0;

  /// Runs the pending kernels that write the buffer in which an `element` lies, if there are any.
  virtual void evaluate_for(const void* element, const char* op) = 0;

  /// Runs the pending kernels that use a buffer, and lets go of it, so that the host may write.
  virtual void release(const BufferHeader& header, const char* op) = 0;

  static constexpr std::size_t most_arguments = 64;

  /// How many announced ops are running, and the name and the serial number of the outermost.
  int depth = 0;
  const char* op = nullptr;
  std::uint64_t serial = 0;
  /// Whether the recording may own buffers.
  bool has_work = false;
  /// The arguments of those ops. A kernel gets only addresses, and any memory that is not found
  /// here or in the recording is taken for a user's, which may change unseen.
  std::size_t argument_count = 0;
  std::array<Argument, most_arguments> arguments;

 protected:
  WEFT_TAGGED Recording() {}  // NOLINT(modernize-use-equals-default): that would zero `arguments`.
  ~Recording() = default;

 private:
  WEFT_NOINLINE static Recording* find_active() noexcept {
    Recording* const recording = slot();
    return recording != nullptr && (recording->depth > 0 || recording->has_work) ? recording
                                                                                 : nullptr;
  }
};

/// The memory for a tensor, or for the values that an op's kernels pass to one another.
template <class D>
WEFT_HOST_INLINE Buffer allocate_for_kernels(const D& device, std::size_t bytes) {
  if constexpr (std::is_same_v<D, Cpu>) {
    if (Recording* const recording = Recording::active()) [[unlikely]]
      return recording->allocate(bytes);
  } else if constexpr (HasStreams<D>) {
    if (Recording* const recording = Recording::active_on_gpu();
        recording != nullptr && recording->depth > 0)
      return recording->allocate(stream_id_of(device), bytes,
                                 [&] { return device.allocate(bytes); });
  }
  return device.allocate(bytes);
}

/// Makes a buffer's elements ready for the host to read.
WEFT_HOST_INLINE void settle(const Buffer& buffer, const char* op) {
  BufferHeader* const header = header_of(buffer);
  if (header != nullptr && header->is_pending()) [[unlikely]]
    header->settle(*header, op);
}

/// The same for a tensor that may have no buffer, as inside an op. Then only the address of an
/// `element` tells what it waits for.
WEFT_NOINLINE inline void settle(const Buffer& buffer, const void* element, const char* op) {
  if (header_of(buffer) != nullptr) return settle(buffer, op);
  if (Recording* const recording = Recording::active()) recording->evaluate_for(element, op);
}

/// Whether the calling thread's recording is one of a buffer's owners. That owner orders its
/// kernels with the thread's later writes, so it gives no cause for a copy on write.
WEFT_NOINLINE inline bool is_held_by_recording(const BufferHeader& header) {
  Recording* const recording = Recording::active();
  return recording != nullptr && recording->holds(header);
}

/// A scope for work that touches elements by itself. All that is pending is evaluated first, and
/// the ops inside are eager.
class Eagerly {
 public:
  WEFT_HOST_INLINE Eagerly() : paused_(Recording::may_exist() ? pause() : nullptr) {}
  Eagerly(const Eagerly&) = delete;
  Eagerly& operator=(const Eagerly&) = delete;
  WEFT_HOST_INLINE ~Eagerly() {
    if (paused_ != nullptr) [[unlikely]]
      Recording::slot() = paused_;
  }

 private:
  WEFT_NOINLINE static Recording* pause() {
    Recording* const recording = Recording::slot();
    if (recording != nullptr && recording->has_work) recording->evaluate();
    return std::exchange(Recording::slot(), nullptr);
  }

  Recording* paused_;
};

}  // namespace weft::detail
