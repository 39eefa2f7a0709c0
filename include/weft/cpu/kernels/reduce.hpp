#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "weft/backend/reduction.hpp"
#include "weft/cpu/kernels/map.hpp"
#include "weft/cpu/kernels/reduce_plan.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The typed loops of a `Reduction` over inputs of types `Ts`.
template <class R, class... Ts>
class Reducer {
  using Element = typename decltype(R::element.root)::Value;
  using Total = Stored<typename R::Total>;

  /// A chain is short, so small integers are summed in a type that is only a little wider.
  static constexpr bool sums_narrowly = std::is_same_v<typename R::Combine, Add> &&
                                        IntegerElement<Total> && sizeof(Element) < sizeof(Total);
  using Chain = std::conditional_t<
      sums_narrowly, Resized<Element, Boolean<Element> ? 1 : 2 * sizeof(Element)>, Total>;

  static constexpr typename R::Combine combine{};
  static constexpr auto identity = static_cast<Chain>(R::identity);
  static constexpr bool can_stop = Boolean<typename R::Total>;

 public:
  static constexpr int lanes =
      lanes_for<decltype(R::element.root)::narrowest, sizeof(Chain), sizeof(Ts)...>;

  static ReduceKernel kernel(const R& reduction) {
    return {&reduction, lanes,  size_of<Total>, &fold_rows, &fold_columns,
            &merge,     &finish, can_stop ? &is_decided : nullptr};
  }

  /// Folds one row. It reads a pack that ends at `cols`, even where the row is shorter.
  WEFT_INLINE static Total fold_row(const R& reduction, const InputRow<Ts...>& inputs,
                                    std::int64_t cols) {
    constexpr int wide = std::max(lanes, tuning::accumulators * register_lanes<Chain>);
    Total total = R::identity;
    for (std::int64_t col = 0; col < cols;) {
      const std::int64_t end = std::min(col + tuning::chain_length * wide, cols);
      Pack<Chain, wide> chains = identity;
      for (; col + wide <= end; col += wide) {
        chains = combine(chains, elements<wide>(reduction, inputs, col));
        if constexpr (can_stop) {
          if (any_lane(chains != identity)) return !R::identity;
        }
      }
      Pack<Chain, lanes> chain = fold_to<lanes>(combine, chains);
      for (; col < end; col += lanes) {
        const std::int64_t at = std::min(col, end - lanes);
        chain = combine(chain, choose(lanes_from<sizeof(Chain), lanes>(col - at),
                                      elements<lanes>(reduction, inputs, at),
                                      Pack<Chain, lanes>(identity)));
      }
      total = combine(Lane(total), Lane(total_of(chain))).value;
    }
    return total;
  }

  WEFT_NOINLINE static void fold_rows(const void* erased, const Leaf& leaf, Partials into) {
    const R reduction = *static_cast<const R*>(erased);
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      store_as(into.data + row * size_of<Total>, fold_row(reduction, {leaf.runs, row}, leaf.cols));
    }
  }

 private:
  template <int N>
  WEFT_INLINE static Pack<Chain, N> elements(const R& reduction, const InputRow<Ts...>& inputs,
                                             std::int64_t col) {
    return convert<Chain>(inputs.template evaluate<N>(reduction.element, col));
  }

  /// Widens a step at a time and folds after each, so that it never holds many registers.
  template <class T, int N>
  WEFT_INLINE static Total total_of(const Pack<T, N>& chain) {
    if constexpr (can_stop) {
      return any_lane(chain != identity) != R::identity;
    } else if constexpr (sizeof(T) == sizeof(Total)) {
      return static_cast<Total>(fold_lanes(combine, chain));
    } else {
      using Wider = Resized<T, 2 * sizeof(T)>;
      return total_of(fold_to<register_lanes<Wider>>(combine, convert<Wider>(chain)));
    }
  }

  static void fold_columns(const void* erased, const Leaf& leaf, Partials into) {
    const R reduction = *static_cast<const R*>(erased);
    const std::int64_t last = std::max<std::int64_t>(leaf.cols - lanes, 0);
    for (std::int64_t next = 0; next < leaf.cols; next += lanes) {
      const std::int64_t col = std::min(next, last);
      Pack<Chain, lanes> chain = identity;
      for (std::int64_t row = 0; row < leaf.rows; ++row) {
        chain = combine(chain, elements<lanes>(reduction, {leaf.runs, row}, col));
      }
      convert<Total>(chain).store(into.data + col * size_of<Total>);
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
    const MapKernel kernel = make_map_kernel<Result, typename R::Total>(formula);
    const std::array runs{Run{from.data, 0, false}, Run{to, 0, false}};
    kernel.run(kernel.function, {runs.data(), 1, std::max(from.count, kernel.lanes)});
  }

  static bool is_decided(Partials partials) {
    const auto count = static_cast<std::size_t>(partials.count);
    return std::memchr(partials.data, static_cast<int>(can_stop && R::identity), count) == nullptr;
  }
};

/// Reduces inputs that broadcast to `shape`, over the axes where `out` has size 1.
template <class R, class Result, class... Ts>
void reduce_kernel(const R& reduction, const Shape& shape, Operand<Result> out,
                   Operand<const Ts>... inputs) {
  using Loops = Reducer<R, Canonical<Ts>...>;
  const std::array<RawOperand, sizeof...(Ts) + 1> operands{inputs..., out};

  // One leaf of dense inputs needs no plan.
  const std::int64_t count = std::max({inputs.layout.size()...});
  if (out.layout.size() == 1 && count >= Loops::lanes &&
      count <= tuning::leaf_bytes / (size_of<Ts> + ...) &&
      ((inputs.layout.is_contiguous() && inputs.layout.shape() == shape) && ...)) {
    const std::array runs{Run{RawOperand(inputs).data, 0, false}...};
    std::array<std::byte, sizeof(typename R::Total)> total;
    Loops::fold_rows(&reduction, {{runs.data(), 1, count}, 0, 0}, {total.data(), 1, 1});
    *out.data = reduction.finish(load_as<typename R::Total>(total.data()));
    return;
  }
  reduce_planned<operand_room(operands.size())>(Loops::kernel(reduction), shape, operands,
                                                sizeof...(Ts));
}

}  // namespace weft::detail::inline WEFT_ISA
