#pragma once

// Which kernels wait, and for how long. docs/architecture.md gives the rules.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "weft/backend/allocation_ban.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/lazy/scope.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Recorder final : public Scope {
  using Operands = std::span<const RawOperand>;

 public:
  // NOLINTNEXTLINE(modernize-use-equals-default): that would zero several KiB.
  WEFT_HOST_INLINE Recorder() {}

  bool defer_copy(Operands operands) override {
    return offer(operands.back().layout->shape(), operands, true, [] {});
  }

  bool defer(const MapKernel& kernel, Operands operands) override {
    return offer(operands.back().layout->shape(), operands, kernel.pure != nullptr,
                 [&] { pending_->tape.add_steps(kernel, operands); });
  }

  bool defer(const ReduceKernel& kernel, const Shape& shape, Operands operands) override {
    return offer(shape, operands, kernel.reduction_bytes > 0,
                 [&] { pending_->tape.add_steps(kernel, operands); });
  }

  bool defer(const library::Program& program, const Shape& shape, Operands operands) override {
    const bool is_pure = std::ranges::all_of(program.steps, [](const library::Step& step) {
      return step.loop == nullptr || step.loop->pure != nullptr;
    });
    return offer(shape, operands, is_pure, [&] { pending_->tape.add_steps(program, operands); });
  }

  bool defer(const StreamId& stream, const QueuedKernel& kernel, const void* work,
             const Shape& shape, Operands operands) override {
    return offer_to_tape(stream, shape, operands, true,
                         [&] { pending_->tape.add_steps(kernel, work, operands); });
  }

  bool may_wait_on(const StreamId& stream, Operands operands) override {
    const Session session(*this);
    return std::ranges::all_of(operands, [&](const RawOperand& operand) {
      return home_of(operand, stream).header != nullptr;
    });
  }

  Buffer allocate(std::size_t bytes) override {
    if (!is_large(static_cast<std::int64_t>(bytes)) && (!has_work || depth == 0))
      return allocate_block(bytes);
    const Session session(*this);
    Held* const dead = buffers().find_dead(bytes);
    if (dead != nullptr && depth > 0) return reuse(*dead);
    if (dead != nullptr || !buffers().has_room(1) || buffers().holds_too_much()) free_the_dead();
    Buffer buffer = allocate_block(bytes);
    if (depth > 0) note_new(buffers()[hold(*header_of(buffer))]);
    return buffer;
  }

  Buffer allocate(const StreamId& stream, std::size_t bytes, FunctionRef<Buffer()> fresh) override {
    const Session session(*this);
    if (Held* const dead = buffers().find_dead(stream, bytes)) return reuse(*dead);
    if (!buffers().has_room(1) || buffers().dead_bytes() > accelerator->spare_bytes(stream))
      free_the_dead();
    Buffer buffer = allocate_or_make_room(fresh);
    header_of(buffer)->bytes = bytes;
    Held& held = buffers()[hold(*header_of(buffer))];
    note_new(held);
    held.stream = stream.handle;
    held.capture = stream.capture;
    return buffer;
  }

 private:
  void note_new(Held& held) const {
    held.is_new = true;
    held.allocated_by = held.used_by = serial;
  }

  Buffer reuse(Held& dead) {
    dead.header->unmark();
    dead.header->add_owner();
    mark_pending(*dead.header);
    note_new(dead);
    return Buffer(dead.header);
  }

  void free_the_dead() { pending_->evaluate(pending_->size(), "the bound on memory"); }

  /// A GPU that seems full may have room once the tape has let go of its dead buffers.
  Buffer allocate_or_make_room(FunctionRef<Buffer()> fresh) {
#if defined(__cpp_exceptions)
    try {
      if (buffers().dead_bytes() > 0) return fresh();
    } catch (const DeviceError&) {
      free_the_dead();
    }
#endif
    return fresh();
  }

  static bool is_large(std::int64_t bytes) {
    return bytes >= least_recorded_bytes.load(std::memory_order_relaxed);
  }

  static std::int64_t widest_of(Operands operands) {
    return std::ranges::max(operands, {}, &RawOperand::element_size).element_size;
  }

  /// Where an operand lies: in a buffer that is held, or else in one that could be, or in neither.
  struct Home {
    std::uint32_t number;
    BufferHeader* header;
  };

  Home home_of(const RawOperand& operand, const StreamId& stream) {
    const auto has_it = [&](const BufferHeader& header) { return lies_in(operand.data, header); };
    if (const std::uint32_t number = buffers().find_if(has_it); number != HeldBuffers::absent)
      return {number, buffers()[number].header};
    for (const Argument& argument : std::span(arguments).first(argument_count)) {
      BufferHeader* const header = header_of(*argument.buffer);
      if (header != nullptr && has_it(*header) &&
          (stream.is_private || !may_change_unseen(*header)))
        return {HeldBuffers::absent, header};
    }
    return {HeldBuffers::absent, nullptr};
  }

  template <class AddSteps>
  bool offer(const Shape& shape, Operands operands, bool is_pure, AddSteps add_steps) {
    if (!has_work && !is_large(saturated_count(shape) * widest_of(operands))) return false;
    return offer_to_tape({}, shape, operands, is_pure, add_steps);
  }

  WEFT_NOINLINE bool offer_to_tape(const StreamId& stream, const Shape& shape, Operands operands,
                                   bool is_pure, FunctionRef<void()> add_steps) {
    const Session session(*this);
    const auto axes = std::ranges::count_if(shape, [](std::int64_t size) { return size != 1; });
    if (!is_pure || operands.size() > most_operands || axes > most_axes) return refuse();
    // A loop that was warmed up inside this `lazily` has not stocked the cache for its longer
    // tapes.
    if (AllocationBan::current().is_on() && !began_in_ban_) return refuse();
    if (!buffers().has_room(operands.size())) return refuse();

    std::array<Home, most_operands> homes;
    bool depends = false;
    bool is_foreign = false;
    std::int64_t element_bytes = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      homes[i] = home_of(operands[i], stream);
      is_foreign |= homes[i].header == nullptr;
      // Another thread's evaluation may have failed since the op began.
      if (homes[i].header != nullptr) require_value(*homes[i].header, running_op());
      element_bytes += operands[i].element_size;
      if (homes[i].number == HeldBuffers::absent) continue;
      const Held& held = buffers()[homes[i].number];
      depends |= i + 1 == operands.size() ? held.is_used : held.is_written;
    }
    const std::int64_t count = saturated_count(shape);
    if (!depends && (is_foreign || !(stream.is_on_gpu() || is_large(count * widest_of(operands)))))
      return let_pass(homes[operands.size() - 1]);
    const Mode mode{stream};
    if (pending_->size() == 0) {
      credit_ = 0;
      pending_->start_tape(mode);
    }
    // The masks in a chain of doubles are no small ops, though they have fewer bytes.
    credit_ += stream.is_on_gpu()                  ? small_op_bytes
               : is_large(count * size_of<double>) ? count * element_bytes
                                                   : -small_op_bytes;
    if (credit_ < 0 || *pending_->mode != mode) return refuse();

    record(shape, operands, homes, add_steps);
    // Memory that weft does not own may change or go as soon as the op returns.
    if (is_foreign)
      pending_->evaluate(pending_->size(), running_op(),
                         expiring_buffers(homes[operands.size() - 1].header));
    if (pending_->size() == most_statements) make_room();
    return true;
  }

  /// Evaluates everything, so that the caller can run its kernel.
  bool refuse() {
    pending_->evaluate(pending_->size(), running_op());
    return false;
  }

  /// Lets the caller run a kernel that no statement has to do with. A tape that such kernels keep
  /// passing is evaluated, since each pays to be checked against it.
  bool let_pass(Home out) {
    if (out.number != HeldBuffers::absent) buffers()[out.number].is_new = false;
    credit_ -= passing_op_bytes;
    return pending_->size() == 0 || credit_ < 0 ? refuse() : false;
  }

  /// Evaluates most of a full tape. Whole rounds of a loop leave a next tape that has the same
  /// plan. Otherwise the cut follows a write in place, after which few temporaries are alive.
  void make_room() {
    std::size_t end = most_statements - 1;
    if (const std::size_t period = pending_->tape.period()) {
      end -= end % period;
    } else {
      while (end > most_statements / 2 && pending_->tape.statements()[end - 1].builds_result) --end;
    }
    pending_->evaluate(end, "the bound on ops");
  }

  void record(const Shape& shape, Operands operands, std::array<Home, most_operands>& homes,
              FunctionRef<void()> add_steps) {
    Statement& draft = pending_->tape.begin(running_op(), shape, operands.size() - 1);
    for (std::size_t i = 0; i < operands.size(); ++i) {
      auto& [number, header] = homes[i];
      if (header != nullptr && number == HeldBuffers::absent) number = buffers().find(*header);
      if (header != nullptr && number == HeldBuffers::absent) number = hold(*header);
      const void* const start = header != nullptr ? header->data : nullptr;
      pending_->tape.add_place(shape, operands[i], number,
                               reinterpret_cast<std::intptr_t>(operands[i].data) -
                                   reinterpret_cast<std::intptr_t>(start));
      if (header != nullptr) buffers()[number].used_by = serial;
    }
    add_steps();
    const Home out = homes[operands.size() - 1];
    if (out.header != nullptr) {
      const Layout& layout = *operands.back().layout;
      const auto bytes = static_cast<std::size_t>(layout.size() * operands.back().element_size);
      draft.clears_buffer = buffers()[out.number].is_new || bytes == out.header->bytes;
      draft.builds_result = buffers()[out.number].allocated_by == serial;
    }
    pending_->mark(pending_->tape.commit());
    if (out.header == nullptr) return;
    buffers()[out.number].is_new = false;
    mark_pending(*out.header);
  }

  bool began_in_ban_ = AllocationBan::current().is_on();
  /// The traffic of the large statements on the tape, less what the small ops have cost.
  std::int64_t credit_ = 0;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
