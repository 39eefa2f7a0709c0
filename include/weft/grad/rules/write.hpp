#pragma once

// The gradients of writes to a part of a tensor. A write stays in place, forward and backward, so a
// loop that fills a tensor row by row takes linear time.

#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "weft/grad/recorded.hpp"

namespace weft::detail::autodiff::inline WEFT_ISA {

template <class T, class D, class V>
void write_at(const char* op, Tensor<T, D>& target, const Placement& part, Write how,
              const V& value) {
  const OpCall call(op, value, UsedInPart<Tensor<T, D>>{target});
  // A later write through the view would not be recorded.
  if (has_writer(Access::buffer(target))) reject_differentiated("mutable_view");
  std::optional<Use> written;
  if constexpr (Source<V>) {
    common_device(op, target, value);
    require_broadcast_to(op, value.shape(), part.shape);
    written = use_of(op, value);
  }
  if (element_count(part.shape) == 0) return;
  make_private(target);
  std::optional<Use> before = use_of(op, target);
  const auto out = Access::output_view(target, part);
  if (how == Write::add) {
    out += constant_term(value);
  } else {
    write_view(op, out, constant_term(value));
  }
  if (!before && !written) return;

  Recorded result(op, std::move(target));
  // The last edge runs first, so the value takes its share before the rest is cleared in place.
  result.template from<T>(std::move(before), [part, how](Tensor<T, D> g) {
    if (how == Write::replace) write_at("grad", g, part, how, T{0});
    return g;
  });
  result.template from<T>(std::move(written), [part, how](Tensor<T, D> g) {
    const Tensor<T, D> share = Access::rearranged(std::move(g).contiguous(), part);
    return how == Write::replace ? share.clone() : share;
  });
  target = result.release();
}

/// The right side of a write, as a scalar or a tensor of the target's type.
template <class T, Value V>
auto right_side(const char* op, const V& value) {
  if constexpr (Scalar<V>) {
    return to_element<T>(op, value);
  } else {
    return converted<T>(tensor_of(value));
  }
}

template <class T, class D, Value V>
void record(const char* op, rule::Assign /*rule*/, Tensor<T, D>* target, const SliceList& items,
            const V& value) {
  write_at(op, *target, sliced(Layout(target->shape()), items), Write::replace,
           right_side<T>(op, value));
}

template <class T, class D>
void record(const char* op, rule::Set /*rule*/, Tensor<T, D>* target, Position position, T value) {
  const Layout layout(target->shape());
  Placement element;
  int axis = 0;
  for (const std::int64_t coordinate : position) {
    element.offset +=
        normalize_index(op, coordinate, axis, layout.shape()[axis]) * layout.strides()[axis];
    ++axis;
  }
  write_at(op, *target, element, Write::replace, value);
}

template <class T, class D, class Combine, Value V>
void record(const char* op, rule::At /*rule*/, Tensor<T, D>* target, const SliceList& items,
            Combine combine, const V& value) {
  const Placement part = sliced(Layout(target->shape()), items);
  const auto given = right_side<T>(op, value);
  const auto x = placeholder<0, Tensor<T, D>>();
  if constexpr (std::is_same_v<Combine, Replace>) {
    write_at(op, *target, part, Write::replace, given);
  } else if constexpr (std::is_same_v<decltype(combine(x, x)), decltype(x + x)>) {
    write_at(op, *target, part, Write::add, given);
  } else if constexpr (std::is_same_v<decltype(combine(x, x)), decltype(x - x)>) {
    write_at(op, *target, part, Write::add, right_side<T>(op, -given));
  } else {
    // The product keeps its factors, and a slice would keep all of the target.
    const Tensor<T, D> combined = combine(target->slice(items).clone(), given);
    write_at(op, *target, part, Write::replace, combined);
  }
}

template <class T, class D, Source Mask, class Combine, Value V>
void record(const char* op, rule::At /*rule*/, Tensor<T, D>* target, const Mask& mask,
            Combine combine, const V& value) {
  if (has_writer(Access::buffer(*target))) reject_differentiated("mutable_view");
  const Shape covered = masked_axes(op, target->shape(), mask.shape());
  const auto given = right_side<T>(op, value);
  if constexpr (Source<V>) {
    if (is_listed(value.shape(), target->shape(), mask.rank())) {
      Tensor<T, D> written = constant_of(*target).clone();
      write_part(op, written, mask, combine, constant_of(value));
      const auto rows = target->flatten(0, mask.rank() - 1);
      const auto index = argwhere(tensor_of(mask).expand(covered).flatten()).squeeze(1);
      const auto formula = select_assign(rows, 0, index, combine(select(rows, 0, index), given));
      *target = with_gradient_of(op, std::move(written), formula);
      return;
    }
    require_broadcast_to(op, value.shape(), target->shape());
  }
  auto spread = tensor_of(mask);
  while (spread.rank() < target->rank()) spread = spread.unsqueeze(-1);
  *target = where(spread, combine(*target, given), *target);
}

}  // namespace weft::detail::autodiff::inline WEFT_ISA
