#pragma once

// The life of one outermost `lazily`, and the ways in which its own thread or another has its
// pending work evaluated.

#include <cstdint>
#include <mutex>
#include <optional>
#include <span>
#include <utility>

#include "weft/backend/allocation_ban.hpp"
#include "weft/backend/recording.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/lazy/pending.hpp"

namespace weft::detail::lazy::inline WEFT_ISA {

class Scope : public Recording {
 public:
  /// Evaluates what is left, once the function has returned.
  WEFT_HOST_INLINE void finish() {
    if (has_work) evaluate_all("the end of lazily");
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

 protected:
  WEFT_HOST_INLINE Scope() : outer_(slot()) {
    if (outer_ != nullptr) return;
    const std::int64_t least = least_recorded_bytes.load(std::memory_order_relaxed);
    if (least_watched_bytes.load(std::memory_order_relaxed) > least) least_watched_bytes = least;
    slot() = this;
  }

  WEFT_HOST_INLINE ~Scope() {
    slot() = outer_;
    if (has_held_) close();
  }

  /// The recording thread's hold on the mutex, after which it knows whether it `has_work`.
  class Session {
   public:
    explicit Session(Scope& of) : of_(of), lock_(of.mutex_) {
      if (!of.pending_) of.pending_.emplace();
    }
    ~Session() { of_.has_work = !of_.buffers().is_empty(); }

   private:
    Scope& of_;
    std::lock_guard<std::mutex> lock_;
  };

  HeldBuffers& buffers() { return pending_->buffers; }

  [[nodiscard]] const char* running_op() const {
    return depth > 0 ? op : AllocationBan::current().op;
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

  static void require_value(const BufferHeader& header, const char* cause) {
    if (header.pending_in.load(std::memory_order_acquire) == &lost)
      fail<ValueError>("{}: the tensor has no value, since an error cut lazily short", cause);
  }

  /// The pending buffers whose only tensor has been moved into a running op.
  Pending::BufferSet expiring_buffers(const BufferHeader* except) {
    Pending::BufferSet expiring;
    for (const Argument& argument : std::span(arguments).first(argument_count)) {
      const BufferHeader* const header = header_of(*argument.buffer);
      if (argument.is_moved_in && header != nullptr && header != except && header->is_pending() &&
          header->tensor_count() == 2)
        expiring.set(buffers().find(*header));
    }
    return expiring.reset(HeldBuffers::absent);
  }

  /// Made when first needed, which a function of small ops never pays for.
  std::optional<Pending> pending_;

 private:
  using Lock = std::lock_guard<std::mutex>;

  /// A scope in which the thread may allocate, even inside a `NoAllocationScope`.
  struct LiftedBan {
    ~LiftedBan() { AllocationBan::current().refuse = refuse; }

    decltype(AllocationBan::refuse) refuse =
        std::exchange(AllocationBan::current().refuse, nullptr);
  };

  /// A thread holds this while it evaluates another's scope, which cannot end meanwhile.
  static std::mutex& lifetime_mutex() {
    static auto* const mutex = [] {
      const auto unlock = [] { lifetime_mutex().unlock(); };
      platform::on_fork([] { lifetime_mutex().lock(); }, unlock, unlock);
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
    const Lock waits_for_other_threads(lifetime_mutex());
  }

  static void settle_buffer(BufferHeader& header, const char* cause) {
    const auto scope_of = [&] {
      const void* const state = header.pending_in.load(std::memory_order_acquire);
      return state == &lost
                 ? nullptr
                 : static_cast<Scope*>(static_cast<Recording*>(const_cast<void*>(state)));
    };
    if (Scope* const own = scope_of(); own != nullptr && own == slot()) {
      const Session session(*own);
      own->evaluate_writers(header, cause, own->expiring_buffers(&header));
    } else if (own != nullptr) {
      const Lock keeps_it_alive(lifetime_mutex());
      if (Scope* const other = scope_of()) {
        const Lock lock(other->mutex_);
        const LiftedBan since_the_work_is_the_other_threads;
        other->evaluate_writers(header, "another thread", {});
      }
    }
    require_value(header, cause);
  }

  void evaluate_writers(const BufferHeader& header, const char* cause,
                        const Pending::BufferSet& expiring) {
    const std::uint32_t buffer = buffers().find(header);
    if (buffer == HeldBuffers::absent) return;
    // The host is about to write a new tensor, so the readers of the old one must come first too.
    pending_->evaluate(pending_->end_of_uses(buffer, buffers()[buffer].is_new), cause, expiring);
  }

  /// The recording that a nested `lazily` joins, or null.
  Recording* outer_;
  bool has_held_ = false;
  std::mutex mutex_;
};

}  // namespace weft::detail::lazy::inline WEFT_ISA
