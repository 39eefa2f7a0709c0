#pragma once

// The one way from an op to a device. A primitive is a small value that names some work and holds
// its parameters. A public function checks its arguments, and then runs one:
//
//   run_primitive(primitive::Gather{axis}, device, out, source, index);
//
// That takes the device's `Kernel` for the primitive if there is one, and otherwise the overload of
// `by_default` for it. The default of a primitive in entries.hpp is the device's member of that
// name. Any other default is written in ordinary ops, so it stands beside the public function.

#include <type_traits>

#include "weft/backend/op_call.hpp"
#include "weft/primitives/rules.hpp"

namespace weft::detail::inline WEFT_ISA {

/// A device's own way to do a primitive, as the static `run` of a specialisation in cpu/primitives
/// or cuda/primitives. A kernel that does not suit its operands calls `by_default` itself.
template <class Primitive, class D>
struct Kernel {
  using Missing = void;
};

template <class Primitive, class D>
concept HasKernel = !requires {
  typename Kernel<Primitive, D>::Missing;
};

/// Whether a device's way to do a primitive touches elements that `lazily` may have left pending.
/// A default in ordinary ops does not, and nor do the entries that offer themselves to a recording,
/// or a kernel that `minds_recordings` itself.
template <class Primitive, class D>
concept RunsEagerly = Recordable<D> &&(HasKernel<Primitive, D> || Primitive::is_eager_entry) &&
                      !requires {
  Kernel<Primitive, D>::minds_recordings;
};

/// Runs a primitive on a device. The primitive's comment says what the `operands` and result are.
template <class Primitive, class D, class... Operands>
WEFT_HOST_INLINE decltype(auto) run_primitive(const Primitive& primitive, const D& device,
                                              Operands&&... operands) {
  [[maybe_unused]] const std::conditional_t<RunsEagerly<Primitive, D>, Eagerly, std::true_type>
      scope{};
  // In a debug build, `std::forward` would be a call for each operand of each op.
  if constexpr (HasKernel<Primitive, D>) {
    return Kernel<Primitive, D>::run(primitive, device, static_cast<Operands&&>(operands)...);
  } else {
    return by_default(primitive, device, static_cast<Operands&&>(operands)...);
  }
}

/// `run_primitive` for a primitive that returns a tensor, and whose default is made of ordinary
/// ops. Differentiated operands take that default on every device, and so get its gradient.
template <class Primitive, class D, class... Operands>
auto run_differentiably(const char* op, const Primitive& primitive, const D& device,
                        Operands&&... operands) {
  using Result = decltype(run_primitive(primitive, device, std::forward<Operands>(operands)...));
  if constexpr (HasKernel<Primitive, D> && Inexact<typename Result::value_type>) {
    if (is_differentiated(operands...))
      return recorded<Result>(op, rule::ByDefault{}, primitive, device, operands...);
  }
  return run_primitive(primitive, device, std::forward<Operands>(operands)...);
}

}  // namespace weft::detail::inline WEFT_ISA
