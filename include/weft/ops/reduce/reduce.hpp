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
  constexpr explicit Correction(double degrees) : amount(degrees) {}

  double amount;
};

}  // namespace weft

namespace weft::inline WEFT_ISA {

/// The sum, as a `U` if that is given. Otherwise floats keep their type, and bools and integers
/// give 64 bits. Floats are added pairwise along every axis.
template <class U = void, detail::Source A>
[[nodiscard]] auto sum(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Accumulation<detail::Add, U>>("sum", detail::unsliced(t), axes,
                                                               keep);
}

/// The product, with the result type of `sum`.
template <detail::Source A>
[[nodiscard]] auto prod(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Accumulation<detail::Multiply>>("prod", detail::unsliced(t), axes,
                                                                 keep);
}

/// The mean, as a `U` if that is given. Otherwise floats keep their type, and the rest give double.
/// For integers, an integer `U` gives the exact mean, truncated.
template <class U = void, detail::Source A>
[[nodiscard]] auto mean(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Mean<U>>("mean", tensor_of(t), axes, keep);
}

/// The mean squared distance from the mean, with the result type of `mean`.
template <detail::Source A>
[[nodiscard]] auto var(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                       Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::variance_of<detail::Identity>("var", tensor_of(t), axes, keep, correction.amount);
}

template <detail::Source A>
[[nodiscard]] auto var(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(t);
  return var(t, axes, std::nullopt, correction);
}

template <detail::Source A>
[[nodiscard]] auto var(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(t);
  return var(t, Axes::all(), correction);
}

/// The square root of `var`.
template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {},
                          Correction correction = Correction(0)) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::variance_of<detail::Sqrt>("stddev", tensor_of(t), axes, keep, correction.amount);
}

template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, const Axes& axes, Correction correction) {
  const detail::LetGoOnReturn<A> operands(t);
  return stddev(t, axes, std::nullopt, correction);
}

template <detail::Source A>
[[nodiscard]] auto stddev(A&& t, Correction correction) {
  const detail::LetGoOnReturn<A> operands(t);
  return stddev(t, Axes::all(), correction);
}

/// The least element, or NaN if there is one. An empty axis throws `ValueError`.
template <detail::Source A>
[[nodiscard]] auto min(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Extremum<detail::Minimum>>("min", detail::unsliced(t), axes, keep);
}

/// The largest element, or NaN if there is one. An empty axis throws `ValueError`.
template <detail::Source A>
[[nodiscard]] auto max(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Extremum<detail::Maximum>>("max", detail::unsliced(t), axes, keep);
}

// Without these two, `std::min` and `std::max` would take a braced list of axes for a tensor.

template <detail::Source A>
[[nodiscard]] auto min(A&& t, std::initializer_list<int> axes) {
  return min(std::forward<A>(t), Axes(axes));
}

template <detail::Source A>
[[nodiscard]] auto max(A&& t, std::initializer_list<int> axes) {
  return max(std::forward<A>(t), Axes(axes));
}

/// Whether any element is non-zero. It stops at the first.
template <detail::Source A>
[[nodiscard]] auto any(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Any>("any", detail::unsliced(t), axes, keep);
}

/// Whether every element is non-zero. It stops at the first that is not.
template <detail::Source A>
[[nodiscard]] auto all(A&& t, const Axes& axes = Axes::all(), std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::All>("all", detail::unsliced(t), axes, keep);
}

/// The number of non-zero elements.
template <detail::Source A>
[[nodiscard]] auto count_nonzero(A&& t, const Axes& axes = Axes::all(),
                                 std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::reduced<detail::Count>("count_nonzero", detail::unsliced(t), axes, keep);
}

/// The index of the first NaN, or else of the first least element: along `axis`, or in row-major
/// order over all the axes.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argmin(A&& t,
                                                               detail::OptionalAxis axis = {},
                                                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::position_of<detail::Minimum>("argmin", detail::unsliced(t), axis.given, keep);
}

/// The index of the first NaN, or else of the first largest element: along `axis`, or in row-major
/// order over all the axes.
template <detail::Source A>
[[nodiscard]] Tensor<std::int64_t, detail::DeviceOf<A>> argmax(A&& t,
                                                               detail::OptionalAxis axis = {},
                                                               std::optional<KeepDims> keep = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return detail::position_of<detail::Maximum>("argmax", detail::unsliced(t), axis.given, keep);
}

}  // namespace weft::inline WEFT_ISA
