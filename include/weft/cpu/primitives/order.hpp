#pragma once

#include <algorithm>
#include <cstdint>
#include <type_traits>

#include "weft/cpu/primitives/elements.hpp"
#include "weft/ops/index/repeat.hpp"
#include "weft/ops/order/histogram.hpp"
#include "weft/ops/order/sort.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Kernel<primitive::Histogram, Cpu> {
  template <class T, class E, class D>
  static Tensor<std::int64_t> run(primitive::Histogram histogram, const D& device,
                                  const Tensor<T>& t, const Tensor<E>& edges) {
    using Knot = Canonical<std::conditional_t<holds_all<E, T>, Computed<T>, double>>;
    if constexpr (!holds_all<T, Knot> || !holds_all<E, Knot>) {
      if (may_pass_exact_doubles(edges)) return by_default(histogram, device, t, edges);
    }
    const auto knots = converted<Knot>(edges).contiguous();
    const std::int64_t slots = edges.size() + 1;
    const auto pieces = std::clamp<std::int64_t>(
        t.size() / slots, 1, threads_for(work_of(t.size(), tuning::indexed_element_cost)));
    // The gap keeps two threads off one cache line.
    const auto counts = zeros<std::int64_t>({pieces, slots + most_lanes}, device);
    // A strided tensor is copied a slab at a time. Each slab must repay the `Locator`'s grid.
    constexpr std::int64_t least_per_slot = 16;
    const std::int64_t together =
        t.is_contiguous() ? t.size()
                          : std::max(pieces * slab_elements<Cpu>, least_per_slot * slots);
    Slab::for_each(t.shape(), together, [&](const Slab& slab) {
      scalar_kernel(BinCounting<Canonical<T>, Knot>{elements_of(slab.of(t).contiguous()),
                                                    elements_of(knots), Access::output(counts)});
    });
    return (pieces == 1 ? counts.squeeze(0) : sum(counts, 0)).narrow(0, 1, edges.size() - 1);
  }
};

template <>
struct Kernel<primitive::IsIn, Cpu> {
  template <class T, class D>
  static Tensor<bool> run(primitive::IsIn /*isin*/, const D& device, const Tensor<T>& t,
                          const Tensor<T>& values) {
    const auto sought = distinct(t).contiguous();
    const auto found = Access::allocate<bool>("isin", sought.shape(), device);
    if (!look_in_table(Access::output(found).data, sought, values)) {
      const auto sorted = sort(converted<Computed<T>>(mask_select(values, !isnan(values))));
      if (sorted.size() == 0) return zeros<bool>(t.shape(), device);
      scalar_kernel(SortedLookup<Canonical<T>>{elements_of(sought), elements_of(sorted),
                                               Access::output(found).data});
    }
    return found.expand(t.shape()).contiguous();
  }

 private:
  /// Looks up integers in a table with a byte for each number in the range of the `values`. Returns
  /// false for floats, or if that table would be larger than the operands as 64-bit words.
  template <class T>
  // NOLINTNEXTLINE(readability-non-const-parameter): the kernel writes through `found`.
  static bool look_in_table(bool* found, const Tensor<T>& sought, const Tensor<T>& values) {
    if constexpr (FloatElement<T>) {
      return false;
    } else {
      const auto least = static_cast<std::uint64_t>((min)(values).item());
      const std::uint64_t width = static_cast<std::uint64_t>((max)(values).item()) - least;
      if (width / sizeof(width) >= static_cast<std::uint64_t>(sought.size() + values.size()))
        return false;
      scalar_kernel(TableLookup<Canonical<T>>{elements_of(sought), elements_of(values.contiguous()),
                                              least, width, found});
      return true;
    }
  }
};

template <>
struct Kernel<primitive::SelectRanks, Cpu> {
  template <class K, class Ranks, class Use>
  static void run(primitive::SelectRanks /*select*/, Cpu device, const Tensor<K>& keys,
                  const Ranks& least, const Ranks& largest, const Use& use) {
    // A few ranks of a long line are quicker to select one by one than with all those between.
    constexpr std::int64_t most_selected = 4;
    constexpr std::int64_t shortest_selected = 1024;
    const std::int64_t columns = least.size(1);
    const std::int64_t step =
        columns <= most_selected && keys.size(1) >= shortest_selected ? 1 : columns;
    for (std::int64_t first = 0; first < columns; first += step) {
      const primitive::Sort ranks{(min)(least.narrow(1, first, step)).item(),
                                  (max)(largest.narrow(1, first, step)).item() + 1};
      run_primitive(ranks, device, Access::output(keys));
      use(first, step);
    }
  }
};

template <>
struct Kernel<primitive::Repeat, Cpu> {
  template <class T, class Ends, class D>
  static Tensor<T> run(const primitive::Repeat& repeat, const D& device, const Tensor<T>& t,
                       const Ends& ends) {
    const int axis = repeat.axis;
    if (AxisSet::before(axis + 1).others().count(t.shape()) == 1)
      return runs_of(t, ends, repeat.shape);
    return select(t, axis,
                  runs_of(arange<std::int64_t>(t.size(axis), device), ends, {repeat.shape[axis]}));
  }

 private:
  template <class T, class Ends>
  static Tensor<T> runs_of(const Tensor<T>& lines, const Ends& ends, const Shape& shape) {
    const auto result = Access::allocate<KernelElement<T>>("repeat", shape, Cpu{});
    scalar_kernel(RunWriting<KernelElement<T>>{elements_of(lines.contiguous()), elements_of(ends),
                                               Access::output(result).data});
    return Access::reinterpret<T>(result);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
