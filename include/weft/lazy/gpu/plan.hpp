#pragma once

// The launches for a GPU's tape. A plan holds no tensor's address and no scalar, only where to find
// them, so it serves every tape of the same structure.

#include <algorithm>
#include <array>
#include <chrono>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "weft/backend/op_call.hpp"
#include "weft/cpu/runtime/profile_name.hpp"
#include "weft/lazy/arena.hpp"
#include "weft/lazy/raw_operands.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The number of the memory in which a split reduction leaves its partial totals.
inline constexpr auto scratch_buffer = static_cast<std::uint32_t>(buffer_numbers);

/// An argument that each run sets anew: an address in a buffer, or the value of `size` bytes that
/// lies in the constants.
struct Relocation {
  std::size_t argument;
  std::uint32_t buffer;
  std::uint32_t size;
  std::int64_t offset;
};

/// Bytes of the constants that a plan has relied on. They must be equal to those at `twin`, or if
/// that is their own offset, be as they were.
struct Guard {
  std::int64_t offset;
  std::int64_t twin;
  std::size_t size;
};

struct GeneratedLaunch {
  /// The tokens of a `KernelText`, which defines a kernel named `fused`.
  std::span<const std::uint64_t> text;
  std::span<std::uint64_t> arguments;
  std::span<const Relocation> relocations;
  std::int64_t blocks;
  int threads;
};

struct CompiledLaunch {
  const QueuedKernel* kernel;
  /// Where the kernel's work lies in the constants.
  std::int64_t work;
  Domain domain;
  std::span<const Place> places;
};

struct Launch {
  /// The launch is the generated one if this has no kernel.
  CompiledLaunch compiled;
  GeneratedLaunch generated;
  /// Under a profile, the first launch of a chain has its name and its traffic.
  const ProfileName* name = nullptr;
  std::size_t bytes = 0;
};

/// The part of an evaluation that calls CUDA.
class Launcher {
 public:
  /// Device memory that lasts as long as this object.
  virtual std::byte* scratch(std::size_t bytes) = 0;
  /// Queues a kernel. The `later` launches may have others to compile beside it.
  virtual void launch(const GeneratedLaunch& kernel, std::span<const Launch> later) = 0;

 protected:
  ~Launcher() = default;
};

/// All that a plan depends on, but for its guards.
inline CachedVector<std::int64_t> structure_of(const Tape& tape) {
  constexpr std::uintptr_t widest_load = 16;
  constexpr std::size_t usual_words = 24;
  CachedVector<std::int64_t> words;
  words.reserve(usual_words * tape.statements.size() + tape.buffers.size());
  const auto add = [&](auto... numbers) {
    (words.push_back(static_cast<std::int64_t>(numbers)), ...);
  };
  add(tape.buffers.size());
  for (const BufferState& buffer : tape.buffers.subspan(constants_buffer + 1))
    add(reinterpret_cast<std::uintptr_t>(buffer.start) % widest_load * 2 +
        (buffer.is_needed ? 1 : 0));
  for (const Statement& statement : tape.statements) {
    const std::size_t rank = statement.domain.rank;
    add(reinterpret_cast<std::uintptr_t>(statement.queued),
        reinterpret_cast<std::uintptr_t>(statement.op), rank, statement.clears_buffer,
        statement.builds_result, statement.steps > 0 ? tape.steps[statement.first_step].state : 0);
    for (std::size_t axis = 0; axis < rank; ++axis) add(statement.domain.sizes[axis]);
    for (const Place& place : tape.places.subspan(statement.first_place, statement.inputs + 1)) {
      add(place.buffer, place.offset);
      for (std::size_t axis = 0; axis < rank; ++axis) add(place.steps[axis]);
    }
  }
  return words;
}

struct GpuPlan {
  /// Whether the guards hold for a tape of the plan's structure.
  [[nodiscard]] bool suits(const Tape& tape) const {
    const std::byte* const now = tape.buffers[constants_buffer].start;
    return std::ranges::all_of(guards, [&](const Guard& guard) {
      const std::byte* const other = guard.twin == guard.offset ? constants.data() : now;
      return std::memcmp(now + guard.offset, other + guard.twin, guard.size) == 0;
    });
  }

  void run(const StreamId& stream, const Tape& tape, Launcher& launcher) {
    using Clock = std::chrono::steady_clock;
    std::array<std::byte*, scratch_buffer + 1> starts;
    std::ranges::transform(tape.buffers, starts.begin(), &BufferState::start);
    starts[scratch_buffer] = scratch_bytes > 0 ? launcher.scratch(scratch_bytes) : nullptr;
    for (std::size_t i = 0; i < launches.size(); ++i) {
      const Launch& launch = launches[i];
      const auto start = launch.name != nullptr ? Clock::now() : Clock::time_point{};
      if (launch.compiled.kernel != nullptr) {
        run_compiled(stream, launch.compiled, starts.data());
      } else {
        relocate(launch.generated, starts.data());
        launcher.launch(launch.generated, std::span(launches).subspan(i + 1));
      }
      // The time is the host's, as for any op that only queues its work.
      if (launch.name != nullptr && tape.profiler != nullptr)
        tape.profiler->note_group(launch.name->data(), launch.bytes,
                                  std::chrono::nanoseconds(Clock::now() - start).count());
    }
  }

  CachedVector<std::int64_t> structure;
  CachedVector<Guard> guards;
  /// The constants of the tape that the plan was made for.
  std::span<const std::byte> constants;
  CachedVector<Launch> launches;
  std::size_t scratch_bytes = 0;
  Arena arena;

 private:
  static void run_compiled(const StreamId& stream, const CompiledLaunch& launch, Starts starts) {
    RawOperands operands;
    for (const Place& place : launch.places)
      operands.add(address_in(starts, place.buffer, place.offset), place, launch.domain);
    launch.kernel->launch(starts[constants_buffer] + launch.work, stream, shape_of(launch.domain),
                          operands.all());
  }

  static void relocate(const GeneratedLaunch& launch, Starts starts) {
    for (const auto& [argument, buffer, size, offset] : launch.relocations) {
      const std::byte* const address = address_in(starts, buffer, offset);
      if (buffer == constants_buffer) {
        std::memcpy(&launch.arguments[argument], address, size);
      } else {
        launch.arguments[argument] = reinterpret_cast<std::uintptr_t>(address);
      }
    }
  }
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
