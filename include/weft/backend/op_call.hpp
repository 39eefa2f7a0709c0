#pragma once

// The guard that every op starts with, which tells the profile and any recording of the call.

#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "weft/backend/recording.hpp"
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
  /// `cause` has made `lazily` evaluate so many recorded kernels.
  void (*note_evaluation)(const char* cause, std::size_t kernels);
  /// `lazily` has run a group of ops as one loop.
  void (*note_group)(const char* description, std::size_t bytes, std::int64_t nanoseconds);
};

/// Null unless WEFT_PROFILE is set. cpu/runtime/runtime.hpp sets this as the program starts.
inline constinit const Profiler* profiler = nullptr;

/// An argument of an `OpCall` that gives the size of a result, which may exceed any operand's.
struct ResultSize {
  std::int64_t bytes;
};

/// An argument of an `OpCall` for a tensor or a view of which the op uses only a part, so that its
/// size says nothing of the op's.
template <class A>
struct UsedInPart {
  const A& whole;
};

/// The name of an op, and a bit for each of its arguments that was moved in.
struct OpName {
  WEFT_HOST_INLINE constexpr OpName(const char* name, std::uint64_t moved = 0)
      : text(name), moved_in(moved) {}

  const char* text;
  std::uint64_t moved_in;
};

/// The `OpName::moved_in` for arguments of deduced types `As`.
template <class... As>
inline constexpr std::uint64_t moved_in = 0;
template <class A, class... Rest>
inline constexpr std::uint64_t moved_in<A, Rest...> =
    (std::is_reference_v<A> || std::is_const_v<A> ? 0U : 1U) | moved_in<Rest...> << 1U;

template <class A>
concept HasLayout = requires(const A& a) {
  a.layout();
  typename A::device_type;
};

template <class A>
concept RecordableTensor = Recordable<typename A::device_type> && requires(const A& a) {
  buffer_of(a);
};

/// Even a small op on a GPU is worth recording, since that may save a launch.
inline constexpr std::int64_t weight_on_gpu = nothing_watched / 2;

/// An operand's claim to attention: its bytes, or more than any size if its elements are pending.
template <class A>
WEFT_HOST_INLINE std::int64_t weight_of([[maybe_unused]] const A& operand) {
  std::int64_t weight = 0;
  if constexpr (HasLayout<A>) {
    weight = operand.layout().size() * std::int64_t{sizeof(typename A::value_type)};
    if constexpr (HasStreams<typename A::device_type>) weight = weight_on_gpu;
    if constexpr (RecordableTensor<A>) {
      const BufferHeader* const header = header_of(buffer_of(operand));
      if (header != nullptr && header->is_pending()) weight = nothing_watched;
    }
  } else if constexpr (requires { std::begin(operand)->layout(); }) {
    for (const auto& each : operand) weight |= weight_of(each);
  } else if constexpr (std::is_same_v<A, ResultSize>) {
    weight = operand.bytes;
  }
  return weight;
}

template <class A>
WEFT_HOST_INLINE std::int64_t weight_of(const UsedInPart<A>& operand) {
  const std::int64_t weight = weight_of(operand.whole);
  return weight >= weight_on_gpu ? weight : 0;
}

/// Counts its own lifetime as one call of `op` in the profile, unless an outer op is counting it.
/// Operands that another thread has left pending are evaluated, and inside `lazily` the recording
/// learns of their buffers. Most ops have one in their `LetGoOnReturn`.
class OpCall {
 public:
  template <class... Operands>
  WEFT_HOST_INLINE explicit OpCall(OpName op, const Operands&... operands) {
    if ((weight_of(operands) | ... | 0) >= least_watched_bytes.load(std::memory_order_relaxed))
        [[unlikely]]
      announce(op, operands...);
  }
  OpCall(const OpCall&) = delete;
  OpCall& operator=(const OpCall&) = delete;
  WEFT_HOST_INLINE ~OpCall() {
    if (is_announced_) [[unlikely]]
      end();
  }

 private:
  /// What has been gathered from the operands so far.
  struct Tally {
    WEFT_NOINLINE explicit Tally(OpName name) noexcept
        : op(name.text),
          recording(Recording::slot()),
          arguments(recording != nullptr ? recording->argument_count : 0),
          moved(name.moved_in) {}

    const char* op;
    Recording* recording;
    std::size_t arguments;
    std::uint64_t moved;
    std::size_t bytes = 0;
    std::int64_t weight = 0;
  };

  template <class... Operands>
  WEFT_NOINLINE void announce(OpName op, const Operands&... operands) {
    Tally tally(op);
    (count(tally, operands), ...);
    begin(tally);
  }

  template <class A>
  WEFT_NOINLINE static void count(Tally& tally, const A& operand) {
    add_elements(tally, operand);
    tally.weight |= weight_of(operand);
    tally.moved >>= 1U;
  }

  template <class A>
  WEFT_HOST_INLINE static void add_elements([[maybe_unused]] Tally& tally,
                                            [[maybe_unused]] const A& operand) {
    if constexpr (HasLayout<A>) {
      tally.bytes +=
          static_cast<std::size_t>(operand.layout().size()) * sizeof(typename A::value_type);
      if constexpr (RecordableTensor<A>) add_buffer(tally, buffer_of(operand));
    } else if constexpr (requires { std::begin(operand)->layout(); }) {
      for (const auto& each : operand) add_elements(tally, each);
    }
  }

  template <class A>
  WEFT_HOST_INLINE static void add_elements([[maybe_unused]] Tally& tally,
                                            [[maybe_unused]] const UsedInPart<A>& operand) {
    if constexpr (RecordableTensor<A>) add_buffer(tally, buffer_of(operand.whole));
  }

  WEFT_NOINLINE static void add_buffer(Tally& tally, const Buffer& buffer) {
    const BufferHeader* const header = header_of(buffer);
    if (header == nullptr) return;
    if (header->lender != nullptr) return add_buffer(tally, *header->lender);
    if (header->pending_in.load(std::memory_order_acquire) != tally.recording)
      settle(buffer, tally.op);
    if (tally.recording != nullptr && tally.arguments < Recording::most_arguments)
      tally.recording->arguments[tally.arguments++] = {&buffer, (tally.moved & 1U) != 0};
  }

  WEFT_NOINLINE void begin(const Tally& tally) {
    is_announced_ = true;
    is_profiled_ = profiler != nullptr && profiler->begin_op(tally.op, tally.bytes);
    // A profile hears of small ops too, and must not change what is recorded.
    const bool is_large = tally.weight >= least_recorded_bytes.load(std::memory_order_relaxed);
    recording_ = is_large ? tally.recording : nullptr;
    if (recording_ == nullptr) return;
    outer_arguments_ = std::exchange(recording_->argument_count, tally.arguments);
    if (recording_->depth++ > 0) return;
    recording_->op = tally.op;
    ++recording_->serial;
  }

  WEFT_NOINLINE void end() const noexcept {
    if (is_profiled_) profiler->end_op();
    if (recording_ == nullptr) return;
    recording_->argument_count = outer_arguments_;
    --recording_->depth;
  }

  bool is_announced_ = false;
  // Only an announced call sets the other members.
  bool is_profiled_;
  Recording* recording_;
  std::size_t outer_arguments_;
};

}  // namespace weft::detail
