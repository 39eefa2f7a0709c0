#pragma once

// Keeping the elements, or the coordinates, where a mask is true. They are counted first, so that
// the result has no more memory than it needs.

#include <cstddef>
#include <cstdint>

#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/tabulate_output_iterator.h>

#include <cub/device/device_select.cuh>

#include "weft/backend/functors/cast.hpp"
#include "weft/core/function_ref.hpp"
#include "weft/cuda/kernels/copy.hpp"
#include "weft/cuda/kernels/cub.hpp"
#include "weft/cuda/kernels/reduce.hpp"

namespace weft::detail::gpu {

/// Calls `allocate(count)`, and writes the chosen items to the iterator that it returns.
template <class Items, class Allocate>
void select_flagged(const Queue& queue, Items items, const std::uint8_t* flags, std::int64_t size,
                    Allocate allocate) {
  Answer<std::int64_t> answer(queue, 0);
  const Layout line({size});
  const auto counting = make_reduction<Add, std::int64_t>(Formula{InputNode<0, bool>{}},
                                                          Formula{InputNode<0, std::int64_t>{}});
  total_kernel(queue, counting, line.shape(), Operand<std::int64_t>{answer.data(), Layout({1})},
               Operand<const bool>{reinterpret_cast<const bool*>(flags), line});
  const std::int64_t count = answer.wait();
  const auto out = allocate(count);
  if (count == 0) return;
  const Temporary<std::int64_t> selected(queue, 1);
  run_cub(queue, "selecting", [&](void* scratch, std::size_t& bytes) {
    return cub::DeviceSelect::Flagged(scratch, bytes, items, flags, out, selected.data(), size,
                                      queue.stream());
  });
}

template <class Word>
void compact_kernel(const Queue& queue, const Shape& shape, Operand<const bool> mask,
                    Operand<const Word> values, FunctionRef<Word*(std::int64_t)> allocate) {
  const Layout layout(shape);
  const Dense flags(queue, layout, as_words(mask));
  const Dense dense(queue, layout, values);
  select_flagged(queue, dense.data(), flags.data(), layout.size(), allocate);
}

/// Writes the coordinates of a row-major position as a row of the result.
template <class Position>
struct WriteCoordinates {
  __device__ void operator()(std::int64_t row, Position position) const {
    std::int64_t* const coordinates = out + row * rank;
    for (int axis = rank - 1; axis > 0; --axis) {
      const Position rest = position / sizes[axis];
      coordinates[axis] = static_cast<std::int64_t>(position - rest * sizes[axis]);
      position = rest;
    }
    coordinates[0] = static_cast<std::int64_t>(position);
  }

  std::int64_t* out;
  int rank;
  Position sizes[max_rank];
};

/// Short positions halve what passes through shared memory, and divide far more quickly.
template <class Position>
void list_coordinates(const Queue& queue, const std::uint8_t* flags, const Layout& layout,
                      FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  select_flagged(queue, thrust::counting_iterator<Position>(0), flags, layout.size(),
                 [&](std::int64_t count) {
                   WriteCoordinates<Position> write{allocate(count), layout.rank(), {}};
                   for (int axis = 0; axis < layout.rank(); ++axis)
                     write.sizes[axis] = static_cast<Position>(layout.shape()[axis]);
                   return thrust::make_tabulate_output_iterator(write);
                 });
}

template <class T>
void find_kernel(const Queue& queue, Operand<const T> values,
                 FunctionRef<std::int64_t*(std::int64_t)> allocate) {
  const Layout layout(values.layout.shape());
  if constexpr (Boolean<T>) {
    const Dense flags(queue, layout, as_words(values));
    const bool is_short = layout.size() <= Limits<std::int32_t>::max();
    (is_short ? &list_coordinates<std::uint32_t>
              : &list_coordinates<std::uint64_t>)(queue, flags.data(), layout, allocate);
  } else {
    const Temporary<bool> flags(queue, layout.size());
    map_kernel(queue, formula_of<T>(CastTo<bool>{}), Operand<bool>{flags.data(), layout}, values);
    find_kernel(queue, Operand<const bool>{flags.data(), layout}, allocate);
  }
}

}  // namespace weft::detail::gpu
