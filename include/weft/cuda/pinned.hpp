#pragma once

// Host tensors in pinned (page-locked) memory, which a GPU reads directly. `to` only starts their
// upload, and shares the buffer until that has finished, so a write in the meantime goes to a copy.

#include <cstddef>
#include <utility>

#include "weft/cuda/cuda.hpp"
#include "weft/graph/evaluate.hpp"

namespace weft::inline WEFT_ISA {

/// A row-major host tensor of `T` with this shape, in pinned memory. The elements are
/// uninitialised, but for bools, which are false. Throws `ShapeError` for a negative size or a byte
/// count that overflows, and `DeviceError` if CUDA cannot allocate the memory.
template <Element T>
[[nodiscard]] Tensor<T> empty_pinned(const Shape& shape) {
  namespace gpu = detail::gpu;
  detail::require_valid_shape("empty_pinned", shape, sizeof(T));
  const Layout layout(shape);
  const std::size_t bytes = static_cast<std::size_t>(layout.size()) * sizeof(T);
  gpu::Pending::instance().release_finished();
  Buffer buffer = gpu::Allocator::instance().pinned(bytes, gpu::BlockKey::staging);
  header_of(buffer)->bytes = bytes;
  const auto* const data = static_cast<const T*>(buffer.data());
  auto result = detail::Access::wrap(std::move(buffer), data, layout, Cpu{});
  if constexpr (detail::Boolean<T>) result.mutable_view().fill(false);
  return result;
}

/// Whether a tensor lies in memory from `empty_pinned` or `pinned`.
template <class T>
[[nodiscard]] bool is_pinned(const Tensor<T>& t) {
  return detail::gpu::Allocator::is_staging(detail::Access::buffer(t));
}

/// A row-major copy of a host view in pinned memory, with the same element type and shape. Throws
/// `DeviceError` if CUDA cannot allocate the memory.
template <class T>
[[nodiscard]] auto pinned(const View<T>& view) {
  auto result = empty_pinned<std::remove_const_t<T>>(view.shape());
  result.mutable_view().assign(view);
  return result;
}

/// A row-major tensor in pinned memory with the elements and shape of `t`. The result shares the
/// buffer of `t` if that is already pinned and row-major and has no mutable view, and is otherwise
/// a copy. Throws `DeviceError` if CUDA cannot allocate the memory.
template <class T>
[[nodiscard]] Tensor<T> pinned(const Tensor<T>& t) {
  const bool can_share = t.is_contiguous() && !detail::has_writer(detail::Access::buffer(t));
  return is_pinned(t) && can_share ? t : pinned(t.view());
}

}  // namespace weft::inline WEFT_ISA
