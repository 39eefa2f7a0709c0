#pragma once

#include <concepts>
#include <cstddef>

#include "weft/backend/buffer.hpp"
#include "weft/core/layout.hpp"

namespace weft {

/// A tensor as a device's kernels see it: the address of element (0, 0, ...) and the layout.
template <class T>
struct Operand {
  T* data;
  const Layout& layout;
};

/// A value that says where tensors live and runs their kernels. The concept checks the entries that
/// every tensor needs; a kernel entry is needed once an op calls it. `docs/architecture.md` gives
/// the contract of each.
template <class D>
concept Device = std::regular<D> &&
    requires(const D device, void* to, const void* from, std::size_t bytes) {
  /// Whether the host can dereference the device's pointers.
  { D::is_host } -> std::convertible_to<bool>;
  { device.allocate(bytes) } -> std::same_as<Buffer>;
  device.upload(to, from, bytes);
  device.download(to, from, bytes);
};

}  // namespace weft
