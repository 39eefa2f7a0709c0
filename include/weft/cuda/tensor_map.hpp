#pragma once

// Copies of tiles between global and shared memory, through the Tensor Memory Accelerator (TMA) of
// sm_90 and later.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include <cuda/barrier>

#include "weft/core/view.hpp"
#include "weft/cuda/cuda.hpp"
#include "weft/cuda/kernels/bulk_copy.hpp"

namespace weft {

/// A view of a GPU's memory, cut into tiles of one shape. Pass it by value into a kernel, as a
/// `const __grid_constant__` parameter. A map owns nothing, and is valid for as long as its view
/// is.
template <class T, int Rank>
class TensorMap {
  static_assert(Rank >= 1 && Rank <= detail::gpu::most_bulk_axes,
                "weft: a TensorMap has from 1 to 5 axes");

 public:
  /// The element type, without `const`.
  using value_type = std::remove_const_t<T>;
  /// The barrier in shared memory at which a block waits for `load`.
  using Barrier = ::cuda::barrier<::cuda::thread_scope_block>;
  /// The coordinates of a tile's first element, which may lie outside the shape.
  using Corner = std::int64_t[Rank];

  /// The alignment in bytes that the TMA needs of a tile in shared memory.
  static constexpr std::size_t alignment = 128;

  /// A map of `view`, with tiles of shape `tile`. Throws `ValueError`, on any GPU, if either does
  /// not have `Rank` axes or breaks the TMA's rules for sizes, strides and alignment.
  TensorMap(const View<T, Cuda>& view, const Shape& tile) : view_(view) {
    detail::gpu::require_bulk_layout(view.data(), view.layout(), tile, Rank, sizeof(T));
    std::copy(tile.begin(), tile.end(), tile_);
    has_descriptor_ = detail::gpu::describe_tiles(descriptor_, view.device().ordinal, view.data(),
                                                  view.layout(), tile, sizeof(T));
  }

  /// A map of a tensor's `view()` if `T` is const, and otherwise of its `mutable_view()`, with
  /// tiles of shape `tile`. Throws `ValueError`, on any GPU, for a layout or a tile that the TMA
  /// cannot take.
  template <class Owner>
    requires requires(Owner& tensor) {
      tensor.view();
    }
  TensorMap(Owner& tensor, const Shape& tile) : TensorMap(view_of(tensor), tile) {}

  /// The view that is cut into tiles.
  [[nodiscard]] WEFT_HOST_DEVICE const View<T, Cuda>& view() const { return view_; }

  /// The number of elements in a tile.
  [[nodiscard]] WEFT_HOST_DEVICE int tile_size() const {
    int size = 1;
    for (const int side : tile_) size *= side;
    return size;
  }

  /// Starts to copy a tile to `shared`, row-major, with 0 for what lies outside the shape. All the
  /// block's threads call it, and the tile is there once they have all waited at the `barrier`.
  __device__ void load(Barrier& barrier, value_type* shared, const Corner& corner) const {
    if (is_for_hardware(shared, corner)) {
      if (detail::gpu::thread_in_block() == 0) {
        detail::gpu::start_bulk_load(descriptor_, corner, shared,
                                     static_cast<unsigned>(tile_size() * sizeof(T)),
                                     ::cuda::device::barrier_native_handle(barrier));
      }
      return;
    }
    for_own_elements(corner, [shared](int i, const T* element) {
      shared[i] = element != nullptr ? *element : value_type{};
    });
  }

  /// Copies a row-major tile from `shared`, but for what lies outside the shape. All the block's
  /// threads call it. The copy waits for their writes to the tile, and `shared` may be reused on
  /// return.
  __device__ void store(const value_type* shared, const Corner& corner) const {
    static_assert(detail::Mutable<T>,
                  "weft: the TensorMap is read-only; make one of a non-const T");
    detail::gpu::fence_async_proxy();
    __syncthreads();
    if (is_for_hardware(shared, corner) && is_clipped_exactly(corner)) {
      if (detail::gpu::thread_in_block() == 0) detail::gpu::bulk_store(descriptor_, corner, shared);
    } else {
      for_own_elements(corner, [shared](int i, T* element) {
        if (element != nullptr) *element = shared[i];
      });
    }
    __syncthreads();
  }

 private:
  /// The elements in the TMA's unit of transfer.
  static constexpr std::int64_t unit = detail::gpu::bulk_unit_bytes / sizeof(T);

  template <class Owner>
  static View<T, Cuda> view_of(Owner& tensor) {
    if constexpr (std::is_const_v<T>) {
      return tensor.view();
    } else {
      static_assert(!std::is_const_v<Owner>, "weft: a const tensor gives a TensorMap<const T>");
      return tensor.mutable_view();
    }
  }

  /// Whether the TMA can move a tile, or else the threads must. A map that is not
  /// `__grid_constant__` has been copied to local memory, where the TMA cannot read its descriptor.
  [[nodiscard]] __device__ bool is_for_hardware(const void* shared, const Corner& corner) const {
    bool is_near = true;
    for (const std::int64_t at : corner) is_near &= at == static_cast<std::int32_t>(at);
    return detail::gpu::has_bulk_copies() && has_descriptor_ && !__isLocal(this) &&
           !__isShared(this) && is_near && corner[Rank - 1] % unit == 0 &&
           __cvta_generic_to_shared(shared) % alignment == 0;
  }

  /// Whether a store by the TMA would write exactly the tile's elements inside the shape. The TMA
  /// stores no tile that starts before the shape, and cuts rows only at whole units.
  [[nodiscard]] __device__ bool is_clipped_exactly(const Corner& corner) const {
    const std::int64_t width = view_.shape().begin()[Rank - 1];
    bool is_exact = width % unit == 0 || corner[Rank - 1] + tile_[Rank - 1] <= width;
    for (const std::int64_t at : corner) is_exact &= at >= 0;
    return is_exact;
  }

  /// Calls `f` with each of this thread's positions in a tile, and a pointer to the view's element
  /// there, which is null outside the shape.
  template <class F>
  __device__ void for_own_elements(const Corner& corner, F f) const {
    const int size = tile_size();
    for (int i = detail::gpu::thread_in_block(); i < size; i += detail::gpu::threads_in_block()) {
      std::int64_t offset = 0;
      bool is_inside = true;
      int rest = i;
#pragma unroll
      for (int axis = Rank - 1; axis >= 0; --axis) {
        const std::uint64_t at = static_cast<std::uint64_t>(corner[axis]) + rest % tile_[axis];
        rest /= tile_[axis];
        is_inside &= at < static_cast<std::uint64_t>(view_.shape().begin()[axis]);
        if (is_inside) offset += static_cast<std::int64_t>(at) * view_.strides().begin()[axis];
      }
      f(i, is_inside ? view_.data() + offset : nullptr);
    }
  }

  CUtensorMap descriptor_{};
  View<T, Cuda> view_;
  int tile_[Rank];
  bool has_descriptor_;
};

}  // namespace weft
