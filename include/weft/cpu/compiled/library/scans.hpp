#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/scan.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Scans> {
  template <class Combine, class Total, class R, class T>
  static void run(int axis, const RawOperand& out, const RawOperand& in) {
    scan_kernel<Combine>(identity_of<Combine, Total>, axis, out.as<R>(), in.as<const T>());
  }

  template <class T, class Combine, class Total, class R>
  static constexpr auto of(Combine (* /*signature*/)(Total, R)) {
    if constexpr (OneOf<Combine, Add, Multiply>) {
      return &run<Combine, Signless<Total>, Signless<R>,
                  std::conditional_t<std::is_same_v<T, Total>, Signless<T>, Stored<T>>>;
    } else {
      return &run<Combine, Total, R, T>;
    }
  }
};

}  // namespace weft::detail::inline WEFT_ISA
