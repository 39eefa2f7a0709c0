#pragma once

// A reduction runs over all the axes, giving rank 0, or over those listed. With `keepdims` they
// stay in the result with size 1.

#include <initializer_list>
#include <optional>

#include "weft/ops/detail/readable.hpp"
#include "weft/ops/detail/spread.hpp"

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
template <class U = void, class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto sum(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Accumulation<detail::Add, U>>("sum", detail::tensor_of(t), axes,
                                                               keep);
}

/// The product, with the result type of `sum`.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto prod(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                        std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Accumulation<detail::Multiply>>("prod", detail::tensor_of(t), axes,
                                                                 keep);
}

/// The mean, as a `U` if that is given. Otherwise floats keep their type, and the rest give double.
/// For integers, an integer `U` gives the exact mean, truncated.
template <class U = void, class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto mean(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                        std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Mean<U>>("mean", detail::tensor_of(t), axes, keep);
}

/// The mean squared distance from the mean, with the result type of `mean`.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto var(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}, Correction correction = Correction(0)) {
  return detail::spread_of<detail::Identity>("var", detail::tensor_of(t), axes, keep,
                                             correction.amount);
}

template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto var(const detail::Readable<T, D, Kind>& t, const Axes& axes,
                       Correction correction) {
  return var(t, axes, std::nullopt, correction);
}

template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto var(const detail::Readable<T, D, Kind>& t, Correction correction) {
  return var(t, Axes::all(), correction);
}

/// The square root of `var`.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto stddev(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                          std::optional<KeepDims> keep = {},
                          Correction correction = Correction(0)) {
  return detail::spread_of<detail::Sqrt>("stddev", detail::tensor_of(t), axes, keep,
                                         correction.amount);
}

template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto stddev(const detail::Readable<T, D, Kind>& t, const Axes& axes,
                          Correction correction) {
  return stddev(t, axes, std::nullopt, correction);
}

template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto stddev(const detail::Readable<T, D, Kind>& t, Correction correction) {
  return stddev(t, Axes::all(), correction);
}

/// The least element, or NaN if there is one. An empty axis throws `ValueError`.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto min(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Extremum<detail::Minimum>>("min", detail::tensor_of(t), axes,
                                                            keep);
}

/// The largest element, or NaN if there is one. An empty axis throws `ValueError`.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto max(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Extremum<detail::Maximum>>("max", detail::tensor_of(t), axes,
                                                            keep);
}

// Without these two, `std::min` and `std::max` would take a braced list of axes for a tensor.

template <std::nullptr_t = nullptr, class T, class D>
[[nodiscard]] auto min(const Tensor<T, D>& t, std::initializer_list<int> axes) {
  return min(t, Axes(axes));
}

template <std::nullptr_t = nullptr, class T, class D>
[[nodiscard]] auto max(const Tensor<T, D>& t, std::initializer_list<int> axes) {
  return max(t, Axes(axes));
}

/// Whether any element is non-zero. It stops at the first.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto any(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Any>("any", detail::tensor_of(t), axes, keep);
}

/// Whether every element is non-zero. It stops at the first that is not.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto all(const detail::Readable<T, D, Kind>& t, const Axes& axes = Axes::all(),
                       std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::All>("all", detail::tensor_of(t), axes, keep);
}

/// The number of non-zero elements.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] auto count_nonzero(const detail::Readable<T, D, Kind>& t,
                                 const Axes& axes = Axes::all(),
                                 std::optional<KeepDims> keep = {}) {
  return detail::reduced<detail::Count>("count_nonzero", detail::tensor_of(t), axes, keep);
}

/// The index of the first NaN, or else of the first least element: along `axis`, or in row-major
/// order over all the axes.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] Tensor<std::int64_t, D> argmin(const detail::Readable<T, D, Kind>& t,
                                             detail::OptionalAxis axis = {},
                                             std::optional<KeepDims> keep = {}) {
  return detail::position_of<detail::Minimum>("argmin", detail::tensor_of(t), axis.given, keep);
}

/// The index of the first NaN, or else of the first largest element: along `axis`, or in row-major
/// order over all the axes.
template <class T, class D, class Kind = Tensor<T, D>>
[[nodiscard]] Tensor<std::int64_t, D> argmax(const detail::Readable<T, D, Kind>& t,
                                             detail::OptionalAxis axis = {},
                                             std::optional<KeepDims> keep = {}) {
  return detail::position_of<detail::Maximum>("argmax", detail::tensor_of(t), axis.given, keep);
}

}  // namespace weft::inline WEFT_ISA
