#pragma once

// Which kernels wait, and for how long. docs/architecture.md gives the rules.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <mutex>
#include <optional>
#include <span>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/recording.hpp"
#include "weft/cpu/runtime/threads.hpp"
#include "weft/lazy/pending.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

/// The recording of one outermost `lazily`. Another thread may evaluate it, under its mutex.
class Recorder final : public Recording {
  using Operands = std::span<const RawOperand>;
  using Lock = std::lock_guard<std::mutex>;

 public:
  WEFT_HOST_INLINE Recorder() : outer_(slot()) {
    if (outer_ != nullptr) return;
    const std::int64_t least = least_recorded_bytes.load(std::memory_order_relaxed);
    if (least_watched_bytes.load(std::memory_order_relaxed) > least) least_watched_bytes = least;
    slot() = this;
  }

  WEFT_HOST_INLINE ~Recorder() {
    slot() = outer_;
    if (has_held_) close();
  }

  /// Evaluates what is left, once the function has returned.
  WEFT_HOST_INLINE void finish() {
    if (has_work) evaluate_all("the end of lazily");
  }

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

  Buffer allocate(std::size_t bytes) override {
    if (!is_large(static_cast<std::int64_t>(bytes)) && (!has_work || depth == 0))
      return allocate_block(bytes);
    const Session session(*this);
    Held* held = depth > 0 ? buffers().find_dead(bytes) : nullptr;
    Buffer buffer;
    if (held != nullptr) {
      held->header->add_owner();
      buffer = Buffer(held->header);
      mark_pending(*held->header);
    } else {
      if (!buffers().has_room(1) || buffers().holds_too_much() ||
          (depth == 0 && buffers().find_dead(bytes) != nullptr))
        pending_->evaluate(pending_->size(), "the bound on memory");
      buffer = allocate_block(bytes);
      if (depth == 0) return buffer;
      held = &buffers()[hold(*header_of(buffer))];
    }
    // The size is set under the mutex, since another thread's evaluation may look at the header.
    held->header->bytes = bytes;
    held->is_new = true;
    held->allocated_by = held->used_by = serial;
    return buffer;
  }

  bool holds(const BufferHeader& header) override {
    const Session session(*this);
    return buffers().find(header) != HeldBuffers::absent;
  }

  void evaluate() override { evaluate_all(running_op()); }

  void evaluate_for(const void* element, const char* cause) override {
    const Session session(*this);
    const std::uint32_t buffer = buffers().find_if([&](const BufferHeader& header) {
      return header.is_pending() && lies_in(element, header);
    });
    if (buffer != HeldBuffers::absent) evaluate_writers(*buffers()[buffer].header, cause, {});
  }

  void release(const BufferHeader& header, const char* cause) override {
    const Session session(*this);
    if (const std::uint32_t buffer = buffers().find(header); buffer != HeldBuffers::absent)
      pending_->evaluate(pending_->end_of_uses(buffer, /*counts_reads=*/true), cause);
  }

 private:
  /// The recording thread's hold on the mutex, after which it knows whether it `has_work`.
  class Session {
   public:
    explicit Session(Recorder& of) : of_(of), lock_(of.mutex_) {
      if (!of.pending_) of.pending_.emplace();
    }
    ~Session() { of_.has_work = !of_.buffers().is_empty(); }

   private:
    Recorder& of_;
    Lock lock_;
  };

  static bool is_large(std::int64_t bytes) {
    return bytes >= least_recorded_bytes.load(std::memory_order_relaxed);
  }

  static std::int64_t widest_of(Operands operands) {
    return std::ranges::max(operands, {}, &RawOperand::element_size).element_size;
  }

  HeldBuffers& buffers() { return pending_->buffers; }

  [[nodiscard]] const char* running_op() const {
    return depth > 0 ? op : AllocationBan::current().op;
  }

  /// Keeps a recorder alive while another thread evaluates it.
  static std::mutex& visitors() {
    static auto* const mutex = [] {
      const auto unlock = [] { visitors().unlock(); };
      platform::on_fork([] { visitors().lock(); }, unlock, unlock);
      static std::mutex only;
      return &only;
    }();
    return *mutex;
  }

  WEFT_NOINLINE void evaluate_all(const char* cause) {
    const Session session(*this);
    pending_->evaluate(pending_->size(), cause);
  }

  /// Work is left here only if the function has thrown, and that is the error to pass on.
  WEFT_NOINLINE void close() noexcept {
#if defined(__cpp_exceptions)
    try {
      if (has_work) evaluate_all("an exception");
    } catch (...) {  // NOLINT(bugprone-empty-catch): the tensors that were lost throw when read.
    }
#endif
    const Lock no_visitor_is_left(visitors());
  }

  std::uint32_t hold(BufferHeader& header) {
    has_held_ = true;
    return buffers().hold(header);
  }

  void mark_pending(BufferHeader& header) {
    if (header.is_pending()) return;
    header.settle = &settle_buffer;
    header.pending_in.store(static_cast<Recording*>(this), std::memory_order_release);
  }

  static void settle_buffer(BufferHeader& header, const char* cause) {
    const auto recorder_of = [&] {
      const void* const state = header.pending_in.load(std::memory_order_acquire);
      return state == &lost
                 ? nullptr
                 : static_cast<Recorder*>(static_cast<Recording*>(const_cast<void*>(state)));
    };
    if (Recorder* const own = recorder_of(); own != nullptr && own == slot()) {
      const Session session(*own);
      own->evaluate_writers(header, cause, own->ending_buffers(&header));
    } else if (own != nullptr) {
      const Lock visit(visitors());
      if (Recorder* const other = recorder_of()) {
        const Lock lock(other->mutex_);
        other->evaluate_writers(header, "another thread", {});
      }
    }
    if (header.pending_in.load(std::memory_order_acquire) == &lost)
      fail<ValueError>("{}: the tensor has no value, since an error cut lazily short", cause);
  }

  void evaluate_writers(const BufferHeader& header, const char* cause,
                        const Pending::BufferSet& ending) {
    const std::uint32_t buffer = buffers().find(header);
    if (buffer == HeldBuffers::absent) return;
    // The host is about to write a new tensor, so the readers of the old one must come first too.
    pending_->evaluate(pending_->end_of_uses(buffer, buffers()[buffer].is_new), cause, ending);
  }

  /// The pending buffers whose only tensor has been moved into a running op.
  Pending::BufferSet ending_buffers(const BufferHeader* except) {
    Pending::BufferSet ending;
    for (const Argument& argument : std::span(arguments).first(argument_count)) {
      const BufferHeader* const header = header_of(*argument.buffer);
      if (argument.is_moved_in && header != nullptr && header != except && header->is_pending() &&
          header->tensor_count() == 2)
        ending.set(buffers().find(*header));
    }
    return ending.reset(HeldBuffers::absent);
  }

  /// Where an operand lies: in a buffer that is held, or else in one that could be, or in neither.
  struct Home {
    std::uint32_t number;
    BufferHeader* header;
  };

  Home home_of(const RawOperand& operand) {
    const auto has_it = [&](const BufferHeader& header) { return lies_in(operand.data, header); };
    if (const std::uint32_t number = buffers().find_if(has_it); number != HeldBuffers::absent)
      return {number, buffers()[number].header};
    for (const Argument& argument : std::span(arguments).first(argument_count)) {
      BufferHeader* const header = header_of(*argument.buffer);
      if (header != nullptr && has_it(*header) && !may_change_unseen(*header))
        return {HeldBuffers::absent, header};
    }
    return {HeldBuffers::absent, nullptr};
  }

  template <class AddSteps>
  bool offer(const Shape& shape, Operands operands, bool is_pure, AddSteps add_steps) {
    if (!has_work && !is_large(saturated_count(shape) * widest_of(operands))) return false;
    return offer_to_tape(shape, operands, is_pure, add_steps);
  }

  WEFT_NOINLINE bool offer_to_tape(const Shape& shape, Operands operands, bool is_pure,
                                   FunctionRef<void()> add_steps) {
    const Session session(*this);
    const auto axes = std::ranges::count_if(shape, [](std::int64_t size) { return size != 1; });
    if (!is_pure || operands.size() > most_operands || axes > most_axes) return refuse();
    make_room(operands.size());

    std::array<Home, most_operands> homes;
    bool depends = false;
    bool is_foreign = false;
    std::int64_t element_bytes = 0;
    for (std::size_t i = 0; i < operands.size(); ++i) {
      homes[i] = home_of(operands[i]);
      is_foreign |= homes[i].header == nullptr;
      element_bytes += operands[i].element_size;
      if (homes[i].number == HeldBuffers::absent) continue;
      const Held& held = buffers()[homes[i].number];
      depends |= i + 1 == operands.size() ? held.is_used : held.is_written;
    }
    const std::int64_t count = saturated_count(shape);
    if (!depends && (is_foreign || !is_large(count * widest_of(operands))))
      return let_pass(homes[operands.size() - 1]);
    if (pending_->size() == 0) {
      credit_ = 0;
      pending_->mode.emplace();
    }
    // The masks in a chain of doubles are no small ops, though they have fewer bytes.
    credit_ += is_large(count * size_of<double>) ? count * element_bytes : -small_op_bytes;
    if (credit_ < 0 || *pending_->mode != Mode()) return refuse();

    record(shape, operands, homes, add_steps);
    // Memory that weft does not own may change or go as soon as the op returns.
    if (is_foreign)
      pending_->evaluate(pending_->size(), running_op(),
                         ending_buffers(homes[operands.size() - 1].header));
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
  void make_room(std::size_t operands) {
    if (!buffers().has_room(operands)) pending_->evaluate(pending_->size(), "the bound on buffers");
    if (pending_->size() < most_statements) return;
    std::size_t end = most_statements;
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

  /// The recording that a nested `lazily` joins, or null.
  Recording* outer_;
  bool has_held_ = false;
  /// The traffic of the large statements on the tape, less what the small ops have cost.
  std::int64_t credit_ = 0;
  std::mutex mutex_;
  /// Made when first needed, which a function of small ops never pays for.
  std::optional<Pending> pending_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
