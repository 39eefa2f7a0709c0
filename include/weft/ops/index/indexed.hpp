#pragma once

// Reading and writing through a checked index: the calls to the device.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/ops/index/checks.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether the elements lie too scattered to be moved a vector at a time.
inline bool has_short_runs(const Layout& layout) {
  constexpr std::int64_t long_run = 16;
  constexpr std::int64_t too_few_to_matter = 4096;
  if (layout.is_contiguous() || layout.size() < too_few_to_matter) return false;
  std::int64_t run = 1;
  for (int axis = layout.rank() - 1;
       axis >= 0 && (layout.shape()[axis] == 1 || layout.strides()[axis] == run); --axis) {
    run *= layout.shape()[axis];
  }
  return run < long_run;
}

/// The tensor to take `count` elements from, in whole slices. If that is most of a transposed one,
/// a copy in tiles is quicker than a cache line for each element.
template <class T, class D>
Tensor<T, D> source_of_slices(const Tensor<T, D>& t, int axis, std::int64_t count) {
  const bool is_across =
      std::abs(t.strides()[axis]) < std::abs(t.strides()[-1]) && t.strides()[axis] != 0;
  return is_across && count >= t.size() / 2 && has_short_runs(t.layout()) ? t.clone() : t;
}

template <class T, class D, class Index>
WEFT_NOINLINE Tensor<T, D> run_gather(const Tensor<T, D>& t, const Indexing<Index>& by,
                                      Strict /*policy*/) {
  const D& device = common_device(by.op, t, by.index);
  const bool is_recorded = is_differentiated(t);
  auto result = is_recorded ? recorded<Tensor<T, D>>(by.op, rule::Gather{}, t, by)
                            : Access::allocate<T>(by.op, by.shape, device);
  if (is_recorded) return result;
  const auto from = [&](const Tensor<T, D>& source) {
    return run_primitive(primitive::Gather{by.axis}, device, Access::output(result),
                         Access::input(source), Access::input(by.index));
  };
  const bool takes_slices = by.index.size() < result.size();
  by.run([&] {
    return takes_slices && !t.is_contiguous() ? from(source_of_slices(t, by.axis, result.size()))
                                              : from(t);
  });
  return result;
}

template <class T, class D, class Index>
WEFT_NOINLINE Tensor<T, D> run_gather(const Tensor<T, D>& t, const Indexing<Index>& by,
                                      OutOfRange policy) {
  const bool drops = policy == OutOfRange::drop;
  if (drops && by.size == 0) return filled(by.op, by.shape, T{}, t.device());
  const auto nearest = confine_index(by.op, by.index, by.size, OutOfRange::clamp);
  const OpScope<D> scope(by.op, BadIndex::ignored);
  auto result =
      run_gather(t, Indexing(by.op, t.shape(), by.axis, nearest, IndexUnit::elements), Strict{});
  return drops ? where(nearest == by.index, std::move(result), T{}) : result;
}

/// Scatters `value` into `target`, and returns whether all the indices were in range. Whole slices
/// of strided values go through a dense slab, so that the kernel can use vectors. The slab is
/// allocated before the first write, so that a failed allocation changes nothing.
template <class Op, class T, class D, class Index, class Used, Source V>
bool scatter_into(const Tensor<T, D>& target, const Indexing<Index>& by, const Used& index,
                  const V& value) {
  const D& device = target.device();
  const auto run = [&](const Shape& shape, const auto& indices, const auto& values) {
    return run_primitive(primitive::Scatter<Op>{by.axis, shape}, device, Access::output(target),
                         Access::input(indices), Access::input_as<T>(values));
  };
  const std::int64_t count = by.shape[by.axis];
  if (index.size() >= value.size() || index.size(by.axis) != count || value.shape() != by.shape ||
      !has_short_runs(value.layout())) {
    return run(by.shape, index, value);
  }
  constexpr std::int64_t fewest_for_tiles = 64;
  Shape shape = by.shape;
  const std::int64_t step =
      std::min(count, std::max(slab_elements<D> / (value.size() / count),
                               std::abs(value.strides()[by.axis]) == 1 ? fewest_for_tiles : 1));
  shape[by.axis] = step;
  const auto memory = Access::allocate<T>(by.op, shape, device);
  bool is_valid = true;
  for (std::int64_t start = 0; start < count; start += step) {
    shape[by.axis] = std::min(step, count - start);
    const auto dense = make_view(Access::output(memory).data, Layout(shape), device);
    copy_into(dense, value.narrow(by.axis, start, shape[by.axis]));
    is_valid &= run(shape, index.narrow(by.axis, start, shape[by.axis]), dense);
  }
  return is_valid;
}

template <class Op, TensorArg A, class Index, Source V>
auto scatter_with_policy(A&& t, const Indexing<Index>& by, const V& value, Strict /*policy*/) {
  const auto write = [&](const auto& result, [[maybe_unused]] bool is_donated) {
    by.run([&] {
      // A donated tensor must stay as it was if the op throws, so its indices are checked first.
      if constexpr (Donor<A>) {
        const auto is_bad =
            formula_of<ElementOf<Index>>(IsOutOfRange{static_cast<std::uint64_t>(by.size)});
        if (is_donated && !defers_checks(result.device()) &&
            holds_anywhere(by.op, is_bad, by.index.shape(), by.index)) {
          return false;
        }
      }
      return scatter_into<Op>(result, by, by.index, value);
    });
  };
  return updated(std::forward<A>(t), write, by.index, value);
}

template <class Op, TensorArg A, class Index, Source V>
auto scatter_with_policy(A&& t, const Indexing<Index>& by, const V& value, OutOfRange policy) {
  const auto index = confine_index(by.op, by.index, by.size, policy);
  const auto write = [&](const auto& result, bool /*is_donated*/) {
    if (result.size() == 0 || element_count(by.shape) == 0) return;
    const OpScope<DeviceOf<A>> scope(by.op, BadIndex::ignored);
    scatter_into<Op>(result, by, index, value);
  };
  return updated(std::forward<A>(t), write, value);
}

template <class Op, Takes Kinds, TensorArg A, TensorArg Index, Value V, IndexPolicy Policy>
WEFT_NOINLINE auto run_scatter(const char* op, IndexUnit unit, A&& t, int axis, const Index& index,
                               const V& value, Policy policy) {
  require_element<Kinds, ElementOf<A>>();
  if constexpr (OneOf<Op, Minimum, Maximum>) require_order<ElementOf<A>>();
  const auto source = as_source<ElementOf<A>>(op, value, t.device());
  common_device(op, t, index, source);
  const Indexing by(op, t.shape(), axis, index, unit);
  require_broadcast_to(op, source.shape(), by.shape);
  if (is_differentiated(t, source))
    return recorded<Like<A>>(op, rule::Scatter<Op>{}, t, by, source, policy);
  return scatter_with_policy<Op>(std::forward<A>(t), by, source, policy);
}

}  // namespace weft::detail::inline WEFT_ISA
