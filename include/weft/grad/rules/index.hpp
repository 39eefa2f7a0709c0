#pragma once

// The gradients of reads and writes at indices, and of the ops that pick elements by their rank.

#include <cstdint>
#include <optional>
#include <type_traits>
#include <utility>

#include "weft/grad/rules/reduce.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class T, class D, class Index>
Tensor<T, D> record(const char* op, rule::Gather /*rule*/, const Tensor<T, D>& t,
                    const Indexing<Index>& by) {
  const auto pullback = [op, axis = by.axis, shape = t.shape()](const Tensor<T, D>& g,
                                                                const Index& index) {
    const OpScope<D> scope(op, BadIndex::ignored);
    return scatter_add(zeros<T>(shape, g.device()), axis, index, g);
  };
  return with_pullback(op, run_gather(constant_of(t), by, Strict{}), t, pullback, by.index);
}

/// The two ways between a tensor and the values that a scatter writes to it.
template <class Policy>
struct Scattering {
  [[nodiscard]] auto read(const auto& t, const auto& index) const {
    return gather(t, axis, index, policy);
  }

  template <class Combine, class A>
  [[nodiscard]] auto write(A&& t, const auto& index, const auto& values) const {
    return run_scatter<Combine, Takes::anything>(
        "grad", IndexUnit::elements, tensor_of(std::forward<A>(t)), axis, index, values, policy);
  }

  int axis;
  Policy policy;
};

template <class T, class D, class Index, class Policy>
void add_edges(Recorded<T, D>& y, Add /*combine*/, Scattering<Policy> way, const Tensor<T, D>& t,
               const Index& index, const Tensor<T, D>& values) {
  y.from(t, Unchanged{});
  y.from(
      values, [way](const Tensor<T, D>& g, const Index& at) { return way.read(g, at); }, index);
}

/// Of several values for one place, only the last has a gradient.
template <class T, class D, class Index, class Policy>
void add_edges(Recorded<T, D>& y, Overwrite /*combine*/, Scattering<Policy> way,
               const Tensor<T, D>& t, const Index& index, const Tensor<T, D>& values) {
  const auto cleared = [way](Tensor<T, D> g, const Index& at) {
    return way.template write<Overwrite>(std::move(g), at, T{0});
  };
  const auto written = [way](const Tensor<T, D>& g, const Index& at) {
    const auto order =
        along_axis(arange<std::int64_t>(at.size(way.axis), g.device()), way.axis, g.rank());
    Shape places = at.shape();
    places[way.axis] = g.size(way.axis);
    const auto last =
        way.template write<Overwrite>(zeros<std::int64_t>(places, g.device()), at, order);
    return where(way.read(last, at) == order, way.read(g, at), 0);
  };
  y.from(t, cleared, index);
  y.from(values, written, index);
}

/// The values that tie for an extreme share its gradient.
template <class T, class D, class Index, class Policy>
void add_edges(Recorded<T, D>& y, OneOf<Minimum, Maximum> auto /*combine*/, Scattering<Policy> way,
               const Tensor<T, D>& t, const Index& index, const Tensor<T, D>& values) {
  const auto ties = [](auto v, auto extreme) { return cast<T>((v == extreme) | isnan(v)); };
  const auto own = fuse(ties, constant_of(t), constant_of(y.value()));
  const auto given = fuse(ties, constant_of(values), way.read(constant_of(y.value()), index));
  const auto shares = recip(way.template write<Add>(own, index, given));
  y.from(
      t, [](Tensor<T, D> g, const Tensor<T, D>& share) { return chained(std::move(g), share); },
      own * shares);
  y.from(
      values,
      [way](const Tensor<T, D>& g, const Index& at, const Tensor<T, D>& share) {
        return chained(way.read(g, at), share);
      },
      index, given * way.read(shares, index));
}

/// A factor's gradient is the product of the others, which for a lone 0 is that of all but zeros.
template <class T, class D, class Index, class Policy>
void add_edges(Recorded<T, D>& y, Multiply /*combine*/, Scattering<Policy> way,
               const Tensor<T, D>& t, const Index& index, const Tensor<T, D>& values) {
  using Values = Tensor<T, D>;
  const auto pullback = [way](bool is_to_values) {
    return [=](const Values& g, const Values& start, const Index& at, const Values& factors) {
      const auto nonzero = [](auto v) { return where(v == 0, 1, v); };
      const auto is_zero = [](auto v) { return cast<std::int64_t>(v == 0); };
      const auto if_zero = [](auto v) { return where(v == 0, v, 0); };
      // One other zero stays a factor, as the sum of the zeros, since a second derivative needs it.
      const auto term = [=](auto by, auto v, auto product, auto zeros, auto sum_of_zeros) {
        const auto others = zeros - is_zero(v);
        const auto factor = where(others == 0, 1, where(others == 1, sum_of_zeros - if_zero(v), 0));
        return times(by, product / nonzero(v) * factor);
      };
      const auto product =
          way.template write<Multiply>(fuse(nonzero, start), at, fuse(nonzero, factors));
      const auto zeros = way.template write<Add>(fuse(is_zero, start), at, fuse(is_zero, factors));
      const auto sums = way.template write<Add>(fuse(if_zero, start), at, fuse(if_zero, factors));
      if (!is_to_values) return fuse(term, g, start, product, zeros, sums);
      return fuse(term, way.read(g, at), factors, way.read(product, at), way.read(zeros, at),
                  way.read(sums, at));
    };
  };
  y.from(t, pullback(false), t, index, values);
  y.from(values, pullback(true), t, index, values);
}

template <class Combine, class T, class D, class Index, class Policy>
Tensor<T, D> record(const char* op, rule::Scatter<Combine> /*rule*/, const Tensor<T, D>& t,
                    const Indexing<Index>& by, const Tensor<T, D>& values, Policy policy) {
  Recorded y(op, scatter_with_policy<Combine>(constant_of(t), by, constant_of(values), policy));
  add_edges(y, Combine{}, Scattering<Policy>{by.axis, policy}, t, by.index, values);
  return y.release();
}

template <class Combine, class T, class D>
Tensor<T, D> record(const char* op, rule::ScatterRows<Combine> /*rule*/, const Tensor<T, D>& t,
                    const Rows<D>& rows, const Tensor<T, D>& values) {
  Shape picked = rows.table.shape;
  picked[0] = rows.numbers.size();
  return run_scatter<Combine, Takes::anything>(
             op, IndexUnit::slices, t.reshape(rows.table.shape), 0, rows.numbers,
             values.expand(rows.reached).reshape(picked), OutOfRange::drop)
      .reshape(t.shape());
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Compress /*rule*/, const Tensor<T, D>& t, int axis,
                    const Tensor<bool, D>& mask) {
  const auto index = argwhere(mask).squeeze(1);
  const OpScope<D> scope(op, BadIndex::ignored);
  return select(t, axis, index);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Compact /*rule*/, const Shape& shape,
                    const Tensor<T, D>& t, const Tensor<bool, D>& mask) {
  return record(op, rule::Compress{}, t.expand(shape).flatten(), 0, mask.expand(shape).flatten());
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Sort /*rule*/, const Tensor<T, D>& t, int axis,
                    Order order) {
  const OpScope<D> scope(op, BadIndex::ignored);
  return gather(t, axis, argsort(t, axis, order));
}

/// The quantiles `q` of each group, as a matrix with a row for each `q`, interpolated plainly.
template <class T, class D>
Tensor<Computed<T>, D> plain_quantiles(const char* op, const Tensor<T, D>& t,
                                       const Tensor<double, D>& q, const Axes& axes, Nans nans) {
  using C = Computed<T>;
  const auto rows = converted<C>(as_rows(t, AxisSet(op, axes, t.rank())));
  const auto order = argsort(rows);
  const auto counts = nans == Nans::skipped ? maximum(count_nonzero(!isnan(rows), 1, keepdims), 1)
                                            : full<std::int64_t>({1, 1}, rows.size(1), t.device());
  const auto places = q * cast<double>(counts - 1);
  const OpScope<D> scope(op, BadIndex::ignored);
  const auto at = [&](const Tensor<double, D>& ranks) {
    return gather(rows, 1, gather(order, 1, cast<std::int64_t>(ranks)));
  };
  const auto weights = converted<C>(places - floor(places));
  return (at(floor(places)) * (1 - weights) + at(ceil(places)) * weights).transpose();
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Quantile /*rule*/, const Tensor<T, D>& t, double q,
                    const Axes& axes, std::optional<KeepDims> keep) {
  auto value = quantile_of(op, constant_of(t), q, axes, keep);
  return with_gradient_of(
      op, std::move(value),
      plain_quantiles(op, t, full<double>({}, q, t.device()), axes, Nans::passed_on));
}

template <class T, class D, class Host>
Tensor<T, D> record(const char* op, rule::Quantile /*rule*/, const Tensor<T, D>& t,
                    const Tensor<double, Host>& q, const Axes& axes, std::optional<KeepDims> keep,
                    Nans nans) {
  auto value = quantiles_of(op, constant_of(t), q, axes, keep, nans);
  return with_gradient_of(op, std::move(value),
                          plain_quantiles(op, t, q.flatten().to(t.device()), axes, nans));
}

template <class I, class T, class D>
Tensor<double, D> record(const char* op, rule::Bincount /*rule*/, const Tensor<I, D>& bins,
                         const Tensor<T, D>& weights, std::int64_t least_bins) {
  const auto pullback = [](const Tensor<double, D>& g, const Tensor<I, D>& index) {
    return select(g, 0, index);
  };
  return with_pullback(op, bincount(bins, constant_of(weights), least_bins), weights, pullback,
                       bins);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
