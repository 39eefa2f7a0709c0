#pragma once

// The functions that differentiate a user's function.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/recorded.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// The tuple of a function's arguments as its gradient has them: a lone one stands by itself.
template <class... Args>
auto unwrapped(std::tuple<Args...> arguments) {
  if constexpr (sizeof...(Args) == 1) {
    return std::get<0>(std::move(arguments));
  } else {
    return arguments;
  }
}

/// The linear map from cotangents of a function's results to those of a tuple of its arguments.
template <class Results, class Arguments>
class Backward {
 public:
  Backward(const char* op, Trace trace, Uses<Results> results, Uses<Arguments> arguments)
      : op_(op),
        trace_(std::move(trace)),
        results_(std::move(results)),
        arguments_(std::move(arguments)) {}

  Arguments operator()(const Results& cotangents) const& { return run(trace_.steps, cotangents); }
  /// A last call frees what each step has kept as soon as that step has run.
  Arguments operator()(const Results& cotangents) && {
    return run(std::move(trace_.steps), cotangents);
  }

 private:
  [[nodiscard]] Arguments run(Steps steps, const Results& given) const {
    Cotangents cotangents(trace_);
    auto use = results_.uses.begin();
    const auto seed = [&](const auto& result, const auto& g) {
      if (g.shape() != result.shape()) {
        fail<ShapeError>("{}: the cotangent has shape {}, but the result has {}", op_, g.shape(),
                         result.shape());
      }
      common_device(op_, result, g);
      if (const std::optional<Use>& own = *use++) cotangents.add(*own, g);
    };
    for_each_leaf(op_, seed, results_.outlines, given);
    cotangents.pull_back(std::move(steps));

    use = arguments_.uses.begin();
    const auto gradient = [&]<class T, class D>(const Tensor<T, D>& argument) {
      const std::optional<Use>& own = *use++;
      auto g = own ? cotangents.of<T, D>(*own->variable, true) : std::nullopt;
      return g ? std::move(*g).contiguous() : zeros_like(argument);
    };
    return map_leaves(op_, gradient, arguments_.outlines);
  }

  const char* op_;
  Trace trace_;
  Uses<Results> results_;
  Uses<Arguments> arguments_;
};

/// The result of `f`, and its `Backward`. `is_watched` picks the leaves that need a gradient.
template <class Watched, class F, class... Args>
auto differentiate(const char* op, Watched is_watched, F& f, const Args&... args) {
  require_trees<Args...>();
  using Arguments = std::tuple<Owning<Args>...>;
  using Result = std::remove_cvref_t<std::invoke_result_t<F&, Owning<Args>&...>>;
  WEFT_REQUIRE(Tree<Result>,
               "weft: a differentiated function returns a float or complex tensor, not a number; "
               "leave out item()");
  Level level(op);
  const auto watch = [&](const auto& leaf) {
    return is_watched(leaf) ? level.watch(leaf) : kept(leaf);
  };
  // Braces keep the arguments in their order.
  Arguments watched{map_leaves(op, watch, args)...};
  Uses<Arguments> arguments(op, watched);
  auto result = kept_tree(std::apply(f, watched));
  Backward<Owning<Result>, Arguments> backward(op, level.trace(), {op, result},
                                               std::move(arguments));
  return std::pair(std::move(result), std::move(backward));
}

inline constexpr auto every_leaf = [](const auto& /*leaf*/) { return true; };

template <class Result>
constexpr auto require_real_tensor() {
  WEFT_REQUIRE(TensorArg<Result>, "weft: the function must return one tensor; for several use vjp");
  WEFT_REQUIRE(FloatElement<ElementOf<Result>>,
               "weft: the function's result must be real; use real(z) or abs(z), or call vjp");
}

template <class F, class... Args>
auto scalar_gradient(const char* op, F& f, const Args&... args) {
  auto [value, backward] = differentiate(op, every_leaf, f, args...);
  require_real_tensor<decltype(value)>();
  if (value.size() != 1) {
    fail<ShapeError>("{}: the result has shape {}, but needs one element; sum it, or call vjp", op,
                     value.shape());
  }
  auto gradient = unwrapped(std::move(backward)(ones_like(value)));
  return std::pair(std::move(value), std::move(gradient));
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// The result of `value_and_grad`.
template <class Value, class Gradient>
struct ValueAndGrad {
  Value value;
  Gradient gradient;
};

/// The result of `vjp`.
template <class Value, class Pullback>
struct ValueAndPullback {
  Value value;
  Pullback pullback;
};

/// The value of `f(args...)`, which is a real tensor of one element, and its gradient. That has the
/// form of the argument if there is one, and is a `std::tuple` for several. Throws `ShapeError` for
/// a result of another size, and `ValueError` where `f` would lose a gradient.
template <class F, class... Args>
  requires(sizeof...(Args) > 0)
[[nodiscard]] auto value_and_grad(F&& f, const Args&... args) {
  auto [value, gradient] = detail::autodiff::scalar_gradient("value_and_grad", f, args...);
  return ValueAndGrad<decltype(value), decltype(gradient)>{std::move(value), std::move(gradient)};
}

/// The gradient that `value_and_grad` gives.
template <class F, class... Args>
  requires(sizeof...(Args) > 0)
[[nodiscard]] auto grad(F&& f, const Args&... args) {
  return detail::autodiff::scalar_gradient("grad", f, args...).second;
}

/// The value of `f(args...)`, which may be a tensor or a container of them, and its pullback: a
/// function from a cotangent in the form of that value to the gradients of the arguments. The
/// pullback may be called many times, and throws `ShapeError` for a cotangent of another shape.
template <class F, class... Args>
  requires(sizeof...(Args) > 0)
[[nodiscard]] auto vjp(F&& f, const Args&... args) {
  namespace autodiff = detail::autodiff;
  auto traced = autodiff::differentiate("vjp", autodiff::every_leaf, f, args...);
  using Value = decltype(traced.first);
  auto pullback = [backward = std::move(traced.second)](const Value& cotangent) {
    return autodiff::unwrapped(backward(cotangent));
  };
  return ValueAndPullback<Value, decltype(pullback)>{std::move(traced.first), std::move(pullback)};
}

/// The derivative of each element of the real tensor `f(args...)`, in the form that `grad` gives.
/// Each tensor has the axes of the result and then its argument's. This takes a backward pass for
/// each element of the result.
template <class F, class... Args>
  requires(sizeof...(Args) > 0)
[[nodiscard]] auto jacobian(F&& f, const Args&... args) {
  namespace autodiff = detail::autodiff;
  constexpr const char* op = "jacobian";
  const auto traced = autodiff::differentiate(op, autodiff::every_leaf, f, args...);
  const auto& value = traced.first;
  autodiff::require_real_tensor<decltype(traced.first)>();
  const auto blank = [&]<class A>(const A& argument) {
    return zeros<detail::ElementOf<A>>({value.size(), argument.size()}, argument.device());
  };
  std::tuple<detail::Owning<Args>...> rows{detail::map_leaves(op, blank, args)...};
  for (std::int64_t i = 0; i < value.size(); ++i) {
    auto unit = zeros<detail::ElementOf<decltype(value)>>({value.size()}, value.device());
    unit.at(i) = 1;
    const auto gradients = traced.second(std::move(unit).reshape(value.shape()));
    detail::for_each_leaf(
        op, [i](auto& all, const auto& g) { all.at(i) = g.flatten(); }, rows, gradients);
  }
  const auto unflatten = [&](auto& all, const auto& argument) {
    Shape shape = value.shape();
    for (const std::int64_t size : argument.shape()) shape.push_back(size);
    all = std::move(all).reshape(shape);
  };
  std::apply([&](auto&... each) { (detail::for_each_leaf(op, unflatten, each, args), ...); }, rows);
  return autodiff::unwrapped(std::move(rows));
}

/// The same elements as constants of every running `grad`, in the form of `t`: a tensor, or a
/// container of them. A differentiated tensor is copied.
template <class A>
  requires(detail::Source<A> || detail::Tree<A>)
[[nodiscard]] auto stop_gradient(const A& t) {
  if constexpr (!detail::Source<A>) {
    return detail::map_leaves(
        "stop_gradient", [](const auto& leaf) { return stop_gradient(leaf); }, t);
  } else {
    const detail::OpCall call("stop_gradient", t);
    return detail::is_differentiated(t) ? detail::constant_of(t).clone()
                                        : detail::autodiff::kept(t);
  }
}

}  // namespace weft::inline WEFT_ISA
