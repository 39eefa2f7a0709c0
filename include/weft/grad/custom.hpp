#pragma once

// Functions whose gradient is not that of their recorded ops.

#include <cstdint>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/grad/transforms.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

/// `f` of the arguments as constants, so that none of its ops is recorded.
template <class F, class... Args>
auto call_on_constants(const char* op, F& f, const Args&... args) {
  require_trees<Args...>();
  std::tuple<Owning<Args>...> constants(stop_gradient(args)...);
  auto result = kept_tree(std::apply(f, constants));
  const auto require_uncaptured = [op](const auto& leaf) {
    if (is_differentiated(leaf))
      fail<ValueError>("{}: the function captures a differentiated tensor; pass it as an argument",
                       op);
  };
  for_each_leaf(op, require_uncaptured, result);
  return result;
}

/// The pullback of a checkpoint, which runs the function again.
template <class F, class Results, class... Args>
class Recomputation {
 public:
  Recomputation(F f, std::tuple<Args...> arguments, std::uint64_t draws)
      : f_(std::move(f)), arguments_(std::move(arguments)), draws_(draws) {
    for_each_leaf(
        op, [&](const auto& leaf) { is_wanted_.push_back(is_differentiated(leaf)); }, arguments_);
  }

  std::tuple<Args...> operator()(const Results& cotangents) const {
    F fresh = f_;
    auto next = is_wanted_.begin();
    const auto is_wanted = [&](const auto& /*leaf*/) -> bool { return *next++; };
    const auto again = [&](const Args&... args) {
      return differentiate(op, is_wanted, fresh, args...).second;
    };
    const std::uint64_t before = Differentiation::digest_of_draws();
    auto backward = std::apply(again, arguments_);
    if (std::exchange(Differentiation::digest_of_draws(), before) - before != draws_) {
      fail<ValueError>(
          "{}: the function drew other random numbers when it ran again; give it a Philox of its "
          "own, captured by value",
          op);
    }
    return std::move(backward)(cotangents);
  }

 private:
  static constexpr const char* op = "checkpoint";

  F f_;
  std::tuple<Args...> arguments_;
  CachedVector<bool> is_wanted_;
  std::uint64_t draws_;
};

}  // namespace weft::detail::autodiff::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// A function with the values of `f`, whose gradient is `rule(cotangent, result, args...)`, in the
/// form that `grad` gives. `f` sees constants, so it may read their elements in any way. A copy of
/// `rule` runs in the backward pass, so it must capture by value.
template <class F, class Rule>
[[nodiscard]] auto custom_gradient(F f, Rule rule) {
  return [f = std::move(f), rule = std::move(rule)]<class... Args>(const Args&... args) {
    namespace autodiff = detail::autodiff;
    constexpr const char* op = "custom_gradient";
    auto result = autodiff::call_on_constants(op, f, args...);
    using Arguments = std::tuple<detail::Owning<Args>...>;
    const Arguments arguments(autodiff::kept_tree(args)...);
    autodiff::record_jointly(op, result, arguments, [&] {
      return [rule, result, arguments](const decltype(result)& cotangent) {
        const auto pull = [&](const auto&... each) { return rule(cotangent, result, each...); };
        return Arguments(std::apply(pull, arguments));
      };
    });
    return result;
  };
}

/// A function with the values and the gradient of `f`, which keeps only its arguments, and runs a
/// copy of `f` again in the backward pass. So `f` must capture by value, and give the same results
/// each time. Throws `ValueError` if `f` captures a differentiated tensor.
template <class F>
[[nodiscard]] auto checkpoint(F f) {
  return [f = std::move(f)]<class... Args>(const Args&... args) {
    namespace autodiff = detail::autodiff;
    constexpr const char* op = "checkpoint";
    F fresh = f;
    const std::uint64_t before = detail::Differentiation::digest_of_draws();
    auto result = autodiff::call_on_constants(op, fresh, args...);
    const std::uint64_t draws = detail::Differentiation::digest_of_draws() - before;
    const std::tuple<detail::Owning<Args>...> arguments(autodiff::kept_tree(args)...);
    autodiff::record_jointly(op, result, arguments, [&] {
      return autodiff::Recomputation<F, decltype(result), detail::Owning<Args>...>(f, arguments,
                                                                                   draws);
    });
    return result;
  };
}

}  // namespace weft::inline WEFT_ISA
