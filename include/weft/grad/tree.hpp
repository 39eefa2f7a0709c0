#pragma once

// Trees of tensors, which are the arguments and the results of a differentiated function: a tensor,
// or a vector, an array, a map, a pair or a tuple of trees.

#include <array>
#include <cstddef>
#include <iterator>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The structure of a kind of tree. `Owning` is the tree with a tensor in place of each view,
/// `visit` calls a function on corresponding children, and `shape_like` makes room for children.
template <class A>
struct Branches;

template <class A>
using Owning = typename Branches<std::remove_cvref_t<A>>::Owning;

/// A tree whose leaves are all of floats or complex numbers.
template <class A>
concept Tree = requires {
  typename Owning<A>;
};

template <Source A>
  requires Inexact<ElementOf<A>>
struct Branches<A> {
  using Owning = Like<A>;
};

template <class First, class... Others>
void require_equal_lengths(const char* op, const First& first, const Others&... others) {
  for (const std::size_t length : {first.size(), others.size()...}) {
    if (length != first.size())
      fail<ShapeError>("{}: one container has {} entries, and its match {}", op, first.size(),
                       length);
  }
}

template <Tree Child, class Allocator>
struct Branches<std::vector<Child, Allocator>> {
  using Owning = std::vector<detail::Owning<Child>>;

  static void visit(const char* op, auto f, auto& first, auto&... others) {
    require_equal_lengths(op, first, others...);
    for (std::size_t i = 0; i < first.size(); ++i) f(first[i], others[i]...);
  }
  static void shape_like(Owning& blank, const auto& model) { blank.resize(model.size()); }
};

template <class Map>
  requires Tree<typename Map::mapped_type>
struct Branches<Map> {
  using Owning = Map;

  static void visit(const char* op, auto f, auto& first, auto&... others) {
    require_equal_lengths(op, first, others...);
    for (auto& [key, child] : first) {
      if (!(others.contains(key) && ...)) fail<ValueError>("{}: the maps have different keys", op);
      f(child, others.at(key)...);
    }
  }
  static void shape_like(Owning& blank, const auto& model) {
    for (const auto& entry : model) blank.try_emplace(entry.first);
  }
};

template <class OwningForm>
struct FixedBranches {
  using Owning = OwningForm;

  static void visit(const char* /*op*/, auto f, auto&... trees) {
    [[maybe_unused]] const auto at = [&]<std::size_t I>(std::index_sequence<I> /*position*/) {
      f(std::get<I>(trees)...);
    };
    [&]<std::size_t... Is>(std::index_sequence<Is...>) {
      (at(std::index_sequence<Is>{}), ...);
    }
    (std::make_index_sequence<std::tuple_size_v<Owning>>{});
  }
  static void shape_like(Owning& /*blank*/, const auto& /*model*/) {}
};

template <Tree... Children>
struct Branches<std::tuple<Children...>> : FixedBranches<std::tuple<Owning<Children>...>> {};
template <Tree A, Tree B>
struct Branches<std::pair<A, B>> : FixedBranches<std::pair<Owning<A>, Owning<B>>> {};
template <Tree Child, std::size_t Count>
struct Branches<std::array<Child, Count>> : FixedBranches<std::array<Owning<Child>, Count>> {};

template <class... As>
constexpr auto require_trees() {
  WEFT_REQUIRE((Tree<As> && ...),
               "weft: only float or complex tensors, and vectors, maps and tuples of them, have "
               "gradients; capture anything else in the function");
}

/// Calls `f` on each set of corresponding leaves, in a fixed order. Throws if the trees differ in
/// their lengths or keys.
template <class F, Tree First, class... Others>
void for_each_leaf(const char* op, F&& f, First& tree, Others&... matches) {
  if constexpr (Source<First>) {
    f(tree, matches...);
  } else {
    const auto descend = [&](auto&... children) { for_each_leaf(op, f, children...); };
    Branches<std::remove_const_t<First>>::visit(op, descend, tree, matches...);
  }
}

/// Gives `blank` the lengths and the keys of `model`.
template <Tree A>
void shape_like(Owning<A>& blank, const A& model) {
  if constexpr (!Source<A>) {
    Branches<A>::shape_like(blank, model);
    const auto descend = [](auto& child, const auto& of) { shape_like(child, of); };
    Branches<A>::visit("", descend, blank, model);
  }
}

/// The tree of `f` of each set of corresponding leaves, in the form of the first.
template <class F, Tree First, class... Others>
Owning<First> map_leaves(const char* op, F&& f, const First& first, const Others&... others) {
  Owning<First> result;
  shape_like(result, first);
  for_each_leaf(
      op, [&](auto& out, const auto&... leaves) { out = f(leaves...); }, result, first, others...);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
