#pragma once

// Waiting for a stream, and the errors that kernels find in elements.

#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/backend/op_scope.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// An error that a kernel writes to pinned host memory. The kernel only copies the pointers, which
/// are the host's.
struct Failure {
  template <class E>
  [[noreturn]] static void break_rule(const Failure& failure) {
    fail<E>("{}: {}", failure.op, failure.rule);
  }

  template <class I>
  [[noreturn]] static void miss_axis(const Failure& failure) {
    fail<IndexError>("{}: index {} is out of range for axis {} of size {}", failure.op,
                     static_cast<I>(failure.index), failure.axis, failure.size);
  }

  /// The function that throws this error, or null if nothing has failed.
  void (*raise)(const Failure&) = nullptr;
  const char* op = "cuda";
  const char* rule = "";
  std::int64_t index = 0;
  std::int64_t size = 0;
  int axis = 0;
};

/// The number of `DeferredChecks` that exist on this thread.
inline thread_local int deferring_scopes = 0;

inline bool defers_checks(const Queue& queue) {
  return deferring_scopes > 0 || capture_of(queue.stream());
}

/// What queued work leaves for the host: deferred errors to throw, and upload buffers to release.
class Pending {
 public:
  static Pending& instance() { return immortal<Pending>(); }

  /// Where a stream's kernels write a deferred failure. A graph may hold the address, so it is
  /// never freed.
  Failure* failure_of(const Queue& queue) {
    const std::lock_guard lock(mutex_);
    Failure*& failure = failures_[{queue.ordinal(), queue.named_stream()}];
    if (failure == nullptr) {
      const DespiteCapture allowed;
      require_success(cudaHostAlloc(&failure, sizeof(Failure), cudaHostAllocPortable),
                      "allocating pinned memory");
      *failure = {};
    }
    return failure;
  }

  /// Throws the latest failure on a stream, once.
  void raise(int ordinal, cudaStream_t stream) {
    Failure failure;
    {
      const std::lock_guard lock(mutex_);
      const auto found = failures_.find({ordinal, stream});
      if (found == failures_.end() || found->second->raise == nullptr) return;
      failure = *found->second;
      found->second->raise = nullptr;
    }
    failure.raise(failure);
  }

  /// Owns a buffer until a stream has done what is queued on it now.
  void hold(const Queue& queue, const Buffer& buffer) {
    const std::lock_guard lock(mutex_);
    held_.emplace_back(queue.stream(), buffer);
  }

  void release_finished() {
    // The list comes before the lock, so that its buffers are released after the mutex is.
    std::list<Held> finished;
    const std::lock_guard lock(mutex_);
    for (auto next = held_.begin(); next != held_.end();) {
      const auto held = next++;
      if (!held->end.is_pending()) finished.splice(finished.end(), held_, held);
    }
  }

 private:
  struct Held {
    Held(cudaStream_t stream, Buffer given) : end(stream), buffer(std::move(given)) {}

    Event end;
    Buffer buffer;
  };

  std::mutex mutex_;
  std::map<std::pair<int, cudaStream_t>, Failure*> failures_;
  std::list<Held> held_;
};

/// Throws `DeviceError` if the stream is being captured. Call it before anything that would
/// invalidate the capture, so that the capture stays usable.
inline void require_no_capture(const Queue& queue, const char* action, const char* reason) {
  if (!capture_of(queue.stream())) return;
  fail<DeviceError>("{}: it cannot be captured in a graph, since {}",
                    running_op.name != nullptr ? running_op.name : action, reason);
}

inline void require_waitable(const Queue& queue, const char* action) {
  require_no_capture(queue, action, "the host must wait for it");
}

/// Synchronises a stream, or only up to an event on it. Then releases what that work held, and
/// throws the stream's deferred error if there is one.
inline void wait_for(const Queue& queue, const Event* until = nullptr) {
  require_success(until != nullptr ? until->wait() : cudaStreamSynchronize(queue.stream()),
                  "waiting for the stream");
  Pending::instance().release_finished();
  GraphMemory::free_retired();
  Pending::instance().raise(queue.ordinal(), queue.named_stream());
}

/// A value that kernels write straight to pinned host memory, which saves a copy.
template <class T>
class Answer {
 public:
  Answer(const Queue& queue, T initial) : queue_(queue) {
    require_waitable(queue, "cuda");
    buffer_ = Allocator::instance().pinned(sizeof(T));
    *data() = initial;
  }
  Answer(const Answer&) = delete;
  Answer& operator=(const Answer&) = delete;
  ~Answer() {
    // After an exception, a kernel may yet write to the buffer.
    if (!has_waited_) cudaStreamSynchronize(queue_.stream());
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(buffer_.data()); }

  /// Says that no kernel queued from now on writes the value, so that `wait` need not wait for
  /// those.
  void seal() { end_.emplace(queue_.stream()); }

  [[nodiscard]] T wait() {
    has_waited_ = true;
    wait_for(queue_, end_ ? &*end_ : nullptr);
    return *data();
  }

 private:
  const Queue& queue_;
  Buffer buffer_;
  std::optional<Event> end_;
  bool has_waited_ = false;
};

/// How the kernels of one op report an index that is out of range: at once, deferred, or not at
/// all.
class IndexCheck {
 public:
  explicit IndexCheck(const Queue& queue) {
    if (running_op.bad_index == BadIndex::ignored) return;
    const bool is_deferred = running_op.bad_index == BadIndex::reported && defers_checks(queue);
    report_ = is_deferred ? Pending::instance().failure_of(queue)
                          : answer_.emplace(queue, Failure{}).data();
  }

  /// Where a kernel writes the failure, or null if bad indices are ignored.
  [[nodiscard]] Failure* report() const { return report_; }

  [[nodiscard]] bool will_wait() const { return answer_.has_value(); }

  /// Says that the kernels queued from now on report nothing. Call it only if the check
  /// `will_wait`.
  void seal() { answer_->seal(); }

  /// Waits for the kernels, unless the check is deferred or ignored. Returns false if the op must
  /// throw now.
  [[nodiscard]] bool passes() { return !answer_ || answer_->wait().raise == nullptr; }

 private:
  std::optional<Answer<Failure>> answer_;
  Failure* report_ = nullptr;
};

/// A kernel that reports a deferred failure if a flag on the GPU is set.
struct FailIf {
  __device__ void operator()(std::int64_t /*item*/) const {
    if (*has_failed) *report = failure;
  }

  const bool* has_failed;
  Failure* report;
  Failure failure;
};

}  // namespace weft::detail::gpu
