#pragma once

// Running a traced lambda as passes: check the arguments, pick the output buffers, record and run.

#include <array>
#include <bit>
#include <cstddef>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>

#include "weft/cpu/kernels/tad_tiles.hpp"
#include "weft/graph/steps.hpp"

namespace weft::detail::inline WEFT_ISA {

/// Whether what a lambda gave is more than one formula.
template <class Result>
inline constexpr bool needs_passes = !Traced<Result>;
template <class T, class Node>
inline constexpr bool needs_passes<const Expression<T, Node>> = FactsOf<Node>::needs_passes;

/// The operands are the inputs, the outputs, and last a layout with one element for each TAD.
template <std::size_t MaxOperands, class D>
WEFT_NOINLINE void run_passes(const char* op, const PassList& list, const D& device,
                              const Shape& shape, std::span<const RawOperand> operands) {
  const Layout& tads = *operands.back().layout;
  if (tads.size() == 0) return;
  const Layout elements(shape);
  if constexpr (std::is_same_v<D, Cpu>) {
    if (elements.size() > tuning::untiled_elements) {
      return TadTiles<MaxOperands>(op, list, shape, operands).run();
    }
  }
  const PassRunner runner(op, &device, list, elements.size(), tads.size());
  const Buffer scratch = device.allocate(static_cast<std::size_t>(runner.scratch_bytes() + 1));
  std::array<Location, MaxOperands> places;
  for (std::size_t i = 0; i < operands.size(); ++i)
    places[i] = {operands[i].data, operands[i].layout};
  CachedVector<Location> values(runner.value_count());
  runner.run(places, values.data(), static_cast<std::byte*>(scratch.data()), elements, tads, {});
}

/// A lambda's passes, over sources that broadcast together.
template <class D>
class TadProgram {
 public:
  /// `axes` is a list that is still to be checked, or a set.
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
        .yield(std::is_same_v<D, Cpu> && has_small_tiles(), results.node...);
    list_.assign_slots();
  }

  template <class T, class Node>
  [[nodiscard]] Shape shape_of(const Expression<T, Node>& /*result*/) const {
    return ByElement<Node> ? shape_ : axes_.collapse(shape_);
  }

  template <Traced E>
  [[nodiscard]] Tensor<ElementOf<E>, D> allocate(const E& result) const {
    return Access::allocate<ElementOf<E>>(op_, shape_of(result), device_);
  }

  /// Whether it can throw after it has begun to write.
  [[nodiscard]] bool may_fail() const { return list_.may_fail(); }

  /// The operands are the inputs, and then an output for each of the `results` that were recorded.
  template <class... Es, class... Ts>
  void run([[maybe_unused]] const std::tuple<Es...>& results, Operand<Ts>... given) const {
    if constexpr (HasShortcuts<D>) {
      const auto as_steps = [&](const auto&... each) {
        return run_as_steps(std::tie(each.node...), given...);
      };
      if (std::apply(as_steps, results)) return;
    }
    const Layout tads(axes_.collapse(shape_));
    const std::array<RawOperand, sizeof...(Ts) + 1> operands{given...,
                                                             RawOperand(nullptr, tads, 1)};
    run_passes<std::bit_ceil(std::max(operands.size(), 2 * usual_operands))>(op_, list_, device_,
                                                                             shape_, operands);
  }

 private:
  /// False if it takes passes after all.
  template <class... Nodes, class... Ts>
  bool run_as_steps([[maybe_unused]] const std::tuple<const Nodes&...>& trees,
                    [[maybe_unused]] Operand<Ts>... given) const {
    // That kernel moves whole elements, but a complex one is aligned only to its parts.
    if constexpr (Steppable<Nodes...> && !(ComplexElement<std::remove_const_t<Ts>> || ...)) {
      if (may_fail() || Layout(shape_).size() == 0) return false;
      TadSteps<std::index_sequence_for<Nodes...>, Nodes...> steps;
      const auto record = [&](const Nodes&... each) {
        return steps.record(op_, axes_.count(shape_), each...);
      };
      return std::apply(record, trees) &&
             Shortcuts<D>::run_tads(device_, steps, shape_, axes_, given...);
    } else {
      return false;
    }
  }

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

/// A new tensor of a traced result.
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
  program.run(std::tie(traced), Access::input(sources)..., Access::output(result));
  (let_go<Sources>(sources), ...);
  return result;
}

/// A tuple of new tensors.
template <class Given, Traced... Es, Source... Sources>
WEFT_NOINLINE auto evaluate_passes(const char* op, const Given& axes,
                                   const std::tuple<Es...>& traced, const Sources&... sources) {
  TadProgram program(op, axes, sources...);
  auto results = std::apply(
      [&](const auto&... each) {
        program.record(each...);
        return std::make_tuple(program.allocate(each)...);
      },
      traced);
  std::apply(
      [&](const auto&... each) {
        program.run(traced, Access::input(sources)..., Access::output(each)...);
      },
      results);
  return results;
}

/// Writes a traced result to memory of its shape that the sources do not overlap.
template <class T, class D, Traced E, Source... Sources>
void write_passes(const char* op, const View<T, D>& out, AxisSet axes, const E& traced,
                  const Sources&... sources) {
  TadProgram program(op, axes, sources...);
  program.record(traced);
  program.run(std::tie(traced), Access::input(sources)..., Access::output(out));
}

/// Writes a traced result to existing memory, as if the sources had all been read first.
template <class T, class D, class Given, Traced E, Source... Sources>
void evaluate_passes_into(const char* op, const View<T, D>& out, const Given& axes, const E& traced,
                          const Sources&... sources) {
  common_device(op, out, sources...);
  require_distinct_elements(op, out);
  TadProgram program(op, axes, sources...);
  const Shape shape = program.shape_of(traced);
  require_broadcast_to(op, shape, out.shape());
  program.record(traced);
  // A source that is in step with the view is read, for each TAD, before that TAD is written.
  if (shape == out.shape() && !program.may_fail() &&
      !(footprint(out).clobbers(footprint(sources)) || ...)) {
    return program.run(std::tie(traced), Access::input(sources)..., Access::output(out));
  }
  const auto result = program.allocate(traced);
  program.run(std::tie(traced), Access::input(sources)..., Access::output(result));
  write_view(op, out, result);
}

}  // namespace weft::detail::inline WEFT_ISA
