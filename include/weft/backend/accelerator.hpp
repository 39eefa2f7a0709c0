#pragma once

// What a recording knows of a GPU. No type here needs CUDA, so a `lazily` in any file can put off
// the kernels of functions that nvcc has compiled.

#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/raw_operand.hpp"

namespace weft::detail {

class CallTape;
enum class LaneId : std::uint32_t;
namespace lazy {
struct Tape;
}

/// The stream that kernels are queued on. The default value stands for the CPU.
struct StreamId {
  friend bool operator==(const StreamId&, const StreamId&) = default;

  [[nodiscard]] bool is_on_gpu() const { return ordinal >= 0; }

  int ordinal = -1;
  void* handle = nullptr;
  /// The id of the capture that the stream is in, or 0.
  std::uint64_t capture = 0;
  /// Whether only weft can queue work there, so that no view is written between two ops.
  bool is_private = false;
};

template <class D>
concept HasStreams = requires(const D& device) {
  stream_id_of(device);
};

/// A GPU's `copy`, `map` or `reduce` with its types erased. Its `work` is a formula or a reduction.
struct QueuedKernel {
  /// The work of a `fill` is the bytes of one element.
  enum class Kind { copy, fill, map, reduce };

  Kind kind;
  std::size_t work_bytes;
  /// The `cost` of the slowest op, and about how many additions take as long as all the ops.
  std::int64_t cost;
  std::int64_t effort;
  /// Queues the kernel that eager code runs. The operands are the inputs and then the output.
  void (*launch)(const void* work, const StreamId& stream, const Shape& shape,
                 std::span<const RawOperand> operands);
  /// Writes the ops of a `map` or a `reduce` to a tape, and returns the result.
  LaneId (*trace)(const void* work, CallTape& tape, const LaneId* inputs);
};

/// The evaluator of the tapes that hold a GPU's kernels.
class Accelerator {
 public:
  [[nodiscard]] virtual bool is_enabled() const = 0;
  /// Whether eager code could have got a dead buffer's memory for a new tensor on the stream.
  [[nodiscard]] virtual bool may_reuse(const StreamId& stream, const BufferHeader& dead) const = 0;
  /// The most bytes of dead buffers that a tape may keep from the stream's GPU.
  [[nodiscard]] virtual std::size_t spare_bytes(const StreamId& stream) const = 0;
  virtual void evaluate(const StreamId& stream, const lazy::Tape& tape) const = 0;

 protected:
  ~Accelerator() = default;
};

/// Null unless nvcc has compiled a file that includes lazy.hpp, which sets this as the program
/// starts.
inline constinit const Accelerator* accelerator = nullptr;

}  // namespace weft::detail
