#pragma once

#include <optional>
#include <utility>

#include "weft/formula/reduction.hpp"
#include "weft/ops/elementwise/math.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The shapes of one reduction, and its call to the device.
struct ReductionShapes {
  WEFT_NOINLINE ReductionShapes(const char* name, const Shape& whole, const Axes& given,
                                std::optional<KeepDims> keep)
      : op(name),
        shape(whole),
        axes(name, given, whole.rank()),
        kept(split_shape(keep.has_value())) {}

  /// The same reduction of a `part` of the input, with the reduced axes kept.
  WEFT_NOINLINE ReductionShapes(const ReductionShapes& whole, const Shape& part)
      : op(whole.op), shape(part), axes(whole.axes), kept(split_shape(true)) {}

  template <class R, class D>
  [[nodiscard]] Tensor<R, D> allocate(const D& device) const {
    return Access::allocate<R>(op, result_shape, device);
  }

  /// A result as devices see it, with the reduced axes in place.
  template <Source Result>
  [[nodiscard]] Operand<ElementOf<Result>> output(const Result& result) const {
    return {Access::output(result).data, kept};
  }

  /// A result, to broadcast against the input.
  template <class R, class D>
  [[nodiscard]] View<R, D> broadcastable(const Tensor<R, D>& result) const {
    return make_view(Access::output(result).data, kept, result.device());
  }

  void require_elements() const {
    if (count == 0) fail<ValueError>("{}: a reduced axis of shape {} is empty", op, shape);
  }

  /// Writes `finish` of the `Combine` of each group of `element`, which accumulates in a `Total`.
  template <class Combine, class Total, Source Result, Traced E, class Finish, Source... Sources>
  void run_into(const Result& result, const E& element, Finish finish,
                const Sources&... sources) const {
    using R = ElementOf<Result>;
    if (result.size() == 0) return;
    const auto total = expression<Total>(InputNode<0, Canonical<Total>>{});
    const auto reduction = make_reduction<Combine, Canonical<Total>>(
        Formula{element.node}, Formula{as_type<R>(finish(total)).node});
    if (count == 0) {
      const R nothing = reduction.finish(reduction.identity);
      return run_primitive(primitive::Map{Formula{node_of<R>(op, nothing)}}, result.device(),
                           output(result));
    }
    require_preconditions(op, reduction.element, shape, sources...);
    run_primitive(primitive::Reduce{reduction, shape}, result.device(), output(result),
                  Access::input_for<R>(op, sources)...);
  }

  template <class R, class Combine, class Total, Traced E, class Finish, Source... Sources>
  [[nodiscard]] auto run(const E& element, Finish finish, const Sources&... sources) const {
    auto result = allocate<R>(common_device(op, sources...));
    run_into<Combine, Total>(result, element, finish, sources...);
    return result;
  }

  const char* op;
  const Shape& shape;
  AxisSet axes;
  /// The number of elements that go into each result.
  std::int64_t count = 1;
  Shape result_shape;
  /// The layout of the result, with the reduced axes kept at size 1.
  Layout kept;

 private:
  /// Works out `count` and `result_shape`, and returns the shape with the reduced axes collapsed.
  /// One loop does both, since this is a good part of a small reduction's time.
  WEFT_HOST_INLINE Shape split_shape(bool keeps_dims) {
    Shape collapsed;
    for (int axis = 0; axis < shape.rank(); step_scalar(axis)) {
      std::int64_t size = shape.begin()[axis];
      if (axes.contains(axis)) count *= std::exchange(size, 1);
      if (keeps_dims || !axes.contains(axis)) result_shape.push_back(size);
      collapsed.push_back(size);
    }
    return collapsed;
  }
};

}  // namespace weft::detail::inline WEFT_ISA
