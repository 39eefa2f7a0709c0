#pragma once

// The backward pass. A cotangent is the gradient of the final result with respect to a variable,
// and is summed here over all the uses of that variable, whatever their layouts.

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <numeric>
#include <optional>
#include <utility>

#include "weft/grad/tape.hpp"
#include "weft/weft.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

enum class Write { replace, add };

/// Writes to a part of `target`, in place where it can, and records that for any outer `grad`. The
/// `part` is placed as if the target were row-major. rules/write.hpp defines this.
template <class T, class D, class V>
void write_at(const char* op, Tensor<T, D>& target, const Placement& part, Write how,
              const V& value);

/// Undoes a broadcast from `shape`, by summing over it.
template <class T, class D>
Tensor<T, D> summed_to(Tensor<T, D> g, const Shape& shape) {
  if (g.shape() == shape) return g;
  if (g.size() != element_count(shape)) {
    Shape aligned = AxisSet::all().collapse(g.shape());
    for (int axis = -shape.rank(); axis < 0; ++axis) aligned[axis] = shape[axis];
    g = sum(g, AxisSet::collapsed_in(aligned).listed(g.rank()));
  }
  return std::move(g).reshape(shape);
}

/// A tensor laid out as `of`, with its axes turned and sorted into the order of the memory of `as`.
inline Placement in_memory_order(const Layout& of, const Layout& as) {
  std::array<int, max_rank> order{};
  const auto axes = std::span(order).first(as.shape().size());
  std::iota(axes.begin(), axes.end(), 0);
  std::ranges::sort(axes, std::greater{}, [&](int axis) { return std::abs(as.strides()[axis]); });
  Placement sorted;
  for (const int axis : axes) {
    const std::int64_t stride = of.strides()[axis];
    const bool is_flipped = as.strides()[axis] < 0;
    if (is_flipped) sorted.offset += (of.shape()[axis] - 1) * stride;
    sorted.add_axis(of.shape()[axis], is_flipped ? -stride : stride);
  }
  return sorted;
}

/// The axis along which to take overlapping windows apart: the shortest that ends the overlap, or
/// else the shortest of all.
inline int axis_of_overlap(const Placement& windows) {
  std::optional<std::pair<std::pair<bool, std::int64_t>, int>> best;
  for (int axis = 0; axis < windows.shape.rank(); ++axis) {
    if (windows.shape[axis] == 1) continue;
    Shape rest = windows.shape;
    rest[axis] = 1;
    const std::pair cost(may_repeat_elements(Layout(rest, windows.strides)), windows.shape[axis]);
    if (!best || cost < best->first) best = {cost, axis};
  }
  return best ? best->second : 0;
}

/// Adds `g` to a part of `total` whose elements may repeat.
template <class T, class D>
void add_to_part(Tensor<T, D>& total, const Placement& part, const Tensor<T, D>& g) {
  if (!may_repeat_elements(Layout(part.shape, part.strides)))
    return write_at("grad", total, part, Write::add, g);
  const int axis = axis_of_overlap(part);
  Placement slice = part;
  slice.shape[axis] = 1;
  for (std::int64_t i = 0; i < part.shape[axis]; ++i, slice.offset += part.strides[axis])
    add_to_part(total, slice, g.narrow(axis, i, 1));
}

class Cotangents {
 public:
  explicit Cotangents(const Trace& trace)
      : first_serial_(trace.first_serial), totals_(trace.end_serial - trace.first_serial) {}

  /// Adds the gradient of one use, or of a broadcast of it.
  template <class T, class D>
  WEFT_NOINLINE void add(const Use& use, Tensor<T, D> g) {
    const Variable& variable = *use.variable;
    if (!spans(variable) || g.empty()) return;
    if (use.layout.is_contiguous() && use.layout.size() == element_count(variable.shape))
      return add_whole(variable, summed_to(std::move(g), use.layout.shape()));

    Placement part = unexpanded(use.layout, AxisSet::all());
    part.offset = use.offset;
    g = summed_to(std::move(g), part.shape);
    const Layout layout(part.shape, part.strides);
    if (layout.size() == element_count(variable.shape) && !may_repeat_elements(layout)) {
      g = Access::rearranged(g, in_memory_order(g.layout(), layout));
      return add_whole(variable, std::move(g));
    }
    if (total_of<T, D>(variable) == nullptr)
      add_whole(variable, zeros<T>(variable.shape, g.device()));
    add_to_part(*total_of<T, D>(variable), part, g);
  }

  [[nodiscard]] bool has(const Variable& variable) { return slot_of(variable) != nullptr; }

  /// The cotangent of a variable, if any gradient has reached it. The last reader takes it away.
  template <class T, class D>
  std::optional<Tensor<T, D>> of(const Variable& variable, bool is_last) {
    Tensor<T, D>* const total = total_of<T, D>(variable);
    if (total == nullptr) return std::nullopt;
    if (!is_last) return *total;
    const auto freed = std::move(slot_of(variable));
    return std::move(*total);
  }

  /// Runs the steps from the last to the first, and lets go of each when it has run.
  void pull_back(Steps steps) {
    while (!steps.empty()) {
      const auto step = std::move(steps.back());
      steps.pop_back();
      step->pull_back(*this, steps.empty() || steps.back()->outputs()[0] != step->outputs()[0]);
    }
  }

 private:
  /// An older variable belongs to an outer `grad`, and is a constant of this one.
  [[nodiscard]] bool spans(const Variable& variable) const {
    return variable.serial >= first_serial_;
  }

  std::shared_ptr<void>& slot_of(const Variable& variable) {
    return totals_[variable.serial - first_serial_];
  }

  template <class T, class D>
  Tensor<T, D>* total_of(const Variable& variable) {
    return static_cast<Tensor<T, D>*>(slot_of(variable).get());
  }

  template <class T, class D>
  void add_whole(const Variable& variable, Tensor<T, D> g) {
    if (g.shape() != variable.shape) g = std::move(g).reshape(variable.shape);
    if (Tensor<T, D>* const total = total_of<T, D>(variable)) {
      *total = std::move(*total) + std::move(g);
    } else {
      slot_of(variable) = make_cached<Tensor<T, D>>(std::move(g));
    }
  }

  std::size_t first_serial_;
  /// A tensor for each variable, in that variable's type, or null.
  CachedVector<std::shared_ptr<void>> totals_;
};

}  // namespace weft::detail::autodiff::inline WEFT_ISA
