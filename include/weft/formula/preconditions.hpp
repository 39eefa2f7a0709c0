#pragma once

// Integer ops for which some right-hand operands are errors. A formula is searched for such ops, so
// that those operands can be checked before anything is written.

#include <type_traits>

#include "weft/formula/formula.hpp"
#include "weft/formula/functors/arithmetic.hpp"
#include "weft/formula/functors/division.hpp"

namespace weft::detail::inline WEFT_ISA {

// Each fault says which ops it `applies_to`. The fault occurs where such an op's right-hand operand
// compares true with 0 under the fault's `Relation`.

struct ZeroDivisor {
  using Relation = Equal;
  static constexpr const char* message = "integer division by zero";

  template <class Op, class T>
  static constexpr bool applies_to = IntegerElement<T>&& UncheckedDivision<Op>;
};

struct NegativeExponent {
  using Relation = Less;
  static constexpr const char* message = "an integer cannot be raised to a negative power";

  template <class Op, class T>
  static constexpr bool applies_to = SignedElement<T>&& std::is_same_v<Op, IntegerPower>;
};

/// The result of `occurrences` for a node in which the fault cannot occur.
struct Nowhere {};

/// The logical or of some nodes, leaving out those that are `Nowhere`.
template <class A = Nowhere, class... Rest>
auto either(const A& a = {}, const Rest&... rest) {
  if constexpr ((std::is_same_v<Rest, Nowhere> && ...)) {
    return a;
  } else if constexpr (std::is_same_v<A, Nowhere>) {
    return either(rest...);
  } else {
    return call(Or{}, a, either(rest...));
  }
}

/// Whether a node holds an op that the fault applies to.
template <class Fault, class Node>
inline constexpr bool may_occur = false;
template <class Fault, class Op, class Indices, class... Nodes>
inline constexpr bool may_occur<Fault, CallNode<Op, Indices, Nodes...>> =
    Fault::template applies_to<Op, typename CallNode<Op, Indices, Nodes...>::Value> ||
    (may_occur<Fault, Nodes> || ...);

/// A node that is true wherever evaluating the given one would meet the fault.
template <class Fault, class Node>
auto occurrences(const Node& node) {
  if constexpr (may_occur<Fault, Node>) {
    return node.with_children([](const auto&... children) {
      using T = typename Node::Value;
      if constexpr (Fault::template applies_to<decltype(Node::op), T>) {
        return either(call(typename Fault::Relation{}, nth<1>(children...), ConstantNode<T>{}),
                      occurrences<Fault>(children)...);
      } else {
        return either(occurrences<Fault>(children)...);
      }
    });
  } else {
    return Nowhere{};
  }
}

}  // namespace weft::detail::inline WEFT_ISA
