#pragma once

// Turns a family's list of signatures into its table, for this file's instruction set.

#include <array>
#include <type_traits>

#include "weft/cpu/compiled/library/instruction_sets.hpp"
#include "weft/cpu/compiled/signatures.hpp"

namespace weft::detail::inline WEFT_ISA {

/// How a family is built, which its header specialises. `of<T>(signature)` gives an entry of a
/// `Table`, and for any other family `table` is the whole.
template <class Family>
struct Build;

template <class Family, class T, class Signatures = Listed<Family, T>>
inline constexpr const typename Family::Entry* entries_of = nullptr;

template <class Family, class T, class... Signatures>
inline constexpr std::array<typename Family::Entry, sizeof...(Signatures)> entry_array{
    Build<Family>::template of<T>(static_cast<Signatures*>(nullptr))...};

template <class Family, class T, class First, class... Rest>
inline constexpr const typename Family::Entry* entries_of<Family, T, List<First, Rest...>> =
    entry_array<Family, T, First, Rest...>.data();

template <class Family, class... Ts>
constexpr Family table_of(List<Ts...> /*types*/) {
  if constexpr (requires { typename Family::Entry; }) {
    return {{{entries_of<Family, Ts>...}}};
  } else {
    return Build<Family>::table;
  }
}

/// The type that stands for `T` in a kernel that ignores an integer's sign, so that two types share
/// it.
template <class T>
using Signless = std::conditional_t<Inexact<T>, T, AsWord<T>>;

}  // namespace weft::detail::inline WEFT_ISA

template <class Family, weft::detail::library::InstructionSet Set>
const Family& weft::detail::library::built() {
  static_assert(Set == InstructionSet::WEFT_ISA_NAME,
                "weft: the flags are for another instruction set");
  static constexpr Family table = table_of<Family>(Elements{});
  return table;
}
