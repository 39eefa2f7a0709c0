#pragma once

// A thread's pending statements with their buffers, and the evaluation of as many as are needed.

#include <algorithm>
#include <bitset>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "weft/cpu/runtime/float_mode.hpp"
#include "weft/cpu/runtime/serial_scope.hpp"
#include "weft/lazy/held_buffers.hpp"
#include "weft/lazy/tape_writer.hpp"

#if !defined(WEFT_COMPILED)
#include "weft/lazy/evaluate.hpp"
#endif

namespace weft::detail::lazy::inline WEFT_ISA {

/// The `pending_in` of a buffer whose statements were cut short by an error.
inline constexpr char lost = 0;

/// Where a kernel runs, and the settings of a thread that change what it does.
struct Mode {
  bool operator==(const Mode&) const = default;

  StreamId stream;
  FloatMode floats{};
  bool is_serial = SerialScope::is_active();
};

class Pending {
 public:
  using BufferSet = std::bitset<buffer_numbers>;
  using StatementSet = std::bitset<most_statements>;

  Pending() {}  // NOLINT(modernize-use-equals-default): that would zero several KiB.

  [[nodiscard]] std::size_t size() const { return tape.statements().size(); }

  /// The number of statements up to the last that writes a buffer, or that uses it at all.
  [[nodiscard]] std::size_t end_of_uses(std::uint32_t buffer, bool counts_reads) const {
    std::size_t end = size();
    for (; end > 0; --end) {
      const Statement& statement = tape.statements()[end - 1];
      if (tape.output_of(statement).buffer == buffer || (counts_reads && reads(statement, buffer)))
        break;
    }
    return end;
  }

  /// Notes that a statement uses its buffers.
  void mark(const Statement& statement) {
    for (const Place& input : tape.inputs_of(statement)) {
      if (input.buffer > constants_buffer) buffers[input.buffer].is_used = true;
    }
    if (const std::uint32_t out = tape.output_of(statement).buffer; out > constants_buffer)
      buffers[out].is_used = buffers[out].is_written = true;
  }

  /// Evaluates the first `count` statements. The `expiring` buffers are temporaries that are still
  /// alive, so their statements stay on the tape where they can, and are not stored.
  WEFT_NOINLINE void evaluate(std::size_t count, const char* cause,
                              const BufferSet& expiring = {}) {
    // Another thread may drop a tensor at any time, so each buffer is looked at once.
    BufferSet dead;
    for (std::size_t i = 0; i < buffers.all().size(); ++i)
      dead[i] = buffers.all()[i].header != nullptr && buffers.all()[i].is_dead();
    BufferSet unstored = dead;
    StatementSet kept;
    for (std::uint32_t buffer = 0; expiring.any() && count == size() && buffer < expiring.size();
         ++buffer) {
      if (expiring[buffer] && try_keep(buffer, dead, kept)) unstored.set(buffer);
    }
    struct Cleanup {
      ~Cleanup() { has_run ? self.retire(count, kept) : self.abandon(); }

      Pending& self;
      std::size_t count;
      const StatementSet& kept;
      bool has_run = false;
    } cleanup{*this, count, kept};
    if (count > 0) run(count, cause, unstored);
    cleanup.has_run = true;
  }

  /// Starts an empty tape. A plan may hold generated code, which another mode may rule out.
  void start_tape(const Mode& wanted) {
    if (mode != wanted) plans_ = Buffer();
    mode = wanted;
  }

  TapeWriter tape;
  HeldBuffers buffers;
  /// The mode in which all the statements were recorded.
  std::optional<Mode> mode;

 private:
  [[nodiscard]] bool reads(const Statement& statement, std::uint32_t buffer) const {
    return std::ranges::any_of(tape.inputs_of(statement),
                               [&](const Place& input) { return input.buffer == buffer; });
  }

  bool can_be_read_again(std::uint32_t input, const BufferSet& overwritten) {
    return input != foreign_buffer && !overwritten[input] && !buffers[input].is_new;
  }

  /// Adds to `kept` the statements that make a buffer, if they would give the same elements when
  /// they are run again after all the others.
  bool try_keep(std::uint32_t buffer, const BufferSet& dead, StatementSet& kept) {
    StatementSet chain;
    BufferSet wanted;
    BufferSet overwritten;
    wanted.set(buffer);
    for (std::size_t i = size(); wanted.any() && i-- > 0;) {
      const Statement& statement = tape.statements()[i];
      const std::uint32_t out = tape.output_of(statement).buffer;
      if (!wanted[out]) {
        overwritten.set(out);
        continue;
      }
      if (overwritten[out] || kept[i]) return false;
      chain.set(i);
      if (statement.clears_buffer) wanted.reset(out);
      for (const Place& input : tape.inputs_of(statement)) {
        if (input.buffer == constants_buffer) continue;
        if (!can_be_read_again(input.buffer, overwritten)) return false;
        if (input.buffer == buffer || (buffers[input.buffer].is_written && dead[input.buffer]))
          wanted.set(input.buffer);
      }
    }
    if (wanted.none()) kept |= chain;
    return wanted.none();
  }

  void run(std::size_t count, const char* cause, const BufferSet& unstored) {
    std::array<BufferState, buffer_numbers> states;
    states[foreign_buffer] = {nullptr, true};
    states[constants_buffer] = {tape.constants(), false};
    const auto held = buffers.all();
    for (std::size_t i = constants_buffer + 1; i < held.size(); ++i) {
      if (held[i].header == nullptr) {
        states[i] = {};
      } else {
        states[i] = {static_cast<std::byte*>(held[i].header->data),
                     !held[i].is_new && !unstored[i]};
      }
    }
    for (std::size_t i = size(); i-- > count;) {
      const Statement& later = tape.statements()[i];
      bool& is_needed = states[tape.output_of(later).buffer].is_needed;
      if (!is_needed) continue;
      is_needed = !later.clears_buffer;
      for (const Place& input : tape.inputs_of(later)) states[input.buffer].is_needed = true;
    }
    if (profiler != nullptr) profiler->note_evaluation(cause, count);
    const Tape part = tape.tape(count, std::span(states).first(held.size()));
    if (mode->stream.is_on_gpu()) return accelerator->evaluate(mode->stream, part);

    struct InMode {
      explicit InMode(const Mode& wanted) : recorded(wanted.floats) {
        recorded.replace(own);
        if (wanted.is_serial) serial.emplace();
      }
      ~InMode() { own.replace(recorded); }

      FloatMode own;
      FloatMode recorded;
      std::optional<SerialScope> serial;
    } const in_mode(*mode);
#if defined(WEFT_COMPILED)
    library::evaluate(part, plans_);
#else
    lazy::evaluate(part, plans_);
#endif
  }

  /// Drops the statements that have run, and the buffers that only those used.
  void retire(std::size_t count, const StatementSet& kept) noexcept {
    tape.remove_if([&](std::size_t i) { return i < count && !kept[i]; });
    for (Held& held : buffers.all()) held.is_used = held.is_written = false;
    for (const Statement& statement : tape.statements()) mark(statement);
    for (const Held& held : buffers.all()) {
      if (held.header != nullptr && !held.is_written && !(held.is_new && held.is_used))
        clear_pending(held, nullptr);
    }
    buffers.release_unused();
  }

  /// Drops all the statements. What they had still to write can never be read.
  void abandon() noexcept {
    for (Held& held : buffers.all()) {
      if (held.header != nullptr)
        clear_pending(held, held.is_written && !held.is_new ? &lost : nullptr);
      held.is_used = false;
    }
    tape.remove_if([](std::size_t /*number*/) { return true; });
    buffers.release_unused();
  }

  /// A buffer that is only read may be held by other threads too, and its header is left alone.
  static void clear_pending(const Held& held, const void* state) {
    if (held.header->is_pending()) held.header->pending_in.store(state, std::memory_order_release);
  }

  Buffer plans_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
