#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <optional>
#include <type_traits>
#include <vector>

#include "weft/ops/index/index.hpp"
#include "weft/ops/index/search.hpp"
#include "weft/ops/reduce/reduce.hpp"
#include "weft/ops/reduce/scan.hpp"
#include "weft/ops/shape/lines.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> repeated_evenly(const Tensor<T, D>& t, std::int64_t count, int axis) {
  if (count < 0) fail<ValueError>("repeat: the count {} is negative", count);
  Shape shape = t.shape();
  if (static_cast<double>(shape[axis]) * static_cast<double>(count) >= byte_limit) {
    fail<ShapeError>("repeat: {} copies of shape {} overflow", count, shape);
  }
  shape[axis] *= count;
  auto result = Access::allocate<T>("repeat", shape, t.device());
  if (result.size() == 0) return result;
  const auto source = around_axis(t, axis).unsqueeze(2);
  Shape copies = source.shape();
  copies[2] = count;
  t.device().copy(Operand<T>{Access::output(result).data, Layout(copies)}, Access::input(source));
  return result;
}

/// Writes each element of some row-major lines up to its place among the `ends`.
template <class T>
void write_runs(T* out, const Tensor<T>& lines, const std::int64_t* ends) {
  // A short run is written at this length, which needs no branch, and the next ones overwrite it.
  constexpr std::int64_t short_run = 8;
  const T* const in = lines.data();
  const std::int64_t length = lines.size(1);
  const std::int64_t total = ends[length - 1];
  const auto start_of = [&](std::int64_t item) {
    return out + item / length * total + (item % length > 0 ? ends[item % length - 1] : 0);
  };
  const std::int64_t work = work_of(lines.size(), tuning::indexed_element_cost) +
                            work_of(lines.size(0) * total, sizeof(T));
  parallel_for(lines.size(), work, [&](std::int64_t first, std::int64_t last) {
    const T* const limit = start_of(last);
    T* to = start_of(first);
    T* line = out + first / length * total;
    for (std::int64_t at = first % length; first < last; ++first) {
      const T value = in[first];
      T* const end = line + ends[at];
      if (end - to <= short_run && limit - to >= short_run) {
        WEFT_UNROLL
        for (std::int64_t i = 0; i < short_run; ++i) to[i] = value;
      } else {
        std::fill(to, end, value);
      }
      to = end;
      if (++at == length) {
        at = 0;
        line = end;
      }
    }
  });
}

template <class T, class D, class I>
Tensor<T, D> repeated_by(const Tensor<T, D>& t, const Tensor<I, D>& counts, int axis) {
  constexpr const char* op = "repeat";
  require_element<Takes::integers, I>();
  const D& device = common_device(op, t, counts);
  const OpScope<D> scope(op, BadIndex::ignored);
  if (counts.rank() > 1 || (counts.size() != 1 && counts.size() != t.size(axis))) {
    fail<ShapeError>("{}: the counts have shape {}, but axis {} of shape {} needs [{}] or [1]", op,
                     counts.shape(), axis, t.shape(), t.size(axis));
  }
  if (counts.size() <= 1) {
    return repeated_evenly(t, counts.size() == 0 ? 0 : std::int64_t{Extent(counts.item())}, axis);
  }
  if (const I least = (min)(counts).item(); std::cmp_less(least, 0))
    fail<ValueError>("{}: the count {} is negative", op, least);
  if (sum<double>(counts).item() >= byte_limit)
    fail<ShapeError>("{}: the sum of the counts overflows", op);
  const auto ends = Access::reinterpret<std::int64_t>(cumsum(counts));
  Shape shape = t.shape();
  shape[axis] = ends(-1);
  if (AxisSet::all().count(t.shape()) == 0 || shape[axis] == 0)
    return Access::allocate<T>(op, shape, device);
  if constexpr (std::is_same_v<D, Cpu>) {
    const auto runs_of = [&]<class U>(const Tensor<U>& lines, const Shape& result_shape) {
      auto result = Access::allocate<U>(op, result_shape, device);
      write_runs(Access::output(result).data, lines.contiguous(), ends.data());
      return result;
    };
    if (AxisSet::before(axis + 1).others().count(t.shape()) == 1)
      return runs_of(around_axis(t, axis), shape);
    return select(t, axis,
                  runs_of(arange<std::int64_t>(t.size(axis), device).unsqueeze(0), {shape[axis]}));
  } else {
    return select(t, axis,
                  searchsorted(ends, arange<std::int64_t>(shape[axis], device), Side::right));
  }
}

}  // namespace weft::detail::inline WEFT_ISA

namespace weft::inline WEFT_ISA {

/// Each slice along `axis`, `count` times in a row: a a b b. Without an axis, it is of the
/// flattened `t`.
template <detail::Source A>
[[nodiscard]] detail::Like<A> repeat(A&& t, detail::Amount count, detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  if (!axis.given) return detail::repeated_evenly(tensor_of(t).flatten(), count, 0);
  return detail::repeated_evenly(tensor_of(t), count,
                                 detail::normalize_axis("repeat", *axis.given, t.rank()));
}

/// Likewise, with a count for each slice, or one for all.
template <detail::Source A, detail::Source Counts>
[[nodiscard]] detail::Like<A> repeat(A&& t, Counts&& counts, detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A, Counts> operands(t, counts);
  if (!axis.given) return detail::repeated_by(tensor_of(t).flatten(), tensor_of(counts), 0);
  return detail::repeated_by(tensor_of(t), tensor_of(counts),
                             detail::normalize_axis("repeat", *axis.given, t.rank()));
}

template <detail::Source A, IntegerElement I>
[[nodiscard]] detail::Like<A> repeat(A&& t, const std::vector<I>& counts,
                                     detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  return repeat(t, detail::line_of(counts, t.device()), axis);
}

template <detail::Source A>
[[nodiscard]] detail::Like<A> repeat(A&& t, std::initializer_list<detail::Extent> counts,
                                     detail::OptionalAxis axis = {}) {
  const detail::LetGoOnReturn<A> operands(t);
  const auto line = empty<std::int64_t>({counts.size()}, detail::HostOf<detail::DeviceOf<A>>{});
  std::copy(counts.begin(), counts.end(), detail::Access::output(line).data);
  return repeat(t, line.to(t.device()), axis);
}

}  // namespace weft::inline WEFT_ISA
