#pragma once

// The generated loops of the process, found by their traces.

#include "weft/cpu/jit/emitter.hpp"

#if defined(WEFT_HAS_JIT)

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <mutex>
#include <new>

#include "weft/backend/buffer.hpp"
#include "weft/cpu/runtime/platform.hpp"
#include "weft/cpu/runtime/platform/posix_code.hpp"

namespace weft::detail::jit::inline WEFT_ISA {

/// A trace and its code. `data` is the function, or null if it could not be made, which is kept too
/// so that no evaluation tries again.
class Code : public BufferHeader {
 public:
  Code(const Trace& trace, std::uint64_t hash)
      : BufferHeader(nullptr, &destroy, false), set_(trace.set()), size_(trace.nodes().size()) {
    std::ranges::copy(trace.nodes(), nodes_.begin());
#if defined(__cpp_exceptions)
    try {
      generate(trace, hash);
    } catch (const std::exception&) {
      data = nullptr;
    }
#else
    generate(trace, hash);
#endif
  }

  [[nodiscard]] bool is_for(const Trace& trace) const {
    return set_ == trace.set() && size_ == trace.nodes().size() &&
           std::memcmp(nodes_.data(), trace.nodes().data(), size_ * sizeof(Node)) == 0;
  }

 private:
  struct alignas(platform::cache_line) Scratch {
    std::array<std::byte, std::size_t{1} << 16U> bytes;
  };

  /// Functions start at several offsets into their pages, or all would compete for the same sets of
  /// the instruction cache. None starts at 0, since a sanitizer reads the bytes before a function.
  static constexpr std::uint64_t offsets = 16;

  static void destroy(BufferHeader* header) noexcept {
    delete static_cast<Code*>(header);
  }

  WEFT_NOINLINE void generate(const Trace& trace, std::uint64_t hash) {
    const std::unique_ptr<Scratch> scratch(new (std::nothrow) Scratch);
    if (scratch == nullptr) return;
    Xbyak::ClearError();
    const std::unique_ptr<Emitter> emitter(new (std::nothrow) Emitter(scratch->bytes, trace));
    const std::size_t size = emitter != nullptr ? emitter->emit() : 0;
    if (size == 0 || Xbyak::GetError() != 0) return;
    data = pages_.load({scratch->bytes.data(), size}, (1 + hash % offsets) * platform::cache_line);
    if (data != nullptr) ++settings().loops_generated;
  }

  InstructionSet set_;
  std::size_t size_;
  std::array<Node, Trace::most_nodes> nodes_;
  platform::CodePages pages_;
};

/// A set-associative cache that evicts the least recently used loop of a set. A loop that is
/// running has another owner, and so outlives its eviction.
class CodeCache {
 public:
  static constexpr std::size_t sets = 128;
  static constexpr std::size_t ways = 8;

  /// Returns the code for a trace with a count that the caller must drop, or null if there is none.
  static BufferHeader* find_or_generate(const Trace& trace) {
    const std::uint64_t hash = hash_of(trace);
    Code* code = instance().find(trace, hash);
    if (code == nullptr && !AllocationBan::current().is_on()) {
      code = new (std::nothrow) Code(trace, hash);
      if (code != nullptr) instance().insert(code, hash);
    }
    if (code == nullptr || code->data != nullptr) return code;
    code->drop_owner();
    return nullptr;
  }

 private:
  struct Entry {
    std::uint64_t hash;
    Code* code;
  };

  WEFT_COLD CodeCache() {
    const auto unlock = [] { instance().mutex_.unlock(); };
    platform::on_fork([] { instance().mutex_.lock(); }, unlock, unlock);
  }

  /// The cache is never destroyed, since the destructor of a static may still run ops.
  static CodeCache& instance() {
    alignas(CodeCache) static std::array<std::byte, sizeof(CodeCache)> memory;
    static auto* const cache = new (memory.data()) CodeCache;
    return *cache;
  }

  static std::uint64_t hash_of(const Trace& trace) {
    constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;
    std::uint64_t hash = 0;
    for (const Node& node : trace.nodes())
      hash = (std::rotl(hash, 23) ^ node.bits()) * golden_ratio;
    return hash >> 32U;
  }

  Code* find(const Trace& trace, std::uint64_t hash) {
    const std::lock_guard lock(mutex_);
    auto& set = sets_[hash % sets];
    for (Entry& entry : set) {
      if (entry.hash != hash || entry.code == nullptr || !entry.code->is_for(trace)) continue;
      for (Entry* place = &entry; place != set.data(); --place) std::swap(place[0], place[-1]);
      set.front().code->add_owner();
      return set.front().code;
    }
    return nullptr;
  }

  /// Two threads that miss at once both insert their code, and the older copy ages out.
  void insert(Code* code, std::uint64_t hash) {
    code->add_owner();
    Entry moved{hash, code};
    {
      const std::lock_guard lock(mutex_);
      for (Entry& entry : sets_[hash % sets]) std::swap(entry, moved);
    }
    if (moved.code != nullptr) moved.code->drop_owner();
  }

  std::mutex mutex_;
  std::array<std::array<Entry, ways>, sets> sets_{};
};

}  // namespace weft::detail::jit::inline WEFT_ISA

#endif
