#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/scalar/jobs.hpp"
#include "weft/cpu/runtime/cached_vector.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A block of keys as a sorted, doubly linked list, numbered by rank and closed by a sentinel `end`
/// with the largest key. An unlinked node keeps its links, so nodes can be relinked in the opposite
/// order, as in Knuth's dancing links.
template <class K>
struct SortedBlock {
  struct Node {
    K key;
    std::int64_t previous;
    std::int64_t next;
  };

  /// `order` is the `argsort` of the keys.
  void fill(const K* keys, const std::int64_t* order) {
    for (std::int64_t rank = 0; rank < end; ++rank) {
      nodes[rank] = {keys[order[rank]], rank - 1, rank + 1};
      ranks[order[rank]] = rank;
    }
    nodes[0].previous = end;
    nodes[end] = {Limits<K>::max(), end - 1, 0};
  }

  void unlink(std::int64_t rank) {
    nodes[nodes[rank].previous].next = nodes[rank].next;
    nodes[nodes[rank].next].previous = nodes[rank].previous;
  }

  void relink(std::int64_t rank) {
    nodes[nodes[rank].previous].next = rank;
    nodes[nodes[rank].next].previous = rank;
  }

  Node* nodes;
  /// The rank of each position.
  std::int64_t* ranks;
  std::int64_t end;
};

/// `a` or `b`, by masks, since a compiler may make a ternary an unpredictable branch.
template <class I>
WEFT_HOST_INLINE I branchless(bool is_a, I a, I b) {
  return b ^ ((a ^ b) & -I{is_a});
}

/// Writes the two middle keys of `count` windows of a line, by Suomela's method. A window leaves
/// one block as it enters the next. The nodes before `a` in the old block and before `b` in the
/// fresh one are the window's lower half.
template <class K>
void slide_median(SortedBlock<K> old, SortedBlock<K> fresh, const K* keys,
                  const std::int64_t* order, std::int64_t count, K* lows, K* highs) {
  const std::int64_t end = old.end;
  old.fill(keys, order);
  std::int64_t a = (end - 1) / 2;
  for (std::int64_t start = 0; start < count; start += end) {
    fresh.fill(keys + start + end, order + start + end);
    for (std::int64_t i = end; i-- > 0;) fresh.unlink(fresh.ranks[i]);
    std::int64_t b = end;
    for (std::int64_t i = 0, steps = std::min(end, count - start); i < steps; ++i) {
      const auto [at_a, at_b] = std::pair(old.nodes[a], fresh.nodes[b]);
      lows[start + i] = std::min(at_a.key, at_b.key);
      highs[start + i] = end % 2 == 1
                             ? lows[start + i]
                             : std::min({std::max(at_a.key, at_b.key),
                                         old.nodes[branchless(a == end, a, at_a.next)].key,
                                         fresh.nodes[branchless(b == end, b, at_b.next)].key});

      // The old block gives up one key of the lower half, if it has any, and the new one none.
      const std::int64_t leaving = old.ranks[i];
      const bool was_low = leaving < a;
      old.unlink(leaving);
      const bool steps_back = !was_low & (at_a.previous != end);
      a = branchless(steps_back, at_a.previous, branchless(leaving == a, at_a.next, a));
      const std::int64_t entering = fresh.ranks[i];
      fresh.relink(entering);
      b = branchless(entering < b, fresh.nodes[b].previous, b);

      const bool lacks_one = was_low | steps_back;
      const bool takes_a = (a != end) & (old.nodes[a].key <= fresh.nodes[b].key);
      a = branchless(lacks_one & takes_a, old.nodes[a].next, a);
      b = branchless(lacks_one & !takes_a, fresh.nodes[b].next, b);
    }
    std::swap(old, fresh);
    a = b;
  }
}

template <class K>
void scalar_kernel(const MedianSliding<K>& job) {
  const auto [keys, order, window, count, lows, highs] = job;
  const std::int64_t length = keys.layout.shape()[1];
  CachedVector<typename SortedBlock<K>::Node> nodes(static_cast<std::size_t>(2 * window + 2));
  CachedVector<std::int64_t> ranks(nodes.size());
  for (std::int64_t line = 0; line < keys.layout.shape()[0]; ++line) {
    slide_median<K>({nodes.data(), ranks.data(), window},
                    {nodes.data() + window + 1, ranks.data() + window, window},
                    keys.data + line * length, order + line * length, count, lows + line * count,
                    highs + line * count);
  }
}

}  // namespace weft::detail::inline WEFT_ISA
