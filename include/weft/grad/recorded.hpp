#pragma once

// How a rule gives a result its gradient. The rule runs its op on constants, and then says for each
// operand how to pull a cotangent `g` back to it, and which tensors that needs:
//
//   Recorded y(op, constant_of(a) * constant_of(b));
//   y.from(a, [](auto g, const auto& other) { return g * other; }, b);
//   y.from(b, [](auto g, const auto& other) { return g * other; }, a);
//   return y.release();
//
// Nothing is kept for a constant operand. Pullbacks are written in ordinary ops, so they run on any
// device, fuse under `lazily`, and are themselves recorded by an outer `grad`.

#include <memory>
#include <optional>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/cotangents.hpp"
#include "weft/grad/tree.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// A tensor that lasts until the backward pass: the one given, or a copy of memory that it does not
/// own.
template <Source A>
Like<A> kept(const A& source) {
  if constexpr (TensorArg<A>) {
    if (header_of(Access::buffer(source)) != nullptr) return source;
  }
  return distinct(constant_of(source)).clone().expand(source.shape());
}

template <Tree A>
Owning<A> kept_tree(const A& tree) {
  return map_leaves(
      "grad", [](const auto& leaf) { return kept(leaf); }, tree);
}

/// `constant_of` a tensor or a view. Any other operand is constant already.
template <class Term>
auto constant_term(const Term& term) {
  if constexpr (Source<Term>) {
    return constant_of(term);
  } else {
    return term;
  }
}

/// Tensors with the shapes and the devices of a tree's, and no elements to read.
template <Tree Leaves>
Leaves outlines_of(const Leaves& tree) {
  const auto outline = []<class T, class D>(const Tensor<T, D>& t) {
    return Access::wrap<T>(Buffer(), nullptr, Layout(t.shape()), t.device());
  };
  return map_leaves("grad", outline, tree);
}

/// A gradient in the element type `X` of its operand. A real operand takes the real part.
template <class X, class T, class D>
Tensor<X, D> gradient_as(Tensor<T, D> g) {
  if constexpr (ComplexElement<T> && !ComplexElement<X>) {
    return converted<X>(real(std::move(g)));
  } else {
    return converted<X>(std::move(g));
  }
}

/// Makes a result fit to be marked: row-major, and alone in its buffer.
template <class T, class D>
void make_private(Tensor<T, D>& result) {
  if (!result.empty() && !Access::is_writable(result)) result = result.clone();
}

/// The step from one result to one operand, of type `X`.
template <class T, class D, class X, class Pullback, class... Saved>
class Edge final : public Step {
 public:
  Edge(VariableRef output, Use input, const Pullback& pullback, Saved... saved)
      : output_(std::move(output)),
        input_(std::move(input)),
        pullback_(pullback),
        saved_(std::move(saved)...) {}

  [[nodiscard]] std::span<const VariableRef> outputs() const override { return {&output_, 1}; }

  void pull_back(Cotangents& cotangents, bool is_last) const override {
    auto g = cotangents.of<T, D>(*output_, is_last);
    if (!g) return;
    const auto pull = [&](const Saved&... saved) { return pullback_(*std::move(g), saved...); };
    auto pulled = gradient_as<X>(std::apply(pull, saved_));
    g.reset();
    cotangents.add(input_, std::move(pulled));
  }

 private:
  VariableRef output_;
  Use input_;
  Pullback pullback_;
  std::tuple<Saved...> saved_;
};

/// The pullback of an operand that the result changes with, element for element.
struct Unchanged {
  template <class T, class D>
  Tensor<T, D> operator()(Tensor<T, D> g) const {
    return g;
  }
};

/// The result of an op, while its rule says what it depends on.
template <class T, class D>
class Recorded {
 public:
  Recorded(const char* op, Tensor<T, D> value) : op_(op), value_(std::move(value)) {
    make_private(value_);
  }

  /// If `operand` is differentiated, notes that its gradient is `pullback(g, saved...)`, which may
  /// still be broadcast and of another element type.
  template <Source A, class Pullback, Source... Saved>
  void from(const A& operand, const Pullback& pullback, const Saved&... saved) {
    if constexpr (Inexact<ElementOf<A>>)
      from<ElementOf<A>>(use_of(op_, operand), pullback, saved...);
  }

  template <class X, class Pullback, Source... Saved>
  void from(std::optional<Use> use, const Pullback& pullback, const Saved&... saved) {
    if (!use || value_.empty()) return;
    Tape& tape = *use->variable->tape;
    const Levels levels = use->variable->levels;
    if (variable_ == nullptr) variable_ = tape.mark(value_);
    auto edge = make_cached<Edge<T, D, X, Pullback, Like<Saved>...>>(variable_, *std::move(use),
                                                                     pullback, kept(saved)...);
    edge->kept_outputs = (0 + ... + (static_cast<const void*>(&saved) == &value_ ? 1 : 0));
    tape.add(std::move(edge), levels);
  }

  [[nodiscard]] const Tensor<T, D>& value() const { return value_; }
  [[nodiscard]] Tensor<T, D> release() { return std::move(value_); }

 private:
  const char* op_;
  Tensor<T, D> value_;
  VariableRef variable_;
};

/// `Recorded`, for a result of one operand.
template <class T, class D, Source A, class Pullback, Source... Saved>
Tensor<T, D> with_pullback(const char* op, Tensor<T, D> value, const A& operand,
                           const Pullback& pullback, const Saved&... saved) {
  Recorded result(op, std::move(value));
  result.from(operand, pullback, saved...);
  return result.release();
}

/// An op's own `value`, with the gradient of a plainer formula for the same elements.
template <class T, class U, class D>
Tensor<T, D> with_gradient_of(const char* op, Tensor<T, D> value, const Tensor<U, D>& formula) {
  const Tensor<U, D> alike = formula.reshape(value.shape());
  return with_pullback(op, std::move(value), alike, Unchanged{});
}

/// Where the leaves of a tree lie in their variables, and their shapes.
template <class Leaves>
struct Uses {
  Uses(const char* op, const Leaves& tree) : outlines(outlines_of(tree)) {
    for_each_leaf(
        op, [&](const auto& leaf) { uses.push_back(use_of(op, leaf)); }, tree);
  }

  Leaves outlines;
  CachedVector<std::optional<Use>> uses;
};

/// The step from a tree of results to a tree of operands, where their gradients share their work.
template <class Results, class Operands, class Pullback>
class JointStep final : public Step {
 public:
  JointStep(const char* op, CachedVector<VariableRef> outputs, const Results& results,
            const Operands& operands, Pullback pullback)
      : op_(op),
        outputs_(std::move(outputs)),
        results_(outlines_of(results)),
        operands_(op, operands),
        pullback_(std::move(pullback)) {}

  [[nodiscard]] std::span<const VariableRef> outputs() const override { return outputs_; }

  void pull_back(Cotangents& cotangents, bool /*is_last*/) const override {
    if (std::ranges::none_of(outputs_, [&](const auto& each) { return cotangents.has(*each); }))
      return;
    auto output = outputs_.begin();
    const auto cotangent = [&]<class T, class D>(const Tensor<T, D>& result) {
      auto g = result.empty() ? std::nullopt : cotangents.of<T, D>(**output++, true);
      return g ? *std::move(g) : zeros_like(result);
    };
    Operands gradients = pullback_(map_leaves(op_, cotangent, results_));
    auto input = operands_.uses.begin();
    const auto add = [&](const auto& operand, auto& g) {
      const std::optional<Use>& use = *input++;
      if (!use) return;
      if (g.shape() != operand.shape()) {
        fail<ShapeError>("{}: the rule gives a gradient of shape {} for an argument of shape {}",
                         op_, g.shape(), operand.shape());
      }
      common_device(op_, operand, g);
      cotangents.add(*use, std::move(g));
    };
    for_each_leaf(op_, add, operands_.outlines, gradients);
  }

 private:
  const char* op_;
  CachedVector<VariableRef> outputs_;

  Results results_;
  Uses<Operands> operands_;
  Pullback pullback_;
};

/// Gives constant `results` a gradient with respect to a tree of `operands`. `make_pullback` is
/// called only if one of those is differentiated, and may keep the results.
template <Tree Results, Tree Operands, class MakePullback>
void record_jointly(const char* op, Results& results, const Operands& operands,
                    MakePullback make_pullback) {
  Levels levels = 0;
  const auto note_levels = [&](const auto& operand) {
    if (const std::optional<Use> use = use_of(op, operand)) levels |= use->variable->levels;
  };
  for_each_leaf(op, note_levels, operands);
  if (levels == 0) return;
  Tape& tape = *static_cast<Tape*>(Differentiation::tape());
  CachedVector<VariableRef> outputs;
  const auto mark = [&](auto& result) {
    make_private(result);
    if (!result.empty()) outputs.push_back(tape.mark(result));
  };
  for_each_leaf(op, mark, results);
  if (outputs.empty()) return;
  using Joint = JointStep<Results, Operands, decltype(make_pullback())>;
  tape.add(make_cached<Joint>(op, std::move(outputs), results, operands, make_pullback()), levels);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
