#pragma once

// The handles and plans of NVIDIA's libraries are slow to create, and hold memory on their GPU.
// Between ops they are pooled in lists that all threads share, until `empty_cache` destroys them.

#include <algorithm>
#include <cstddef>
#include <list>
#include <memory>
#include <mutex>
#include <vector>

#include "weft/cuda/runtime/recordings.hpp"

namespace weft::detail::gpu {

/// The idle objects of one type, the most recently used first.
class KeptList {
 public:
  struct Entry {
    int ordinal;
    std::shared_ptr<void> object;
  };
  /// Entries are spliced from list to list, so an op that finds an idle object does not allocate.
  using Entries = std::list<Entry>;

  /// The list for a type. A list is never destroyed, since at exit its library may be unloaded
  /// already.
  template <class Object>
  static KeptList& of() {
    static KeptList* const list = [] {
      const std::lock_guard lock(immortal<All>().mutex);
      return immortal<All>().lists.emplace_back(new KeptList);
    }();
    return *list;
  }

  /// Destroys the objects that no op or graph is using. Call it inside `Recordings::run_if_none`.
  static void empty_all() {
    const std::lock_guard lock(immortal<All>().mutex);
    for (KeptList* const list : immortal<All>().lists) list->shorten_to(0);
  }

  /// Destroys this list's objects but for the first `count`, and those that a graph is using. Call
  /// it inside `Recordings::run_if_none`.
  void shorten_to(std::size_t count) {
    const std::lock_guard lock(mutex_);
    std::size_t seen = 0;
    idle_.remove_if([&](Entry& entry) {
      if (++seen <= count || entry.object.use_count() > 1) return false;
      wait_for_gpu(entry.ordinal);
      const CurrentGpu current(entry.ordinal);
      entry.object.reset();
      return true;
    });
  }

  /// Takes out the most recently used entry that `suits`, if there is one.
  template <class Suits>
  Entries take(const Suits& suits) {
    Entries taken;
    const std::lock_guard lock(mutex_);
    const auto found = std::find_if(idle_.begin(), idle_.end(), suits);
    if (found != idle_.end()) taken.splice(taken.begin(), idle_, found);
    return taken;
  }

  void put_back(Entries& taken) {
    const std::lock_guard lock(mutex_);
    idle_.splice(idle_.begin(), taken);
  }

 private:
  struct All {
    std::mutex mutex;
    std::vector<KeptList*> lists;
  };

  std::mutex mutex_;
  Entries idle_;
};

/// A pooled handle or plan, which one op has to itself for a scope. A graph that captures the op
/// keeps the object alive too.
template <class Object>
class Kept {
 public:
  /// Takes an idle object of the queue's GPU that `suits`, or else the `shared_ptr` from `make`.
  template <class Make, class Suits>
  Kept(const Queue& queue, const Make& make, const Suits& suits)
      : taken_(KeptList::of<Object>().take([&](const KeptList::Entry& entry) {
          return entry.ordinal == queue.ordinal() &&
                 suits(static_cast<const Object*>(entry.object.get()));
        })) {
    if (taken_.empty()) {
      const DespiteCapture allowed;
      taken_.push_back({queue.ordinal(), make()});
    }
    if (const auto graph = GraphMemory::of(queue.stream())) graph->keep(taken_.front().object);
  }

  template <class Make>
  Kept(const Queue& queue, const Make& make)
      : Kept(queue, make, [](const Object* /*any*/) { return true; }) {}

  Kept(const Kept&) = delete;
  Kept& operator=(const Kept&) = delete;
  ~Kept() { KeptList::of<Object>().put_back(taken_); }

  [[nodiscard]] Object* get() const { return static_cast<Object*>(taken_.front().object.get()); }

 private:
  KeptList::Entries taken_;
};

}  // namespace weft::detail::gpu
