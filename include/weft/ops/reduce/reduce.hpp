#pragma once

// A reduction runs over all the axes, giving rank 0, or over those listed. With `keepdims` they
// stay in the result with size 1.

#include <initializer_list>
#include <optional>
#include <utility>

#include "weft/ops/reduce/variance.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft {

/// What `var` and `stddev` take from the count before they divide by it: NumPy's `ddof`. It is 1
/// for the unbiased variance of a sample.
struct Correction {
  /// A correction of that many degrees of freedom.
  constexpr explicit Correction(double degrees) : amount(degrees) {}

  /// What is subtracted from the count.
  double amount;
};

}  // namespace weft

namespace weft::inline WEFT_ISA {

/// The sum, as a `U` if that is given; otherwise floats keep their type and are added pairwise, and
/// bools and integers give 64 bits. The result drops `axes`, or has them with size 1 under
/// `keepdims`. Throws `IndexError` for a bad axis.
template <class U = void, detail::Source A>
[[nodiscard]] auto sum(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Accumulation<detail::Add, U>>("sum", detail::unsliced(t),
                                                                     axes, keep);
}

/// The product, in the type of `sum`. The result drops `axes`, or has them with size 1 under
/// `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto prod(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Accumulation<detail::Multiply>>("prod", detail::unsliced(t),
                                                                       axes, keep);
}

/// The mean, as a `U` if that is given (for integers, an integer `U` is exact, truncated);
/// otherwise floats keep their type, and the rest give double. The result drops `axes`, or has them
/// with size 1 under `keepdims`. Throws `IndexError` for a bad axis.
template <class U = void, detail::Source A>
[[nodiscard]] auto mean(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Mean<U>>("mean", detail::unsliced(t), axes, keep);
}

/// The sum of the squared distances from the mean, over the count less the `correction`, in the
/// real type of `mean`. The result drops `axes`, or has them with size 1 under `keepdims`. Throws
/// `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto var(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                       Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::variance_of<detail::Identity>("var", tensor_of(t), axes, keep, correction.amount);
}

/// The variance with a `correction`, in the real type of `mean` and without `axes`. Throws
/// `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto var(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return var(t, axes, std::nullopt, correction);
}

/// The variance of all the elements with a `correction`, as rank 0 in the real type of `mean`.
template <detail::Source A>
[[nodiscard]] auto var(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return var(t, Axes::all(), correction);
}

/// The square root of `var`, in the real type of `mean`. The result drops `axes`, or has them with
/// size 1 under `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                          Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::variance_of<detail::Sqrt>("stddev", tensor_of(t), axes, keep, correction.amount);
}

/// The standard deviation with a `correction`, in the real type of `mean` and without `axes`.
/// Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return stddev(t, axes, std::nullopt, correction);
}

/// The standard deviation of all the elements with a `correction`, as rank 0 in the type of `var`.
template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return stddev(t, Axes::all(), correction);
}

/// The least element, or NaN if there is one, in the type of `t`. The result drops `axes`, or has
/// them with size 1 under `keepdims`. Throws `IndexError` for a bad axis, and `ValueError` for an
/// empty one.
template <detail::Source A>
[[nodiscard]] auto min(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Extremum<detail::Minimum>>("min", detail::unsliced(t), axes,
                                                                  keep);
}

/// The largest element, or NaN if there is one, in the type of `t`. The result drops `axes`, or has
/// them with size 1 under `keepdims`. Throws `IndexError` for a bad axis, and `ValueError` for an
/// empty one.
template <detail::Source A>
[[nodiscard]] auto max(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Extremum<detail::Maximum>>("max", detail::unsliced(t), axes,
                                                                  keep);
}

// Without the next two overloads, `std::min` and `std::max` would take a braced list of axes for a
// tensor.

/// The least element over a braced list of `axes`, which are dropped, in the type of `t`. Throws
/// `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] auto min(A&& t, std::initializer_list<int> axes) {
  return min(std::forward<A>(t), Axes(axes));
}

/// The largest element over a braced list of `axes`, which are dropped, in the type of `t`. Throws
/// `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] auto max(A&& t, std::initializer_list<int> axes) {
  return max(std::forward<A>(t), Axes(axes));
}

/// Whether any element is non-zero, as bools; the search stops at the first. The result drops
/// `axes`, or has them with size 1 under `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto any(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Any>("any", detail::unsliced(t), axes, keep);
}

/// Whether every element is non-zero, as bools; the search stops at the first zero. The result
/// drops `axes`, or has them with size 1 under `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto all(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::All>("all", detail::unsliced(t), axes, keep);
}

/// The number of non-zero elements, as `int64_t`. The result drops `axes`, or has them with size 1
/// under `keepdims`. Throws `IndexError` for a bad axis.
template <detail::Source A>
[[nodiscard]] auto count_nonzero(A&& t, const Axes& axes = Axes::all(),
                                 std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::run_reduction<detail::Count>("count_nonzero", detail::unsliced(t), axes, keep);
}

/// The `int64_t` index of the first NaN, or else of the first least element: along `axis`, or in
/// row-major order over all the axes. Those axes are dropped, or have size 1 under `keepdims`.
/// Throws `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argmin(A&& t,
                                                               detail::OptionalAxis axis = {},
                                                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::position_of<detail::Minimum>("argmin", detail::unsliced(t), axis.given, keep);
}

/// The `int64_t` index of the first NaN, or else of the first largest element: along `axis`, or in
/// row-major order over all the axes. Those axes are dropped, or have size 1 under `keepdims`.
/// Throws `IndexError` for a bad axis, and `ValueError` for an empty one.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argmax(A&& t,
                                                               detail::OptionalAxis axis = {},
                                                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(__func__, t);
  return detail::position_of<detail::Maximum>("argmax", detail::unsliced(t), axis.given, keep);
}

}  // namespace weft::inline WEFT_ISA
