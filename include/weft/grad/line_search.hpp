#pragma once

// A search along a line for a step that meets the strong Wolfe conditions: the value has fallen in
// proportion to the step, and the slope has flattened. The search sees only numbers, no tensors.

#include <algorithm>
#include <cmath>
#include <optional>

#include "weft/core/config.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/core/strict_float.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A function's value and slope at some step along the line.
struct LinePoint {
  [[nodiscard]] bool is_usable() const { return is_finite(value) && is_finite(slope); }

  double step = 0;
  double value = 0;
  double slope = 0;
};

struct LineSearchResult {
  /// The step to take, or 0 if no lower point was found.
  double step = 0;
  /// Whether that step meets both conditions, and does not only lower the value.
  bool meets_wolfe = false;
  /// The least step at which a secant through the slopes reaches 0, if any does. Slopes still
  /// locate a minimum where rounding has made the values flat.
  std::optional<double> flat_step;
};

/// The next step to try between the best point and the far end of its bracket: the minimum of the
/// cubic that has their values and slopes, kept away from both ends so that the bracket shrinks.
inline double step_between(const LinePoint& best, const LinePoint& end) {
  constexpr double margin = 0.1;
  constexpr double retreat = 0.25;
  const double width = end.step - best.step;
  if (!end.is_usable()) return best.step + retreat * width;
  // With u from 0 to 1 across the bracket, the cubic rises by a u + b u^2 + c u^3.
  const double a = best.slope * width;
  const double rise = end.value - best.value;
  const double c = a + end.slope * width - 2 * rise;
  const double b = rise - a - c;
  const double u = -a / (b + std::sqrt(std::max(b * b - 3 * a * c, 0.0)));
  return best.step + width * (is_finite(u) ? std::clamp(u, margin, 1 - margin) : retreat);
}

/// Searches from `start`, whose slope is negative, and first tries a step of 1. `probe` evaluates a
/// step, and `keep` is called whenever the last one probed is the best so far. Values that differ
/// by no more than `noise` cannot be told apart.
inline LineSearchResult search_line(const LinePoint& start, double noise,
                                    FunctionRef<LinePoint(double)> probe,
                                    FunctionRef<void()> keep) {
  // These two are the usual constants for a quasi-Newton method, whose first try is mostly right.
  constexpr double least_decrease = 1e-4;
  constexpr double most_slope = 0.9;
  constexpr double growth = 4;
  constexpr int most_trials = 50;

  LineSearchResult result;
  LinePoint best = start;
  std::optional<LinePoint> end;
  double step = 1;
  for (int trial = 0; trial < most_trials; ++trial) {
    const LinePoint point = probe(step);
    const bool is_usable = point.is_usable();
    if (is_usable && point.slope > start.slope) {
      const double flat = step * (start.slope / (start.slope - point.slope));
      result.flat_step = std::min(flat, result.flat_step.value_or(flat));
    }
    const bool is_lower = is_usable && point.value < best.value &&
                          point.value <= start.value + least_decrease * step * start.slope;
    const bool is_too_short = is_usable && !end && point.slope < most_slope * start.slope &&
                              std::abs(point.value - best.value) <= noise;
    if (is_lower) {
      keep();
      result.step = step;
      result.meets_wolfe = std::abs(point.slope) <= -most_slope * start.slope;
      if (result.meets_wolfe) break;
      if (point.slope * (step - best.step) >= 0) end = best;
      best = point;
    } else if (!is_too_short) {
      end = point;
    }
    if (!end) {
      step *= growth;
      continue;
    }
    // Closing in on the edge of the function's domain would leave the next search no room.
    if (!end->is_usable() && result.step > 0) break;
    if (std::abs((end->step - best.step) * start.slope) <= noise) break;
    step = step_between(best, *end);
  }
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
