#pragma once

#include "weft/cpu/compiled/library/tables.hpp"
#include "weft/cpu/kernels/reduce.hpp"

namespace weft::detail::inline WEFT_ISA {

template <>
struct Build<library::Folds> {
  template <class Combine, class Total, class T>
  static constexpr Reduction<Combine, Total, Formula<InputNode<0, T>>, Formula<InputNode<0, Total>>>
      plain{};

  template <class T, class Combine, class Total>
  static constexpr ReduceKernel of(Combine (* /*signature*/)(Total)) {
    if constexpr (OneOf<Combine, Add, Multiply> && std::is_same_v<T, std::int64_t>) {
      return of<std::uint64_t>(static_cast<Combine (*)(std::uint64_t)>(nullptr));
    } else {
      constexpr const auto& reduction = plain<Combine, Total, T>;
      return ReduceLoops<std::remove_cvref_t<decltype(reduction)>, T>::kernel(reduction);
    }
  }
};

template <>
struct Build<library::Sums> {
  template <class Element, class Total = typename decltype(Element::root)::Value>
  static constexpr Reduction<Add, Total, Element, Formula<InputNode<0, Total>>> sum{};

  template <class T, class Op, class... Ts>
  static constexpr ReduceKernel of(Op (* /*signature*/)(Ts...)) {
    constexpr const auto& reduction = sum<decltype(formula_of<Ts...>(Op{}))>;
    return ReduceLoops<std::remove_cvref_t<decltype(reduction)>, Ts...>::kernel(reduction);
  }
};

}  // namespace weft::detail::inline WEFT_ISA
