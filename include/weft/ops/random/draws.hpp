#pragma once

// How any device fills a tensor with draws, through its element-wise entry.

#include <algorithm>
#include <atomic>
#include <cstdint>

#include "weft/core/slabs.hpp"
#include "weft/ops/create/create.hpp"
#include "weft/primitives/creation.hpp"

namespace weft::detail::inline WEFT_ISA {

/// The most elements for which a copy to the start of a buffer costs more than aligned loads save.
inline constexpr std::int64_t most_unaligned_draws = 4096;

/// A tensor of `R` with the values of `draw`, from value `first` on.
template <class R, class T, class Variate, class Draw, class D>
Tensor<R, D> draw_values(const primitive::Random<T, Variate, Draw>& random, std::uint64_t first,
                         const Shape& shape, const D& device) {
  const auto value = [&](auto i) {
    return expression<Variate>(call(random.draw, (i + first).node));
  };
  return from_positions<R, std::uint64_t>(random.op, shape, value, device);
}

/// The elements from `position` on, in a buffer of all the groups that they touch.
template <class T, class Group, class Draw, class D>
Tensor<T, D> draw_groups(const primitive::Random<T, Group, Draw>& random, std::uint64_t position,
                         const Shape& shape, const D& device) {
  constexpr std::int64_t size = Draw::group_size;
  static_assert(sizeof(Group) == size * sizeof(T));
  const auto skipped = static_cast<std::int64_t>(position % size);
  const auto groups = draw_values<Group>(random, position / size,
                                         {ceil_div(skipped + element_count(shape), size)}, device);
  // The compiler must not move a read of a `T` before the write of its `Group`.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return Access::wrap(Access::buffer(groups),
                      reinterpret_cast<const T*>(Access::input(groups).data) + skipped,
                      Layout(shape), device);
}

template <class T, class Variate, class Draw, class D>
Tensor<T, D> by_default(const primitive::Random<T, Variate, Draw>& random, const D& device) {
  if constexpr (Draw::group_size == 1) {
    return draw_values<T>(random, random.position, random.shape, device);
  } else {
    require_valid_shape(random.op, random.shape, sizeof(T));
    const std::int64_t count = element_count(random.shape);
    if (count > 0 && (count <= most_unaligned_draws || random.position % Draw::group_size == 0))
      return draw_groups(random, random.position, random.shape, device);
    // Every later op would be slower on a result that began inside a group. Under `lazily`, each
    // slab would be kept until its copy had run.
    const Eagerly eagerly;
    auto result = Access::allocate<T>(random.op, random.shape, device);
    for (std::int64_t start = 0; start < count; start += slab_elements<D>) {
      const Shape slab{std::min(slab_elements<D>, count - start)};
      const auto position = random.position + static_cast<std::uint64_t>(start);
      copy_into(make_view(Access::output(result).data + start, Layout(slab), device),
                draw_groups(random, position, slab, device));
    }
    return result;
  }
}

}  // namespace weft::detail::inline WEFT_ISA
