#pragma once

// Running a function over tensors: check the arguments, pick the output buffer, call the device.

#include <type_traits>

#include "weft/core/overlap.hpp"
#include "weft/formula/preconditions.hpp"
#include "weft/formula/reduction.hpp"
#include "weft/graph/expression.hpp"
#include "weft/tensor/parameters.hpp"

namespace weft::detail::inline WEFT_ISA {

template <Source First, Source... Rest>
auto& common_device(const char* op, const First& first, const Rest&... rest) {
  require_same_device<First, Rest...>();
  if (!((first.device() == rest.device()) && ...)) {
    fail<DeviceError>("{}: the operands are on different devices", op);
  }
  return first.device();
}

template <Source A>
Footprint footprint(const A& source) {
  return {Access::values(source).data, source.layout()};
}

/// `t` without the repeats of a broadcast, along some axes.
template <class T, class D>
Tensor<T, D> distinct(const Tensor<T, D>& t, AxisSet axes = AxisSet::all()) {
  return Access::rearranged(t, unexpanded(t.layout(), axes));
}

/// Copies a source that broadcasts to `out` and lies apart from it. `out` is not empty.
template <Source Out, Source In>
WEFT_HOST_INLINE void copy_into(const Out& out, const In& in) {
  run_primitive(primitive::Copy{}, out.device(), Access::output(out),
                Access::input_as<ElementOf<Out>>(in));
}

/// Whether a formula is true anywhere over sources that broadcast to `shape`, which is not empty.
template <class Node, Source... Sources>
auto found_anywhere(const char* op, const Formula<Node>& test, const Shape& shape,
                    const Sources&... sources) {
  const auto& device = common_device(op, sources...);
  auto found = Access::allocate<bool>(op, AxisSet::all().collapse(shape), device);
  const auto any = make_reduction<Maximum, bool>(test, formula_of<bool>(Identity{}));
  run_primitive(primitive::Reduce{any, shape}, device, Access::output(found),
                Access::values(sources)...);
  return found;
}

/// Whether a formula is true anywhere over sources that broadcast to any `shape`, as a host `bool`.
template <class Node, Source First, Source... Rest>
bool holds_anywhere(const char* op, const Formula<Node>& test, const Shape& shape,
                    const First& first, const Rest&... rest) {
  const OpScope<DeviceOf<First>> scope(op);
  require_valid_shape(op, shape, 1);
  return element_count(shape) > 0 && found_anywhere(op, test, shape, first, rest...).item();
}

/// A device that is not the host is not asked, since the host would have to wait for its answer.
template <class Test, class D, class T>
bool by_default(const primitive::MayHold<Test>& query, const D& device, Operand<const T> values) {
  if constexpr (D::is_host) {
    return holds_anywhere(query.op, query.test, values.layout.shape(),
                          make_view(values.data, values.layout, device));
  } else {
    return true;
  }
}

/// False only if the traced `test` is true of no element of `values`.
template <class F, Source A>
bool may_hold(const char* op, F test, const A& values) {
  using Values = View<const ElementOf<A>, DeviceOf<A>>;
  const Formula formula{trace<Values>(test).node};
  return run_primitive(primitive::MayHold<decltype(formula)>{op, formula}, values.device(),
                       Access::values(values));
}

template <class D>
bool defers_checks(const D& device) {
  return run_primitive(primitive::AreChecksDeferred{}, device);
}

template <class D>
void require_unbroken(const char* op, const char* rule, const Tensor<bool, D>& is_broken) {
  if (run_primitive(primitive::Check<ValueError>{op, rule}, is_broken.device(), is_broken))
    fail<ValueError>("{}: {}", op, rule);
}

template <class Fault, class Node, Source... Sources>
void require_no(const char* op, const Node& node, const Shape& shape, const Sources&... sources) {
  require_valid_shape(op, shape, 1);
  if (element_count(shape) == 0) return;
  require_unbroken(op, Fault::message,
                   found_anywhere(op, Formula{occurrences<Fault>(node)}, shape, sources...));
}

/// Throws if an integer op in `f` has an operand that is an error, before anything is written.
template <class F, Source... Sources>
void require_preconditions(const char* op, const F& f, const Shape& shape,
                           const Sources&... sources) {
  if constexpr (is_formula<F>) {
    if constexpr (may_occur<ZeroDivisor, decltype(f.root)>) {
      require_no<ZeroDivisor>(op, f.root, shape, sources...);
    }
    if constexpr (may_occur<NegativeExponent, decltype(f.root)>) {
      require_no<NegativeExponent>(op, f.root, shape, sources...);
    }
  }
}

/// The first moved-in argument whose buffer can hold the result, or null.
template <class Result, class... Args>
Result* find_donor(const Shape& shape, std::remove_reference_t<Args>&... args) {
  Result* donor = nullptr;
  const auto consider = [&]<class A>(std::type_identity<A>, auto& arg) {
    if constexpr (std::is_same_v<A, Result>) {
      if (donor == nullptr && Access::can_donate(arg) && arg.shape() == shape &&
          !(footprint(arg).clobbers(footprint(args)) || ...)) {
        donor = &arg;
      }
    }
  };
  (consider(std::type_identity<Args>{}, args), ...);
  return donor;
}

/// Whether results of type `R` can have a gradient with respect to one of some sources.
template <class R, class... Sources>
concept Differentiable = Inexact<R> &&(Inexact<ElementOf<Sources>> || ...);

template <class Result, class F, Source... Sources>
WEFT_HOST_INLINE Result recorded_formula(const char* op, [[maybe_unused]] const F& f,
                                         [[maybe_unused]] const Sources&... sources) {
  if constexpr (is_formula<F> && Differentiable<ElementOf<Result>, Sources...>) {
    return recorded<Result>(op, rule::Formula{}, AxisSet::none(), f.root, sources...);
  } else {
    reject_differentiated(op);
  }
}

/// A new tensor of `f` over the broadcast sources. With a second `return`, a compiler would move
/// the result, which adds half to the time of a small op.
template <class R, class F, Source... Sources>
WEFT_NOINLINE auto evaluate(const char* op, const F& f, Sources&&... sources) {
  const auto& device = common_device(op, sources...);
  using Result = Tensor<R, std::remove_cvref_t<decltype(device)>>;
  const BroadcastShape shape(op, sources.shape()...);
  const OpCall call(op, sources..., ResultSize{shape.widened_count * std::int64_t{sizeof(R)}});
  note_op(op);
  require_preconditions(op, f, *shape, sources...);
  if constexpr (!is_formula<F>) require_constant(op, sources...);
  const bool is_recorded = Inexact<R> && is_differentiated(sources...);
  Result* donor = nullptr;
  if constexpr ((std::is_same_v<Sources, Result> || ...)) {
    if (!is_recorded) donor = find_donor<Result, Sources...>(*shape, sources...);
  }
  // A donor keeps its buffer until the device has done, so that an error leaves it as it was.
  Result result = is_recorded        ? recorded_formula<Result>(op, f, sources...)
                  : donor != nullptr ? Access::alias_row_major(*donor)
                                     : Access::allocate<R>(op, *shape, device);
  if (!is_recorded && result.size() > 0)
    run_primitive(primitive::Map{f}, device, Access::output(result), Access::values(sources)...);
  if (donor != nullptr) Access::hand_over(*donor, result);
  (let_go<Sources>(sources), ...);
  return result;
}

template <class T>
constexpr auto require_mutable() {
  WEFT_REQUIRE(Mutable<T>, "weft: the view is read-only; use mutable_view()");
}

template <class T, class D>
auto require_distinct_elements(const char* op, const View<T, D>& out) {
  require_mutable<T>();
  if (may_repeat_elements(out.layout())) {
    fail<ValueError>("{}: the destination, of shape {} and strides {}, overlaps itself", op,
                     out.shape(), out.strides());
  }
}

/// Writes `f` over the sources to existing memory, as if they had all been read first.
template <class T, class D, class F, Source... Sources>
void evaluate_into(const char* op, const View<T, D>& out, const F& f, const Sources&... sources) {
  const D& device = common_device(op, out, sources...);
  if constexpr (Inexact<T>) require_constant(op, sources...);
  note_op(op);
  require_distinct_elements(op, out);
  (require_broadcast_to(op, sources.shape(), out.shape()), ...);
  if (out.size() == 0) return;
  if constexpr (sizeof...(Sources) > 0) {
    if ((footprint(out).clobbers(footprint(sources)) || ...)) {
      return copy_into(out, evaluate<T>(op, f, sources...));
    }
    require_preconditions(op, f, out.shape(), sources...);
  }
  run_primitive(primitive::Map{f}, device, Access::output(out), Access::values(sources)...);
}

/// `View::assign` and `View::fill`. The last argument lets those members find this function by
/// argument-dependent lookup, before it is declared.
template <class T, class D, class A>
void write_view(const char* op, const View<T, D>& out, const A& value, ThisIsa /*isa*/ = {}) {
  WEFT_REQUIRE(Value<A>, "weft: the value must be a tensor, a view or a scalar");
  require_mutable<T>();
  const OpCall call(op, value);
  require_constant(op, value);
  if constexpr (Scalar<A> && Float8Element<T>) {
    write_view(op, Access::bytes_of(out), std::bit_cast<std::uint8_t>(to_element<T>(op, value)));
  } else if constexpr (Scalar<A>) {
    evaluate_into(op, out, Formula{node_of<T>(op, value)});
  } else {
    require_same_element<T, ElementOf<A>>();
    const D& device = common_device(op, out, value);
    require_distinct_elements(op, out);
    require_broadcast_to(op, value.shape(), out.shape());
    if (out.size() == 0) return;
    if (!footprint(out).overlaps(footprint(value))) return copy_into(out, value);
    const auto apart = Access::allocate<T>(op, value.shape(), device);
    copy_into(apart, value);
    copy_into(out, apart);
  }
}

/// Turns each of the `operands` that is a temporary slice of `t` into a copy, which is the smaller
/// of the two. The slice would keep a moved-in `t` from being written in place.
template <class A, class... Operands>
void detach([[maybe_unused]] const std::remove_reference_t<A>& t,
            [[maybe_unused]] std::remove_reference_t<Operands>&... operands) {
  [[maybe_unused]] const auto copy_if_slice = [&]<class V>(std::type_identity<V>, auto& operand) {
    if constexpr (Donor<A> && Donor<V>) {
      if (operand.size() < t.size() && footprint(t).overlaps(footprint(operand)))
        static_cast<Like<V>&>(operand) = operand.clone();
    }
  };
  (copy_if_slice(std::type_identity<Operands>{}, operands), ...);
}

/// `t` after `write(result, is_donated)`, in its own buffer if it was moved in and nothing that
/// `write` reads is there. With a donated buffer, `write` may throw only before it writes.
template <TensorArg A, class Write, class... Reads>
auto updated(A&& t, Write write, const Reads&... reads) {
  bool is_donated = false;
  if constexpr (Donor<A>) {
    const auto is_apart = [&]<class R>(const R& read) {
      if constexpr (Source<R>) return !footprint(t).overlaps(footprint(read));
      return true;
    };
    is_donated = Access::can_donate(t) && (is_apart(reads) && ...);
    if (!is_donated) Access::note_copy_on_write("update", t);
  }
  std::remove_cvref_t<A> result = is_donated ? Access::share_row_major(t) : t.clone();
  write(result, is_donated);
  let_go<A>(t);
  return result;
}

}  // namespace weft::detail::inline WEFT_ISA
