#pragma once

// The element-wise loop for an op of a few instructions. In the cache, the general loop would spend
// most of its time asking which operands repeat one element, so this one is specialised for each
// answer. That wins back what a program loses by making several passes where a formula makes one.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "weft/cpu/kernels/map.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The parameter is the op and not its node, whose long name would be in each of a thousand
/// symbols.
template <class Op, class... Ts>
class TightLoop {
  using Node = decltype(formula_of<Ts...>(std::declval<Op>()).root);
  using R = typename Node::Value;
  static constexpr int lanes = map_lanes<Node, R, Ts...>;
  static constexpr int arity = sizeof...(Ts);
  using Inputs = std::index_sequence_for<Ts...>;

 public:
  WEFT_HOST_INLINE static void run(const Formula<Node>& formula, const Block& block) {
    // A streamed result waits for memory whatever the loop.
    (block.streams ? &general : pick_loop(block.runs))(&formula, block);
  }

 private:
  /// `map_block`, under a shorter symbol.
  WEFT_FLATTEN static void general(const void* function, const Block& block) {
    map_block<Node, R, Ts...>(function, block);
  }

  /// The loop for the inputs that repeat, found one input at a time. A table of the loops would
  /// cost each program a symbol for every formula, and a relocation for every loop.
  template <unsigned Repeating = 0, int Input = 0>
  WEFT_HOST_INLINE static auto pick_loop([[maybe_unused]] const Run* runs) {
    if constexpr (Input == arity) {
      return loop_for<Repeating>();
    } else {
      return runs[Input].repeats ? pick_loop<Repeating | 1U << Input, Input + 1>(runs)
                                 : pick_loop<Repeating, Input + 1>(runs);
    }
  }

  /// Bit `i` of `Repeating` is set if input `i` repeats. The general loop takes the rare cases, in
  /// which all the inputs repeat or more than two. A fill, which copies a repeating input, is not
  /// rare.
  template <unsigned Repeating>
  static constexpr auto loop_for() {
    constexpr bool fills = std::is_same_v<decltype(Node::op), Identity>;
    if constexpr (fills || std::popcount(Repeating) <= std::min(arity - 1, 2)) {
      return &loop<Repeating>;
    } else {
      return &general;
    }
  }

  template <class T, bool Repeats>
  WEFT_HOST_INLINE static auto reader(const std::byte* row) {
    if constexpr (Repeats) {
      return [value = Pack<T, lanes>(load_as<T>(row))](std::int64_t) { return value; };
    } else {
      return [row](std::int64_t col) { return Pack<T, lanes>::load(row + col * size_of<T>); };
    }
  }

  template <unsigned Repeating>
  WEFT_KERNEL static void loop(const void* function, const Block& block) {
    run_rows<Repeating>(function, block, Inputs{});
  }

  template <unsigned Repeating, std::size_t... Is>
  WEFT_HOST_INLINE static void run_rows(const void* function, const Block& block,
                                        std::index_sequence<Is...> /*inputs*/) {
    const Formula<Node> formula = *static_cast<const Formula<Node>*>(function);
    std::array data{block.runs[Is].data..., block.runs[arity].data};
    const std::array steps{block.runs[Is].row_step..., block.runs[arity].row_step};
    const std::int64_t last = block.cols - lanes;
    for (std::int64_t rows = block.rows;;) {
      run_row(formula, data[arity], last, reader<Ts, (Repeating >> Is & 1U) != 0>(data[Is])...);
      if (--rows == 0) return;
      ((data[Is] += steps[Is]), ..., (data[arity] += steps[arity]));
    }
  }

  /// The last pack overlaps the one before, and is computed first so that the output may also be an
  /// input.
  template <class... Readers>
  WEFT_HOST_INLINE static void run_row(const Formula<Node>& formula, std::byte* to,
                                       std::int64_t last, Readers... read) {
    const Pack<R, lanes> tail = storable(formula.root.evaluate(LaneCount<lanes>{}, read(last)...));
    WEFT_UNROLL_TWICE
    for (std::int64_t col = 0; col < last; col += lanes) {
      storable(formula.root.evaluate(LaneCount<lanes>{}, read(col)...))
          .store(to + col * size_of<R>);
    }
    tail.store(to + last * size_of<R>);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
