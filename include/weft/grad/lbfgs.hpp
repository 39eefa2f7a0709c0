#pragma once

// The limited-memory BFGS method, on trees of tensors. A tree counts as one real vector, in which
// a complex element is two coordinates.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <utility>
#include <vector>

#include "weft/grad/line_search.hpp"
#include "weft/grad/transforms.hpp"
#include "weft/grad/tree.hpp"

namespace weft {

/// The options of `lbfgs`.
struct LbfgsOptions {
  /// The most steps to take. Each is a line search, which mostly evaluates the function once.
  std::int64_t max_iterations = 1000;
  /// How many of the last steps estimate the curvature. Each holds two copies of the argument.
  std::int64_t history = 10;
  /// The search has converged once no element of the gradient is larger than this.
  double gradient_tolerance = 1e-8;
  /// The search has converged once a step lowers the value by no more than this share of it.
  double value_tolerance = 1e-12;
};

/// What `lbfgs` found, for an argument of type `Tree`.
template <class Tree>
struct LbfgsResult {
  /// The last point that the search moved to, which is never worse than the start.
  Tree solution;
  /// The function's value at `solution`.
  double value = 0;
  /// How many steps were taken.
  std::int64_t iterations = 0;
  /// How many times the function and its gradient were computed.
  std::int64_t evaluations = 0;
  /// Whether a tolerance was met, or the minimum is too near for rounding to allow another step.
  bool converged = false;
};

}  // namespace weft

namespace weft::detail::quasi_newton::inline WEFT_ISA {

inline constexpr const char* op = "lbfgs";

inline void require_valid(const LbfgsOptions& options) {
  if (options.max_iterations < 0)
    fail<ValueError>("{}: max_iterations is {}, but must not be negative", op,
                     options.max_iterations);
  if (options.history < 1)
    fail<ValueError>("{}: history is {}, but must be at least 1", op, options.history);
  for (const auto& [name, value] : {std::pair{"gradient_tolerance", options.gradient_tolerance},
                                    std::pair{"value_tolerance", options.value_tolerance}}) {
    if (!is_within(value, 0, Limits<double>::max()))
      fail<ValueError>("{}: {} is {}, but must be finite and not negative", op, name, value);
  }
}

/// The dot product of two trees. Its terms are doubles, since those of floats could overflow.
template <class X>
double inner(const X& a, const X& b) {
  double total = 0;
  const auto add = [&]<class T, class D>(const Tensor<T, D>& left, const Tensor<T, D>& right) {
    const auto term = [](auto p, auto q) {
      if constexpr (ComplexElement<T>) {
        return cast<double>(real(p)) * cast<double>(real(q)) +
               cast<double>(imag(p)) * cast<double>(imag(q));
      } else {
        return cast<double>(p) * cast<double>(q);
      }
    };
    total += fuse_sum(term, left, right).item();
  };
  for_each_leaf(op, add, a, b);
  return total;
}

/// `a * x + b * y`.
template <class X>
X combined(double a, const X& x, double b, const X& y) {
  const auto term = [&](auto p, auto q) { return p * a + q * b; };
  return map_leaves(
      op, [&](const auto& left, const auto& right) { return fuse(term, left, right); }, x, y);
}

/// The largest magnitude in a tree, or NaN if it holds one.
template <class X>
double largest(const X& x) {
  double most = 0;
  const auto visit = [&](const auto& leaf) {
    if (leaf.empty()) return;
    const auto here = static_cast<double>(fuse_max([](auto v) { return abs(v); }, leaf).item());
    if (is_nan(here) || (!is_nan(most) && here > most)) most = here;
  };
  for_each_leaf(op, visit, x);
  return most;
}

/// The machine epsilon of the least precise leaf.
template <class X>
double epsilon_of(const X& x) {
  double most = 0;
  const auto visit = [&]<class T, class D>(const Tensor<T, D>& /*leaf*/) {
    most = std::max(most, static_cast<double>(Limits<RealOf<T>>::epsilon()));
  };
  for_each_leaf(op, visit, x);
  return most;
}

/// A point, with the function's value and gradient there.
template <class X>
struct Sample {
  X point;
  X gradient;
  double value = 0;
  /// The relative rounding error of the point or the value, whichever is greater.
  double epsilon = 0;
};

template <class X>
using Evaluate = FunctionRef<Sample<X>(const X&)>;

/// The inverse of the Hessian, as the last few steps and their changes of gradient estimate it.
template <class X>
class InverseHessian {
 public:
  explicit InverseHessian(std::int64_t capacity) : capacity_(capacity) {}

  [[nodiscard]] bool empty() const { return pairs_.empty(); }
  void clear() { pairs_.clear(); }

  /// A step with no upward curvature is left out, since it could turn later steps uphill.
  void add_step(const Sample<X>& from, const Sample<X>& to) {
    Pair pair{combined(1, to.point, -1, from.point), combined(1, to.gradient, -1, from.gradient)};
    pair.curvature = inner(pair.step, pair.change);
    const double scale = pair.curvature / inner(pair.change, pair.change);
    if (!is_finite(scale) || scale <= 0) return;
    scale_ = scale;
    if (std::ssize(pairs_) == capacity_) pairs_.erase(pairs_.begin());
    pairs_.push_back(std::move(pair));
  }

  /// The quasi-Newton step, by the two-loop recursion. With no history, it is the step of steepest
  /// descent that moves no element by more than 1.
  [[nodiscard]] X descent(X v) const {
    std::vector<double> weights(pairs_.size());
    for (std::size_t i = pairs_.size(); i-- > 0;) {
      weights[i] = inner(pairs_[i].step, v) / pairs_[i].curvature;
      v = combined(1, v, -weights[i], pairs_[i].change);
    }
    v = combined(empty() ? -1 / largest(v) : -scale_, v, 0, v);
    for (std::size_t i = 0; i < pairs_.size(); ++i) {
      const double weight = weights[i] + inner(pairs_[i].change, v) / pairs_[i].curvature;
      v = combined(1, v, -weight, pairs_[i].step);
    }
    return v;
  }

 private:
  struct Pair {
    X step;
    X change;
    double curvature = 0;
  };

  std::int64_t capacity_;
  std::vector<Pair> pairs_;
  double scale_ = 1;
};

/// How a line search ended.
enum class Outcome { wolfe_step, partial_step, at_minimum, stuck };

/// Searches from `here` along `direction`, and sets `next` if the outcome is a step.
template <class X>
Outcome search(Evaluate<X> evaluate, const Sample<X>& here, const X& direction, Sample<X>& next) {
  const LinePoint start{0, here.value, inner(here.gradient, direction)};
  if (!start.is_usable() || start.slope >= 0) return Outcome::stuck;
  Sample<X> trial;
  const auto probe = [&](double step) {
    trial = evaluate(combined(1, here.point, step, direction));
    return LinePoint{step, trial.value, inner(trial.gradient, direction)};
  };
  const auto keep = [&] { next = std::move(trial); };
  const auto found = search_line(start, here.epsilon * std::abs(here.value), probe, keep);
  if (found.step > 0) return found.meets_wolfe ? Outcome::wolfe_step : Outcome::partial_step;
  if (!found.flat_step) return Outcome::stuck;
  // Rounding explains a failed search only if the slopes put the minimum close by. The function's
  // own error is unknown, so half of the digits are allowed for it.
  const double slack = std::sqrt(here.epsilon);
  const bool is_close = *found.flat_step * -start.slope <= slack * std::abs(here.value) ||
                        *found.flat_step * largest(direction) <= slack * largest(here.point);
  return is_close ? Outcome::at_minimum : Outcome::stuck;
}

/// `lbfgs` with the function's type erased, so that it is compiled once for each type of tree.
template <class X>
LbfgsResult<X> minimize(Evaluate<X> evaluate, const X& start, const LbfgsOptions& options) {
  require_valid(options);
  if (!is_finite(largest(start))) fail<ValueError>("{}: the start holds a NaN or an infinity", op);
  Sample<X> here = evaluate(start);
  if (!is_finite(here.value))
    fail<ValueError>("{}: the function is {} at the start, but must be finite there", op,
                     is_nan(here.value) ? "NaN" : "infinite");
  const double steepest = largest(here.gradient);
  if (!is_finite(steepest))
    fail<ValueError>("{}: the gradient at the start holds a NaN or an infinity", op);

  LbfgsResult<X> result;
  result.converged = steepest <= options.gradient_tolerance;
  InverseHessian<X> inverse(options.history);
  while (!result.converged && result.iterations < options.max_iterations) {
    Sample<X> next;
    const Outcome outcome = search(evaluate, here, inverse.descent(here.gradient), next);
    if (outcome == Outcome::at_minimum || outcome == Outcome::stuck) {
      // The estimate of the curvature may be at fault, so steepest descent has the last word.
      if (inverse.empty()) {
        result.converged = outcome == Outcome::at_minimum;
        break;
      }
      inverse.clear();
      continue;
    }
    ++result.iterations;
    // A partial step may be short because the domain ends, which says nothing of convergence.
    const bool has_settled =
        outcome == Outcome::wolfe_step &&
        here.value - next.value <= options.value_tolerance * std::abs(here.value);
    result.converged = has_settled || largest(next.gradient) <= options.gradient_tolerance;
    inverse.add_step(here, next);
    here = std::move(next);
  }
  result.solution = std::move(here.point);
  result.value = here.value;
  return result;
}

}  // namespace weft::detail::quasi_newton::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Finds a local minimum of `f`, a smooth function from one tree of tensors to a real tensor of one
/// element, and steps back from any point where `f` or its gradient is not finite. Throws
/// `ValueError` for a bad option, or if `start` is such a point.
template <class F, class Start>
[[nodiscard]] auto lbfgs(F&& f, const Start& start, const LbfgsOptions& options = {}) {
  detail::require_trees<Start>();
  namespace steps = detail::quasi_newton;
  using X = detail::Owning<Start>;
  std::int64_t evaluations = 0;
  const auto evaluate = [&](const X& point) {
    ++evaluations;
    auto [value, slopes] = value_and_grad(f, point);
    const double epsilon = std::max(steps::epsilon_of(point), steps::epsilon_of(value));
    return steps::Sample<X>{point, std::move(slopes), static_cast<double>(value.item()), epsilon};
  };
  const auto owned = [](const auto& leaf) { return detail::owned_tensor(leaf); };
  LbfgsResult<X> result =
      steps::minimize<X>(evaluate, detail::map_leaves(steps::op, owned, start), options);
  result.evaluations = evaluations;
  return result;
}

}  // namespace weft::inline WEFT_ISA
