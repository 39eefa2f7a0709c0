#pragma once

// A formula is a tree, so a value that it uses twice is in it twice. This file finds such repeats,
// and estimates whether they are worth sharing.

#include <cstdint>
#include <cstring>
#include <type_traits>

#include "weft/formula/formula.hpp"
#include "weft/formula/functors/division.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether an op or a constant holds no state. A division op whose only member is an empty divisor
/// counts too: that member cannot be `[[no_unique_address]]`, since nvcc and GCC would then lay out
/// a formula differently.
template <class T>
concept Stateless = std::is_empty_v<T> || std::is_empty_v<decltype(T::divide)>;

/// Whether all nodes of a type have the same value.
template <class Node>
inline constexpr bool is_stateless = false;
template <std::size_t I, class T, class Context>
inline constexpr bool is_stateless<InputNode<I, T, Context>> = true;
template <class Op, class Indices, class... Nodes>
inline constexpr bool is_stateless<CallNode<Op, Indices, Nodes...>> = Stateless<Op> &&
                                                                      (is_stateless<Nodes> && ...);

/// Bits are compared, since 0 and -0 are equal but do not give the same results.
template <class T>
bool have_same_bits(const T& a, const T& b) {
  // NOLINTNEXTLINE(bugprone-suspicious-memory-comparison)
  return Stateless<T> || std::memcmp(&a, &b, sizeof(T)) == 0;
}

/// Whether two nodes of one type have the same constants, and so the same value.
template <class Node>
bool are_same(const Node& a, const Node& b) {
  if constexpr (is_stateless<Node>) {
    return true;
  } else if constexpr (Node::calls == 0) {
    return have_same_bits(a.value, b.value);
  } else {
    return have_same_bits(a.op, b.op) && a.with_children([&](const auto&... ours) {
      return b.with_children(
          [&](const auto&... theirs) { return (are_same(ours, theirs) && ...); });
    });
  }
}

/// `are_same` for two formulas whose type is erased.
template <class Node>
bool have_same_constants(const void* formula, const void* other) {
  return are_same(static_cast<const Formula<Node>*>(formula)->root,
                  static_cast<const Formula<Node>*>(other)->root);
}

/// How many nodes of type `Part` a node holds, itself included.
template <class Part, class Node>
inline constexpr std::int64_t uses_of = std::is_same_v<Part, Node>;
template <class Part, class Op, class Indices, class... Nodes>
inline constexpr std::int64_t uses_of<Part, CallNode<Op, Indices, Nodes...>> =
    (std::is_same_v<Part, CallNode<Op, Indices, Nodes...>> + ... + uses_of<Part, Nodes>);

/// About how many additions take as long as an op.
template <class Op>
inline constexpr std::int64_t effort_of = cost_of<Op> > 1 ? 4 * cost_of<Op> : 1;
template <class Divisor>
inline constexpr std::int64_t effort_of<Quotient<Divisor>> = 4;
template <>
inline constexpr std::int64_t effort_of<Sqrt> = 4;

/// About how many additions take as long as all the ops of a node.
template <class Node>
inline constexpr std::int64_t effort_in = 0;
template <class Op, class Indices, class... Nodes>
inline constexpr std::int64_t effort_in<CallNode<Op, Indices, Nodes...>> = (effort_of<Op> + ... +
                                                                            effort_in<Nodes>);

/// Whether a node's value is quicker to keep for a later use than to compute again.
template <class Node>
concept WorthKeeping = (effort_in<Node> >= 6);

}  // namespace weft::detail::inline WEFT_ISA
