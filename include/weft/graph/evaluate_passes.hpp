#pragma once

// Running a traced lambda as passes: check the arguments, pick the output buffers, record and run.

#include <array>
#include <cstddef>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/core/slabs.hpp"
#include "weft/graph/recorder.hpp"
#include "weft/primitives/passes.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether the result of a traced lambda is more than one formula.
template <class Result>
inline constexpr bool needs_passes = !Traced<Result>;
template <class T, class Node>
inline constexpr bool needs_passes<const Expression<T, Node>> = FactsOf<Node>::needs_passes;

/// A lambda's passes, over sources that broadcast together.
template <class D>
class TadProgram {
 public:
  /// `axes` is either `Axes`, which are checked here, or an `AxisSet`.
  template <class Given, Source... Sources>
  TadProgram(const char* op, const Given& axes, const Sources&... sources)
      : op_(op),
        device_(common_device(op, sources...)),
        shape_(broadcast(op, sources.shape()...)),
        axes_(checked(axes)),
        list_(sizeof...(Sources)),
        is_row_major_((sources.layout().is_contiguous() && ...)) {
    require_valid_shape(op, shape_, sizeof(double));
  }

  template <Traced... Results>
  void record(const Results&... results) {
    Recorder<D>(op_, shape_, axes_, list_)
        .yield(runs_in_tiles<D> && has_small_tiles(), results.node...);
    assign_pass_slots(list_);
  }

  template <class T, class Node>
  [[nodiscard]] Shape shape_of(const Expression<T, Node>& /*result*/) const {
    return ByElement<Node> ? shape_ : axes_.collapse(shape_);
  }

  template <Traced E>
  [[nodiscard]] Tensor<ElementOf<E>, D> allocate(const E& result) const {
    return Access::allocate<ElementOf<E>>(op_, shape_of(result), device_);
  }

  /// Whether `run` can throw after it has begun to write.
  [[nodiscard]] bool may_fail() const { return list_.may_fail; }

  /// The operands are the inputs, and then an output for each of the `results` that were recorded.
  template <class Results, class... Ts>
  void run(const Results& results, Operand<Ts>... given) const {
    const Layout tads(axes_.collapse(shape_));
    if (tads.size() == 0) return;
    const std::array<RawOperand, sizeof...(Ts) + 1> operands{given...,
                                                             RawOperand(nullptr, tads, 1)};
    const PassProgram program{op_, &device_, list_, shape_, axes_, operands};
    run_primitive(primitive::Passes<Results>{program, results}, device_, given...);
  }

 private:
  /// Whether the elements of the least tile of whole TADs would stay in the cache.
  [[nodiscard]] bool has_small_tiles() const {
    constexpr std::int64_t usual_size = sizeof(float);
    std::int64_t side_by_side = 1;
    for (int axis = 0; axis < shape_.rank(); ++axis) {
      if (!axes_.contains(axis)) {
        side_by_side *= shape_[axis];
      } else if (is_row_major_ && shape_[axis] > 1) {
        side_by_side = 1;
      }
    }
    return axes_.count(shape_) * std::min(side_by_side * usual_size, tuning::tad_tile_run_bytes) <=
           tuning::most_tad_tile_bytes / 2;
  }

  [[nodiscard]] AxisSet checked(const Axes& axes) const { return {op_, axes, shape_.rank()}; }
  [[nodiscard]] static AxisSet checked(AxisSet axes) { return axes; }

  const char* op_;
  D device_;
  Shape shape_;
  AxisSet axes_;
  PassList list_;
  bool is_row_major_;
};

template <class Given, Source First, Source... Rest>
TadProgram(const char*, const Given&, const First&, const Rest&...) -> TadProgram<DeviceOf<First>>;

/// Runs the passes of a traced result, and returns a new tensor or a moved-in source that holds it.
template <class Given, Traced E, Source... Sources>
WEFT_NOINLINE auto evaluate_passes(const char* op, const Given& axes, const E& traced,
                                   Sources&&... sources) {
  TadProgram program(op, axes, sources...);
  program.record(traced);
  using Result = decltype(program.allocate(traced));
  Result* const donor = program.may_fail()
                            ? nullptr
                            : find_donor<Result, Sources...>(program.shape_of(traced), sources...);
  Result result = donor != nullptr ? Access::share_row_major(*donor) : program.allocate(traced);
  program.run(std::tie(traced), Access::input_for<ElementOf<E>>(op, sources)...,
              Access::output(result));
  (let_go<Sources>(sources), ...);
  return result;
}

/// Runs the passes of a tuple of traced results, and returns a tuple of new tensors.
template <class Given, Traced... Es, Source... Sources>
WEFT_NOINLINE auto evaluate_passes(const char* op, const Given& axes,
                                   const std::tuple<Es...>& traced, const Sources&... sources) {
  if constexpr ((Inexact<ElementOf<Es>> || ...)) require_constant(op, sources...);
  TadProgram program(op, axes, sources...);
  auto results = std::apply(
      [&](const auto&... each) {
        program.record(each...);
        return std::make_tuple(program.allocate(each)...);
      },
      traced);
  const auto trees = std::apply([](const auto&... each) { return std::tie(each...); }, traced);
  std::apply(
      [&](const auto&... each) {
        program.run(trees, Access::values(sources)..., Access::output(each)...);
      },
      results);
  return results;
}

/// Whether a traced result, or one of a tuple of them, can have a gradient.
template <class Result, class... Sources>
inline constexpr bool has_differentiable = Differentiable<ElementOf<Result>, Sources...>;
template <class... Es, class... Sources>
inline constexpr bool has_differentiable<std::tuple<Es...>, Sources...> =
    (Differentiable<ElementOf<Es>, Sources...> || ...);

/// `evaluate_passes` for a lambda whose gradient is that of its ops, one by one.
template <class Given, class Results, Source... Sources>
auto differentiable_passes(const char* op, const Given& axes, const Results& traced,
                           Sources&&... sources) {
  if constexpr (has_differentiable<Results, Sources...>) {
    using Result = decltype(evaluate_passes(op, axes, traced, std::forward<Sources>(sources)...));
    if (is_differentiated(sources...))
      return recorded<Result>(op, rule::Formula{}, axes, traced, sources...);
  }
  return evaluate_passes(op, axes, traced, std::forward<Sources>(sources)...);
}

/// Writes a traced result for each TAD of `t` to memory of its shape that `t` does not overlap.
template <class R, class T, class D, Traced E>
void write_passes(const char* op, const View<R, D>& out, AxisSet axes, const E& traced,
                  const Tensor<T, D>& t) {
  const auto write = [&](const View<R, D>& to, const Tensor<T, D>& from) {
    TadProgram program(op, axes, from);
    program.record(traced);
    program.run(std::tie(traced), Access::input(from), Access::output(to));
  };
  // Over sliding windows there are about as many results as inputs, and each needs scratch memory
  // for its sums. Tiles bound that memory, and otherwise slabs must.
  if constexpr (runs_in_tiles<D>) {
    write(out, t);
  } else {
    constexpr std::int64_t host_share = 8;
    Slab::for_each(out.shape(), slab_elements<D> / (D::is_host ? host_share : 1),
                   [&](const Slab& slab) { write(slab.of(out), slab.of(t)); });
  }
}

/// Writes a traced result to existing memory, as if the sources had all been read first.
template <class T, class D, class Given, Traced E, Source... Sources>
void evaluate_passes_into(const char* op, const View<T, D>& out, const Given& axes, const E& traced,
                          const Sources&... sources) {
  common_device(op, out, sources...);
  if constexpr (Inexact<T>) require_constant(op, sources...);
  require_distinct_elements(op, out);
  TadProgram program(op, axes, sources...);
  const Shape shape = program.shape_of(traced);
  require_broadcast_to(op, shape, out.shape());
  program.record(traced);
  // A source that is in step with the view is read, for each TAD, before that TAD is written.
  if (shape == out.shape() && !program.may_fail() &&
      !(footprint(out).clobbers(footprint(sources)) || ...)) {
    return program.run(std::tie(traced), Access::values(sources)..., Access::output(out));
  }
  const auto result = program.allocate(traced);
  program.run(std::tie(traced), Access::values(sources)..., Access::output(result));
  write_view(op, out, result);
}

}  // namespace weft::detail::inline WEFT_ISA
