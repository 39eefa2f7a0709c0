#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "weft/cpu/kernels/few.hpp"
#include "weft/cpu/kernels/map.hpp"
#include "weft/cpu/plan/reduce_plan.hpp"
#include "weft/cpu/plan/reduce_small.hpp"
#include "weft/formula/reduction.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The typed loops of a `Reduction` over inputs of types `Ts`.
template <class R, class... Ts>
class ReduceLoops {
  using Element = typename decltype(R::element.root)::Value;
  using Total = Stored<typename R::Total>;

  /// A chain is short, so small integers are summed in a type that is only a little wider.
  static constexpr bool sums_narrowly = std::is_same_v<typename R::Combine, Add> &&
                                        IntegerElement<Total> && sizeof(Element) < sizeof(Total);
  using Chain =
      std::conditional_t<sums_narrowly,
                         Resized<Element, Boolean<Element> ? 1 : 2 * sizeof(Element)>, Total>;

  static constexpr typename R::Combine combine{};
  static constexpr auto identity = static_cast<Chain>(R::identity);
  static constexpr bool can_stop = Boolean<typename R::Total>;
  static constexpr bool totals_are_results =
      std::is_same_v<decltype(R::finish.root), InputNode<0, typename R::Total>>;

 public:
  static constexpr int lanes =
      lanes_for<decltype(R::element.root)::narrowest, sizeof(Chain), sizeof(Ts)...>;

  static constexpr int wide = std::max(lanes, register_lanes<Chain>* tuning::accumulators);

  static constexpr ReduceKernel kernel(const R& reduction) {
    return {.reduction = &reduction,
            .lanes = lanes,
            .partial_size = size_of<Total>,
            .fold_rows = &fold_rows,
            .fold_columns = &fold_columns,
            .merge = &merge,
            .finish = &finish,
            .is_decided = can_stop ? &is_decided : nullptr,
            .totals_are_results = totals_are_results,
            .cost = decltype(R::element.root)::cost,
            .reduction_bytes = reads_own_memory<decltype(R::element.root)> ? 0 : sizeof(R),
            .have_same_constants = &have_same_constants};
  }

  /// Reduces small dense inputs to one result, or a matrix along either axis, and returns whether
  /// it has. The leaf is that of `reduce_unplanned`, which takes as long to work it out as to fold
  /// it.
  template <class Result, class... Us>
  WEFT_HOST_INLINE static bool reduce_dense(const R& reduction, const Shape& shape,
                                            Operand<Result> out, Operand<const Us>... inputs) {
    const std::int64_t count = element_count(shape);
    const std::int64_t results = out.layout.size();
    if (sizeof...(Us) == 0 || !((is_dense_run(inputs.layout, count) &&
                                 count <= tuning::unplanned_bytes / size_of<Us>)&&...))
      return false;
    const std::int64_t cols = results == 1 ? count : shape.begin()[1];
    const std::array<Run, sizeof...(Us)> runs{
        Run{RawOperand(inputs).data, cols * size_of<Us>, false}...};
    if (cols < lanes) return false;
    if (results == 1) {
      std::array<std::byte, sizeof(Total)> total;
      fold_rows(&reduction, {{runs.data(), 1, cols}, 0, 1}, {total.data(), 1, 1});
      *out.data = reduction.finish(load_as<typename R::Total>(total.data()));
      return true;
    }
    const std::int64_t rows = shape.begin()[0];
    if (!totals_are_results || shape.rank() != 2 || results == count ||
        !out.layout.is_contiguous() || std::max(rows, results) > tuning::most_leaf_rows)
      return false;
    const auto fold = out.layout.shape().begin()[1] == 1 ? &fold_rows : &fold_columns;
    fold(&reduction, {{runs.data(), rows, cols}, 0, 1}, {RawOperand(out).data, results, results});
    return true;
  }

  /// Folds one row, reading a pack that ends at `cols`, even where the row is shorter.
  WEFT_HOST_INLINE static Total fold_row(const R& reduction, const InputRow<Ts...>& inputs,
                                         std::int64_t cols) {
    Total total = R::identity;
    for (std::int64_t col = 0; col < cols;) {
      const std::int64_t end = std::min(col + tuning::chain_length * wide, cols);
      Pack<Chain, lanes> chain = identity;
      if constexpr (can_stop) {
        // Until an element decides the result, there is nothing to accumulate.
        for (; col + wide <= end; col += wide) {
          const auto values = fold_to<lanes>(combine, elements<wide>(reduction, inputs, col));
          if (any_lane(values != identity)) return !R::identity;
        }
        if (col == end) continue;
      } else if (col + wide <= end) {
        Pack<Chain, wide> chains = identity;
        for (; col + wide <= end; col += wide) {
          chains = combine(chains, elements<wide>(reduction, inputs, col));
        }
        chain = fold_to<lanes>(combine, chains);
      }
      for (; col < end; col += lanes) {
        const std::int64_t at = std::min(col, end - lanes);
        Pack<Chain, lanes> values = elements<lanes>(reduction, inputs, at);
        if (at < col) {
          values = choose(lanes_from<sizeof(RealOf<Chain>), lanes>(col - at), values,
                          Pack<Chain, lanes>(identity));
        }
        chain = combine(chain, values);
      }
      total = combine(Lane(total), Lane(total_of(chain))).value;
    }
    return total;
  }

  WEFT_NOINLINE static void fold_rows(const void* erased, const Leaf& leaf, Partials into) {
    const R reduction = *static_cast<const R*>(erased);
    if constexpr (can_stop) {
      if (leaf.cols <= lanes) return decide_short_rows(reduction, leaf, into);
    }
    if constexpr (!can_stop && is_quick<decltype(R::element.root)>) {
      if (leaf.cols < wide) return fold_short_rows(reduction, leaf, into);
    }
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      store_as(into.data + row * size_of<Total>, fold_row(reduction, {leaf.runs, row}, leaf.cols));
    }
  }

 private:
  static bool have_same_constants(const void* erased, const void* other) {
    const R& a = *static_cast<const R*>(erased);
    const R& b = *static_cast<const R*>(other);
    return comparison_of<decltype(R::element.root)>(&a.element, &b.element) &&
           comparison_of<decltype(R::finish.root)>(&a.finish, &b.finish);
  }

  template <int N>
  WEFT_HOST_INLINE static Pack<Chain, N> elements(const R& reduction, const InputRow<Ts...>& inputs,
                                                  std::int64_t col) {
    return convert<Chain>(inputs.template evaluate<N>(reduction.element, col));
  }

  /// Folds rows of a few packs in the order of `fold_row`, whose set-up would be most of the work.
  WEFT_HOST_INLINE static void fold_short_rows(const R& reduction, Leaf leaf, Partials into) {
    std::array<Run, sizeof...(Ts)> runs;
    std::copy_n(leaf.runs, runs.size(), runs.begin());
    const std::int64_t last = leaf.cols - lanes;
    const auto is_new = lanes_from<sizeof(RealOf<Chain>), lanes>(-leaf.cols & (lanes - 1));
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const InputRow<Ts...> inputs(runs.data(), row);
      Pack<Chain, lanes> chain = identity;
      for (std::int64_t col = 0; col < last; step_scalar(col, std::int64_t{lanes}))
        chain = combine(chain, elements<lanes>(reduction, inputs, col));
      chain = combine(chain, choose(is_new, elements<lanes>(reduction, inputs, last),
                                    Pack<Chain, lanes>(identity)));
      store_as(into.data + row * size_of<Total>,
               combine(Lane<Total>(R::identity), Lane(total_of(chain))).value);
    }
  }

  /// `any` or `all` of rows that fit one pack, where the set-up of `fold_row` would be most of it.
  WEFT_HOST_INLINE static void decide_short_rows(const R& reduction, Leaf leaf, Partials into) {
    std::array<Run, sizeof...(Ts)> runs;
    std::copy_n(leaf.runs, runs.size(), runs.begin());
    const std::int64_t before = lanes - leaf.cols;
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const auto decides = elements<lanes>(reduction, {runs.data(), row}, -before) != identity;
      store_as(into.data + row, (lane_bits(decides) >> before != 0) != R::identity);
    }
  }

  /// Widens a step at a time and folds after each, so that it never holds many registers.
  template <class T, int N>
  WEFT_HOST_INLINE static Total total_of(const Pack<T, N>& chain) {
    if constexpr (can_stop) {
      return any_lane(chain != identity) != R::identity;
    } else if constexpr (sizeof(T) == sizeof(Total)) {
      return static_cast<Total>(fold_lanes(combine, chain));
    } else {
      using Wider = Resized<T, 2 * sizeof(T)>;
      return total_of(fold_to<register_lanes<Wider>>(combine, convert<Wider>(chain)));
    }
  }

  template <int N>
  WEFT_HOST_INLINE static void fold_pack_of_columns(const R& reduction, const Leaf& leaf,
                                                    std::int64_t col, Partials into) {
    // Two chains take the rows in turn, so that an addition need not wait for the one before.
    Pack<Chain, N> chain = identity;
    Pack<Chain, N> other = identity;
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      const Pack<Chain, N> extended = combine(chain, elements<N>(reduction, {leaf.runs, row}, col));
      chain = other;
      other = extended;
    }
    convert<Total>(combine(chain, other)).store(into.data + col * size_of<Total>);
  }

  static void fold_columns(const void* erased, const Leaf& leaf, Partials into) {
    const R reduction = *static_cast<const R*>(erased);
    std::int64_t col = 0;
    for (; wide > lanes && col + wide <= leaf.cols; col += wide) {
      fold_pack_of_columns<wide>(reduction, leaf, col, into);
    }
    const std::int64_t last = std::max<std::int64_t>(leaf.cols - lanes, 0);
    for (; col < leaf.cols; col += lanes) {
      fold_pack_of_columns<lanes>(reduction, leaf, std::min(col, last), into);
    }
  }

  static void merge(Partials into, const std::byte* later) {
    using Totals = Pack<Total, register_lanes<Total>>;
    for (std::int64_t at = 0; at < into.count * size_of<Total>; at += register_bytes) {
      combine(Totals::load(into.data + at), Totals::load(later + at)).store(into.data + at);
    }
  }

  static void finish(const void* erased, Partials from, std::byte* to) {
    const auto& formula = static_cast<const R*>(erased)->finish;
    using Result = typename decltype(formula.root)::Value;
    if (from.count == 1) return store_as(to, formula(load_as<typename R::Total>(from.data)));
    const MapKernel kernel = make_map_kernel<Result, typename R::Total>(formula);
    const std::array runs{Run{from.data, 0, false}, Run{to, 0, false}};
    kernel.run(kernel.function, {runs.data(), 1, std::max<std::int64_t>(from.count, kernel.lanes)});
  }

  static bool is_decided(Partials partials) {
    const auto count = static_cast<std::size_t>(partials.count);
    return std::memchr(partials.data,
                       static_cast<int>(can_stop && R::identity != typename R::Total{}),
                       count) == nullptr;
  }
};

template <class R, class Result, class... Ts>
WEFT_NOINLINE void reduce_erased(const R& reduction, const Shape& shape, Operand<Result> out,
                                 Operand<const Ts>... inputs) {
  const ReduceKernel kernel = ReduceLoops<R, Canonical<Ts>...>::kernel(reduction);
  const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};
  Recording* const recording = Recording::active();
  if (recording != nullptr && recording->defer(kernel, shape, operands)) [[unlikely]]
    return;
  if (reduce_unplanned<sizeof...(Ts)>(kernel, shape, operands.data())) return;
  reduce_planned<max_operands_for(operands.size())>(kernel, shape, operands, sizeof...(Ts));
}

/// Reduces inputs that broadcast to `shape`, over the axes where `out` has size 1.
template <class R, class Result, class... Ts>
WEFT_HOST_INLINE void reduce_kernel(const R& given, const Shape& shape, Operand<Result> out,
                                    Operand<const Ts>... inputs) {
  const auto& reduction = sharing_subexpressions(given);
  using Loops = ReduceLoops<std::remove_cvref_t<decltype(reduction)>, Canonical<Ts>...>;
  if (Recording::active() != nullptr || !Loops::reduce_dense(reduction, shape, out, inputs...))
    reduce_erased(reduction, shape, out, inputs...);
}

}  // namespace weft::detail::inline WEFT_ISA
