#pragma once

// The gradients of copies, joins and pads.

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "weft/grad/recorded.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Copy /*rule*/, const Tensor<T, D>& t) {
  return with_pullback(op, constant_of(t).clone(), t, Unchanged{});
}

template <class T, class D, class Target>
Tensor<T, Target> record(const char* op, rule::Transfer /*rule*/, const Tensor<T, D>& t,
                         const Target& target) {
  const OpCall call(op, t);
  // A device may adopt the memory of another, so that memory must be a constant's own.
  Tensor<T, Target> there =
      std::is_same_v<D, Target> ? constant_of(t).clone().to(target) : constant_of(t).to(target);
  return with_pullback(op, std::move(there), t,
                       [home = t.device()](const Tensor<T, Target>& g) { return g.to(home); });
}

/// `cat`, or `stack` if the parts lack the `axis`.
template <class T, class D>
Tensor<T, D> record(const char* op, rule::Join /*rule*/, std::span<const Tensor<T, D>> parts,
                    const Shape& shape, int axis) {
  const bool stacks = parts[0].rank() < shape.rank();
  CachedVector<Tensor<T, D>> constants;
  constants.reserve(parts.size());
  for (const auto& part : parts) constants.push_back(constant_of(part));
  Recorded joined(op,
                  stacks ? stack_parts<T, D>(constants, axis) : concatenate<T, D>(constants, axis));
  std::int64_t start = 0;
  for (const auto& part : parts) {
    const std::int64_t length = stacks ? 1 : part.size(axis);
    joined.from(part, [=](Tensor<T, D> g) {
      Tensor<T, D> share = std::move(g).narrow(axis, start, length);
      return stacks ? std::move(share).squeeze(axis) : share;
    });
    start += length;
  }
  return joined.release();
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::RepeatAlong /*rule*/, const Tensor<T, D>& t, int axis,
                    std::int64_t times, Repeats what) {
  const int first_inner = what == Repeats::axis ? axis : axis + 1;
  const std::int64_t inner = AxisSet::before(first_inner).others().count(t.shape());
  return with_pullback(op, repeat_along(op, constant_of(t), axis, times, what), t,
                       [times, inner, shape = t.shape()](const Tensor<T, D>& g) {
                         return sum(g.reshape({-1, times, inner}), 1).reshape(shape);
                       });
}

template <class T, class D, class Fill>
Tensor<T, D> record(const char* op, rule::Pad /*rule*/, const Tensor<T, D>& t,
                    const PadWidths& widths, Fill fill) {
  Tensor<T, D> padded = pad(constant_of(t), widths, fill);
  Shape before;
  for (std::size_t axis = 0; axis < t.shape().size(); ++axis)
    before.push_back(widths[widths.size() == 1 ? 0 : axis].before);
  const auto pullback = [=, shape = t.shape()](Tensor<T, D> g) {
    for (int axis = 0; axis < g.rank(); ++axis) {
      if constexpr (Scalar<Fill>) {
        g = std::move(g).narrow(axis, before[axis], shape[axis]);
      } else if (const std::int64_t added = g.size(axis) - shape[axis]; added > 0) {
        const auto sources = pad(arange<std::int64_t>(shape[axis], g.device()),
                                 {{before[axis], added - before[axis]}}, fill);
        Shape folded = g.shape();
        folded[axis] = shape[axis];
        const OpScope<D> scope(op, BadIndex::ignored);
        g = select_add(zeros<T>(folded, g.device()), axis, sources, g);
      }
    }
    return g;
  };
  return with_pullback(op, std::move(padded), t, pullback);
}

template <class T, class D>
Tensor<T, D> record(const char* op, rule::Diagonal /*rule*/, const Tensor<T, D>& t,
                    std::int64_t k) {
  return with_pullback(op, diag(constant_of(t), k), t,
                       [k](const Tensor<T, D>& g) { return g.diagonal(k); });
}

template <class Primitive, class D, class... Operands>
auto record(const char* /*op*/, rule::ByDefault /*rule*/, const Primitive& primitive,
            const D& device, const Operands&... operands) {
  return by_default(primitive, device, operands...);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
