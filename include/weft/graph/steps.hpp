#pragma once

// Records the parts that a traced tree is cut into, as the typed steps of one kernel, for a device
// that has such a kernel.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>

#include "weft/formula/tad_steps.hpp"
#include "weft/graph/recorder.hpp"

namespace weft::detail::inline WEFT_ISA {

template <class Step>
struct FactsOf<SlotNode<Step>> : Facts<Varies::by_tad> {};

/// Stands for a device with such a kernel, in the rules of reductions.
struct OneKernel {
  static constexpr bool is_host = false;
};

template <>
inline constexpr bool skips_second_tries<OneKernel> = true;

/// Where a program keeps a step. Each type of step has a `kind_of` of its own, whose address in
/// `kind` serves as a type id without RTTI.
struct StepPlace {
  template <class Step>
  static constexpr char kind_of = 0;

  const char* kind;
  void* step;
  bool is_filled = false;
};

template <>
class Recorder<OneKernel> {
 public:
  Recorder(const char* name, std::int64_t tad_size, std::span<StepPlace> places, bool& has_clash)
      : op(name), count(tad_size), places_(places), has_clash_(has_clash) {}

  template <std::size_t Output, class Node>
  auto yield(const Node& node) const {
    auto tree = Cutter<OneKernel>(*this).cut(node);
    return note(ResultStep<Output, ByElement<Node>, decltype(tree)>(tree));
  }

  // The other public members serve the rules of reductions, as those of the primary template do. No
  // TAD is empty here.

  void require_elements() const {}

  template <class R, class Combine, class Total, Traced E, class Finish>
  [[nodiscard]] auto run(const E& element, Finish finish) const {
    const FoldStep<Combine, Canonical<Total>, decltype(element.node)> step(element.node);
    return as_type<R>(finish(expression<Total>(note(step))));
  }

  template <Traced E>
  [[nodiscard]] auto stored(const E& traced) const {
    return expression<ElementOf<E>>(store<void>(traced.node));
  }

  template <Traced Quick, Traced Doubt, class Careful>
  [[nodiscard]] auto redone(const Quick& quick, const Doubt& doubtful, Careful careful) const {
    return expression<ElementOf<Quick>>(
        redo(store<void>(quick.node), store<void>(doubtful.node), careful().node));
  }

  static constexpr bool tries_quickly = false;

  const char* op;
  std::int64_t count;

 private:
  template <class, class>
  friend class Cutter;

  template <std::size_t I, class T>
  [[nodiscard]] InputNode<I, T> input() const {
    return {};
  }

  /// Writes a step to the place for its type. A second step of that type must have the same
  /// constants, or the two clash.
  template <class Step>
  SlotNode<Step> note(const Step& step) const {
    static_assert(std::is_trivially_copyable_v<Step>);
    for (StepPlace& place : places_) {
      if (place.kind != &StepPlace::kind_of<Step>) continue;
      if (std::exchange(place.is_filled, true)) {
        has_clash_ |= !are_same(step.tree, static_cast<const Step*>(place.step)->tree);
      } else {
        std::memcpy(place.step, &step, sizeof(Step));
      }
    }
    return {};
  }

  template <class Origin, class Step>
  [[nodiscard]] SlotNode<Step> store(SlotNode<Step> node) const {
    return node;
  }

  template <class Origin, class Tree>
  [[nodiscard]] auto store(const Tree& tree) const {
    return note(ValueStep<Tree>(tree));
  }

  template <class Quick, class Doubt, class Tree>
  [[nodiscard]] auto redo(SlotNode<Quick> /*quick*/, SlotNode<Doubt> /*doubt*/,
                          const Tree& careful) const {
    return note(RedoStep<Quick, Doubt, Tree>(careful));
  }

  std::span<StepPlace> places_;
  bool& has_clash_;
};

/// Whether a tree holds a sealed node, whose type is gone, or a complex total, for which a team of
/// GPU threads has no room.
template <class Node>
inline constexpr bool defeats_steps = false;
template <class T, Varies How, class Context>
inline constexpr bool defeats_steps<SealedNode<T, How, Context>> = true;
template <class T, class Rule, class Node>
inline constexpr bool defeats_steps<ReductionNode<T, Rule, Node>> =
    ComplexElement<T> || defeats_steps<Node>;
template <class Op, class Indices, class... Nodes>
inline constexpr bool defeats_steps<CallNode<Op, Indices, Nodes...>> = (defeats_steps<Nodes> ||
                                                                        ...);

/// Whether some trees hold a reduction, and can be recorded as steps.
template <class... Nodes>
concept Steppable = (FactsOf<Nodes>::needs_passes || ...) && !(defeats_steps<Nodes> || ...);

/// Storage for a step, which need have no default value.
template <class Step>
struct StepStorage {
  alignas(Step) std::array<std::byte, sizeof(Step)> bytes;
};

template <class Steps>
struct AllStepStorage;

template <class... Steps>
struct AllStepStorage<NodeSet<Steps...>> : StepStorage<Steps>... {
  std::array<StepPlace, sizeof...(Steps)> places() {
    return {StepPlace{&StepPlace::kind_of<Steps>, StepStorage<Steps>::bytes.data()}...};
  }
};

template <class Indices, class... Nodes>
class TadSteps;

/// The steps that write each tree to an output. A kernel's name has only these trees in it, since
/// the types of the steps would take megabytes to spell.
template <std::size_t... Is, class... Nodes>
class TadSteps<std::index_sequence<Is...>, Nodes...> {
  template <std::size_t I, class Node>
  using Result =
      decltype(std::declval<const Recorder<OneKernel>&>().template yield<I>(std::declval<Node>()));

 public:
  using Order = StepsOf<false, Result<Is, Nodes>...>;
  using All = StepsOf<true, Result<Is, Nodes>...>;

  /// Fills in the steps. Returns false if two steps of one type have different constants.
  [[nodiscard]] bool record(const char* op, std::int64_t tad_size, const Nodes&... trees) {
    auto places = storage_.places();
    bool has_clash = false;
    const Recorder<OneKernel> recorder(op, tad_size, places, has_clash);
    (recorder.template yield<Is>(trees), ...);
    return !has_clash;
  }

  template <class Step>
  [[nodiscard]] WEFT_INLINE const Step& get() const {
    return *reinterpret_cast<const Step*>(
        static_cast<const StepStorage<Step>&>(storage_).bytes.data());
  }

 private:
  AllStepStorage<All> storage_{};
};

}  // namespace weft::detail::inline WEFT_ISA
