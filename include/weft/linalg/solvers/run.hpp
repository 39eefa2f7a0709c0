#pragma once

// Running a solver in another precision, or on another device, than its operands have.

#include <concepts>
#include <type_traits>

#include "weft/linalg/solvers/batch.hpp"
#include "weft/linalg/solvers/results.hpp"

namespace weft::detail::dense::inline WEFT_ISA {

/// A solver's result, which is a tensor or a struct of them, as that of a matrix of `U` on
/// `device`.
template <class U, class Target, template <class, class> class Result, class T, class D>
Result<U, Target> delivered(const Result<T, D>& result, const Target& device) {
  const auto deliver = [&]<class V>(const Tensor<V, D>& t) {
    return converted<std::conditional_t<std::is_same_v<V, T>, U, RealOf<U>>>(t).to(device);
  };
  if constexpr (is_tensor<Result<T, D>>) {
    return deliver(result);
  } else if constexpr (std::is_same_v<Result<T, D>, linalg::Svd<T, D>>) {
    return {deliver(result.u), deliver(result.s), deliver(result.vh)};
  } else {
    const auto& [first, second] = result;
    return {deliver(first), deliver(second)};
  }
}

/// Runs a solver on copies on the host, and brings its result back.
template <class Solver, class T, class D, class... Rest>
auto run_on_host(const Solver& solver, const Tensor<T, D>& a, const Rest&... rest) {
  return delivered<T>(run_primitive(solver, Cpu{}, a.to(Cpu{}), rest.to(Cpu{})...), a.device());
}

/// Runs a solver in double precision, and rounds its result.
template <class Solver, class T, class D, class... Rest>
auto run_in_double(const Solver& solver, const Tensor<T, D>& a, const Rest&... rest) {
  return delivered<T>(
      run_primitive(solver, a.device(), cast<Doubled<T>>(a), cast<Doubled<T>>(rest)...),
      a.device());
}

/// `f(a, rest...)` as the op named `op`. Halves reach `f` as floats, and its result is rounded.
template <class F, class T, class D, class... Us>
auto computed(const char* op, const F& f, const Tensor<T, D>& a, const Tensor<Us, D>&... rest) {
  using C = Computed<T>;
  const OpScope<D> scope(op);
  if constexpr (std::is_same_v<T, C>) {
    return f(a, rest...);
  } else {
    return delivered<T>(f(cast<C>(a), cast<C>(rest)...), a.device());
  }
}

}  // namespace weft::detail::dense::inline WEFT_ISA

namespace weft::detail::inline WEFT_ISA {

/// A device with no solvers of its own borrows the CPU's.
template <std::derived_from<primitive::Solver> Solver, class D, class... Tensors>
auto by_default(const Solver& solver, const D& /*device*/, const Tensors&... operands) {
  return dense::run_on_host(solver, operands...);
}

}  // namespace weft::detail::inline WEFT_ISA
