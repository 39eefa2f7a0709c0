#pragma once

// The gradient of a traced formula, which is run one functor and one reduction at a time. So a
// user's `fuse` needs no rule, and a file compiles each derivative once.

#include <array>
#include <cstddef>
#include <memory>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/rules/elementwise.hpp"
#include "weft/grad/rules/reduce.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class D>
class Replay {
 public:
  /// Each of the `inputs` is a tensor of the type that the formula expects there.
  Replay(const char* op, const D& device, const Shape& shape, AxisSet axes,
         std::span<const void* const> inputs)
      : op_(op), device_(device), shape_(shape), axes_(axes), inputs_(inputs) {}

  /// The value of a node of the tree or forest `Whole`, as a tensor, or a constant if it is one.
  template <class Whole, class Node>
  decltype(auto) term_of(const Node& node) {
    if constexpr (FactsOf<Node>::varies == Varies::never && !FactsOf<Node>::needs_passes) {
      return ConstantNode<typename Node::Value>{Formula{node}()};
    } else if constexpr (Node::calls > 0 && uses_of<Node, Whole> > 1 &&
                         (is_stateless<Node> || !FactsOf<Node>::needs_passes)) {
      const auto is_same = [&](const void* other) {
        return are_same(node, *static_cast<const Node*>(other));
      };
      return once<Node>(&node, is_same, [&] { return run<Whole>(node); });
    } else {
      return run<Whole>(node);
    }
  }

  /// The same as a tensor, which is broadcast to `shape` if that is given.
  template <class Whole, class Node, class T = typename Node::Value>
  Tensor<T, D> tensor_for(const Node& node, const Shape* shape = nullptr) {
    Tensor<T, D> result = as_tensor(term_of<Whole>(node));
    return shape == nullptr || result.shape() == *shape ? result : result.expand(*shape);
  }

  /// A result of the formula, with the type and the shape that the op would give it.
  template <class R, class Whole, class Node>
  Tensor<R, D> result_of(const Node& node) {
    const Shape shape = ByElement<Node> ? shape_ : axes_.collapse(shape_);
    auto result = tensor_for<Whole>(node, &shape);
    const bool is_ready = result.is_contiguous() && header_of(Access::buffer(result)) != nullptr;
    return converted<R>(is_ready ? std::move(result) : result.clone());
  }

 private:
  struct Known {
    const void* kind;
    const void* node;
    std::shared_ptr<void> value;
  };

  /// The address of this serves as the id of a type of node.
  template <class Node>
  static constexpr char kind_of = 0;

  /// Computes the value of a node that is used several times only when it is first met.
  template <class Node, class IsSame, class Compute>
  Tensor<typename Node::Value, D> once(const void* node, IsSame is_same, Compute compute) {
    using Value = Tensor<typename Node::Value, D>;
    for (const Known& known : known_) {
      if (known.kind == &kind_of<Node> && is_same(known.node))
        return *static_cast<const Value*>(known.value.get());
    }
    Value value = compute();
    known_.push_back({&kind_of<Node>, node, make_cached<Value>(value)});
    return value;
  }

  template <class T>
  static Tensor<T, D> as_tensor(Tensor<T, D> t) {
    return t;
  }
  template <class T>
  [[nodiscard]] Tensor<T, D> as_tensor(const ConstantNode<T>& constant) const {
    return filled(op_, {}, constant.value, device_);
  }

  template <class Whole, std::size_t I, class T, class Context>
  const Tensor<T, D>& run(const InputNode<I, T, Context>& /*node*/) {
    return *static_cast<const Tensor<T, D>*>(inputs_[I]);
  }

  template <class Whole, class Op, std::size_t... Is, class... Nodes>
  auto run(const CallNode<Op, std::index_sequence<Is...>, Nodes...>& node) {
    return applied(op_, node.op, term_of<Whole>(node.template child<Is>())...);
  }

  /// An op on the bits of two floats has its gradient with respect to the floats.
  template <class Whole, class T, class Op, class Bits, class A, class B>
  auto run(
      const CallNode<ReinterpretAs<T>, std::index_sequence<0>,
                     CallNode<Op, std::index_sequence<0, 1>,
                              CallNode<ReinterpretAs<Bits>, std::index_sequence<0>, A>,
                              CallNode<ReinterpretAs<Bits>, std::index_sequence<0>, B>>>& node) {
    const auto& bits = node.template child<0>();
    const auto a = tensor_for<Whole>(bits.template child<0>().template child<0>());
    const auto b = tensor_for<Whole>(bits.template child<1>().template child<0>());
    const OpCall call(op_, a, b);
    const auto of_bits = [&](const auto& t) {
      return computed_on_constants(op_, ReinterpretAs<Bits>{}, t);
    };
    auto value = computed_on_constants(op_, node.op,
                                       computed_on_constants(op_, bits.op, of_bits(a), of_bits(b)));
    return with_partials(op_, std::move(value), bits.op, a, b);
  }

  template <class Whole, class T, class Rule, class Node>
  Tensor<T, D> run(const ReductionNode<T, Rule, Node>& node) {
    const auto elements = tensor_for<Whole>(node.node, &shape_);
    const OpCall call(op_, elements);
    return converted<T>(reduced(op_, node.rule, elements, axes_.listed(shape_.rank())));
  }

  template <class Whole, class T, Varies How, class Context>
  Tensor<T, D> run(const SealedNode<T, How, Context>& node) {
    const void* const tree = node.tree.get();
    return once<SealedNode<T, How, Context>>(
        tree, [&](const void* other) { return other == tree; },
        [&] { return node.replay(this, tree); });
  }

  const char* op_;
  const D& device_;
  const Shape& shape_;
  AxisSet axes_;
  std::span<const void* const> inputs_;
  CachedVector<Known> known_;
};

template <class D, class Node>
auto record(const char* /*op*/, rule::Sealed /*rule*/, Replay<D>* replay, const Node& tree) {
  return replay->template tensor_for<Node>(tree);
}

template <class D, class Node>
auto replayed(Replay<D>& replay, const Node& node) {
  return replay.template result_of<typename Node::Value, Node>(node);
}

template <class D, class T, class Node>
auto replayed(Replay<D>& replay, const Expression<T, Node>& traced) {
  return replay.template result_of<T, Node>(traced.node);
}

template <class D, class... Ts, class... Nodes>
auto replayed(Replay<D>& replay, const std::tuple<Expression<Ts, Nodes>...>& traced) {
  const auto each = [&](const Expression<Ts, Nodes>&... results) {
    return std::tuple{replay.template result_of<Ts, Forest<Nodes...>>(results.node)...};
  };
  return std::apply(each, traced);
}

/// `axes` is either `Axes` or an `AxisSet`, and `formula` a node, an expression or a tuple of
/// those.
template <class Given, class Tree, Source... Sources>
auto record(const char* op, rule::Formula /*rule*/, const Given& axes, const Tree& formula,
            const Sources&... sources) {
  const auto& device = common_device(op, sources...);
  const BroadcastShape shape(op, sources.shape()...);
  const AxisSet checked = [&] {
    if constexpr (std::is_same_v<Given, Axes>) {
      return AxisSet(op, axes, (*shape).rank());
    } else {
      return axes;
    }
  }();
  return [&](const auto&... inputs) {
    const std::array<const void*, sizeof...(Sources)> addresses{&inputs...};
    Replay replay(op, device, *shape, checked, addresses);
    return replayed(replay, formula);
  }(converted<Canonical<ElementOf<Sources>>>(tensor_of(sources))...);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
