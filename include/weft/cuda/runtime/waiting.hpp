#pragma once

// Waiting for a stream, and the errors that kernels find in elements.

#include <cstddef>
#include <cstdint>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <utility>

#include "weft/backend/op_scope.hpp"
#include "weft/cuda/runtime/memory.hpp"

namespace weft::detail::gpu {

/// An error, as a kernel writes it to the host. Its pointers are the host's.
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

  /// It is null if nothing has failed.
  void (*raise)(const Failure&) = nullptr;
  const char* op = "cuda";
  const char* rule = "";
  std::int64_t index = 0;
  std::int64_t size = 0;
  int axis = 0;
};

/// The `DeferredChecks` that this thread is in.
inline thread_local int deferring_scopes = 0;

inline bool defers_checks(const Queue& queue) {
  return deferring_scopes > 0 || capture_of(queue.stream());
}

/// What queued work has left for the host to see to.
class Pending {
 public:
  static Pending& instance() {
    static auto* const pending = new Pending;
    return *pending;
  }

  /// Where a stream's kernels note a failure. A graph may hold the address, so it is never freed.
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

/// It comes before any call that would spoil the capture.
inline void require_no_capture(const Queue& queue, const char* action, const char* reason) {
  if (!capture_of(queue.stream())) return;
  fail<DeviceError>("{}: it cannot be captured in a graph, since {}",
                    running_op.name != nullptr ? running_op.name : action, reason);
}

inline void require_waitable(const Queue& queue, const char* action) {
  require_no_capture(queue, action, "the host must wait for it");
}

inline void wait_for(const Queue& queue) {
  require_success(cudaStreamSynchronize(queue.stream()), "waiting for the stream");
  Pending::instance().release_finished();
  GraphMemory::free_ended();
  Pending::instance().raise(queue.ordinal(), queue.named_stream());
}

/// A value that kernels write straight to the host, which saves a copy.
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
    if (!has_waited_) cudaStreamSynchronize(queue_.stream());
  }

  [[nodiscard]] T* data() const { return static_cast<T*>(buffer_.data()); }

  [[nodiscard]] T wait() {
    has_waited_ = true;
    wait_for(queue_);
    return *data();
  }

 private:
  const Queue& queue_;
  Buffer buffer_;
  bool has_waited_ = false;
};

/// Where the kernels of one op tell of a bad index.
class IndexCheck {
 public:
  explicit IndexCheck(const Queue& queue) {
    if (running_op.bad_index == BadIndex::ignored) return;
    const bool is_deferred = running_op.bad_index == BadIndex::reported && defers_checks(queue);
    report_ = is_deferred ? Pending::instance().failure_of(queue)
                          : answer_.emplace(queue, Failure{}).data();
  }

  /// It is null if nobody is told.
  [[nodiscard]] Failure* report() const { return report_; }

  /// False if an index was bad, and the op is to throw now.
  [[nodiscard]] bool passes() { return !answer_ || answer_->wait().raise == nullptr; }

 private:
  std::optional<Answer<Failure>> answer_;
  Failure* report_ = nullptr;
};

struct FailIf {
  __device__ void operator()(std::int64_t /*item*/) const {
    if (*has_failed) *report = failure;
  }

  const bool* has_failed;
  Failure* report;
  Failure failure;
};

}  // namespace weft::detail::gpu
